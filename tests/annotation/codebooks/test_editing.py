import pytest
from django.utils import translation

from annotation.codebooks import drafts, editing, history, reshaping
from annotation.codebooks.models import Label
from annotation.codebooks.scheme import scheme_of
from annotation.coding import queue
from annotation.coding.models import Item
from policyhub.core.errors import Refusal
from policyhub.core.models import Job
from tests.codebooks import label, outline, rows_of, rule_on, settled, tree_of, waiting
from tests.steps import (
    answer_next,
    choice,
    codebook_of,
    exported,
    load,
    plain_units,
    run_waiting_jobs,
    sample_counts,
    submit,
    take_next,
    write_codebook,
)


def test_a_codebook_written_on_the_page_takes_in_older_units(client, project, cast):
    load(project, plain_units(3))
    client.force_login(cast.manager)
    fields = {
        "name": "Goals",
        "scope": "passages",
        "dimension": "goal",
        "labels": "A\n  a1\nB",
        "multi_label": "on",
    }
    client.post("/projects/health/codebook/new/", fields)
    run_waiting_jobs()
    [tree] = scheme_of(codebook_of(project)).trees
    assert [node.full_name for node in tree.nodes] == ["A", "A > a1", "B"]
    assert tree.dimension.multi_label
    assert Item.objects.of(codebook_of(project)).count() == 3


@pytest.mark.parametrize(
    ("starter", "sizes", "rules", "scope", "first"),
    [
        ("instruments", (4, 14), ["One or more labels"], "passages", ("Supply", "供给型")),
        (
            "topics",
            (22, 122),
            ["One label"],
            "documents",
            ("Organisation of the State Council", "国务院组织机构"),
        ),
        ("power-tasks", (20, 20), ["At most 3 labels"], "passages", None),
    ],
)
def test_starters_come_in_both_languages(project, cast, starter, sizes, rules, scope, first):
    codebook = editing.create_from_starter(project, cast.manager, starter)
    with translation.override("zh-hans"):
        [chinese] = scheme_of(editing.create_from_starter(project, cast.manager, starter, "documents")).trees
    [english] = scheme_of(codebook).trees
    assert (sum(not n.depth for n in english.nodes), sum(n.is_leaf for n in english.nodes)) == sizes
    assert (history.rules_in_words(english.dimension), codebook.scope) == (rules, scope)
    names = [(node.label.name, node.label.second_name) for node in english.nodes]
    assert names == [(node.label.second_name, node.label.name) for node in chinese.nodes]
    assert first in (names[0], None)
    for node in english.nodes + chinese.nodes:
        assert node.label.code and node.label.second_name and (node.label.definition or starter == "topics")


def test_each_instrument_has_an_example_and_its_sides_colour_and_other_stands_alone(project, cast):
    [tree] = scheme_of(editing.create_from_starter(project, cast.manager, "instruments")).trees
    assert all(len(node.label.examples) == node.is_leaf for node in tree.nodes)
    assert len({(node.path[0], node.label.colour) for node in tree.nodes}) == 4
    assert [node.full_name for node in tree.nodes if node.label.exclusive] == ["Other"]


def test_answers_follow_a_renamed_label(project, cast):
    load(project, "text,labels\nx,A > a\ny,B")
    editing.describe_label(Label.objects.get(name="A"), cast.manager, "供给", "", "")
    assert exported(project, "labels") == ["供给 > a", "B"]


def test_a_rename_cannot_take_a_siblings_name(project, cast):
    write_codebook(project, cast.manager)
    with pytest.raises(Refusal, match="already"):
        editing.describe_label(Label.objects.get(name="A"), cast.manager, "b", "", "")


def test_a_new_label_sends_answered_units_back_and_keeps_their_labels_and_the_sample(project, cast):
    load(project, plain_units(10))
    codebook = write_codebook(project, cast.manager)
    first = [answer_next(codebook, cast.ann, "A").item_id for _ in range(3)]
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("D",)])
    run_waiting_jobs()
    codebook = codebook_of(project)
    assert exported(project, "labels").count("A") == 3
    assert sample_counts(codebook) == (3, 3, 0)
    assert [answer_next(codebook, cast.ann, "D").item_id for _ in range(3)] == first
    assert exported(project, "labels").count("D") == 3


def test_a_decision_stands_for_the_labels_it_judged(project, cast):
    codebook = write_codebook(project, cast.manager, multi_label=True)
    load(project, "text,labels\nx,A")
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("D",)])
    run_waiting_jobs()
    answer_next(codebook_of(project), cast.ann, "B", "D")
    assert exported(project, "labels") == ["A|D"]


def test_a_new_dimension_alone_is_asked_of_labelled_units(project, cast):
    load(project, "text,labels\nx,A")
    editing.add_dimension(codebook_of(project), cast.manager, "actor", [("State",), ("Firms",)])
    codebook = settled(project)
    lease = take_next(codebook, cast.ann)
    item_id = lease.item_id
    assert [tree.dimension.name for tree in queue.asked_dimensions(scheme_of(codebook), lease)] == ["actor"]
    with pytest.raises(Refusal, match="actor"):
        submit(codebook, cast.ann, item_id, choice(codebook, "A"))
    submit(codebook, cast.ann, item_id, choice(codebook, "Firms", dimension=1))
    [row] = exported(project)
    assert (row["labels"], row["labels:actor"]) == ("A", "Firms")


def test_a_label_that_applies_to_no_labelled_unit_recalls_only_its_former_leaf(project, cast):
    write_codebook(project, cast.manager)
    load(project, "id,text,labels\n1,x,A\n2,y,B\n3,z,(none)")
    dimension = codebook_of(project).dimensions.get()
    editing.add_labels(dimension, cast.manager, [("D",), ("E", "e")], ruled_out=True)
    assert waiting(project) == []
    editing.add_labels(dimension, cast.manager, [("a",)], under=label(project, "A"), ruled_out=True)
    assert waiting(project) == ["1"]


