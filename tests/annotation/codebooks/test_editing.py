import pytest

from annotation.codebooks import editing
from annotation.codebooks.models import Label
from annotation.codebooks.scheme import scheme_of
from annotation.coding import queue, sample
from annotation.coding.models import Item
from policyhub.core.errors import Refusal
from tests.steps import (
    answer_next,
    choice,
    codebook_of,
    exported,
    load,
    plain_units,
    run_waiting_jobs,
    submit,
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
    client.post("/projects/health/codebooks/new/", fields)
    run_waiting_jobs()
    [tree] = scheme_of(codebook_of(project)).trees
    assert [node.full_name for node in tree.nodes] == ["A", "A > a1", "B"]
    assert tree.dimension.multi_label
    assert Item.objects.of(codebook_of(project)).count() == 3


def test_the_instruments_codebook_has_fourteen_defined_leaves_in_two_languages(project, cast):
    [tree] = scheme_of(editing.create_instruments_codebook(project, cast.manager)).trees
    leaves = [node.label for node in tree.nodes if node.is_leaf]
    assert len(leaves) == 14
    assert all(label.definition and label.second_name for label in leaves)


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
    assert sample.summarise(codebook) == sample.Summary(size=3, unresolved=3, not_blind=0)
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
    run_waiting_jobs()
    codebook = codebook_of(project)
    lease = queue.take_next(codebook, cast.ann)
    item_id = lease.item_id
    assert [tree.dimension.name for tree in queue.asked_dimensions(scheme_of(codebook), lease)] == ["actor"]
    with pytest.raises(Refusal, match="actor"):
        submit(codebook, cast.ann, item_id, choice(codebook, "A"))
    submit(codebook, cast.ann, item_id, choice(codebook, "Firms", dimension=1))
    [row] = exported(project)
    assert (row["labels"], row["labels:actor"]) == ("A", "Firms")
