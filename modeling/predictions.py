"""A model version's predictions for all units: one plain array file, in the order of the unit ids."""

import weakref
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotation.codebooks.scheme import Tree
from modeling.learners.task import Prediction, Scores
from modeling.models import ModelVersion
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing

BYTES_AT_ONCE = 2**25


def record_type(label_count: int) -> np.dtype:
    """`crossed` are probabilities from a model that did not learn from the unit's document."""
    kinds = {"probabilities": "<f4", "chosen": "?", "crossed": "<f4"}
    return np.dtype([("unit", "<i8"), *((name, kind, (label_count,)) for name, kind in kinds.items())])


def as_records(
    unit_ids: NDArray[np.int64], predictions: Sequence[Prediction], crossed: Sequence[Scores]
) -> NDArray:
    probabilities, chosen = (np.hstack(parts) for parts in zip(*predictions, strict=True))
    records = np.empty(len(unit_ids), record_type(chosen.shape[1]))
    records["unit"], records["probabilities"], records["chosen"] = unit_ids, probabilities, chosen
    records["crossed"] = np.hstack(crossed)
    return records


def blank(records: NDArray, rows: NDArray | slice) -> None:
    """No prediction, and only what corrects the shares."""
    records["probabilities"][rows], records["chosen"][rows] = np.nan, False


def write_predictions(
    path: Path, labels: int, unit_ids: NDArray[np.int64], batches: Iterable[NDArray]
) -> None:
    """The batches bring a record for each of these rising ids, in any order."""
    kind = record_type(labels)
    header = {"descr": np.lib.format.dtype_to_descr(kind), "fortran_order": False, "shape": (len(unit_ids),)}
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        offset = stream.tell()
        for records in batches:
            rows, written = np.searchsorted(unit_ids, records["unit"]), memoryview(records.tobytes())
            starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
            for start, end in pairwise([*starts, len(rows)]):
                stream.seek(offset + int(rows[start]) * kind.itemsize)
                stream.write(written[start * kind.itemsize : end * kind.itemsize])


def renumber_units(path: Path, old_ids: Sequence[int], first: int) -> None:
    """In a file that nothing reads yet. The rising `old_ids` become `first` and those after it."""
    try:
        records = np.load(path, mmap_mode="r+")
        places = np.searchsorted(old_ids, records["unit"])
        if not np.array_equal(np.asarray(old_ids)[places], records["unit"]):
            raise ValueError
        records["unit"] = first + places
        records.flush()
    except (ValueError, EOFError, IndexError):  # it was damaged before, and must not pass for other units'
        records = None
        path.unlink()


class Predictions:
    """The file is mapped a part at a time, so memory stays bounded; and held open, in case it is pruned."""

    def __init__(self, version: ModelVersion) -> None:
        self._revision, self._is_listed = version.revision, version.is_listed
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

    def records(self, unit_ids: Sequence[int] | NDArray, field: str = "") -> NDArray:
        """Or one field of them. A unit that was not predicted gets another's."""
        rows = self._rows(unit_ids)
        parts = rows // self._step
        found = np.empty(len(rows), self._type[field] if field else self._type)
        for part in np.flatnonzero(np.bincount(parts)).tolist():
            mapped, wanted = self._part(part * self._step), parts == part
            found[wanted] = (mapped[field] if field else mapped)[rows[wanted] % self._step]
        return found

    def of(self, tree: Tree, unit_ids: Sequence[int] | NDArray) -> Prediction:
        return Prediction(self.values(tree, unit_ids, "probabilities"), self.values(tree, unit_ids, "chosen"))

    def values(self, tree: Tree, unit_ids: Sequence[int] | NDArray, field: str) -> NDArray:
        """With a column for each label of the tree.

        NaN, or not chosen, for a unit or a label that the model did not know, or knew as something else.
        """
        if field not in (self._type.names or ()):  # a version of release 0.1.0 has no `crossed`
            return np.full((len(unit_ids), len(tree.nodes)), np.nan, dtype=np.float32)
        values, columns = self.records(unit_ids, field), self.columns(tree)
        if not np.array_equal(columns, np.arange(values.shape[1])):
            values = values.take(columns, axis=1)
        unknown = False if field == "chosen" else np.nan
        values[~self.has_record(unit_ids)] = unknown
        values[:, columns < 0] = unknown
        return values

    def columns(self, tree: Tree) -> NDArray[np.intp]:
        """Of each label in the file, or -1."""
        labels = (node.label for node in tree.nodes)
        found = [
            self._columns.get(each.pk, -1) if each.regrouped_at <= self._revision else -1 for each in labels
        ]
        return np.array(found, dtype=np.intp)

    def has(self, unit_ids: Sequence[int] | NDArray) -> NDArray[np.bool_]:
        """A prediction. A unit that a list of predictions lacks has a record with `crossed` alone."""
        found = self.has_record(unit_ids)
        for start in range(0, len(found) * self._is_listed, self._step):
            part = slice(start, start + self._step)
            found[part] &= ~np.isnan(self.records(unit_ids[part], "probabilities")[:, 0])
        return found

    def has_record(self, unit_ids: Sequence[int] | NDArray) -> NDArray[np.bool_]:
        return np.asarray(self.unit_ids[self._rows(unit_ids)] == unit_ids)

    def fits(self, tree: Tree, unit_ids: Sequence[int] | NDArray) -> NDArray[np.bool_]:
        """Whether each unit was predicted, with no label that has since gone or changed its meaning."""
        records, own = self.records(unit_ids), tree.labels.keys() & self._columns.keys()
        lost = [
            self._columns[pk]
            for pk in own
            if pk not in tree.position or tree.labels[pk].regrouped_at > self._revision
        ]
        return np.asarray(self.has(unit_ids) & ~records["chosen"][:, lost].any(axis=1) & bool(own))

    def _rows(self, unit_ids: Sequence[int] | NDArray) -> NDArray[np.intp]:
        return np.asarray(np.searchsorted(self.unit_ids, unit_ids).clip(max=self._count - 1))

    def _part(self, start: int) -> NDArray:
        offset = self._offset + start * self._type.itemsize
        return np.memmap(self._file, self._type, "r", offset, min(self._step, self._count - start))
