"""A source's text with its paragraphs made plain, at unchanged offsets."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import pairwise

from .numbering import opens_with_number
from .source import Line, Source
from .spans import Span, trim, width

_CLOSED_LINE_ENDS = tuple("。！？；：.!?;:")
_UNFINISHED_ENGLISH = tuple(f" {word}" for word in "a an and by for in of or the to under with".split())  # noqa: SIM905
_WRAP_WIDTHS = range(40, 131)
# Where line ends were lost, the indent of a Chinese paragraph often survives.
_INDENT = re.compile(r"[^\S\n]{2,}")
# These count as white space, except inside an English word, which a space would break.
_UNSEEN = r"[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
_INVISIBLE = re.compile(rf"{_UNSEEN}(?:(?<![A-Za-z].)|(?![A-Za-z]))")
_SPACED_WORD = re.compile(r"[\s章节][^\W\d]\t[^\W\d][\s第]")  # 总  则, with a tab for its gap


@dataclass(frozen=True)
class Sheet:
    """In `text`, each line is a paragraph. It differs from the source's only in what is invisible."""

    text: str
    levels: dict[int, int]  # of the lines marked as headings, by where their words start
    rows: list[Span]  # of tables

    @classmethod
    def of(cls, source: Source) -> "Sheet":
        levels, rows, start = {}, [], 0
        lines = source.lines
        if _INVISIBLE.search(source.text):
            lines = [line._replace(text=_INVISIBLE.sub(" ", line.text)) for line in lines]
        for line in lines:
            if line.in_table:
                rows.append((start, start + len(line.text)))
            elif line.level is not None and line.text.strip():
                levels[start + trim(line.text, 0, len(line.text))[0]] = line.level
            start += len(line.text) + 1
        return cls(_paragraph_per_line(lines), levels, rows)

    def in_table(self, offset: int) -> bool:
        index = bisect_right(self.rows, offset, key=lambda row: row[0])
        return index > 0 and offset < self.rows[index - 1][1]

    def blanked(self, spans: list[Span]) -> "Sheet":
        pieces, position = [], 0
        for start, end in spans:
            pieces += [self.text[position:start], "\n" * (end - start)]
            position = end
        return replace(self, text="".join([*pieces, self.text[position:]]))


def _paragraph_per_line(lines: list[Line]) -> str:
    full_width = _full_line_width([line.text for line in lines if not line.in_table])
    pieces = []
    for line, following in pairwise([*lines, Line("")]):
        is_marked = line.in_table or following.in_table or (line.level, following.level) != (None, None)
        runs_on = not is_marked and _runs_on(line.text.rstrip(), following.text, full_width)
        has_indents = "。" in line.text and not line.in_table
        pieces += [_INDENT.sub(_break_at_indent, line.text) if has_indents else line.text, "\n "[runs_on]]
    return "".join(pieces[:-1])


def _break_at_indent(match: re.Match[str]) -> str:
    gap, line = match.group(), match.string
    before, after = line[max(0, match.start() - 2) : match.start()], line[match.end() : match.end() + 2]
    is_wide = gap.count("\u3000") + gap.count("\u2003") >= 2 or len(gap) >= 4
    if not before or _SPACED_WORD.fullmatch(f"{before:>2}\t{after:<2}"):
        return gap
    return "\n" + gap[1:] if is_wide or before[-1] in "。：；" else gap


def _full_line_width(lines: list[str]) -> float | None:
    """The width from which a line counts as full, if the text is wrapped at a margin."""
    lines = [line for line in map(str.rstrip, lines) if line]
    if len(lines) < 4 or sum(not line.endswith(_CLOSED_LINE_ENDS) for line in lines) < len(lines) / 4:
        return None
    measured = sorted((width(line), line) for line in lines)
    margin = measured[len(measured) * 9 // 10][0]
    full_width = margin * 0.8
    unfinished = sum(size >= full_width and not line.endswith(_CLOSED_LINE_ENDS) for size, line in measured)
    is_wrapped = margin in _WRAP_WIDTHS and unfinished >= max(3, len(measured) / 4)
    return full_width if is_wrapped else None


def _runs_on(line: str, following: str, full_width: float | None) -> bool:
    words = following.lstrip()
    if not line or not words or following.startswith("\u3000"):
        return False
    if (words[0].islower() and not line.endswith(_CLOSED_LINE_ENDS)) or line.endswith(_UNFINISHED_ENGLISH):
        return not opens_with_number(words)
    if full_width is None or width(line) < full_width or opens_with_number(words):
        return False
    if (
        width(line) < full_width * 1.2
        and not line[-1].isascii()
        and "。" not in line
        and opens_with_number(line.lstrip())
    ):
        return False  # Chinese fills its lines, so this heading stopped short of the margin
    # Wrapped English leaves a blank line between paragraphs; wrapped Chinese seldom does.
    return line[-1].isascii() or not line.endswith(_CLOSED_LINE_ENDS)
