"""Find what looks like a heading number, judging only by the characters around it."""

import re
import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from itertools import zip_longest

from .numerals import CHINESE_NUMERALS, ENGLISH_NUMERALS, is_roman, letter_value, numeral_value
from .wording import HAN

ARTICLE_STYLES = ("条", "article")
BARE_STYLE = "1"
BOX = "box"
UNNUMBERED = "unnumbered"
CAPITALS = "capitals"  # an unnumbered line of plain text, in capitals


class Position(IntEnum):
    """What comes before a number; the higher, the likelier that it opens a heading."""

    GLUED = 0
    CLAUSE = 1
    SENTENCE = 2
    LINE = 3


@dataclass(eq=False, slots=True)
class Marker:
    start: int
    end: int
    style: str  # its list's first number, as in "(一)" or "1.1", or its name, as in "章" or "article"
    number: int
    position: Position
    prefix: tuple[int, ...] = ()  # the 2 of 2.1
    named: bool = False
    inserted: bool = False  # 第十条之一 and Article 10a repeat the number of the article before
    level: int | None = None  # the format marks its line as a heading
    is_stock: bool = False  # an unnumbered heading such as 前言 or Conclusion

    @property
    def is_unnumbered(self) -> bool:
        return self.start == self.end

    @property
    def is_article(self) -> bool:
        return self.style in ARTICLE_STYLES

    def follows(self, earlier: "Marker") -> bool:
        expected = earlier.number if self.inserted else earlier.number + 1
        return (self.style, self.prefix, self.number) == (earlier.style, earlier.prefix, expected)


_CHINESE = f"[{CHINESE_NUMERALS}]"
_SPACE = "[ \t\u3000\xa0]"
_NAMES = (
    "Division|Part|Subpart|Title|Subtitle|Chapter|Subchapter|Section|Article|Pillar|Action|Principle"
    "|Recommendation|(?:Strategic )?(?:Objective|Goal|Priority)"
)
_NAME_LINE = rf"[{HAN}]{{2}}[{HAN}、]{{0,18}}{_SPACE}{{0,3}}\n"
_LETTERS = "[ivx]{2,6}|[IVX]{2,6}|[A-Za-z]"
# Every repetition is bounded, so a failed match costs constant time.
_NUMBER = re.compile(
    rf"""
    (?=[第(（§\dA-Za-z{CHINESE_NUMERALS}①-⒛㈠-㈩])(?:
      第{_SPACE}?(?P<chinese_named>{_CHINESE}{{1,8}}|\d{{1,4}})(?P<dashed_insert>-\d\d?)?{_SPACE}?
        (?P<chinese_name>分编|部分|[编篇章节条編節條])(?P<chinese_insert>之{_CHINESE}{{1,2}})?
    | (?<![A-Za-z])(?P<english_name>{f"{_NAMES}|{_NAMES.upper()}".replace(" ", "[ ]")}|Sec\.|SEC\.|Art\.|§)
        {_SPACE}{{0,3}}(?P<english_named>\d{{1,6}}(?:\.\d{{1,3}}){{0,3}}
            |(?<![A-Za-z])(?:[IVXLC]{{1,8}}|(?ai:{"|".join(ENGLISH_NUMERALS)})|[A-H]))
        (?P<english_insert>(?<=\d)[A-Za-z])?(?![A-Za-z\d]|\.\d)[.:]?
    | [(（]{_SPACE}?(?P<bracketed>{_CHINESE}{{1,4}}|\d{{1,3}}|{_LETTERS}){_SPACE}?[)）][、.．]?
    | (?<![\d.．A-Za-z])(?:
          (?P<decimal>\d{{1,2}}(?:[.．]\d{{1,2}}){{1,4}})(?![.．]?\d)[.．]?
        | (?P<arabic>\d{{1,3}})(?:{_SPACE}?[、)）]|[.．](?!\d)|[.．](?=(?:19|20)\d\d\D?(?:年|\d{{4}}年)))
        | (?!0\d)(?P<bare>\d{{1,3}}(?={_SPACE}{{1,3}}(?:[A-Z{HAN}]|\(1\)\s[A-Z]))
            |(?<!\S)\d{{1,2}}(?=(?!年){_NAME_LINE}))
        | (?P<lettered>{_LETTERS})[.)](?=\s|[{HAN}])
      )
    | (?<!{_CHINESE})(?P<chinese>{_CHINESE}{{1,4}}){_SPACE}?[、.．]
    | (?<!\S)(?P<bare_chinese>{_CHINESE}{{1,3}})(?={_SPACE}{{1,3}}{_NAME_LINE})
    | (?P<enclosed>[①-⒛㈠-㈩])
    )
    """,
    re.VERBOSE,
)
_ENCLOSED_STYLES = (("㈠", "(一)"), ("⒈", "1."), ("⑴", "(1)"), ("①", "①"))
_OTHER_SPELLINGS = {"sec.": "section", "§": "section", "art.": "article", "編": "编", "節": "节", "條": "条"}

