"""A recipe's version is a quick one, with the recipe's predictions laid over it.

The quick model supplies what one fine-tuned model cannot: cross-fitted probabilities to correct shares
with, predictions for the units that were learnt from, and the space in which the queue is ranked.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modeling.learners.task import Prediction
from modeling.predictions import blank
from modeling.training import Draft


def lay_over(
    records: NDArray, rows: NDArray, columns: slice, own: Prediction, is_crossed: bool = False
) -> None:
    """`is_crossed` is for a model that learnt from none of the project's answers."""
    for name in "probabilities", "chosen", *["crossed"] * is_crossed:
        records[name][rows, columns] = own.chosen if name == "chosen" else own.probabilities


@dataclass(frozen=True)
class Listed:
    """Predictions that are given, for some dimensions of these rising ids."""

    unit_ids: NDArray[np.int64]
    by_index: dict[int, Prediction]
    is_crossed: bool

    def over(self, draft: Draft, batches: Iterator[NDArray]) -> Iterator[NDArray]:
        for records in batches:
            rows = np.flatnonzero(is_listed := np.isin(records["unit"], self.unit_ids))
            places = np.searchsorted(self.unit_ids, records["unit"][rows])
            for index, given in self.by_index.items():
                lay_over(records, rows, draft.reading.columns(index), given.rows(places), self.is_crossed)
            blank(records, ~is_listed)
            yield records


def take_over(draft: Draft, index: int, scored: tuple[dict[str, Any], dict[str, Any]] | None) -> None:
    """The dimension is the recipe's, and so are its scores, if it has any."""
    version, dimension = draft.version, draft.reading.trees[index].dimension
    version.data["covered"] = [*version.data.get("covered", []), index]
    version.data["unanswered"] = [pk for pk in version.data["unanswered"] if pk != dimension.pk]
    version.scores = [each for each in version.scores if each["dimension"] != dimension.pk]
    version.details.pop(str(dimension.pk), None)
    if scored:
        version.scores = sorted([*version.scores, scored[0]], key=lambda each: each["dimension"])
        version.details[str(dimension.pk)] = scored[1]
