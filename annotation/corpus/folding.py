"""Counting each document once: an import's copies are folded into the first of their kind."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import PurePosixPath

from django.db.models import QuerySet

from annotation.corpus import copies, metadata
from annotation.corpus.description import SIGNING_FIELDS
from annotation.corpus.models import Document, Import, Unit
from annotation.corpus.segmenter import Source, describe
from policyhub.core.database import update_rows, writing


class Folder:
    """Works on an import that is still hidden, before its units have items."""

    def __init__(self, batch: Import, spared_keys: Collection[str]) -> None:
        self._spared = spared_keys
        self._index: copies.Index[int] = copies.Index()
        self.folded = 0
        self.gained: dict[int, dict[str, str]] = {}  # what only a copy says, by the counted document's id
        sketched = batch.project.documents.read_whole().order_by("pk")
        self.new = list(_sketches(sketched.filter(batch=batch)))
        for pk, sketch in _sketches(sketched.visible().filter(copy_of=None)) if self.new else ():
            self._index.add(pk, sketch)

    def fold(self, new: Iterable[tuple[int, list[int]]]) -> None:
        found = {}
        read = cache(_read)  # for these few alone, as it holds whole texts
        for pk, sketch in new:
            candidates = (
                other for other in self._index.candidates(sketch) if read(pk).key not in self._spared
            )
            if first := next((other for other in candidates if _is_copy(read(pk), read(other))), 0):
                self._pass_on(read(pk).fields, read(first).fields, first)
                found[pk] = {"state": Document.State.COPY.value, "copy_of_id": first}
            else:
                self._index.add(pk, sketch)
        if found:
            with writing():
                update_rows(Document, found)
                Unit.objects.filter(document__in=found).update(retired=True)
        self.folded += len(found)

    def _pass_on(self, given: dict[str, str], known: dict[str, str], first: int) -> None:
        """A bare enclosure may come before the signed notice that holds it."""
        if missing := {name: given[name] for name in SIGNING_FIELDS if name in given and name not in known}:
            self.gained[first] = missing | self.gained.get(first, {})


@dataclass
class _Paper:
    key: str
    text: str
    fields: dict[str, str]

    @cached_property
    def signed_fields(self) -> dict[str, str]:
        return self.fields | {"signed": describe(Source.of(self.text)).date}


def _is_copy(one: _Paper, other: _Paper) -> bool:
    if one.text == other.text:  # so their dates of signing need not be read
        return copies.is_copy(one.text, one.fields, other.text, other.fields)
    return copies.is_copy(one.text, one.signed_fields, other.text, other.signed_fields)


def _sketches(documents: QuerySet[Document]) -> Iterator[tuple[int, list[int]]]:
    return ((pk, sketch or []) for pk, sketch in documents.values_list("pk", "sketch").iterator())


def _read(document_id: int) -> _Paper:
    wholes = Unit.objects.filter(document=document_id, is_whole=True, replaced=False)
    key, text, *values = wholes.values_list("key", "text", *metadata.COLUMNS)[0]
    fields = metadata.merge(values)
    if fields.get("title") == PurePosixPath(fields.get("file", "")).stem:  # it stands in for a missing title
        del fields["title"]
    return _Paper(key, text, fields)
