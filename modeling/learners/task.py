"""What a learner is given about one dimension, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Task:
    """Arrays have a row for each training unit and a column for each label, parents included."""

    multi_label: bool
    within: NDArray[np.bool_]  # [j, k]: label j is label k, or lies under it
    chosen: NDArray[np.bool_]
    judged: NDArray[np.bool_]

    @cached_property
    def carried(self) -> NDArray[np.bool_]:
        return with_parents(self.chosen, self.within)

    def rows(self, selection: NDArray) -> "Task":
        return Task(self.multi_label, self.within, self.chosen[selection], self.judged[selection])


class Prediction(NamedTuple):
    probabilities: NDArray[np.float32]  # that a unit carries the label, or one under it
    chosen: NDArray[np.bool_]
    alternatives: NDArray[
        np.float32
    ]  # probabilities of the answers that the model weighed against each other


def with_parents(chosen: NDArray[np.bool_], within: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return chosen.astype(np.float32) @ within.astype(np.float32) > 0
