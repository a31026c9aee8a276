"""Which of a page's links lead to files that belong to it."""

import re
from urllib.parse import parse_qs, urlsplit

from annotation.corpus.readers import OFFICE_SUFFIXES
from annotation.harvest.links import Link, Page, Zone, is_bare
from annotation.harvest.listings import Entry
from annotation.harvest.suffixes import UNREAD_SUFFIXES, suffix_in, suffix_of

_DOWNLOAD_ADDRESS = re.compile(r"down(?:load|file|\.|\?)|attach|getfile|file_?id=|/fujian", re.IGNORECASE)
_DOWNLOAD_WORDS = re.compile(r"\W*(?:附件|附录|attachment|annex)|.*(?:下载|download)\W*$", re.IGNORECASE)
_PAGE_ADDRESS = re.compile(r"(?:/|\.[sx]?html?)$", re.IGNORECASE)
_NOT_THE_PAGES_OWN = re.compile(
    r"下载(?:中心|专区)|(?:资料|表格|客户端|软件|app)下载|阅读器|downloads", re.IGNORECASE
)


def attachments(page: Page) -> list[Entry]:
    """Some are only likely to be files; the reply will tell."""
    titles: dict[str, str] = {}
    for link in page.links:
        if link.url and link.zone != Zone.MARGIN and _may_be_a_file(link):
            url = _behind_viewer(link.url, page)
            if url != page.url and is_bare(titles.get(url, "")):
                titles[url] = link.words
    return [Entry(url, title) for url, title in titles.items()]


def promised_suffix(url: str, words: str) -> str:
    return suffix_in(url) or suffix_of(words)


def _may_be_a_file(link: Link) -> bool:
    if suffix := promised_suffix(link.url, link.words):
        return suffix in OFFICE_SUFFIXES + UNREAD_SUFFIXES
    element, parts = link.element, urlsplit(link.url)
    if element.get("download") is not None or re.search("pdf|word", element.get("type", "")):
        return True
    if link.zone == Zone.MENU or _NOT_THE_PAGES_OWN.search(link.words):
        return False
    if _PAGE_ADDRESS.search(parts.path) and not parts.query:
        return False
    return bool(_DOWNLOAD_ADDRESS.search(f"{parts.path}?{parts.query}") or _DOWNLOAD_WORDS.match(link.words))


def _behind_viewer(url: str, page: Page) -> str:
    """A PDF that is shown in a viewer, as viewer.html?file=…, is fetched without it."""
    parts = urlsplit(url)
    shown = parse_qs(parts.query).get("file", [""])[0]
    if "viewer" in parts.path.lower() and suffix_of(shown):
        return page.absolute(shown, base=url) or url
    return url
