"""How official documents write their dates, numbers and titles."""

import re
import unicodedata

from annotation.corpus.dates import read_date

HAN = "\u3400-\u9fff"
GAP = r"[^\S\n]{0,3}"  # typesetting leaves spaces inside dates and numbers
LINE_END = r"(?=[^\S\n]{0,80}(?:\n|\Z))"

_COUNT = rf"(?:\d{GAP}\d?|[一二三四五六七八九十廿卅元]{{1,3}})"
YEAR = (
    rf"(?:[12１２](?:{GAP}\d){{3}}|[一二][〇○◯零OoＯОΟ0０九][〇○◯零OoＯОΟ0０一二三四五六七八九]{{2}}){GAP}年"
)
CHINESE_DATE = rf"{YEAR}{GAP}{_COUNT}{GAP}月(?:{GAP}{_COUNT}{GAP}日)?"
NUMERIC_DATE = r"[12]\d{3}[-./]\d\d?[-./]\d\d?(?!\d)"
_MONTH = (
    r"(?i:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
ENGLISH_DATE = rf"\b(?:{_DAY}\s(?:(?:day\s)?of\s)?{_MONTH}|{_MONTH}(?:\s{_DAY})?),?\s[12]\d{{3}}\b"
DATE = re.compile(f"{CHINESE_DATE}|{NUMERIC_DATE}|{ENGLISH_DATE}")

# 国发〔2016〕32号, and the older 〔84〕法研字第9号.
SERIAL = (
    rf"(?:(?![的关]|通知|意见|办法)[{HAN}A-Z]|关(?!于)|[(（][{HAN}]{{1,3}}[)）]){{0,14}}{GAP}"
    rf"[〔\[［【﹝〖(（<]{GAP}(?:\d{{4}}|\d\d){GAP}[〕\]］】﹞〗)）>]{GAP}[{HAN}]{{0,8}}?{GAP}\d{{1,5}}{GAP}号"
)
# 第286号 and 2020年第4号, which count an organ's orders or announcements.
ORDINAL = rf"(?:{YEAR}\s{{0,4}}第?|第){GAP}(?:\d{{1,5}}|[〇零一二三四五六七八九十百]{{1,6}}){GAP}号"
ENGLISH_NUMBER = (
    r"(?i:Public Law \d{1,3}[-–]\d{1,4}|Executive Order (?:No\. ?)?\d{1,5}|Proclamation \d{1,5}"
    r"|\d{4} (?:CHAPTER|c\.|No\.) ?\d{1,4}|(?:Act )?No\. ?\d{1,4}(?:,| of) \d{4})"
    r"|(?:H\. ?R\.|S\.|[HS]\. ?(?:J\. ?|Con\. ?)?Res\.|[HS]B) ?\d{1,5}"
    r"|(?:COM|SWD|JOIN|C) ?\(\d{4}\) ?\d{1,5}(?: final)?|M-\d\d-\d\d|(?:CP|Cm) \d{1,5}"
)

# The words that a Chinese title ends in.
GENRE = (
    "(?:通知|意见|决定|决议|公告|通告|通报|批复|答复|复函|的函|命令|的令|报告|请示|纪要|公报|议案|解释|解答|解读"
    "|条例|规定|办法|细则|规则|规程|规范|准则|守则|通则|章程|法典|修正案|制度|标准|指南|指引|导则|政策|措施|举措"
    "|方案|规划|计划|纲要|预案|要点|安排|战略|白皮书|说明|清单|名单|名录|目录|[十\\d]条|法)"
)

_SPACE_IN_CHINESE = re.compile(r"(?<=[^\x00-\x7f’–—]) (?=\S)|(?<=\S) (?=[^\x00-\x7f‘–—])")
_HAN = re.compile(f"[{HAN}]")
_NOT_A_LETTER = re.compile(r"[\W_]+")


def is_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def tidy(text: str) -> str:
    """On one line, without the spaces that wrapping and typesetting leave inside Chinese."""
    text = " ".join(text.split())
    return _SPACE_IN_CHINESE.sub("", text) if is_chinese(text) else text


def letters(text: str) -> str:
    """What two spellings of the same words share."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", text)).casefold()


def iso_date(written: str) -> str:
    """The date in ISO form, or an empty string if there is no such day."""
    try:
        return read_date(written)
    except ValueError:
        return ""


def first_date(text: str) -> str:
    match = DATE.search(text)
    return iso_date(match.group()) if match else ""
