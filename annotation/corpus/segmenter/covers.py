"""Tell a notice that only hands over its enclosure from one that gives instructions of its own."""

import re

from .wording import GENRE, letters

_MAX_SENTENCES = 6
_SENTENCE = re.compile(r"[^。]{1,500}。")
_NAME = re.compile(r"《((?:[^《》]|《[^《》]{1,80}》){2,160})》")
_REMARK = re.compile(r"[(（][^()（）]{0,80}[)）]|\s")
_ISSUE = "(?:[印转下颁]发|[公发颁]布|批转|印送|发给)"
_HANDS_OVER = re.compile(
    rf"(?:现|特|兹|予)[^，]{{0,80}}?{_ISSUE}|{_ISSUE}(?:给?你|了《》)|《》(?:全文|主要内容)如下"
)
_PREPARES = re.compile(
    rf"(?:[制修拟][定订]|编制|起草|形成).*(?:《》|{GENRE})|《》.*(?:同意|通过|批准|审定|修订)"
)
_COURTESY = re.compile(
    r"(?=.{0,36}$)(?!.*(?:\d日[前内]|如下|以下|不得|严禁|废止))"
    r".*(?:执行|落实|实施|施行|试行|实际|参[考照阅]|遵照|办理|学习|反[映馈]|报告|告知|联系|函告|问题|建议|情况|通知"
    r"|公告|有效期|[公发]布|同意)"
)
_ENCLOSED = re.compile(rf"{_ISSUE}(.{{4,160}})的(?:通知|函|公告)")


def cover_end(text: str, start: int, limit: int) -> int | None:
    """The end of the opening sentences, if they do nothing but hand over another document."""
    end = None
    for _ in range(_MAX_SENTENCES):
        sentence = _SENTENCE.match(text, start, limit)
        if not sentence:
            break
        words = _REMARK.sub("", _NAME.sub("《》", sentence.group()))[:-1].replace(",", "，")
        if handover := _HANDS_OVER.search(words):
            if "：" in words or not _is_courtesy(words[handover.end() :].partition("，")[2]):
                break
            end = sentence.end()
        elif end and _is_courtesy(words):
            end = sentence.end()
        elif end or "：" in words or not _PREPARES.search(words):
            break
        start = sentence.end()
    return end


def _is_courtesy(words: str) -> bool:
    """请认真贯彻执行, and the like."""
    return all(_COURTESY.match(clause) for clause in words.split("，") if clause)


def enclosure_names(title: str, notice: str) -> set[str]:
    """What a notice calls the documents that may follow it, as letters."""
    return {
        letters(name) for name in [*_NAME.findall(title + notice), *_ENCLOSED.findall("".join(title.split()))]
    }
