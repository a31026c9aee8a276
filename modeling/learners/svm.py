"""The studies' baseline: word TF-IDF, and a linear support vector machine for each label."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from modeling.learners import terms
from modeling.learners.scoring import f1_scores
from modeling.learners.task import Flags, Task

COSTS = (0.5, 1, 2)
FOLDS = 3
MAX_FEATURES = 50_000
THRESHOLDS = np.arange(-0.9, 0.5, 0.05)
MIN_EXAMPLES = 30  # for a threshold of its own: a rarer label's would follow the noise
NEVER = -9.0


class Svm:
    """The cost and the thresholds come from cross-validation; then it learns from all the texts."""

    def __init__(self, texts: Sequence[str], groups: NDArray[np.intp], task: Task) -> None:
        self._vectorizer = TfidfVectorizer(
            analyzer=lambda text: terms.words(*terms.runs(text)), sublinear_tf=True, max_features=MAX_FEATURES
        )
        self._multi_label = task.question.multi_label
        features, tried = self._vectorizer.fit_transform(texts), []
        for cost in COSTS:
            margins = np.zeros(task.chosen.shape)
            for fold in np.unique(groups % FOLDS):
                left_out = groups % FOLDS == fold
                weights, intercepts = _fit(features[~left_out], task.rows(~left_out), cost)
                margins[left_out] = features[left_out] @ weights + intercepts
            thresholds = self._best_thresholds(margins, task)
            tried.append((f1_scores(self._choose(margins - thresholds), task).macro, cost, thresholds))
        _quality, cost, self._thresholds = max(tried, key=lambda each: each[0])
        self._weights, self._intercepts = _fit(features, task, cost)

    def predict(self, texts: Sequence[str]) -> Flags:
        margins = self._vectorizer.transform(texts) @ self._weights + self._intercepts
        return self._choose(margins - self._thresholds)

    def _choose(self, margins: NDArray) -> Flags:
        best = margins.argmax(axis=1)[:, None] == np.arange(margins.shape[1])
        return np.asarray(best | (margins > 0) if self._multi_label else best)

    def _best_thresholds(self, margins: NDArray, task: Task) -> NDArray:
        if not self._multi_label:
            return np.zeros(margins.shape[1])
        shared = max(THRESHOLDS, key=lambda each: sum(f1_scores(self._choose(margins - each), task)))
        truth = task.chosen & task.judged
        named = ((margins > each) & task.judged for each in THRESHOLDS)
        own = [(each & truth).sum(axis=0) / (each.sum(axis=0) + truth.sum(axis=0) + 1e-9) for each in named]
        return np.where(truth.sum(axis=0) >= MIN_EXAMPLES, THRESHOLDS[np.argmax(own, axis=0)], shared)


def _fit(features: sparse.csr_matrix, task: Task, cost: float) -> tuple[NDArray, NDArray]:
    weights = np.zeros((features.shape[1], task.chosen.shape[1]))
    intercepts = np.full(task.chosen.shape[1], NEVER)
    for label in np.flatnonzero(task.chosen.any(axis=0)):
        rows = task.judged[:, label]
        if task.chosen[rows, label].all():
            intercepts[label] = -NEVER
            continue
        machine = LinearSVC(C=cost, loss="hinge", class_weight="balanced", tol=1e-2, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            machine.fit(features[rows], task.chosen[rows, label])
        weights[:, label], intercepts[label] = machine.coef_[0], machine.intercept_[0]
    return weights, intercepts
