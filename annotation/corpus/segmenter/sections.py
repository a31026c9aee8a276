"""Turn each part's outline into headings, and the text that stands directly under each."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from .frame import Frame, Part
from .headings import heading_end
from .numbering import find_markers
from .outline import Entry, infer_outline
from .sequence import drop_strays, has_lost_paragraphs
from .sheet import Sheet
from .spans import trim
from .unnumbered import find_unnumbered
from .wording import tidy


@dataclass(frozen=True, slots=True)
class Section:
    """With no heading, it is text that stands directly under the `depth` headings above it."""

    start: int
    end: int
    depth: int
    heading: str = ""
    has_children: bool = False
    is_unstructured: bool = False  # a whole part, with no headings in it


def find_sections(frame: Frame) -> Iterator[Section]:
    # A heading's words stop short of a table, and of anything set aside.
    barriers = sorted([*(row[0] for row in frame.sheet.rows), *(aside.start for aside in frame.asides)])
    for part in frame.parts:
        yield from _sections(frame.sheet, part, barriers)


def _outline(sheet: Sheet, part: Part, text: str) -> tuple[list[Entry], bool]:
    markers = find_markers(text)
    if sheet.rows:
        markers = [marker for marker in markers if not sheet.in_table(part.start + marker.start)]
    for marker in markers if sheet.levels else ():
        marker.level = sheet.levels.get(part.start + marker.start)
    lost_paragraphs = has_lost_paragraphs(markers)
    markers = drop_strays(markers, lost_paragraphs)
    markers += find_unnumbered(sheet, part.start, part.end, markers)
    markers.sort(key=lambda marker: marker.start)
    return infer_outline(text, markers), lost_paragraphs


def _sections(sheet: Sheet, part: Part, barriers: list[int]) -> Iterator[Section]:
    text, offset = sheet.text[part.start : part.end], part.start
    outline, lost_paragraphs = _outline(sheet, part, text)
    lead_end = offset + outline[0].marker.start if outline else part.end
    yield Section(offset, lead_end, 0, _part_heading(sheet.text, part), bool(outline), not outline)
    for entry, following in zip(outline, [*outline[1:], None], strict=False):
        marker, depth = entry.marker, entry.depth + bool(part.heading)
        limit = following.marker.start if following else len(text)
        has_children = following is not None and following.depth > entry.depth
        index = bisect_left(barriers, offset + marker.end)
        reach = min(limit, barriers[index] - offset) if index < len(barriers) else limit
        leaves_text = has_children or trim(text, reach, limit)[0] < limit
        words_end = heading_end(text, marker, reach, leaves_text, lost_paragraphs)
        words_end = _with_wrapped_words(sheet, offset, entry, words_end, reach, leaves_text)
        heading = " ".join(text[marker.start : words_end].split())
        if heading and (has_children or trim(text, words_end, limit)[0] < limit):
            yield Section(offset + words_end, offset + limit, depth, heading, has_children)
        else:
            # With nothing under it, it has no passage to be the heading of.
            yield Section(offset + marker.start, offset + limit, depth)


def _with_wrapped_words(
    sheet: Sheet, offset: int, entry: Entry, end: int, reach: int, leaves_text: bool
) -> int:
    """A heading in heading type goes on over the next lines in the same type."""
    text, level = sheet.text, entry.marker.level
    for _ in range(2 if level is not None and end > entry.marker.end else 0):
        start, last = trim(text, offset + end, offset + reach)
        line_end = text.find("\n", start, last)
        if start == last or sheet.levels.get(start) != level or (line_end < 0 and not leaves_text):
            break
        line_end = trim(text, start, last if line_end < 0 else line_end)[1]
        if line_end - start > 120 or text[line_end - 1] in "。.；;":
            break
        end = line_end - offset
    return end


def _part_heading(text: str, part: Part) -> str:
    if part.heading is None:
        return ""
    first, _, rest = text[slice(*part.heading)].partition("\n")
    is_label = len(first) <= 8 or first.isascii()
    return " ".join(f"{first} {tidy(rest)}".split()) if is_label else tidy(first + "\n" + rest)
