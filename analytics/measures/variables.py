"""What is counted in each unit. Every share is a ratio of two totals: a `part` of a `whole`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from modeling.learners.task import Flags, Question

CELLS_AT_ONCE = 2_000_000

Rows = NDArray[np.intp]
# Final answers; the model's probabilities; and those of a model that did not learn from the unit's document.
Kind = Literal["answers", "probabilities", "crossed"]
# For answers, whether each label was chosen; else the chance of carrying it, and 0 where that is unknown.
Source = Callable[[Kind, Rows], NDArray]


class Amounts(NamedTuple):
    """A row for each unit or group. `whole` has a column for each part, or one for all."""

    part: NDArray
    whole: NDArray


class Variable(ABC):
    width: int
    most: float = 1  # that one unit adds to the whole

    @abstractmethod
    def at(self, kind: Kind, rows: Rows) -> Amounts: ...

    def summed(self, kind: Kind, members: sparse.csr_array, counted: Flags) -> Amounts:
        """Over the counted units of each group. `members` is [unit, group]."""
        sums = Amounts(*np.zeros((2, members.shape[1], self.width)))
        for rows in in_parts(np.flatnonzero(counted), self.width):
            groups = members[rows].T
            for total, amount in zip(sums, self.at(kind, rows), strict=True):
                total += groups @ amount
        return sums


def in_parts(rows: Rows, width: int) -> Iterator[Rows]:
    step = max(1, CELLS_AT_ONCE // max(width, 40))
    return (rows[start : start + step] for start in range(0, len(rows), step))


@dataclass
class Labels(Variable):
    """The units that carry each of these labels, or the mentions of it, out of all but those left out."""

    source: Source
    question: Question
    columns: Rows
    left_out: Flags  # with all labels under them
    mentions: bool = False
    most: float = 1

    def __post_init__(self) -> None:
        self.width = len(self.columns)
        self._within = (self.question.within & ~self.left_out[:, None])[:, self.columns].astype(np.float32)
        self._is_all = np.array_equal(self.columns, np.arange(len(self.left_out)))

    def at(self, kind: Kind, rows: Rows) -> Amounts:
        values, ones = self.source(kind, rows), np.ones((len(rows), 1), dtype=np.float32)
        if kind != "answers" and not self.mentions and not self.left_out.any():
            return Amounts(values if self._is_all else values[:, self.columns], ones)
        own = values.astype(np.float32) if kind == "answers" else self.question.answers(values)[:, :-1]
        part, kept = own @ self._within, own @ (~self.left_out[:, None]).astype(np.float32)
        if self.mentions:
            return Amounts(part, kept)
        dropped = own @ self.left_out[:, None].astype(np.float32)
        if kind == "answers":  # a unit leaves the total if it has nothing but labels that are left out
            return Amounts(part.clip(max=1), ones - ((dropped > 0) & (kept == 0)))
        return Amounts(part.clip(max=1), ones - np.minimum(dropped, (1 - kept).clip(0)))


@dataclass
class Pairs(Variable):
    """Each label of one dimension with each of another, row by row, out of the row, the column or all."""

    down: Labels
    across: Labels
    of: str  # "row", "column" or "all"

    def __post_init__(self) -> None:
        self.width, self.most = self.down.width * self.across.width, self.down.most * self.across.most

    def at(self, kind: Kind, rows: Rows) -> Amounts:
        return Amounts(
            *((a[:, :, None] * b[:, None, :]).reshape(len(rows), -1) for a, b in self._factors(kind, rows))
        )

    def summed(self, kind: Kind, members: sparse.csr_array, counted: Flags) -> Amounts:
        """As products of matrices, since a column for each pair of each unit would be slow."""
        sums = Amounts(*np.zeros((2, members.shape[1], self.width)))
        for group, belongs in enumerate(members.T.toarray() > 0):
            for rows in in_parts(np.flatnonzero(counted & belongs), self.down.width + self.across.width):
                for total, (a, b) in zip(sums, self._factors(kind, rows), strict=True):
                    total[group] += (a.T @ b).ravel()
        return sums

    def _factors(self, kind: Kind, rows: Rows) -> list[tuple[NDArray, NDArray]]:
        a, b = self.down.at(kind, rows), self.across.at(kind, rows)
        whole_a = a.part if self.of == "row" else a.whole.repeat(self.down.width, axis=1)
        whole_b = b.part if self.of == "column" else b.whole.repeat(self.across.width, axis=1)
        return [(a.part, b.part), (whole_a, whole_b)]
