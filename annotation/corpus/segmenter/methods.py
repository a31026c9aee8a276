"""The ways to split a document."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from .headings import find_title
from .layout import trim
from .passages import Passage, split_at_headings
from .source import Aside, Source


class Method(StrEnum):
    HEADINGS = "headings"
    PARAGRAPHS = "paragraphs"
    SENTENCES = "sentences"
    WINDOWS = "windows"


class SetAside(NamedTuple):
    start: int
    end: int
    kind: Aside


@dataclass(frozen=True)
class Layout:
    passages: list[Passage]
    asides: list[SetAside]


def split(source: Source, method: Method = Method.HEADINGS) -> Layout:
    passages = split_at_headings(source.text)
    start = trim(source.text, 0, len(source.text))[0]
    end = start + len(find_title(source.text))
    has_title = start < end and passages[0].start >= end
    return Layout(passages, [SetAside(start, end, Aside.TITLE)] if has_title else [])
