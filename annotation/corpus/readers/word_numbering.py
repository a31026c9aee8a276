"""Word's automatic numbers, which a file does not store: they are counted as the paragraphs go by."""

import re
from typing import NamedTuple

from annotation.corpus.readers.word_numerals import spell
from annotation.corpus.readers.word_package import Element, Package, Styles, W, child, integer, is_on, value

LEVELS = 9
MAX_PATTERN = 100
_PLACEHOLDER = re.compile("%([1-9])")


class _Level(NamedTuple):
    start: int
    number_format: str
    pattern: str  # such as 第%1条
    restarts_after: int  # a paragraph at one of this many outer levels restarts the counter
    all_arabic: bool
    spaced: bool
    style: str | None

    @classmethod
    def read(cls, level: Element | None) -> "_Level":
        # A custom format is stored beside a fallback, which comes last.
        formats = [] if level is None else [found.get(W + "val", "") for found in level.iter(W + "numFmt")]
        pattern = child(level, "lvlText")
        return cls(
            start=integer(value(level, "start"), 0),
            number_format=formats[-1] if formats else "decimal",
            pattern="" if pattern is None else pattern.get(W + "val", "")[:MAX_PATTERN],
            restarts_after=integer(value(level, "lvlRestart"), LEVELS),
            all_arabic=is_on(value(level, "isLgl")),
            spaced=value(level, "suff") != "nothing",
            style=value(level, "pStyle"),
        )


class _List(NamedTuple):
    levels: list[_Level]
    counters: dict[int, int]  # shared by all lists of one abstract definition
    restarts: dict[int, int]  # each is applied once, when this list first reaches that level


def _by(attribute: str, parents: list[Element], name: str) -> dict[str | None, Element]:
    return {found.get(W + attribute): found for parent in parents for found in parent.iterchildren(W + name)}


class Numbering:
    def __init__(self, package: Package, styles: Styles) -> None:
        parts = list(package.parts("numbering"))
        self._styles = styles
        self._instances = _by("numId", parts, "num")
        self._definitions = _by("abstractNumId", parts, "abstractNum")
        self._lists: dict[str, _List] = {}
        self._shared: dict[str | None, _List] = {}

    def label(self, properties: Element | None) -> str:
        """Count a paragraph, and give what Word shows before its text."""
        list_id = self._styles.of_paragraph(properties, "numPr", "numId")
        if list_id is None or list_id == "0" or list_id not in self._instances:
            return ""
        if list_id not in self._lists:
            self._lists[list_id] = self._read_list(list_id)
        levels, counters, restarts = self._lists[list_id]
        depth = self._depth(properties, levels)
        level = levels[depth]
        for outer in range(depth):
            counters.setdefault(outer, levels[outer].start)
        counters[depth] = restarts.pop(depth, counters.get(depth, level.start - 1) + 1)
        for inner in range(depth + 1, LEVELS):
            if depth < levels[inner].restarts_after:
                counters.pop(inner, None)
        if level.number_format == "bullet":
            return "• " if level.pattern.strip() else ""

        def fill(placeholder: re.Match[str]) -> str:
            index = int(placeholder[1]) - 1
            number_format = levels[index].number_format
            if level.all_arabic and number_format != "decimalZero":
                number_format = "decimal"
            return spell(counters.get(index, levels[index].start), number_format)

        label = _PLACEHOLDER.sub(fill, level.pattern)
        spaced = level.spaced or label[-1:].isdigit()  # or 1.1 would run into a figure that follows it
        return f"{label} " if spaced and not label.endswith(("、", "）", "．", " ", "　")) else label

    def _depth(self, properties: Element | None, levels: list[_Level]) -> int:
        stated = value(properties, "numPr", "ilvl")
        if stated is None:
            linked = [level.style for level in levels]
            for style in self._styles.lineage(value(properties, "pStyle")):
                if style.get(W + "styleId") in linked:
                    return linked.index(style.get(W + "styleId"))
                if stated := value(style, "pPr", "numPr", "ilvl"):
                    break
        return min(integer(stated, 0), LEVELS - 1)

    def _read_list(self, list_id: str) -> _List:
        instance = self._instances[list_id]
        shared = self._read_definition(value(instance, "abstractNumId"))
        levels, restarts = list(shared.levels), {}
        overrides = _by("ilvl", [instance], "lvlOverride")
        for depth in range(LEVELS):
            override = overrides.get(str(depth))
            if (level := child(override, "lvl")) is not None:
                levels[depth] = _Level.read(level)
            if (start := value(override, "startOverride")) is not None:
                restarts[depth] = integer(start, 1)
                levels[depth] = levels[depth]._replace(start=restarts[depth])
        return _List(levels, shared.counters, restarts)

    def _read_definition(self, definition_id: str | None) -> _List:
        if list_style := value(self._definitions.get(definition_id), "numStyleLink"):
            instance = self._instances.get(self._styles.value(list_style, "pPr", "numPr", "numId"))
            definition_id = value(instance, "abstractNumId") or definition_id
        if definition_id not in self._shared:
            definition = self._definitions.get(definition_id)
            levels = {} if definition is None else _by("ilvl", [definition], "lvl")
            self._shared[definition_id] = _List(
                [_Level.read(levels.get(str(depth))) for depth in range(LEVELS)], {}, {}
            )
        return self._shared[definition_id]
