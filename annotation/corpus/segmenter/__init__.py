"""Split a document into units, and read what it says of itself.

`sheet` undoes hard wrapping. `frame` sets aside what is no policy, with the help of `opening`,
`contents`, `covers`, `signatures`, `annexes` and `scraps`, and leaves the parts that are. In each part,
`numbering` and `unnumbered` find what looks like a heading, `sequence` relates each number to its
neighbours, `outline` nests those that fit, `boxes` keeps a box's numbers apart, `crossheads`
groups an act's sections, `headings` finds the headings' words and `sections` their text.
`methods` makes passages of the sections, and `facts` reads the frame. Each step takes time linear
in the length of the text.
"""

from .facts import Facts, describe
from .frame import SetAside
from .methods import MAX_PASSAGE_LENGTH, Layout, Method, Passage, split
from .source import Aside, Line, Removed, Source
from .spans import cut_to_length, sentences, width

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
    "sentences",
    "split",
    "width",
]
