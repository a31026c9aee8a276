"""The one training loop. The head, the loss and the way to decide are given to it."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from modeling.learners.errors import Diverged
from modeling.learners.examples import Progress, stretch_of
from modeling.learners.finetuning.losses import Loss
from modeling.learners.finetuning.machine import Machine
from modeling.learners.finetuning.network import Network
from modeling.learners.finetuning.windows import Rows, Windows
from modeling.learners.recipes import DEEP, Recipe
from modeling.learners.scoring import F1
from modeling.learners.task import Flags, Scores

MAX_GRADIENT = 1.0
HEAD_PACE = 10  # how much faster the head learns, in `deep`

Epoch = dict[str, Any]  # epoch and loss; with a validation part, also validation_loss, macro_f1 and micro_f1


@dataclass(frozen=True)
class Part:
    windows: Windows
    truth: Flags
    known: Flags


class Trainer:
    def __init__(self, network: Network, loss: Loss, recipe: Recipe, machine: Machine, part: Part) -> None:
        self.network, self.loss, self.recipe, self.machine, self.part = network, loss, recipe, machine, part
        self.history: list[Epoch] = []
        self._best: dict[str, Tensor] = {}
        network.to(machine.device)
        groups = [
            {"params": own, "pace": pace, "weight_decay": recipe.weight_decay * is_matrix}
            for module, pace in (
                (network.encoder, 1),
                (network.head, HEAD_PACE if recipe.name == DEEP else 1),
            )
            for is_matrix in (True, False)
            if (own := [each for each in module.parameters() if (each.ndim > 1) == is_matrix])
        ]
        self._optimiser = torch.optim.AdamW(groups, fused=True)
        self._scaler = torch.GradScaler(machine.device.type, enabled=machine.precision == torch.float16)

    def run(
        self,
        validation: Part,
        judge: Callable[[Scores], F1],
        seed: int,
        checkpoint: Path,
        progress: Progress,
        report: Callable[[list[Epoch]], object],
    ) -> None:
        """It goes on from the checkpoint, if there is one, to the result that it would have had anyway."""
        self._resume(checkpoint)
        epochs = self.recipe.epochs
        while (done := len(self.history)) < epochs and not self._has_stalled:
            report(self.history)
            own = stretch_of(progress, done / epochs, (done + 1) / epochs)
            epoch: Epoch = {"epoch": done + 1, "loss": self._epoch(done, seed, stretch_of(own, 0, 0.95))}
            if len(validation.windows):
                logits = self.machine.logits(self.network, validation.windows, stretch_of(own, 0.95, 1))
                total = float(self.loss.total(logits, validation.truth, validation.known))
                micro, macro = judge(self.loss.probabilities(logits))
                epoch |= {"macro_f1": macro, "micro_f1": micro}
                epoch["validation_loss"] = total / self.loss.count(validation.known)
            if not all(map(math.isfinite, epoch.values())):
                raise Diverged
            self.history.append(epoch)
            if self.recipe.patience and self.best_epoch == len(self.history):
                self._best = {key: each.cpu().clone() for key, each in self.network.state_dict().items()}
            if len(self.history) < epochs:
                self._save(checkpoint)
        if self._best:
            self.network.load_state_dict(self._best)
        self.history[self.best_epoch - 1]["is_kept"] = True
        report(self.history)

    def step(self, rows: Rows, rate: float) -> float:
        """Gradients add up over the portions, so their size does not change what is learnt."""
        part, count = self.part, self.loss.count(self.part.known[rows])

        def learn(portions: list[Rows]) -> float:
            self._optimiser.zero_grad()
            mean = 0.0
            for own in portions:
                logits = self.machine.forward(self.network, part.windows, own)
                loss = self.loss.total(logits, part.truth[own], part.known[own]) / count
                self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
                mean += loss.item()
            return mean

        self.network.train()
        mean = self.machine.within_memory(part.windows, rows, learn)
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["pace"]
        self._scaler.unscale_(self._optimiser)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT, foreach=True)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        return mean

    @property
    def best_epoch(self) -> int:
        """The one whose weights are kept. While F1 is level, as it often is at first, the loss decides."""
        if not self.recipe.patience or not self.history or "macro_f1" not in self.history[0]:
            return len(self.history)
        return int(max(self.history, key=lambda each: (each["macro_f1"], -each["validation_loss"]))["epoch"])

    @property
    def _has_stalled(self) -> bool:
        return 0 < self.recipe.patience <= len(self.history) - self.best_epoch

    def _epoch(self, done: int, seed: int, progress: Progress) -> float:
        chance = np.random.default_rng([seed, done])
        torch.manual_seed(int(chance.integers(2**62)))
        batches, total = self.part.windows.batches(self.recipe.batch_size, chance), 0.0
        steps = self.recipe.epochs * len(batches)
        warming = round(self.recipe.warmup * steps)
        for place, rows in enumerate(batches):
            progress(place / len(batches))
            at = done * len(batches) + place
            share = (at + 1) / warming if at < warming else (steps - at) / (steps - warming)
            total += len(rows) * self.step(rows, share * self.recipe.learning_rate)
        return total / len(self.part.windows)

    def _save(self, checkpoint: Path) -> None:
        parts = {"network": self.network.state_dict(), "best": self._best}
        parts |= {str(place): own for place, own in self._optimiser.state_dict()["state"].items()}
        tensors = {f"{part}/{key}": each.contiguous() for part in parts for key, each in parts[part].items()}
        notes = {"history": self.history, "scaler": self._scaler.state_dict()}
        draft = checkpoint.with_suffix(".part")
        save_file(tensors, draft, {"notes": json.dumps(notes)})
        draft.replace(checkpoint)

    def _resume(self, checkpoint: Path) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(checkpoint, "pt") as stored:
                notes = json.loads(stored.metadata()["notes"])
                for name in stored.keys():  # noqa: SIM118  # it is no dict
                    part, _slash, key = name.partition("/")
                    parts.setdefault(part, {})[key] = stored.get_tensor(name).clone()
        except (FileNotFoundError, SafetensorError):  # none yet, or one that a power cut damaged
            return
        self.history, self._best = notes["history"], parts.pop("best", {})
        self.network.load_state_dict(parts.pop("network"))
        state = {int(place): own for place, own in parts.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})
        if notes["scaler"]:
            self._scaler.load_state_dict(notes["scaler"])
