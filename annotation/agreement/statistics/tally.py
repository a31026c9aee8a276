"""Coefficients that ignore who gave which answer. One that is undefined is None."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from annotation.agreement.statistics import masi

DRAWS, SEED = 1000, 0
COMMON = 1000  # in a bootstrap draw, rarer sets enter chance agreement to the first order


def beyond_chance(observed: float, chance: float) -> float | None:
    return float((observed - chance) / (1 - chance)) if chance < 1 - 1e-12 else None


@dataclass(frozen=True)
class Tally:
    """A row stands for all the units that got the same answers."""

    sets: csr_array  # the different answers, by labels
    counts: csr_array  # rows by sets: how many people gave it
    repeats: NDArray  # how many units a row stands for
    distance: NDArray  # the mean between two of a row's answers

    @cached_property
    def _sizes(self) -> NDArray:
        return np.asarray(self.counts.sum(axis=1))

    @cached_property
    def _paired(self) -> "Tally":
        """Without the units that have one answer, and in an order that gives equal tallies equal draws."""
        rows = np.lexsort((self.distance.round(9), self._sizes, self.repeats))
        rows = rows[self._sizes[rows] > 1]
        counts = self.counts[rows]
        used = np.unique(counts.indices)
        return Tally(self.sets[used], counts[:, used], self.repeats[rows], self.distance[rows])

    @cached_property
    def _frequencies(self) -> NDArray:
        return np.asarray(self.repeats @ self.counts, float)

    @cached_property
    def _similarities(self) -> NDArray:
        return masi.totals(self.sets, self._frequencies)

    @property
    def units(self) -> int:
        return int(self._paired.repeats.sum())

    @property
    def answers(self) -> int:
        return int(self._paired._frequencies.sum())

    @property
    def telling_units(self) -> int:
        """Those on which somebody departed from the commonest answer."""
        if not self.units:
            return 0
        paired = self._paired
        commonest = paired.counts[:, [paired._frequencies.argmax()]].toarray().ravel()
        return int(paired.repeats[commonest < paired._sizes].sum())

    @cached_property
    def chance_distance(self) -> float | None:
        """Between two answers taken at random. None unless there are different ones."""
        paired, answers = self._paired, self.answers
        if len(paired._frequencies) < 2:
            return None
        return float(answers**2 - paired._frequencies @ paired._similarities) / (answers * (answers - 1))

    @property
    def alpha(self) -> float | None:
        """Krippendorff's."""
        if self.chance_distance is None:
            return None
        observed = self.repeats @ (self._sizes * self.distance) / self.answers
        return float(1 - observed / self.chance_distance)

    def interval(self) -> tuple[float, float] | None:
        """Alpha's, at 95%: the percentiles of a bootstrap over units."""
        if self.alpha is None or self.units < 2:
            return None
        low, high = np.quantile(np.concatenate(list(self._paired._resampled_alphas())), [0.025, 0.975])
        return float(low), float(high)

    def _resampled_alphas(self) -> Iterator[NDArray]:
        frequencies, similarities = self._frequencies, self._similarities
        common = np.argsort(-frequencies, kind="stable")[:COMMON]
        among_common = masi.between(self.sets[common], self.sets[common]).toarray()
        counts = self.counts[:, common]
        sums = np.column_stack([self._sizes, self._sizes * self.distance, self.counts @ similarities])
        for repeats in self._draws():
            answers, observed, similar = (repeats @ sums).T
            shift = repeats @ counts - frequencies[common]
            similar = 2 * similar - frequencies @ similarities + (shift @ among_common * shift).sum(axis=1)
            expected = (answers**2 - similar) / (answers - 1)
            varied = expected > 1e-6
            yield 1 - observed[varied] / expected[varied]

    def _draws(self) -> Iterator[NDArray]:
        """Batches of draws by rows. Both ways draw the same; which is quicker depends on the repeats."""
        chance, rows, units = np.random.default_rng(SEED), len(self.repeats), int(self.repeats.sum())
        row_of_unit, step = np.arange(rows).repeat(self.repeats), max(1, masi.CELLS // 4 // rows)
        for size in (min(step, DRAWS - start) for start in range(0, DRAWS, step)):
            if units > 8 * rows:
                yield chance.multinomial(units, self.repeats / units, size).astype(float)
            else:
                drawn = (chance.choice(row_of_unit, units) for _draw in range(size))
                yield np.array([np.bincount(each, minlength=rows) for each in drawn], float)

    @cached_property
    def percent(self) -> float | None:
        """The share of a unit's pairs of answers that are identical, as a mean over units."""
        if not self.units:
            return None
        paired = self._paired
        alike = (paired.counts.power(2).sum(axis=1) - paired._sizes) / (paired._sizes * (paired._sizes - 1))
        return float(np.average(alike, weights=paired.repeats))

    @cached_property
    def _shares(self) -> NDArray:
        """Of each answer that occurs. As in Gwet (2014), units with one answer count here too."""
        shares = np.asarray(self.repeats / self._sizes @ self.counts / self.repeats.sum())
        return shares[shares > 0]

    @property
    def fleiss_kappa(self) -> float | None:
        return None if self.percent is None else beyond_chance(self.percent, self._shares @ self._shares)

    @property
    def gwet_ac1(self) -> float | None:
        if self.percent is None or len(self._shares) < 2:
            return None
        return beyond_chance(self.percent, self._shares @ (1 - self._shares) / (len(self._shares) - 1))


class Presence(Tally):
    """One label as absent or present."""

    @classmethod
    def of(cls, judged: NDArray, chosen: NDArray) -> "Presence":
        """For each unit, how many people judged the label, and how many of them chose it."""
        base = int(judged.max(initial=0)) + 1
        repeats = np.bincount((judged * base + chosen)[judged > 0])
        size, yes = np.divmod(np.flatnonzero(repeats), base)
        distance = 2 * yes * (size - yes) / np.maximum(size * (size - 1), 1)
        counts = csr_array(np.column_stack([size - yes, yes]))
        return cls(masi.membership([[0], [1]], 2), counts, repeats[repeats > 0], distance)

    @cached_property
    def _chosen(self) -> NDArray:
        return np.asarray(self.counts.toarray()[:, 1] * (self._sizes > 1))

    @property
    def units_chosen(self) -> int:
        return int(self.repeats[self._chosen > 0].sum())

    @property
    def prevalence(self) -> float | None:
        return float(self.repeats @ self._chosen / self.answers) if self.units else None

    @property
    def positive_agreement(self) -> float | None:
        """Given that one person chose the label, the chance that another did too."""
        chosen, others = self.repeats * self._chosen, np.maximum(self._sizes - 1, 1)
        return float(chosen @ ((self._chosen - 1) / others) / chosen.sum()) if self.units_chosen else None
