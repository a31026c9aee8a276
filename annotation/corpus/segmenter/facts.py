"""What a document says of itself: its title, date, issuers and number."""

import re
from dataclasses import dataclass

from .frame import Frame, find_frame, offered_titles
from .opening import Opening
from .organs import complete, read_official_organs, read_organs, without_country
from .source import Source
from .spans import width
from .titles import chinese_title_length, is_label, issuers_in, tidy_title
from .wording import (
    CHINESE_DATE,
    ENGLISH_DATE,
    ENGLISH_NUMBER,
    HAN,
    ORDINAL,
    SERIAL,
    first_date,
    is_chinese,
    iso_date,
    letters,
    tidy,
)

_NUMBER_LABELS = ("发文字号", "文号", "发文文号", "文件编号", "发文编号", "文件字号", "发布文号", "字号")
_DATE_LABELS = (
    "成文日期",
    "成文时间",
    "签发日期",
    "发文日期",
    "发文时间",
    "印发日期",
    "通过日期",
    "颁布日期",
    "颁布时间",
)
_ISSUER_LABELS = (
    "发文机关",
    "制定机关",
    "发布部门",
    "发文单位",
    "发文机构",
    "颁布单位",
    "颁布机关",
    "颁发机关",
)
# With these fields, the file comes from a legal database, whose date of publication is the document's own.
_DATABASE_LABELS = ("法宝引证码", "效力级别", "效力位阶")
_DATABASE_DATE_LABELS = ("公布日期", "发布日期")

_STATED_NUMBER = re.compile(rf"{SERIAL}|[{HAN}、]{{0,60}}[(（]?{ORDINAL}[)）]?|{ENGLISH_NUMBER}")
_EVENTS = re.compile(rf"(?P<date>{CHINESE_DATE})(?P<words>.*?)(?=(?:根据|自)?{CHINESE_DATE}|$)")
_TERM = re.compile(r"第?[一二三四五六七八九十\d]{1,3}届")
_BODY = re.compile(
    r"[由经]?(?P<organs>.{2,80}?)(?:第.{1,6}次|常务会议|[部局]务会议|令|公告|[发公颁]布|批准|通过|印发)"
)
_ORDER_NUMBER = re.compile(rf"[{HAN}、]{{2,60}}[令告]{ORDINAL}|{SERIAL}")
_ADOPTED = re.compile(rf"已[由经](?P<body>[^，。]{{4,60}}?)于(?P<date>{CHINESE_DATE})(?:修订|审议)?通过")
_PUBLISHED = re.compile(r"\s*《([^《》]{4,120})》已[^。]{0,120}现予以?[公发]布")
_CONGRESS = re.compile("人民代表大会|人大")
_AMENDED = re.compile("修[正订改]")
_SITE_NAME = re.compile(r"\s*[_|｜]\s*|\s+[-–—]+\s+|(?<=[^\x00-\x7f])-+(?=[^\x00-\x7f])")
_NO_TITLE = re.compile(r"(?i:^microsoft word|^untitled|\.(?:docx?|pdf|wps|indd|html?)$)")
_SHORT_TITLE = re.compile(
    r"This (?:Act|Order) may be (?:cited as|called) the [\"“‘`']{0,2}"
    r"([^\"”’]{4,150}?(?:Act|Order)(?:(?: of|,)? \d{4})?)(?=[\"”’'.,])"
)
_ROYAL_ASSENT = re.compile(rf"\[({ENGLISH_DATE})\]")
_EUROPEAN_BODY = re.compile(r"(?i:European Parliament|European Central Bank|Council|Commission)")
_BARE_ANNOUNCEMENT = re.compile(rf"(?!.*(?:关于|的))[{HAN}]{{0,40}}(?:[院府部局署会厅行]|^)[公通]告")
_NAMES_A_DOCUMENT = re.compile(
    r"(?:法|法典|条例|规定|细则|规则|章程|方案|[规计]划|纲要|预案|意见|要点|报告|的\w\w)\W*$|[(（]"
    r"|(?i:\b(?:act|bill|law|code|order|rules|regulations?|strategy|plan)\b)"
)
_MAX_STRAY_WIDTH = 20
_OPENING_REACH = 20_000


