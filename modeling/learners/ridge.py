"""Ridge regression for all labels in one solve, with exact held-out scores at no further cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

PENALTY = 0.25
SHARD_SIZE = 4000  # the solve is cubic, so larger sets average the models of several shards
_BIAS = 1.0


@dataclass(frozen=True)
class Ridge:
    weights: NDArray[np.float32]
    intercepts: NDArray[np.float32]
    held_out: NDArray[np.float32]  # each training row's scores, from a model that did not see its group

    def scores(self, features: sparse.csr_matrix) -> NDArray[np.float32]:
        return np.asarray(features @ self.weights + self.intercepts)


def fit_ridge(
    features: sparse.csr_matrix,
    targets: NDArray[np.bool_],
    judged: NDArray[np.bool_],
    groups: NDArray[np.intp],
    progress: Callable[[float], None] = lambda fraction: None,
) -> Ridge:
    """A cell that is not `judged` is left out of its label's fit; it is not a negative."""
    weights = np.zeros((features.shape[1], targets.shape[1]), dtype=np.float32)
    intercepts = np.zeros(targets.shape[1], dtype=np.float32)
    corrections = np.zeros(targets.shape, dtype=np.float32)
    # Labels that were judged in the same rows share their solves.
    patterns: dict[bytes, list[int]] = {}
    for column in range(targets.shape[1]):
        patterns.setdefault(judged[:, column].tobytes(), []).append(column)
    for index, columns in enumerate(patterns.values()):
        shards = _shards(np.flatnonzero(judged[:, columns[0]]), groups)
        for place, rows in enumerate(shards):
            progress((index + place / len(shards)) / len(patterns))
            cells = np.ix_(rows, np.array(columns))
            penalty = PENALTY / len(shards)
            duals, held_out_residuals = _solve(features[rows], targets[cells], groups[rows], penalty)
            weights[:, columns] += features[rows].T @ duals / len(shards)
            intercepts[columns] += _BIAS * duals.sum(axis=0) / len(shards)
            # A row's own shard fits it as target - penalty * dual; put its held-out score in that place.
            corrections[cells] = (penalty * duals - held_out_residuals) / len(shards)
    return Ridge(weights, intercepts, np.asarray(features @ weights + intercepts + corrections))


def _shards(rows: NDArray[np.intp], groups: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """About equal in size, with each group whole in one of them. Group numbers are in random order."""
    if not len(rows):
        return []
    rows = rows[np.argsort(groups[rows], kind="stable")]
    group_starts = np.searchsorted(groups[rows], groups[rows])
    shard_of = group_starts * -(-len(rows) // SHARD_SIZE) // len(rows)
    return [rows[shard_of == shard] for shard in np.unique(shard_of)]


def _solve(
    features: sparse.csr_matrix, targets: NDArray[np.bool_], groups: NDArray[np.intp], penalty: float
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """With A the inverse of the penalised kernel, leaving out group g gives the residuals A_gg⁻¹ (A y)_g."""
    kernel = (features @ features.T).toarray().astype(np.float64) + _BIAS
    kernel[np.diag_indices_from(kernel)] += penalty
    inverse = linalg.inv(kernel, overwrite_a=True, check_finite=False, assume_a="pos")
    duals = inverse @ targets
    residuals = duals / np.diag(inverse)[:, None]
    _numbers, starts, sizes = np.unique(groups, return_index=True, return_counts=True)
    for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
        own = slice(start, start + size)
        residuals[own] = np.linalg.solve(inverse[own, own], duals[own])
    return duals.astype(np.float32), residuals.astype(np.float32)
