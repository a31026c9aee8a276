"""Turning rows of text into documents and units."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Max

from annotation.corpus.copies import sketch_of
from annotation.corpus.models import DOCUMENT_FIELDS, READ, STANDARD_FIELDS, Document, Import, Unit
from annotation.corpus.pieces import Piece, insert_units, marks_of, pieces_of
from annotation.corpus.segmenter import Source
from policyhub.core.database import chunks, insert_rows, writing

BETWEEN_ROWS = "\n\n"
_FIRST_PLACE = re.compile(r"-(\d+)")


@dataclass(slots=True)
class Text:
    """A passage of a document or, with a `source`, a whole document that is to be split."""

    key: str
    text: str
    fields: dict[str, str]
    headings: list[str]
    source: Source | None
    original_id: int
    given: set[str] = field(default_factory=set)  # of a document's fields, those that a table gave


@dataclass(slots=True)
class _Draft:
    """A document that this import makes or adds to."""

    values: dict[str, Any]
    id: int | None = None
    passages: int = 0
    length: int = 0
    parts: list[str] = field(default_factory=list)
    counted: bool = True


class DocumentWriter:
    """Writes an import's texts in their order, a batch at a time. `finish` completes the documents."""

    def __init__(self, batch: Import, texts: Sequence[Text], method: str) -> None:
        self.batch = batch
        self.method = method
        self.last_number = batch.project.documents.aggregate(last=Max("number"))["last"] or 0
        self.replaced_unit_ids: list[int] = []
        self._position = 0
        self._groups: dict[str, list[Text]] = {}
        for text in texts:
            if key := _group_of(text):
                self._groups.setdefault(key, []).append(text)
        self._grouped = dict(self._earlier_documents())

    @property
    def group_keys(self) -> list[str]:
        return list(self._groups)

    def write(self, texts: Sequence[Text]) -> None:
        drafts = [self._draft_for(text) for text in texts]
        self._insert(
            [(draft, list(self._unit_rows(text, draft))) for text, draft in zip(texts, drafts, strict=True)]
        )

    def finish(self, group_keys: Iterable[str]) -> None:
        """Write the whole-document units of grouped rows, once all their rows are written."""
        drafts = {key: self._grouped[key] for key in group_keys}
        self._insert(
            [
                (draft, [whole_row(f"{key}#whole", draft.values["number"], BETWEEN_ROWS.join(draft.parts))])
                for key, draft in drafts.items()
            ]
        )

    def _insert(self, units: list[tuple[_Draft, list[dict[str, Any]]]]) -> None:
        shared = {"project_id": self.batch.project_id, "batch_id": self.batch.pk}
        unwritten = list({id(draft): draft for draft, _rows in units if draft.id is None}.values())
        ids = insert_rows(Document, [draft.values for draft in unwritten], **shared)
        for draft, pk in zip(unwritten, ids, strict=True):
            draft.id = pk
        all_rows = []
        for draft, rows in units:
            self._position += 1
            for row in rows:
                retired = bool(row["aside"]) or not draft.counted
                row.update(document_id=draft.id, position=self._position, retired=retired)
            all_rows += rows
        for chunk in chunks(all_rows, max(500, len(units))):
            with writing():
                insert_units(chunk, **shared)

    def _earlier_documents(self) -> Iterator[tuple[str, _Draft]]:
        """Rows for a document that exists go to its end, which leaves every earlier span true."""
        for keys in chunks(self._groups, 500):
            documents = self.batch.project.documents.filter(key__in=keys)
            wholes = Unit.objects.standing().filter(document__in=documents, is_whole=True)
            for whole in wholes.select_related("document").order_by("pk"):
                document = whole.document
                numbers = document.units.values_list("number", flat=True)
                values = {name: getattr(document, name) for name in ("number", "fields", *DOCUMENT_FIELDS)}
                places = (int(match[1]) for match in map(_FIRST_PLACE.search, numbers) if match)
                self.replaced_unit_ids.append(whole.pk)
                counted = document.state == Document.State.COUNTED
                draft = _Draft(
                    values, document.pk, max(places, default=0), len(whole.text), [whole.text], counted
                )
                yield document.key, draft

    def _draft_for(self, text: Text) -> _Draft:
        key = _group_of(text)
        if not key:
            return self._new_draft([text])
        if key not in self._grouped:
            self._grouped[key] = self._new_draft(self._groups[key])
        return self._grouped[key]

    def _new_draft(self, texts: list[Text]) -> _Draft:
        """A standard field is the first one given; one of the user's own, only if all rows share it."""
        first = texts[0]
        self.last_number += 1
        standard = {
            name: first.fields.get(name) or next((t.fields[name] for t in texts if name in t.fields), "")
            for name in DOCUMENT_FIELDS
        }
        shared = {
            name: value
            for name, value in first.fields.items()
            if name not in STANDARD_FIELDS and all(text.fields.get(name) == value for text in texts)
        }
        return _Draft(
            {
                "number": self.last_number,
                "key": first.fields.get("document", ""),
                "original_id": first.original_id,
                "sketch": first.source and sketch_of(first.source.text),
                "marks": (first.source and marks_of(first.source)) or None,
                "origins": first.source and {name: READ for name in first.fields if name not in first.given},
                "fields": shared or None,
                **standard,
            }
        )

    def _unit_rows(self, text: Text, draft: _Draft) -> Iterator[dict[str, Any]]:
        number = draft.values["number"]
        if text.source:
            yield whole_row(text.key, number, text.source.text)
            yield from (piece.row(text.key, number) for piece in pieces_of(text.source, self.method))
        elif _group_of(text):
            start = draft.length + len(BETWEEN_ROWS) if draft.parts else 0
            draft.parts.append(text.text)
            draft.length, draft.passages = start + len(text.text), draft.passages + 1
            row = Piece(str(draft.passages), start, text.text, text.headings).row("", number)
            yield row | {"key": text.key, "fields": _differences(text, draft) or None}
        else:
            row = whole_row(text.key, number, text.text)
            row["is_passage"], row["headings"] = True, text.headings or None
            yield row


def whole_row(key: str, number: int, text: str) -> dict[str, Any]:
    row = Piece("", 0, text).row(key, number)
    row.update(key=key, number=str(number), is_passage=False, is_whole=True)
    return row


def _group_of(text: Text) -> str:
    return "" if text.source else text.fields.get("document", "")


def _differences(text: Text, draft: _Draft) -> dict[str, str]:
    shared = draft.values["fields"] or {}
    inherited = shared | {name: draft.values[name] for name in DOCUMENT_FIELDS}
    own = dict.fromkeys(shared, "") | text.fields
    return {name: value for name, value in own.items() if name != "document" and inherited.get(name) != value}
