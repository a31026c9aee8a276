"""Telling a copy of a document from another document on the same template. Plain text, no database.

Texts are compared clause by clause, without spaces, so that line breaks, widths and punctuation play
no part. The clauses with the lowest hashes are a text's sketch, by which its candidates are found.
"""

import heapq
import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypeVar

K = TypeVar("K")

SKETCH_SIZE = 24
_TELLING_LENGTH = 8  # shorter clauses are stock phrases
_CANDIDATES = 5
_HOLDERS_KEPT = 50  # of one hash: more would be boilerplate, and make the search quadratic
# Shares of a text: what may differ between its first and last shared clause; and in all, for the text
# that has less of its own and for the one that has more, such as a cover notice.
_MAX_CHANGED = 0.06
_MAX_LESS, _MAX_MORE = 0.15, 0.3
_FRAME_LENGTH = 200  # a title and a signature, which are much of a short notice
_NAMING = ("title", "issuer", "number", "signed")
_EXACT = ("number", "signed")
_OPENING_LENGTH = 1500

_AMENDED = re.compile(
    r"(?=((?:19|20)\d\d)年[^。]{0,150}?修[正订])|(?:amended|revised)\D{1,40}\d{0,2}\D{0,12}(\d{4})", re.I
)
_STAGE = re.compile("征求意见|草案|送审|试行|暂行|修[正订]|draft|revised|amended", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[。,.;:!?]")
_NOT_A_LETTER = re.compile(r"[^\w。,.;:!?]+")


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", text).casefold())


def _clauses(text: str) -> list[str]:
    return list(filter(None, _CLAUSE_END.split(_letters(text))))


def sketch_of(text: str) -> list[int]:
    clauses = _clauses(text)
    telling = {clause for clause in clauses if len(clause) >= _TELLING_LENGTH} or set(clauses)
    return heapq.nsmallest(SKETCH_SIZE, {zlib.crc32(clause.encode()) for clause in telling})


class Index(Generic[K]):
    def __init__(self) -> None:
        self._holders: dict[int, list[K]] = defaultdict(list)

    def add(self, key: K, sketch: Sequence[int]) -> None:
        for value in sketch:
            if len(holders := self._holders[value]) < _HOLDERS_KEPT:
                holders.append(key)

    def candidates(self, sketch: Sequence[int]) -> Iterator[K]:
        shared = Counter(key for value in sketch for key in self._holders.get(value, ()))
        return (key for key, count in shared.most_common(_CANDIDATES) if count >= len(sketch) / 2)


def is_copy(text: str, fields: Mapping[str, str], other: str, other_fields: Mapping[str, str]) -> bool:
    """The fields are `title`, `issuer`, `number`, `date` and `signed`: the date in the text itself."""
    # Sites shorten titles and issuers, which matters no more once the number and the day are the same.
    is_same = all(
        _letters(fields.get(name, "")) == _letters(other_fields.get(name, "")) != "" for name in _EXACT
    )
    if not is_same and any(
        _conflict(name, fields.get(name, ""), other_fields.get(name, "")) for name in _NAMING
    ):
        return False
    if text == other:
        return True
    clauses, other_clauses = _clauses(text), _clauses(other)
    changed, unshared = zip(
        _differences(clauses, other_clauses), _differences(other_clauses, clauses), strict=True
    )
    if max(changed) and _may_be_versions((text, other), (fields, other_fields)):
        return False
    less, more = sorted(unshared)
    if is_same:
        return more <= max(_MAX_MORE, _FRAME_LENGTH / max(len(text), len(other)))
    return more <= _MAX_MORE and less <= _MAX_LESS and max(changed) <= _MAX_CHANGED


def _may_be_versions(texts: Sequence[str], fields: Sequence[Mapping[str, str]]) -> bool:
    """An amended law keeps its number and date. A notice that is posted again keeps only its number."""
    amendments = {max(map("".join, _AMENDED.findall(text, 0, _OPENING_LENGTH)), default="") for text in texts}
    stages = {frozenset(_STAGE.findall(each["title"].lower())) for each in fields if "title" in each}
    years = {each["date"][:4] for each in fields if each.get("date")}
    is_numbered = all(each.get("number") for each in fields)
    return len(amendments) > 1 or len(stages) > 1 or (len(years) > 1 and not is_numbered)


def _conflict(name: str, one: str, other: str) -> bool:
    if name == "number":  # its prefix is spelt in many ways, its figures in one
        figures = [list(map(int, re.findall(r"\d{1,9}", each))) for each in (one, other)]
        return all(figures) and figures[0] != figures[1]
    short, long = sorted(("".join(_clauses(each)) for each in (one, other)), key=len)
    if name == "signed":
        return not long.startswith(short)
    rest = iter(long)
    return not all(character in rest for character in short)  # 省政府 may stand for 浙江省人民政府


def _differences(clauses: list[str], others: list[str]) -> tuple[float, float]:
    known, length = set(others), sum(map(len, clauses))
    shared = [place for place, clause in enumerate(clauses) if clause in known]
    if not shared:
        return 1, 1
    unshared = [len(clause) * (clause not in known) for clause in clauses]
    return sum(unshared[shared[0] : shared[-1]]) / length, sum(unshared) / length
