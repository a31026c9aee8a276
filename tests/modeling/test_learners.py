import random as plain_random
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression

from modeling.learners import calibration, ridge
from modeling.learners.decision import Thresholds, choose
from modeling.learners.evidence import Sign
from modeling.learners.features import BIAS, SURROUNDINGS, Points
from modeling.learners.quick import holdout_groups
from tests.modeling.made_up import FILLER, WORDS, Fitted, question, sentence, task_of

random = np.random.default_rng
TREE = [[1, 0, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]]  # a parent, its two children, and another
both_kinds = pytest.mark.parametrize("multi_label", [False, True])


def random_points(count):
    parts = (random(seed).standard_normal((count, 8), dtype=np.float32) / 3 for seed in range(3))
    return Points(sparse.csr_matrix(next(parts)), *parts)


@pytest.mark.parametrize("curved", [True, False])
def test_held_out_scores_equal_refitting_without_the_group_and_without_unjudged_cells(monkeypatch, curved):
    monkeypatch.setattr(ridge, "MAX_CURVED", 100 * curved)
    points, targets = random_points(32), random(1).random((32, 2)) < 0.4
    groups, judged = random(2).integers(0, 12, 30), np.ones((32, 2), dtype=bool)
    judged[:10, 1] = False
    folds = random(3).integers(0, 3, 30)
    model, held_out, without_fold = ridge.fit_ridge(points, targets, judged, groups, folds)

    cosines, terms = points.vectors @ points.vectors.T, points.terms.toarray()
    meaning = np.exp(cosines - 1) if curved else cosines / np.e
    kernel = BIAS + (terms @ terms.T + meaning) / 2 + SURROUNDINGS * points.around @ points.around.T

    def expected(rows, column):
        fitted = KernelRidge(alpha=ridge.PENALTY, kernel="precomputed")
        return fitted.fit(kernel[np.ix_(rows, rows)], targets[rows, column]).predict(kernel[:, rows])

    for column in 0, 1:
        assert model.scores(points)[:, column] == pytest.approx(expected(judged[:, column], column), abs=1e-3)
        for fold, duals in without_fold.items():
            others = judged[:, column] & np.append(folds != fold, [True, True])
            scores = replace(model, duals=duals).scores(points)
            assert scores[:, column] == pytest.approx(expected(others, column), abs=1e-3)
        for row in range(30):
            others = judged[:, column] & np.append(groups != groups[row], [True, True])
            assert held_out[row, column] == pytest.approx(expected(others, column)[row], abs=1e-3)


def test_in_shards_too_a_rows_own_answer_does_not_reach_its_held_out_score(monkeypatch):
    monkeypatch.setattr(ridge, "SHARD_SIZE", 10)
    targets, groups = random(1).random((35, 1)) < 0.5, np.arange(35) // 2
    before, after = (
        ridge.fit_ridge(random_points(35), each, np.ones_like(each), groups)[1]
        for each in (targets, targets ^ (groups == 3)[:, None])
    )
    assert after[groups == 3] == pytest.approx(before[groups == 3], abs=1e-4)
    assert after[groups != 3] != pytest.approx(before[groups != 3], abs=1e-4)


@both_kinds
def test_calibration_finds_scikit_learns_weights(monkeypatch, multi_label):
    """A softmax over two answers is a logistic curve on the difference of their signs."""
    monkeypatch.setattr(calibration, "SIGNS", dict.fromkeys("abc", Sign(0, 0, may_be_negative=True)))
    signs = random(0).standard_normal((3, 4000, 2), dtype=np.float32)
    inputs = signs.reshape(3, -1).T if multi_label else (signs[:, :, 0] - signs[:, :, 1]).T
    outcomes = random(1).random(len(inputs)) < special.expit(inputs @ [1, -2, 0.5])
    truth = outcomes.reshape(-1, 2) if multi_label else np.column_stack([outcomes, ~outcomes])
    weights = calibration.fit_weights(signs, truth, np.ones_like(truth), multi_label, np.zeros(3))
    reference = LogisticRegression(C=1 / calibration.PULL, fit_intercept=False).fit(inputs, outcomes)
    assert weights == pytest.approx(reference.coef_[0], abs=0.02)


@both_kinds
def test_it_learns_chinese_and_english_and_keeps_an_unseen_label_in_its_column(multi_label):
    topics = {0: ["财政补贴资金", "subsidies for buyers"], 2: ["培养专业人才", "training of nurses"]}
    examples = [
        (f"{text} {word}", k) for k, own in topics.items() for text in own for word in ["ab", "cd", "ef"]
    ]
    model = Fitted([text for text, _ in examples], task_of(np.eye(3)[[k for _, k in examples]], multi_label))
    prediction = model.predict(["发放补贴", "引进人才", "A subsidy", "Trained nurse"])
    assert prediction.probabilities.argmax(axis=1).tolist() == [0, 2, 0, 2]
    assert prediction.chosen[range(4), [0, 2, 0, 2]].all() and not prediction.chosen[:, 1].any()


@both_kinds
def test_before_any_answer_names_and_definitions_decide(multi_label):
    described = ["资金投入", "Talent\nTraining and hiring of experts", "法规管制"]
    model = Fitted([], task_of(np.zeros((0, 3)), multi_label), described)
    chosen = model.predict(["加大资金支持", "Hiring more experts", "完善法规"]).chosen
    assert chosen.tolist() == np.eye(3, dtype=bool).tolist()


