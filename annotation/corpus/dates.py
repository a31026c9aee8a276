"""Dates as people and spreadsheets write them, read into ISO form. A bare year or month stays one."""

import datetime
import re
import unicodedata
from typing import Literal

Order = Literal["day-first", "month-first"]

_MISSING = {"", "-", "--", "—", "/", "?", "na", "n/a", "nan", "nat", "null", "none", "unknown", "n.d."}
_MISSING |= {"无", "未知", "不详", "暂无"}
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_FILLERS = ("st", "nd", "rd", "th", "day", "of")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |\(?(星期|周)[一二三四五六日天]\)?")
_TIME = re.compile(
    r"(?:[t ]|(?<=日))(?:上午|下午)?\d\d?:\d\d[\d:.]*(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-][\d:]+))?$"
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:年度?|\.0|(?: ?[-/.年] ?(\d\d?) ?(?:月|[-/.月] ?(\d\d?) ?[日号.]?)?)?)")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)?")
_YEAR_LAST = re.compile(r"(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?(\d{4})")
_MONTH_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")
_SERIAL = re.compile(r"(?!19|20)\d{5}(\.\d+)?")  # 20211 is more likely a slip, or a month, than 1955
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
_CHINESE_DIGITS = str.maketrans(
    "〇○◯零oоο一元二三四五六七八九", "00000001123456789"
)  # typists use letters for 〇
_CHINESE_TENS = re.compile(r"(\d?)十(\d?)")


class AmbiguousDate(ValueError):
    """Day and month could stand either way round."""


def order_shown_by(written: str) -> Order | None:
    """31/01/2024 shows that the dates around it have the day first."""
    if match := _YEAR_LAST.fullmatch(_tidy(written)):
        first, second = int(match[1]), int(match[2])
        if first > 12 >= second:
            return "day-first"
        if second > 12 >= first:
            return "month-first"
    return None


def read_date(written: str, order: Order | None = None) -> str:
    """Return 2024, 2024-01 or 2024-01-31, or "" for a missing date. Raises ValueError."""
    text = _tidy(written)
    if text in _MISSING:
        return ""
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return _iso(*(int(part) for part in match.groups() if part))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        if order is None and first != second and max(first, second) <= 12:
            raise AmbiguousDate(written)
        month_first = (order or order_shown_by(text)) == "month-first"
        return _iso(year, first, second) if month_first else _iso(year, second, first)
    if match := _MONTH_YEAR.fullmatch(text):
        return _iso(int(match[2]), int(match[1]))
    if _SERIAL.fullmatch(text):
        return (_SPREADSHEET_EPOCH + datetime.timedelta(days=int(float(text)))).isoformat()
    return _read_month_name(text)


def _tidy(written: str) -> str:
    if len(written) > 60:
        return "too long"
    text = " ".join(unicodedata.normalize("NFKC", written).lower().split())
    text = _TIME.sub("", _WEEKDAY.sub("", text)).strip(" ,")
    if "年" in text:
        digits = text.replace(" ", "").replace("廿", "二十").replace("卅", "三十").translate(_CHINESE_DIGITS)
        return _CHINESE_TENS.sub(lambda tens: f"{tens[1] or 1}{tens[2] or 0}", digits)
    return text


def _read_month_name(text: str) -> str:
    words = [word for word in re.findall(r"[^\W\d]+", text) if word not in _FILLERS]
    numbers = sorted(re.findall(r"\d+", text), key=len, reverse=True)
    if len(words) == 1 and len(words[0]) >= 3 and 1 <= len(numbers) <= 2 and len(numbers[0]) == 4:
        for month, name in enumerate(_MONTHS, 1):
            if name.startswith(words[0]):
                return _iso(int(numbers[0]), month, *map(int, numbers[1:]))
    raise ValueError(text)


def _iso(year: int, *month_and_day: int) -> str:
    if not 1000 <= year <= 2200 or any(part > 31 for part in month_and_day):
        raise ValueError(year)
    month, day = (*month_and_day, 1, 1)[:2]
    return datetime.date(year, month, day).isoformat()[: 4 + 3 * len(month_and_day)]
