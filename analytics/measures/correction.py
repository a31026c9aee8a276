"""The model's totals corrected by the random sample (PPI++), with score intervals. See docs/methods.md."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from analytics.measures.variables import Amounts, Rows, Variable, in_parts
from modeling.learners.scoring import Z
from modeling.learners.task import Flags

UNSEEN = 1.0  # errors of the largest size that the sample may just have missed, on either side
MIN_EFFECTIVE = 20
MIN_SAMPLED = 10
MIN_FREEDOM = 5
MAX_UNRESOLVED = 0.25
MAX_UNPREDICTED = 0.002

Table = NDArray[np.float64]  # [group, column]


class Design(NamedTuple):
    """How the random sample came about, with a place for each unit."""

    chance: NDArray[np.float64]
    drawn: Flags


@dataclass(frozen=True)
class Correction:
    part: Table
    whole: Table
    low: Table
    high: Table
    is_valid: Flags


def correct(
    variable: Variable, members: sparse.csr_array, design: Design, known: Flags, predicted: Flags
) -> Correction:
    """Answers outside the sample take no part, unless their whole draw is labelled."""
    certain = known & (design.chance >= 1)
    sample = _Sample(variable, members, design, known, ~certain)
    units, rest = _by_group(members, np.ones(len(known))), sample.stands_for
    unresolved = quotient(
        _by_group(members, (design.drawn & ~known) / design.chance),
        _by_group(members, design.drawn / design.chance),
    )
    unresolved = (unresolved + lagging(members, design, known)).clip(max=1)
    effective = quotient(units**2, rest**2 * sample.factor)
    may_do = (sample.size >= MIN_SAMPLED) & (effective >= MIN_EFFECTIVE) & (unresolved <= MAX_UNRESOLVED)
    if not may_do.any():
        nothing = np.zeros((members.shape[1], variable.width))
        return Correction(nothing, nothing, nothing, nothing, nothing > 0)

    counted = variable.summed("answers", members, certain)
    # The zeros of units that wait for their predictions would pull every share down.
    relies = may_do & (_by_group(members, ~certain & ~predicted) <= MAX_UNPREDICTED * units)
    expected = variable.summed("crossed", members, ~certain & (members @ relies[:, 0] > 0))
    y, x, f, g = sample.means
    reliance = sample.reliance() * relies
    gaps = y - reliance * f, x - reliance * g
    part, whole = (a + reliance * b + rest * gap for a, b, gap in zip(counted, expected, gaps, strict=True))
    share = quotient(part, whole).clip(0, 1)
    density = quotient(whole, units).clip(0, 1)  # the part of the units that bear on the share
    below, above = (quotient(each * rest, whole) for each in sample.margins(reliance, share, density))
    # The interval holds whatever the units that the sample cannot speak for turn out to be.
    low = (share - below).clip(0, 1) * (1 - unresolved)
    high = (share + above).clip(0, 1) * (1 - unresolved) + unresolved
    is_valid = may_do & (effective * density >= MIN_EFFECTIVE) & (sample.size * density >= MIN_SAMPLED)
    return Correction(part, whole, low, high, is_valid)


def lagging(members: sparse.csr_array, design: Design, known: Flags) -> Table:
    """The part of each group that the sample has not caught up with, such as a later import.

    These are the units with the lowest chances, as far as they have under half the group's, and fewer sampled
    ones than an interval needs. Each of those takes its part off.
    """
    rest = ~(known & (design.chance >= 1))
    levels = (-2 * np.log2(design.chance)).astype(np.intp)
    if not rest.any() or np.ptp(levels[rest]) == 0:
        return np.zeros((members.shape[1], 1))
    (rows, groups), count = members.nonzero(), levels.max() + 1
    cells = groups * count + (count - 1 - levels[rows])
    units, expected, sampled = (
        np.bincount(cells, (each * rest)[rows], members.shape[1] * count).reshape(-1, count).cumsum(axis=1)
        for each in (1, design.chance, design.drawn & known)
    )
    lags = 2 * quotient(expected, units) < quotient(expected[:, -1:], units[:, -1:])
    unseen = (lags * units * (1 - sampled / MIN_SAMPLED)).max(axis=1, keepdims=True).clip(0)
    return quotient(unseen, _by_group(members, np.ones(len(known))))


def quotient(above: NDArray, below: NDArray, empty: float = 0) -> Table:
    shape = np.broadcast_shapes(above.shape, below.shape)
    return np.asarray(np.divide(above, below, out=np.full(shape, empty, dtype=float), where=below > 0))


def _by_group(members: sparse.csr_array, values: NDArray) -> Table:
    return np.asarray(members.T @ values.astype(float))[:, None]


class _Sample:
    """The answered units of the sample, once for each group that they are in, weighted within it."""

    def __init__(
        self, variable: Variable, members: sparse.csr_array, design: Design, known: Flags, rest: Flags
    ) -> None:
        sampled = np.flatnonzero(design.drawn & known & rest)
        places, self._groups = members[sampled].nonzero()
        self._rows, self._variable, self._count = sampled[places], variable, members.shape[1]
        self._read = lru_cache(maxsize=1)(self._amounts)
        weights = 1 / design.chance[self._rows]
        self.size, weight, squares, excess = (
            np.bincount(self._groups, each, self._count)[:, None]
            for each in (np.ones(len(weights)), weights, weights**2, weights * (weights - 1))
        )
        self._kish_size = quotient(weight**2, squares)
        self._for_means = weights / weight[self._groups, 0]
        self._for_spread = weights * (weights - 1) / excess[self._groups, 0]

        # The variance of a mean is the units' times this: 1/n − 1/N, if all had the same chance. The plan
        # also knows of units whose chance was so low that the sample happens to hold none of them.
        self.stands_for = units = _by_group(members, rest)
        planned = _by_group(members, rest / design.chance) * _by_group(members, rest * design.chance)
        worse = np.maximum(quotient(squares, weight**2), quotient(planned, units**2 * self.size))
        self.factor = (worse - quotient(np.ones(1), units)).clip(1e-12)

    @cached_property
    def means(self) -> list[Table]:
        """Of the answers' part and whole, y and x, and the model's, f and g."""
        return self._averages(self._for_means, lambda _groups, *amounts: amounts)

    def reliance(self) -> Table:
        """λ. One serves all labels of a group, so that their shares add up."""
        mean_y, mean_x, mean_f, mean_g = self.means
        share = quotient(mean_y, mean_x)

        def products(own: Rows, y: NDArray, x: NDArray, f: NDArray, g: NDArray) -> tuple[NDArray, ...]:
            told = f - mean_f[own] - share[own] * (g - mean_g[own])
            return told * (y - share[own] * x), told * told

        together, alone = (
            each.sum(axis=1, keepdims=True) for each in self._averages(self._for_spread, products)
        )
        return quotient(together, alone * (alone > 1e-9)).clip(0, 1)

    def margins(self, reliance: Table, share: Table, density: Table) -> Iterator[Table]:
        """How far below and above its estimate the mean residual may lie.

        As in Wilson's interval, the variance is that at the limit: it moves by the residuals' skew.
        """
        mean_y, mean_x, mean_f, mean_g = self.means
        centre = mean_y - reliance * mean_f - share * (mean_x - reliance * mean_g)

        def powers(own: Rows, y: NDArray, x: NDArray, f: NDArray, g: NDArray) -> tuple[NDArray, ...]:
            residuals = y - reliance[own] * f - share[own] * (x - reliance[own] * g) - centre[own]
            return (squares := residuals * residuals), squares * residuals, squares * squares

        second, third, fourth = self._averages(self._for_spread, powers)
        # Student's t, for the part of the variance's own noise that the skew does not foretell.
        noise = (quotient(fourth, second**2) - quotient(third**2, second**3) - 1).clip(0)
        freedom = quotient(2 * self._kish_size, noise, np.inf).clip(MIN_FREEDOM, 1e6)
        variance = second * quotient(self.size, self.size - 1) * (special.stdtrit(freedom, 0.975) / Z) ** 2
        scale, unseen = Z**2 * self.factor, quotient(np.array(UNSEEN), self.size)
        curvature = 1 + quotient(scale, density)
        for side in -1, 1:
            slope = scale * quotient(side * third + unseen, second + unseen)
            yield (slope + np.sqrt(slope**2 + 4 * curvature * scale * variance)) / (2 * curvature)

    def _averages(self, weights: NDArray, work: Callable[..., tuple[NDArray, ...]]) -> list[Table]:
        sums: list[Table] = []
        for places in in_parts(np.arange(len(self._rows)), self._variable.width):
            own = self._groups[places]
            adding = sparse.csr_array((weights[places], (own, places - places[0])), (self._count, len(own)))
            answers, crossed = self._read(places[0], places[-1] + 1)
            more = [adding @ each for each in work(own, *answers, *crossed)]
            sums = [a + b for a, b in zip(sums, more, strict=True)] if sums else more
        return sums

    def _amounts(self, start: int, end: int) -> tuple[Amounts, Amounts]:
        rows = self._rows[start:end]
        return self._variable.at("answers", rows), self._variable.at("crossed", rows)
