"""Thresholds, splits and the overall figures."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from modeling.learners.cutoffs import Cutoffs
from modeling.learners.recipes import ABLATION, RECIPES
from modeling.learners.scoring import overall
from modeling.learners.splits import hold_out
from tests.modeling.made_up import question, task_of

WHOLE = RECIPES["label-attention"]


def fitted(probabilities, truth, judged=None, **changes):
    task = task_of(truth, judged=judged)
    return Cutoffs.fit(replace(WHOLE, **changes), np.array(probabilities), task, range(len(truth[0])))


def test_the_defaults_are_the_studies():
    def of(name):
        recipe = RECIPES[name]
        return recipe.learning_rate, recipe.epochs, recipe.loss, recipe.thresholds, recipe.max_tokens

    assert of("cascade") == of("flat") == (5e-5, 3, "softmax", "fixed", 512)
    assert of("focal") == (1e-5, 5, "focal", "fixed", 512)
    assert of("label-attention") == (2e-5, 10, "bce", "per-label", 512)
    assert of("bce") == (2e-5, 3, "bce", "per-label", 512)
    assert [RECIPES[name].batch_size for name in ("cascade", "focal", "bce")] == [32, 12, 16]
    assert len({replace(WHOLE, **row).for_weights for row in ABLATION.values()}) == 5


def test_each_label_gets_the_middle_of_its_best_thresholds_and_a_rare_one_the_global():
    probabilities = [[0.81, 0.31, 0.9]] * 3 + [[0.71, 0.21, 0.01]] * 3
    truth = [[1, 1, 0]] * 3 + [[0, 0, 0]] * 3
    assert fitted(probabilities, truth).thresholds == pytest.approx([0.76, 0.26, 0.25])
    assert fitted(probabilities, truth, thresholds="global").thresholds == pytest.approx([0.25] * 3)
    assert fitted(probabilities, truth, thresholds="fixed").thresholds == pytest.approx([0.5] * 3)


def test_an_unjudged_cell_moves_no_threshold():
    probabilities, truth = [[0.81]] * 3 + [[0.71]] * 3, [[1]] * 3 + [[0]] * 3
    assert fitted(probabilities, truth, np.array(truth, bool)).thresholds == pytest.approx([0.44])


def test_the_penalty_comes_first_then_the_cap_and_then_the_fallback():
    def chosen(probabilities, **changes):
        cutoffs = fitted([[0] * 5], [[0] * 5], **({"thresholds": "fixed"} | changes))
        return np.flatnonzero(cutoffs.choose(question(5), np.array([probabilities]))).tolist()

    assert chosen([0.9, 0.6, 0.8, 0.7, 0.1]) == [0, 2, 3]
    assert chosen([0.9, 0.6, 0.8, 0.7, 0.1], cap=0) == [0, 1, 2, 3]
    assert chosen([0.9, 0.6, 0.8, 0.7, 0.1], penalised=(0,)) == [1, 2, 3]
    assert chosen([0.4, 0.3, 0.1, 0.2, 0.1]) == [0]
    assert chosen([0.4, 0.3, 0.1, 0.2, 0.1], penalised=(0,)) == [1]
    assert chosen([0.4, 0.3, 0.1, 0.2, 0.1], fallback=False) == []
    assert chosen([0.4, 0.3, 0.1, 0.2, 0.1], thresholds="none") == [0, 1, 3]


def test_a_parent_on_the_penalty_list_stands_for_the_labels_under_it():
    task = task_of([[0, 0, 0]], within=[[1, 0, 0], [1, 1, 0], [0, 0, 1]])
    cutoffs = Cutoffs.fit(replace(WHOLE, penalised=(7,)), np.zeros((1, 3)), task, [7, 8, 9])
    assert cutoffs.scales.tolist() == [0.5, 0.5, 1]


def test_the_codebooks_rules_hold():
    cutoffs = fitted([[0] * 3], [[0] * 3], thresholds="fixed")
    probabilities = np.array([[0.9, 0.8, 0.7], [0.6, 0.8, 0.7]])
    assert cutoffs.choose(question(3, exclusive=[0]), probabilities).tolist() == [[1, 0, 0], [0, 1, 1]]
    assert cutoffs.choose(question(3, max_labels=1), probabilities).tolist() == [[1, 0, 0], [0, 1, 0]]


def test_a_split_is_stratified_keeps_groups_whole_and_gives_each_the_same_chance():
    labels = np.repeat([0, 1, 2], [160, 30, 10])
    task, groups = task_of(np.eye(3)[labels], multi_label=False), np.arange(200) // 2
    drawn = np.array([hold_out(task, groups, 0.2, seed) for seed in range(300)])
    assert {tuple(np.bincount(labels[each])) for each in drawn} == {(32, 6, 2)}
    assert (drawn[:, ::2] == drawn[:, 1::2]).all()
    assert abs(drawn.mean(axis=0) - 0.2).max() < 0.09
    among = np.arange(200) % 4 == 0
    assert (hold_out(task, groups, 0.2, 0, among) & among).sum() == 20
    assert not hold_out(task, groups * 0, 0.2, 0).any()


def test_a_few_documents_of_unequal_size_still_give_about_the_share():
    groups = np.repeat(np.arange(12), [2, 3, 3, 5, 8, 10, 40, 55, 60, 90, 100, 200])
    task = task_of(np.ones((len(groups), 1)))
    assert all(0.06 < hold_out(task, groups, 0.1, seed).mean() < 0.16 for seed in range(20))


def test_the_overall_figures_match_scikit_learn():
    chance = np.random.default_rng(0)
    truth, predicted, weights = chance.random((90, 4)) < 0.4, chance.random((90, 4)) < 0.4, chance.random(90)
    truth[:, 0] |= ~truth.any(axis=1)
    found = overall(predicted, task_of(truth), weights)
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted, sample_weight=weights))
    for kind in "macro", "micro", "samples":
        theirs = metrics.precision_recall_fscore_support(
            truth, predicted, average=kind, sample_weight=weights, zero_division=0
        )
        assert [found[f"{kind}_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(
            theirs[:3]
        )
