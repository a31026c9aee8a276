"""What each network chooses among. A cascade has one for each parent, and other recipes have one in all."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modeling.learners.errors import TooFewExamples
from modeling.learners.recipes import CASCADE, DEEP, Recipe
from modeling.learners.splits import hold_out
from modeling.learners.task import Flags, Scores, Task

TOP = -1


@dataclass(frozen=True)
class Stage:
    parent: int  # a label's column, or TOP
    options: NDArray[np.intp]  # columns of `Task.answers`. The parent's own stands for choosing it alone
    in_cascade: bool
    shares: Scores  # of the options among the examples

    @property
    def needs_network(self) -> bool:
        return len(self.options) > 1 or not self.in_cascade

    @property
    def name(self) -> str:
        return "top" if self.parent == TOP else f"under-{self.parent}"

    def cells(self, task: Task) -> tuple[Flags, Flags]:
        """For each row and option: is it true, and is that known?"""
        truth = task.answers
        if self.in_cascade:
            is_own = np.arange(task.chosen.shape[1]) == self.parent
            truth = np.column_stack([np.where(is_own, task.chosen, task.carried), truth[:, -1]])
        return truth[:, self.options], (task.known | truth)[:, self.options]


def validation_of(recipe: Recipe, task: Task, groups: NDArray[np.intp]) -> Flags:
    """Of all but the test part. It is the same for every seed."""
    return hold_out(task, groups, recipe.validation_share / (1 - recipe.test_share), seed=0)


def stages_of(recipe: Recipe, task: Task) -> list[Stage]:
    """From the rows to learn from. Parents come before their children."""
    question, none = task.question, task.chosen.shape[1]

    def stage(parent: int, options: list[int]) -> Stage:
        columns, in_cascade = np.array(options, dtype=np.intp), recipe.name == CASCADE
        counts = Stage(parent, columns, in_cascade, np.zeros(0, np.float32)).cells(task)[0].sum(axis=0)
        kept = counts >= recipe.min_examples
        if recipe.name == DEEP:  # which knows a label without examples from its description
            kept |= np.append(question.leaves, False)[columns] & (recipe.min_examples == 1)
        if parent == TOP and kept.sum() < 1 + (not (question.multi_label or in_cascade)):
            raise TooFewExamples
        kept[counts.argmax()] = True
        return Stage(
            parent, columns[kept], in_cascade, (counts[kept] / counts[kept].sum()).astype(np.float32)
        )

    if recipe.name != CASCADE:
        return [stage(TOP, list(range(none + (not question.multi_label))))]
    stages = [stage(TOP, [*np.flatnonzero(question.depths == 0), none])]
    for above in stages:  # it grows meanwhile
        for parent in above.options.tolist():
            if parent not in (none, above.parent) and not question.leaves[parent]:
                children = question.below[:, parent] & (question.depths == question.depths[parent] + 1)
                stages.append(stage(parent, [*np.flatnonzero(children), parent]))
    if not any(each.needs_network for each in stages):
        raise TooFewExamples
    return stages
