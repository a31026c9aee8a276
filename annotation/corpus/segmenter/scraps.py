"""Scraps: words that say nothing of policy, such as a file's name, a link's words or bare punctuation."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from .numbering import opens_with_number
from .sheet import Sheet
from .source import Aside
from .spans import Span, paragraphs, trim

_MAX_LENGTH = 300

_SUFFIX = r"\.(?i:pdf|docx?|wps|ofd|rtf|txt|xlsx?|csv|pptx?|zip|rar|7z|jpe?g|png|tiff?)(?![A-Za-z])"
_SIZE = r"\d{1,6}(?:\.\d{1,2})? ?(?i:[KM]B?)"
_LINK_WORD = (
    "请|点击|点此|此处|这里|下载|查看|预览|相关|附[件表]|文件|[原全正]文|链接|列表|(?:文字|图片)?版"
    "|(?i:click|here|to|download|view|the|full|text|file|attachments?|pdf|word)"
)
_LINK_WORDS = rf"(?:{_LINK_WORD}|{_SIZE}|[^\w。；.;])*+"
_LINK = re.compile(
    rf"(?=.*(?:下载|点[击此]|附件|(?i:download|click))){_LINK_WORDS}"
    r"|(?:https?://|www\.)[!-~]+"
    r"|(?:更多\w{2,4}请|欢迎|扫码|扫一扫)关注[^。；，]{0,16}(?:微信|微博|公众号)[^。；，]{0,16}"
)
_FILE_NAME = re.compile(rf"[^。；，\t]*{_SUFFIX}{_LINK_WORDS}")
# A rule about a file may lack its full stop, and so end as the file's name does.
_SPEAKS_OF_FILE = re.compile(
    r"^第\w{1,8}条|^请(?!点|示)|应当|必须|不得|[详参]见|见附|命名|[送传]至|(?:格式|名称?|后缀)应?[为是]|[为用或]\W?\.[A-Za-z]"
    r"|\b(?:shall|must|should|may|is|are|be|as|see)\b|\w \.[A-Za-z]"
)
# Private-use characters are a typesetter's codes, such as those for a paragraph's end.
_LEFT_OVER = re.compile(rf"(?:{_SUFFIX}|[\ue000-\uf8ff。，；：、])+")


def is_scrap(text: str) -> bool:
    if len(text) > _MAX_LENGTH:
        return False
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    return bool(lines) and all(
        not any(map(str.isalnum, line)) or _LINK.fullmatch(line) or _is_file_name(line) for line in lines
    )


def _is_file_name(line: str) -> bool:
    return bool(_FILE_NAME.fullmatch(line)) and not _SPEAKS_OF_FILE.search(line)


def find_scraps(sheet: Sheet, start: int, end: int) -> Iterator[tuple[int, int, Aside]]:
    """Those of a part to set aside: lists of files, and the scraps that open or close it.

    The others stay, lest they cut a unit in two. So do those that a clause leads in to.
    """
    text = sheet.text
    start, end = trim(text, start, end)
    glued = _LEFT_OVER.match(text, start, end)
    if glued and opens_with_number(text[glued.end() : min(end, glued.end() + _MAX_LENGTH)]):
        yield *glued.span(), Aside.NAVIGATION
        start = glued.end()
    is_led_in = False
    for are_scraps, group in groupby(
        paragraphs(text, start, end),
        lambda line: is_scrap(text[slice(*line)]) and not sheet.in_table(line[0]),
    ):
        lines = list(group)
        first, last = lines[0][0], lines[-1][1]
        if not are_scraps:
            is_led_in = text[last - 1] in "：:；;，,"
        elif not is_led_in:
            if any(_is_file_name(text[slice(*line)]) for line in lines):
                yield first, last, Aside.LIST
            elif first == start or last == end:
                yield first, last, Aside.NAVIGATION


def with_scraps_joined(text: str, spans: Iterable[Span]) -> list[Span]:
    """Each scrap goes with the span before it, or at the start with the one after."""
    joined: list[Span] = []
    has_words = False
    for start, end in spans:
        is_words = not is_scrap(text[start:end])
        stands_alone = not joined or (is_words and has_words)
        joined.append((start if stands_alone else joined.pop()[0], end))
        has_words |= is_words
    return joined
