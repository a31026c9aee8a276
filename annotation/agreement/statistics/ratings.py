"""Who gave which labels to which unit, and the comparisons that need to know who."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu

from annotation.agreement.statistics import masi
from annotation.agreement.statistics.tally import Presence, Tally, beyond_chance

NOTHING = -1  # the one member of "no label applies", so that two such answers are equal like any others

Labels = tuple[int, ...] | frozenset[int]


class Pair(NamedTuple):
    coders: tuple[int, int]
    units: int
    percent: float
    cohen_kappa: float | None
    holsti: float


class Confusion(NamedTuple):
    label: int
    other: int | None  # None where the other person chose nothing in its place
    units: list[int]


@dataclass(frozen=True)
class Ratings:
    """The arrays have an entry for each answer, in order of unit and coder."""

    unit: NDArray
    coder: NDArray
    value: NDArray  # an index into `sets`
    sets: list[tuple[int, ...]]

    @classmethod
    def of(cls, answers: Iterable[tuple[int, int, Labels]]) -> "Ratings":
        """From a unit, a coder and labels, all as whole numbers. A coder answers a unit once at most."""
        known: dict[tuple[int, ...], int] = {}
        index = cache(partial(_index, known))
        cells = chain.from_iterable((unit, coder, index(labels)) for unit, coder, labels in answers)
        rows = np.fromiter(cells, np.int64).reshape(-1, 3)
        unit, coder, value = rows[np.lexsort((rows[:, 1], rows[:, 0]))].T
        return cls(unit, coder, value, list(known))

    def relabelled(self, stands_for: Callable[[int], Iterable[int]]) -> "Ratings":
        known: dict[tuple[int, ...], int] = {}
        new = {label: () if label == NOTHING else stands_for(label) for label in self._columns}
        values = [_index(known, chain.from_iterable(map(new.__getitem__, each))) for each in self.sets]
        return Ratings(self.unit, self.coder, np.array(values, int)[self.value], list(known))

    def on(self, units: Iterable[int]) -> "Ratings":
        kept = np.isin(self.unit, np.fromiter(units, np.int64))
        used, value = np.unique(self.value[kept], return_inverse=True)
        return Ratings(self.unit[kept], self.coder[kept], value, [self.sets[each] for each in used])

    @cached_property
    def _columns(self) -> dict[int, int]:
        return {label: column for column, label in enumerate(sorted({NOTHING}.union(*self.sets)))}

    @cached_property
    def _members(self) -> csr_array:
        columns = self._columns
        return masi.membership([[columns[label] for label in each] for each in self.sets], len(columns))

    @cached_property
    def _row(self) -> NDArray:
        return np.unique(self.unit, return_inverse=True)[1]

    @cached_property
    def _pairs(self) -> "_Pairs":
        size = np.bincount(self._row)
        later = np.cumsum(size)[self._row] - np.arange(len(self._row)) - 1
        first = np.arange(len(later)).repeat(later)
        second = first + 1 + np.arange(len(first)) - (np.cumsum(later) - later)[first]
        kinds, kind = np.unique(self.value[first] * len(self.sets) + self.value[second], return_inverse=True)
        one, other = (self._members[each] for each in np.divmod(kinds, len(self.sets)))
        weight = 2 / (size * (size - 1))[self._row[first]]
        return _Pairs(first, second, weight, kind, one, other, one.multiply(other))

    @cached_property
    def _counts(self) -> csr_array:
        shape = self._row.max(initial=-1) + 1, len(self.sets)
        return csr_array((np.ones(len(self.value), int), (self._row, self.value)), shape=shape)

    @cached_property
    def tally(self) -> Tally:
        pairs, counts = self._pairs, self._counts
        distance = np.bincount(self._row[pairs.first], pairs.weight * pairs.distance, counts.shape[0])
        keys = counts.astype(np.uint64) @ masi.fingerprints(len(self.sets))
        _keys, rows, repeats = np.unique(keys, return_index=True, return_counts=True)
        return Tally(self._members, counts[rows], repeats, distance[rows])

    @property
    def coders(self) -> list[int]:
        """Those who share a unit with somebody."""
        return [int(each) for each in np.unique(self.coder[np.bincount(self._row)[self._row] > 1])]

    @property
    def shared_units(self) -> list[int]:
        return [int(each) for each in np.unique(self.unit)[np.bincount(self._row) > 1]]

    @property
    def holsti(self) -> float | None:
        """Twice the labels that two people share, over the labels that they gave. Units weigh the same."""
        pairs = self._pairs
        return float(pairs.weight @ pairs.matched / (pairs.weight @ pairs.given)) if len(pairs.kind) else None

    def presence(self, label: int, unjudged: "Ratings") -> Presence:
        """`unjudged` holds, for the same answers, the labels that each is missing for."""
        return Presence.of(np.bincount(self._row) - unjudged._giving(label), self._giving(label))

    def units_split_on(self, label: int, unjudged: "Ratings") -> list[int]:
        judged, chosen = np.bincount(self._row) - unjudged._giving(label), self._giving(label)
        return [int(each) for each in np.unique(self.unit)[(chosen > 0) & (chosen < judged)]]

    def _giving(self, label: int) -> NDArray:
        """For each unit, how many answers hold the label."""
        if label not in self._columns:
            return np.zeros(self._counts.shape[0], int)
        return np.ravel(self._by_label[:, [self._columns[label]]].toarray())

    @cached_property
    def _by_label(self) -> csr_array:
        return (self._counts @ self._members).tocsc()

    def by_pair(self) -> Iterator[Pair]:
        pairs, base = self._pairs, self.coder.max(initial=0) + 1
        keys = self.coder[pairs.first] * base + self.coder[pairs.second]
        order = np.argsort(keys)
        distinct, starts = np.unique(keys[order], return_index=True)
        for key, rows in zip(distinct, np.split(order, starts)[1:], strict=True):
            one, other = self.value[pairs.first[rows]], self.value[pairs.second[rows]]
            other_in_order = np.sort(other)
            alike = other_in_order.searchsorted(one, "right") - other_in_order.searchsorted(one, "left")
            percent = float(np.mean(one == other))
            kappa = beyond_chance(percent, alike.sum() / len(rows) ** 2)
            holsti = float(pairs.matched[rows].sum() / pairs.given[rows].sum())
            yield Pair(divmod(int(key), int(base)), len(rows), percent, kappa, holsti)

    def against_others(self) -> Iterator[tuple[int, int, float, float | None]]:
        """For each coder: shared units, percent, and alpha with only their own disagreements observed."""
        pairs, others = self._pairs, np.bincount(self._row)[self._row] - 1
        identical, distance = (
            sum(np.bincount(side, each, len(others)) for side in (pairs.first, pairs.second))
            / np.maximum(others, 1)
            for each in (pairs.distance == 0, pairs.distance)
        )
        for coder in self.coders:
            own = (self.coder == coder) & (others > 0)
            theirs = self if own.sum() == self.tally.units else self.on(self.unit[own])
            chance = theirs.tally.chance_distance
            alpha = chance and float(1 - distance[own].mean() / chance)
            yield coder, int(own.sum()), float(identical[own].mean()), alpha

    def confusions(self, limit: int) -> list[Confusion]:
        """The labels that one person most often chose where another chose a different one, or none."""
        pairs, labels = self._pairs, list(self._columns)
        one, other = pairs.differences
        met = one.T.multiply(np.bincount(pairs.kind, pairs.weight)) @ other
        met = triu(met + met.T, 1)
        top = np.argsort(-met.data, kind="stable")[:limit]
        found = [(labels[met.col[each]], labels[met.row[each]] if met.row[each] else None) for each in top]
        confusions = [Confusion(*each, self.units_confusing(*each)) for each in found]
        return sorted(confusions, key=lambda confusion: -len(confusion.units))

    def units_confusing(self, label: int, other: int | None) -> list[int]:
        other = NOTHING if other is None else other
        if label == other or not {label, other} <= self._columns.keys():
            return []
        pairs, columns = self._pairs, [self._columns[label], self._columns[other]]
        one, two = (side[:, columns] for side in pairs.differences)
        kinds = one.multiply(two[:, [1, 0]]).sum(axis=1) > 0
        return [int(each) for each in np.unique(self.unit[pairs.first[kinds[pairs.kind]]])]


@dataclass(frozen=True)
class _Pairs:
    """Every two answers to one unit. Labels are held once for each kind of pair."""

    first: NDArray
    second: NDArray
    weight: NDArray  # those of a unit add up to 1
    kind: NDArray
    one: csr_array
    other: csr_array
    both: csr_array

    @cached_property
    def distance(self) -> NDArray:
        return np.asarray(1 - masi.similarity(*map(masi.sizes, (self.one, self.other, self.both)))[self.kind])

    @cached_property
    def matched(self) -> NDArray:
        return np.asarray(2 * masi.sizes(self.both)[self.kind])

    @cached_property
    def given(self) -> NDArray:
        return np.asarray((masi.sizes(self.one) + masi.sizes(self.other))[self.kind])

    @cached_property
    def differences(self) -> list[csr_array]:
        """The labels that only one side has. Where it has none, the first column: NOTHING."""
        nothing = masi.membership([[0]], self.both.shape[1])
        sides = (self.one - self.both, self.other - self.both)
        return [(side + csr_array(masi.sizes(side)[:, None] == 0) @ nothing).tocsc() for side in sides]


def _index(known: dict[tuple[int, ...], int], labels: Iterable[int]) -> int:
    return known.setdefault(tuple(sorted(set(labels))) or (NOTHING,), len(known))
