"""Which rows of an import are new, and what the known ones add to their units."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotation.corpus import metadata
from annotation.corpus.description import tidy_issuers
from annotation.corpus.documents import Text
from annotation.corpus.models import READ, VISIBLE, Original, Unit
from annotation.corpus.readers import read_text
from annotation.exchange.lines import refusals_naming, refuse_row
from annotation.exchange.reading import Reading, Row
from policyhub.core.database import chunks
from policyhub.core.models import Project


class Known(NamedTuple):
    id: int | None  # None for a unit that this import brings
    text: str
    is_passage: bool
    is_whole: bool
    fields: dict[str, str]
    document_id: int | None = None
    origins: Mapping[str, str] = {}


class Recogniser:
    def __init__(self, project: Project, split: bool, labels_documents: bool) -> None:
        # Units that no longer count stay known, or importing again would bring them back.
        self._units = Unit.objects.filter(project=project, batch__state__in=VISIBLE)
        self._split = split
        self._labels_documents = labels_documents
        self._known: dict[str, Known] = {}
        self._labels: dict[tuple[str, str, str], str] = {}
        self._files_by_key: Counter[str] = Counter()
        self.new_texts: dict[str, Text] = {}  # by key
        self.counts: Counter[str] = Counter()
        self.missing_fields: dict[int, dict[str, str]] = {}  # by unit id
        self.changed_fields: dict[int, dict[str, str]] = {}  # by document id

    def take(self, original: Original, reading: Reading) -> None:
        if reading.is_document:
            self._take_document(original, reading.rows[0])
            return
        self._look_up(reading.rows)
        # Without ids, the same texts with other metadata are another file's rows.
        if any(map(self._differs, reading.rows_without_id)):
            reading.key_by_metadata_too()
            self._look_up(reading.rows_without_id)
        with refusals_naming(reading.name):
            for row in reading.rows:
                if row.key not in self._known and row.text is not None and not row.stamp:
                    self._add(original, row, self._split)
                if cause := self._misfit(row):
                    raise refuse_row(row.number, cause % row.key[:60])
                if not (row.coder or row.stamp):
                    self._take_fields(row, overwrite=reading.describes)

    def _take_fields(self, row: Row, overwrite: bool) -> None:
        """A known row fills in what is missing, and corrects what was only read from the text."""
        unit = self._known[row.key]
        if unit.id is None or unit.document_id is None:
            return
        corrections = row.fields
        if not overwrite:
            self.counts.update(known=1, differing=self._differs(row))
            if names := row.fields.keys() - unit.fields.keys() - unit.origins.keys() - {"document"}:
                self.missing_fields[unit.id] = {n: v for n, v in row.fields.items() if n in names}
            corrections = {
                n: v for n, v in row.fields.items() if unit.is_whole and unit.origins.get(n) == READ
            }
        if changes := {name: value for name, value in corrections.items() if unit.fields.get(name) != value}:
            self.changed_fields.setdefault(unit.document_id, {}).update(changes)

    def _take_document(self, original: Original, row: Row) -> None:
        """A file is known by its bytes, however it was read then, or else by its text."""
        row.key = self._keys_by_digest.get(original.digest, row.key)
        self._files_by_key[row.key] += 1
        if (occurrence := self._files_by_key[row.key]) > 1:  # it is stored too, and folded as a copy
            row.key += f"-copy{occurrence}"
        self._look_up([row])
        if row.key in self._known:
            self.counts["known_files"] += 1
        else:
            self._add(original, row, split=True)

    @cached_property
    def _keys_by_digest(self) -> dict[str, str]:
        wholes = self._units.filter(is_whole=True, document__sketch__isnull=False).order_by("-pk")
        return dict(wholes.values_list("document__original__digest", "key"))

    @cached_property
    def _has_units(self) -> bool:
        return self._units.exists()

    def _add(self, original: Original, row: Row, split: bool) -> None:
        text = row.text or ""
        self._known[row.key] = Known(None, text, not split, split or "document" not in row.fields, row.fields)
        self.new_texts[row.key] = Text(row.key, text, row.fields, row.headings, row.source, original.pk)

    def _look_up(self, rows: Iterable[Row]) -> None:
        columns = ("key", "pk", "text", "is_passage", "is_whole", "document", "document__origins")
        for keys in chunks({row.key for row in rows} if self._has_units else (), 500):
            units = (
                self._units.filter(key__in=keys)
                .order_by("-replaced", "pk")
                .values_list(*columns, *metadata.COLUMNS)
            )
            for key, pk, text, passage, whole, document_id, origins, *values in units:
                fields = metadata.merge(values)
                passage = passage or (
                    key in self._known and self._known[key].is_passage
                )  # until it was split
                self._known[key] = Known(pk, text, passage, whole, fields, document_id, origins or {})

    def _differs(self, row: Row) -> bool:
        """From what a table gave before. Values that were read or edited since then tell nothing."""
        unit = self._known.get(row.key)
        return unit is not None and any(
            stored != value and not (name == "issuer" and stored == tidy_issuers(value))
            for name, value in row.fields.items()
            if name not in unit.origins and (stored := unit.fields.get(name))
        )

    def _misfit(self, row: Row) -> str:
        """Why the row cannot belong to the unit that has its id, with %s for the id; or nothing."""
        unit = self._known.get(row.key)
        if row.stamp and (unit is None or row.text not in (None, unit.text)):
            return _(
                "the id “%s” and the text no longer belong together. Undo the change to them, "
                "and sort only whole rows."
            )
        if unit is None:
            return _("no unit has the id “%s”. Import the texts first.")
        if row.text not in (None, unit.text) and not (unit.is_whole and _reads_as(row.text, unit.text)):
            return _("the id “%s” already belongs to another text. Give this row a new id.")
        if row.labels and self._labels_documents and not unit.is_whole:
            return _("“%s” is a passage, but the codebook labels whole documents.")
        if row.labels and not self._labels_documents and not unit.is_passage:
            return _("“%s” is a whole document, but the codebook labels passages.")
        for dimension, cell in () if row.stamp else row.labels.items():
            if self._labels.setdefault((row.key, row.coder, dimension), cell) != cell:
                return _(
                    "another file of this import gives “%s” other labels. Add a coder column, or import one."
                )
        return ""


def _reads_as(text: str | None, stored: str) -> bool:
    """A document that was split is stored without a database's citation lines."""
    return text is not None and read_text(text).text == stored
