"""From signs to probabilities: a softmax for one label, a logistic curve for several."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from modeling.learners.evidence import SIGNS
from modeling.learners.task import Flags, Scores

PULL = 8.0  # towards the weights that hold before any label
OFFSET_PULL = 8.0  # of a label's own offset towards 0: one with three examples keeps the shared curve
RULED_OUT = np.float32(-60)
MAX_STEPS = 30


def first_weights(multi_label: bool) -> Scores:
    return np.array([sign[multi_label] for sign in SIGNS.values()], dtype=np.float32)


def link(logits: Scores, multi_label: bool) -> Scores:
    return np.asarray(special.expit(logits) if multi_label else special.softmax(logits, axis=1))


def fit_weights(signs: Scores, truth: Flags, counted: Flags, multi_label: bool, start: Scores) -> Scores:
    """Penalised maximum likelihood over the counted cells, by Newton's method within the bounds."""
    prior = first_weights(multi_label)
    least = np.array([-np.inf if sign.may_be_negative else 0 for sign in SIGNS.values()])
    offsets, flat = np.where(counted, np.float32(0), RULED_OUT), signs.reshape(len(signs), -1)

    def assess(weights: NDArray) -> tuple[float, Scores]:
        logits = np.tensordot(weights.astype(np.float32), signs, 1) + offsets
        probabilities = link(logits, multi_label)
        if multi_label:
            total = (logits.clip(0) + np.log1p(np.exp(-abs(logits)))).sum(dtype=float)
        else:
            total = (logits.max(axis=1) - np.log(probabilities.max(axis=1))).sum(dtype=float)
        penalty = PULL / 2 * ((weights - prior) ** 2).sum()
        return total - logits[truth].sum(dtype=float) + penalty, probabilities

    weights = start.astype(float)
    loss, probabilities = assess(weights)
    for _step in range(MAX_STEPS):
        gradient = flat @ (probabilities - truth).ravel() + PULL * (weights - prior)
        if multi_label:
            curvature = (flat * (probabilities * (1 - probabilities)).ravel()) @ flat.T
        else:
            weighted = signs * probabilities
            means = weighted.sum(axis=2)
            curvature = weighted.reshape(flat.shape) @ flat.T - means @ means.T
        root = np.linalg.cholesky(curvature + PULL * np.eye(len(prior)))
        step = optimize.lsq_linear(
            root.T, np.linalg.solve(root, gradient), (-np.inf, weights - least), "bvls"
        ).x
        if gradient @ step < 0.1:
            break
        while (tried := assess(weights - step))[0] > loss and abs(step).max() > 1e-4:
            step /= 2
        weights, (loss, probabilities) = weights - step, tried
    return weights.astype(np.float32)


def fit_offsets(probabilities: Scores, truth: Flags, counted: Flags) -> Scores:
    """One step for each answer, towards being expected as often as it was given."""
    surplus = ((truth - probabilities) * counted).sum(axis=0)
    spread = (probabilities * (1 - probabilities) * counted).sum(axis=0)
    return np.asarray((surplus / (spread + OFFSET_PULL)).clip(-1, 1), dtype=np.float32)
