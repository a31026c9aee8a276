import io
import json

import openpyxl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.codebooks import reshaping
from annotation.codebooks.scheme import scheme_of
from annotation.coding import rounds
from annotation.coding.models import Answer, Decision, Item, Lease, Queue, Reason
from annotation.exchange import importer, workbooks
from annotation.review.decisions import decide
from policyhub.core import spreadsheets
from policyhub.core.downloads import FORMATS, table_chunks
from policyhub.core.errors import Refusal
from policyhub.core.models import User
from tests.running import policyhub
from tests.steps import (
    answer_bytes,
    choice,
    codebook_of,
    export_bytes,
    exported,
    first_answers,
    load,
    plain_units,
    records,
    run_waiting_jobs,
    submit,
    table,
    take_next,
    write_codebook,
)

THREE_BY_TWO = table([["id", "coder", "labels"], *([f"u{n}", c, "A"] for n in range(3) for c in ("x", "y"))])


def item(codebook, key):
    return Item.objects.get(codebook=codebook, unit__key=key)


def answer(codebook, user, key, name, reason=Reason.SAMPLE, **served):
    if reason:
        Lease.objects.create(
            item=item(codebook, key), annotator=user, expires_at=timezone.now(), reason=reason, **served
        )
    submit(codebook, user, item(codebook, key).pk, choice(codebook, name))


def as_table(rows):
    return table([list(rows[0]), *(row.values() for row in rows)])


@pytest.fixture
def codebook(project, cast):
    """u0 has a changed answer and a decision, u1 a suggestion and a repeat, u2 a check and a seen answer."""
    load(project, plain_units(4))
    codebook = write_codebook(project, cast.manager)
    answer(codebook, cast.ann, "u0", "A")
    answer(codebook, cast.ann, "u0", "B", reason=None)
    answer(codebook, cast.bo, "u0", "C")
    decide(item(codebook, "u0"), cast.reviewer, choice(codebook, "C"), codebook.revision)
    answer(codebook, cast.ann, "u1", "A", suggested=choice(codebook, "A"))
    answer(codebook, cast.bo, "u1", "A")
    again = rounds.open_round(
        codebook, cast.manager, Reason.REPEAT, [rounds.Task(item(codebook, "u1").pk, cast.bo.pk, 1)]
    )
    answer(codebook, cast.bo, "u1", "B", Reason.REPEAT, round=again.number)
    answer(codebook, cast.ann, "u2", "B", Reason.CHECK)
    answer(codebook, cast.bo, "u2", "A", Reason.SEEN)
    return codebook


