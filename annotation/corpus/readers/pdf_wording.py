"""What a row's words say about where paragraphs end, and how wrapped rows join."""

import re
from collections import Counter
from itertools import pairwise

from annotation.corpus.readers.pdf_rows import HAN, RAISED_DIGITS, Row
from annotation.corpus.segmenter.numerals import CHINESE_NUMERALS

_NUMERAL = f"[{CHINESE_NUMERALS}]+"
_MARKERS = re.compile(
    rf"(第(?:{_NUMERAL}|\d+)(?:[编章节]|部分))|(第(?:{_NUMERAL}|\d+)条)|({_NUMERAL}、)|([(（]{_NUMERAL}[)）])"
    r"|(\d{1,3}[.．﹒、](?!\d))|([(（]?\d{1,3}[)）])|(\d{1,2}(?:\.\d{1,2})+\.?\s)|([①-⒛])"
    r"|(\(?(?:[a-z]|[ivx]{2,4})[).]\s)|((?:\(?[A-Z]|\(?[IVX]{2,5})[).]\s)|([•●◆■▪·◦–—-]\s|[•●◆■▪])"
    r"|((?i:article|section|sec\.|§|chapter|part|title|annex)\s[\dIVX]+[\d.]*(?:$|\s+[A-Z—–-]))|(附[件录表]\s?\d*(?:[：:]|$))"
)
_FINISHED = re.compile(rf"(?:[。！？；：.!?;:][”’\"')）】》{RAISED_DIGITS}]{{0,4}}|; (?:and|or))$")
_FULL_WIDTH = re.compile(f"[{HAN}\u3000-\u30ff\uff00-\uffef]")
_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*")
_BROKEN = re.compile(r"((?:[A-Za-z]+-)?[A-Za-z]+)[-‐]$")
_HYPHENATED_PREFIXES = {
    "non",
    "self",
    "cross",
    "well",
    "anti",
    "long",
    "high",
    "low",
    "third",
    "multi",
    "post",
}


def marker(text: str) -> int:
    """Which kind of number or bullet the text begins with, or 0."""
    found = _MARKERS.match(text)
    return (found.lastindex or 0) if found else 0


def is_finished(text: str) -> bool:
    return bool(_FINISHED.search(text[-8:]))


def has_full_width(text: str) -> bool:
    """Punctuation counts too, as a row of Chinese may hold only figures and a full stop."""
    return bool(_FULL_WIDTH.search(text))


def has_open_bracket(text: str) -> bool:
    return sum(map(text.count, "（(《")) > sum(map(text.count, "）)》"))


class Joiner:
    """Tells a hyphen that divides a word from one that belongs to it, by the document's own spelling."""

    def __init__(self, rows: list[Row]) -> None:
        self._words: Counter[str] = Counter()
        breaks = []
        is_rest = False
        for row, following in pairwise([*rows, *rows[-1:]]):
            words = _WORD.findall(row.text.lower())
            halves = self._halves(row.text, following.text)
            self._words.update(words[is_rest : len(words) - bool(halves)])
            is_rest = bool(halves)
            breaks += [halves] if halves else []
        divided = sum(head + tail in self._words for head, tail in breaks)
        compound = sum(f"{head}-{tail}" in self._words for head, tail in breaks)
        self._divides_words = divided > compound / 2

    @staticmethod
    def _halves(before: str, after: str) -> tuple[str, str] | None:
        head = _BROKEN.search(before[-40:]) if before.endswith(("-", "‐")) else None
        tail = head and _WORD.match(after.lower() if before[-3:].isupper() and after[:2].isupper() else after)
        return (head[1].lower(), tail[0]) if head and tail else None

    def join(self, rows: list[Row]) -> str:
        pieces = [row.text for row in rows[:1]]
        for before, after in pairwise(row.text for row in rows):
            if halves := self._halves(before, after):
                if self._is_one_word(*halves):
                    pieces[-1] = before[:-1]
            elif _needs_space(before, after):
                pieces.append(" ")
            pieces.append(after)
        return "".join(pieces).replace("\t", " ").replace("\xad", "")

    def _is_one_word(self, head: str, tail: str) -> bool:
        whole, compound = self._words[head + tail], self._words[f"{head}-{tail}"]
        if whole or compound:
            return whole >= compound
        if head in _HYPHENATED_PREFIXES or ("-" in head and head.partition("-")[2] in self._words):
            return False
        known = [len(half) > 2 and half in self._words for half in (head, tail)]
        return not all(known) if self._divides_words else not any(known) and "-" not in tail


def _needs_space(before: str, after: str) -> bool:
    if has_full_width(before) or has_full_width(after):
        is_bare_label = len(before) < 8 and marker(before) in (1, 2)
        return is_bare_label or all(sign.isascii() and sign.isalpha() for sign in (before[-1], after[0]))
    return not before.endswith(("-", "‐", "—", "–", "/", "\xad")) or before[-2:-1] == " "