# What follows a number that is cited or counted with, and so heads nothing.
_AFTER_ANY = re.compile(r"\s?[，,；;。、)）”》%％]|的")
_AFTER_CHINESE_NAME = re.compile(
    rf"{_SPACE}?(?:的|规定[的，,。]|第?[(（]?[\d{CHINESE_NUMERALS}]{{1,3}}[)）]?[款项項](?!目)|[和或至及与與到]第)"
    r"|关于.{1,16}的规定[办执处，]|规定|所[列称述指规]|修改为|改为|中的|之规定|之?規定|[件例款]|[中内][，,“]"
)
_AFTER_ENGLISH_NAME = re.compile(rf"\(|{_SPACE}{{1,3}}(?:[a-z]|\(\w{{1,3}}\),? (?:of|and|or|to)\b)")
_AFTER_ITEM = re.compile(rf"[项款](?![目])|[和或至及][(（第]|[(（]{_CHINESE}{{1,3}}[)）]")
_AFTER_CHINESE_NUMERAL = re.compile(rf"{_CHINESE}{{1,3}}(?:[、类级等期]|产业|季度)")
_AFTER_FIGURE = re.compile(
    rf"{_SPACE}?(?:[万亿元倍吨亩米℃‰]|个|[千百]|公[里顷斤]|平方|小时|[月日岁]|[a-z]|[-—~～/:])"
)
_AFTER_LISTED_FIGURE = re.compile(r"\d{1,3}(?:[、月日号类级]|$)")
# Words that cite a number (依照第十条, 附件1、), and words that end in a numeral (统一、).
_BEFORE_CITED_NAME = re.compile(
    r"(?:[见按依和或至及的在于将]|違反|[依按参遵对]照|根据|违反|[前上]述|本法|本办法|本条例)$"
)
_BEFORE_CITED_ITEM = re.compile(r"(?:[第统唯周初高图见按和或至及的在于到]|之|星期|附[件表])$")
_BEFORE_ENGLISH_MENTION = re.compile(
    r"(?:\b(?:sections?|articles?|paragraphs?|version|see|under|in|of|to|by|with|no\.)|\bv\.)\s+$", re.I
)
_CITED_SECTION = re.compile(
    r"[a-z.§]\s\d{1,6}[A-Za-z]{0,2}(?:\(\w{1,4}\))*$"
)  # before the (2) of section 1(2)
_CLOSERS = "”’」』）)】\"'"
_CONTEXT = 24


def opens_with_number(line: str) -> bool:
    match = _NUMBER.match(line)
    return match is not None and not (match["bare"] or match["bare_chinese"]) and not _reads_as_mention(match)


def find_markers(text: str) -> list[Marker]:
    markers = []
    for match in _NUMBER.finditer(text):
        position = position_of(text, match.start(), bool(match["chinese_name"]))
        if position is None or _reads_as_mention(match):
            continue
        # An English number inside a sentence is a citation or an inline list.
        if position < Position.SENTENCE and (match["lettered"] or _is_letter(match["bracketed"])):
            continue
        markers.append(_read(match, position))
    _tell_letters_from_roman(text, markers)
    return markers


def _is_letter(numeral: str | None) -> bool:
    return numeral is not None and numeral.isascii() and numeral.isalpha()


