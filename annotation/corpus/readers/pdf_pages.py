"""What PDFium finds on each page: runs of glyphs, ruled lines, and how much of it is a picture.

Positions are in points from the top left corner of the page, turned so that its text reads upright.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium
from django.utils.translation import gettext as _

from annotation.corpus.readers.pdf_glyphs import read_runs
from annotation.corpus.readers.pdf_rows import Run
from annotation.corpus.readers.pdf_shapes import Box, read_shapes, turned
from policyhub.core.errors import Refusal

MAX_PAGES = 2000
MAX_PAGE_CHARACTERS = 100_000
MIN_SIDEWAYS_TEXT = 120  # fewer characters across the page's direction are a stamp or a page number

_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even between documents


@dataclass
class Sheet:
    number: int
    width: float
    height: float
    runs: list[Run]
    stamps: list[Run]  # slanted, sideways, off the page, or marked by the file as no part of the text
    rules: list[Box]
    pictured: float  # the share of the page


def read_sheets(data: bytes) -> Iterator[Sheet]:
    """A sheet for each page, and a further one where part of its text is printed sideways."""
    with _PDFIUM:
        document = _open(data)
        count = len(document)
    try:
        if count > MAX_PAGES:
            raise Refusal(
                _("This PDF has %(count)d pages, and the limit is %(limit)d. Divide it into smaller files.")
                % {"count": count, "limit": MAX_PAGES}
            )
        for index in range(count):
            with _PDFIUM:
                sheets = _read_page(document, index)
            yield from sheets
    except pypdfium2.PdfiumError as error:
        raise _damaged() from error
    finally:
        with _PDFIUM:
            document.close()


def read_title(data: bytes) -> str:
    with _PDFIUM, _open(data) as document:
        try:
            return str(document.get_metadata_value("Title")).strip()
        except UnicodeDecodeError:
            return ""


def _damaged() -> Refusal:
    return Refusal(_("This PDF is damaged or incomplete. Download it again, or print it to a new PDF."))


def _open(data: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Refusal(
                _("This PDF needs a password. Open it with the password, and save a copy that has none.")
            ) from error
        raise _damaged() from error


def _read_page(document: Any, index: int) -> list[Sheet]:
    page = document[index]
    try:
        text = page.get_textpage()
        if text.count_chars() > MAX_PAGE_CHARACTERS:
            raise Refusal(
                _("Page %(page)d has more than %(limit)d characters. Print the file on ordinary pages.")
                % {"page": index + 1, "limit": MAX_PAGE_CHARACTERS}
            )
        bounds = page.get_bbox()
        by_turn, stamps = read_runs(text.raw, bounds)
        rules, pictured = read_shapes(page.raw, bounds)
    finally:
        page.close()
    lengths = Counter({turn: sum(len(run.glyphs) for run in runs) for turn, runs in by_turn.items()})
    sheets: list[Sheet] = []
    for turn, length in lengths.most_common() or [(0, 0)]:
        if sheets and length < MIN_SIDEWAYS_TEXT:
            stamps += by_turn[turn]
            continue
        frame = turned(bounds, turn)
        boxes = [turned(rule, turn) for rule in rules]
        boxes = [
            Box(left - frame.left, top - frame.top, right - frame.left, bottom - frame.top)
            for left, top, right, bottom in boxes
        ]
        width, height = frame.right - frame.left, frame.bottom - frame.top
        sheets.append(
            Sheet(index + 1, width, height, by_turn.get(turn, []), [] if sheets else stamps, boxes, pictured)
        )
    return sheets
