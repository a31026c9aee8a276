"""Kernel ridge regression for all labels in one solve, with exact held-out scores at no further cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from modeling.learners.features import BIAS, SURROUNDINGS, Points
from modeling.learners.task import Flags, Scores

PENALTY = 0.3
IGNORED = 1e6  # the penalty of a row that is in a solve only to be given its held-out score
SHARD_SIZE = 6000  # the solve is cubic, so larger sets average the models of several shards
MAX_CURVED = 12_000  # the radial kernel costs units × examples, so beyond this it is a linear one


@dataclass(frozen=True)
class Ridge:
    examples: Points
    duals: Scores
    curved: bool

    @cached_property
    def _weights(self) -> tuple[Scores, Scores, Scores]:
        examples = self.examples
        return (
            np.ascontiguousarray(examples.terms.T @ (self.duals * examples.term_weight)),
            examples.around.T @ (self.duals * SURROUNDINGS),
            examples.vectors.T @ (self.duals * ((1 - examples.term_weight) / np.e)),
        )

    def scores(self, points: Points) -> Scores:
        return scores_of([self], points)[0]

    def linear_scores(self, points: Points) -> Scores:
        of_terms, of_around, of_vectors = self._weights
        scores = points.terms @ of_terms + points.around @ of_around + BIAS * self.duals.sum(axis=0)
        return np.asarray(scores if self.curved else scores + points.vectors @ of_vectors)


def scores_of(ridges: Sequence[Ridge], points: Points) -> list[Scores]:
    """For models of the same examples, which share the costly kernel."""
    scores = [ridge.linear_scores(points) for ridge in ridges]
    for start in range(0, len(points) if ridges[0].curved else 0, 1000):
        part = slice(start, start + 1000)
        kernel = points[part].shared_meaning(ridges[0].examples)
        for own, ridge in zip(scores, ridges, strict=True):
            own[part] += kernel @ ridge.duals
    return scores


class Fit(NamedTuple):
    ridge: Ridge
    held_out: Scores  # each row's scores from a model that did not see its group
    without_fold: dict[int, Scores]  # the duals of a model that did not see that fold


def fit_ridge(
    examples: Points,
    targets: Flags,
    judged: Flags,
    groups: NDArray[np.intp],
    folds: NDArray[np.intp] | None = None,
    progress: Callable[[float], None] = lambda fraction: None,
) -> Fit:
    """A cell that is not `judged` is left out of its label's fit; it is not a negative.

    Rows past the end of `groups` and `folds` describe labels: they are in every shard, and never held out.
    """
    duals = np.zeros(targets.shape, dtype=np.float32)
    losses = {fold: np.zeros_like(duals) for fold in ([] if folds is None else np.unique(folds).tolist())}
    corrections = np.zeros((len(groups), targets.shape[1]), dtype=np.float32)
    descriptions = np.arange(len(groups), len(examples))
    curved = len(examples) <= MAX_CURVED and bool(examples.vectors.shape[1])
    # Labels that were judged in the same rows share their solves.
    patterns: dict[bytes, list[int]] = {}
    for column in range(targets.shape[1]):
        patterns.setdefault(judged[:, column].tobytes(), []).append(column)
    for index, columns in enumerate(map(np.array, patterns.values())):
        counted = judged[:, columns[0]]
        shards = _shards(np.flatnonzero(np.isin(groups, groups[counted[: len(groups)]])), groups)
        for place, units in enumerate(shards):
            progress((index + place / len(shards)) / len(patterns))
            rows = np.concatenate([units, descriptions])
            penalties = np.where(counted[rows], PENALTY / len(shards), IGNORED).astype(np.float32)
            penalties[len(units) :] *= len(shards) ** 2  # each shard has them, so each weighs them less
            shard = examples[rows]
            kernel = shard.kernel(shard, curved)
            cells = np.ix_(rows, columns)
            solution = _Solution(kernel, penalties, targets[cells])
            own, residuals = solution.duals, solution.held_out_residuals(groups[units])
            duals[cells] += own / len(shards)
            if folds is not None:
                for fold, lost in losses.items():
                    lost[cells] += solution.lost_with(np.flatnonzero(folds[units] == fold)) / len(shards)
            del kernel, solution  # before the next shard's are made
            # Its own shard fits a row as target - penalty * dual; put its held-out score in that place.
            fitted = (penalties[:, None] * own)[: len(units)]
            corrections[np.ix_(units, columns)] = (fitted - residuals) / len(shards)
    used = np.flatnonzero(abs(duals).max(axis=1))
    ridge = Ridge(examples[used], duals[used], curved)
    without_fold = {fold: ridge.duals - losses.pop(fold)[used] for fold in list(losses)}
    return Fit(ridge, ridge.scores(examples[: len(groups)]) + corrections, without_fold)


def _shards(rows: NDArray[np.intp], groups: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """About equal in size, with each group whole in one of them. Group numbers are in random order."""
    if not len(rows):
        return [rows]
    rows = rows[np.argsort(groups[rows], kind="stable")]
    group_starts = np.searchsorted(groups[rows], groups[rows])
    shard_of = group_starts * -(-len(rows) // SHARD_SIZE) // len(rows)
    return [rows[shard_of == shard] for shard in np.unique(shard_of)]


class _Solution:
    """With A the inverse of the penalised kernel, rows g left out have the residuals A_gg⁻¹ (A y)_g."""

    def __init__(self, kernel: Scores, penalties: Scores, targets: Flags) -> None:
        kernel[np.diag_indices_from(kernel)] += penalties
        self._scale = penalties[:, None] ** -0.5  # so that ignored rows cost the others no precision
        kernel *= self._scale.T
        kernel *= self._scale
        self._inverse = linalg.inv(kernel.T, overwrite_a=True, check_finite=False, assume_a="pos")
        self._scaled_duals = self._inverse @ (targets * self._scale)
        self.duals: Scores = self._scaled_duals * self._scale

    def held_out_residuals(self, groups: NDArray[np.intp]) -> Scores:
        residuals = (self._scaled_duals / np.diag(self._inverse)[:, None])[: len(groups)]
        _numbers, starts, sizes = np.unique(groups, return_index=True, return_counts=True)
        for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
            own = slice(start, start + size)
            residuals[own] = np.linalg.solve(self._inverse[own, own], self._scaled_duals[own])
        return np.asarray(residuals / self._scale[: len(groups)])

    def lost_with(self, rows: NDArray[np.intp]) -> Scores:
        """What every dual loses when these rows are left out."""
        theirs = self._inverse[:, rows]
        return np.asarray(theirs @ np.linalg.solve(theirs[rows], self._scaled_duals[rows]) * self._scale)
