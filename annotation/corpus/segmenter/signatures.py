"""Find the blocks that close a text: issuers and date, with the notes and distribution list after them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .organs import OPENING, opens_like_organ, read_official_organs, read_organs
from .sheet import Sheet
from .spans import paragraphs, trim
from .titles import chinese_title_length, is_label
from .wording import CHINESE_DATE, ENGLISH_DATE, GAP, GENRE, HAN, LINE_END, NUMERIC_DATE, YEAR, iso_date

_REACH = 900  # from the last sentence to the date: a list of annexes, and twenty ministries
_MAX_STRAY = 100
_MAX_ENGLISH_LINES = 16

_RELEASE = r"[(（](?:此件|本文|本件|联系|[^()（）\n]{0,6}公开)[^()（）]{0,120}[)）]"
# The plain first character lets the search skip ahead.
_CANDIDATE = re.compile(rf"(?=[12１２一二(（])(?:(?P<date>{CHINESE_DATE}|{NUMERIC_DATE})|{_RELEASE})|\Z")
_DATE_IN_SENTENCE = re.compile(
    rf"(?![^\S\n]*{YEAR})[^\S\n]*(?:[，。、；）)至到起前后止的在由对向将以之底末初份\-—～~]|\d|[发公颁]布|[印下]发|通过|批准|施行|实施|修[订正改]"
    r"|第|召开|开始|[上下]午|期间|经|制定|作出|出台|完成"
    r"|[^\s。(（]{0,60}(?:[发公颁]布|通过|批准|[印下]发|制定|修[订正改]|施行|实施)的|[^\n。]{0,300}(?:废止|失效)。)"
)
_ENDS_LINE = re.compile(LINE_END)
_AFTER_SIGNATURE = re.compile(rf"\s*(?:\Z|{_RELEASE}|附\s*[件录表：:]|抄\s*送|主题词)")
_LAST_SENTENCE = re.compile(r".*[。！？!](?:[”）)]|\s*[(（][^()（）]{1,200}[)）])?", re.S)
_HANDED_OVER = re.compile(
    r"(?:执行|落实|实施|施行|[通告]知|公告|通告|反[映馈]|[印转]发给?你们|[公发]布|办理|废止)。\s*\Z"
)
_FORMULA = re.compile(r"(?<![^。\s])(?:特此|此)(?:通知|公告|通告|通报|批复|函复|函告|复|令|决定)[。！]?\s*\Z")
_RELEASED = re.compile(r"\s{0,8}[(（]此件")
_RELEASE_BEFORE = re.compile(rf"{_RELEASE}\s*\Z")
_ANNEX_LIST = re.compile(r"(?<![^。\s）)])附\s{0,4}件?\s?\d{0,2}\s?[：:]")
_END_OF_ANNEX_NAME = re.compile(rf"(?:{GENRE}|[表书函图》）)]|分工|\.[a-z]{{3,4}})\s*(?={OPENING})")
_SIGNER = re.compile(
    rf"(?:[{HAN}]{{0,14}}(?:主\s*席|总\s*理|[部省市州县区局署行厅]\s*长|主\s*任|审计长)[：:\s]*[{HAN}]\s*[{HAN}]{{1,3}}\s*){{1,12}}"
)
_DISTRIBUTION = (
    r"(?:抄\s{0,4}[送报]|[分主报发]\s{0,4}送|主\s?题\s?词|(?:信息)?公开(?:方式|属性|形式|选项|程序))\s?[：:]"
    r"(?:(?:[^\n。]|(?<=[，、])\n){0,600}(?:。|(?=\n)|\Z))"
)
_PRINTED = rf"[^\n。，]{{0,40}}\n?\s{{0,60}}{CHINESE_DATE}{GAP}(?:印\s?发|印|翻印){LINE_END}"
_CREDIT = (
    r"(?:[(（]\w{2,3}社[^()（）\n]{2,24}日电[)）]"
    rf"|《[^《》\n]{{2,12}}》{GAP}[(（]{GAP}{CHINESE_DATE}[^()（）\n]{{1,10}}版{GAP}[)）])"
)
_NOTE = re.compile(
    rf"\s*(?:{_CREDIT}|{_RELEASE}|{_DISTRIBUTION}|{_PRINTED}|[(（]?共?印\s?\d{{1,5}}\s?份[)）]?|[-—_─━]{{3,}}"
    r"|\[FR Doc\.[^\]]{0,80}\]|(?i:billing code) [\w-]{1,20}"
    r"|LEGISLATIVE HISTORY ?[-—:](?s:.{0,3000})\Z"
    rf"|(?:联系(?:人|电话|方式)|责任部门|附件下载|(?:相关|政策)(?:解读|链接|文件))[：:][^\n。]{{0,120}}{LINE_END})"
)
_IMPRINT = re.compile(rf"\n[^\S\n]{{0,80}}(?=[抄主分信公]|[^\n]{{0,90}}印)(?:{_DISTRIBUTION}|{_PRINTED})")
# What may close a text that no one signs: its release, and the agency or paper that carried it.
_CLOSING_NOTE = re.compile(
    rf"(?=[(（《])(?<![^\s。）)])(?:{_CREDIT}|[(（](?:此件|本文有删)[^()（）]{{0,40}}[)）])"
)
_ENGLISH = re.compile(
    r"\n[^\S\n]{0,80}(?=[A-Z])(?:[A-Z][A-Z. ,]{4,40}\s{1,4}(?=T))?"
    r"(?:(?i:Done (?:at|in)) [A-Z][\w .,-]{2,40}?,? (?:on |this )?|(?i:THE WHITE HOUSE),?\s{1,8}"
    r"|(?:Approved|Dated|Signed|Assented to)(?: on| this)?[:,]? )"
    rf"(?P<date>{ENGLISH_DATE})\.?{LINE_END}"
)
# A name, perhaps an office, and a date, with nothing after them.
_ENGLISH_CLOSING = re.compile(
    r"(?<=[.”\"])\s{0,80}\n(?=\s{0,80}[A-Z])"
    r"(?:\s{0,80}+(?:[A-Z][\w.’'-]{0,20}+,? ?(?:(?:of|for|the|and) ){0,2}){1,8}?"
    rf"(?:/ |\n|(?<=, ))){{1,3}}?\s{{0,80}}(?P<date>{ENGLISH_DATE})\.?"
    r"(?=\s{0,80}(?:\Z|ANNEX|Annex|APPENDIX|Appendix))"
)
_OTHER_DATE = re.compile(r"(?i:\b(?:effective|updated|revised|amended|review|deadline|expir|commence|due\b))")
_ENGLISH_PARTY = re.compile(
    r"For the ([A-Z][A-Za-z ]{3,40}?)(?= The | For |\s*$|,|\t)|(?i:(The White House))", re.M
)
_ENGLISH_ANNEX = re.compile(r"(?i:annex|appendix|schedule|attachment|legislative history)\b")


@dataclass(frozen=True)
class Signature:
    start: int
    end: int
    date: str = ""
    organs: tuple[str, ...] = ()


def find_signatures(sheet: Sheet, start: int) -> list[Signature]:
    """In order of their starts; they may overlap."""
    text = sheet.text
    imprints = [Signature(match.start(), match.end()) for match in _IMPRINT.finditer(text, start)]
    found = [*_chinese(sheet, start), *_english(text, start), *imprints, *_closing_notes(text, start)]
    return sorted(found, key=lambda signature: signature.start)


def with_notes(text: str, end: int) -> int:
    """Where the notes that follow a signature end."""
    while note := _NOTE.match(text, end):
        end = note.end()
    return end


def _closing_notes(text: str, start: int) -> Iterator[Signature]:
    while note := _CLOSING_NOTE.search(text, start):
        start = with_notes(text, note.end())
        if _AFTER_SIGNATURE.match(text, start):
            yield Signature(note.start(), start)


def _chinese(sheet: Sheet, start: int) -> Iterator[Signature]:
    text, floor = sheet.text, start
    for candidate in _CANDIDATE.finditer(text, start):
        if candidate.start() < floor or (
            candidate["date"]
            and _DATE_IN_SENTENCE.match(text, candidate.end())
            and not _opens_law(text, candidate.end())
        ):
            continue
        if signature := _signature(sheet, candidate, floor):
            yield signature
            floor = signature.end
        else:
            floor = max(floor, candidate.start() - _REACH // 8) if candidate["date"] else floor


def _opens_law(text: str, position: int) -> bool:
    return text[position : position + 8].lstrip().startswith(("第一章", "第一条"))


def _signature(sheet: Sheet, candidate: re.Match[str], floor: int) -> Signature | None:
    text, date = sheet.text, iso_date(candidate["date"] or "")
    end = trim(text, floor, candidate.start())[1]
    reach = max(floor, end - _REACH)
    sentence = _LAST_SENTENCE.match(text, reach, end)
    lead = sentence.end() if sentence else reach
    annexes = _ANNEX_LIST.search(text, lead, end)
    if annexes and annexes.start() == trim(text, floor, end)[0]:
        annexes = None  # it follows a signature, so it heads an annex
    start, organs = _signers(text, annexes.end() if annexes else lead, end, annexes is not None)
    is_signed = start < end
    follows_text = annexes is not None or (sentence is not None and not text[lead:start].strip())
    starts_line = "\n" in text[trim(text, reach, start)[1] : candidate.start() if start == end else start + 1]
    is_alone = starts_line and bool(_ENDS_LINE.match(text, candidate.end()))
    is_last = _closes_text(text, candidate.end(), is_signed and all(map(opens_like_organ, organs[:1])))
    is_announced = follows_text and (is_last or bool(_HANDED_OVER.search(text[max(0, lead - 40) : lead])))
    if not date:
        is_found = follows_text and is_signed and all(map(opens_like_organ, organs))
    elif is_signed:
        is_found = is_announced or is_alone
    else:
        # After 本条例自……起施行。, a date is that of the rules that are replaced.
        is_full = len(date) > 7 and not text.endswith(("起施行。", "起实施。"), 0, end)
        is_found = (
            is_announced and (is_last or is_alone or is_full or bool(annexes)) and text[end - 1] != "："
        )
        is_found = is_found and not re.match(
            r"[^\s。]{0,12}[，。]", text[candidate.end() : candidate.end() + 13]
        )
    is_found = is_found or bool(date and _RELEASED.match(text, candidate.end()))
    if not is_found or (sheet.in_table(candidate.start()) and not follows_text):
        return None
    start = annexes.start() if annexes else min(start, candidate.start())
    for closing in _RELEASE_BEFORE, _FORMULA:
        if words := closing.search(text, max(floor, start - 40), start):
            start = words.start()
    return Signature(start, with_notes(text, candidate.end()), date, organs)


def _closes_text(text: str, end: int, is_signed: bool) -> bool:
    """Whether notes, an annex, another document or a few stray words come next."""
    if _AFTER_SIGNATURE.match(text, end):
        return True
    ahead = text[end : end + _REACH]
    is_stray = is_signed and len(ahead) <= _MAX_STRAY and not re.search("[。，]", ahead)
    is_set_off = is_signed or ahead[:1].isspace()
    return (
        is_stray or with_notes(ahead, 0) > 0 or (is_set_off and chinese_title_length(ahead.lstrip(), ()) > 0)
    )


def _signers(text: str, start: int, end: int, after_annexes: bool) -> tuple[int, tuple[str, ...]]:
    """Where the names that end a span start, and the organs among them."""
    starts = [first for first, _ in paragraphs(text, start, end)][-30:]
    if after_annexes:
        names = [match.end() for match in _END_OF_ANNEX_NAME.finditer(text, start, end)]
        starts = [first for first in starts if first > start + 2 and first > max(names, default=0)]
        starts = names[-1:] + starts
    for first in starts:
        written = text[first:end]
        if len(written) < 200 and _SIGNER.fullmatch(written):
            return first, ()
        first_line = written.partition("\n")[0]
        may_start = opens_like_organ("".join(first_line.split())) or read_organs(first_line)
        organs = read_organs(written) if may_start else ()
        if organs and (not after_annexes or read_organs(first_line) or not read_official_organs(written)[1:]):
            return first, organs
    return end, ()


def _english(text: str, start: int) -> Iterator[Signature]:
    for match in _ENGLISH.finditer(text, start):
        end = match.end()
        for first, last in list(paragraphs(text, end, end + _REACH))[:_MAX_ENGLISH_LINES]:
            line = text[first:last]
            if (
                _ENGLISH_ANNEX.match(line)
                or not (is_label(line.rstrip(",."), 100) or line[1:2] == ".")
                or len(line.split()) > 14
            ):
                break
            if line.endswith(".") and len(line.split()) > 6:
                break
            end = last
        parties = [
            party[1] or party[2].title() for party in _ENGLISH_PARTY.finditer(text[match.start() : end])
        ]
        yield Signature(match.start(), end, iso_date(match["date"]), tuple(dict.fromkeys(parties)))
    for match in _ENGLISH_CLOSING.finditer(text, start):
        if not _OTHER_DATE.search(match.group()) and not _ENGLISH.search(match.group()):
            yield Signature(match.start(), match.end(), iso_date(match["date"]))
