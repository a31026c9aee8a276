"""Paragraphs, sentences and windows, as spans of a text."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

Span = tuple[int, int]

WINDOW_LENGTH = 512
WINDOW_OVERLAP = round(WINDOW_LENGTH * 0.15)

_LINE = re.compile(r"\S[^\n]*")
_WORDS = re.compile(r"\S")
_STOP = re.compile(
    r"[。！？]+|(?<![.!?])[.!?]++(?=[\"'”’)\]]{0,3}(?:\s|$))|[!?](?=[^\x00-\x7f])|\n|[“”「」（）()《》\[\]]"
)
_OPENERS = {"”": "“", "」": "「", "）": "(", ")": "(", "》": "《", "]": "["}
_CLOSING_MARKS = re.compile(r"[\"'”’」』）)\]]{0,3}")
# A remark in brackets, such as who is responsible, belongs to the sentence before it.
_REMARK = re.compile(r"[^\S\n]{0,3}[(（][^()（）\n]{5,300}[)）]。?(?=\s{0,3}(?:\n|$))")
_ABBREVIATION = re.compile(
    r"(?:(?<![^\s(.“\"])(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|Hon|St|Jr|Sr|Gen|Gov|Sen|Rep|Nos?|Arts?|Secs?|Ch|Pt|Vol|Fig"
    r"|Pub|Stat|Reg|Fed|Dept|Inc|Ltd|Co|Corp|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec"
    r"|cf|vs|viz|al|pp|paras?|approx|seq|no|art|sec)|(?:^|\n)\s*[‘“]?[\dIVXivx.]{1,8})\Z"
)
_SENTENCE_GOES_ON = re.compile(r"\s{0,4}[a-z,;，、；]")
# A bracket or quotation that is still open after this many characters was never closed.
_MAX_QUOTATION = 300
_CLAUSE_ENDS = (re.compile(r"[；;\n]"), re.compile(r"[，、]|,\s"), re.compile(r"\s"))


def width(text: str) -> int:
    """Printed width, near enough, so that one limit serves both Chinese and English."""
    return (len(text) + len(text.encode(errors="replace"))) // 2


def trim(text: str, start: int, end: int) -> Span:
    """The span without its outer white space; start equals end if nothing is left."""
    words = _WORDS.search(text, start, end)
    if words is None:
        return end, end
    while text[end - 1].isspace():
        end -= 1
    return words.start(), end


def without(text: str, start: int, end: int, holes: Sequence[Span]) -> Iterator[Span]:
    """The trimmed stretches of a span that lie outside the holes, which are in order."""
    index = bisect_right(holes, start, key=lambda hole: hole[1])
    while start < end:
        stop, resume = holes[index] if index < len(holes) else (end, end)
        first, last = trim(text, start, max(start, min(stop, end)))
        if first < last:
            yield first, last
        start, index = resume, index + 1


def paragraphs(text: str, start: int, end: int) -> Iterator[Span]:
    for line in _LINE.finditer(text, start, end):
        yield line.start(), line.start() + len(line.group().rstrip())


def sentences(text: str, start: int, end: int) -> Iterator[Span]:
    for stop in [*_sentence_ends(text, start, end), end]:
        first, last = trim(text, start, stop)
        if first < last:
            yield first, last
        start = stop


def _sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    opened: dict[str, int] = {}
    reached = start
    for stop in _STOP.finditer(text, start, end):
        mark = stop.group()
        if stop.start() < reached:
            continue
        if mark in _OPENERS:
            opened.pop(_OPENERS[mark], None)
        elif mark in "“「（(《[":
            opened[mark.replace("（", "(")] = stop.start()
        elif cut := stop.end() if mark == "\n" else _end_of_sentence(stop, start, end, opened):
            opened.clear()
            yield (reached := cut)


def _end_of_sentence(stop: re.Match[str], start: int, end: int, opened: dict[str, int]) -> int | None:
    text = stop.string
    closing = _CLOSING_MARKS.match(text, stop.end(), end)
    cut = closing.end() if closing else stop.end()
    if cut == stop.end() and any(stop.start() - at < _MAX_QUOTATION for at in opened.values()):
        return None
    if _SENTENCE_GOES_ON.match(text, cut, end) and (stop.group().isascii() or not text[cut].isascii()):
        return None
    if stop.group() == ".":
        lead = max(start, stop.start() - 12)
        if _ABBREVIATION.search(("" if lead == start else "x") + text[lead : stop.start()]):
            return None
    remark = _REMARK.match(text, cut, end)
    return remark.end() if remark else cut


def windows(text: str, start: int, end: int) -> Iterator[Span]:
    """Overlapping windows over a trimmed span. Two share the end, if the last alone would be short."""
    step = WINDOW_LENGTH - WINDOW_OVERLAP
    while end - start > WINDOW_LENGTH:
        is_next_short = end - start - step < WINDOW_LENGTH // 2
        length = (end - start + WINDOW_OVERLAP) // 2 if is_next_short else WINDOW_LENGTH
        yield trim(text, start, start + length)
        start = trim(text, start + length - WINDOW_OVERLAP, end)[0]
    yield start, end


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
    """Best first: a sentence's end, then a clause's, then any gap between words."""
    earliest = start + (target - start) // 4
    cuts = [cut for cut in _sentence_ends(text, start, latest + 1) if earliest < cut <= latest]
    cuts = [cut for cut in cuts if text[cut - 1] != "\n"]
    for pattern in _CLAUSE_ENDS:
        cuts = cuts or [match.end() for match in pattern.finditer(text, earliest, latest)]
    return min(cuts, key=lambda cut: abs(cut - target), default=target)
