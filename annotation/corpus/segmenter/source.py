"""What a reader hands to the segmenter: a document's lines, and what stood around them."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple


class Aside(StrEnum):
    """Why some text is in no unit."""

    NAVIGATION = "navigation"  # a web page's menus, footers and hidden copies
    RUNNING = "running"  # running headers and footers, and page numbers
    DATABASE = "database"  # a legal database's citation lines and footers
    FIELDS = "fields"  # a box of metadata
    NOTES = "notes"  # footnotes and comments
    UNREAD = "unread"  # says which pages are pictures
    TITLE = "title"  # the title, with the masthead and number around it
    CONTENTS = "contents"
    COVER = "cover"  # a notice that only hands over its enclosure
    SIGNATURE = "signature"  # issuers and date, and the distribution list after them
    LIST = "list"  # an annex that only lists names or files, or an empty form


class Line(NamedTuple):
    """A paragraph or a table's row, with no line break in it. In plain text, it is a line as typed."""

    text: str
    level: int | None = None  # the format marks it as a heading: 1 is the outermost
    in_table: bool = False  # a row of data, its cells joined by tabs


class Removed(NamedTuple):
    kind: Aside
    text: str


@dataclass(frozen=True)
class Source:
    """Texts are in NFC. `stated` holds the file's labelled fields under their own labels, as 发文字号."""

    lines: list[Line]
    removed: list[Removed] = field(default_factory=list)
    stated: dict[str, str] = field(default_factory=dict)
    titles: list[str] = field(default_factory=list)  # what the format offers as a title, the best first

    @classmethod
    def of(cls, text: str) -> "Source":
        return cls([Line(line) for line in text.split("\n")])

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)
