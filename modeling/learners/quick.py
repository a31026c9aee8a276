"""The quick recipe: one kernel ridge regression for the codebook, and a head for each dimension."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modeling.learners.evidence import Evidence, Likeness
from modeling.learners.features import Points, Space
from modeling.learners.head import Head
from modeling.learners.names import MIN_DOCUMENTS
from modeling.learners.ridge import SHARD_SIZE, Ridge, fit_ridge, scores_of
from modeling.learners.task import Flags, Prediction, Scores, Task

FOLDS = 5
CROSS_FOLDS = 10
REFERENCE_UNITS = 1500  # so many stand for the corpus; examples count among them


def holdout_groups(texts: Sequence[Hashable], documents: Sequence[Hashable], seed: int) -> NDArray[np.intp]:
    """Units that are held out together: those of a document, and with them later copies of their texts."""
    if len(set(documents)) < MIN_DOCUMENTS:  # holding out a document would leave too little to learn from
        documents = texts
    sizes: dict[Hashable, int] = {}
    numbers: dict[Hashable, int] = {}
    group_of_text: dict[Hashable, int] = {}
    for text, document in zip(texts, documents, strict=True):
        if text not in group_of_text:
            sizes[document] = sizes.get(document, 0) + 1
            part = sizes[document] // (SHARD_SIZE // 3)  # a group must fit in a shard
            group_of_text[text] = numbers.setdefault((document, part), len(numbers))
    shuffled = np.random.default_rng(seed).permutation(len(numbers))
    return np.asarray(shuffled[[group_of_text[text] for text in texts]], dtype=np.intp)


def cross_folds(text_ids: NDArray[np.int64], documents: NDArray[np.int64], seed: int) -> NDArray[np.intp]:
    """For all units, labelled or not. A document stays in one fold, as do equal texts that stand alone."""
    _ids, document, sizes = np.unique(documents, return_inverse=True, return_counts=True)
    by_document = (sizes[document] > 1) & (len(sizes) >= MIN_DOCUMENTS)
    keys = np.where(by_document, document, len(sizes) + np.unique(text_ids, return_inverse=True)[1])
    found, key = np.unique(keys, return_inverse=True)
    return np.asarray(np.random.default_rng(seed).permutation(len(found))[key] % CROSS_FOLDS, dtype=np.intp)


class Lesson(NamedTuple):
    """All that a model is trained on."""

    examples: Points
    groups: NDArray[np.intp]
    tasks: Sequence[Task]  # with a row for each example
    descriptions: Points  # of each task's labels, in turn
    unlabelled: Points  # other units of the corpus, drawn by chance


@dataclass(frozen=True)
class QuickModel:
    ridge: Ridge
    heads: list[Head]

    def likeness(self, points: Points) -> list[Likeness]:
        return self.likeness_from(points, self.ridge.scores(points))

    def likeness_from(self, points: Points, scores: Scores) -> list[Likeness]:
        parts = _by_task(scores, [len(head.offsets) for head in self.heads])
        return [head.evidence.likeness(points, part) for head, part in zip(self.heads, parts, strict=True)]

    def predict(self, points: Points) -> list[Prediction]:
        """A prediction for each task."""
        return [head.predict(part) for head, part in zip(self.heads, self.likeness(points), strict=True)]

    def predict_beside(self, other: "QuickModel", points: Points) -> tuple[list[Prediction], list[Scores]]:
        """Also the probabilities of one of its `Training.without` models."""
        mine, theirs = scores_of([self.ridge, other.ridge], points)
        return (
            [head.predict(x) for head, x in zip(self.heads, self.likeness_from(points, mine), strict=True)],
            [
                h.probabilities(x)
                for h, x in zip(self.heads, other.likeness_from(points, theirs), strict=True)
            ],
        )


@dataclass(frozen=True)
class Weights:
    """What a version stores. The fields of these classes are the file's format: see `arrays`."""

    space: Space
    model: QuickModel


class Training:
    """A model, and what it says of its own examples without having learnt from their groups."""

    def __init__(
        self,
        lesson: Lesson,
        progress: Callable[[float], None] = lambda fraction: None,
        folds: NDArray[np.intp] | None = None,
    ) -> None:
        """`folds` are the examples' `cross_folds`, for `without`."""
        examples, groups, tasks, descriptions, unlabelled = self.lesson = lesson
        self._folds = folds
        # A label's description is its first example.
        sizes = [len(task.question.within) for task in tasks]
        described = [
            np.pad(part, [(0, 0), (0, 1)]) for part in _by_task(np.eye(sum(sizes), dtype=bool), sizes)
        ]
        targets = np.vstack([np.hstack([task.answers for task in tasks]), np.hstack(described)])
        judged = np.ones_like(targets)
        judged[: len(examples)] = np.hstack([task.known for task in tasks])
        ridge, held_out, self._without_fold = fit_ridge(
            Points.joined([examples, descriptions]), targets, judged, groups, folds, progress
        )

        usual = Points.joined([unlabelled, examples[:: 1 + len(examples) // REFERENCE_UNITS]])
        unlabelled = unlabelled[: max(0, REFERENCE_UNITS - len(examples))]
        widths = [size + 1 for size in sizes]
        scores = zip(_by_task(held_out, widths), _by_task(ridge.scores(unlabelled), widths), strict=True)
        self._held_out: list[Likeness] = []
        self._unlabelled: list[Likeness] = []
        self.model = QuickModel(ridge, [])
        for task, end, size, (own, others) in zip(tasks, np.cumsum(sizes), sizes, scores, strict=True):
            evidence = Evidence.of(task, examples, descriptions[end - size : end], usual)
            self._held_out.append(evidence.held_out_likeness(task, examples, own, groups))
            self._unlabelled.append(evidence.likeness(unlabelled, others))
            self.model.heads.append(Head.fit(evidence, task, self._held_out[-1], self._unlabelled[-1]))

    def without(self, fold: int) -> QuickModel:
        """The model that did not learn from this fold. Only the few numbers of its calibration are shared."""
        if fold not in self._without_fold:
            return self.model
        rows, heads = np.flatnonzero(self._folds == fold), []
        for head, task in zip(self.model.heads, self.lesson.tasks, strict=True):
            evidence = head.evidence.without(task.rows(rows), self.lesson.examples.vectors[rows])
            heads.append(replace(head, evidence=evidence))
        return QuickModel(replace(self.model.ridge, duals=self._without_fold[fold]), heads)

    def predict_held_out(self, rows: NDArray[np.intp]) -> list[Prediction]:
        return [head.predict(part[rows]) for head, part in zip(self.model.heads, self._held_out, strict=True)]

    def tested(self, index: int, rows: Flags) -> Flags:
        """One task's labels for these examples. Here calibration and thresholds did not see them either."""
        task, head, held_out = self.lesson.tasks[index], self.model.heads[index], self._held_out[index]
        chosen = np.zeros_like(task.chosen)
        for fold in range(FOLDS):
            left_out = self.lesson.groups % FOLDS == fold
            if (now := left_out & rows).any():
                others = task.only(~left_out)
                blind = Head.fit(head.evidence, others, held_out, self._unlabelled[index], head.weights)
                chosen[now] = blind.predict(held_out[now]).chosen
        return chosen


def _by_task(columns: NDArray, widths: Sequence[int]) -> list[Scores]:
    return np.hsplit(columns, np.cumsum(widths)[:-1])
