import numpy as np
import pytest
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import f1_score

from modeling.learners import ridge
from modeling.learners.decision import f1_scores
from modeling.learners.quick import QuickModel, holdout_groups
from modeling.learners.strategies import certainty, most_uncertain
from modeling.learners.task import Prediction, Task

random = np.random.default_rng


def flat_task(chosen, multi_label=True, judged=None):
    chosen = np.array(chosen, dtype=bool)
    width = chosen.shape[1]
    judged = np.ones_like(chosen) if judged is None else judged
    return Task(multi_label, np.eye(width, dtype=bool), chosen, judged)


def fitted(texts, task):
    return QuickModel(texts, holdout_groups(texts, range(len(texts)), seed=0), [task])


def reference_scores(features, targets, tested):
    model = KernelRidge(alpha=ridge.PENALTY, kernel="poly", degree=1, gamma=1, coef0=1)
    return model.fit(features, targets).predict(tested)


def test_held_out_scores_equal_refitting_without_the_group_and_without_unjudged_cells():
    features, targets = random(0).random((30, 8), dtype=np.float32), random(1).random((30, 2)) < 0.4
    groups, judged = random(2).integers(0, 12, 30), np.ones((30, 2), dtype=bool)
    judged[:10, 1] = False
    model = ridge.fit_ridge(sparse.csr_matrix(features), targets, judged, groups)
    for column in 0, 1:
        for row in np.flatnonzero(judged[:, column]):
            others = judged[:, column] & (groups != groups[row])
            [expected] = reference_scores(features[others], targets[others, column], features[[row]])
            assert model.held_out[row, column] == pytest.approx(expected, abs=1e-4)


def test_in_shards_too_a_rows_own_answer_does_not_reach_its_held_out_score(monkeypatch):
    monkeypatch.setattr(ridge, "SHARD_SIZE", 10)
    features = sparse.csr_matrix(random(0).random((35, 50), dtype=np.float32))
    targets, groups = random(1).random((35, 1)) < 0.5, np.arange(35) // 2
    flipped = targets ^ (groups == 3)[:, None]
    before, after = (
        ridge.fit_ridge(features, each, np.ones_like(each), groups) for each in (targets, flipped)
    )
    assert after.held_out[groups == 3] == pytest.approx(before.held_out[groups == 3], abs=1e-4)
    assert after.held_out[groups != 3] != pytest.approx(before.held_out[groups != 3], abs=1e-4)


def test_f1_matches_scikit_learn():
    truth, predicted = random(0).random((2, 60, 5)) < 0.3
    weights = random(1).random(60)
    expected = [
        f1_score(truth, predicted, average=kind, sample_weight=weights) for kind in ("micro", "macro")
    ]
    assert f1_scores(predicted, flat_task(truth), weights) == pytest.approx(expected)


def test_f1_leaves_out_unjudged_cells():
    task = flat_task([[1, 0], [0, 1]], judged=np.array([[True, False], [True, True]]))
    assert f1_scores(np.array([[True, True], [False, True]]), task) == (1, 1)


@pytest.mark.parametrize("multi_label", [False, True])
def test_it_learns_chinese_and_english_and_keeps_an_unseen_label_in_its_column(multi_label):
    topics = {0: ["财政补贴资金", "subsidies for buyers"], 2: ["培养专业人才", "training of nurses"]}
    examples = [
        (f"{text} {word}", k) for k, texts in topics.items() for text in texts for word in ["ab", "cd", "ef"]
    ]
    model = fitted(
        [text for text, _ in examples], flat_task(np.eye(3)[[k for _, k in examples]], multi_label)
    )
    [prediction] = model.predict(["发放补贴", "引进人才", "A subsidy", "Trained nurse"])
    assert prediction.chosen.tolist() == np.eye(3, dtype=bool)[[0, 2, 0, 2]].tolist()
    assert not prediction.probabilities[:, 1].any()


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("chosen", [[[0, 1]], [[0, 1]] * 3, [[0, 0]] * 2, [[1, 0], [0, 1], [0, 0]]])
def test_one_class_one_example_or_no_words_give_probabilities(multi_label, chosen):
    [prediction] = fitted(["1"] * len(chosen), flat_task(chosen, multi_label)).predict(["2", "政策"])
    assert ((prediction.probabilities >= 0) & (prediction.probabilities <= 1)).all()
    assert np.isfinite(certainty(prediction, multi_label)).all()
    assert not (prediction.chosen & ~np.array(chosen, dtype=bool).any(axis=0)).any()


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_parent_is_at_least_as_probable_as_its_children(multi_label):
    within = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]], dtype=bool)
    chosen = np.eye(4, dtype=bool)[np.arange(40) % 4]
    task = Task(multi_label, within, chosen, np.ones_like(chosen))
    texts = [f"{['总体', '资金', '人才', '其他'][n % 4]} {n}" for n in range(40)]
    [prediction] = fitted(texts, task).predict(texts)
    assert (prediction.probabilities[:, [0]] >= prediction.probabilities[:, 1:3]).all()
    assert prediction.chosen.tolist() == chosen.tolist()


def test_a_documents_units_and_equal_texts_are_held_out_together():
    groups = holdout_groups(["a", "b", "c", "a", "d", "e", "f"], [1, 1, 2, 3, 4, 5, 6], seed=0)
    assert groups[0] == groups[1] == groups[3]
    assert len(set(groups)) == 5


def ranking(probabilities, multi_label, text_ids=None):
    scores = certainty(Prediction(None, None, np.array(probabilities)), multi_label)
    return most_uncertain(scores[:, None], np.array(text_ids or range(len(scores))), seed=0).tolist()


def test_the_closest_call_comes_first():
    assert ranking([[0.9, 0.1], [0.5, 0.5], [0.3, 0.7]], multi_label=False) == [1, 2, 0]


def test_two_sure_labels_are_no_close_call():
    assert ranking([[0.99, 0.99], [0.5, 0.01]], multi_label=True) == [1, 0]


def test_copies_of_a_text_wait():
    assert ranking([[0.5, 0.5]] * 3 + [[0.9, 0.1]], False, text_ids=[7, 7, 7, 8])[1] == 3
