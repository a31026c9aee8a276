"""Read the block that opens a document or an enclosure: masthead, title, number, history, addressees."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from .numbering import opens_with_number
from .organs import read_official_organs, read_organs
from .sheet import Sheet
from .spans import Span, trim
from .titles import chinese_title_length, is_label
from .unnumbered import STOCK_HEADING
from .wording import (
    CHINESE_DATE,
    DATE,
    ENGLISH_DATE,
    ENGLISH_NUMBER,
    GAP,
    HAN,
    LINE_END,
    ORDINAL,
    SERIAL,
    YEAR,
    is_chinese,
    iso_date,
    letters,
    tidy,
)

_REACH = 1500  # the longest piece: the history of a law that was often amended
_MAX_PIECES = 60
_MAX_UNKNOWN_LINES = 12

_ORGANS = rf"(?P<organs>(?:(?!关于|的)[{HAN}、\s]){{2,160}}?)"
_ORDER = re.compile(
    rf"[(（]?(?P<number>{_ORGANS}(?:令|公\s{{0,4}}告|通\s{{0,4}}告)\s{{0,8}}[(（]?(?:{ORDINAL}|{SERIAL}))[)）]?"
)
_MASTHEAD = re.compile(rf"{_ORGANS}(?:文\s{{0,4}}件|令|[(（]\w\w[)）]){LINE_END}")
_NUMBER = re.compile(
    rf"[(（]?{GAP}(?P<number>{SERIAL}|{ORDINAL}){GAP}[)）]?(?![，。、》的]|文件|[)）]|精神|要求)"
    rf"|\(?(?P<english>{ENGLISH_NUMBER})\)?(?:,? of (?P<date>{ENGLISH_DATE}))?{LINE_END}"
)
_DATELINE = re.compile(
    rf"[(（\[]?(?:(?i:published|issued|dated?|made|adopted|signed)(?: on)?[: -]{{1,12}})?"
    rf"(?P<date>{DATE.pattern}|{YEAR}|(?:19|20)\d\d)(?:印发|\.(?=[)\]]))?[)）\]]?"
    rf"(?:{LINE_END}|(?=\s*(?:{SERIAL}|目\s*录|第一[章条]|一、)))"
)
_SPEECH = re.compile(rf"[-—–─(（]{{0,4}}(?P<date>{CHINESE_DATE})在[^\n。，]{{2,60}}上[)）]?{LINE_END}")
_ADOPTION = re.compile(
    rf"[(\[](?:Adopted|Approved|Promulgated|Passed|Issued)\b[^\n]{{0,300}}?(?P<date>{ENGLISH_DATE})[^\n]*[)\]]{LINE_END}"
)
_ENGLISH_ORGAN = re.compile(
    r"(?i:(?:the )?(?:u\.?s\.? |united states |executive )?(?:department|ministry|office) (?:of|for) "
    r"(?!.*(?:strategy|plan|policy|act|report|guid|framework|rules|regulations|\d)).{3,70}"
    r"|(?:the )?(?:white house|european commission|hm government|cabinet office|government of \w+))"
)
_EVENT = "(?:通过|[公发颁]布|批准|修[正订改]|施行|实施|印发|同意|生效|号)"
# An event may be wrapped, but not into the first heading or into another event.
_WRAPPED_EVENT = (
    rf"[^。\n]{{0,1200}}?(?:\n(?!\s*(?:第一[编章条]|一、|目\s*录|{YEAR}))[^。：\n]{{1,120}}?){{0,3}}?"
)
_HISTORY = re.compile(
    rf"[(（](?=[^。]{{0,80}}?{YEAR})(?=[^。]{{0,300}}?{_EVENT})(?:[^()（）]|[(（][^()（）]{{0,60}}[)）])+[)）]"
    rf"(?![，。、的])"
    rf"|(?:第\w{{1,2}}次修[正订])?[(（]?(?:[根依]据|自)?{CHINESE_DATE}"
    rf"{_WRAPPED_EVENT}{_EVENT}[)）]?(?:{GAP}根据)?"
    rf"(?:{LINE_END}|(?=\s*(?:目\s*录|第一[编章条])))"
)
_VALIDITY = "(?:全文|现行|部分|条款)(?:有效|失效|废止)"
_FIELD = re.compile(
    rf"(?:{_VALIDITY}{GAP})?"
    r"[【\[]?(?P<label>标\s*题|名\s*称|修[正订]日期|[发成]文\w\w|文\s*号|[发公颁]布\w\w|[制颁]\w机关"
    r"|[实施生][施行效]日期|索\s*引\s*号"
    r"|主题分类|效力\w\w|时\s*效\s*性|(?:信息|文章)?来\s*源|作\s*者|日\s*期|时\s*间|浏览\w{1,2}|字\s*[号体]|签发人"
    r"|(?i:subject|from|to))"
    rf"(?:[】\]][：:]?|[：:]){GAP}(?P<value>[^\n。]{{0,200}}){LINE_END}"
)
_BREADCRUMB = (
    r"(?:您?(?:当前|现在|所在){1,2}的?位置\s?[:：]|(?:网站)?首页\s?[>»›]|Home\s?[>»›]|You are here)"
    r"[^\n。]{0,200}"
)
_STAMP = re.compile(
    r"(?:[特加]\s*急|[特平]\s*[提急]|附\s*[件录]?\s*\d{0,2}[：:]?|[A-Z]{2,6}[-—\d]{6,20}|\d{6}"
    rf"|{_VALIDITY}|自?[发公]布之日起?施行|{_BREADCRUMB}"
    r"|\[(?:\d{1,3}\w\w Congress|From the |Federal Register|Presidential Doc|\[?Pages? \d|FR Doc)"
    r"[^\n]{0,120}\]"
    r"|(?:\d{1,6} )?Federal Register ?/ ?Vol\.[^\n]{0,120}"
    r"|(?i:\d{1,3}(?:st|n?d|rd|th) "
    r"(?:congress|session)|an act|a bill|official journal|of the european union|presidential documents"
    rf"|statutory instruments|\(text with eea relevance\))){LINE_END}"
)
_EUROPEAN_ACT = re.compile(
    r"(?i:(?:(?:council|commission) )?(?:(?:implementing|delegated) )?"
    r"(?:regulation|directive|decision|recommendation))"
    r"\s(?P<number>(?:\([A-Za-z, ]{2,14}\)\s(?:No\s)?)?\d{1,4}/\d{1,4}(?:/[A-Za-z]{2,7})?)"
    rf"[^\n.]{{0,90}}?\s{{1,4}}of\s(?P<date>{ENGLISH_DATE})\s{{1,4}}[a-z][^\n]{{1,900}}(?<![.:;,]){LINE_END}"
)
_FIRST_BARE_HEADING = re.compile(rf"1(?:\s{{1,3}}[A-Z]|\s{{0,3}}(?![月号])[{HAN}])")
_ADDRESSEES = re.compile(
    r"(?![为根现经按依]|[^：:]{0,300}(?:如下|以下|下列|包括|是|[为有]：))"
    r"[^。：:\n《]{1,300}(?:各[^。：:\n《，]{1,12}|[府厅局部委办院会署司室处行校团构位门业市县区州省镇道所关心组]|[)）])[：:]"
    r"|各位[^。：:\n]{2,20}[：:]"
)


@dataclass
class Opening:
    end: int
    title: str = ""
    title_span: Span = (0, 0)
    number: str = ""
    dates: list[str] = field(default_factory=list)
    history: str = ""  # when and by whom it was adopted, issued and amended
    organs: tuple[str, ...] = ()
    fields: dict[str, str] = field(default_factory=dict)


def read_opening(
    sheet: Sheet, start: int, limit: int, known_titles: Collection[str], is_titled: bool
) -> Opening:
    """The block ends with the last piece that is known for what it is.

    If `is_titled`, a first line that reads as a name is the title, whatever its words.
    """
    reader = _Reader(sheet, start, limit, known_titles)
    reader.read()
    if not reader.opening.title:
        reader.choose_title(is_titled)
    return reader.opening


class _Reader:
    def __init__(self, sheet: Sheet, start: int, limit: int, known_titles: Collection[str]) -> None:
        self._sheet, self._limit, self._known_titles = sheet, limit, known_titles
        self._position = start
        self._unknown: list[Span] = []
        self.opening = Opening(start)

    def read(self) -> None:
        readers: tuple[Callable[[str], int], ...] = (self._number, self._stamp, self._dates, self._title)
        for _ in range(_MAX_PIECES):
            self._position = start = trim(self._sheet.text, self._position, self._limit)[0]
            ahead = self._sheet.text[start : min(self._limit, start + _REACH)]
            line = ahead.partition("\n")[0].rstrip()
            if length := next(filter(None, (read(ahead) for read in readers)), 0):
                self._position = self.opening.end = start + length
            elif self._is_unknown_label(line) and len(self._unknown) < _MAX_UNKNOWN_LINES:
                self._position = start + len(line)
                self._unknown.append((start, self._position))
                self._note_organs(line)
            else:
                if not opens_with_number(line) and (addressees := _ADDRESSEES.match(ahead)):
                    names = addressees.group()
                    if "各" in names or read_official_organs(names[:-1].partition("，")[0]):
                        self.opening.end = start + addressees.end()
                return

    def _is_unknown_label(self, line: str) -> bool:
        if self.opening.title and self._sheet.in_table(self._position):
            return False
        if STOCK_HEADING.fullmatch(line) or _FIRST_BARE_HEADING.match(line) or opens_with_number(line):
            return False
        return is_label(line) or (0 < len(line) < 12 and not any(map(str.isalpha, line)))

    def _note_organs(self, line: str) -> None:
        if not self.opening.organs and (organs := read_official_organs(line)):
            self.opening.organs = organs
            if self.opening.title and len(self._unknown) == 1:
                self.opening.end = self._position

    def _stamp(self, ahead: str) -> int:
        if match := _FIELD.match(ahead):
            self.opening.fields.setdefault(letters(match["label"]), match["value"].strip())
        elif (match := _MASTHEAD.match(ahead)) and (organs := read_official_organs(match["organs"])):
            self.opening.organs = organs
        elif match := _ENGLISH_ORGAN.fullmatch(ahead.partition("\n")[0].rstrip()):
            self.opening.organs = (match.group(),)  # a masthead names the wider body first
        else:
            match = _STAMP.match(ahead)
        return match.end() if match else 0

    def _number(self, ahead: str) -> int:
        match = _ORDER.match(ahead)
        if match and (organs := read_organs(match["organs"].rstrip().removesuffix("主席") or "-")):
            self.opening.organs = self.opening.organs or organs
        elif not (match and letters(match["organs"]).endswith("共和国主席")):
            match = _NUMBER.match(ahead)
        if not match:
            return 0
        number = match["number"] and re.sub(r"(?<=[令告])[(（](?=.*第)", "", "".join(match["number"].split()))
        self.opening.number = self.opening.number or number or match["english"]
        if date := match.groupdict().get("date"):
            self.opening.dates.append(iso_date(date))
        return match.end()

    def _dates(self, ahead: str) -> int:
        if match := _DATELINE.match(ahead) or _ADOPTION.match(ahead) or _SPEECH.match(ahead):
            self.opening.dates.append(iso_date(match["date"]))
        elif match := _HISTORY.match(ahead):
            self.opening.history += match.group() + "\n"
        return match.end() if match else 0

    def _title(self, ahead: str) -> int:
        opening = self.opening
        if act := _EUROPEAN_ACT.match(ahead):
            opening.number, opening.dates = tidy(act["number"]), [iso_date(act["date"])]
        length = act.end() if act else chinese_title_length(ahead, self._known_titles)
        if not length or self._starts_above_marked_title(length):
            return 0
        title, earlier = letters(ahead[:length]), letters(opening.title)
        if not earlier or (
            title in self._known_titles and earlier not in self._known_titles and title not in earlier
        ):
            opening.title, opening.title_span = ahead[:length], (self._position, self._position + length)
        elif title not in earlier and earlier not in title:
            return 0
        return length

    def _starts_above_marked_title(self, length: int) -> bool:
        """A line in ordinary type is no part of a title in heading type, unless it names the issuer."""
        text, start = self._sheet.text, self._position
        first_line, _, rest = text[start : start + length].partition("\n")
        if not rest or letters(text[start : start + length]) in self._known_titles or read_organs(first_line):
            return False
        second = start + length - len(rest.lstrip())
        is_known_without = letters(rest) in self._known_titles
        return is_known_without or (second in self._sheet.levels and start not in self._sheet.levels)

    def choose_title(self, is_titled: bool) -> None:
        """Among lines that end in no telling word: one that is known, else the largest, else the first."""
        text, levels = self._sheet.text, self._sheet.levels
        lines = [span for span in self._unknown if is_label(text[slice(*span)])]
        lines = [span for span in lines if not read_official_organs(text[slice(*span)])]
        known = [
            (start, end)
            for index, (start, _) in enumerate(lines)
            for _, end in lines[index : index + 5]
            if letters(text[start:end]) in self._known_titles
        ]
        if not lines or not (known or is_titled):
            return
        start, end = known[0] if known else min(lines, key=lambda span: levels.get(span[0], 99))
        if not known and start > lines[0][0] and levels[start] > 1:
            start, end = lines[0]
        for following, following_end in lines if not known else ():
            if (
                following > start
                and not text[end:following].strip()
                and self._is_same_title(start, end, following, following_end)
            ):
                end = following_end
        self.opening.title, self.opening.title_span = text[start:end], (start, end)
        repeats = [last for first, last in lines if letters(text[first:last]) == letters(text[start:end])]
        self.opening.end = max(self.opening.end, end, *repeats)

    def _is_same_title(self, start: int, end: int, following: int, following_end: int) -> bool:
        text, levels = self._sheet.text, self._sheet.levels
        title, line = text[start:end], text[following:following_end]
        if letters(line) in letters(title) or levels.get(start) != levels.get(following):
            return False
        if self._sheet.in_table(following) or following - end > 2:
            return False
        if is_chinese(title):
            return len(title) >= 12 and len(line) >= 6 and "\n" not in title and self._is_last(following)
        return (
            title.isupper() and line.isupper() and len(title.split()) <= 2 * title.count("\n") + 3
        ) or line[0].islower()

    def _is_last(self, start: int) -> bool:
        return self._unknown[-1][0] == start
