"""Tell the words of a heading from the text that follows them."""

import re
from enum import Enum, auto

from .numbering import BOX, Marker, opens_with_number
from .spans import trim, width
from .wording import HAN

# Limits are printed widths, in which a Chinese character counts as two.
_MAX_MARKED_HEADING = 240
_MAX_LINE_HEADING = 160
_MAX_RUN_IN_HEADING = 80
_MAX_RUN_IN_CLAUSES = 60
_MAX_RUN_IN_AMONG_HEADINGS = 110
_MAX_ARTICLE_NAME = 30  # a longer line is the first of a wrapped rule
_MAX_DIVISION_NAME = 40

_SENTENCE_END = re.compile(r"[。！？；;]|[a-z]{3}[.!?]\s+\S")
_PHRASE_END = re.compile(r"[。！？：；;]|:(?!\d|//)|(?<![ .][A-Z])[.!?](?: ?(?:—|--)|(?=\s|$))")
_LOWER_CASE_WORD = re.compile(r"(?<![\w’'-])(?!(?:with|from|into|under|through)\b)[a-z]{4}|[^\x00-\u2fff]")
_BRACKETED_NAME = re.compile(r"【[^】\n]{1,30}】|[(（〔\[][^()（）〕\]\n。]{2,20}[)）〕\]]")
# A remark in brackets, such as who is responsible, is no unit without the sentence before it.
_NO_TEXT = re.compile(r"(?:\s{0,4}[(（][^()（）]{1,200}[)）]。?)?")
# Where paragraph marks were lost, a space or a stock phrase may be all that shows a heading's end.
_WORDS_BEFORE_SPACE = re.compile(rf"(?:[{HAN}]\s+[{HAN}]|[^\s。；：]{{1,40}}[{HAN}”）》])(?=\s)")
_STOCK_NOUN = (
    "(?:要求|思想|思路|原则|目标|任务|措施|举措|范围|对象|标准|条件|程序|流程|内容|时间|步骤|安排|分工|职责"
    "|意义|背景|形势|依据|方式|事项|期限)"
)
_STOCK_HEADING = re.compile(
    rf"[总附]则|组织(?:领导|保障)|[{HAN}]{{2}}{_STOCK_NOUN}(?:[和与及、][{HAN}]{{0,2}}{_STOCK_NOUN}){{0,2}}"
    r"(?![的是为，,、：:。和与及])"
)
_STOCK_HEADING_THEN_SENTENCE = re.compile(rf"(?:{_STOCK_HEADING.pattern})(?=[各到以为要\d]|坚持)")
_NAME = rf"(?!各)[{HAN}，、“”]{{4,32}}?(?<![在由对向和与及请促励求织国省市县区并要应，、“])"
_WORDS_BEFORE_SUBJECT = re.compile(rf"{_NAME}(?<![指督引]导)(?=各(?:地|级|有关|部门|单位|省|市|县))")
# Guesses, for where it is known that there is a heading to find.
_WORDS_BEFORE_SENTENCE = re.compile(
    rf"{_NAME}(?=各|坚持|根据|按照|[当目]前|近年来|到?\d{{4}}年|深入|围绕|充分|对于|为(?:了|确保|加强|贯彻|进一步))"
)
_WORDS_TO_NOUN = re.compile(
    rf"[{HAN}]{{2,14}}?(?:{_STOCK_NOUN}|保障|实施|领导|单位|人员|渠道|管理|监管|服务|力度|作用|机制|制度|体系|建设|工作)"
    r"(?:机制|制度|体系|建设|工作|能力|水平)*+(?![的是为中等，,、；：:。和与及])"
)
_BOX_NAME = re.compile(
    r"[^\s。，]{4,40}?(?:工程|项目|行动|计划|任务|指标|方向|基地|(?=\s))(?:重点(?:任务|项目))?"
)
_URGES = re.compile(
    "加[强大快]|强化|完善|健全|推[进动]|切实|进一步|充分|全面|积极|大力|着力|认真|[做抓]好|提[高升]|优化|深化"
)


class Siblings(Enum):
    """What the other items of its list show of an item's first words."""

    UNKNOWN = auto()
    NAMED = auto()  # most have a heading
    CLAUSES = auto()  # they are parts of one sentence


