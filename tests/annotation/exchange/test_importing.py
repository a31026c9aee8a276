import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.codebooks import editing
from annotation.codebooks.models import Codebook, Label
from annotation.codebooks.scheme import scheme_of
from annotation.coding import sample
from annotation.coding.items import count_states
from annotation.coding.models import Answer, Decision, Item
from annotation.corpus.models import Import, Unit
from annotation.exchange import importing
from annotation.exchange.importer import Importer
from annotation.review.decisions import decide
from policyhub.core.errors import Refusal
from policyhub.core.models import User
from tests.running import SHARED
from tests.steps import (
    answer_next,
    choice,
    codebook_of,
    exported,
    load,
    needs_shared,
    plain_units,
    run_waiting_jobs,
    table,
    take_next,
    write_codebook,
)

DOCUMENT = """健康产业意见
一、总体要求
坚持市场主导。
二、重点任务
（一）加大投入。设立专项资金。
（二）培养人才。开设相关专业。"""


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "id,text,labels\n1,x,A\n2,x,"), ("a.csv", "text,labels\nx,A\nx,"), ("a.txt", DOCUMENT)],
)
def test_importing_again_doubles_nothing_and_says_so(project, name, content):
    load(project, content, name)
    before = exported(project), Decision.objects.count()
    message = load(project, content.encode("utf-16"), f"copy-{name}")
    assert message.startswith("Units added: 0.") and "already in the project" in message
    assert (exported(project), Decision.objects.count()) == before
    assert len(before[0]) >= 2


def test_labels_filled_in_later_reach_the_units_that_are_there(project):
    load(project, "text,labels\nx,\ny,\nz,")
    load(project, "text,labels\nx,A\ny,(none)\nz,")
    assert exported(project, "labels") == ["A", "(none)", ""]


def test_a_known_rows_labels_become_the_decision_unless_a_reviewer_made_one(project, cast):
    load(project, "id,text,labels\n1,x,A\n2,y,B")
    codebook = codebook_of(project)
    decide(Item.objects.get(unit__key="2"), cast.reviewer, choice(codebook, "B"), codebook.revision)
    assert "reviewer has decided otherwise: 1" in load(project, "id,labels\n1,B\n2,A")
    assert exported(project, "labels") == ["B", "B"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,text,labels\n2,new,New\n1,other text,A", "Row 3: the id “1” already belongs to another text"),
        ("id,text,labels\n2,y,A；New", "Row 2: .* looks like several labels"),
        ("id,text,labels\n2,y,A\n3,z,NA", "Row 3: “NA” looks like a missing value"),
        ("id,labels\n1,New\n9,A", "Row 3: no unit has the id “9”"),
        ("id,text,labels\n2,y,B\n3,z,A; B", "Row 3: “A; B” looks like several labels"),
    ],
)
def test_a_refused_file_changes_nothing(project, content, cause):
    load(project, "id,text,labels\n1,x,A")
    before = exported(project)
    with pytest.raises(Refusal, match=cause):
        load(project, content)
    assert exported(project) == before
    assert (Unit.objects.count(), Label.objects.count()) == (1, 1)


def test_na_beside_empty_cells_is_a_label(project):
    load(project, "text,labels\nx,NA\ny,")
    assert exported(project, "labels") == ["NA", ""]


def test_the_same_file_undoes_neither_a_rename_nor_a_later_answer(project, cast):
    content = "id,text,labels\n1,x,A > a"
    load(project, content)
    editing.describe_label(Label.objects.get(name="A"), cast.manager, "甲", "", "")
    editing.add_labels(codebook_of(project).dimensions.get(), cast.manager, [("C",)])
    run_waiting_jobs()
    answer_next(codebook_of(project), cast.ann, "C")
    load(project, content + "\n2,y,A > a")
    assert (exported(project, "labels"), Label.objects.count()) == (["C", "甲 > a"], 3)


@pytest.mark.parametrize("document", ["", "d"])
def test_a_file_read_anew_fills_in_missing_metadata_and_doubles_nothing(project, document):
    load(project, f"text,印发,document\nx,2020,{document}")
    load(project, f"text,印发,备注,document\nx,2020,checked,{document}", columns={"印发": "date"})
    assert [(row["date"], row["备注"]) for row in exported(project)] == [("2020", "checked")]


def test_without_ids_the_same_texts_with_other_metadata_are_other_units(project):
    for region in "河北", "山西", "山西", "河北":
        load(project, f"text,region\nx,{region}")
    assert exported(project, "region") == ["河北", "山西"]


def test_a_known_ids_metadata_is_not_overwritten_and_the_result_says_so(project):
    load(project, "id,text,date\n1,x,2020")
    assert "not taken over: 1" in load(project, "id,text,date\n1,x,2021")
    assert exported(project, "date") == ["2020"]


