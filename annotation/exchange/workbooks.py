"""The sheets of an XLSX file, as rows of text."""

import datetime
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from annotation.exchange.lines import Line, Merged, check_size, refuse_row
from policyhub.core.errors import Refusal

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
        return re.sub(r"_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float):
        if digits := re.fullmatch(r"0+(?:\.(0+))?", cell.number_format):
            return f"{value:0{len(digits[0])}.{len(digits[1] or '')}f}"
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    return str(value)
