"""The set forms by which a line shows that it is part of an official document, and not of a site."""

import re

from annotation.corpus.readers.furniture import reads_as_title

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"

OPENS_PART = re.compile(
    r"第\w{1,7}[编章节条]|[一二三四五六七八九十]{1,3}、|[(（][一二三四五六七八九十]{1,3}[)）]|附\s?[件录表则]|"
    r"(?:Article|Section|Sec\.|Chapter|Part|Annex|Appendix|Schedule) [\dIVXA-Z]{1,6}\b",
    re.I,
)
SIGNING_DATE = re.compile(
    rf"\w{{4}}\s?年\s?\w{{1,2}}\s?月\s?\w{{1,3}}\s?日|{_MONTH} \d\d?, \d{{4}}\.?|\d\d? {_MONTH} \d{{4}}\.?"
)
MASTHEAD = re.compile(r"\d\s?号[)）]?$|文件$|令$")

_NUMBERED = re.compile(r"(?:\d{1,3}(?:\.\d{1,3})*[.、．]|[(（]\w{1,3}[)）])\s?[^\W\d]")
_ADDRESSEE = re.compile(r"各.{3,}[:：]$|.{2,}(?:政府|[厅局委部院室])[:：]$")
_DECLARES = re.compile(r"第\w{1,7}[编章节条]|.*(?:现予|[印转]发给)")
_ANNEX = re.compile(
    r"附\s?[件录表](?!下载|列表)|(?i:Annex|Appendix|Schedule|Attachment)\b|.{3,}(?:表|[名清]单|目录)$"
)
_ISSUER = re.compile(
    r"[\w\s、·（）()]{2,80}(?:政府|委员会|小组|中心|总署|银行|[厅局委部院室办会]|[(（]盖?章[)）])"
    r"|\w{0,3}\s?(?:长|主\s?[席任]|总\s?理)[\s:：]+[\w\s]{2,5}"
)
_ANNOTATION = re.compile(
    r"[(（].{4,}[)）]|(?:抄\s?[送报]|主\s?送|主题词|联系[人电方]\w?|签发人)\s?[:：].+|.{4,}日\s?印发"
)
_ADOPTION = re.compile(r"\w{4}年\w{1,2}月\w{1,3}日.*(?:通过|批准|公布|发布|施行)")
_LAST_CLAUSE = re.compile(r"(?:起(?:施行|执行|实施|试行|生效)|负责解释|同时废止|有效期\w{1,12})。$")
_ENGLISH_YEAR = re.compile(r"(?!.*\d:\d\d)[ -~]*\b(?:19|20)\d\d\b[ -~]*")


def is_numbered(text: str) -> bool:
    return bool(OPENS_PART.match(text) or _NUMBERED.match(text))


def is_telling(text: str) -> bool:
    """An addressee, an article or a cover notice's sentence, which no site says of its own accord."""
    return bool(_DECLARES.match(text[:300]) or (len(text) < 300 and _ADDRESSEE.match(text)))


def may_open_annex(text: str) -> bool:
    return len(text) < 100 and (reads_as_title(text) or bool(_ANNEX.match(text)))


def is_last_clause(text: str) -> bool:
    return bool(_LAST_CLAUSE.search(text[-30:]))


def may_head_document(text: str) -> bool:
    """A title's line, a number, or the note on when it was adopted."""
    return len(text) < 300 and (
        reads_as_title(text)
        or "关于" in text
        or bool(MASTHEAD.search(text) or _ANNOTATION.fullmatch(text) or _ADOPTION.match(text))
        or (" " in text and bool(_ENGLISH_YEAR.fullmatch(text)))
    )


def may_close_document(text: str) -> bool:
    """An issuer, a distribution list, or the title of an enclosure."""
    return len(text) < 300 and (
        reads_as_title(text) or bool(_ISSUER.fullmatch(text) or _ANNOTATION.fullmatch(text))
    )
