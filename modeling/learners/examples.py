"""What every recipe but the quick one learns from, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from modeling.learners.task import Prediction, Scores, Task

Progress = Callable[[float], None]


def unwatched(_news: object) -> None:
    """For callers that show no progress."""


class Text(NamedTuple):
    headings: str  # one on each line
    body: str

    def __str__(self) -> str:
        return f"{self.headings}\n{self.body}" if self.headings else self.body


@dataclass(frozen=True)
class Examples:
    """One dimension's labelled units. The test part is never among them."""

    texts: Sequence[Text]
    task: Task
    groups: NDArray[np.intp]  # held out together
    label_ids: Sequence[int]
    names: Sequence[str]  # the labels' full paths
    definitions: Sequence[str]
    terms: Sequence[str] = ()
    quick: Scores | None = None  # the quick model's held-out probabilities, for a recipe that adds them

    def rows(self, rows: NDArray[np.intp]) -> "Examples":
        texts = [self.texts[row] for row in rows]
        return replace(self, texts=texts, task=self.task.rows(rows), groups=self.groups[rows])


class Classifier(Protocol):
    def predict(
        self, texts: Sequence[Text], quick: Scores | None = None, progress: Progress = unwatched
    ) -> Prediction: ...


def stretch_of(progress: Progress, start: float, end: float) -> Progress:
    return lambda done: progress(start + (end - start) * done)