@dataclass(frozen=True)
class Facts:
    """Each as the document writes it, or empty. `date` is ISO, and may be a bare year or month."""

    title: str = ""
    date: str = ""
    issuers: tuple[str, ...] = ()
    number: str = ""


def describe(source: Source) -> Facts:
    """The text is believed before the file's fields, which may be those of whoever posted it."""
    frame = find_frame(source)
    opening, signature = frame.opening, frame.signature
    # An order or announcement has no title of its own, and stands for what it publishes.
    enclosure = (
        frame.enclosure if frame.enclosure and "转发" not in frame.notice + opening.title else Opening(0)
    )
    fields = opening.fields | {letters(label): value for label, value in source.stated.items()}
    title = _title(source, frame, enclosure)
    origin = _origin(opening.history or enclosure.history, frame.notice)
    stated = _stated(fields)
    is_law = any(map(_CONGRESS.search, origin.issuers))
    dates = (
        origin.date if is_law else "",
        signature.date if signature else "",
        max(opening.dates, key=len, default=""),
        origin.date,
        _assent(frame),
        stated.date,
        max(enclosure.dates, key=len, default=""),
    )
    named = (issuers_in(title), opening.organs, origin.issuers, stated.issuers)
    signed = signature.organs if signature else ()
    issuers = (origin.issuers if is_law else ()) or signed or next(filter(None, named), ())
    full_names = tuple(name for names in named for name in names)
    return Facts(
        title,
        _most_exact(list(filter(None, dates))),
        tuple(dict.fromkeys(without_country(complete(name, full_names)) for name in issuers))
        or _european_bodies(title, opening.number),
        opening.number
        or origin.number
        or stated.number
        or enclosure.number
        or _number_in(source.titles, title),
    )


def _most_exact(dates: list[str]) -> str:
    """The first, or a later one that only adds to it, as 2023-03-01 does to 2023-03."""
    return max((date for date in dates if date.startswith(dates[0])), key=len, default="")


def _title(source: Source, frame: Frame, enclosure: Opening) -> str:
    written = frame.opening.title
    stated = offered_titles(frame.opening.fields | source.stated)
    offered = [_offered_title(title) for title in [*stated, *source.titles]]
    if not is_chinese(written):
        if short_title := _SHORT_TITLE.search(" ".join(source.text[:_OPENING_REACH].split())):
            return short_title[1]
        written = frame.opening.fields.get("subject", written)
    if _BARE_ANNOUNCEMENT.fullmatch(letters(written)):
        written = enclosure.title or _published(frame.notice) or written
    if _is_stray(frame):
        written = next((title for title in offered if _outweighs(title, written)), written)
    if is_chinese(written) and not chinese_title_length(written, ()):
        # A first line with no telling word is a weaker sign than a field that has one.
        written = next((title for title in offered if chinese_title_length(title, ())), written)
    is_trusted = [
        index < len(stated) or chinese_title_length(title, ()) or not is_chinese(title)
        for index, title in enumerate(offered)
    ]
    trusted = [title for title, trust in zip(offered, is_trusted, strict=True) if title and trust]
    title = tidy_title(written or next(iter(trusted), "") or enclosure.title or _published(frame.notice))
    return _in_ordinary_case(title, [*offered, source.text[:_OPENING_REACH]])


def _is_stray(frame: Frame) -> bool:
    """A few words in ordinary type, such as the name of a site's section, that stand first."""
    title, start = frame.opening.title, frame.opening.title_span[0]
    is_short = 0 < width(title) <= _MAX_STRAY_WIDTH
    return is_short and start not in frame.sheet.levels and not _NAMES_A_DOCUMENT.search(title)


