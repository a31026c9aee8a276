"""XLSX files, sent while they are written. A library would hold back every byte until the last row."""

import io
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, count, islice
from xml.sax.saxutils import escape

Cell = str | int | float | Decimal | None

MAX_ROWS = 1_048_576  # Excel's. Further rows go to sheets named by `further_sheet`.
MAX_SHEET_BYTES = 2**30  # Excel does not open a streamed part that needs ZIP64
MAX_CELL = 32_767  # Excel's, in UTF-16. The rest goes to the sheet CONTINUED, in numbered pieces.
PIECE = 16_000
CONTINUED = "continued"
CONTINUATION = re.compile(rf"… \[{CONTINUED}: (\d+)\]\Z")

_FORBIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_MAX_HEIGHT = 409  # points
_TEXT, _WRAPPED, _HEADER = 1, 2, 3  # styles, as `_package` numbers them
_OPENING = (
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>'
    '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetViews>'
    '<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews>"
)


@dataclass(frozen=True)
class Sheet:
    title: str
    rows: Iterable[Sequence[Cell]]  # the first is the header
    widths: Sequence[int] = ()  # in characters. Where they are given, text wraps.
    choices: Mapping[int, str] = field(default_factory=dict)  # by column: the range that its list offers


def further_sheet(title: str, number: int) -> str:
    return f"{title} +{number}" if number else title


def workbook_chunks(sheets: Iterable[Sheet]) -> Iterator[bytes]:
    sent, titles = _Outlet(), list[str]()
    with (
        _Overflow() as overflow,
        zipfile.ZipFile(sent, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as package,
    ):
        for sheet in chain(sheets, overflow.sheets()):
            rows = iter(sheet.rows)
            header, ahead = next(rows), list(islice(rows, 1))
            for number in count():
                titles.append(further_sheet(sheet.title, number))
                with package.open(f"xl/worksheets/sheet{len(titles)}.xml", "w") as part:
                    for xml in _sheet_xml(sheet, header, chain(ahead, rows), overflow):
                        part.write(xml.encode())
                        yield from sent.take()
                if not (ahead := list(islice(rows, 1))):
                    break
        for name, content in _package(titles):
            package.writestr(name, content)
    yield from sent.take()


class _Outlet(io.RawIOBase):
    """A file that cannot seek, and keeps what was written only until it is taken."""

    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._written.append(data)
        return len(data)

    def take(self) -> Iterator[bytes]:
        written, self._written = self._written, []
        return filter(None, written)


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


def _sheet_xml(
    sheet: Sheet, header: Sequence[Cell], rows: Iterator[Sequence[Cell]], overflow: _Overflow
) -> Iterator[str]:
    """As many rows as a sheet holds."""
    from openpyxl.utils import get_column_letter  # slow to import, and seldom needed

    letters = list(map(get_column_letter, range(1, len(header) + 1)))
    style = _WRAPPED if sheet.widths else _TEXT
    columns = (
        f'<col min="{place}" max="{place}" width="{width}" customWidth="1" style="{style}"/>'
        for place, width in enumerate(sheet.widths or [18] * len(header), 1)
    )
    yield f"{_OPENING}<cols>{''.join(columns)}</cols><sheetData>"
    size = number = 0
    for number, row in enumerate(chain([header], rows), 1):
        text_style = style if number > 1 else _HEADER
        cells = [
            f'<c r="{letter}{number}" s="{text_style}" t="inlineStr"><is><t xml:space="preserve">'
            f"{_escaped(overflow.fit(cell))}</t></is></c>"
            if isinstance(cell, str)
            else f'<c r="{letter}{number}"><v>{cell}</v></c>'
            for letter, cell in zip(letters, row, strict=False)
            if cell is not None and cell != ""
        ]
        yield (xml := f'<row r="{number}"{_height(row, sheet.widths)}>{"".join(cells)}</row>')
        size += 3 * len(xml)
        if number == MAX_ROWS or size > MAX_SHEET_BYTES:
            break
    # A list only offers: several labels can still be typed into one cell.
    lists = "".join(
        f'<dataValidation type="list" allowBlank="1" sqref="{letters[place]}2:{letters[place]}{number}">'
        f"<formula1>{escape(source)}</formula1></dataValidation>"
        for place, source in sheet.choices.items()
    )
    yield f"</sheetData>{lists and f'<dataValidations>{lists}</dataValidations>'}</worksheet>"


def _height(row: Sequence[Cell], widths: Sequence[int]) -> str:
    """An attribute for rows that wrap, as not every spreadsheet fits them. Chinese is twice as wide."""
    lines = [
        sum(1 + (len(line) + len(line.encode())) * 6 // (10 * width) for line in cell.split("\n"))
        for cell, width in zip(row, widths, strict=False)
        if isinstance(cell, str)
    ]
    return f' ht="{min(_MAX_HEIGHT, 16 * max(lines) + 6)}" customHeight="1"' if lines else ""


def _escaped(text: str) -> str:
    return _FORBIDDEN.sub(lambda character: f"_x{ord(character[0]):04X}_", escape(text))


def _package(titles: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """All but the sheets, from an empty workbook."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    workbook, saved = Workbook(), io.BytesIO()
    first = workbook.worksheets[0]
    first.title = titles[0]
    for title in titles[1:]:
        workbook.create_sheet(title)
    for style in _TEXT, _WRAPPED, _HEADER:
        first.cell(style, 1).number_format = "@"
    first.cell(_WRAPPED, 1).alignment = Alignment(wrap_text=True, vertical="top")
    first.cell(_HEADER, 1).font = Font(name="Calibri", size=11, bold=True)
    workbook.save(saved)
    with zipfile.ZipFile(saved) as package:
        names = (name for name in package.namelist() if not name.startswith("xl/worksheets/"))
        yield from ((name, package.read(name)) for name in names)
