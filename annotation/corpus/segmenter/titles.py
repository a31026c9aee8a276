"""Find where a title ends, be it on one line, on several, or run into the text."""

import re
from collections.abc import Collection

from .numbering import opens_with_number
from .organs import read_organs
from .spans import width
from .wording import CHINESE_DATE, GENRE, HAN, LINE_END, ORDINAL, SERIAL, letters, tidy

MAX_TITLE = 400  # in printed width
_MAX_LINES = 6

_QUALIFIER = (
    rf"\s{{0,8}}(?![(（]\s?(?:{SERIAL}|{CHINESE_DATE}[^()（）]{{5}}))"
    r"[(（](?:[^()（）\n]{0,16}(?:试行|暂行|[稿版年案]|修[订正改]|摘[要录]|节选|批|\d)|[一二三四五六七八九十])\s?[)）]"
)
_SPACED_GENRE = re.sub(f"(?<=[{HAN}])(?=[{HAN}])", r"\\s{0,4}", GENRE)  # 通  知
_ENDING = re.compile(rf"{_SPACED_GENRE}(?:{_QUALIFIER}){{0,3}}(?:》(?:{_QUALIFIER})?)?")
_QUOTED = re.compile(r"《[^《》]*》|“[^“”]*”|[(（][^()（）]*[)）]")
_STOP = re.compile(r"[。；！]|[：:]\s*\n")
_OPENS_SENTENCE = re.compile(
    r"为[了进深全认贯加规切落做推促保]|[根依]据|[按依]照|现[将就予]|各[省市县区地有级部位]|近日|本[办条规]"
)
_GOES_ON = re.compile(r"[^\S\n]*[，、》”：]|\s*(?:的|[和及与等暨][^\n。]{0,40}的)|精神|要求|已经?[经由]")
_OPENS_TEXT = re.compile(
    rf"\s*(?:[(（]?(?:{SERIAL}|{ORDINAL}|{CHINESE_DATE})|第一[编章条部]|一、|目\s*录|[前序引]\s*言"
    rf"|{_OPENS_SENTENCE.pattern}|[{HAN}]{{2,16}}[令告]\s?[(（]?{ORDINAL})"
)
_ENDS_SOON = re.compile(rf"(?!.{{0,30}}关于)[{HAN}]{{0,20}}{_ENDING.pattern}{LINE_END}")
_COMPLETE = re.compile(rf"(?:关于|[印转]发|批转).*的[{HAN}]{{0,4}}{GENRE}(?:[(（].*[)）])?$")
_HANDS_OVER = re.compile(r"[印转]发(?!《.*》$)|批转")
_OF_NOTICE = re.compile(r"(?:通知|函|公告|通告|决定|令|意见的\w{2})(?:[(（].*[)）])?$")
_ISSUERS_END = re.compile(
    r"(?:等?[\d一二三四五六七八九十]{1,3}(?:部门|部委|单位)|联合)?\s*(?:关于|[印转]发|批转)"
)
_ENCLOSED = re.compile(r"《([^《》]+)》|[(（]([^()（）]+)[)）]")
_NO_PART_OF_TITLE = re.compile(r"[>|»：:\t]")
_SENTENCE = re.compile(
    r"[。！；;]|：(?:一、|[(（]一[)）])|[a-z]{3}[.!?]\s+[A-Z]|[：:，,]$|(?<![A-Z])(?<!etc)\.[\"”’)]?$"
)


def is_label(line: str, max_width: int = MAX_TITLE) -> bool:
    """Whether a line reads as a name for something, and not as a sentence or a numbered item."""
    return (
        len(line) <= max_width
        and width(line) <= max_width
        and not _SENTENCE.search(line)
        and not opens_with_number(line)
        and any(map(str.isalpha, line))
    )


def chinese_title_length(text: str, known: Collection[str]) -> int:
    """The length of the title that the text opens with, or 0. `known` holds likely titles, as letters."""
    stop = _STOP.search(text)
    reach = min(stop.start() if stop else len(text), MAX_TITLE)
    if opens_with_number(text) or _OPENS_SENTENCE.match(text):
        return 0
    found = 0
    for ending in _ENDING.finditer(text, 0, reach):
        written, rest = text[: ending.end()], text[ending.end() :]
        lines = [line.strip() for line in written.split("\n") if line.strip()]
        if not _make_one_title(lines):
            break
        title = "".join(written.split())
        if len(title) < 5 or _GOES_ON.match(rest) or not _is_balanced(title):
            continue
        if found and not _continues(text[:found], text[found : ending.end()]):
            break
        ends_line = not rest.partition("\n")[0].strip()
        if "，" in _QUOTED.sub("", title) and not (ends_line and "关于" in title):
            break
        is_run_in = _is_complete(title) and "：" not in title and not _ENDS_SOON.match(rest)
        if ends_line or letters(title) in known or _OPENS_TEXT.match(rest) or is_run_in:
            found = ending.end()
            if _is_complete(title) or (not ends_line and not _HANDS_OVER.search(title)):
                break
    return found


def _is_balanced(title: str) -> bool:
    return title.count("《") <= title.count("》") and sum(map(title.count, "(（")) <= sum(
        map(title.count, ")）")
    )


def _is_complete(title: str) -> bool:
    """关于印发……的意见 is still to end in 的通知."""
    return bool(_COMPLETE.search(title) and (not _HANDS_OVER.search(title) or _OF_NOTICE.search(title)))


def _make_one_title(lines: list[str]) -> bool:
    if len(lines) > _MAX_LINES or any(map(opens_with_number, lines)):
        return False
    if len(lines) > 1 and (
        any(map(_NO_PART_OF_TITLE.search, lines)) or re.search(SERIAL, "".join(lines[1:-1]))
    ):
        return False
    return (
        len(lines) == 1
        or len(lines[0]) > 4
        or bool(read_organs(lines[0]))
        or lines[0][-1] in "省市县区年于发"
    )


def _continues(title: str, more: str) -> bool:
    """Whether a line that could end the title is followed by more of it."""
    first, second = letters(title), letters(more)
    if second[:6] == first[:6] or second in first or _OPENS_SENTENCE.match(second):
        return False
    return len(second) <= 10 or ("关于" in first and "关于" not in second) or bool(_HANDS_OVER.search(first))


def issuers_in(title: str) -> tuple[str, ...]:
    """The organs that a title opens with."""
    end = _ISSUERS_END.search(title)
    return read_organs(title[: end.start()]) if end else ()


def tidy_title(title: str) -> str:
    """Spaces stay only between its issuers."""
    if enclosed := _ENCLOSED.fullmatch(title):
        title = enclosed[1] or enclosed[2]
    end = _ISSUERS_END.search(title)
    if end and len(issuers_in(title)) > 1:
        names = title[: end.start()].split()
        if all(len(name) > 2 for name in names):
            return " ".join(names) + tidy(title[end.start() :])
    return tidy(title)
