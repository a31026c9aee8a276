"""Split plain text at its numbered headings.

`layout` undoes hard wrapping, `numbering` finds what looks like a heading number, `sequence` relates
each number to its neighbours, `outline` nests those that fit, `headings` finds their words, and
`passages` turns the outline into units. Each step takes time linear in the length of the text.
"""

from .headings import find_title
from .passages import Passage, split_at_headings

__all__ = ["Passage", "find_title", "split_at_headings"]
