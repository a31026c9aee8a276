"""MASI similarity of label sets (Passonneau 2006). Between single labels it is 1 or 0, so nominal."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, combinations
from math import comb

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

SMALL = 10  # sets up to this size are summed through their subsets
CELLS = 4_000_000  # the most that is held at once


def membership(sets: Sequence[Sequence[int]], labels: int) -> csr_array:
    """A row for each set, with 1 in the columns of its labels."""
    ends = np.cumsum([0, *map(len, sets)])
    columns = np.fromiter(chain.from_iterable(sets), np.int64)
    return csr_array((np.ones(len(columns), np.int32), columns, ends), shape=(len(sets), labels))


def sizes(sets: csr_array) -> NDArray:
    return np.diff(np.asarray(sets.indptr))


def fingerprints(count: int) -> NDArray:
    """Random 64-bit numbers, whose sum identifies a set or a multiset."""
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)


def similarity(one: NDArray | int, other: NDArray | int, shared: NDArray) -> NDArray:
    """From the sizes of two sets, neither empty, and of their intersection."""
    thirds = 1 + (shared == np.minimum(one, other)) + (shared == np.maximum(one, other)).astype(int)
    return np.asarray(shared * thirds / (3 * (one + other - shared)))


def between(rows: csr_array, columns: csr_array) -> csr_array:
    overlap = rows @ columns.T
    overlap.data = similarity(
        sizes(rows).repeat(sizes(overlap)), sizes(columns)[overlap.indices], overlap.data
    )
    return overlap


def totals(sets: csr_array, counts: NDArray) -> NDArray:
    """Each set's similarity to all the sets, which occur `counts` times, summed."""
    is_small = sizes(sets) <= min(SMALL, np.log2(len(counts) / 8))  # few sets are sooner compared
    large, result = np.flatnonzero(~is_small), np.zeros(len(counts))
    if is_small.any():
        result[is_small] = _totals_by_subsets(sets[is_small], counts[is_small])
    step = max(1, CELLS // len(counts))
    for rows in (large[start : start + step] for start in range(0, len(large), step)):
        block = between(sets, sets[rows])
        result[rows] = counts @ block
        result += is_small * (block @ counts[rows])
    return result


def _totals_by_subsets(sets: csr_array, counts: NDArray) -> NDArray:
    """Two sets' similarity is a sum over the subsets that they share, so no two need be compared."""
    size, marks, result = sizes(sets), fingerprints(sets.shape[1]), np.zeros(len(counts))
    by_size = {each: np.flatnonzero(size == each) for each in np.unique(size)}
    members = {each: marks[sets[rows].indices.reshape(-1, each)] for each, rows in by_size.items()}
    for length in range(1, size.max() + 1):
        holding = [each for each in by_size if each >= length]
        keys = [members[each] @ _masks(each, length) for each in holding]
        owner = np.concatenate([by_size[each].repeat(comb(each, length)) for each in holding])
        subset = np.unique(np.concatenate(keys, axis=None), return_inverse=True)[1]
        holds = csr_array((np.ones(len(owner)), (owner, subset)), shape=(len(counts), subset.max() + 1))
        for other in holding:
            result += holds @ (counts * (size == other) @ holds) * _subset_weights(other)[size, length]
    return result


def _masks(size: int, length: int) -> NDArray:
    """A column for each way to choose `length` of `size` members."""
    return np.array(membership(list(combinations(range(size), length)), size).toarray().T, np.uint64)


@cache
def _subset_weights(other: int) -> NDArray:
    """What a shared subset adds, by a set's size and the subset's: the binomial inverse of `similarity`."""
    weights = np.zeros((SMALL + 1, SMALL + 1))
    for one in range(1, SMALL + 1):
        shared = np.arange(min(one, other) + 1)
        subsets = [[comb(whole, part) for part in shared] for whole in shared]
        weights[one, shared] = np.linalg.solve(subsets, similarity(one, other, shared))
    return weights
