"""Split a document into units, and read what it says of itself."""

from .facts import Facts, describe
from .headings import find_title
from .layout import cut_to_length
from .methods import Layout, Method, SetAside, split
from .passages import MAX_PASSAGE_LENGTH, Passage, split_at_headings
from .source import Aside, Line, Removed, Source

__all__ = [
    "MAX_PASSAGE_LENGTH",
    "Aside",
    "Facts",
    "Layout",
    "Line",
    "Method",
    "Passage",
    "Removed",
    "SetAside",
    "Source",
    "cut_to_length",
    "describe",
    "find_title",
    "split",
    "split_at_headings",
]
