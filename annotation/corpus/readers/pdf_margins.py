"""Where each column's lines begin and end. A file does not say, so its wrapped lines must show it."""

from collections import defaultdict
from itertools import groupby

from annotation.corpus.readers.pdf_columns import Page
from annotation.corpus.readers.pdf_rows import Row
from annotation.corpus.readers.pdf_wording import is_finished, marker

Margins = tuple[float, float]


def set_margins(pages: list[Page]) -> None:
    """A column with too little prose borrows the margins of its like on odd or even pages."""
    columns = []
    alike: dict[tuple, list[Row]] = defaultdict(list)
    for page in pages:
        for column, group in groupby((row for row in page.rows if not row.cells), lambda row: row.column):
            rows, kind = list(group), (round(page.width), column)
            columns.append((page, rows, kind))
            alike[kind] += rows
            alike[*kind, page.number % 2] += rows
    usual = {kind: _measured(rows) for kind, rows in alike.items()}
    for page, rows, kind in columns:
        margins = _margins(rows, usual[*kind, page.number % 2] or usual[kind], page.width)
        for row in rows:
            row.margins = margins


def _margins(rows: list[Row], usual: Margins | None, page_width: float) -> Margins:
    own, em, is_whole_page = _measured(rows), rows[0].size, not rows[0].column
    if own and _is_prose(rows, own[1]):
        is_all_indented = usual and 0 < own[0] - usual[0] < 3 * em and abs(own[1] - usual[1]) < em
        return (usual[0], own[1]) if usual and is_all_indented else own
    if usual and (not is_whole_page or sum(usual) > 0.85 * page_width):
        return usual
    left, right = min(row.left for row in rows), max(row.right for row in rows)
    if is_whole_page:  # its margins will be about equal
        left = min(left, page_width - right + em)
        right = max(right, page_width - left - 2 * em)
    return left, right


def _unfinished(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.right - row.left > 8 * row.size and not is_finished(row.text)]


def _measured(rows: list[Row]) -> Margins | None:
    rights = sorted(row.right for row in _unfinished(rows))
    if len(rights) < 3:
        return None
    lefts = sorted(row.left for row in rows)
    return lefts[len(lefts) // 12], rights[-1 - len(rights) // 8]


def _is_prose(rows: list[Row], right: float) -> bool:
    """Whether the rows wrap, in however narrow a measure, or are a list of short entries."""
    full = [row for row in _unfinished(rows) if abs(right - row.right) < 3 * row.size]
    punctuated = sum(any(sign in row.text for sign in "，。,.") and not marker(row.text) for row in full)
    return punctuated >= max(3, len(rows) / 6)
