"""Co-occurrence, the Priority Evaluation Index, and how stable its ranks are. See docs/methods.md."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analytics.measures.correction import Table, quotient
from analytics.measures.groups import flags, one_each

SCALED, PUBLISHED = "scaled", "published"
RESAMPLES = 200
BLOCKS = 1000  # more documents than this are dealt into so many blocks by chance, and resampled in those
OTHER_ALPHAS = np.linspace(0.2, 0.8, 13)  # each with β = 1 − α


class Settings(NamedTuple):
    variant: str = SCALED
    alpha: float = 0.6
    beta: float = 0.4
    tau: float = 0.25


class Index(NamedTuple):
    """Each is [sample, label], with `p` and `s` as they enter the sum."""

    p: Table
    s: Table
    pei: Table
    links: NDArray[np.int64]


@dataclass(frozen=True)
class Counts:
    """Each has a row for each block of documents, or for each sample. Labels meet in *places*."""

    units: Table  # one column
    weight: Table  # for each label: the units that carry it, or the sum of its probabilities
    places: Table  # one column
    alone: Table  # for each label: C_jj
    together: Table | sparse.csr_array  # for each pair that ever meets: C_jk
    pairs: NDArray[np.intp]  # [2, pair]

    def summed(self, times: Table) -> "Counts":
        """`times` is [sample, block]: how often each block counts."""
        added = ("units", "weight", "places", "alone", "together")
        return replace(self, **{name: times @ getattr(self, name) for name in added})


def co_occurrence(places: sparse.csr_array) -> NDArray[np.int64]:
    """C, from [place, label]."""
    return np.asarray((places.T.astype(np.int64) @ places.astype(np.int64)).toarray())


def by_document(carried: sparse.csr_array, documents: NDArray[np.intp]) -> sparse.csr_array:
    """[document, label]: whether any of its units carries it."""
    units, labels = carried.nonzero()
    return flags(documents[units], labels, (documents.max(initial=-1) + 1, carried.shape[1]))


def blocks_of(documents: NDArray[np.intp], seed: int) -> sparse.csr_array:
    """[unit, block], for documents that are numbered from 0."""
    count = documents.max() + 1
    return one_each((np.random.default_rng(seed).permutation(count) % BLOCKS)[documents], min(count, BLOCKS))


def count(
    carried: sparse.csr_array,
    documents: NDArray[np.intp],
    blocks: sparse.csr_array,
    within_documents: bool,
    heat: Table | None = None,
) -> Counts:
    """`carried` is [unit, label]. `heat`, each block's summed probabilities, stands in for its units in P."""
    width, size, places, block = carried.shape[1], blocks.shape[1], carried, blocks.indices
    if within_documents:
        places, block = by_document(carried, documents), block[np.unique(documents, return_index=True)[1]]
    # With columns of its own for each block, one product gives every block's C.
    apart = block.astype(np.int64).repeat(np.diff(places.indptr)) * width + places.indices
    met = (
        sparse.csr_array((places.data, apart, places.indptr), (len(block), size * width)).T @ places
    ).tocoo()
    where, one = np.divmod(met.row.astype(np.int64), width)
    alone, is_own, is_pair = np.zeros((size, width)), one == met.col, one < met.col
    alone[where[is_own], one[is_own]] = met.data[is_own]
    pairs, pair = np.unique((one * width + met.col)[is_pair], return_inverse=True)
    return Counts(
        np.bincount(blocks.indices, minlength=size)[:, None].astype(float),
        (blocks.T @ carried).toarray().astype(float) if heat is None else heat,
        np.bincount(block, minlength=size)[:, None].astype(float),
        alone,
        sparse.csr_array((met.data[is_pair].astype(float), (where[is_pair], pair)), (size, len(pairs))),
        np.array(np.divmod(pairs, width)),
    )


def index(samples: Counts, settings: Settings) -> Index:
    (one, other), width = samples.pairs, samples.alone.shape[1]
    if settings.variant == PUBLISHED:
        is_link = samples.together > settings.tau
    else:
        by_chance = samples.alone[:, one] * samples.alone[:, other]
        is_link = samples.together * samples.places > (1 + settings.tau) * by_chance * (1 + 1e-12)
    links = np.rint(is_link.astype(np.float32) @ (one_each(one, width) + one_each(other, width))).astype(
        np.int64
    )
    p, s = quotient(samples.weight, samples.units), links / max(1, width - 1)
    if settings.variant == SCALED:
        p, s = (quotient(each, each.max(axis=1, keepdims=True)) for each in (p, s))
    return Index(p, s, settings.alpha * p + settings.beta * s, links)


def observed(counts: Counts, settings: Settings) -> Index:
    return index(counts.summed(np.ones((1, len(counts.units)))), settings)


def ranks(values: Table) -> NDArray[np.intp]:
    """In each row, 1 for the highest. Equal values share the better rank."""
    return np.array([np.searchsorted(np.sort(row), row) + 1 for row in -values.round(12)])


def resampled_ranks(counts: Counts, settings: Settings, seed: int) -> NDArray[np.intp]:
    """[2, label]: the limits of the middle 95% of ranks, when documents are drawn with replacement."""
    size = len(counts.units)
    times = np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), RESAMPLES).astype(float)
    found = ranks(index(counts.summed(times), settings).pei)
    return np.asarray(np.quantile(found, [0.025, 0.975], axis=0, method="inverted_cdf"))


def reweighted_ranks(found: Index) -> NDArray[np.intp]:
    """[2, label]: the best and the worst rank, under its own weights and the others."""
    alphas = OTHER_ALPHAS[:, None]
    every = ranks(np.vstack([found.pei, alphas * found.p + (1 - alphas) * found.s]))
    return np.array([every.min(axis=0), every.max(axis=0)])
