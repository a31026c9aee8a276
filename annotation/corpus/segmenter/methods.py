"""The ways to split a document into the passages that people label."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from .frame import Frame, SetAside, find_frame
from .scraps import with_scraps_joined
from .sections import Section, find_sections
from .sheet import Sheet
from .source import Source
from .spans import Span, cut_to_length, paragraphs, sentences, width, windows, without

MAX_PASSAGE_LENGTH = 2000
_MAX_FRAGMENT = 40  # in printed width


class Method(StrEnum):
    HEADINGS = "headings"
    PARAGRAPHS = "paragraphs"
    SENTENCES = "sentences"
    WINDOWS = "windows"


@dataclass(frozen=True)
class Passage:
    """A unit of a document.

    `start` and `end` span its text, trimmed and never empty. `headings` are those above it, outermost
    first, without the title and with each run of white space as one space. `place` is its 1-based
    position at each level: text that leads in to a level takes that level's first positions, and
    several passages under one last-level heading add a level. Places are unique, and sort in reading order.
    """

    start: int
    end: int
    headings: tuple[str, ...]
    place: tuple[int, ...]


@dataclass(frozen=True)
class Layout:
    """All that is visible lies in a passage, in a heading of one, or in an aside."""

    passages: list[Passage]
    asides: list[SetAside]


def split(source: Source, method: Method = Method.HEADINGS) -> Layout:
    frame = find_frame(source)
    if method == Method.WINDOWS:
        return Layout(_windows(frame), frame.asides)
    return Layout(list(_passages(frame, method)), frame.asides)


def _windows(frame: Frame) -> list[Passage]:
    text = frame.sheet.text
    stretches = without(text, 0, len(text), [aside[:2] for aside in frame.asides])
    spans = (span for stretch in stretches for span in windows(text, *stretch))
    return [Passage(*span, (), (position,)) for position, span in enumerate(spans, start=1)]


def _passages(frame: Frame, method: Method) -> Iterator[Passage]:
    text, holes = frame.sheet.text, [aside[:2] for aside in frame.asides]
    headings: list[str] = []
    place = [0]  # the last position taken at each open level
    for section in find_sections(frame):
        spans = [
            piece
            for stretch in without(text, section.start, section.end, holes)
            for span in with_scraps_joined(text, _divide(frame.sheet, stretch, section, method))
            for piece in cut_to_length(text, *span, MAX_PASSAGE_LENGTH)
        ]
        del headings[section.depth :], place[section.depth + 1 :]
        if section.heading:
            headings.append(section.heading)
            place[-1] += 1
            if len(spans) == 1 and not section.has_children:
                yield Passage(*spans[0], tuple(headings), tuple(place))
                continue
            place.append(0)
        for span in spans:
            place[-1] += 1
            yield Passage(*span, tuple(headings), tuple(place))


def _divide(sheet: Sheet, span: Span, section: Section, method: Method) -> Iterable[Span]:
    if method == Method.HEADINGS:
        return _paragraph_groups(sheet, span) if section.is_unstructured else [span]
    divide = sentences if method == Method.SENTENCES else paragraphs
    return divide(sheet.text, *span)


def _paragraph_groups(sheet: Sheet, span: Span) -> list[Span]:
    """Paragraphs, each with the list or the fragments that it leads in to."""
    groups: list[Span] = []
    is_open = False
    for start, end in paragraphs(sheet.text, *span):
        groups.append((groups.pop()[0] if is_open else start, end))
        line = sheet.text[start:end]
        is_fragment = width(line) <= _MAX_FRAGMENT or sheet.in_table(start)
        is_open = line.endswith(tuple("：:；;，,")) or (is_fragment and not line.endswith(tuple("。！？.!?")))
    return groups
