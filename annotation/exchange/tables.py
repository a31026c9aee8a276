"""Files of each format, read into one shape: a header and numbered rows of text cells."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

from django.utils.translation import gettext as _

from annotation.codebooks.paths import format_path
from annotation.corpus.text import decode, fold
from annotation.exchange import stamps
from annotation.exchange.columns import read_header, recognised
from annotation.exchange.lines import MAX_FILE_MB, Line, check_size, refuse_row
from annotation.exchange.options import Options
from annotation.exchange.workbooks import open_sheets, sheet_lines, table_lines
from policyhub.core.downloads import unguard
from policyhub.core.errors import Refusal
from policyhub.core.spreadsheets import further_sheet

MAX_JSON_KEYS = 200
HEADER_WITHIN = 30  # rows that are not empty
JSON_LINES = (".jsonl", ".ndjson")
TEXT_TABLES = (".csv", ".tsv", ".json", *JSON_LINES)
WORKBOOKS = (".xlsx", ".xlsm")
SEPARATORS = ",\t;|"

csv.field_size_limit(MAX_FILE_MB * 2**20)


@dataclass
class Table:
    header: list[str]
    lines: Iterator[Line]
    # Only in CSV does a wrong number of cells tell of a stray separator or a cut-off file.
    fixed_width: bool = False
    records: Sequence[tuple[int, dict[str, Any]]] = ()  # of JSON: the lines, with their values as they came
    # Where it was translated from another tool's:
    tool: str = ""
    roles: dict[str, str] = field(default_factory=dict)  # of columns whose names do not tell
    problem: str = ""  # why it cannot be imported, though its columns can be shown


def is_table_name(name: str) -> bool:
    name = name.lower()
    return name.endswith(WORKBOOKS) or name.removesuffix(".gz").endswith(TEXT_TABLES)


def is_table(name: str, data: bytes, options: Options) -> bool:
    if not name.lower().endswith(".txt") or b"\t" not in data[:10_000]:
        return is_table_name(name)
    try:  # Excel saves tab-separated tables as .txt
        first_cells = decode(data, options.encoding).partition("\n")[0].split("\t")
    except Refusal:
        return False
    roles = {column.role for column in read_header(first_cells[:100], options.columns)}
    return len(first_cells) > 1 and ("text" in roles or recognised(first_cells, options.columns) > 1)


def read_table(name: str, data: bytes, options: Options, limit: int) -> Table:
    """The caller wants at most `limit` rows."""
    path = PurePath(name.lower())
    if path.suffix == ".gz":
        return read_table(path.stem, _gunzip(data), options, limit)
    if path.suffix in WORKBOOKS:
        return _read_workbook(data, options)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Refusal(_("This is a workbook under another name. Save it as .xlsx or as CSV."))
    text = decode(data, options.encoding)
    if path.suffix == ".json" and text.lstrip().startswith("["):
        return _table_of(enumerate(_parsed(text), 1), limit)
    if path.suffix in (".json", *JSON_LINES):
        return _table_of(_json_lines(text), limit)
    return _read_separated(text, options)


def _gunzip(data: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_MB * 2**20 + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Refusal(_("The compressed file is damaged: %s") % error) from error
    check_size(len(unpacked))
    return unpacked


def _lines_of(text: str) -> Iterator[str]:
    """With their ends, and without a copy of the text. `splitlines` would also cut at form feeds."""
    return (line[0] for line in re.finditer(r"(?!\Z)[^\r\n]*(?:\r\n?|\n)?", text))


def _filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (
        (number, [unguard(cell) for cell in cells]) for number, cells in lines if any(map(str.strip, cells))
    )


def _header_place(head: list[Line], options: Options) -> int:
    """The first row with the most known names; if there are none, the first with the most cells."""
    known = [recognised(cells, options.columns) for _number, cells in head]
    # One known name in several different rows is data: a column that says 标题 or 正文, say.
    rows_with_names = {tuple(cells) for (_number, cells), count in zip(head, known, strict=True) if count}
    telling = max(known) > 1 or len(rows_with_names) == 1
    scores = known if telling else [sum(map(bool, cells)) for _number, cells in head]
    return scores.index(max(scores))


def _find_header(lines: Iterable[Line], options: Options, fixed_width: bool = False) -> Table:
    rest = _filled(lines)
    head = list(islice(rest, HEADER_WITHIN))
    if not head:
        raise Refusal(_("The file is empty."))
    place = _header_place(head, options)
    return Table(head[place][1], chain(head[place + 1 :], rest), fixed_width)


def _read_separated(text: str, options: Options) -> Table:
    def fit(separator: str) -> tuple[int, bool, int]:
        start = csv.reader(_lines_of(text[:100_000]), delimiter=separator, skipinitialspace=True)
        head = list(islice(_filled(enumerate(start)), HEADER_WITHIN))
        if not head:
            return 0, False, 0
        header, *body = (cells for _number, cells in head[_header_place(head, options) :])
        even = all(len(cells) == len(header) for cells in body)
        return recognised(header, options.columns), even, len(header)

    return _find_header(_separated_lines(text, max(SEPARATORS, key=fit)), options, fixed_width=True)


def _separated_lines(text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(_lines_of(text), delimiter=separator, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        cause = _(
            'a quotation mark is left open or misplaced. Put the cell in quotes, and write " inside it as "".'
        )
        raise refuse_row(number + 1, cause) from error


def _parsed(text: str) -> Any:
    try:  # numbers stay as they were written: 1.10 is not 1.1
        return json.loads(
            text, parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False
        )
    except (ValueError, RecursionError) as error:
        has_lines = "\n" in text.strip()
        raise Refusal(
            _("it is not valid JSON (%s).") % (error if has_lines else getattr(error, "msg", error))
        ) from error


def _json_lines(text: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(_lines_of(text), 1):
        try:
            yield from [(number, _parsed(line))] if line.strip() else ()
        except Refusal as refusal:
            raise refuse_row(number, refusal) from refusal


def _table_of(values: Iterable[tuple[int, Any]], limit: int) -> Table:
    names: dict[str, str] = {}
    records = list(islice(values, limit))
    for number, record in records:
        if not isinstance(record, dict):
            raise refuse_row(number, _('each line must be one JSON object, such as {"text": "…"}.'))
        for name in record:
            names.setdefault(fold(name), name)
        if len(names) > MAX_JSON_KEYS:
            raise refuse_row(number, _("the file has more than %d different keys.") % MAX_JSON_KEYS)
    if not records:
        raise Refusal(_("The file is empty."))

    def lines() -> Iterator[Line]:
        for number, record in records:
            try:
                cells = {fold(name): json_cell(value) for name, value in record.items()}
            except RecursionError as error:
                raise refuse_row(number, _("it is not valid JSON (%s).") % error) from error
            if any(cells.values()):
                yield number, [cells.get(name, "") for name in names]

    return Table(list(names.values()), lines(), records=records)


def json_cell(value: Any) -> str:
    """A list is several labels; a list inside it, the levels of one."""
    if isinstance(value, list) and not any(isinstance(entry, dict) for entry in value):
        return "|".join(format_path(map(str, e)) if isinstance(e, list) else json_cell(e) for e in value)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _read_workbook(data: bytes, options: Options) -> Table:
    sheets = open_sheets(data)
    if options.sheet:
        candidates = [name for name in sheets if fold(name) == fold(options.sheet)]
    else:
        further = {further_sheet(name, number) for name in sheets for number in range(1, 10)}
        heads = {
            name: [cells for _number, cells in islice(_filled(sheet_lines(sheet)), HEADER_WITHIN)]
            for name, sheet in sheets.items()
            if sheet.sheet_state == "visible" and name not in further
        }
        known = {
            name: max((recognised(cells, options.columns) for cells in head), default=-1)
            for name, head in heads.items()
        }
        candidates = (
            [name for name, head in heads.items() if any(stamps.COLUMN in cells for cells in head)]
            or [name for name in known if known[name] > 0]
            or sorted(known, key=lambda name: -known[name])[:1]
        )
    if len(candidates) != 1:
        raise Refusal(_("Say which sheet to read (--sheet): %s") % ", ".join(candidates or sheets))
    return _find_header(table_lines(sheets, candidates[0]), options)