@both_kinds
def test_a_label_with_no_example_borrows_from_its_sibling(multi_label):
    within = np.eye(6, dtype=bool)
    within[[1, 2], 0] = within[[4, 5], 3] = True
    texts = [f"{word} {filler}" for word in ("资金补贴", "法规处罚") for filler in FILLER]
    task = task_of(np.eye(6)[[1] * len(FILLER) + [4] * len(FILLER)], multi_label, within=within)
    [probabilities] = Fitted(texts, task).predict(["资金补贴"]).probabilities
    assert probabilities[2] > 3 * probabilities[5]


@both_kinds
@pytest.mark.parametrize("chosen", [[[0, 1]], [[0, 1]] * 3, [[0, 0]] * 2, [[1, 0], [0, 1], [0, 0]], [[1]]])
def test_one_class_one_example_or_no_words_give_probabilities(multi_label, chosen):
    model = Fitted(["1"] * len(chosen), task_of(chosen, multi_label), others=["2"])
    probabilities = model.predict(["2", "政策"]).probabilities
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert model.tested(0, np.ones(len(chosen), dtype=bool)).shape == np.shape(chosen)


@both_kinds
def test_a_parent_is_at_least_as_probable_as_its_children(multi_label):
    chosen = np.eye(4, dtype=bool)[np.arange(40) % 4]
    texts = [f"{['总体', '资金', '人才', '其他'][n % 4]} {n}" for n in range(40)]
    prediction = Fitted(texts, task_of(chosen, multi_label, within=TREE)).predict(texts)
    assert (prediction.probabilities[:, [0]] >= prediction.probabilities[:, 1:3]).all()
    assert prediction.chosen.tolist() == chosen.tolist()


@both_kinds
def test_a_parent_that_may_not_stand_alone_hands_over_to_a_child(multi_label):
    texts = [f"{['资金', '其他'][n % 2]} {n}" for n in range(20)]
    chosen = np.eye(4, dtype=bool)[[0, 3] * 10]
    judged = np.broadcast_to([True, False, False, True], chosen.shape)
    task = task_of(chosen, multi_label, judged, within=TREE, choosable=[0, 1, 1, 1])
    prediction = Fitted(texts, task, ["资金", "补贴", "贷款", "其他"]).predict(["资金贷款"])
    assert prediction.chosen[0, [0, 2, 3]].tolist() == [False, True, False]


def test_predictions_keep_to_the_most_labels_allowed_and_to_those_that_stand_alone():
    names = ["资金", "人才", "法规", "背景"]
    texts = [f"{name} {filler}" for name in names for filler in FILLER]
    texts += [f"资金 人才 {filler}" for filler in FILLER]
    chosen = np.vstack([np.eye(4), [1, 1, 0, 0]]).repeat(len(FILLER), axis=0)
    tried = ["资金 人才 法规", "资金 背景", "资金 人才 法规 背景", "资金 人才"]
    free = Fitted(texts, task_of(chosen), names).predict(tried).chosen
    ruled = Fitted(texts, task_of(chosen, exclusive=[3], max_labels=2), names).predict(tried).chosen
    assert free[0].sum() == 3 and free[1].sum() == 2
    assert ruled.sum(axis=1).tolist() in ([2, 1, 2, 2], [2, 1, 1, 2])
    assert not (ruled[:, 3] & (ruled.sum(axis=1) > 1)).any()


@both_kinds
def test_no_label_applies_is_learnt_as_an_answer(multi_label):
    texts = [f"{word} {filler}" for word in ("资金补贴", "特此通知") for filler in FILLER]
    task = task_of(np.array([[1, 0], [0, 0]]).repeat(len(FILLER), axis=0), multi_label)
    assert Fitted(texts, task).predict(["资金补贴", "特此通知"]).chosen.sum(axis=1).tolist() == [1, 0]


@both_kinds
def test_a_label_with_three_examples_is_found_and_not_named_everywhere(multi_label):
    chance, names = plain_random.Random(0), list(WORDS)
    kinds = [0, 1] * 150 + [2] * 3
    others = [sentence(names[k], chance) for k in [0, 1] * 200]
    model = Fitted(
        [sentence(names[k], chance, 3) for k in kinds], task_of(np.eye(3)[kinds], multi_label), others=others
    )
    assert model.predict(others).chosen[:, 2].mean() < 0.02
    assert model.predict([sentence(names[2], chance, 3) for _ in range(50)]).chosen[:, 2].mean() > 0.7


@both_kinds
def test_probabilities_are_as_sure_as_the_answers_allow(multi_label):
    chance, names = plain_random.Random(0), list(WORDS)
    kinds = np.arange(900) % 2
    answers = np.where(random(0).random(900) < 0.25, 1 - kinds, kinds)
    model = Fitted([sentence(names[k], chance) for k in kinds], task_of(np.eye(2)[answers], multi_label))
    probabilities = model.predict([sentence(names[0], chance) for _ in range(300)]).probabilities
    assert probabilities.mean(axis=0) == pytest.approx([0.75, 0.25], abs=0.06)


def test_a_documents_units_and_equal_texts_are_held_out_together():
    groups = holdout_groups(["a", "b", "c", "a", "d", "e", "f"], [1, 1, 2, 3, 4, 5, 6], seed=0)
    assert groups[0] == groups[1] == groups[3]
    assert len(set(groups)) == 5


def test_an_unlikely_label_is_not_named_because_its_errors_cost_little():
    thresholds = Thresholds(np.array([1, 1, 0.001, 1]), np.full(4, 0.4))
    chosen = choose(question(3, False), np.array([[0.38, 0.32, 0.001, 0.3]]), np.ones(4, bool), thresholds)
    assert chosen.argmax() == 0
