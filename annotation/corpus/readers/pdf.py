"""Read a PDF file: its paragraphs in reading order, without what is printed around them."""

import math
import re
from itertools import groupby

from django.utils.translation import gettext as _

from annotation.corpus.readers.pdf_columns import Page, lay_out
from annotation.corpus.readers.pdf_furniture import take_contents, take_notes, take_running
from annotation.corpus.readers.pdf_margins import set_margins
from annotation.corpus.readers.pdf_pages import read_sheets, read_title
from annotation.corpus.readers.pdf_paragraphs import Habits
from annotation.corpus.readers.pdf_rows import Row, commonest_size
from annotation.corpus.readers.pdf_tables import mark_unruled_tables
from annotation.corpus.readers.pdf_wording import Joiner, is_finished
from annotation.corpus.segmenter.source import Aside, Line, Removed, Source
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal

MAX_CAPTIONS = 60  # a picture with no more characters than this on it may be a scanned page
MAX_UNREAD_SHARE = 0.2
WHOLE_PAGE = 0.85

_UNREADABLE = re.compile("[\x00-\x08\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff]")
_FIELD = re.compile(r"[^\W\d][\w ]{1,11}[：:]")  # a row of a box of metadata
_MASTHEAD = re.compile(r"(?:文\s*件|公\s*报|信息公开|政务公开|政\s*府)$")  # names the issuer or the site


def read_pdf(data: bytes) -> Source:
    pages: list[Page] = []
    for sheet in read_sheets(data):
        pages.append(lay_out(sheet, pages[-2:]))
    garbled = {page.number for page in pages if _is_garbled(page)}
    for page in pages:
        page.rows = [] if page.number in garbled else page.rows
    body = commonest_size(row for page in pages for row in page.rows)
    running = take_running(pages, body)
    unread = _unread_pages(pages, garbled)
    notes = take_notes(pages, body)
    set_margins(pages)
    rows, contents = take_contents([row for page in pages for row in page.rows])
    mark_unruled_tables(rows)
    joiner, habits = Joiner(rows), Habits(rows, body)
    paragraphs = habits.paragraphs(_with_whole_table_rows(rows, joiner, running))
    lines = _lines(paragraphs, joiner, habits)
    removed = [Removed(Aside.RUNNING, text) for text in dict.fromkeys(running)]
    removed += [Removed(Aside.CONTENTS, text) for text in contents]
    removed += [Removed(Aside.NOTES, text) for text in map(joiner.join, notes)]
    removed += [Removed(Aside.UNREAD, text) for text in unread]
    return Source(lines, removed, titles=_titles(paragraphs, lines, read_title(data)))


def _text_of(page: Page) -> str:
    return "".join(row.text + "".join(line.text for cell in row.cells for line in cell) for row in page.rows)


def _is_garbled(page: Page) -> bool:
    text = "".join(_text_of(page).split())
    return len(text) > 10 and len(_UNREADABLE.findall(text)) > 0.3 * len(text)


def _unread_pages(pages: list[Page], garbled: set[int]) -> list[str]:
    """A note on each page whose words cannot be read. Refuses a file that has too many."""
    count = pages[-1].number if pages else 0
    lengths = {
        number: sum(len(_text_of(page)) for page in own)
        for number, own in groupby(pages, lambda page: page.number)
    }
    pictures = {
        page.number: page.pictured
        for page in pages
        if page.pictured >= 0.4 and lengths[page.number] <= MAX_CAPTIONS
    }
    unread = sorted(garbled | pictures.keys())
    inner = [number for number in unread if 1 < number < count]  # a cover or a stamped last page is usual
    is_chart = len(inner) == 1 and pictures.get(inner[0], 1) < WHOLE_PAGE
    has_text = any(length for number, length in lengths.items() if number not in unread)
    if has_text and len(unread) <= count / 2 and (is_chart or len(inner) < MAX_UNREAD_SHARE * count):
        return [
            (
                _("Page %d is in a font whose characters cannot be read.")
                if number in garbled
                else _("Page %d is a picture. Any text in it was not read.")
            )
            % number
            for number in unread
            if not lengths[number] or pictures[number] >= WHOLE_PAGE
        ]
    if len(garbled) > len(unread) / 2:
        cause = _("The fonts of this PDF do not say which characters they show (pages %s).") % _ranges(unread)
    elif has_text:
        cause = _("Part of this PDF is a scan with no text (pages %s).") % _ranges(unread)
    elif any(page.pictured for page in pages):
        cause = _("This PDF is a scan: it has pictures of pages, but no text.")
    else:
        cause = _("This PDF has no text.")
    advice = _("Run it through text recognition (OCR), or find a copy as a web page or a Word file.")
    raise Refusal(f"{cause} {advice}")


