"""A fine-tuned model: its networks lie in a folder, and are read when they are needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from modeling.learners import arrays
from modeling.learners.blend import Blend
from modeling.learners.cutoffs import Cutoffs
from modeling.learners.examples import Progress, Text, stretch_of, unwatched
from modeling.learners.finetuning.losses import Loss
from modeling.learners.finetuning.machine import Machine
from modeling.learners.finetuning.network import Network
from modeling.learners.finetuning.stages import TOP, Stage
from modeling.learners.finetuning.windows import Rows, Windows
from modeling.learners.recipes import DEEP, Recipe
from modeling.learners.task import Prediction, Question, Scores, Task

DECISION_FILE = "decision.npz"


def loss_kind(recipe: Recipe, question: Question) -> str:
    return "softmax" if recipe.name == DEEP and not question.multi_label else recipe.loss


@dataclass(frozen=True)
class Rules:
    """All of a model but its networks. Of the two rules, it has at most one."""

    question: Question
    stages: list[Stage]
    cutoffs: list[Cutoffs]
    blend: list[Blend]


class Tuned:
    def __init__(
        self, recipe: Recipe, question: Question, stages: list[Stage], folder: Path, machine: Machine
    ) -> None:
        self.recipe, self.folder, self.machine = recipe, folder, machine
        self.decision = Rules(question, stages, [], [])
        self.cut_off = self.windowed = 0  # of the units that it has read

    @classmethod
    def load(cls, folder: Path, recipe: Recipe) -> "Tuned":
        decision = arrays.load(folder / DECISION_FILE, Rules)
        model = cls(recipe, decision.question, decision.stages, folder, Machine())
        model.decision = decision
        model._first  # noqa: B018  # damaged files show now
        return model

    def fit_decision(
        self, texts: Sequence[Text], task: Task, label_ids: Sequence[int], quick: Scores | None
    ) -> None:
        """On the validation part."""
        if self.recipe.name == DEEP:
            assert quick is not None
            answers = self._answers(self._read(texts), unwatched)[0]
            self.decision.blend.append(Blend.fit(answers, quick, task, self.recipe.quick_weight))
        elif task.question.multi_label:
            answers = self._answers(self._read(texts), unwatched)[0]
            self.decision.cutoffs.append(Cutoffs.fit(self.recipe, answers[:, :-1], task, label_ids))
        arrays.save(self.folder / DECISION_FILE, self.decision)

    def predict(
        self, texts: Sequence[Text], quick: Scores | None = None, progress: Progress = unwatched
    ) -> Prediction:
        windows, question = self._read(texts), self.decision.question
        self.count_long(windows)
        answers, picked = self._answers(windows, progress)
        if self.decision.blend:
            assert quick is not None
            return self.decision.blend[0].predict(question, answers, quick)
        if self.decision.cutoffs:
            chosen = self.decision.cutoffs[0].choose(question, answers[:, :-1])
        else:
            chosen = picked[:, None] == np.arange(len(question.within))
        return Prediction(question.carrying(answers), chosen)

    def count_long(self, windows: Windows) -> None:
        self.cut_off += int(windows.is_cut.sum())
        self.windowed += int((windows.counts > 1).sum())

    def _answers(self, windows: Windows, progress: Progress) -> tuple[Scores, Rows]:
        """Each answer's probability; and where a unit has one label, that which the stages lead to.

        Only the likeliest parent's network is asked. Under the others, labels share as the examples did.
        """
        question, stages = self.decision.question, self.decision.stages
        answers = np.zeros((len(windows), len(question.within) + 1), dtype=np.float32)
        picked, done = np.full(len(windows), TOP), 0.0
        levels = 1 + question.depths.max() * (len(stages) > 1)
        for stage in stages:
            rows, shares = np.flatnonzero(picked == stage.parent), np.tile(stage.shares, (len(windows), 1))
            if stage.needs_network and len(rows):
                own = stretch_of(progress, done, done := done + len(rows) / len(windows) / levels)
                network = self._first if stage is self._first_stage else self._network(stage)
                logits = self.machine.logits(network, windows[rows], own)
                shares[rows] = Loss(loss_kind(self.recipe, question)).probabilities(logits)
            picked[rows] = stage.options[shares[rows].argmax(axis=1)]
            if not question.multi_label:
                shares /= shares.sum(axis=1, keepdims=True).clip(1e-30)
            if stage.parent != TOP:
                shares *= answers[:, [stage.parent]]
                answers[:, stage.parent] = 0
            answers[:, stage.options] = shares
        return answers, picked

    def _read(self, texts: Sequence[Text]) -> Windows:
        return Windows.of(texts, self._first.tokenizer, self._first.window, self.recipe.max_windows)

    @cached_property
    def _first_stage(self) -> Stage:
        return next(stage for stage in self.decision.stages if stage.needs_network)

    @cached_property
    def _first(self) -> Network:
        return self._network(self._first_stage)

    def _network(self, stage: Stage) -> Network:
        multi_label = self.decision.question.multi_label
        network = Network.load(self.folder / stage.name, self.recipe, len(stage.options), multi_label)
        return network.to(self.machine.device)
