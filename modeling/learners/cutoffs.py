"""The studies' way from probabilities to labels: thresholds, a penalty list, a cap and a fallback."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modeling.learners.decision import likeliest, obeying
from modeling.learners.recipes import Recipe
from modeling.learners.task import Flags, Question, Scores, Task

GLOBAL_GRID = np.linspace(0.1, 0.6, 11)
OWN_GRID = np.linspace(0.1, 0.9, 41)
MIN_EXAMPLES = 3  # in the validation part, for a threshold of a label's own


@dataclass(frozen=True)
class Cutoffs:
    thresholds: Scores
    scales: Scores
    cap: int  # 0: none
    fallback: bool

    @classmethod
    def fit(cls, recipe: Recipe, probabilities: Scores, task: Task, label_ids: Sequence[int]) -> "Cutoffs":
        """On the validation part. The penalty comes afterwards, or the thresholds would undo it."""
        thresholds = np.full(len(label_ids), 0 if recipe.thresholds == "none" else recipe.threshold, float)
        examples = (task.chosen & task.judged).sum(axis=0)
        if recipe.thresholds in ("global", "per-label") and examples.any():
            macro = _f1(probabilities, task, GLOBAL_GRID)[:, examples > 0].mean(axis=1, keepdims=True)
            thresholds[:] = _best(macro, GLOBAL_GRID)
        if recipe.thresholds == "per-label":
            own = _best(_f1(probabilities, task, OWN_GRID), OWN_GRID)
            thresholds = np.where(examples >= MIN_EXAMPLES, own, thresholds)
        scales = np.where(task.question.within @ np.isin(label_ids, recipe.penalised), recipe.penalty, 1)
        return cls(thresholds.astype(np.float32), scales.astype(np.float32), recipe.cap, recipe.fallback)

    def choose(self, question: Question, probabilities: Scores) -> Flags:
        scaled = probabilities * self.scales
        chosen = scaled > self.thresholds
        if self.fallback:
            chosen |= ~chosen.any(axis=1, keepdims=True) & likeliest(scaled > 0, scaled, 1)
        return obeying(question, likeliest(chosen, scaled, self.cap) if self.cap else chosen, scaled)


def _f1(probabilities: Scores, task: Task, grid: NDArray) -> NDArray[np.float64]:
    """[threshold, label]"""
    truth = task.chosen & task.judged
    named = ((probabilities > each) & task.judged for each in grid)
    return np.array([2 * (own & truth).sum(0) / (own.sum(0) + truth.sum(0)).clip(1) for own in named])


def _best(scores: NDArray, grid: NDArray) -> NDArray:
    """Of equally good thresholds, the middle one."""
    ties = np.isclose(scores, scores.max(axis=0)).cumsum(axis=0)
    return np.asarray(grid[(2 * ties >= ties[-1]).argmax(axis=0)])
