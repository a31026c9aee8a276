"""Against independent packages, and cases small enough to check on paper."""

import random
from collections import Counter

import krippendorff
import numpy as np
import pytest
from nltk.metrics import masi_distance
from nltk.metrics.agreement import AnnotationTask
from statsmodels.stats.inter_rater import aggregate_raters, cohens_kappa, fleiss_kappa, to_table

from annotation.agreement.statistics import masi, tally
from annotation.agreement.statistics.ratings import Ratings


def made_up(seed, units=60, coders=4, labels=5, sizes=(1, 1), missing=0.3):
    chance = random.Random(seed)

    def any_set():
        return frozenset(chance.sample(range(labels), chance.randint(*sizes)))

    truths = [any_set() for _unit in range(units)]
    return [
        (unit, coder, true if chance.random() < 0.6 else any_set())
        for unit, true in enumerate(truths)
        for coder in range(coders)
        if chance.random() >= missing
    ]


def as_matrix(answers, value=min):
    matrix = np.full((max(a[1] for a in answers) + 1, max(a[0] for a in answers) + 1), np.nan)
    for unit, coder, labels in answers:
        matrix[coder, unit] = value(labels)
    return matrix


@pytest.mark.parametrize("seed", range(5))
def test_nominal_alpha_with_missing_answers(seed):
    answers = made_up(seed)
    expected = krippendorff.alpha(as_matrix(answers), level_of_measurement="nominal")
    assert Ratings.of(answers).tally.alpha == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("seed", "sizes"), [(0, (0, 2)), (1, (0, 4)), (2, (1, 7)), (3, (0, 13))])
def test_masi_alpha_where_two_empty_sets_are_equal(seed, sizes):
    answers = made_up(seed, units=150, labels=14, sizes=sizes)
    data = [(coder, unit, labels) for unit, coder, labels in answers]
    task = AnnotationTask(data, distance=lambda one, other: 0 if one == other else masi_distance(one, other))
    assert Ratings.of(answers).tally.alpha == pytest.approx(task.alpha(), abs=1e-9)


def test_summing_through_subsets_equals_comparing_all_sets():
    chance = random.Random(0)
    sets = {tuple(sorted(chance.sample(range(24), chance.randint(1, 12)))) for _set in range(12_000)}
    members = masi.membership(sorted(sets), 24)
    counts = np.arange(len(sets)) % 7 + 1.0
    assert len(sets) >= 8 * 2**masi.SMALL
    assert masi.totals(members, counts)[::40] == pytest.approx(masi.between(members[::40], members) @ counts)


@pytest.mark.parametrize("seed", range(5))
def test_the_kappas(seed):
    answers = made_up(seed, missing=0)
    ratings, matrix = Ratings.of(answers), as_matrix(answers).astype(int)
    assert ratings.tally.fleiss_kappa == pytest.approx(fleiss_kappa(aggregate_raters(matrix.T)[0]), abs=1e-9)
    pairs = list(ratings.by_pair())
    assert len(pairs) == 6
    for pair in pairs:
        expected = cohens_kappa(to_table(matrix[list(pair.coders)].T)[0]).kappa
        assert pair.cohen_kappa == pytest.approx(expected, abs=1e-9)


def test_a_labels_alpha_leaves_out_the_answers_that_did_not_judge_it():
    answers = made_up(0, sizes=(0, 3))
    unjudged = {
        (unit, coder) for unit, coder, labels in answers if 2 not in labels and (unit + coder) % 3 == 0
    }
    missing = Ratings.of((*each[:2], (2,) * (each[:2] in unjudged)) for each in answers)
    matrix = as_matrix([each for each in answers if each[:2] not in unjudged], lambda labels: 2 in labels)
    expected = krippendorff.alpha(matrix, level_of_measurement="nominal")
    assert Ratings.of(answers).presence(2, missing).alpha == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("shape", [{"sizes": (0, 3)}, {"units": 200, "coders": 2, "labels": 2}])
def test_the_interval_is_that_of_alphas_computed_afresh_on_drawn_units(shape):
    answers, chance = made_up(1, **shape), random.Random(0)
    shared = [unit for unit, count in Counter(each[0] for each in answers).items() if count > 1]
    by_unit = {unit: [each[1:] for each in answers if each[0] == unit] for unit in shared}
    draws = (enumerate(chance.choices(shared, k=len(shared))) for _draw in range(500))
    alphas = [
        Ratings.of((new, *each) for new, old in draw for each in by_unit[old]).tally.alpha for draw in draws
    ]
    interval = Ratings.of(answers).tally.interval()
    assert interval == pytest.approx(np.quantile(alphas, [0.025, 0.975]), abs=0.03)
    assert interval == Ratings.of(answers).tally.interval()


def test_taking_rare_sets_to_the_first_order_hardly_moves_the_interval(monkeypatch):
    answers = made_up(0, units=400, labels=12, sizes=(1, 3))
    exact = Ratings.of(answers).tally.interval()
    monkeypatch.setattr(tally, "COMMON", 10)
    assert Ratings.of(answers).tally.interval() == pytest.approx(exact, abs=0.002)


def test_holsti_counts_labels_and_percent_whole_answers():
    ratings = Ratings.of([(0, 0, (1, 2)), (0, 1, (1,)), (1, 0, ()), (1, 1, ()), (2, 0, (3,)), (2, 1, (1, 2))])
    assert ratings.holsti == pytest.approx(2 * 2 / (4 + 4))
    assert ratings.tally.percent == pytest.approx(1 / 3)


@pytest.mark.parametrize("answers", [[], [(0, 0, (1,)), (1, 1, (2,))], [(0, 0, (1,)), (0, 1, (1,))]])
def test_without_overlap_or_variation_nothing_is_said_about_chance(answers):
    ratings = Ratings.of(answers)
    found = ratings.tally
    assert [found.alpha, found.interval(), found.fleiss_kappa, found.gwet_ac1] == [None] * 4
    assert all(pair.cohen_kappa is None for pair in ratings.by_pair())


def test_a_label_is_confused_with_what_stands_in_its_place():
    pairs = [((1, 2), (1, 3)), ((3,), (2,)), ((1, 2), (1,)), ((), (2,)), ((2, 3), (2, 3)), ((1,), (1, 2))]
    ratings = Ratings.of((unit, coder, pair[coder]) for unit, pair in enumerate(pairs) for coder in (0, 1))
    assert ratings.confusions(5) == [(2, None, [2, 3, 5]), (3, 2, [0, 1])]
