"""Which answers count, and what is concluded from them."""

from datetime import UTC, datetime

import pytest

from annotation.agreement.comparisons import Figure, compare, with_others
from annotation.agreement.verdicts import verdict_of
from annotation.codebooks import editing, reshaping
from annotation.coding.models import Answer, Item, Reason
from annotation.corpus.models import Import
from tests.annotation.agreement.coders import give, label_of, load_ratings, report_of, tree_of
from tests.steps import first_answers, load, plain_units, table, write_codebook


@pytest.fixture
def codebook(project, cast, request):
    load(project, plain_units(6))
    return write_codebook(project, cast.manager, multi_label=getattr(request, "param", True))


def both(codebook, cast, unit, one, other, **fields):
    """Each letter is a label."""
    return [give(codebook, cast.ann, unit, *one, **fields), give(codebook, cast.bo, unit, *other, **fields)]


def test_neither_a_change_of_mind_nor_a_decision_counts(project, codebook, cast):
    both(codebook, cast, 0, "A", "B")
    give(codebook, cast.bo, 0, "A")
    load(project, table([["id", "labels"], ["u0", "A"]]), "decisions.csv")
    report = report_of(codebook)
    assert (report["answers"], report["percent_agreement"]) == (2, 0)


@pytest.mark.parametrize("reason", [Reason.CHECK, Reason.REPEAT, Reason.SEEN])
def test_an_answer_that_is_not_independent_never_counts_nor_one_after_it(codebook, cast, reason):
    give(codebook, cast.ann, 0, "A")
    give(codebook, cast.bo, 0, "A", reason=reason)
    give(codebook, cast.bo, 0, "A", reason=Reason.CALIBRATION)
    report = report_of(codebook)
    assert (report["alpha"], report["units"], report["left_out"]["if_included"]) == (None, 0, None)
    assert "No unit has independent answers" in report["reason"]


def test_suggestions_and_the_models_picks_are_shown_apart(codebook, cast):
    both(codebook, cast, 0, "A", "B")
    give(codebook, cast.reviewer, 0, "A", suggested={})
    give(codebook, cast.ann, 1, "C", reason=Reason.RANKING, suggested={})
    give(codebook, cast.bo, 1, "C", reason=Reason.SECOND)
    report = report_of(codebook)
    included = report["left_out"].pop("if_included")
    assert (report["units"], report["answers"], included["units"]) == (1, 2, 2)
    assert report["left_out"] == {"suggested": 2, "picked_by_model": 1}
    assert len(first_answers(codebook, tree_of(codebook))) == 2


def test_retired_units_and_hidden_imports_do_not_count(project, codebook, cast):
    retired = both(codebook, cast, 0, "A", "B")[0].item_id
    Item.objects.filter(pk=retired).update(state=Item.State.RETIRED)
    both(codebook, cast, 1, "A", "B", batch=Import.objects.create(project=project, state=Import.State.HIDDEN))
    assert report_of(codebook)["units"] == 0


def test_a_rename_changes_no_figure_and_a_merge_ends_a_disagreement(codebook, cast):
    both(codebook, cast, 0, "AB", "B")
    both(codebook, cast, 1, "C", "C")
    before = report_of(codebook)
    editing.describe_label(label_of(codebook, "A"), cast.manager, "Z")
    assert report_of(codebook)["labels"]["Z"] == before["labels"]["A"]
    reshaping.merge(label_of(codebook, "Z"), cast.manager, label_of(codebook, "B"))
    assert before["alpha"] < report_of(codebook)["alpha"] == 1


def test_an_answer_of_which_nothing_is_left_gives_way_to_the_next(codebook, cast):
    both(codebook, cast, 0, "A", "B")
    reshaping.retire(label_of(codebook, "A"), cast.manager)
    assert report_of(codebook)["units"] == 0
    give(codebook, cast.ann, 0, "B", reason=Reason.RECALL)
    assert report_of(codebook)["percent_agreement"] == 1


def test_a_later_label_is_missing_until_each_person_has_judged_it(codebook, cast):
    give(codebook, cast.ann, 0, "A")
    editing.add_labels(tree_of(codebook).dimension, cast.manager, [("D",)])
    give(codebook, cast.bo, 0, "A", "D")
    report = report_of(codebook)
    assert (report["percent_agreement"], report["labels"]["D"]["units"], report["confusions"]) == (1, 0, [])
    give(codebook, cast.ann, 0, "B", "D", reason=Reason.RECALL)  # on A and B, her first answer holds
    give(codebook, cast.ann, 0, "B", reason=Reason.RECALL)
    report = report_of(codebook)
    assert (report["percent_agreement"], report["labels"]["D"]["positive_agreement"]) == (1, 1)


