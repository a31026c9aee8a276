"""Turn a text's outline into the passages that people label."""

from collections.abc import Iterator
from dataclasses import dataclass

from .headings import find_title, heading_end
from .layout import Span, cut_to_length, paragraphs, trim, unwrap
from .numbering import find_markers
from .outline import Entry, infer_outline
from .sequence import drop_strays, has_lost_paragraphs

MAX_PASSAGE_LENGTH = 2000


@dataclass(frozen=True)
class Passage:
    """A unit of a document.

    `start` and `end` span its text, trimmed and never empty. `headings` are those above it, outermost
    first, without the title and with each run of white space as one space. `place` is its 1-based
    position at each level: text that leads in to a level takes that level's first position, and the
    pieces of an overlong unit add a level. Places are unique, and sort in reading order.
    """

    start: int
    end: int
    headings: tuple[str, ...]
    place: tuple[int, ...]


def split_at_headings(text: str) -> list[Passage]:
    """The units of an NFC text with \\n line ends, in reading order."""
    title = find_title(text)
    text = unwrap(text)
    first, last = trim(text, 0, len(text))
    markers = find_markers(text)
    lost_paragraphs = has_lost_paragraphs(markers)
    outline = infer_outline(text, drop_strays(markers, lost_paragraphs))
    body_start = first + len(title)
    if body_start == last:
        body_start = first
    # A first line that holds a heading is kept as text, so that the outline stays whole.
    if outline and outline[0].marker.start < body_start:
        body_start = first
    if outline:
        return list(_split_outline(text, body_start, outline, lost_paragraphs))
    return [
        passage
        for position, span in enumerate(paragraphs(text, body_start), start=1)
        for passage in _passages(text, span, (), (position,))
    ]


def _split_outline(
    text: str, body_start: int, outline: list[Entry], lost_paragraphs: bool
) -> Iterator[Passage]:
    headings: list[str] = []
    positions = [0]  # the last position taken at each open level
    preamble = trim(text, body_start, outline[0].marker.start)
    if preamble[0] < preamble[1]:
        positions = [1]
        yield from _passages(text, preamble, (), (1,))
    for entry, following in zip(outline, [*outline[1:], None], strict=True):
        marker, depth = entry.marker, entry.depth
        limit = following.marker.start if following else len(text)
        has_children = following is not None and following.depth > depth
        words_end = heading_end(text, marker, limit, has_children, lost_paragraphs)
        headings[depth:] = [" ".join(text[marker.start : words_end].split())]
        positions[depth:] = [positions[depth] + 1]
        body = trim(text, words_end, limit)
        has_body = body[0] < body[1]
        if has_children:
            positions.append(1 if has_body else 0)
        if has_body:
            yield from _passages(text, body, tuple(headings), tuple(positions))
        elif not has_children:
            # A number with nothing after it has no other passage to be the heading of.
            yield Passage(marker.start, marker.end, tuple(headings[:-1]), tuple(positions))


def _passages(text: str, span: Span, headings: tuple[str, ...], place: tuple[int, ...]) -> list[Passage]:
    pieces = list(cut_to_length(text, *span, MAX_PASSAGE_LENGTH))
    if len(pieces) == 1:
        return [Passage(*span, headings, place)]
    return [Passage(*piece, headings, (*place, position)) for position, piece in enumerate(pieces, start=1)]