def _outweighs(offered: str, stray: str) -> bool:
    return width(offered) > width(stray) and not letters(offered).startswith(letters(stray))


def _published(notice: str) -> str:
    """An order may go straight on to the first article of what it publishes."""
    match = _PUBLISHED.match(notice)
    return match[1] if match else ""


def _offered_title(title: str) -> str:
    """Without the name of the site, or the number, that a page's title may add."""
    pieces = _SITE_NAME.split(title.strip()[:600]) if is_chinese(title) else [title.strip()]
    for piece in pieces:
        if length := chinese_title_length(piece, ()):
            return piece[:length]
    return pieces[0] if is_label(pieces[0]) and not _NO_TITLE.search(pieces[0]) else ""


def _in_ordinary_case(title: str, texts: list[str]) -> str:
    """A title page is set in capitals; the text may spell the same words as a name."""
    if title.isupper() and not is_chinese(title):
        words = re.compile(r"\s+".join(map(re.escape, title.split())), re.I)
        for spelling in (match.group() for text in texts for match in words.finditer(text)):
            if (
                not spelling.isupper()
                and spelling[0].isupper()
                and spelling.split()[-1] != spelling.split()[-1].lower()
            ):
                return tidy(spelling)
    return title


def _origin(history: str, notice: str) -> Facts:
    """From a history such as （…会议通过 …令第286号发布 根据…修订）: a law's adoption, or first issue."""
    events = [
        (iso_date(event["date"]), event["words"]) for event in _EVENTS.finditer("".join(history.split()))
    ]
    if not events and (adopted := _ADOPTED.search("".join(notice.split()))):
        events = [(iso_date(adopted["date"]), adopted["body"] + "通过")]
    original: list[tuple[str, str]] = []
    for date, words in events:
        if original and _AMENDED.search(words):
            break
        if not re.match("起?(?:施行|实施|生效|执行)", words):
            original.append((date, words))
    if not original:
        return Facts()
    issues = [event for event in original if re.search("[公发颁]布|印发|号", event[1])]
    date, words = original[0] if _CONGRESS.search(original[0][1]) or not issues else issues[0]
    numbers = (_ORDER_NUMBER.search(re.sub(".*(?:通过|批准)", "", words)) for _, words in issues)
    number = next(filter(None, numbers), None)
    body = _BODY.match(_TERM.sub("", re.sub(".*批准(?=.{4})", "", words)))
    return Facts("", date, read_organs(body["organs"]) if body else (), number.group() if number else "")


def _stated(fields: dict[str, str]) -> Facts:
    def values(labels: tuple[str, ...]) -> list[str]:
        return [fields[label].strip()[:800] for label in labels if label in fields]

    is_database = any(label in fields for label in _DATABASE_LABELS)
    dates = values(_DATE_LABELS + _DATABASE_DATE_LABELS * is_database)
    numbers = [tidy(number) for number in values(_NUMBER_LABELS)]
    issuers = map(read_organs if is_database else read_official_organs, values(_ISSUER_LABELS))
    return Facts(
        "",
        next(filter(None, (first_date(date) or iso_date(date) for date in dates)), ""),
        next(filter(None, issuers), ()),
        next(filter(_STATED_NUMBER.fullmatch, numbers), ""),
    )


def _number_in(offered: list[str], title: str) -> str:
    """A page's title may give the number in brackets after the document's."""
    for candidate in offered:
        rest = tidy(candidate[:600]).removeprefix(tidy(title))
        if title and (number := re.match(rf"[(（]({SERIAL})[)）]", rest)):
            return number[1]
    return ""


def _assent(frame: Frame) -> str:
    assent = _ROYAL_ASSENT.search(frame.notice)
    return iso_date(assent[1]) if assent else ""


def _european_bodies(title: str, number: str) -> tuple[str, ...]:
    authors = re.split(ENGLISH_DATE, title)[0] if number and number in title else ""
    return tuple(body.title() for body in _EUROPEAN_BODY.findall(authors))
