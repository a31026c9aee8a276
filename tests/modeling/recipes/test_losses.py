"""Each loss against values worked out by hand. The logits 0, ln 3 and -ln 3 are 1/2, 3/4 and 1/4."""

from math import log

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from modeling.learners.finetuning.losses import Loss, class_weights  # noqa: E402

LOGITS = [[0, log(3), -log(3)]]
ALL = np.ones((1, 3), dtype=bool)


def total(loss, truth, known=ALL, logits=LOGITS):
    return loss.total(torch.tensor(logits), np.array(truth, dtype=bool), np.array(known, dtype=bool)).item()


def test_binary_cross_entropy():
    # -ln 1/2 - ln 1/4 - ln 3/4
    assert total(Loss("bce"), [[1, 0, 0]]) == pytest.approx(0.693147 + 1.386294 + 0.287682)


def test_focal_loss_scales_each_term_by_the_square_of_what_is_missing():
    by_hand = 0.25 * 0.693147 + 0.5625 * 1.386294 + 0.0625 * 0.287682
    assert total(Loss("focal", gamma=2), [[1, 0, 0]]) == pytest.approx(by_hand, rel=1e-5)
    assert total(Loss("focal", gamma=0), [[1, 0, 0]]) == pytest.approx(total(Loss("bce"), [[1, 0, 0]]))


def test_class_weights_fall_with_frequency_and_weigh_only_positive_cells():
    weights = class_weights(np.array([25, 100, 1]), 1.5, 50)
    assert weights.tolist() == [8, 1, 50]
    found = total(Loss("bce", weights=weights), [[1, 0, 0]])
    assert found == pytest.approx(8 * 0.693147 + 1.386294 + 0.287682)
    torchs = torch.nn.BCEWithLogitsLoss(reduction="sum", pos_weight=torch.tensor(weights))
    assert found == pytest.approx(torchs(torch.tensor(LOGITS), torch.tensor([[1.0, 0, 0]])).item())


def test_softmax_with_and_without_smoothing():
    # The probabilities are 3/13, 9/13 and 1/13.
    assert total(Loss("softmax"), [[0, 1, 0]]) == pytest.approx(0.367725, rel=1e-5)
    by_hand = 0.1 * 1.466337 + 0.8 * 0.367725 + 0.1 * 2.564949
    assert total(Loss("softmax", smoothing=0.3), [[0, 1, 0]]) == pytest.approx(by_hand, rel=1e-5)


@pytest.mark.parametrize(("kind", "by_hand"), [("bce", 0.980829), ("focal", 0.191267), ("softmax", 0.287682)])
def test_an_unjudged_label_costs_nothing_and_learns_nothing(kind, by_hand):
    logits = torch.tensor(LOGITS, requires_grad=True)
    found = Loss(kind).total(logits, np.array([[True, False, False]]), np.array([[True, False, True]]))
    found.backward()
    assert found.item() == pytest.approx(by_hand, rel=1e-5)
    assert (logits.grad != 0).tolist() == [[True, False, True]]


@pytest.mark.parametrize("loss", [Loss("bce"), Loss("focal", gamma=0.5), Loss("softmax")])
def test_extreme_logits_have_finite_gradients(loss):
    logits = torch.tensor([[200.0, -200, 200]], requires_grad=True)
    loss.total(logits, np.array([[True, False, False]]), ALL).backward()
    assert logits.grad.isfinite().all()
