"""A model version's predictions for all units: one plain array file, in the order of the unit ids."""

from collections.abc import Sequence

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotation.codebooks.scheme import Tree
from modeling.models import ModelVersion
from policyhub.core.errors import Refusal


def record_type(label_count: int) -> np.dtype:
    return np.dtype(
        [("unit", "<i8"), ("probabilities", "<f4", (label_count,)), ("chosen", "?", (label_count,))]
    )


def within(tree: Tree) -> NDArray[np.bool_]:
    """[j, k]: label j is label k, or lies under it."""
    matrix = np.zeros((len(tree.nodes), len(tree.nodes)), dtype=bool)
    for index, node in enumerate(tree.nodes):
        matrix[index, [tree.position[pk] for pk in node.lineage]] = True
    return matrix


class Predictions:
    def __init__(self, version: ModelVersion) -> None:
        self._revision = version.revision
        self._columns = {label_id: column for column, label_id in enumerate(version.label_ids)}
        try:
            self._records = np.load(version.predictions_path, mmap_mode="r", allow_pickle=False)
            self._unit_ids = np.array(self._records["unit"])
        except (OSError, ValueError, EOFError) as error:
            message = _("The predictions of model %d are missing or damaged. Train the model again.")
            raise Refusal(message % version.number) from error

    def of(
        self, tree: Tree, unit_ids: Sequence[int] | NDArray
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Probabilities and chosen labels, with a column for each label of the tree.

        The probability is NaN for a unit or a label that the model did not know, or knew as something else.
        """
        rows = np.searchsorted(self._unit_ids, unit_ids).clip(max=len(self._unit_ids) - 1)
        columns = np.array([self._columns.get(node.label.pk, -1) for node in tree.nodes])
        unchanged = [node.label.regrouped_at <= self._revision for node in tree.nodes]
        known = np.outer(self._unit_ids[rows] == unit_ids, (columns >= 0) & unchanged)
        records = self._records[rows]
        probabilities = np.where(known, records["probabilities"][:, columns], np.float32("nan"))
        return probabilities, records["chosen"][:, columns] & known