def test_another_dimensions_labels_do_not_overwrite_the_main_one(project):
    load(project, "id,text,labels,labels:Goal\n1,x,A,G1\n2,y,B,G2")
    with pytest.raises(Refusal, match="labels:Goal"):
        load(project, "id,labels\n1,G2")
    load(project, "id,labels\n1,G2", dimension="goal")
    assert (exported(project, "labels"), exported(project, "labels:Goal")) == (["A", "B"], ["G2", "G2"])


def test_a_codebook_from_labels_grows_with_later_imports(project):
    load(project, "text,labels\nx,b > One\ny,A")
    assert not scheme_of(codebook_of(project)).main.dimension.multi_label
    load(project, "text,labels,labels:actor\nz,B > one|C|b,State")
    scheme = scheme_of(codebook_of(project))
    assert [node.full_name for node in scheme.main.nodes] == ["A", "b", "b > One", "C"]
    assert scheme.main.dimension.multi_label
    assert exported(project, "labels") == ["b > One", "A", "b|b > One|C"]
    assert exported(project, "labels:actor") == ["", "", "State"]
    assert count_states(codebook_of(project))["open"] == 2


@pytest.mark.parametrize(
    ("columns", "cell", "cause"),
    [
        ("labels", "D", "Row 2: “D” is not in"),
        ("labels", "A > x|B > x", "Row 2: .*takes one label"),
        ("labels", "A", "Row 2: .*cannot be chosen alone"),
        ("labels", "x", "Row 2: .*several labels named"),
        ("labels:goal", "A > x", "no dimension named “goal”"),
    ],
)
def test_a_persons_codebook_keeps_its_rules(project, cast, columns, cell, cause):
    write_codebook(project, cast.manager, "A > x\nB > x")
    with pytest.raises(Refusal, match=cause):
        load(project, f"text,{columns}\ntext,{cell}")


def test_a_persons_labels_are_known_by_their_last_or_second_name(project, cast):
    editing.create_from_starter(project, cast.manager, "instruments")
    load(project, "text,labels\nx,供给型 > 资金投入\ny,talent|法规管制")
    assert exported(project, "labels") == [
        "Supply > Fund support",
        "Supply > Talent|Environment > Regulation",
    ]


def test_coders_answers_join_existing_units_once(project):
    load(project, plain_units(3))
    answers = "id,coder,labels\nu0,甲,A\nu0,乙,A\nu1,甲,A\nu1,乙,B"
    load(project, answers)
    load(project, answers)
    assert (Answer.objects.count(), Unit.objects.count()) == (4, 3)
    assert list(Item.objects.order_by("unit").values_list("state", flat=True)) == [
        "final",
        "disputed",
        "open",
    ]
    assert not any(user.is_active or user.has_usable_password() for user in User.objects.all())


def test_a_text_document_is_split_into_spans_of_itself(project):
    load(project, DOCUMENT, "意见.txt")
    whole = Unit.objects.get(is_whole=True)
    passages = Unit.objects.current().filter(is_passage=True).order_by("pk")
    assert [(unit.number, unit.headings[0]) for unit in passages] == [
        ("1-1", "一、总体要求"),
        ("1-2-1", "二、重点任务"),
        ("1-2-2", "二、重点任务"),
    ]
    assert all(whole.text[unit.start :].startswith(unit.text) for unit in passages)
    assert whole.document.title == "健康产业意见"


def test_a_split_documents_label_is_not_given_to_its_passages(project, cast):
    content = table([["id", "text", "labels"], ["d", DOCUMENT, "A"]])
    load(project, content, split=True)
    assert {(row["labels"], row["document_labels"]) for row in exported(project)} == {("", "A")}
    write_codebook(project, cast.manager, scope=Codebook.Scope.DOCUMENTS)
    load(project, content, split=True)
    assert [(row["id"], row["labels"]) for row in exported(project)] == [("d", "A")]


def test_rows_of_a_document_keep_their_own_metadata_and_later_rows_join_it(project):
    load(project, "id,text,document,date,note\n1,a,d,2020,x\n2,b,e,,x\n3,c,d,2021,")
    load(project, "id,text,document\n4,d,d\n5,e,e")
    assert [(r["unit_number"], r["date"], r["note"]) for r in exported(project)] == [
        ("1-1", "2020", "x"),
        ("2-1", "", "x"),
        ("1-2", "2021", ""),
        ("1-3", "2020", ""),
        ("2-2", "", ""),
    ]
    whole = Unit.objects.current().get(is_whole=True, document__key="d")
    assert whole.text == "a\n\nc\n\nd"
    assert all(whole.text[unit.start] == unit.text for unit in whole.document.units.filter(is_passage=True))


