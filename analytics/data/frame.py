"""The units that a codebook labels, as arrays by rising id: their documents, lengths and metadata."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Max, Q, QuerySet
from django.db.models.functions import Length
from numpy.typing import NDArray
from scipy import sparse

from analytics.data.cache import Arrays, kept, packed, unpacked
from analytics.measures.groups import Groups
from annotation.codebooks.lookup import units_of
from annotation.codebooks.models import Codebook
from annotation.corpus import metadata
from annotation.corpus.models import VISIBLE, Document, Edit, Unit
from annotation.corpus.search import value_of
from policyhub.core.database import plain_rows
from policyhub.core.models import Project

DOCUMENTS_SEEN, MANY_GROUPS = 300, 100


def numbers(values: QuerySet[Any, Any], columns: int, kind: type = np.int64) -> NDArray:
    """A `values_list` as [column, row], by its first column."""
    table = np.fromiter(plain_rows(values), dtype=np.dtype((kind, (columns,))))
    return np.ascontiguousarray(table[np.argsort(table[:, 0])].T)


def looked_up(ids: NDArray, values: NDArray, wanted: NDArray, missing: Any) -> NDArray:
    """`ids` rise."""
    if np.array_equal(ids, wanted):
        return values
    places = np.searchsorted(ids, wanted)
    is_found = np.append(ids, -1)[places] == wanted
    return np.where(is_found, np.append(values, np.zeros(1, values.dtype))[places], missing)


class Frame:
    def __init__(self, project: Project, codebook: Codebook | None) -> None:
        self.project, self.units = project, units_of(project, codebook)
        self._scope = codebook.scope if codebook else Codebook.Scope.PASSAGES
        # Every change to units or metadata is an import or an edit.
        imports = project.imports.filter(state__in=VISIBLE).order_by("pk").values_list("created_at", "state")
        edits = Edit.objects.filter(document__project=project).aggregate(Max("pk"), Max("created_at"))
        self.stamp = [list(imports), edits]
        self._grouped: dict[str, Groups] = {}
        listed = self.kept("units", self._read)
        self.unit_ids, self.document_ids = listed["unit_ids"], listed["document_ids"]
        self.documents = listed["documents"]  # each unit's place in `document_ids`
        self._has_own_fields = bool(listed["has_own_fields"])

    def __len__(self) -> int:
        return len(self.unit_ids)

    def kept(self, name: Any, read: Callable[[], Arrays], *stamp: Any) -> Arrays:
        return kept(self.project, [self._scope, name], [self.stamp, stamp], read)

    def _read(self) -> Arrays:
        listed = self.units.annotate(own=Q(fields__isnull=False)).values_list("pk", "document", "own")
        unit_ids, documents, own = numbers(listed, 3)
        document_ids, places = np.unique(documents, return_inverse=True)
        return {
            "unit_ids": unit_ids,
            "document_ids": document_ids,
            "documents": places,
            "has_own_fields": own.any(),
        }

    @cached_property
    def field_names(self) -> list[str]:
        return unpacked(
            self.kept("fields", lambda: {"names": packed(metadata.field_names(self.units))})["names"]
        )

    @cached_property
    def naming_fields(self) -> set[str]:
        """Those in which nearly each of many documents has its own value, as in a title or an address."""
        some = self.document_ids[:: max(1, len(self.document_ids) // DOCUMENTS_SEEN)].tolist()
        values = defaultdict[str, list[str]](list)
        for document in Document.objects.filter(pk__in=some).defer("sketch", "marks"):
            for name, value in metadata.of_document(document).items():
                values[name] += [value] * bool(value)
        return {name for name, own in values.items() if len(set(own)) > max(MANY_GROUPS, 0.9 * len(own))}

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        def read() -> Arrays:
            unit_ids, lengths = numbers(self.units.values_list("pk", Length("text")), 2)
            return {"lengths": looked_up(unit_ids, lengths, self.unit_ids, 0)}

        return self.kept("lengths", read)["lengths"]

    def holds(self, units: QuerySet[Unit]) -> NDArray[np.bool_]:
        """Whether each unit is among these."""
        return np.isin(self.unit_ids, numbers(units.values_list("pk"), 1)[0])

    def grouped(self, name: Any, fields: Sequence[str], names: Callable[..., Iterable[str]]) -> Groups:
        """By the groups that `names` gives for a unit's values of these fields."""

        def read() -> Arrays:
            codes, values = self._values(fields)
            return _as_arrays(Groups.of(codes, [names(*each) for each in values]))

        if repr(name) not in self._grouped:
            stored = self.kept(["groups", name], read)
            keys, ones = unpacked(stored["keys"]), np.ones(len(stored["indices"]), dtype=np.float32)
            shape = len(stored["indptr"]) - 1, len(keys)
            table = sparse.csr_array((ones, stored["indices"], stored["indptr"]), shape)
            self._grouped[repr(name)] = Groups([(key,) for key in keys], stored["codes"], table)
        return self._grouped[repr(name)]

    def _values(self, fields: Sequence[str]) -> tuple[NDArray[np.int32], list[tuple[str, ...]]]:
        """Each unit's place in the list of all values that occur."""
        places = {("",) * len(fields): 0}

        def coded(rows: QuerySet[Any], wanted: NDArray, missing: Any) -> NDArray:
            listed = rows.values_list("pk", *(value_of(rows.model, name) for name in fields))
            pairs = ((row[0], places.setdefault(row[1:], len(places))) for row in plain_rows(listed))
            table = np.fromiter(pairs, dtype=np.dtype((np.int64, 2)))
            ids, codes = table[np.argsort(table[:, 0])].T
            return looked_up(ids, codes, wanted, missing)

        documents = Document.objects.filter(batch__project=self.project)
        codes = coded(documents, self.document_ids, 0)[self.documents]
        if self._has_own_fields:
            codes = coded(self.units.filter(fields__isnull=False), self.unit_ids, codes)
        return codes.astype(np.int32), list(places)


def _as_arrays(groups: Groups) -> Arrays:
    keys = packed([key for (key,) in groups.keys])
    return {
        "keys": keys,
        "codes": groups.codes,
        "indices": groups.table.indices,
        "indptr": groups.table.indptr,
    }
