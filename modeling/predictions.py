"""A model version's predictions for all units: one plain array file, in the order of the unit ids."""

import weakref
from collections.abc import Iterable, Sequence

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotation.codebooks.scheme import Tree
from modeling.learners.task import Prediction
from modeling.models import ModelVersion
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing

BYTES_AT_ONCE = 2**25


def record_type(label_count: int) -> np.dtype:
    return np.dtype(
        [("unit", "<i8"), ("probabilities", "<f4", (label_count,)), ("chosen", "?", (label_count,))]
    )


def as_records(unit_ids: NDArray[np.int64], predictions: Sequence[Prediction]) -> NDArray:
    probabilities, chosen = (np.hstack(parts) for parts in zip(*predictions, strict=True))
    records = np.empty(len(unit_ids), record_type(chosen.shape[1]))
    records["unit"], records["probabilities"], records["chosen"] = unit_ids, probabilities, chosen
    return records


def write_predictions(version: ModelVersion, count: int, batches: Iterable[NDArray]) -> None:
    description = np.lib.format.dtype_to_descr(record_type(len(version.label_ids)))
    version.folder.mkdir(parents=True, exist_ok=True)
    with replacing(version.predictions_path) as stream:
        np.lib.format.write_array_header_1_0(
            stream, {"descr": description, "fortran_order": False, "shape": (count,)}
        )
        stream.writelines(records.tobytes() for records in batches)


class Predictions:
    """The file is mapped a part at a time, so memory stays bounded; and held open, in case it is pruned."""

    def __init__(self, version: ModelVersion) -> None:
        self._revision = version.revision
        self._columns = {label_id: column for column, label_id in enumerate(version.label_ids)}
        try:
            self._file = version.predictions_path.open("rb")
            weakref.finalize(self, self._file.close)
            np.lib.format.read_magic(self._file)
            (self._count,), _order, self._type = np.lib.format.read_array_header_1_0(self._file)
            self._offset, self._step = self._file.tell(), BYTES_AT_ONCE // self._type.itemsize
            starts = range(0, self._count, self._step)
            self.unit_ids = np.concatenate([np.array(self._part(start)["unit"]) for start in starts])
        except (OSError, ValueError, EOFError) as error:
            message = _("The predictions of model %d are missing or damaged. Train the model again.")
            raise Refusal(message % version.number) from error

    def records(self, unit_ids: Sequence[int] | NDArray) -> NDArray:
        """A unit that was not predicted gets another's record."""
        rows = np.searchsorted(self.unit_ids, unit_ids).clip(max=self._count - 1)
        records, parts = np.empty(len(rows), self._type), rows // self._step
        for part in np.unique(parts).tolist():
            records[parts == part] = self._part(part * self._step)[rows[parts == part] % self._step]
        return records

    def of(self, tree: Tree, unit_ids: Sequence[int] | NDArray) -> Prediction:
        """With a column for each label of the tree.

        The probability is NaN for a unit or a label that the model did not know, or knew as something else.
        """
        records = self.records(unit_ids)
        columns = np.array([self._columns.get(node.label.pk, -1) for node in tree.nodes])
        unchanged = [node.label.regrouped_at <= self._revision for node in tree.nodes]
        known = np.outer(records["unit"] == unit_ids, (columns >= 0) & unchanged)
        probabilities = np.where(known, records["probabilities"][:, columns], np.float32("nan"))
        return Prediction(probabilities, records["chosen"][:, columns] & known)

    def fits(self, tree: Tree, unit_ids: Sequence[int] | NDArray) -> NDArray[np.bool_]:
        """Whether each unit was predicted, with no label that has since gone or changed its meaning."""
        records, own = self.records(unit_ids), tree.labels.keys() & self._columns.keys()
        lost = [
            self._columns[pk]
            for pk in own
            if pk not in tree.position or tree.labels[pk].regrouped_at > self._revision
        ]
        return np.asarray((records["unit"] == unit_ids) & ~records["chosen"][:, lost].any(axis=1) & bool(own))

    def _part(self, start: int) -> NDArray:
        offset = self._offset + start * self._type.itemsize
        return np.memmap(self._file, self._type, "r", offset, min(self._step, self._count - start))
