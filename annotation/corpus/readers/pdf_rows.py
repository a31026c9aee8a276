"""From glyphs to rows: the printed lines of a column, with the spaces that their writer meant."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise
from operator import attrgetter
from statistics import median_low
from typing import NamedTuple

from annotation.corpus.segmenter.wording import is_chinese

UNMAPPED = "\ufffd"
RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"

# Fonts draw 人 and the radical ⼈ with one glyph, and files often name the radical.
_ORDINARY = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (*range(0x2F00, 0x2FD6), *range(0xFB00, 0xFB07))
} | {
    ord(pair[0]): pair[1]
    for pair in re.findall(
        "..",
        "⼾户⾭青⺎兀⺒巳⺟母⺠民⻁虎⻄西⻅见⻆角⻉贝⻋车⻑長⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食"
        "⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻪黾⻬齐⻮齿⻰龙⻳龟",
    )
}
# Founder's typesetter, which sets many gazettes, names its punctuation as Yi syllables or private signs.
_FOUNDER = str.maketrans("\ua3ac\ua3ae\ua3bb\U001001b0\U00100170\U001001ba", "，。；.·…")
_YI = re.compile("[\ua000-\ua3ab]")
_RAISE = str.maketrans("0123456789", RAISED_DIGITS)
_LABEL = re.compile(r"第.{1,8}[编章节条]|\d{1,2}(?:\.\d{1,2})*\.?")
_UNITS = "年月日时号万亿元个"
_SYMBOL_BULLET = re.compile("^[\ue000-\uf8ff\ufffd](?=\\s+\\w)")
# What cannot be divided at the end of a line.
_FIRST_WORD = re.compile(
    rf"[（《“‘〔【(]*(?:[{HAN}]|[^\s{HAN}\u3000-\u303f\uff00-\uffef]+|.)[，。、；：！？）》”’〕】),.;:]*"
)


class Space(IntEnum):
    NONE = 0
    GUESSED = 1  # by PDFium, from a gap
    TYPED = 2


class Style(NamedTuple):
    size: float
    font: bytes
    bold: bool
    unseen: bool = False


class Glyph(NamedTuple):
    left: float
    right: float
    baseline: float
    text: str
    style: Style
    space: Space  # before it


class Run(NamedTuple):
    left: float
    right: float
    baseline: float
    size: float
    glyphs: list[Glyph]

    @classmethod
    def of(cls, glyphs: list[Glyph]) -> "Run":
        # The first or the last glyph may be a footnote's raised number.
        main = max(glyphs[len(glyphs) // 2], glyphs[0], glyphs[-1], key=lambda glyph: glyph.style.size)
        return cls(glyphs[0].left, glyphs[-1].right, main.baseline, main.style.size, glyphs)

    @property
    def text(self) -> str:
        return "".join(glyph.text for glyph in self.glyphs)


@dataclass(eq=False, slots=True)
class Row:
    text: str  # a wide gap is a tab
    left: float
    right: float
    baseline: float
    style: Style  # of most of its letters
    plain: bool = True  # all of its letters are in that style
    first_word: float = 0  # the room that it would have needed on the line before
    capitals: float = 0  # the size of its capitals, if the rest is in small capitals
    hang: float = 0  # where the text after its first space starts
    cells: list[list["Row"]] = field(default_factory=list)  # of a table's row
    page: int = 0
    column: tuple[int, ...] = ()  # the sides taken, 0 or 1, in dividing the page
    margins: tuple[float, float] = (0, 0)

    @property
    def size(self) -> float:
        return self.style.size


def commonest_size(rows: Iterable[Row]) -> float:
    lengths: Counter[float] = Counter()
    for row in rows:
        lengths[row.size] += len(row.text)
    return max(lengths, key=lengths.__getitem__, default=10.0)


def bands(runs: Iterable[Run]) -> list[list[Run]]:
    """The runs that stand side by side, from the top down."""
    found: list[list[Run]] = []
    main = None
    for run in sorted(runs, key=attrgetter("baseline")):
        if main and run.baseline - main.baseline < 0.55 * min(max(run.size, main.size), 1.6 * run.size):
            found[-1].append(run)
            main = max(main, run, key=lambda other: len(other.glyphs))
        else:
            found.append([run])
            main = run
    return found


def rows_of(runs: Iterable[Run]) -> list[Row]:
    return [_row(band) for band in bands(runs)]


def _row(runs: list[Run]) -> Row:
    glyphs = _once(sorted((glyph for run in runs for glyph in run.glyphs), key=attrgetter("left")))
    # Chinese text sets its figures and Latin words in another font, which says nothing of its kind.
    letters = (
        [glyph for glyph in glyphs if is_chinese(glyph.text)]
        or [glyph for glyph in glyphs if glyph.text.isalpha()]
        or glyphs
    )
    styles = Counter(glyph.style for glyph in letters)
    style = styles.most_common(1)[0][0]
    baseline = next(glyph.baseline for glyph in letters if glyph.style == style)
    pieces = [
        glyph.text.translate(_RAISE)
        if baseline - glyph.baseline > 0.2 * style.size and glyph.style.size < 0.85 * style.size
        else glyph.text
        for glyph in glyphs
    ]
    spaces = _spaces(glyphs, style.size)
    text = "".join(space + piece for space, piece in zip(spaces, pieces, strict=True)).translate(_ORDINARY)
    text = text if _YI.search(text) else text.translate(_FOUNDER)
    word = _FIRST_WORD.match(text)
    return Row(
        text=_SYMBOL_BULLET.sub("•", text),
        left=glyphs[0].left,
        right=glyphs[-1].right,
        baseline=baseline,
        style=style,
        plain=len({(found.font, found.bold) for found in styles}) == 1,
        first_word=glyphs[min(word.end() if word else 1, len(glyphs)) - 1].right - glyphs[0].left,
        capitals=max(found.size for found in styles) if len(styles) > 1 and text.isupper() else 0,
        hang=next((glyph.left for glyph, space in zip(glyphs[:12], spaces, strict=False) if space), 0),
    )


def _once(glyphs: list[Glyph]) -> list[Glyph]:
    """Bold type is faked by printing a glyph again, a little aside. A ligature's letters share one box."""
    kept = glyphs[:1]
    for glyph in glyphs[1:]:
        last = kept[-1]
        is_again = glyph.text == last.text and glyph.left - last.left < 0.3 * (last.right - last.left)
        if not is_again or (glyph[:3] == last[:3] and glyph.text in "ftl—" and not glyph.space):
            kept.append(glyph)
    return kept