def heading_end(
    text: str, marker: Marker, limit: int, has_children: bool, lost_paragraphs: bool, siblings: Siblings
) -> int:
    """Where a heading's words end, given that the next heading starts at `limit`.

    A heading with no sub-headings always leaves some text, if it has any, to be its unit.
    """
    start, end = trim(text, marker.end, limit)
    opening = text[start : min(end, start + 2 * _MAX_LINE_HEADING)]
    line = opening.partition("\n")[0].rstrip()
    if marker.is_unnumbered or (
        marker.level is not None and not marker.is_article and _stands_alone(line, _MAX_MARKED_HEADING)
    ):
        length = len(line)
    elif marker.is_article:
        length = _article_name_length(line, marker)
    elif marker.style == BOX and "。" in line.removesuffix("。"):
        name = _BOX_NAME.match(line)
        length = name.end() if name else 0
    elif siblings == Siblings.CLAUSES and "。" in line:
        length = 0
    else:
        length = _heading_length(line, marker, lost_paragraphs)
        lost_line_end = lost_paragraphs and _had_own_line(marker)
        if not length and (siblings == Siblings.NAMED or (lost_line_end and _URGES.match(line))):
            length = _likely_heading_length(line, lost_line_end)
    if not length or (not has_children and _NO_TEXT.fullmatch(text, start + length, end)):
        return marker.end
    return start + length


def _stands_alone(line: str, max_width: int) -> bool:
    return width(line) <= max_width and not _SENTENCE_END.search(line.removesuffix("？"))


def _article_name_length(line: str, marker: Marker) -> int:
    """An article opens with its rule, so only a name that is set apart counts as a heading."""
    if name := _BRACKETED_NAME.match(line):
        return name.end() if not opens_with_number(line) else 0
    if opens_with_number(line):
        return 0
    max_width = _MAX_ARTICLE_NAME if marker.style == "条" else _MAX_LINE_HEADING
    return len(line) if _stands_alone(line, max_width) and not line.endswith(tuple("：:，,.？")) else 0


def _heading_length(line: str, marker: Marker, lost_paragraphs: bool) -> int:
    phrase_end = _PHRASE_END.search(line)
    is_question = line.endswith(("？", "?")) and "。" not in line and width(line) <= _MAX_LINE_HEADING
    is_capitals = line.isascii() and line.isupper()
    if is_question or ((phrase_end is None or is_capitals) and width(line) <= _MAX_LINE_HEADING):
        return len(line)
    phrase = line[: phrase_end.end()] if phrase_end else line
    max_width = _MAX_RUN_IN_CLAUSES if "，" in phrase or "," in phrase else _MAX_RUN_IN_HEADING
    if not _LOWER_CASE_WORD.search(phrase):
        max_width = _MAX_LINE_HEADING  # English in title case
    is_run_in = width(phrase) <= max_width and not phrase.endswith(("；", ";"))
    if lost_paragraphs:
        unmarked = _WORDS_BEFORE_SPACE.match(phrase) or _STOCK_HEADING_THEN_SENTENCE.match(phrase)
        if not is_run_in or (_had_own_line(marker) and width(phrase) > _MAX_DIVISION_NAME):
            unmarked = unmarked or _STOCK_HEADING.match(phrase) or _WORDS_BEFORE_SUBJECT.match(phrase)
        if unmarked:
            return unmarked.end()
    return len(phrase) if is_run_in else 0


def _had_own_line(marker: Marker) -> bool:
    """These levels have a line to themselves, so the first full stop is seldom the heading's."""
    return marker.named or marker.style == "一."


def _likely_heading_length(line: str, lost_line_end: bool) -> int:
    phrase_end = _PHRASE_END.search(line)
    phrase = line[: phrase_end.end()] if phrase_end else line
    if lost_line_end and (words := _WORDS_BEFORE_SENTENCE.match(phrase) or _WORDS_TO_NOUN.match(phrase)):
        return words.end()
    is_sentence = phrase.endswith(("。", "."))
    return len(phrase) if is_sentence and width(phrase) <= _MAX_RUN_IN_AMONG_HEADINGS else 0
