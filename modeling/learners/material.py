"""One dimension's labelled units, test part included, and how any recipe is fitted to the rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from modeling.learners import arrays
from modeling.learners.examples import Classifier, Examples, Progress, unwatched
from modeling.learners.features import Points
from modeling.learners.quick import Lesson, Training
from modeling.learners.recipes import DEEP, LLM, SVM, Recipe
from modeling.learners.svm import Svm
from modeling.learners.task import Flags, Prediction

if TYPE_CHECKING:
    from modeling.learners.chat import Chat
    from modeling.learners.finetuning.fitting import FineTuning
    from modeling.learners.prompting import Prompter

SVM_FILE = "svm.npz"


@dataclass(frozen=True)
class Material:
    examples: Examples
    is_test: Flags
    points: Points  # the quick model's: of the examples, of the labels' descriptions, and of other units
    descriptions: Points
    unlabelled: Points

    @cached_property
    def quick(self) -> Prediction:
        """For each row, by a quick model that learnt neither from the test part nor from that row."""
        learnt, examples = np.flatnonzero(~self.is_test), self.examples
        tasks = [examples.task.rows(learnt)]
        training = Training(
            Lesson(self.points[learnt], examples.groups[learnt], tasks, self.descriptions, self.unlabelled)
        )
        [whole], [held_out] = (
            training.model.predict(self.points),
            training.predict_held_out(np.arange(len(learnt))),
        )
        whole.probabilities[learnt], whole.chosen[learnt] = held_out
        return whole

    def to_learn(self, recipe: Recipe) -> Examples:
        rows = np.flatnonzero(~self.is_test)
        quick = self.quick.probabilities[rows] if recipe.name == DEEP else None
        return replace(self.examples.rows(rows), quick=quick)

    def tested(self, recipe: Recipe, model: Classifier, progress: Progress = unwatched) -> Prediction:
        rows = np.flatnonzero(self.is_test)
        quick = self.quick.probabilities[rows] if recipe.name == DEEP else None
        return model.predict(self.examples.rows(rows).texts, quick, progress)


@dataclass(frozen=True)
class Workshop:
    """What fitting needs of its surroundings."""

    chat: "Chat | None" = None
    halvings: int = 0  # see `Machine`

    def fit(
        self,
        recipe: Recipe,
        examples: Examples,
        seed: int,
        folder: Path,
        progress: Progress = unwatched,
        report: Callable[[list[dict[str, Any]]], None] = unwatched,
    ) -> Classifier:
        """The model's files go in `folder`. `report` gets the epochs so far."""
        folder.mkdir(parents=True, exist_ok=True)
        if recipe.name == SVM:
            arrays.save(folder / SVM_FILE, model := Svm.fit(recipe, examples, progress))
            return model
        if recipe.name == LLM:
            return self.prompter(recipe, examples, seed)
        return self.fine_tuning(recipe, examples, seed).run(folder, progress, report)

    def prompter(self, recipe: Recipe, examples: Examples, seed: int) -> "Prompter":
        from modeling.learners.prompting import Prompter

        assert self.chat
        return Prompter(recipe, examples, self.chat, seed)

    def fine_tuning(self, recipe: Recipe, examples: Examples, seed: int) -> "FineTuning":
        from modeling.learners.finetuning.fitting import FineTuning  # torch is an extra
        from modeling.learners.finetuning.machine import Machine

        return FineTuning(recipe, examples, seed, Machine(self.halvings))


def load_classifier(recipe: Recipe, folder: Path) -> Classifier:
    if recipe.name == SVM:
        return arrays.load(folder / SVM_FILE, Svm)
    from modeling.learners.finetuning.model import Tuned

    return Tuned.load(folder, recipe)
