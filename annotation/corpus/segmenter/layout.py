"""Lines, paragraphs and sentences, as spans of a text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .numbering import HAN, opens_with_number

Span = tuple[int, int]

_HAN_CHARACTER = re.compile(f"[{HAN}]")
_LINE = re.compile(r"[^\n]+")
_CLOSED_LINE_ENDS = tuple("。！？；：.!?;:")
_UNFINISHED_ENGLISH = re.compile(r" (?:a|an|and|by|for|in|of|or|the|to|under|with)$")
_WRAP_WIDTHS = range(40, 131)
# Best first: a sentence end, then a clause end, then any gap between words.
_CUT_POINTS = (
    re.compile(r"[。！？][”’」』）)]*|[.!?][\"”’)]*(?=\s+[^\sa-z0-9])"),
    re.compile(r"[；;\n]"),
    re.compile(r"[，、]|,\s"),
    re.compile(r"\s"),
)


def width(text: str) -> int:
    """Printed width, so that one limit serves both Chinese and English."""
    return len(text) + len(_HAN_CHARACTER.findall(text))


def trim(text: str, start: int, end: int) -> Span:
    """The span without its outer white space; start equals end if nothing is left."""
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


def unwrap(text: str) -> str:
    """Turn line ends that only wrap a paragraph into spaces, which keeps every offset."""
    lines = text.split("\n")
    full_width = _full_line_width(lines)
    joined = [lines[0]]
    for line, following in pairwise(lines):
        joined += [" " if _runs_on(line.rstrip(), following, full_width) else "\n", following]
    return "".join(joined)


def _full_line_width(lines: list[str]) -> float | None:
    """The width from which a line counts as full, if the text is wrapped at a margin."""
    measured = sorted((width(line), line) for line in map(str.rstrip, lines) if line)
    if len(measured) < 4:
        return None
    margin = measured[len(measured) * 9 // 10][0]
    full_width = margin * 0.8
    unfinished = sum(size >= full_width and not line.endswith(_CLOSED_LINE_ENDS) for size, line in measured)
    is_wrapped = margin in _WRAP_WIDTHS and unfinished >= max(3, len(measured) / 4)
    return full_width if is_wrapped else None


def _runs_on(line: str, following: str, full_width: float | None) -> bool:
    words = following.lstrip()
    if not line or not words or opens_with_number(words) or following.startswith("\u3000"):
        return False
    if (words[0].islower() and not line.endswith(_CLOSED_LINE_ENDS)) or _UNFINISHED_ENGLISH.search(line):
        return True
    if full_width is None or width(line) < full_width:
        return False
    # Wrapped English leaves a blank line between paragraphs; wrapped Chinese seldom does.
    return line[-1].isascii() or not line.endswith(_CLOSED_LINE_ENDS)


def paragraphs(text: str, start: int) -> Iterator[Span]:
    for line in _LINE.finditer(text, start):
        if not line.group().isspace():
            yield trim(text, *line.span())


def cut_to_length(text: str, start: int, end: int, limit: int) -> Iterator[Span]:
    """Cut a trimmed span into trimmed pieces of at most `limit` characters."""
    while end - start > limit:
        # Aiming at equal pieces avoids a last one of a few words.
        pieces_left = -(-(end - start) // limit)
        cut = _cut_point(text, start, start + (end - start) // pieces_left, start + limit)
        yield trim(text, start, cut)
        start, end = trim(text, cut, end)
    yield start, end


def _cut_point(text: str, start: int, target: int, latest: int) -> int:
    earliest = start + (target - start) // 4
    for pattern in _CUT_POINTS:
        if cuts := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return min(cuts, key=lambda cut: abs(cut - target))
    return target
