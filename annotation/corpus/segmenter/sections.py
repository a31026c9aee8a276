"""Turn each part's outline into headings, and the text that stands directly under each."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from .boxes import find_box_labels, lift_first_items, outline_with_boxes
from .crossheads import with_crossheads
from .frame import Frame, Part
from .headings import Siblings, heading_end
from .numbering import Marker, find_markers
from .outline import Entry
from .scraps import is_scrap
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


@dataclass(eq=False, slots=True)
class _Slot:
    """A heading whose words are yet to be found."""

    marker: Marker
    parent: Marker | None
    depth: int
    limit: int  # where the next heading starts
    reach: int  # where its words must end
    has_children: bool
    leaves_text: bool  # even if its words fill their reach


def find_sections(frame: Frame) -> Iterator[Section]:
    # A heading's words stop short of a table, and of anything set aside.
    barriers = sorted([*(row[0] for row in frame.sheet.rows), *(aside.start for aside in frame.asides)])
    for part in frame.parts:
        yield from _sections(frame.sheet, part, barriers)


def _outline(sheet: Sheet, part: Part, text: str) -> tuple[list[Entry], bool]:
    labels = _placed(sheet, part, list(find_box_labels(text)))
    in_labels = {offset for label in labels for offset in range(label.start, label.end)}
    markers = _placed(sheet, part, [marker for marker in find_markers(text) if marker.start not in in_labels])
    lost_paragraphs = has_lost_paragraphs(markers)
    lift_first_items(text, labels, markers)
    markers = drop_strays(text, markers, lost_paragraphs) + labels
    markers += find_unnumbered(sheet, part.start, part.end, markers)
    markers.sort(key=lambda marker: marker.start)
    return with_crossheads(text, outline_with_boxes(text, markers)), lost_paragraphs


def _placed(sheet: Sheet, part: Part, markers: list[Marker]) -> list[Marker]:
    """Those outside tables, each with the level that the format gives its line."""
    if sheet.rows:
        markers = [marker for marker in markers if not sheet.in_table(part.start + marker.start)]
    for marker in markers if sheet.levels else ():
        marker.level = sheet.levels.get(part.start + marker.start)
    return markers


def _sections(sheet: Sheet, part: Part, barriers: list[int]) -> Iterator[Section]:
    text, offset = sheet.text[part.start : part.end], part.start
    outline, lost_paragraphs = _outline(sheet, part, text)
    lead_end = offset + outline[0].marker.start if outline else part.end
    yield Section(offset, lead_end, 0, _part_heading(sheet.text, part), bool(outline), not outline)
    slots = list(_slots(text, outline, offset, barriers))
    for slot, words_end in zip(slots, _heading_ends(text, slots, lost_paragraphs), strict=True):
        marker, limit, has_children = slot.marker, slot.limit, slot.has_children
        depth = slot.depth + bool(part.heading)
        words_end = _with_wrapped_words(sheet, offset, slot, words_end)
        if is_scrap(text[words_end:limit]):
            # It is no unit by itself, so it stays with the heading's words.
            words_end = limit if has_children else marker.end
        heading = " ".join(text[marker.start : words_end].split())
        if heading and (has_children or trim(text, words_end, limit)[0] < limit):
            yield Section(offset + words_end, offset + limit, depth, heading, has_children)
        else:
            # With nothing under it, it has no passage to be the heading of.
            yield Section(offset + marker.start, offset + limit, depth)


def _slots(text: str, outline: list[Entry], offset: int, barriers: list[int]) -> Iterator[_Slot]:
    path: list[Marker] = []
    for entry, following in zip_longest(outline, outline[1:]):
        marker = entry.marker
        path[entry.depth :] = [marker]
        limit = following.marker.start if following else len(text)
        has_children = following is not None and following.depth > entry.depth
        index = bisect_left(barriers, offset + marker.end)
        reach = min(limit, barriers[index] - offset) if index < len(barriers) else limit
        leaves_text = has_children or trim(text, reach, limit)[0] < limit
        parent = path[-2] if entry.depth else None
        yield _Slot(marker, parent, entry.depth, limit, reach, has_children, leaves_text)


def _heading_ends(text: str, slots: list[_Slot], lost_paragraphs: bool) -> list[int]:
    """Each is read alone, and again if the rest of its list says otherwise."""

    def read(slot: _Slot, siblings: Siblings) -> int:
        return heading_end(text, slot.marker, slot.reach, slot.leaves_text, lost_paragraphs, siblings)

    ends = {slot: read(slot, Siblings.UNKNOWN) for slot in slots}
    lists = defaultdict(list)
    for slot in slots:
        if not slot.marker.is_article:
            lists[slot.parent, slot.marker.style].append(slot)
    for items in lists.values():
        bare = {slot for slot in items if ends[slot] == slot.marker.end}
        if len(bare) <= len(items) / 2:
            ends |= {slot: read(slot, Siblings.NAMED) for slot in bare}
        for previous, slot in pairwise(items):
            is_clause = text[trim(text, previous.marker.start, previous.limit)[1] - 1] in "；;"
            if is_clause and previous in bare and not previous.has_children:
                ends[slot] = read(slot, Siblings.CLAUSES)
    return list(ends.values())


def _with_wrapped_words(sheet: Sheet, offset: int, slot: _Slot, end: int) -> int:
    """A heading in heading type goes on over the next lines in the same type."""
    text, level, leaves_text = sheet.text, slot.marker.level, slot.leaves_text
    for _ in range(2 if level is not None and end > slot.marker.end else 0):
        start, last = trim(text, offset + end, offset + slot.reach)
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
