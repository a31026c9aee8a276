"""Find lists of contents, with or without a label or page numbers."""

import re
from collections.abc import Iterator

from .numbering import opens_with_number
from .spans import Span, paragraphs
from .wording import letters

_MAX_ENTRY = 250
_MIN_ENTRIES = 3
_KEY_LENGTH = 40
_MAX_GLUED_LIST = 6000

_LABEL = re.compile(
    r"目\s*[录次]|(?i:(?:table of )?contents|arrangement of (?:sections|clauses|regulations))[:.]?"
)
_ANNOUNCEMENT = re.compile(r"(?i:table of contents)[^.]*:$")
_PAGE = r"[-(（]?\s?(?:\d{1,4}|[ivx]{1,5})\s?[-)）]?"
_LEADER = re.compile(rf"(?:[.·…⋯．_-]\s?){{3}}\s{{0,4}}{_PAGE}$|[…⋯]\s{{0,4}}{_PAGE}$|[.·…]{{6}}$")
_PAGE_NUMBER = re.compile(rf"(?:\s|(?<=[^\x00-\x7f])){_PAGE}$")
_ENDS_AS_TEXT = tuple("；;：:，,")
_GLUED_LIST = re.compile(
    rf"目\s{{0,4}}录\s{{0,8}}(?P<first>第一[编章篇部]|一、|[前序]\s{{0,4}}言)[^。\n]{{8,{_MAX_GLUED_LIST}}}?(?=(?P=first))"
)


def find_contents(text: str) -> list[Span]:
    spans = list(paragraphs(text, 0, len(text)))
    lists = [(spans[first][0], spans[last - 1][1]) for first, last in _Lines(text, spans).lists()]
    if lists:
        return lists
    glued = _GLUED_LIST.search(text, 0, 2 * _MAX_GLUED_LIST)
    return [glued.span()] if glued else []


def _key(line: str) -> str:
    """What an entry shares with its heading."""
    is_bare_number = opens_with_number(line) and len(line.split()) == 2 and line.isascii()
    if not is_bare_number and (page := _LEADER.search(line[-24:]) or _PAGE_NUMBER.search(line[-24:])):
        line = line[: -len(page.group())]
    return _first_letters(line)


def _first_letters(line: str) -> str:
    return letters(line[: 2 * _KEY_LENGTH])[:_KEY_LENGTH]


class _Lines:
    def __init__(self, text: str, spans: list[Span]) -> None:
        self._lines = [text[start:end] for start, end in spans]
        self._keys: list[str] = []
        self._last_seen: dict[str, int] = {}

    def lists(self) -> Iterator[tuple[int, int]]:
        """The first line of each list, and the one after its last."""
        first = 0
        for index, line in enumerate([*self._lines, "。"]):
            if not _may_be_entry(line):
                while index - first >= _MIN_ENTRIES and (found := self._list_within(first, index)):
                    yield found
                    first = found[1]
                    if index - first > 50:
                        break  # one search of a long run of short lines is enough
                first = index + 1

    def _list_within(self, start: int, end: int) -> tuple[int, int] | None:
        """In a run of short lines: the list, then perhaps the first headings of the text itself."""
        lines = self._lines
        label = next((index for index in range(start, end) if _LABEL.fullmatch(lines[index])), None)
        dotted = [index for index in range(start, end) if _LEADER.search(lines[index][-24:])]
        if len(dotted) >= (_MIN_ENTRIES if label is None else 1) and (label is None or label < dotted[-1]):
            return dotted[0] if label is None else min(label, dotted[0]), dotted[-1] + 1
        numbered = (index for index in range(start, end) if opens_with_number(lines[index]))
        first = next(numbered, end) if label is None else label + 1
        if end - first < _MIN_ENTRIES:
            return None
        last = self._end_of_entries(first, end, label is not None)
        if label is not None:
            return (label, last) if last - first >= 2 else None
        if start and first == start and _ANNOUNCEMENT.search(lines[start - 1][-120:]):
            return (first, last) if last - first >= 2 else None
        recurring = sum(self._last_seen[key] >= last for key in self._keys[first:last])
        is_whole = len(set(self._keys[first:last])) >= 0.7 * (last - first)
        is_list = last - first >= _MIN_ENTRIES and recurring >= 0.8 * (last - first) and is_whole
        return (first, last) if is_list and self._opens_text(first, last) else None

    def _opens_text(self, first: int, last: int) -> bool:
        """With no label, a list must name headings that the text takes up at once or in its divisions."""
        return self._keys[first] in self._keys[last : last + 3] or self._lines[first].startswith(
            ("第一章", "第一编")
        )

    def _end_of_entries(self, first: int, end: int, is_labelled: bool) -> int:
        if not self._keys:
            # A number may stand on a line above its words.
            self._keys = [_key(line) if len(line) <= _MAX_ENTRY else "" for line in self._lines]
            self._last_seen = {key: index for index, key in enumerate(self._keys)}
            for index in range(len(self._keys) - 1):
                joined = (self._keys[index] + self._keys[index + 1])[:_KEY_LENGTH]
                self._last_seen[joined] = max(index, self._last_seen.get(joined, 0))
        keys = self._keys
        for index in range(first + 2, end):
            if keys[index] == keys[first] or (
                index + 1 < end and (keys[index] + keys[index + 1])[:_KEY_LENGTH] == keys[first]
            ):
                return index
        seen = {key: index for index, key in reversed(list(enumerate(keys[first:end], first)))}
        for index in reversed(range(first, end)):
            has_page = is_labelled and keys[index] != _first_letters(self._lines[index])
            if seen[keys[index]] == index and (has_page or self._last_seen[keys[index]] > index):
                return index + 1
        return first


def _may_be_entry(line: str) -> bool:
    if len(line) > _MAX_ENTRY or "。" in line:
        return bool(len(line) <= 2 * _MAX_ENTRY and _LEADER.search(line[-24:]))
    if line.endswith("."):
        return (
            line.startswith(("Sec. ", "SEC", "§"))
            or line.endswith("...")
            or (opens_with_number(line) and len(line) < 80)
        )
    return not line.endswith(_ENDS_AS_TEXT) or bool(_LABEL.fullmatch(line))
