"""Boxes (专栏), which interrupt an outline with a heading and a numbering of their own."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from .numbering import BOX, Marker, Position, position_of
from .numerals import CHINESE_NUMERALS
from .outline import MAX_DEPTH, Entry, infer_outline

_LABEL = re.compile(
    rf"专 ?栏(?: {{0,2}}(?:\d{{1,2}}(?:[-－—.]\d{{1,2}})?(?![\d个期])"
    rf"|[{CHINESE_NUMERALS}]{{1,3}}(?=[\s：:、]))[：:、.．]?|[：:]|(?=[^\S\n]+\w[^\n。，]{{3,40}}\n))"
    r"(?!\s?(?:[，。；）)》”的]|所[列示]|[中内][，的]|[和与及至]专栏))"
    r"|(?:Box|BOX) \d{1,2}(?:\.\d{1,2})?[.:]?(?=\s{1,3}[A-Z])"
)
# The title, and perhaps a line that leads in to the items.
_BEFORE_FIRST_ITEM = re.compile(r"\s{0,80}+[^\n。]{0,80}+(?:\s{1,80}+[^\n]{0,200}[：:])?\s{0,80}")


@dataclass(slots=True)
class _Box:
    label: Marker
    items: list[Marker] = field(default_factory=list)


def find_box_labels(text: str) -> Iterator[Marker]:
    for label in _LABEL.finditer(text):
        position = position_of(text, label.start(), named=True)
        follows_remark = position is not None and text.endswith(("）", ")"), 0, label.start())
        if position == Position.LINE or (
            not label.group().isascii() and (position == Position.SENTENCE or follows_remark)
        ):
            yield Marker(*label.span(), BOX, 0, position or Position.GLUED)


def lift_first_items(text: str, labels: list[Marker], markers: list[Marker]) -> None:
    """A box's first number may be glued to its title, and would then pass for part of a sentence."""
    for label in labels:
        index = bisect_left(markers, label.end, key=lambda marker: marker.start)
        if index < len(markers) and markers[index].number == 1 and _is_first(text, label, markers[index]):
            markers[index].position = max(markers[index].position, Position.SENTENCE)


def _is_first(text: str, label: Marker, marker: Marker) -> bool:
    return _BEFORE_FIRST_ITEM.fullmatch(text, label.end, marker.start) is not None


def outline_with_boxes(text: str, markers: list[Marker]) -> list[Entry]:
    """The main outline is inferred as if there were no boxes. Each then goes under the heading before it."""
    main, boxes = _separate(text, markers)
    entries = infer_outline(text, main)
    outline: list[Entry] = []
    taken = 0
    for box in boxes:
        while taken < len(entries) and entries[taken].marker.start < box.label.start:
            outline.append(entries[taken])
            taken += 1
        parent = entries[taken - 1] if taken else None
        if parent is None or not parent.marker.is_article:
            depth = parent.depth + 1 if parent else 0
            items = [Entry(item.marker, depth + 1 + item.depth) for item in infer_outline(text, box.items)]
            outline += [entry for entry in [Entry(box.label, depth), *items] if entry.depth < MAX_DEPTH]
    return outline + entries[taken:]


def _separate(text: str, markers: list[Marker]) -> tuple[list[Marker], list[_Box]]:
    """A box shows no end in plain text: it lasts until a number that is none of its own."""
    if not any(marker.style == BOX for marker in markers):
        return markers, []
    main: list[Marker] = []
    boxes: list[_Box] = []
    box, outer, inner = None, _Counts(), _Counts()
    breaks = _breaks(markers)
    for marker in markers:
        if marker.style == BOX:
            boxes.append(box := _Box(marker))
            inner = _Counts()
        elif box and _is_item(text, marker, box, inner, outer, breaks.get(marker)):
            box.items.append(marker)
            inner.add(marker)
        else:
            main.append(marker)
            outer.add(marker)
            box = None
    return main, boxes


class _Counts(dict[str, Marker]):
    """The last number of each list that is still open, by style, outermost first."""

    def add(self, marker: Marker) -> None:
        while marker.style in self:
            self.popitem()
        self[marker.style] = marker

    def go_on_with(self, marker: Marker) -> bool:
        return marker.style in self and marker.follows(self[marker.style])


def _breaks(markers: list[Marker]) -> dict[Marker, Marker | None]:
    """For each marker, the first after it that does not count on from the one before."""
    breaks: dict[Marker, Marker | None] = {}
    for following, marker in pairwise(reversed(markers)):
        breaks[marker] = breaks.get(following) if following.follows(marker) else following
    return breaks


def _is_item(
    text: str, marker: Marker, box: _Box, inner: _Counts, outer: _Counts, after_run: Marker | None
) -> bool:
    if marker.named or marker.is_unnumbered:
        return False
    if not outer.go_on_with(marker):
        if marker.style in inner:
            return True
        return marker.number == 1 and (
            bool(box.items) or marker.style in outer or _is_first(text, box.label, marker)
        )
    if not inner.go_on_with(marker):
        return False
    # Both lists could go on with this number.
    sibling = outer[marker.style]
    if after_run is not None and after_run.follows(sibling):
        return True
    heads_more = after_run is not None and (after_run.style == BOX or after_run.style not in outer)
    is_like_items = _has_own_line(text, marker) == _has_own_line(text, inner[marker.style])
    return is_like_items and not heads_more


def _has_own_line(text: str, marker: Marker) -> bool:
    return "。" not in text[marker.end : marker.end + 80].partition("\n")[0].rstrip()[:-1]