def test_an_example_is_one_short_line_stored_once_and_leaves_the_queue_alone(project, cast):
    load(project, "text,labels\nx,A")
    jobs = Job.objects.count()
    for text in "加大\n 投入", "加大投入", " ", "长" * 400:
        editing.add_example(label(project, "A"), cast.reviewer, text)
    assert label(project, "A").examples == ["加大 投入", "长" * 299 + "…"]
    assert (codebook_of(project).revision, Job.objects.count()) == (3, jobs)


def test_a_name_may_change_its_case_alone(project, cast):
    write_codebook(project, cast.manager)
    editing.describe_label(label(project, "A"), cast.manager, "a", place=1)
    assert outline(project) == ["B", "a", "C"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"code": "X1"}, "code X1 would belong to both “A” and “B”"),
        ({"hotkey": "q"}, "hotkey q would belong to both"),
        ({"hotkey": "s"}, "cannot be a hotkey"),
        ({"name": "(None)"}, "no label applies"),
        ({"examples": [str(n) for n in range(51)]}, "at most 50"),
    ],
)
def test_a_description_that_clashes_changes_nothing(project, cast, fields, cause):
    codebook = write_codebook(project, cast.manager)
    editing.add_dimension(codebook, cast.manager, "actor", [("State",)])
    editing.describe_label(Label.objects.get(name="State"), cast.manager, code="x1", hotkey="q")
    editing.describe_label(label(project, "A"), cast.manager, code="x1")
    with pytest.raises(Refusal, match=cause):
        editing.describe_label(label(project, "B"), cast.manager, definition="changed", **fields)
    assert (codebook_of(project).revision, label(project, "B").definition) == (4, "")


def test_the_limits_on_labels_and_depth(project, cast, monkeypatch):
    codebook = write_codebook(project, cast.manager, "1 > 2 > 3 > 4 > 5 > 6 > 7\nA > a")
    with pytest.raises(Refusal, match="deeper than 8"):
        reshaping.move(label(project, "A"), cast.manager, Label.objects.get(name="7"))
    monkeypatch.setattr(drafts, "MAX_LABELS", 10)
    with pytest.raises(Refusal, match="more than 10 labels"):
        editing.add_labels(codebook.dimensions.get(), cast.manager, [("B",), ("C",)])
    assert len(outline(project)) == Label.objects.count() == 9


def test_a_change_to_one_codebook_leaves_the_projects_others_alone(project, cast):
    write_codebook(project, cast.manager)
    whole = write_codebook(project, cast.manager, name="Kinds", scope="documents")
    load(project, "id,text,labels\n1,x,A", codebook="Topics")
    load(project, "id,labels\n1,A", codebook="Kinds")
    before = rows_of(codebook_of(project, "Topics"))
    a, b, _c = whole.dimensions.get().labels.order_by("pk")
    reshaping.merge(a, cast.manager, b)
    run_waiting_jobs()
    assert [exported(project, "labels", codebook=name) for name in ("Topics", "Kinds")] == [["A"], ["B"]]
    assert rows_of(codebook_of(project, "Topics")) == before
    with pytest.raises(Refusal, match="not in use in this dimension"):
        reshaping.merge(b, cast.manager, tree_of(project, "Topics").nodes[0].label)
    with pytest.raises(Refusal, match="already has a codebook"):
        editing.describe_codebook(whole, cast.manager, "topics", False)


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["A > a", "B", "C"], "at most 2"), (["B", "Other"], "must stand alone"), (["A"], "chosen alone")],
)
@pytest.mark.parametrize("way", ["answer", "decision", "imported decision", "imported answer"])
def test_rules_hold_on_every_way_in(project, cast, way, names, cause):
    load(project, "id,text,labels\n1,x,A > a|B|C|Other\n2,y,")  # a codebook that grows by import
    editing.set_rules(codebook_of(project).dimensions.get(), cast.manager, max_labels=2)
    editing.describe_label(label(project, "Other"), cast.manager, exclusive=True)
    codebook = settled(project)
    with pytest.raises(Refusal, match=cause):
        if way == "answer":
            answer_next(codebook, cast.ann, *names)
        elif way == "decision":
            rule_on(project, "2", cast.reviewer, *names)
        else:
            load(project, f"id,coder,labels\n2,{'甲' * (way == 'imported answer')},{'|'.join(names)}")


def test_an_import_adds_labels_to_a_persons_dimension_but_keeps_its_rules(project, cast):
    load(project, "text,labels\nx,A")
    editing.add_dimension(codebook_of(project), cast.manager, "actor", [("State",)])
    editing.set_rules(codebook_of(project).dimensions.last(), cast.manager, name="主体")
    load(project, "text,labels,labels:actor\ny,A|B,Firms")
    assert exported(project, "labels:主体") == ["", "Firms"]
    with pytest.raises(Refusal, match="takes one label"):
        load(project, "text,labels:主体\nz,State|Firms")
    editing.describe_codebook(codebook_of(project), cast.manager, "Fixed", grows_by_import=False)
    with pytest.raises(Refusal, match="“C” is not in"):
        load(project, "text,labels\nz,C")


def test_a_table_may_name_a_parent_alone_only_if_it_was_chosen_as_a_leaf(project, cast):
    codebook = write_codebook(project, cast.manager)
    load(project, "id,text,labels\n1,x,A")
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("A", "a"), ("B", "b")])
    load(project, "id,text,labels\n1,x,A")
    assert waiting(project) == ["1"]
    with pytest.raises(Refusal, match="“B” cannot be chosen alone"):
        load(project, "text,labels\ny,B")
