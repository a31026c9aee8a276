"""One dimension's way from ridge scores to predictions, fitted on held-out scores alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from modeling.learners import calibration
from modeling.learners.decision import Thresholds, choose, fit_thresholds
from modeling.learners.evidence import Evidence, Likeness
from modeling.learners.task import Flags, Prediction, Question, Scores, Task

MAX_CELLS = 400_000  # enough to fit a few numbers on, and to hold at once


@dataclass(frozen=True)
class Head:
    evidence: Evidence
    weights: Scores
    offsets: Scores
    overlap: Scores  # see `Question.carrying`
    thresholds: Thresholds

    @classmethod
    def fit(
        cls,
        evidence: Evidence,
        task: Task,
        held_out: Likeness,
        unlabelled: Likeness,
        start: Scores | None = None,
    ) -> "Head":
        """`unlabelled` units join the examples for the thresholds, as ranked ones are not like the corpus."""
        several, none = task.question.multi_label, np.zeros_like(evidence.counts)
        start = calibration.first_weights(several) if start is None else start
        head = cls(evidence, start, none, np.ones(1, dtype=np.float32), Thresholds(none, none))
        rows = np.flatnonzero(task.answered)
        if len(rows):
            counted = task.known & head._possible
            few = rows[:: -(-len(rows) * len(none) // MAX_CELLS)]
            signs = evidence.signs(held_out[few])
            weights = calibration.fit_weights(signs, task.answers[few], counted[few], several, start)
            head = replace(head, weights=weights)
            offsets = calibration.fit_offsets(head._raw(held_out[rows]), task.answers[rows], counted[rows])
            head = replace(head, offsets=offsets)
        answers = np.vstack([head._answers(held_out[rows]), head._answers(unlabelled)])
        if several and len(rows):
            head = replace(head, overlap=_overlap(task.rows(rows), answers[: len(rows), :-1]))
        return replace(head, thresholds=fit_thresholds(task.question, answers, head._allowed, len(rows)))

    @property
    def question(self) -> Question:
        return self.evidence.question

    def predict(self, units: Likeness) -> Prediction:
        answers = self._answers(units)
        chosen = choose(self.question, answers, self._allowed, self.thresholds)[:, :-1]
        return Prediction(self.question.carrying(answers, self.overlap), chosen)

    def probabilities(self, units: Likeness) -> Scores:
        return self.question.carrying(self._answers(units), self.overlap)

    def logits(self, units: Likeness) -> Scores:
        step = max(1, MAX_CELLS // len(self.offsets))
        parts = (units[start : start + step] for start in range(0, max(1, len(units.scores)), step))
        logits = np.vstack([np.tensordot(self.weights, self.evidence.signs(part), 1) for part in parts])
        return np.where(self._possible, logits + self.offsets, calibration.RULED_OUT)

    @cached_property
    def _possible(self) -> Flags:
        """Every leaf; a parent alone, or no label, once it has been someone's answer."""
        return np.asarray(np.append(self.question.leaves, False) | (self.evidence.counts > 0))

    @cached_property
    def _allowed(self) -> Flags:
        return np.asarray(self._possible & np.append(self.question.choosable, True))

    def _raw(self, units: Likeness) -> Scores:
        return calibration.link(self.logits(units), self.question.multi_label)

    def _answers(self, units: Likeness) -> Scores:
        """A label that may no longer stand alone, as it was given children, hands its chance on to them."""
        answers = self._raw(units)
        for parent in np.flatnonzero(self._possible & ~self._allowed):
            heirs = np.flatnonzero(self.question.below[:, parent] & self.question.leaves)
            parts = answers[:, heirs] + 1e-30
            answers[:, heirs] += answers[:, [parent]] * (parts / parts.sum(axis=1, keepdims=True))
            answers[:, parent] = 0
        return answers.clip(0, 1)


def _overlap(task: Task, own: Scores) -> Scores:
    """The point between the bounds at which parents are expected as often as they were carried."""
    cells = task.judged & ~task.question.leaves
    together, apart = (task.question.carrying(own, overlap)[cells].sum() for overlap in (0, 1))
    return np.array([(task.carried[cells].sum() - together + 1) / (apart - together + 2)], np.float32).clip(
        0, 1
    )
