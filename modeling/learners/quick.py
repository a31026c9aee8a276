"""The quick recipe: TF-IDF, ridge regression, and a decision rule for each dimension."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from modeling.learners.decision import f1_scores, fit_rule
from modeling.learners.features import Features
from modeling.learners.ridge import SHARD_SIZE, fit_ridge
from modeling.learners.task import Prediction, Task

FOLDS = 5
MIN_DOCUMENTS = 5


def holdout_groups(texts: Sequence[str], documents: Sequence[Hashable], seed: int) -> NDArray[np.intp]:
    """Units that are held out together: those of a document, and with them later copies of their texts."""
    if len(set(documents)) < MIN_DOCUMENTS:  # holding out a document would leave too little to learn from
        documents = texts
    sizes: dict[Hashable, int] = {}
    numbers: dict[Hashable, int] = {}
    group_of_text: dict[str, int] = {}
    for text, document in zip(texts, documents, strict=True):
        if text not in group_of_text:
            sizes[document] = sizes.get(document, 0) + 1
            part = sizes[document] // (SHARD_SIZE // 2)  # a group must fit in a shard
            group_of_text[text] = numbers.setdefault((document, part), len(numbers))
    shuffled = np.random.default_rng(seed).permutation(len(numbers))
    return np.asarray(shuffled[[group_of_text[text] for text in texts]], dtype=np.intp)


class QuickModel:
    def __init__(
        self,
        texts: Sequence[str],
        groups: NDArray[np.intp],
        tasks: Sequence[Task],
        progress: Callable[[float], None] = lambda fraction: None,
    ) -> None:
        self._tasks, self._groups = tasks, groups
        self._cuts = np.cumsum([len(task.within) for task in tasks])[:-1]
        self._features = Features(texts)
        targets, judged = np.hstack([t.carried for t in tasks]), np.hstack([t.judged for t in tasks])
        self._ridge = fit_ridge(self._features.training_matrix, targets, judged, groups, progress)
        self._held_out = np.hsplit(self._ridge.held_out, self._cuts)
        self._rules = [fit_rule(scores, task) for scores, task in zip(self._held_out, tasks, strict=True)]

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        """A prediction for each task."""
        scores = np.hsplit(self._ridge.scores(self._features.transform(texts)), self._cuts)
        return [rule.predict(part) for rule, part in zip(self._rules, scores, strict=True)]

    def predict_held_out(self, rows: NDArray[np.intp]) -> list[Prediction]:
        """For training units, from scores that did not learn from their group."""
        return [rule.predict(part[rows]) for rule, part in zip(self._rules, self._held_out, strict=True)]

    def evaluate(self, index: int, weights: NDArray[np.float64]) -> tuple[float, float]:
        """One task's micro and macro F1 on the training rows with a weight. Thresholds do not see them."""
        rows = weights > 0
        task, scores = self._tasks[index], self._held_out[index]
        predicted = np.zeros_like(task.chosen)
        for fold in range(FOLDS):
            tested = self._groups % FOLDS == fold
            if (tested & rows).any() and task.judged[~tested].any():
                rule = fit_rule(scores[~tested], task.rows(~tested))
                predicted[tested & rows] = rule.predict(scores[tested & rows]).chosen
        return f1_scores(predicted, task, weights)
