"""The share of units that carry each label, in each group of units."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

EXACT, MODEL, LABELLED_ONLY, UNKNOWN = "exact", "model", "labelled-only", "unknown"


@dataclass(frozen=True)
class Totals:
    """Sums over units, with a row for each group and a column for each label. They can be added up."""

    units: NDArray[np.float64]
    judged: NDArray[np.float64]
    carrying: NDArray[np.float64]  # of the judged units
    predicted: NDArray[np.float64]  # units that are not judged, but have a probability
    expected: NDArray[np.float64]  # the sum of those probabilities

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            *(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def pooled(self) -> "Totals":
        return Totals(*(sums.sum(axis=0, keepdims=True) for sums in vars(self).values()))


def totals(
    groups: NDArray[np.intp],
    group_count: int,
    carried: NDArray[np.bool_],
    judged: NDArray[np.bool_],
    probabilities: NDArray[np.float32],
) -> Totals:
    """The arrays have a row for each unit. A probability is NaN where there is no prediction."""
    width = judged.shape[1]
    cells = (groups[:, None] * width + np.arange(width)).ravel()

    def by_group(values: NDArray) -> NDArray[np.float64]:
        sums = np.bincount(cells, values.ravel(), minlength=group_count * width)
        return sums.astype(np.float64).reshape(group_count, width)

    predicted = ~judged & ~np.isnan(probabilities)
    summed = (
        np.ones_like(judged),
        judged,
        carried & judged,
        predicted,
        np.where(predicted, probabilities, 0),
    )
    return Totals(*map(by_group, summed))


def shares(sums: Totals) -> tuple[NDArray[np.float64], NDArray[np.str_]]:
    """Each share, NaN where nothing is known, and what it rests on.

    A unit with no answer counts with its probability: counting predicted labels would inflate
    whichever labels the thresholds favour. Only an exact share has no sampling or model error.
    """
    covered = sums.judged + sums.predicted
    share = np.divide(
        sums.carrying + sums.expected, covered, out=np.full(covered.shape, np.nan), where=covered > 0
    )
    cases = [sums.judged == sums.units, sums.predicted > 0, sums.judged > 0]
    return share, np.select(cases, [EXACT, MODEL, LABELLED_ONLY], UNKNOWN)
