"""The sheets of an XLSX file, as rows of text."""

import datetime
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, islice, takewhile
from typing import Any

from django.utils.translation import gettext as _

from annotation.exchange.lines import Line, Merged, check_size, refuse_row
from policyhub.core.errors import Refusal
from policyhub.core.spreadsheets import CONTINUATION, CONTINUED, PIECE, further_sheet

_MERGED_RANGE = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})""")


def open_sheets(data: bytes) -> dict[str, Any]:
    import openpyxl  # slow to import, and seldom needed

    try:
        check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    except Refusal:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part raises
        raise Refusal(
            _("The workbook is damaged, needs a password, or is not XLSX. Save it again.")
        ) from error
    return {sheet.title: sheet for sheet in workbook.worksheets}


def table_lines(sheets: dict[str, Any], title: str) -> Iterator[Line]:
    """With what an export had to put on other sheets: further rows, and the ends of long cells."""
    pieces = defaultdict(list)
    for _number, cells in _across_sheets(sheets, CONTINUED) if CONTINUED in sheets else ():
        if len(cells) > 1:
            pieces[cells[0]].append(cells[1])

    def whole(cell: str) -> str:
        cut = CONTINUATION.search(cell, PIECE // 2) if len(cell) > PIECE // 2 else None
        return cell[: cut.start()] + "".join(pieces.pop(cut[1])) if cut and cut[1] in pieces else cell

    for number, cells in _across_sheets(sheets, title):
        yield number, list(map(whole, cells)) if pieces else cells


def _across_sheets(sheets: dict[str, Any], title: str) -> Iterator[Line]:
    further = takewhile(sheets.__contains__, (further_sheet(title, number) for number in count(1)))
    return chain(sheet_lines(sheets[title]), *(islice(sheet_lines(sheets[t]), 1, None) for t in further))


def sheet_lines(sheet: Any) -> Iterator[Line]:
    """A cell that is merged downwards stands in each of its rows."""
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    number = 0
    try:
        merges = _merges(sheet)
        above: dict[int, tuple[int, Merged]] = {}  # by column: the last row, and the value
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [_shown(cell) for cell in row]
            if any(cells):
                above = {column: merge for column, merge in above.items() if number <= merge[0]}
                for column, (_last_row, value) in above.items():
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = value
                for column, last_row in merges.get(number, ()):
                    if column < len(cells) and cells[column]:
                        above[column] = last_row, Merged(cells[column])
            yield number, cells
    except Exception as error:
        raise refuse_row(number + 1, _("the workbook is damaged here.")) from error


def _merges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row: each merged range's column and last row. openpyxl's streaming mode leaves them out."""
    from openpyxl.utils import column_index_from_string

    merges = defaultdict(list)
    with sheet._get_source() as source:
        for letters, first_row, last_row in _MERGED_RANGE.findall(source.read()):
            merges[int(first_row)].append((column_index_from_string(letters.decode()) - 1, int(last_row)))
    return merges


def _shown(cell: Any) -> str:
    """The cell as the spreadsheet shows it."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return re.sub(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float):
        if digits := re.fullmatch(r"0+(?:\.(0+))?", cell.number_format):
            return f"{value:0{len(digits[0])}.{len(digits[1] or '')}f}"
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    return str(value)
