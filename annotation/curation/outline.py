"""A document's outline, as the headings of its units show it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple


class Heading(NamedTuple):
    depth: int
    words: str


def opened_by(units: Iterable[tuple[Sequence[str] | None, str]]) -> Iterator[list[Heading]]:
    """For each unit, given its headings and why it is set aside, the headings that start at it."""
    before: Sequence[str] = ()
    for headings, aside in units:
        if aside and not headings:  # it interrupts no section
            yield []
            continue
        headings, shared = headings or (), 0
        while shared < min(len(before), len(headings)) and before[shared] == headings[shared]:
            shared += 1
        yield [Heading(depth, words) for depth, words in enumerate(headings)][shared:]
        before = headings