@pytest.mark.parametrize("codebook", [False], indirect=True)
def test_a_single_label_that_is_newer_than_the_other_answer_is_not_compared(codebook, cast):
    give(codebook, cast.ann, 0, "A")
    editing.add_labels(tree_of(codebook).dimension, cast.manager, [("D",)])
    give(codebook, cast.bo, 0, "D")
    assert report_of(codebook)["units"] == 0
    give(codebook, cast.ann, 0, "D", reason=Reason.RECALL)
    assert report_of(codebook)["percent_agreement"] == 1


@pytest.mark.parametrize("codebook", [False, True], indirect=True)
def test_after_a_split_a_part_agrees_with_the_whole_until_both_have_chosen_a_part(codebook, cast):
    give(codebook, cast.ann, 0, "A")
    reshaping.split(label_of(codebook, "A"), cast.manager, ["x", "y"], reshaping.Fate.PARENT)
    give(codebook, cast.bo, 0, "A > x")
    assert report_of(codebook)["percent_agreement"] == 1
    give(codebook, cast.ann, 0, "A > y", reason=Reason.RECALL)
    report = report_of(codebook)
    assert [level["percent_agreement"] for level in report["levels"]] == [1, 0]
    assert [set(each["labels"]) for each in report["confusions"]] == [{"A > x", "A > y"}]


def test_a_label_that_two_people_each_use_once_has_no_positive_agreement(project):
    rows = [[unit, coder, "Rare" if unit == coder else "(none)"] for unit in range(100) for coder in (0, 1)]
    rare = report_of(load_ratings(project, rows))["labels"]["Rare"]
    assert (rare["percent_agreement"], rare["prevalence"]) == pytest.approx((0.98, 0.01))
    assert (rare["positive_agreement"], rare["verdict"]) == (0, "too_little")


@pytest.mark.parametrize(
    ("units", "telling", "interval", "verdict"),
    [
        (29, 29, (1, 1), "too_little"),
        (500, 9, (1, 1), "too_little"),
        (30, 10, (0.8, 0.9), "reliable"),
        (30, 10, (0.79, 0.99), "tentative"),
        (30, 10, (0.6, 0.95), "uncertain"),
        (30, 10, (0.5, 0.66), "unreliable"),
    ],
)
def test_the_verdict_follows_the_interval(units, telling, interval, verdict):
    assert verdict_of(units, telling, interval) == verdict


def test_a_round_stands_for_its_units(codebook, cast):
    both(codebook, cast, 0, "A", "B")
    give(codebook, cast.ann, 1, "A")
    give(codebook, cast.bo, 1, "A", round=2, reason=Reason.RELABEL)
    assert [report_of(codebook, number)["percent_agreement"] for number in (None, 1, 2)] == [0.5, 0, 1]


@pytest.mark.parametrize(("last", "periods"), [(9, ("day", 6, 9)), (31, ("week", 4, 25))])
def test_a_unit_counts_when_its_later_answer_was_given(project, codebook, cast, last, periods):
    load(project, table([["id", "coder", "labels"], ["u2", "x", "A"], ["u2", "y", "A"]]), "answers.csv")
    answers = [*both(codebook, cast, 0, "A", "B"), *both(codebook, cast, 1, "A", "A")]
    for answer, day in zip(answers, (1, 6, 1, last), strict=True):
        Answer.objects.filter(pk=answer.pk).update(created_at=datetime(2024, 3, day, 12, tzinfo=UTC))
    kind, *starts = periods
    found = [(row["period"], row["start"], row["units"]) for row in report_of(codebook)["over_time"]]
    assert found == [("imported", None, 1), *((kind, f"2024-03-{day:02}", 1) for day in starts)]


def test_each_person_against_the_others(codebook, cast):
    both(codebook, cast, 0, "A", "A")
    both(codebook, cast, 1, "B", "B")
    give(codebook, cast.reviewer, 1, "C")
    give(codebook, cast.manager, 2, "C")
    figures = with_others(tree_of(codebook), first_answers(codebook, tree_of(codebook)))
    assert figures.keys() == {cast.ann.pk, cast.bo.pk, cast.reviewer.pk}
    assert figures[cast.ann.pk] == pytest.approx((2, 0.75, 1 - 0.25 / 0.8))
    assert figures[cast.reviewer.pk] == pytest.approx((1, 0, -0.5))


def test_comparing_two_sets_of_answers(codebook):
    tree = tree_of(codebook)
    a, b, _c = tree.position
    assert compare(tree, []) == Figure(0, None, None)
    assert compare(tree, [([a, b], [b, a])]) == Figure(1, 1, None)
    assert compare(tree, [([a], [a]), ([b], [])]) == pytest.approx((2, 0.5, 0.4))
