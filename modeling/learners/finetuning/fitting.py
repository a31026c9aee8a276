"""Fine-tuning a recipe's networks, one stage after another."""

import json
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from modeling.learners.cutoffs import Cutoffs
from modeling.learners.examples import Examples, Progress, Text, stretch_of, unwatched
from modeling.learners.finetuning.loop import Epoch, Part, Trainer
from modeling.learners.finetuning.losses import Loss, class_weights
from modeling.learners.finetuning.machine import Machine
from modeling.learners.finetuning.model import Tuned, loss_kind
from modeling.learners.finetuning.network import Network, PooledHead
from modeling.learners.finetuning.stages import Stage, stages_of, validation_of
from modeling.learners.finetuning.windows import Windows
from modeling.learners.recipes import DEEP, Recipe
from modeling.learners.scoring import F1, f1_scores
from modeling.learners.task import Flags, Question, Scores, Task

HISTORY_FILE = "epochs.json"  # written last, so it marks a stage as done
SCALE = 10  # of the cosine with a label's description, in the first logits
TIMED_SECONDS = 3


class FineTuning:
    def __init__(self, recipe: Recipe, examples: Examples, seed: int, machine: Machine) -> None:
        self.recipe, self.examples, self.seed, self.machine = recipe, examples, seed, machine
        self.question = examples.task.question
        self.is_validation = validation_of(recipe, examples.task, examples.groups)
        self.stages = stages_of(recipe, examples.task.rows(~self.is_validation))
        self.trained = [stage for stage in self.stages if stage.needs_network]

    def run(
        self, folder: Path, progress: Progress = unwatched, report: Callable[[list[Epoch]], None] = unwatched
    ) -> Tuned:
        """What an earlier run has left in the folder is not done again."""
        sizes = np.cumsum([0, *(self._rows(stage).sum() for stage in self.trained)])
        ends, epochs = 0.98 * sizes / max(1, sizes[-1]), list[Epoch]()
        for stage, start, end in zip(self.trained, ends, ends[1:], strict=False):
            own = folder / stage.name

            def extended(
                history: list[Epoch], parent: int = stage.parent, past: list = epochs
            ) -> list[Epoch]:
                report(whole := past + [each | {"parent": parent} for each in history])
                return whole

            if not (own / HISTORY_FILE).exists():
                own.mkdir(parents=True, exist_ok=True)
                self._train(stage, own, stretch_of(progress, start, end), extended)
            epochs = extended(json.loads((own / HISTORY_FILE).read_bytes()))
        rows, quick = np.flatnonzero(self.is_validation), self.examples.quick
        model = Tuned(self.recipe, self.question, self.stages, folder, self.machine)
        model.count_long(self.windows)
        model.fit_decision(
            self.examples.rows(rows).texts,
            self.examples.task.rows(rows),
            self.examples.label_ids,
            None if quick is None else quick[rows],
        )
        return model

    @cached_property
    def windows(self) -> Windows:
        return self.read(list(self.examples.texts))

    def read(self, texts: list[Text]) -> Windows:
        tokenizer, size = self._reading
        return Windows.of(texts, tokenizer, size, self.recipe.max_windows)

    @property
    def rare_labels(self) -> int:
        """Those that some example has, and that are left out."""
        used = np.flatnonzero(self.examples.task.chosen.any(axis=0))
        return len(np.setdiff1d(used, np.concatenate([stage.options for stage in self.stages])))

    @property
    def unknown_share(self) -> float:
        """Of the examples' tokens."""
        tokens = np.concatenate([unit[0] for unit in self.windows.units])
        return float(np.mean(tokens == self._reading[0].unk_token_id))

    def timed(self) -> tuple[float, float]:
        """The seconds that `run` will take, and those for predicting a token: from a short trial."""
        learnt, _validation = self._parts(stage := self.trained[0])
        started = time.perf_counter()
        network = self._network(stage)
        loading, sizes = time.perf_counter() - started, learnt.windows.sizes
        batches = learnt.windows.batches(self.recipe.batch_size, np.random.default_rng(0))
        with network.narrowed_to(self.windows.vocabulary):
            loop, done = Trainer(network, self._loss(learnt), self.recipe, self.machine, learnt), []
            loop.step(batches[0][:2], 0)  # the first allocates, and is slow
            started = time.perf_counter()
            for rows in sorted(batches, key=lambda rows: abs(sizes[rows].mean() - sizes.mean())):
                loop.step(rows, 0)
                done.append(rows)
                if (learning := time.perf_counter() - started) > TIMED_SECONDS:
                    break
            tried, started = learnt.windows[np.concatenate(done)], time.perf_counter()
            self.machine.logits(network, tried)
        learning, predicting = (
            learning / tried.sizes.sum(),
            (time.perf_counter() - started) / tried.sizes.sum(),
        )
        paces = self.windows.sizes * np.where(self.is_validation, predicting, learning) * self.recipe.epochs
        return sum(paces[self._rows(each)].sum() + 4 * loading for each in self.trained), predicting

    @cached_property
    def _reading(self) -> tuple[Any, int]:
        network = self._network(self.stages[0])
        return network.tokenizer, network.window

    def _network(self, stage: Stage) -> Network:
        torch.manual_seed(self.seed)
        network = Network(self.recipe.encoder, self.recipe, len(stage.options), self.question.multi_label)
        network.add_terms(terms := self.examples.terms if self.recipe.terms else ())
        network.freeze(self.recipe.frozen, embeddings_too=not terms)
        return network

    def _rows(self, stage: Stage) -> Flags:
        """With one label to choose, a unit whose answer is not among the options teaches nothing."""
        truth, known = stage.cells(self.examples.task)
        return np.asarray((known if self.question.multi_label else truth).any(axis=1))

    def _parts(self, stage: Stage) -> tuple[Part, Part]:
        (truth, known), rows = stage.cells(self.examples.task), self._rows(stage)
        learnt, validation = (np.flatnonzero(rows & (self.is_validation == each)) for each in (False, True))
        return (
            Part(self.windows[learnt], truth[learnt], known[learnt]),
            Part(self.windows[validation], truth[validation], known[validation]),
        )

    def _loss(self, learnt: Part) -> Loss:
        recipe = self.recipe
        weights = class_weights(learnt.truth.sum(axis=0), recipe.weight_power, recipe.max_weight)
        kind = loss_kind(recipe, self.question)
        return Loss(kind, recipe.gamma, weights if recipe.weight_power else None, recipe.smoothing)

    def _train(
        self, stage: Stage, folder: Path, progress: Progress, report: Callable[[list], object]
    ) -> None:
        progress(0)
        learnt, validation = self._parts(stage)
        network, loss = self._network(stage), self._loss(learnt)
        network.head.bias.data[:] = torch.as_tensor(loss.first_logits(learnt.truth, learnt.known))
        if self.recipe.name == DEEP and isinstance(network.head, PooledHead):
            self._start_from_descriptions(network, network.head, stage)
        size = len(stage.options)
        plain = Question.flat(size, self.question.multi_label)
        task = Task(plain, validation.truth, validation.known)

        def judge(probabilities: Scores) -> F1:
            if not plain.multi_label:
                return f1_scores(probabilities.argmax(axis=1)[:, None] == np.arange(size), task)
            label_ids = np.array(self.examples.label_ids)[stage.options].tolist()
            cutoffs = Cutoffs.fit(self.recipe, probabilities, task, label_ids)
            return f1_scores(cutoffs.choose(plain, probabilities), task)

        checkpoint = folder / "checkpoint.safetensors"
        with network.narrowed_to(self.windows.vocabulary):
            loop = Trainer(network, loss, self.recipe, self.machine, learnt)
            loop.run(validation, judge, self.seed, checkpoint, progress, report)
        network.cpu().save(folder)
        draft = folder / "epochs.part"
        draft.write_text(json.dumps(loop.history), encoding="utf-8")
        draft.replace(folder / HISTORY_FILE)
        checkpoint.unlink(missing_ok=True)

    def _start_from_descriptions(self, network: Network, head: PooledHead, stage: Stage) -> None:
        """A label's weights point towards its description, so a rare one starts from what its name means."""
        descriptions = [*map(Text, self.examples.names, self.examples.definitions), Text("", "")]
        windows = self.read([descriptions[option] for option in stage.options])
        network.eval()
        with torch.no_grad():
            for rows in windows.portions(np.arange(len(windows)), self.machine.tokens_at_once):
                tokens, mask, owners = windows.padded(rows)
                firsts = np.searchsorted(owners.numpy(), np.arange(len(rows)))
                head.weight[rows] = head.pooled(network.states(tokens, mask), mask)[firsts]
            length = head.weight.norm(dim=1).mean()
            head.weight.copy_(
                torch.nn.functional.normalize(head.weight - head.weight.mean(dim=0)) * SCALE / length
            )
