"""XLSX files in flat memory, with what exceeds Excel's limits carried over to further sheets."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, count, islice
from typing import Any

Cell = str | int | float | Decimal | None

MAX_ROWS = 1_048_576  # Excel's. Further rows go to sheets named by `further_sheet`.
MAX_CELL = 32_767  # Excel's, in UTF-16. The rest goes to the sheet CONTINUED, in numbered pieces.
PIECE = 16_000
CONTINUED = "continued"
CONTINUATION = re.compile(rf"… \[{CONTINUED}: (\d+)\]\Z")

_MAX_HEIGHT = 409  # points
_ZIP_START = b"PK"


@dataclass(frozen=True)
class Sheet:
    title: str
    rows: Iterable[Sequence[Cell]]  # the first is the header
    widths: Sequence[int] = ()  # in characters. Where they are given, text wraps.
    choices: Mapping[int, str] = field(default_factory=dict)  # by column: the range that its list offers


def further_sheet(title: str, number: int) -> str:
    return f"{title} +{number}" if number else title


def workbook_chunks(sheets: Iterable[Sheet]) -> Iterator[bytes]:
    from xlsxwriter import Workbook

    yield _ZIP_START  # the rest comes after the last row, and a browser shows no download before a byte
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as file, _Overflow() as overflow:
        with Workbook(file, {"constant_memory": True, "use_zip64": True, "tmpdir": folder}) as workbook:
            for sheet in chain(sheets, overflow.sheets()):
                rows = iter(sheet.rows)
                header, ahead = next(rows), list(islice(rows, 1))
                for number in count():
                    part = chain([header], islice(chain(ahead, rows), MAX_ROWS - 1))
                    _write_sheet(workbook, further_sheet(sheet.title, number), sheet, part, overflow)
                    if not (ahead := list(islice(rows, 1))):
                        break
        file.seek(len(_ZIP_START))
        yield from iter(lambda: file.read(2**16), b"")


class _Overflow:
    """What does not fit into its cell. It waits on disk until the other sheets are written."""

    def __enter__(self) -> "_Overflow":
        self._file = tempfile.TemporaryFile("w+", encoding="utf-8", newline="")
        self._lengths: list[int] = []
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def fit(self, text: str) -> str:
        if len(text) <= PIECE or len(text.encode("utf-16-le")) <= 2 * MAX_CELL:
            return text
        self._lengths.append(self._file.write(text[PIECE:]))
        return f"{text[:PIECE]}… [{CONTINUED}: {len(self._lengths)}]"

    def sheets(self) -> Iterator[Sheet]:
        if self._lengths:
            self._file.seek(0)
            pieces = (
                [number, self._file.read(min(PIECE, length - start))]
                for number, length in enumerate(self._lengths, 1)
                for start in range(0, length, PIECE)
            )
            yield Sheet(CONTINUED, chain([["number", "piece"]], pieces))  # type: ignore[arg-type]


def _write_sheet(
    workbook: Any, title: str, sheet: Sheet, rows: Iterator[Sequence[Cell]], overflow: _Overflow
) -> None:
    wrapping = {"text_wrap": True, "valign": "top"} if sheet.widths else {}
    bold, plain = (workbook.add_format({"num_format": "@", **more}) for more in ({"bold": True}, wrapping))
    written, header, number = workbook.add_worksheet(title), next(rows), 0
    written.freeze_panes(1, 0)
    for place, width in enumerate(sheet.widths or [18] * len(header)):
        written.set_column(place, place, width, plain)
    for number, row in enumerate(chain([header], rows)):
        if sheet.widths:
            written.set_row(number, _height(row, sheet.widths))
        for place, cell in enumerate(row):
            if isinstance(cell, str) and cell.startswith("<r>"):  # XlsxWriter would take it for its own XML
                written.write_rich_string(number, place, "<", "r", overflow.fit(cell)[2:], plain)
            elif isinstance(cell, str) and cell:
                written.write_string(number, place, overflow.fit(cell), plain if number else bold)
            elif cell is not None and cell != "":
                written.write_number(number, place, cell)
    for place, source in sheet.choices.items():
        # A list only offers: several labels can still be typed into one cell.
        written.data_validation(
            1, place, number, place, {"validate": "list", "source": source, "show_error": False}
        )


def _height(row: Sequence[Cell], widths: Sequence[int]) -> int:
    """For rows that wrap, as not every spreadsheet fits them. Chinese is twice as wide."""
    lines = [
        sum(1 + (len(line) + len(line.encode())) * 6 // (10 * width) for line in cell.split("\n"))
        for cell, width in zip(row, widths, strict=False)
        if isinstance(cell, str)
    ]
    return min(_MAX_HEIGHT, 16 * max(lines, default=1) + 6)
