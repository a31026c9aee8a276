"""Tables: those that ruled lines draw, and those that only aligned gaps show."""

from bisect import bisect
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from annotation.corpus.readers.pdf_pages import Sheet
from annotation.corpus.readers.pdf_rows import Row, Run, rows_of
from annotation.corpus.readers.pdf_shapes import THIN

MAX_RULES = 300  # each way on a page; more are the grid of a chart or a map
MIN_RULE = 8


class _Rule(NamedTuple):
    at: float
    start: float
    end: float

    def covers(self, point: float) -> bool:
        return self.start - THIN <= point <= self.end + THIN


def take_tables(sheet: Sheet) -> list[list[Row]]:
    """The rows of each ruled table. Its runs are taken off the sheet."""
    level = _joined([_Rule((b.top + b.bottom) / 2, b.left, b.right) for b in sheet.rules if _is_level(b)])
    upright = _joined(
        [_Rule((b.left + b.right) / 2, b.top, b.bottom) for b in sheet.rules if not _is_level(b)]
    )
    if max(len(level), len(upright)) > MAX_RULES:
        return []
    tables = []
    for across, down in _grids(level, upright):
        left, right = min(rule.start for rule in across), max(rule.end for rule in across)
        top, bottom = min(rule.start for rule in down), max(rule.end for rule in down)
        inside: list[Run] = []
        outside: list[Run] = []
        for run in sheet.runs:
            is_in = top < run.baseline - 0.3 * run.size < bottom and left < (run.left + run.right) / 2 < right
            (inside if is_in else outside).append(run)
        rows = _table(inside, [_Rule(top, left, right), *across], down, left, right)
        if _holds_data(rows, len(down), (bottom - top) / sheet.height, sheet.width):
            tables.append(rows)
            sheet.runs = outside
    return tables


def _is_level(box: tuple[float, float, float, float]) -> bool:
    return box[2] - box[0] > box[3] - box[1]


def _joined(pieces: list[_Rule]) -> list[_Rule]:
    """Rules are drawn cell by cell, or dash by dash."""
    lanes: list[list[_Rule]] = []
    for piece in sorted(pieces):
        if not lanes or piece.at - lanes[-1][0].at > THIN:
            lanes.append([])
        lanes[-1].append(piece)
    rules: list[_Rule] = []
    for lane in lanes:
        for piece in sorted(lane, key=lambda piece: piece.start):
            if rules and rules[-1].at == lane[0].at and piece.start <= rules[-1].end + THIN:
                rules[-1] = rules[-1]._replace(end=max(rules[-1].end, piece.end))
            else:
                rules.append(piece._replace(at=lane[0].at))
    return [rule for rule in rules if rule.end - rule.start >= MIN_RULE]


def _grids(level: list[_Rule], upright: list[_Rule]) -> list[tuple[list[_Rule], list[_Rule]]]:
    """The sets of rules that touch each other."""
    grids: list[tuple[set[_Rule], set[_Rule]]] = []
    for rule in upright:
        across, down = {other for other in level if other.covers(rule.at) and rule.covers(other.at)}, {rule}
        if across:
            for grid in [grid for grid in grids if grid[0] & across]:
                grids.remove(grid)
                across, down = across | grid[0], down | grid[1]
            grids.append((across, down))
    return [(sorted(across), sorted(down)) for across, down in grids]


def _table(runs: list[Run], across: list[_Rule], down: list[_Rule], left: float, right: float) -> list[Row]:
    """A merged cell is given once, at its top left corner."""
    inner = [rule for rule in down if left + MIN_RULE < rule.at < right - MIN_RULE]
    edges = sorted({rule.at for rule in inner})
    cells: dict[float, dict[int, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        middle = run.baseline - 0.3 * run.size
        walls = [rule.at for rule in inner if rule.covers(middle)]
        for place, glyphs in groupby(run.glyphs, lambda glyph: bisect(walls, (glyph.left + glyph.right) / 2)):  # noqa: B023
            part = Run.of(list(glyphs))
            centre = (part.left + part.right) / 2
            roofs = (rule.at for rule in across if rule.at < middle and rule.covers(centre))
            roof = max(roofs, default=across[0].at)
            roof = across[0].at if roof < across[0].at + THIN else roof
            cells[roof][bisect(edges, walls[place - 1]) if place else 0].append(part)
    rows = []
    for roof in sorted(cells):
        row = [rows_of(cells[roof].get(column, [])) for column in range(len(edges) + 1)]
        first = next(cell[0] for cell in row if cell)
        rows.append(Row("", left, right, roof + first.size, first.style, cells=row))
    return rows


def _holds_data(rows: list[Row], uprights: int, height_share: float, page_width: float) -> bool:
    """Not so a frame around the text, a rule between columns, or a table that lays out a web page."""
    for row in rows:
        for cell in row.cells:
            if len(cell) > 15 and max(line.right - line.left for line in cell) > 0.6 * page_width:
                return False
    divided = sum(sum(map(bool, row.cells)) > 1 for row in rows)
    return divided > 1 or (bool(rows) and (uprights > 3 or (uprights == 3 and height_share < 0.4)))


def mark_unruled_tables(rows: list[Row]) -> None:
    """Three rows or more in succession that wide gaps divide into as many cells, three at least."""

    def width(row: Row) -> int:
        cells = row.text.split("\t")
        is_spaced_out = sum(len(cell) == 1 and cell.isalpha() for cell in cells) > 1  # as 第一章  总  则
        return 0 if is_spaced_out else len(cells)

    for count, group in groupby(rows, width):
        if count >= 3 and len(table := list(group)) >= 3:
            for row in table:
                row.cells = [[Row(text, 0, 0, 0, row.style)] for text in row.text.split("\t")]
