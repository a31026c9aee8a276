"""The losses, summed over what was judged."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from modeling.learners.task import Flags, Scores


@dataclass(frozen=True)
class Loss:
    kind: str  # softmax, bce or focal
    gamma: float = 2.0
    weights: Scores | None = None  # of each label's positive cells
    smoothing: float = 0.0  # of softmax: the share of the truth that is spread over all labels

    def total(self, logits: Tensor, truth: Flags, known: Flags) -> Tensor:
        is_true, is_known = (torch.as_tensor(each, device=logits.device) for each in (truth, known))
        if self.kind == "softmax":  # a label that could not have been chosen is no rival
            logs = logits.masked_fill(~is_known, -torch.inf).log_softmax(dim=1).masked_fill(~is_known, 0)
            wanted = (1 - self.smoothing) * is_true + self.smoothing / is_known.sum(dim=1, keepdim=True)
            return -(wanted * logs).sum()
        signed = torch.where(is_true, logits, -logits)
        losses = -functional.logsigmoid(signed)
        if self.kind == "focal":
            losses = losses * torch.exp(self.gamma * functional.logsigmoid(-signed))
        if self.weights is not None:
            losses = losses * torch.where(is_true, torch.as_tensor(self.weights, device=logits.device), 1)
        return losses[is_known].sum()

    def count(self, known: Flags) -> int:
        """What the total is divided by."""
        return max(1, len(known) if self.kind == "softmax" else int(known.sum()))

    def probabilities(self, logits: Tensor) -> Scores:
        return (logits.softmax(dim=1) if self.kind == "softmax" else logits.sigmoid()).numpy()

    def first_logits(self, truth: Flags, known: Flags) -> NDArray:
        """Those that fit the labels' frequencies, so that no step is spent on learning them."""
        positive = (truth.sum(axis=0) + 0.5) * (1 if self.weights is None else self.weights)
        negative = len(truth) if self.kind == "softmax" else (known & ~truth).sum(axis=0) + 0.5
        return np.asarray(np.log(positive / negative) / (1 + self.gamma / 2 * (self.kind == "focal")))


def class_weights(counts: NDArray, power: float, most: float) -> Scores:
    """In proportion to 1 / frequency^power. The study names no scale: here the commonest label has 1."""
    return np.asarray(np.minimum((counts.max() / counts.clip(1)) ** power, most), dtype=np.float32)