def _spaces(glyphs: list[Glyph], size: float) -> list[str]:
    """What stands before each glyph: nothing, a space or a tab."""
    gaps = [0.0, *((after.left - before.right) / size for before, after in pairwise(glyphs))]
    wide = [glyph.text > "\u2e7f" for glyph in glyphs]
    chinese = [index for index in range(1, len(glyphs)) if wide[index - 1] and wide[index]]
    # Justifying or letter-spacing spreads a line evenly.
    within_words = [gaps[index] for index in chinese] or [
        gap for gap, glyph in zip(gaps, glyphs, strict=True) if not glyph.space
    ]
    spread = max(median_low(within_words), 0) if len(within_words) > 3 else 0
    # Text recognition may put a space after every Chinese word.
    typed = sum(glyphs[index].space == Space.TYPED for index in chinese)
    is_littered = len(chinese) > 8 and typed > len(chinese) / 3
    spaces = [""] * len(glyphs)
    for index in range(1, len(glyphs)):
        after, gap = glyphs[index], gaps[index] - spread
        if not after.space and gap < 0.2:
            continue
        before = glyphs[index - 1].text
        if gap > 0.56:
            is_space = True
        elif wide[index - 1] or wide[index] or (chinese and (before in "“”" or after.text in "“”")):
            if before.isalpha() and after.text.isalpha() and wide[index - 1] and wide[index]:
                is_space = not is_littered
            else:
                label = "".join(glyph.text for glyph in glyphs[:index]) if index < 10 else ""
                is_space = bool(_LABEL.fullmatch(label)) and after.text not in _UNITS
            is_space &= gap > (0.04 if after.space == Space.TYPED else 0.2)
        elif after.space == Space.TYPED:
            is_space = abs(gaps[index]) > 0.02 or before == "f" or after.text in "fj"  # these overhang
        else:
            is_space = bool(after.space) and gap > (0.02 if before == "f" or after.text in "fj" else 0.11)
        spaces[index] = "\t" if gap > 1.6 else " " if is_space else ""
    return spaces
