"""From ridge scores to probabilities and labels. Each rule is fitted on held-out scores."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

from modeling.learners.task import Prediction, Task, with_parents

Scores = NDArray[np.float32]

MAX_CELLS = 500_000  # enough to fit a few numbers on
THRESHOLDS = np.arange(0.1, 0.61, 0.025)
RARITY = 0.3  # the power of its frequency by which a rare label is favoured


def _thinned(scores: Scores, task: Task) -> tuple[Scores, Task]:
    step = -(-scores.size // MAX_CELLS)
    rows = np.flatnonzero(task.judged.any(axis=1))[::step]
    return scores[rows], task.rows(rows)


class OneLabel:
    """A softmax over the answers seen so far, "no label applies" among them."""

    def __init__(self, scores: Scores, task: Task) -> None:
        self._within = task.within.astype(np.float32)
        self._labels = np.flatnonzero(task.chosen.any(axis=0))
        self._has_none = bool(_unlabelled(task).any()) or not len(self._labels)
        # The scores say "this label or one under it", so what is a parent's alone is the difference.
        self._own = np.linalg.inv(self._within)
        self._counts = self._answers(task).sum(axis=0) + 1.0

        scores, task = _thinned(scores, task)
        answers = self._answers(task)
        evidence, answers = self._evidence(scores)[:, answers.any(axis=1)], answers[answers.any(axis=1)]
        start = np.array([5.0, 0.0, 0.0])

        def loss(weights: NDArray) -> tuple[float, NDArray]:
            log_p = special.log_softmax(np.tensordot(weights, evidence, 1), axis=1)
            pull = 0.05 * (weights - start)  # keeps a handful of examples from giving certainty
            gradient = ((np.exp(log_p) - answers) * evidence).sum(axis=(1, 2))
            return float(pull @ (weights - start) / 2 - log_p[answers].sum()), gradient + pull

        bounds = [(1, None), (0, None), (0, 1)]
        self._weights = optimize.minimize(loss, start, jac=True, bounds=bounds).x.astype(np.float32)

    def _answers(self, task: Task) -> NDArray[np.bool_]:
        return np.column_stack([task.chosen[:, self._labels], *[_unlabelled(task)] * self._has_none])

    def _evidence(self, scores: Scores) -> Scores:
        """For each answer: its own score, that of its top-level label, and how common it is."""
        own = scores @ self._own
        top_level = self._within.sum(axis=1) == 1
        family = scores[:, top_level] @ self._within[:, top_level].T
        none = [1 - own.sum(axis=1)] * self._has_none
        own, family = (np.column_stack([part[:, self._labels], *none]) for part in (own, family))
        scale = (self._counts / self._counts.mean()) ** -RARITY
        return np.stack([own * scale, family, np.broadcast_to(np.log(self._counts), own.shape)])

    def predict(self, scores: Scores) -> Prediction:
        answers = special.softmax(np.tensordot(self._weights, self._evidence(scores), 1), axis=1)
        best = (answers * self._counts**-RARITY).argmax(axis=1)
        chosen = np.zeros(scores.shape, dtype=bool)
        chosen[:, self._labels] = best[:, None] == np.arange(len(self._labels))
        probabilities = answers[:, : len(self._labels)] @ self._within[self._labels]
        return Prediction(probabilities.clip(0, 1).astype(np.float32), chosen, answers.astype(np.float32))


class SeveralLabels:
    """One logistic curve for all labels, so that a label with three examples borrows from the rest."""

    def __init__(self, scores: Scores, task: Task) -> None:
        self._within = task.within
        self._below = task.within & ~np.eye(len(task.within), dtype=bool)
        self._seen = task.carried.any(axis=0)
        self._candidates = task.chosen.any(axis=0)
        self._needs_one = not _unlabelled(task).any()
        self._rates = ((task.carried & task.judged).sum(axis=0) + 0.5) / (task.judged.sum(axis=0) + 1)

        scores, task = _thinned(scores, task)
        cells = task.judged & self._seen
        # Four made-up cells anchor the curve while there are few examples, or only one class.
        anchors = np.array([[1, 0, 1]] * 2 + [[-1, 0, -1]] * 2)
        evidence = np.vstack([self._evidence(scores)[cells], anchors])
        self._curve = LogisticRegression(C=10).fit(evidence, [*task.carried[cells], True, True, False, False])

        probabilities = self._probabilities(scores)
        quality = [sum(f1_scores(self._choose(probabilities, threshold), task)) for threshold in THRESHOLDS]
        self._threshold = THRESHOLDS[np.argmax(np.convolve(np.pad(quality, 1, "edge"), [1, 1, 1], "valid"))]

    def _evidence(self, scores: Scores) -> NDArray:
        """For each cell: its score in its label's own spread, the label's rate, and the score flattened."""
        lift = (scores - self._rates) / np.sqrt(self._rates * (1 - self._rates))
        return np.stack(
            [lift, np.broadcast_to(special.logit(self._rates), lift.shape), np.arcsinh(2 * lift)], -1
        )

    def _probabilities(self, scores: Scores) -> Scores:
        logits = self._evidence(scores) @ self._curve.coef_[0] + self._curve.intercept_[0]
        probabilities: Scores = (special.expit(logits) * self._seen).astype(np.float32)
        for parent in np.flatnonzero(self._below.any(axis=0)):
            probabilities[:, parent] = probabilities[:, self._within[:, parent]].max(axis=1)
        return probabilities

    def _choose(self, probabilities: Scores, threshold: float) -> NDArray[np.bool_]:
        if not self._candidates.any():
            return np.zeros(probabilities.shape, dtype=bool)
        # A rare label needs less probability to be worth naming.
        bars = threshold * np.minimum(self._rates / self._rates[self._candidates].max(), 1) ** RARITY
        margins = probabilities / bars * self._candidates
        chosen = margins >= 1
        if self._needs_one:
            chosen[np.arange(len(chosen)), margins.argmax(axis=1)] = True
        return np.asarray(chosen & ~with_parents(chosen, self._below))

    def predict(self, scores: Scores) -> Prediction:
        probabilities = self._probabilities(scores)
        chosen = self._choose(probabilities, self._threshold)
        return Prediction(probabilities, chosen, probabilities[:, self._candidates])


def _unlabelled(task: Task) -> NDArray[np.bool_]:
    """The rows answered with "no label applies"."""
    return np.asarray(task.judged.any(axis=1) & ~task.chosen.any(axis=1))


def fit_rule(scores: Scores, task: Task) -> OneLabel | SeveralLabels:
    return (SeveralLabels if task.multi_label else OneLabel)(scores, task)


def f1_scores(
    predicted: NDArray[np.bool_], task: Task, weights: NDArray | None = None
) -> tuple[float, float]:
    """Micro and macro F1 over the judged cells. Macro leaves out labels that nobody chose or predicted."""
    predicted, truth = predicted & task.judged, task.chosen & task.judged
    weights = np.ones(len(truth)) if weights is None else weights
    hits, named = 2 * weights @ (predicted & truth), weights @ predicted + weights @ truth
    if not named.any():
        return 0.0, 0.0
    return float(hits.sum() / named.sum()), float(np.mean(hits[named > 0] / named[named > 0]))
