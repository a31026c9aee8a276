"""A document's text in pieces, and the rows that store them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from annotation.corpus.models import EXCLUDED, SearchText, Unit
from annotation.corpus.search import searchable
from annotation.corpus.segmenter import Aside, Line, Method, Source, split
from policyhub.core.database import insert_rows

Marks = list[tuple[int, int | None, bool]]

ASIDE_NAMES = {
    Aside.NAVIGATION: _("Menus and other parts of the web page"),
    Aside.RUNNING: _("Running headers and page numbers"),
    Aside.DATABASE: _("The database's own lines"),
    Aside.FIELDS: _("Box of metadata"),
    Aside.NOTES: _("Notes"),
    Aside.UNREAD: _("Pages that could not be read"),
    Aside.TITLE: _("Title"),
    Aside.CONTENTS: _("Contents"),
    Aside.COVER: _("Cover notice"),
    Aside.SIGNATURE: _("Signature"),
    Aside.LIST: _("List of names or files, or a form"),
    EXCLUDED: _("Excluded"),
}


class Piece(NamedTuple):
    """A passage or, with `aside`, text that is in none. `place` follows the document's number: 3-2."""

    place: str
    start: int
    text: str
    headings: Sequence[str] = ()
    aside: str = ""

    def row(self, document_key: str, document_number: int) -> dict[str, Any]:
        return {
            "key": f"{document_key}#{self.place}",
            "number": f"{document_number}-{self.place}",
            "is_passage": True,
            "is_whole": False,
            "start": self.start,
            "text": self.text,
            "headings": list(self.headings) or None,
            "fields": None,
            "aside": self.aside,
        }


def pieces_of(source: Source, method: str) -> list[Piece]:
    """All of the text in reading order, then what the reader removed, each kind in one piece."""
    text, layout = source.text, split(source, Method(method))
    passages = [
        Piece("-".join(map(str, each.place)), each.start, text[each.start : each.end], each.headings)
        for each in layout.passages
    ]
    asides = [(each.start, text[each.start : each.end], each.kind) for each in layout.asides]
    removed = defaultdict(list)
    for kind, words in source.removed:
        removed[kind].append(words)
    end = len(text)
    for kind, lines in removed.items():
        if words := "\n".join(lines).strip():
            asides.append((end + 1, words, kind))
            end += 1 + len(words)
    set_aside = [
        Piece(f"0-{place}", start, words, aside=kind.value)
        for place, (start, words, kind) in enumerate(asides, 1)
    ]
    return sorted(passages + set_aside, key=lambda piece: piece.start)


def marks_of(source: Source) -> Marks:
    """What splitting again needs of a source, besides its text."""
    return [
        (index, line.level, line.in_table)
        for index, line in enumerate(source.lines)
        if line.level is not None or line.in_table
    ]


def source_from(text: str, marks: Marks, title: str) -> Source:
    marked = {index: rest for index, *rest in marks}
    lines = [Line(line, *marked.get(index, ())) for index, line in enumerate(text.split("\n"))]
    return Source(lines, titles=[title])


def insert_units(rows: Sequence[dict[str, Any]], **shared: Any) -> list[int]:
    """The one way to make units, so that each can be found."""
    ids = insert_rows(Unit, rows, **shared)
    words = (searchable(row["text"], row["headings"] or ()) for row in rows)
    insert_rows(SearchText, [{"unit_id": pk, "words": each} for pk, each in zip(ids, words, strict=True)])
    return ids