def test_nothing_shows_before_the_end_and_a_failure_leaves_nothing(project, cast, monkeypatch):
    load(project, "id,text,labels\n1,x,A")
    before, seen = exported(project), []

    def look_then_fail(*arguments):
        codebook = codebook_of(project)
        seen.append((exported(project), take_next(codebook, cast.ann), len(scheme_of(codebook).main.nodes)))
        raise OSError("disk full")

    monkeypatch.setattr(Importer, "_declared_samples", look_then_fail)
    with pytest.raises(Refusal, match="disk full"):
        load(project, "id,text,labels\n1,x,B\n2,y,\n3,z,A|B", random_sample=True)
    assert seen == [(before, None, 1)]
    assert (Unit.objects.count(), Label.objects.count(), Decision.objects.count()) == (1, 1, 1)


def test_an_import_that_stopped_after_it_was_shown_is_completed_by_the_next(project, monkeypatch):
    load(project, "id,text,labels\n1,x,A")
    with monkeypatch.context() as patch, pytest.raises(Refusal):
        patch.setattr(importing, "_catch_up", lambda *arguments: 1 / 0)
        load(project, "id,labels\n1,B")
    load(project, "id,text\n2,y")
    assert exported(project, "labels") == ["B", ""]


def test_only_a_declared_random_sample_counts_as_one(project, cast):
    rows = table([["id", "text", "labels"], *([n, f"t{n}", "A" * (n % 4 == 0)] for n in range(200))])
    load(project, rows)
    assert sample.members(codebook_of(project)).count() < 20
    load(project, rows, random_sample=True)
    assert list(sample.weights(codebook_of(project)).values()) == pytest.approx([4] * 50, rel=0.25)
    answer_next(codebook_of(project), cast.ann, "A")
    load(project, rows, random_sample=True)
    assert sample.members(codebook_of(project)).count() == 51


def test_the_preview_adds_nothing_and_lets_a_column_be_chosen(client, project, cast):
    client.force_login(cast.manager)
    upload = SimpleUploadedFile("条款.csv", "条款,年份\n支持研发,2020".encode("gb18030"))
    page = client.post("/projects/health/imports/", {"files": upload}, follow=True)
    address = page.request["PATH_INFO"]
    assert "No column is named “text”" in page.text
    page = client.post(address, {"column:条款": "text", "column:年份": "date"}, follow=True)
    assert "The first units" in page.text
    assert not Unit.objects.exists()
    client.post(address, {"column:条款": "text", "start": ""})
    run_waiting_jobs()
    assert [(row["text"], row["date"]) for row in exported(project)] == [("支持研发", "2020")]
    assert Import.objects.get().originals.get().name == "条款.csv"


@pytest.mark.parametrize("starter", [None, "instruments"])
def test_labels_go_to_a_named_codebook_or_to_one_made_meanwhile(client, project, cast, starter):
    client.force_login(cast.manager)
    upload = SimpleUploadedFile("t.csv", "text,labels\n支持研发,资金投入".encode())
    page = client.post("/projects/health/imports/", {"files": upload}, follow=True)
    assert "They become a new codebook" in page.text
    address = page.request["PATH_INFO"]
    client.post(address, {"new_codebook": "政策工具"})
    if starter:
        editing.create_from_starter(project, cast.manager, starter)
    client.post(address, {"new_codebook": "" if starter else "政策工具", "start": ""})
    run_waiting_jobs()
    assert codebook_of(project).name == ("Instruments" if starter else "政策工具")
    assert [bool(row["labels"]) for row in exported(project)] == [True]


@pytest.mark.parametrize("name", ["工具", "imported LABELS"])
def test_labels_can_make_a_second_codebook_and_leave_the_first_as_it_was(project, name):
    load(project, "text,labels\nx,A")
    first = codebook_of(project)
    if name != "工具":
        with pytest.raises(Refusal, match="already has a codebook"):
            load(project, "text,labels\ny,B", new_codebook=name)
        return
    load(project, "text,labels\ny,B", new_codebook=name, codebook=first.name)
    labels = Label.objects.order_by("pk").values_list("dimension__codebook__name", "name")
    assert list(labels) == [(first.name, "A"), ("工具", "B")]
    assert [count_states(each)["final"] for each in Codebook.objects.all()] == [1, 1]
    assert [count_states(each)["total"] for each in Codebook.objects.all()] == [2, 2]


@needs_shared
def test_three_coders_of_real_privacy_policies(project):
    for name in "data.csv", "annotations.csv":
        load(project, (SHARED / "labelled/opp115-coders" / name).read_bytes())
    assert (Answer.objects.count(), User.objects.count()) == (11_198, 10)
    assert count_states(codebook_of(project))["total"] == 3792
