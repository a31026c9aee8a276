"""Running a network on the device that there is, in portions that fit its memory."""

import gc
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from modeling.learners.errors import OutOfMemory, is_out_of_memory
from modeling.learners.examples import Progress, unwatched
from modeling.learners.finetuning.network import Network
from modeling.learners.finetuning.windows import Rows, Windows
from modeling.learners.pretrained import cpu_has_bfloat

Result = TypeVar("Result")


class Machine:
    def __init__(self, halvings: int = 0) -> None:
        """`halvings` are for a run that was killed: on a CPU, that is how running out of memory shows."""
        if torch.cuda.is_available():
            self.device, self.name, tokens = torch.device("cuda"), torch.cuda.get_device_name(), 32_768
            has_bfloat = torch.cuda.is_bf16_supported(including_emulation=False)
            self.precision = torch.bfloat16 if has_bfloat else torch.float16
        else:
            self.device, self.name, tokens = torch.device("cpu"), "CPU", 2048
            self.precision = torch.bfloat16 if cpu_has_bfloat() else torch.float32
        self.tokens_at_once = max(1, tokens >> halvings)

    def mixed_precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.precision, enabled=self.precision != torch.float32)

    def forward(self, network: Network, windows: Windows, rows: Rows) -> Tensor:
        with self.mixed_precision():
            logits: Tensor = network(*(each.to(self.device) for each in windows.padded(rows)))
        return logits

    def within_memory(self, windows: Windows, rows: Rows, work: Callable[[list[Rows]], Result]) -> Result:
        """Do `work` on the portions of these rows; if memory runs out, again on smaller ones."""
        while True:
            portions = list(windows.portions(rows, self.tokens_at_once))
            try:
                return work(portions)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            if len(portions) == len(rows):
                raise OutOfMemory
            largest = max(windows.counts[each].sum() * windows.widths[each[0]] for each in portions)
            self.tokens_at_once = max(1, min(self.tokens_at_once, int(largest)) // 2)
            gc.collect()
            torch.cuda.empty_cache()

    def logits(self, network: Network, windows: Windows, progress: Progress = unwatched) -> Tensor:
        logits, done = torch.zeros(len(windows), len(network.head.bias)), 0

        def fill(portions: list[Rows]) -> None:
            for rows in portions:
                logits[rows] = self.forward(network, windows, rows).cpu()

        network.eval()
        with torch.no_grad(), self.mixed_precision():  # from outside too, so that weights are cast once
            for rows in windows.portions(np.arange(len(windows)), self.tokens_at_once):
                progress(done / windows.sizes.sum())
                self.within_memory(windows, rows, fill)
                done += windows.sizes[rows].sum()
        return logits
