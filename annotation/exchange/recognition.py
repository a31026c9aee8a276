"""Which rows of an import are new, and what the known ones add to their units."""

from collections.abc import Iterable
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotation.corpus import metadata
from annotation.corpus.documents import Text
from annotation.corpus.models import Original, Unit
from annotation.exchange.lines import refuse_row
from annotation.exchange.reading import Reading, Row, refusals_naming
from policyhub.core.database import chunks
from policyhub.core.models import Project


class Known(NamedTuple):
    id: int | None  # None for a unit that this import brings
    text: str
    is_passage: bool
    is_whole: bool
    fields: dict[str, str]


class Recogniser:
    def __init__(self, project: Project, split: bool, labels_documents: bool) -> None:
        self._units = Unit.objects.current().filter(project=project)
        self._split = split
        self._labels_documents = labels_documents
        self._known: dict[str, Known] = {}
        self._labels: dict[tuple[str, str, str], str] = {}
        self.new_texts: list[Text] = []
        self.known_rows = 0
        self.differing_rows = 0
        self.missing_fields: dict[int, dict[str, str]] = {}  # by unit id

    def take(self, original: Original, reading: Reading) -> None:
        self._look_up(reading.rows)
        # Without ids, the same texts with other metadata are another file's rows.
        if not reading.is_document and any(map(self._differs, reading.rows_without_id)):
            reading.key_by_metadata_too()
            self._look_up(reading.rows_without_id)
        split = self._split or reading.is_document
        with refusals_naming(reading.name):
            for row in reading.rows:
                if row.key not in self._known and row.text is not None:
                    is_whole = split or "document" not in row.fields
                    self._known[row.key] = Known(None, row.text, not split, is_whole, row.fields)
                    self.new_texts.append(
                        Text(row.key, row.text, row.fields, row.headings, split, original.pk)
                    )
                if cause := self._misfit(row):
                    raise refuse_row(row.number, cause % row.key[:60])
                unit = self._known[row.key]
                if unit.id and not row.coder:
                    self.known_rows += 1
                    self.differing_rows += self._differs(row)
                    if names := row.fields.keys() - unit.fields.keys() - {"document"}:
                        self.missing_fields[unit.id] = {n: v for n, v in row.fields.items() if n in names}

    def _look_up(self, rows: Iterable[Row]) -> None:
        columns = ("key", "pk", "text", "is_passage", "is_whole", *metadata.COLUMNS)
        for keys in chunks({row.key for row in rows} if self._units.exists() else (), 500):
            for key, pk, text, passage, whole, *values in self._units.filter(key__in=keys).values_list(
                *columns
            ):
                self._known[key] = Known(pk, text, passage, whole, metadata.merge(values))

    def _differs(self, row: Row) -> bool:
        fields = self._known[row.key].fields if row.key in self._known else {}
        return any(fields.get(name, value) != value for name, value in row.fields.items())

    def _misfit(self, row: Row) -> str:
        """Why the row cannot belong to the unit that has its id, with %s for the id; or nothing."""
        unit = self._known.get(row.key)
        if unit is None:
            return _("no unit has the id “%s”. Import the texts first.")
        if row.text not in (None, unit.text):
            return _("the id “%s” already belongs to another text. Give this row a new id.")
        if row.labels and self._labels_documents and not unit.is_whole:
            return _("“%s” is a passage, but the codebook labels whole documents.")
        if row.labels and not self._labels_documents and not unit.is_passage:
            return _("“%s” is a whole document, but the codebook labels passages.")
        for dimension, cell in row.labels.items():
            if self._labels.setdefault((row.key, row.coder, dimension), cell) != cell:
                return _(
                    "another file of this import gives “%s” other labels. Add a coder column, or import one."
                )
        return ""
