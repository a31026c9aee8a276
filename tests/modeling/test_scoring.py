import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, f1_score, precision_recall_fscore_support
from statsmodels.stats.proportion import proportion_confint

from modeling.learners import scoring
from modeling.learners.savings import labels_needed
from tests.modeling.made_up import task_of

random = np.random.default_rng


def test_figures_match_scikit_learn():
    truth, predicted = random(0).random((2, 60, 5)) < 0.3
    weights = random(1).random(60)
    expected = [
        f1_score(truth, predicted, average=kind, sample_weight=weights) for kind in ("micro", "macro")
    ]
    assert scoring.f1_scores(predicted, task_of(truth), weights) == pytest.approx(expected)
    support, *figures = scoring.per_label(predicted, task_of(truth), weights)
    expected = precision_recall_fscore_support(truth, predicted, sample_weight=weights)[:3]
    assert np.array(figures)[:, :, 0] == pytest.approx(np.array(expected))
    assert support.tolist() == truth.sum(axis=0).tolist()


def test_f1_leaves_out_unjudged_cells():
    task = task_of([[1, 0], [0, 1]], judged=np.array([[True, False], [True, True]]))
    assert scoring.f1_scores(np.array([[True, True], [False, True]]), task) == (1, 1)


def test_intervals_are_wilsons_and_a_label_that_was_never_named_has_no_precision():
    truth, predicted = np.zeros((2, 40, 2), dtype=bool)
    truth[:13], predicted[4:20, 0] = True, True
    found = scoring.per_label(predicted, task_of(truth), np.full(40, 7.0))
    assert found.precision[0, 1:] == pytest.approx(proportion_confint(9, 16, method="wilson"), abs=1e-6)
    assert found.recall[1, 1:] == pytest.approx(proportion_confint(0, 13, method="wilson"), abs=1e-6)
    assert np.isnan(found.precision[1]).all()


def test_intervals_of_f1_cover_the_truth_in_weighted_samples():
    chance = random(0)
    truth = chance.random((20_000, 4)) < [0.4, 0.3, 0.2, 0.1]
    is_dense = np.arange(len(truth)) < 5000
    predicted = truth ^ (chance.random(truth.shape) < np.where(is_dense, 0.05, 0.15)[:, None])
    whole, by_label = scoring.f1_scores(predicted, task_of(truth)), f1_score(truth, predicted, average=None)
    rates, covered = np.where(is_dense, 0.02, 0.01), []
    for _ in range(300):
        rows = chance.random(len(truth)) < rates
        sampled = predicted[rows], task_of(truth[rows]), 1 / rates[rows]
        replicates = scoring.f1_by_weights(*sampled[:2], scoring.jackknifed(sampled[2])).T
        bounds = [*map(scoring.interval, scoring.f1_scores(*sampled), replicates)]
        bounds += list(scoring.per_label(*sampled).f1[:, 1:])
        covered.append(
            [low <= true <= high for true, (low, high) in zip([*whole, *by_label], bounds, strict=True)]
        )
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.04)


def test_the_interval_of_macro_f1_is_as_wide_as_samples_vary_when_most_labels_are_rare():
    chance, shares, found = random(0), 1 / np.arange(1, 101), []
    for _ in range(150):
        truth, guesses = chance.choice(100, (2, 400), p=shares / shares.sum())
        predicted = np.eye(100, dtype=bool)[np.where(chance.random(400) < 0.5, truth, guesses)]
        task = task_of(np.eye(100)[truth], False)
        replicates = scoring.f1_by_weights(predicted, task, scoring.jackknifed(np.ones(400)))[:, 1]
        found.append([scoring.f1_scores(predicted, task).macro, scoring.interval(0, replicates)[1]])
    macro, margins = np.transpose(found)
    assert 0.9 < margins.mean() / (scoring.Z * macro.std()) < 1.35


def test_the_confusion_of_one_label_is_scikit_learns():
    truth, predicted = random(0).integers(0, 5, (2, 200))
    found = scoring.confusion(np.eye(5, 4, dtype=bool)[predicted], task_of(np.eye(5, 4)[truth], False))
    assert found.tolist() == confusion_matrix(truth, predicted).tolist()


def test_of_several_labels_a_missed_one_is_paired_with_what_took_its_place():
    task = task_of([[1, 1, 0], [1, 1, 0], [1, 0, 0]])
    predicted = np.array([[1, 0, 1], [1, 0, 0], [1, 1, 0]], dtype=bool)
    assert scoring.confusion(predicted, task).tolist() == [
        [3, 0, 0, 0],
        [0, 0, 1, 1],
        [0, 0, 0, 0],
        [0, 1, 0, 0],
    ]


@pytest.mark.parametrize(("goal", "needed"), [(0.1, 20), (0.5, 70), (0.7, None)])
def test_a_lucky_peak_does_not_count_as_reaching_a_score(goal, needed):
    assert labels_needed([20, 40, 60, 80], [0.2, 0.8, 0.4, 0.6], goal) == pytest.approx(needed)


def test_a_part_of_a_split_label_is_right_where_the_answer_has_the_whole():
    within, judged = [[1, 0, 0], [1, 1, 0], [0, 0, 1]], np.array([[1, 0, 1]] * 2 + [[1, 1, 1]], dtype=bool)
    task = task_of([[1, 0, 0], [0, 0, 1], [0, 1, 0]], False, judged, within=within)
    assert scoring.as_judged(np.array([[0, 1, 0]] * 3, dtype=bool), task).argmax(axis=1).tolist() == [0, 0, 1]
