"""Finding the documents that the rows of a table of metadata are about."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from annotation.corpus.models import Unit
from annotation.corpus.readers import SUFFIXES
from annotation.corpus.text import fold
from annotation.exchange.lines import refuse_row
from annotation.exchange.reading import Reading, Row
from policyhub.core.errors import Refusal
from policyhub.core.models import Project

MAX_FOLDERS = 8  # of a path, counted from its end
# The columns of the list of documents that are worked out, or that name the document.
_NOT_METADATA = ("file", "document", "document_number", "document_state", "document_reason", "document_units")

Name = tuple[str, str]  # its kind, and the folded name
Index = dict[Name, set[str]]  # the keys of whole-document units


class Directory:
    """The documents of this import go before those that the project has."""

    def __init__(self, project: Project, brought: Iterable[Row]) -> None:
        self._project = project
        self._brought = _index(
            (row.key, row.fields.get("file", ""), row.fields.get("title", "")) for row in brought
        )

    @cached_property
    def _stored(self) -> Index:
        wholes = Unit.objects.standing().filter(project=self._project, is_whole=True)
        rows = wholes.values_list("key", "document__original__name", "document__title", "document__sketch")
        return _index(
            (key, "" if sketch is None else file, title) for key, file, title, sketch in rows.iterator()
        )

    def match(self, reading: Reading) -> list[int]:
        """Give each row its document's key, and drop the others, whose numbers are returned."""
        rows: dict[str, Row] = {}
        unmatched = []
        for row in reading.rows:
            if not (key := self._find(row)):
                unmatched.append(row.number)
            elif rows.setdefault(key, row) is not row:
                raise refuse_row(row.number, _("row %d describes the same document.") % rows[key].number)
            row.key = key
            row.fields = {name: value for name, value in row.fields.items() if name not in _NOT_METADATA}
        if not rows:
            raise Refusal(
                _(
                    "No row names a document by its file name, title or id. If the table holds texts, "
                    "say which column has them (--column NAME=text)."
                )
            )
        reading.rows = list(rows.values())
        return unmatched

    def _find(self, row: Row) -> str:
        file = row.fields.get("file", "")
        # A column of file names often holds titles. A title alone must not rescue a wrong file name.
        title = file or row.fields.get("title", "")
        names = [*_file_names(file), ("id", row.key), ("title", fold(title)), ("stem", fold(title))]
        for in_import in True, False:
            for name in names:
                if keys := (self._brought if in_import else self._stored).get(name):
                    return next(iter(keys)) if len(keys) == 1 else ""
        return ""


def _index(documents: Iterable[tuple[str, str, str]]) -> Index:
    index: Index = defaultdict(set)
    for key, file, title in documents:
        for name in ("id", key), *_file_names(file), ("title", fold(title)):
            if name[1]:
                index[name].add(key)
    return index


def _file_names(file: str) -> Iterator[Name]:
    """The most exact first: with its folders, without them, then without its suffix."""
    path = PurePosixPath(fold(file).replace("\\", "/"))
    parts = path.parts[-MAX_FOLDERS:]
    yield from (("file", "/".join(parts[first:])) for first in range(len(parts)))
    yield "stem", path.stem if path.suffix in SUFFIXES else path.name