def _ranges(numbers: list[int]) -> str:
    runs = [
        [number for _place, number in run]
        for _key, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ]
    named = [str(run[0]) if len(run) == 1 else f"{run[0]}–{run[-1]}" for run in runs]
    return ", ".join(named[:12]) + (", …" if len(named) > 12 else "")


def _with_whole_table_rows(rows: list[Row], joiner: Joiner, running: list[str]) -> list[Row]:
    """Where a table runs on to a new page, its repeated head goes to `running` and a cut row is joined."""
    kept: list[Row] = []
    head: list[str] = []
    page = 0
    for row in rows:
        texts = [joiner.join(cell) for cell in row.cells]
        above = kept[-1].cells if kept else []
        if not above:
            head = texts
        elif texts and row.page != page:
            if [text for text in texts if text] == [text for text in head if text]:
                running.append(" ".join(texts))
                continue
            if _is_rest_of(above, row.cells):
                for cell, rest in zip(above, row.cells, strict=True):
                    cell += rest
                page = row.page
                continue
        kept.append(row)
        page = row.page
    return kept


def _is_rest_of(above: list[list[Row]], cells: list[list[Row]]) -> bool:
    """Whether a row has no first cell, and goes on with a cell above that breaks off at its full width."""
    if len(above) != len(cells) or cells[0] or sum(map(bool, cells)) > sum(map(bool, above)):
        return False
    return any(
        last.right - last.left > 6 * last.size
        and not is_finished(last.text)
        and last.right > max(line.right for line in rest) - 1.5 * last.size
        for cell, rest in zip(above, cells, strict=True)
        if rest
        for last in cell[-1:]
    )


def _lines(paragraphs: list[list[Row]], joiner: Joiner, habits: Habits) -> list[Line]:
    lines, sizes = [], []
    for paragraph in paragraphs:
        cells = [joiner.join(cell) for cell in paragraph[0].cells]
        if not cells:
            lines.append(Line(joiner.join(paragraph)))
        elif _FIELD.match(cells[0]):
            lines.append(Line(" ".join(filter(None, cells))))
        else:
            lines.append(Line("\t".join(cells), in_table=True))
        sizes.append(0 if cells else habits.heading_size(paragraph, lines[-1].text))
    levels: dict[float, int] = {}
    level, largest = 0, math.inf
    for size in sorted(set(sizes) - {0}, reverse=True):
        if size < 0.93 * largest:
            level, largest = level + 1, size
        levels[size] = level
    return [line._replace(level=levels.get(size)) for line, size in zip(lines, sizes, strict=True)]


def _titles(paragraphs: list[list[Row]], lines: list[Line], stated: str) -> list[str]:
    """The stated title if the first pages print it, as it is often another file's; then the largest type."""
    opening = [
        line
        for paragraph, line in zip(paragraphs, lines, strict=True)
        if paragraph[0].page <= paragraphs[0][0].page
    ]
    headings = sorted(
        (line for line in opening if line.level and not _MASTHEAD.search(line.text)),
        key=lambda line: line.level or 0,
    )
    is_printed = len(stated) > 5 and fold(stated) in fold("".join(line.text for line in lines[:40]))
    return list(dict.fromkeys([stated] * is_printed + [line.text for line in headings[:1]]))
