"""Relate each marker to the others of its style: a real heading number is part of a count."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from .numbering import BARE_STYLE, Marker, Position

# How many stray numbers of its own style a count may step over.
_LOOKAHEAD = 4
# The longest heading, in characters, that a sub-heading can be glued to.
_HEADING_REACH = 60


@dataclass(frozen=True, slots=True)
class Outlook:
    """What comes after a marker."""

    next_marker: Marker | None  # of any style
    successor: Marker | None  # the one that counts on from it
    count_end: int  # where the last number of its count starts
    after_run: Marker | None  # the first of its style to break that count


def _by_style(markers: list[Marker]) -> list[list[Marker]]:
    groups = defaultdict(list)
    for marker in markers:
        groups[marker.style].append(marker)
    return list(groups.values())


def has_lost_paragraphs(markers: list[Marker]) -> bool:
    at_line_start = sum(marker.position == Position.LINE for marker in markers)
    return at_line_start <= sum(marker.position == Position.SENTENCE for marker in markers) or (
        at_line_start <= 1 < len(markers)
    )


def drop_strays(text: str, markers: list[Marker], lost_paragraphs: bool) -> list[Marker]:
    """Drop the markers inside a sentence, except those that a count needs."""
    stacked: set[Marker] = set()  # headings that meet with no text between, as in 第一章总则第一条
    for outer, inner in pairwise(markers):
        if inner.start - outer.end <= _HEADING_REACH and inner.style != outer.style:
            stacked.update((outer, inner) if outer.named and inner.named else (inner,))
    kept: list[Marker] = []
    for group in _by_style(markers):
        previous = inline = None
        for index, marker in enumerate(group):
            ahead = group[index + 1 : index + 1 + _LOOKAHEAD]
            if inline and marker.follows(inline) and marker.position < Position.LINE:
                inline = marker  # a list that began inside a sentence stays in its paragraph
            elif (
                marker.position >= Position.SENTENCE
                or _is_needed(marker, previous, ahead, lost_paragraphs, marker in stacked)
                or _outlasts_paragraph(text, marker, ahead)
            ):
                kept.append(marker)
                previous, inline = marker, None
            elif marker.number == 1 and marker.position == Position.CLAUSE and not lost_paragraphs:
                inline = marker
    return sorted(kept, key=lambda marker: marker.start)


def _is_needed(
    marker: Marker, previous: Marker | None, ahead: list[Marker], lost_paragraphs: bool, is_stacked: bool
) -> bool:
    successor = _successor(marker, ahead)
    rival = next((later for later in ahead if later.position > marker.position), None)
    rival_comes_first = rival is not None and (successor is None or rival.start < successor.start)
    if rival and rival_comes_first and (rival.prefix, rival.number) == (marker.prefix, marker.number):
        return False  # the same number, better placed, is the heading
    if previous and marker.follows(previous):
        # Where paragraphs survive, a number inside one may be an inline list's or a citation's.
        return lost_paragraphs or successor is not None or marker.position == Position.CLAUSE
    if (
        previous
        and marker.style == "一."
        and marker.position == Position.GLUED
        and marker.number == previous.number
    ):
        return False  # 知行合一、, under the heading 一、
    if successor is None:
        return lost_paragraphs and is_stacked and marker.named and marker.number == 1
    if marker.number != 1 and not is_stacked and marker.position == Position.GLUED:
        return False
    if marker.style == BARE_STYLE or marker.prefix:
        return lost_paragraphs and marker.number == 1
    return lost_paragraphs or successor.position == Position.LINE


def _outlasts_paragraph(text: str, marker: Marker, ahead: list[Marker]) -> bool:
    """A list that starts after a colon is no inline one if its second item is in a later paragraph."""
    if marker.number != 1 or marker.position != Position.CLAUSE or marker.style == BARE_STYLE:
        return False
    successor = _successor(marker, ahead)
    return (
        successor is not None
        and successor.position == Position.SENTENCE
        and text.find("\n", marker.end, successor.start) >= 0
    )


def _successor(marker: Marker, ahead: list[Marker]) -> Marker | None:
    for later in ahead:
        if later.follows(marker):
            return later
        if later.number == 1 and later.position >= marker.position:
            break  # a new list has begun, and its numbers are its own
    return None


def look_ahead(markers: list[Marker]) -> dict[Marker, Outlook]:
    next_markers = dict(pairwise(markers))
    outlooks: dict[Marker, Outlook] = {}
    for group in _by_style(markers):
        for index in reversed(range(len(group))):
            marker, ahead = group[index], group[index + 1 : index + 1 + _LOOKAHEAD]
            after_run = ahead[0] if ahead else None
            if after_run and after_run.follows(marker):
                after_run = outlooks[after_run].after_run
            successor = _successor(marker, ahead)
            count_end = outlooks[successor].count_end if successor else marker.start
            outlooks[marker] = Outlook(next_markers.get(marker), successor, count_end, after_run)
    return outlooks