def test_a_row_tells_how_its_answer_was_given(project, codebook):
    columns = [
        "id",
        "coder",
        "labels",
        "answer_reason",
        "answer_suggested",
        "first_labels",
        "repeat_labels",
        "settled_labels",
    ]
    assert [[row[name] for name in columns] for row in records(answer_bytes(project))] == [
        ["u0", "ann", "B", "sample", "no", "A", "", "C"],
        ["u0", "bo", "C", "sample", "no", "", "", "C"],
        ["u1", "ann", "A", "sample", "yes", "", "", ""],
        ["u1", "bo", "A", "sample", "no", "", "B", ""],
        ["u2", "ann", "B", "check", "no", "", "", ""],
        ["u2", "bo", "A", "seen", "no", "", "", ""],
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_it_adds_nothing_to_its_own_project_even_when_stale(project, cast, codebook, format):
    data = answer_bytes(project, format)
    answer(codebook, cast.bo, "u0", "A", reason=None)
    before = answer_bytes(project), export_bytes(project), Decision.objects.count(), User.objects.count()
    load(project, data, f"answers.{format}")
    assert (
        answer_bytes(project),
        export_bytes(project),
        Decision.objects.count(),
        User.objects.count(),
    ) == before


@pytest.mark.parametrize("format", FORMATS)
def test_a_new_project_gets_the_same_finals_and_first_answers(project, cast, codebook, format):
    def firsts(book):
        tree = scheme_of(book).main
        names = {user.pk: user.display_name for user in User.objects.all()}
        return [(names[first.person], tree.format(first.labels)) for first in first_answers(book, tree)]

    def told(source):
        return [row | {"answer_stamp": "", "answer_round": ""} for row in records(answer_bytes(source))]

    for _time in range(2):
        load(cast.other, answer_bytes(project, format), f"answers.{format}")
    assert exported(cast.other) == exported(project)[:3]
    assert firsts(codebook_of(cast.other)) == firsts(codebook) == [("ann", "A"), ("bo", "C"), ("bo", "A")]
    assert told(cast.other) == told(project)
    copied = Answer.objects.filter(item__codebook__project=cast.other)
    assert copied.count() == 8 and not copied.filter(annotator__is_active=True).exists()
    assert Decision.objects.filter(item__codebook__project=cast.other).count() == 1


def test_an_edit_comes_back_once_as_that_members_change(project, cast, codebook):
    rows = records(answer_bytes(project))
    rows[3]["labels"] = rows[4]["labels"] = "C"
    assert "answers added: 2" in load(project, as_table(rows))
    assert "answers added" not in load(project, as_table(rows))
    added = Answer.objects.filter(batch__isnull=False).order_by("pk")
    assert [(a.annotator, a.reason) for a in added] == [(cast.bo, "sample"), (cast.ann, "check")]


def test_an_edit_gives_way_to_a_later_answer_on_the_site(project, cast, codebook):
    rows = records(answer_bytes(project))
    rows[1]["labels"] = "A"
    answer(codebook, cast.bo, "u0", "B", reason=None)
    assert "answered again since: 1" in load(project, as_table(rows))


def test_a_stamp_is_not_good_for_another_name(project, codebook):
    rows = records(answer_bytes(project))
    rows[0]["coder"] = "reviewer"
    with pytest.raises(Refusal, match="Row 2: the row was made for ann"):
        load(project, as_table(rows))


def test_labels_are_todays_with_those_given_beside_them(project, cast, codebook):
    labels = {label.name: label for label in codebook.dimensions.get().labels.all()}
    reshaping.merge(labels["B"], cast.manager, labels["A"])
    reshaping.retire(labels["C"], cast.manager)
    run_waiting_jobs()
    data = answer_bytes(project)
    assert [(row["labels"], row["given_labels"]) for row in records(data)[:3]] == [
        ("A", "B"),
        ("", "C"),
        ("A", ""),
    ]
    assert "answers added" not in load(project, data)


def test_a_name_alone_makes_nobody_a_member(project, cast, codebook):
    assert "same name: ann" in load(project, "id,coder,labels\nu3,ann,A")
    assert Answer.objects.last().annotator.username == f"{project.pk}:ann"
    assert records(answer_bytes(project))[-1]["coder"] == "ann (imported)"
    assert "answers added" not in load(project, answer_bytes(project))
    with pytest.raises(Refusal, match="Row 2: “ann” is the name of a member and"):
        load(project, "id,coder,labels\nu3,ann,A", coders="members")


def test_one_person_is_not_counted_twice_unless_they_are_two(project, cast, codebook):
    rows = "id,coder,labels\nu3,Bo,A\nu0,Bo,A"
    with pytest.raises(Refusal, match="Row 3: “Bo” is the name of a member and"):
        load(project, rows)
    load(project, rows, coders="members")
    assert Answer.objects.filter(annotator=cast.bo, batch__isnull=False).count() == 2
    load(project, rows, coders="others")
    assert Answer.objects.filter(annotator__is_active=False).count() == 2
    with pytest.raises(Refusal, match="“outsider” is not the username of a member"):
        load(project, "id,coder,labels\nu3,outsider,A", coders="members")


def test_an_import_that_fails_leaves_no_trace(project, cast, codebook, monkeypatch):
    Queue.objects.update(per_unit=3)
    take_next(codebook, cast.manager)

    def state():
        return [list(model.objects.values()) for model in (Item, Answer, Lease, User)]

    before = state()
    monkeypatch.setattr(importer.sample, "show_draws", lambda *arguments: 1 / 0)
    with pytest.raises(Refusal):
        load(project, "id,coder,labels\nu3,x,A")
    assert state() == before
    monkeypatch.undo()
    load(project, "id,coder,labels\nu3,x,A")
    assert item(codebook, "u3").vacancies == 2


@pytest.mark.parametrize(
    ("search", "units", "answers"), [({}, 4, 6), ({"state": "final"}, 3, 6), ({"q": "u1"}, 1, 2)]
)
def test_the_count_on_screen_is_the_rows_in_the_file(client, project, cast, search, units, answers):
    load(project, plain_units(4))
    load(project, THREE_BY_TWO)
    client.force_login(cast.manager)
    page = client.get("/projects/health/export/", search).context
    assert (page["units"], page["answers"]) == (units, answers)
    for kind, count in ({}, units), ({"answers": "on"}, answers):
        reply = client.get("/projects/health/export/", {**search, **kind, "download": "jsonl"})
        assert len([json.loads(line) for line in b"".join(reply.streaming_content).splitlines()]) == count


def test_the_page_says_when_there_are_no_answers(client, project, cast):
    load(project, "text,labels\none,A")
    client.force_login(cast.manager)
    assert "nothing to export" in client.get("/projects/health/export/?answers=on&download=csv").text


def test_the_command_takes_its_format_from_the_name(tmp_path):
    home, out = tmp_path / "home", tmp_path / "answers.XLSX"
    for name, content in ("units.csv", plain_units(4)), ("answers.csv", THREE_BY_TWO):
        refused = policyhub(home, "export", "p", "--answers", "--out", out, check=False)
        assert refused.returncode and not out.exists()
        (tmp_path / name).write_text(content, encoding="utf-8")
        policyhub(home, "import", "p", name)
    assert json.loads(policyhub(home, "export", "p", "--answers", "--out", out, "--json").stdout)["rows"] == 6
    assert openpyxl.load_workbook(out).active.max_row == 7


def test_queries_do_not_grow_with_the_rows(project):
    def queries():
        with CaptureQueriesContext(connection) as made:
            answer_bytes(project)
        return len(made)

    load(project, plain_units(60))
    load(project, THREE_BY_TWO)
    few = queries()
    load(project, table([["id", "coder", "labels"], *([f"u{n}", f"c{n}", "A"] for n in range(60))]))
    assert queries() == few


TEXTS = ["=1+1", "'=2", "007", "bell \x07 \ufffe _x0007_ <&>", "长" * 40_000, "𠀀 " * 20_000 + "end", "last"]


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_texts_come_back_from_every_format(project, cast, format, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_ROWS", 4)
    rows = (json.dumps({"id": f"0{n}", "text": text, "labels": "A|B"}) for n, text in enumerate(TEXTS))
    load(project, "\n".join(rows), "texts.jsonl")
    load(cast.other, export_bytes(project, format=format), f"back.{format}")
    assert export_bytes(cast.other) == export_bytes(project)
    assert len(exported(project)) == len(TEXTS)


def test_a_workbook_keeps_excels_limits_and_holds_no_formula(project, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_ROWS", 5)
    load(project, table([["text"], *([text] for text in TEXTS)]))
    workbook = openpyxl.load_workbook(io.BytesIO(export_bytes(project, format="xlsx")))
    assert workbook.sheetnames == ["table", "table +1", "continued"]
    assert [cell.value for cell in workbook["table"]["B"][1:4:2]] == ["=1+1", "007"]
    cells = [cell for sheet in workbook for row in sheet for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    assert max(len(str(cell.value).encode("utf-16-le")) for cell in cells) <= 2 * 32_767


@pytest.mark.parametrize(
    "text", ["<r><t>x</t></r>", "<r>&</r>", "<r>", "_x0041_ \x07 &amp;", "http://a.example"]
)
def test_markup_in_a_text_is_text_in_a_workbook(text):
    data = b"".join(table_chunks("xlsx", [["text"], [text]]))
    assert list(workbooks.table_lines(workbooks.open_sheets(data), "table"))[1] == (2, [text])
