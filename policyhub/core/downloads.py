"""Tables going out, in flat memory. The first row is the header; a cell is text, a number or None."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from policyhub.core.database import chunks
from policyhub.core.spreadsheets import Cell, Sheet, workbook_chunks

Rows = Iterable[Sequence[Cell]]

# With their content types.
FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl; charset=utf-8",
}
_TYPES = FORMATS | {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "html": "text/html; charset=utf-8",
    "png": "image/png",
    "qdc": "application/xml",
    "svg": "image/svg+xml",
    "zip": "application/zip",
}
_RISKY = re.compile(r"'*[=+\-@]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def guard(cell: str) -> str:
    """Spreadsheets run a CSV cell that starts like a formula. An apostrophe keeps it text."""
    return f"'{cell}" if _RISKY.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell


def table_chunks(format: str, rows: Rows) -> Iterator[bytes]:
    if format == "xlsx":
        return workbook_chunks([Sheet("table", keeping_apostrophes(rows))])
    return {"csv": _csv_chunks, "jsonl": _json_chunks}[format](iter(rows))


def table_download(name: str, format: str, rows: Rows) -> StreamingHttpResponse:
    return download(name, format, table_chunks(format, rows))


def download(name: str, format: str, chunks: Iterable[bytes]) -> StreamingHttpResponse:
    attachment = {"Content-Disposition": content_disposition_header(True, f"{name}.{format}")}
    return StreamingHttpResponse(chunks, content_type=_TYPES[format], headers=attachment)


def keeping_apostrophes(rows: Rows) -> Rows:
    """A workbook's text needs no guard, but import would take a text's own apostrophe for one."""
    return ([guard(c) if isinstance(c, str) and c[:1] == "'" else c for c in row] for row in rows)


def _csv_chunks(rows: Iterator[Sequence[Cell]]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8  # which Excel needs to show Chinese
    for page in chunks(rows, 200):
        buffer = io.StringIO()
        csv.writer(buffer).writerows([guard(c) if isinstance(c, str) else c for c in row] for row in page)
        yield buffer.getvalue().encode()


def _json_chunks(rows: Iterator[Sequence[Cell]]) -> Iterator[bytes]:
    header, encode = next(rows), json.JSONEncoder(ensure_ascii=False, default=float).encode
    for page in chunks(rows, 200):
        yield "".join(f"{encode(dict(zip(header, row, strict=False)))}\n" for row in page).encode()
