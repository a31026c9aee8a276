"""Find headings that have no number, by the format's marks or by how their lines stand."""

import re
from collections.abc import Iterator

from .numbering import CAPITALS, UNNUMBERED, Marker, Position
from .sheet import Sheet
from .spans import Span, paragraphs, width
from .titles import is_label
from .wording import DATE, is_chinese

# These stand beside a document's outermost divisions.
STOCK_HEADING = re.compile(
    r"[前序引导]\s*言|[总分附]\s*则|结\s*束?\s*语|名词解释|术语解释|后\s*记"
    r"|(?i:introduction|(?:ministerial )?foreword|preface|preamble|(?:executive )?summary|conclusions?"
    r"|glossary|acknowledge?ments|explanatory (?:note|memorandum)|references|bibliography)"
)
_CAPTION = re.compile(
    r"(?:专栏|[附续]?[表图])\s?[\d一二三四五六七八九十：: ]|[(（]|单位[：:]|注[：:\d]|[-—•·*▪●]"
    r"|(?i:(?:table|figure|fig\.|box|chart|source|note)\b ?[\d:A-Z]{1,2}\b)"
)
_MAX_MARKED = 200
_MAX_PLAIN = {True: 48, False: 90}  # printed width, for Chinese and for English
_MIN_PROSE = 40
_SENTENCE_ENDS = tuple('。！？.!?”")）')


def find_unnumbered(sheet: Sheet, start: int, end: int, numbered: list[Marker]) -> list[Marker]:
    """Markers for such headings in a part, at offsets from its start, as `numbered` are."""
    text = sheet.text
    lines = list(paragraphs(text, start, end))
    numbers = {start + marker.start: marker for marker in numbered}
    marked, plain = [], []
    for index, (first, last) in enumerate(lines[:-1]):
        if last - first > _MAX_MARKED or first in numbers or not _may_be_heading(text[first:last]):
            continue
        above = lines[index - 1] if index else None
        if sheet.in_table(first) or (above and _continues(sheet, above, first, numbers.get(above[0]), start)):
            continue
        marker = Marker(
            first - start, first - start, UNNUMBERED, 0, Position.LINE, level=sheet.levels.get(first)
        )
        marker.is_stock = STOCK_HEADING.fullmatch(text, first, last) is not None
        if marker.level is not None or marker.is_stock:
            marked.append(marker)
        elif _stands_as_heading(sheet, above, (first, last), lines[index + 1], numbers):
            plain.append(marker)
    return marked + list(_trusted(text, start, plain, marked, numbered))


def _may_be_heading(line: str) -> bool:
    return (
        is_label(line, _MAX_MARKED)
        and len(line) > 1
        and not _CAPTION.match(line)
        and not DATE.fullmatch(line)
    )


def _continues(sheet: Sheet, above: Span, start: int, number: Marker | None, offset: int) -> bool:
    """Whether a line gives the words, or more words, of the numbered heading above it."""
    if number is None:
        return False
    if offset + number.end >= above[1]:
        return True
    return start in sheet.levels and sheet.levels[start] == sheet.levels.get(above[0])


def _stands_as_heading(
    sheet: Sheet, above: Span | None, line: Span, below: Span, numbers: dict[int, Marker]
) -> bool:
    """A short line between the end of a sentence and a paragraph."""
    words, following = sheet.text[slice(*line)], sheet.text[slice(*below)]
    if width(words) > _MAX_PLAIN[is_chinese(words)] or words[0].islower() or re.search(r"[：:，\t=]", words):
        return False
    if (above and not sheet.text[above[1] - 1].endswith(_SENTENCE_ENDS)) or sheet.in_table(below[0]):
        return False
    return below[0] in numbers or (width(following) >= _MIN_PROSE and not is_label(following))


def _trusted(
    text: str, start: int, plain: list[Marker], marked: list[Marker], numbered: list[Marker]
) -> Iterator[Marker]:
    """Plain lines count where nothing else gives the outline, or where capitals set them off."""
    if any(marker.level is not None for marker in marked):
        return
    divisions = [
        marker
        for marker in numbered
        if marker.position >= Position.SENTENCE
        and (marker.named or marker.style in ("一.", "(一)", "1.1", "I."))
    ]
    for marker in plain:
        line = text[start + marker.start : start + marker.start + _MAX_MARKED].partition("\n")[0]
        is_capitals = line.isupper() and not is_chinese(line)
        if is_capitals or (len(plain) + len(marked) >= 2 and not divisions):
            marker.style = CAPITALS if is_capitals else UNNUMBERED
            yield marker
