"""A saved report's content, from which each of its files is written."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.utils.translation import gettext as _

from analytics.analyses.result import Cell, Record, Table
from analytics.charts.look import Drawing, text_width
from policyhub.core.downloads import Rows

PAGE_WIDTH = 540  # in the pixels of `text_width`
PRINTED_ROWS = 2000  # of an appendix; the workbook has all


class Figure(NamedTuple):
    title: str
    drawing: Drawing
    note: str


@dataclass(frozen=True)
class Part:
    title: str
    notes: list[str]
    figures: list[Figure]
    tables: list[Table]
    records: Callable[[], Iterable[Record]] | None = None


@dataclass(frozen=True)
class Appendix:
    title: str
    rows: Callable[[], Rows]  # the first is the header
    count: int
    printed: Callable[[list], list[str]]  # a row, short enough for a page


@dataclass(frozen=True)
class Paper:
    title: str
    byline: str
    language: str
    methods: Part
    parts: list[Part]
    appendices: list[Appendix]
    printed_appendices: list[Part]

    @property
    def printed(self) -> list[Part]:
        return [self.methods, *self.parts, *self.printed_appendices]


def in_blocks(table: Table) -> Iterator[Table]:
    """A table that is wider than a page, in several that each repeat its first column."""
    columns = list(zip(table.header, *table.rows, strict=True))
    if any(cell.style == "words" for cell in table.header) and len(columns) <= 7:  # their text wraps
        yield table
        return
    room = PAGE_WIDTH - min(180, _width(columns[0]))
    blocks: list[list[int]] = [[]]
    for place in range(1, len(columns)):
        if blocks[-1] and sum(_width(columns[each]) for each in [*blocks[-1], place]) > room:
            blocks.append([])
        blocks[-1].append(place)
    for block in blocks:
        header, *rows = ([row[place] for place in (0, *block)] for row in (table.header, *table.rows))
        title = table.title if block is blocks[0] else _("%s (continued)") % table.title
        yield replace(
            table, title=title, header=header, rows=rows, note=table.note if block is blocks[-1] else ""
        )


def _width(column: tuple[Cell, ...]) -> float:
    """Headings and long texts wrap."""
    head, *cells = (max(text_width(cell.text), text_width(cell.detail)) for cell in column)
    return 16 + max(
        min(head, 60), min(max(cells, default=0), 180 if column[1:] and len(column[1].text) > 20 else 110)
    )
