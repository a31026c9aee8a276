"""Markdown, as people write it: often a paragraph to a line, indented, with numbers of their own."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from annotation.corpus.readers import markup
from annotation.corpus.readers.blocks import CJK
from annotation.corpus.readers.limits import check_length
from annotation.corpus.segmenter.source import Aside, Line, Removed, Source

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.{0,10000}?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.S)
_ENTRY = re.compile(r"([\w-]{1,40}(?: [\w-]{1,40}){0,3}) ?[:：=](.*)")
_BULLET = re.compile(r"^[-+*] +(?=[^-*\s]|\*\*\S)")
_TIGHT_HEADING = re.compile(f"^(#{{1,6}})\u3000*(?=[{CJK}])")
_TIMES = re.compile(r"(?<=[A-Za-z0-9])\*(?=[0-9])")
_STARTS_BLOCK = re.compile(r"[#>|]|[-+*] |[-=*_`~]{3}|\(?\w{1,4}[.)] |\d+(?:\.\d+)+ |\[[^\]]{1,40}\]:")
_WRAPPED = 50  # no one wraps lines that are shorter
_LONGEST_HEADING = 100


def read_markdown(text: str) -> Source:
    check_length(len(text) // 3, text.count("\n"))  # pictures may be written out in it
    stated, removed = {}, []
    if (matter := _FRONT_MATTER.match(text)) and (stated := _entries(matter[2])):
        removed, text = [Removed(Aside.FIELDS, matter[2])], text[matter.end() :]
    # With no lists, their numbers stay as typed. With no blocks of HTML, a tag swallows no lines.
    parser = (
        MarkdownIt("commonmark", {"breaks": True}).enable("table").disable(["list", "code", "html_block"])
    )
    html = parser.render("\n".join(_prepared(_without_comments(text))))
    blocks, _spans = markup.flatten(markup.parse(html))
    # CommonMark sees no emphasis in **一、总则。**正文
    lines = [block.line._replace(text=re.sub(r"\*\*([^*]+)\*\*", r"\1", block.text)) for block in blocks]
    return Source(lines, removed, stated, _titles(stated, lines))


def _entries(front_matter: str) -> dict[str, str]:
    """The flat part of YAML or TOML. A list's items are joined."""
    entries: dict[str, list[str]] = {}
    values: list[str] = []
    for line in front_matter.split("\n"):
        if entry := _ENTRY.match(line):
            value = entry[2].strip()
            values = value[1:-1].split(",") if value.startswith("[") and value.endswith("]") else [value]
            entries[entry[1]] = values
        elif line.lstrip().startswith("- "):
            values.append(line.lstrip()[2:])
        elif line.strip() and not line.startswith((" ", "\t", "#", "[")):
            return {}  # text between two rules
    joined = {
        name: "; ".join(filter(None, (v.strip(" \"'") for v in values))) for name, values in entries.items()
    }
    return {name: value for name, value in joined.items() if value}


def _without_comments(text: str) -> str:
    parts, start = [], 0
    while (opening := text.find("<!--", start)) >= 0 and (closing := text.find("-->", opening)) >= 0:
        parts.append(text[start:opening])
        start = closing + 3
    return "".join([*parts, text[start:]])


def _prepared(text: str) -> Iterator[str]:
    """Wrapped English lines are joined. Every other line is a paragraph."""
    parts: list[str] = []
    for raw in [*text.split("\n"), ""]:
        line = raw.strip()
        if parts and _is_wrapped(parts[-1], line):
            parts.append(line)
            continue
        if parts:
            paragraph = _TIMES.sub(r"\\*", _TIGHT_HEADING.sub(r"\1 ", _BULLET.sub("", " ".join(parts))))
            yield paragraph.removesuffix("\\")
            is_underlined = (
                len(paragraph) < _LONGEST_HEADING and line and not line.strip("=-") and paragraph[-1:] != "。"
            )
            if not is_underlined and not ("|" in paragraph and "|" in line) and not paragraph.startswith("<"):
                yield ""
        parts = [line]


def _is_wrapped(above: str, line: str) -> bool:
    if not above or not line or above.startswith("#") or "|" in above or _STARTS_BLOCK.match(line):
        return False
    if re.match(f"[{CJK}]", above[-1]) and above[-1] not in "”’":
        return False
    return line[0].islower() or (len(above) >= _WRAPPED and line[0].isascii() and above[-1] not in ".:;*>\\")


def _titles(stated: dict[str, str], lines: list[Line]) -> list[str]:
    titles = [value for name, value in stated.items() if name.lower() in ("title", "标题")]
    outermost = [line for line in lines if line.level == 1]
    return titles + [line.text for line in lines[:1] if outermost == [line]]
