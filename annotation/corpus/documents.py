"""Turning rows of text into documents and units."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Max

from annotation.corpus.models import STANDARD_FIELDS, Document, Import, Unit
from annotation.corpus.segmenter import find_title, split_at_headings
from policyhub.core.database import chunks, insert_rows, writing

DOCUMENT_FIELDS = STANDARD_FIELDS[1:]
BETWEEN_ROWS = "\n\n"


@dataclass(slots=True)
class Text:
    """A passage of a document or, with `split`, a whole document that is to be split."""

    key: str
    text: str
    fields: dict[str, str]
    headings: list[str]
    split: bool
    original_id: int


@dataclass(slots=True)
class _Draft:
    """A document that this import makes or adds to."""

    values: dict[str, Any]
    id: int | None = None
    passages: int = 0
    length: int = 0
    parts: list[str] = field(default_factory=list)


class DocumentWriter:
    """Writes an import's texts in their order, a batch at a time. `finish` completes the documents."""

    def __init__(self, batch: Import, texts: Sequence[Text]) -> None:
        self.batch = batch
        self.last_number = batch.project.documents.aggregate(last=Max("number"))["last"] or 0
        self.replaced_unit_ids: list[int] = []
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
        unwritten = list({id(draft): draft for draft in drafts if draft.id is None}.values())
        for draft, pk in zip(unwritten, self._insert(Document, [d.values for d in unwritten]), strict=True):
            draft.id = pk
        self._insert(Unit, [row for pair in zip(texts, drafts, strict=True) for row in _unit_rows(*pair)])

    def finish(self, group_keys: Iterable[str]) -> None:
        """Write the whole-document units of grouped rows, once all their rows are written."""
        rows = []
        for key in group_keys:
            draft = self._grouped[key]
            rows.append(_unit_row(draft, f"{key}#whole", BETWEEN_ROWS.join(draft.parts), is_whole=True))
        self._insert(Unit, rows)

    def _insert(self, model: type[Document | Unit], rows: list[dict[str, Any]]) -> list[int]:
        with writing():
            return insert_rows(model, rows, project_id=self.batch.project_id, batch_id=self.batch.pk)

    def _earlier_documents(self) -> Iterator[tuple[str, _Draft]]:
        """Rows for a document that exists go to its end, which leaves every earlier span true."""
        for keys in chunks(self._groups, 500):
            documents = self.batch.project.documents.filter(key__in=keys)
            wholes = Unit.objects.current().filter(document__in=documents, is_whole=True)
            for whole in wholes.select_related("document").order_by("pk"):
                document = whole.document
                numbers = document.units.filter(is_whole=False).values_list("number", flat=True)
                values = {name: getattr(document, name) for name in ("number", "fields", *DOCUMENT_FIELDS)}
                last_place = max((int(number.split("-")[1]) for number in numbers), default=0)
                self.replaced_unit_ids.append(whole.pk)
                yield document.key, _Draft(values, document.pk, last_place, len(whole.text), [whole.text])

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
        if first.split and not standard["title"]:  # a title line is in none of the passages
            standard["title"] = find_title(first.text)
        identity = {"number": self.last_number, "key": first.fields.get("document", "")}
        return _Draft({**identity, "original_id": first.original_id, "fields": shared or None, **standard})


def _group_of(text: Text) -> str:
    return "" if text.split else text.fields.get("document", "")


def _unit_rows(text: Text, draft: _Draft) -> Iterator[dict[str, Any]]:
    if text.split:
        yield _unit_row(draft, text.key, text.text, is_whole=True)
        for passage in split_at_headings(text.text):
            place = "-".join(map(str, passage.place))
            words = text.text[passage.start : passage.end]
            yield _unit_row(draft, f"{text.key}#{place}", words, place, passage.start, passage.headings)
    elif _group_of(text):
        start = draft.length + len(BETWEEN_ROWS) if draft.parts else 0
        draft.parts.append(text.text)
        draft.length, draft.passages = start + len(text.text), draft.passages + 1
        row = _unit_row(draft, text.key, text.text, str(draft.passages), start, text.headings)
        yield row | {"fields": _differences(text, draft) or None}
    else:
        yield _unit_row(draft, text.key, text.text, headings=text.headings, is_whole=True) | {
            "is_passage": True
        }


def _unit_row(
    draft: _Draft,
    key: str,
    text: str,
    place: str = "",
    start: int = 0,
    headings: Sequence[str] = (),
    is_whole: bool = False,
) -> dict[str, Any]:
    number = draft.values["number"]
    return {
        "document_id": draft.id,
        "key": key,
        "number": f"{number}-{place}" if place else str(number),
        "is_passage": not is_whole,
        "is_whole": is_whole,
        "start": start,
        "text": text,
        "headings": list(headings) or None,
        "fields": None,
    }


def _differences(text: Text, draft: _Draft) -> dict[str, str]:
    shared = draft.values["fields"] or {}
    inherited = shared | {name: draft.values[name] for name in DOCUMENT_FIELDS}
    own = dict.fromkeys(shared, "") | text.fields
    return {name: value for name, value in own.items() if name != "document" and inherited.get(name) != value}
