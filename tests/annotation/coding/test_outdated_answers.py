"""A change of the codebook must not settle a conflict, or hand a unit to a minority."""

import pytest

from annotation.codebooks import editing, reshaping
from annotation.codebooks.scheme import scheme_of
from annotation.coding import checks, rounds
from annotation.coding.hotkeys import hotkeys
from annotation.coding.models import Item
from tests.codebooks import label, rule_on, settled, tree_of, waiting
from tests.steps import answer_next, exported, first_answers, load, plain_units, write_codebook


@pytest.fixture
def codebook(project, cast):
    load(project, plain_units(1))
    return write_codebook(project, cast.manager)


@pytest.mark.parametrize(("fate", "part"), [("parent", "A > x"), ("beside", "x"), ("retired", "x")])
def test_a_split_asks_again_and_the_majority_keeps_its_say(project, codebook, cast, fate, part):
    rounds.change_plan(codebook, per_unit=1, double_percent=0, majority=True)
    load(project, "id,coder,labels\nu0,p,A\nu0,q,A\nu0,r,B")
    reshaping.split(label(project, "A"), cast.manager, ["x", "y"], fate)
    assert waiting(project) == ["u0"]
    assert exported(project, "labels") == ["" if fate == "retired" else "A"]
    answer_next(settled(project), cast.ann, part)
    assert exported(project, "labels") == [part]


@pytest.mark.parametrize("fate", reshaping.Fate.values)
def test_a_conflict_outlasts_a_split(client, project, codebook, cast, fate):
    load(project, "id,coder,labels\nu0,p,A\nu0,q,B")
    reshaping.split(label(project, "A"), cast.manager, ["x", "y"], fate)
    answer_next(settled(project), cast.ann, "B")
    assert Item.objects.get().state == "disputed"
    client.force_login(cast.reviewer)
    [compared] = client.get("/projects/health/review/", follow=True).context["comparisons"]
    assert (compared.is_disputed, compared.people) == (True, ["p", "q", "ann"])


@pytest.mark.parametrize(("again", "final"), [("A", "A"), ("D", "D"), ("B", "")])
def test_an_earlier_answer_keeps_its_say_on_the_labels_that_it_judged(project, codebook, cast, again, final):
    answer_next(codebook, cast.ann, "A")
    editing.add_labels(tree_of(project).dimension, cast.manager, [("D",)])
    answer_next(settled(project), cast.bo, again)
    assert exported(project, "labels") == [final]


def test_an_annotators_new_label_does_not_pass_for_the_reviewers(project, codebook, cast):
    rule_on(project, "u0", cast.reviewer, "A")
    editing.add_labels(tree_of(project).dimension, cast.manager, [("D",)])
    answer_next(settled(project), cast.ann, "D")
    assert exported(project, "labels") == ["D"]
    assert not checks.candidates(codebook).exists()


def test_an_answer_after_ones_own_decision_is_not_independent(project, codebook, cast):
    answer_next(codebook, cast.ann, "A")
    rule_on(project, "u0", cast.reviewer, "A")
    editing.add_labels(tree_of(project).dimension, cast.manager, [("D",)])
    answer_next(settled(project), cast.reviewer, "A")
    assert [first.person for first in first_answers(codebook, tree_of(project))] == [cast.ann.pk]


def test_keys_stay_with_their_labels_once_people_label(project, codebook, cast):
    def keys():
        tree = tree_of(project)
        return {tree.node(pk).label.name: key for pk, key in hotkeys(scheme_of(settled(project))).items()}

    editing.describe_label(label(project, "C"), cast.manager, place=0)
    assert keys() == {"C": "1", "A": "2", "B": "3"}
    answer_next(settled(project), cast.ann, "A")
    reshaping.split(label(project, "A"), cast.manager, ["x", "y"], "parent")
    reshaping.retire(label(project, "C"), cast.manager)
    assert keys() == {"x": "2", "y": "4", "B": "3"}