def position_of(text: str, start: int, named: bool) -> Position | None:
    """None where no heading can start: inside a quotation, a citation or a list of words."""
    gap_start = start
    while gap_start and text[gap_start - 1].isspace():
        gap_start -= 1
    gap, before = text[gap_start:start], text[max(0, gap_start - _CONTEXT) : gap_start]
    if gap.count("\n") < 2 and _BEFORE_ENGLISH_MENTION.search(before + gap):
        return None
    if not before or "\n" in gap:
        return Position.LINE
    if before[-1] in "“‘「『《〈（(、，,/-—~～":
        return None
    if not gap and text[start] == "(" and _CITED_SECTION.search(before):
        return None
    last = before.rstrip(_CLOSERS)[-1:]
    if last in tuple("。！？") or (gap and last in tuple(".!?")) or len(gap) > 1:
        return Position.SENTENCE
    if last in tuple("：；:;") or (gap and not before[-1].isascii() and not text[start].isdecimal()):
        return Position.CLAUSE
    citing = _BEFORE_CITED_NAME if named else _BEFORE_CITED_ITEM
    return None if not gap and citing.search(before) else Position.GLUED


def _reads_as_mention(match: re.Match[str]) -> bool:
    after = match.string[match.end() : match.end() + _CONTEXT]
    if match["chinese_name"]:
        return bool(_AFTER_CHINESE_NAME.match(after) or _AFTER_ANY.match(after))
    if match["english_name"]:
        pattern = _AFTER_ENGLISH_NAME
    elif match["decimal"] or match["bare"]:
        pattern = _AFTER_FIGURE
    elif match["chinese"]:
        pattern = _AFTER_CHINESE_NUMERAL
    elif match["arabic"]:
        pattern = _AFTER_LISTED_FIGURE
    else:
        pattern = _AFTER_ITEM
    return bool(pattern.match(after) or _AFTER_ANY.match(after))


def _read(match: re.Match[str], position: Position) -> Marker:
    if enclosed := match["enclosed"]:
        style = next(style for first, style in _ENCLOSED_STYLES if enclosed >= first)
        return Marker(*match.span(), style, int(unicodedata.numeric(enclosed)), position)
    kinds = (
        "chinese_named",
        "english_named",
        "bracketed",
        "decimal",
        "arabic",
        "bare",
        "lettered",
        "chinese",
        "bare_chinese",
    )
    numeral = next(match[kind] for kind in kinds if match[kind])
    *prefix, number = map(numeral_value, re.split("[.．]", numeral))
    name = (match["chinese_name"] or match["english_name"] or "").lower().removeprefix("strategic ")
    if name and numeral == "C":
        number = letter_value(numeral)  # Part C is far commoner than a hundredth part
    style = _OTHER_SPELLINGS.get(name, name) or _unnamed_style(match, numeral)
    inserted = bool(match["chinese_insert"] or match["dashed_insert"] or match["english_insert"])
    return Marker(*match.span(), style, number, position, tuple(prefix), bool(name), inserted)


def _unnamed_style(match: re.Match[str], numeral: str) -> str:
    if match["decimal"]:
        return re.sub(r"\d+", "1", numeral).replace("．", ".")
    if match["bare"]:
        return BARE_STYLE
    if _is_letter(numeral):
        first = "i" if is_roman(numeral) and numeral not in "cClL" else "a"
        first = first.upper() if numeral.isupper() else first
    else:
        first = "1" if numeral.isdecimal() else "一"
    if match["bracketed"]:
        return f"({first})"
    # 1. and 1、 are one style, since writers mix them within a list.
    return f"{first})" if match.group()[-1] in ")）" else f"{first}."


def _tell_letters_from_roman(text: str, markers: list[Marker]) -> None:
    """(i), (v) and (x) are letters after (h), (u) and (w), unless the Roman count goes on."""
    as_letters = str.maketrans("iI", "aA")
    lists: dict[str, list[Marker]] = {}
    for marker in markers:
        if not marker.named and marker.style.strip("().") in ("a", "A", "i", "I"):
            lists.setdefault(marker.style.translate(as_letters), []).append(marker)
    for letter_style, items in lists.items():
        last_letter = 0
        for marker, following in zip_longest(items, items[1:]):
            numeral = text[marker.start : marker.end].strip("()（）.．、 \t\u3000\xa0")
            is_next_letter = len(numeral) == 1 and letter_value(numeral) == last_letter + 1
            if marker.style == letter_style or (
                is_next_letter and not (following and following.follows(marker))
            ):
                marker.style = letter_style
                marker.number = last_letter = letter_value(numeral)
