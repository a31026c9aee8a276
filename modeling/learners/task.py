"""What a learner is given about one dimension, and what it gives back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Scores = NDArray[np.float32]


@dataclass(frozen=True)
class Question:
    """A dimension's tree and rules. Arrays have a place for each label, parents included."""

    multi_label: bool
    within: Flags  # [j, k]: label j is label k, or lies under it
    choosable: Flags
    exclusive: Flags
    max_labels: int = 0  # 0: any number

    @classmethod
    def flat(cls, size: int, multi_label: bool) -> "Question":
        return cls(multi_label, np.eye(size, dtype=bool), np.ones(size, bool), np.zeros(size, bool))

    @cached_property
    def below(self) -> Flags:
        return self.within & ~np.eye(len(self.within), dtype=bool)

    @cached_property
    def depths(self) -> NDArray[np.intp]:
        return np.asarray(self.below.sum(axis=1))

    @cached_property
    def leaves(self) -> Flags:
        return np.asarray(~self.below.any(axis=0))

    def at_the_top(self, chosen: Flags) -> Flags:
        return np.asarray(with_parents(chosen, self.within) & (self.depths == 0))

    def answers(self, probabilities: Scores) -> Scores:
        """From the chances of carrying each label: those of having the label itself, and last of none."""
        parents, top = np.flatnonzero(~self.leaves), probabilities[:, self.depths == 0]
        children = self.below[:, parents] & (self.depths[:, None] == self.depths[parents] + 1)
        answers = np.column_stack([probabilities, (1 - top.sum(axis=1)) * (not self.multi_label)])
        answers[:, parents] -= probabilities @ children.astype(np.float32)
        return np.asarray(answers.clip(0, 1))

    def carrying(self, answers: Scores, overlap: Scores | float = 0.5) -> Scores:
        """The way back. At `overlap` 0 a parent's children come together, and at 1 independently."""
        own = answers[:, : len(self.within)]
        if not self.multi_label:
            return np.asarray((own @ self.within.astype(np.float32)).clip(0, 1))
        together, apart = own.copy(), own.copy()
        for parent in np.flatnonzero(~self.leaves):
            family = own[:, self.within[:, parent]]
            together[:, parent] = family.max(axis=1)
            apart[:, parent] = np.maximum(1 - (1 - family).prod(axis=1), together[:, parent])
        return np.asarray(together + overlap * (apart - together))


@dataclass(frozen=True)
class Task:
    """Answers to a question: a row for each unit and a column for each label."""

    question: Question
    chosen: Flags
    judged: Flags

    @cached_property
    def carried(self) -> Flags:
        return with_parents(self.chosen, self.question.within)

    @cached_property
    def answered(self) -> Flags:
        return np.asarray(self.judged.any(axis=1))

    @cached_property
    def answers(self) -> Flags:
        """`chosen`, and a last column for "no label applies"."""
        return np.column_stack([self.chosen, self.answered & ~self.chosen.any(axis=1)])

    @cached_property
    def known(self) -> Flags:
        """`judged`, for the columns of `answers`."""
        return np.column_stack([self.judged, self.answered])

    def rows(self, selection: NDArray) -> "Task":
        return Task(self.question, self.chosen[selection], self.judged[selection])

    def only(self, rows: Flags) -> "Task":
        """As if the other rows had no answer."""
        return replace(self, chosen=self.chosen & rows[:, None], judged=self.judged & rows[:, None])


class Prediction(NamedTuple):
    probabilities: Scores  # that a unit carries the label, or one under it
    chosen: Flags

    def rows(self, selection: NDArray) -> "Prediction":
        return Prediction(self.probabilities[selection], self.chosen[selection])


def with_parents(chosen: Flags, within: Flags) -> Flags:
    return chosen.astype(np.float32) @ within.astype(np.float32) > 0
