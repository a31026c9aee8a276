"""A page as a flat list of paragraphs, and the elements that hold them as ranges of that list."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from annotation.corpus.segmenter.source import Line

CJK = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff“”‘’"

_ITEM_MARK = re.compile(r"[‘“]?(?:[(（]\w{1,5}[)）]|\w{1,4}[.)、．]|\d+(?:\.\d+)+\.?|第\w{1,7}条|[—–•·*-])")
_SPACE_IN_CHINESE = re.compile(f"(?<=[{CJK}])\n(?=[{CJK}])")


@dataclass(slots=True)
class Block:
    text: str
    level: int | None = None
    in_table: bool = False
    number: str = ""  # what the browser puts before the item of a list
    linked: int = 0  # how many characters are in links
    href: str = ""  # of its first link
    is_hidden: bool = False
    is_note: bool = False

    @property
    def line(self) -> Line:
        return Line(self.number + self.text, self.level, self.in_table)


class Span(NamedTuple):
    """An element. `names` are its id, classes and role, as written."""

    start: int
    end: int
    tag: str
    names: str
    is_hidden: bool = False

    @property
    def places(self) -> range:
        return range(self.start, self.end)


@dataclass
class Table:
    """`rows` hold each cell's range of blocks."""

    is_layout: bool
    first_span: int
    has_header: bool = False
    rows: list[list[range]] = field(default_factory=list)
    _cell_start: int | None = None

    def start_row(self, place: int) -> None:
        self.end_cell(place)
        self.rows.append([])

    def start_cell(self, place: int) -> None:
        self.end_cell(place)
        self.rows = self.rows or [[]]
        self._cell_start = place

    def end_cell(self, place: int) -> None:
        """The next cell ends one too: after a tag that is left open, the parser nests them."""
        if self._cell_start is not None:
            self.rows[-1].append(range(self._cell_start, place))
            self._cell_start = None

    def arrange(self, blocks: list[Block]) -> bool:
        """Join cells into lines, emptying the blocks that are used up. True if whole rows were joined."""
        rows = [filled for row in self.rows if (filled := [cell for cell in row if cell])]
        if not self.has_header and rows and all(_is_item(row, blocks) for row in rows):
            for mark, words in rows:
                first = blocks[words.start]
                first.number = f"{blocks[mark.start].text} {first.number}"
                blocks[mark.start].text = ""
            return False
        if self.is_layout or all(len(row) < 2 for row in rows) or self._lays_out_page(rows, blocks):
            return False
        in_table = len(self.rows) > 1
        for row in self.rows:
            _join_row([[blocks[place] for place in cell] for cell in row], in_table)
        return True

    def _lays_out_page(self, rows: list[list[range]], blocks: list[Block]) -> bool:
        cells = [[blocks[place] for place in cell] for row in rows for cell in row]
        if len(rows) == 1:
            return any(len(cell) > 1 or len(cell[0].text) > 100 for cell in cells)
        lengths = [sum(len(block.text) for block in cell) for cell in cells]
        longest = max(lengths)
        is_page = longest > 0.6 * sum(lengths) and (longest > 400 or len(cells[lengths.index(longest)]) > 2)
        has_menu = any(len(cell) > 3 and all(block.linked for block in cell) for cell in cells)
        return is_page or (has_menu and not self.has_header)


def _is_item(row: list[range], blocks: list[Block]) -> bool:
    return len(row) == 2 and len(row[0]) == 1 and bool(_ITEM_MARK.fullmatch(blocks[row[0].start].text))


def _join_row(cells: list[list[Block]], in_table: bool) -> None:
    parts = [block for cell in cells for block in cell]
    shown = [block for block in parts if not block.is_hidden] or parts
    if not shown:
        return
    first = shown[0]
    texts = [
        "\n".join(block.line.text for block in cell if block.is_hidden == first.is_hidden) for cell in cells
    ]
    text = ("\t" if in_table else " ").join(texts)
    linked = sum(block.linked for block in shown)
    href = next((block.href for block in shown if block.href), "")
    for block in shown:
        block.text = block.number = ""
    first.text = _SPACE_IN_CHINESE.sub("", text).replace("\n", " ").rstrip().lstrip(" ")
    first.level, first.in_table, first.linked, first.href = None, in_table, linked, href
