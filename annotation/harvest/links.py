"""A web page as its links: each with its words, and where on the page it stands."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import islice

from django.utils.translation import gettext as _
from lxml import etree, html
from w3lib.encoding import html_to_unicode

from annotation.corpus.text import clean, fold
from annotation.harvest.addresses import normalize
from annotation.harvest.limits import MAX_PAGE_MB, MAX_TITLE_LENGTH
from policyhub.core.errors import Refusal

Element = html.HtmlElement

_ELLIPSIS = re.compile(r"(?:\.\.|…|⋯|。。)[.…⋯。]{0,6}")
_BARE = re.compile(
    r"(?:点击|在线|立即|附件|文件|文字版?|图片版?|下载|查看|浏览|阅读|预览|打开|详情|详细|全文|正文|原文|更多|此处"
    r"|这里|click|here|to|download|file|attachment|view|open|read|more|full|text|details?|pdf|word|docx?|wps"
    r"|版|[km]b|[\W\d_])*+"
)
_CODE = re.compile(r"[a-z]{0,2}[\da-f_-]{8,}")
_SCRIPT_LEFTOVER = re.compile(r"""["']\s?\+|\+\s?["']|[{}]""")
_PLACEHOLDER = re.compile(r"\{\{|\$\{|<%")
_ESCAPED = re.compile(r"""\\(["'/])|<!\[CDATA\[|\]\]>""")
_OPENED_BY_SCRIPT = re.compile(r"""["']((?:https?:|\.{0,2}/)[^"'\s]+|[^"'\s]+\.(?:s?html?|pdf|docx?))["']""")
_REFRESH = re.compile(r"""\s*\d(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_CLASS_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MENU_WORD = re.compile(
    r"(?:top|main|sub|left|side)?(?:nav|navbar|navigation|menu)s?|header|(?:bread)?crumbs?"
)
_MARGIN_WORD = re.compile(r"foot|footer|copyright|sidebar|aside|hot|related|recommend|friend(?:ly|links?)?")
_SOURCES = {"a": "href", "iframe": "src", "embed": "src", "object": "data"}


class Zone(IntEnum):
    BODY = 0
    MENU = 1  # only a hint: sites also give such names to their main column
    MARGIN = 2  # footers and side columns


_ZONES = {
    **dict.fromkeys(["nav", "navigation", "header", "banner"], Zone.MENU),
    **dict.fromkeys(["footer", "contentinfo", "aside", "complementary"], Zone.MARGIN),
    "main": Zone.BODY,
}


@dataclass
class Link:
    url: str  # empty if it leads nowhere that can be fetched
    words: str
    zone: Zone
    place: int  # equal for links that are reached by the same elements, as are those of one list
    element: Element = field(repr=False)


def is_bare(words: str) -> bool:
    """Whether they say nothing of a document: “Download”, “附件1”, or a code such as P020230105."""
    folded = fold(words)
    return bool(_BARE.fullmatch(folded) or _CODE.fullmatch(folded))


def before_ellipsis(title: str) -> str:
    """What is left of a title that was cut short. Empty if it is whole."""
    match = _ELLIPSIS.search(title)
    return title[: match.start()].strip() if match else ""


def text_of(element: Element, separator: str = "") -> str:
    return _tidy(separator.join(piece[:2000] for piece in islice(element.itertext(), 60)))


class Page:
    def __init__(self, url: str, content: bytes, content_type: str = "") -> None:
        if len(content) > MAX_PAGE_MB * 2**20:
            raise Refusal(_("The web page holds more than %d MB, which is the limit.") % MAX_PAGE_MB)
        self.url = self._base = url
        # The detector panics on a page that ends at “<meta”, hence the line end.
        self._encoding, text = html_to_unicode(content_type, content + b"\n", url=url)
        self._root = _parse(text)
        if (base := self._root.find(".//base[@href]")) is not None:
            self._base = self.absolute(base.get("href", "")) or url

    def absolute(self, reference: str, base: str = "") -> str:
        with suppress(Refusal):
            return normalize(reference, base or self._base, self._encoding)
        return ""

    def refresh(self) -> str:
        for meta in self._root.xpath("//meta[@http-equiv][not(ancestor::noscript)]"):
            match = _REFRESH.match(meta.get("content", ""))
            if match and meta.get("http-equiv").lower() == "refresh":
                return "" if (target := self.absolute(match[1])) == self.url else target
        return ""

    def complete(self, start: str) -> str:
        """The title that begins so. The shortest, as <title> often goes on with the name of the site."""
        names = self._root.xpath("//meta/@content")
        headings = map(text_of, self._root.iter("title", "h1", "h2", "h3"))
        texts = [*map(_tidy, [*names, *self._root.itertext()]), *headings]
        stem = fold(start)
        longer = (text for text in texts if fold(text).startswith(stem) and fold(text) != stem)
        return min((text for text in longer if not before_ellipsis(text)), key=len, default="")

    @cached_property
    def links(self) -> list[Link]:
        _unpack_scripts(self._root)
        return [
            Link(self._target(element), _words(element), zone, place, element)
            for element, zone, place in _walk(self._root)
            if element.tag in _SOURCES or (element.tag == "link" and element.get("rel") == "next")
        ]

    def _target(self, element: Element) -> str:
        reference = element.get(_SOURCES.get(str(element.tag), "href"), "").strip()
        if not reference or reference.lower().startswith(("#", "javascript:")):
            opened = _OPENED_BY_SCRIPT.search(f"{reference[:500]} {element.get('onclick', '')[:500]}")
            reference = opened[1] if opened else ""
        if element.get("data-from-script") and _SCRIPT_LEFTOVER.search(reference + text_of(element)):
            return ""
        return self.absolute(reference) if reference and not _PLACEHOLDER.search(reference) else ""


def _parse(text: str) -> Element:
    # Old pages go on after </html>; and a huge tree is what rows with unclosed tags make.
    text = re.sub(r"</(?:html|body)>", "", text, flags=re.IGNORECASE)
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(text.encode(errors="replace") or b" ", parser)
    return html.Element("html") if root is None else root


def _unpack_scripts(root: Element) -> None:
    """Many sites hold their lists and attachments in a script, as ready markup that it only writes out."""
    for script in list(root.iter("script", "style")):
        source, script.text = script.text or "", None
        if "<a " in source.lower():
            script.append(written := _parse(_ESCAPED.sub(r"\1", source)))
            for link in written.iter("a"):
                link.set("data-from-script", "yes")


def _walk(root: Element) -> Iterator[tuple[Element, Zone, int]]:
    places: dict[tuple[int, str, str], int] = {}
    waiting = [(root, Zone.BODY, 0)]
    while waiting:
        element, zone, outer = waiting.pop()
        zone = _zone(element, zone)
        # A list's own class tells it from its neighbours; its rows' classes may alternate.
        name = element.get("class", "") if element.tag in ("ul", "ol", "table") else ""
        place = places.setdefault((outer, str(element.tag), name), len(places) + 1)
        parent = element.getparent()
        if parent is not None and (parent.tag, parent.get("class")) == (element.tag, element.get("class")):
            place = outer  # a row that was never closed holds the next
        yield element, zone, place
        waiting += [(child, zone, place) for child in reversed(element)]


def _zone(element: Element, outer: Zone) -> Zone:
    for name in element.get("role", ""), str(element.tag):
        if name in _ZONES:
            return Zone.BODY if name == "main" else max(outer, _ZONES[name])
    if element.tag in ("html", "body", "a", "li", "tr"):  # their classes tell of layout, or of one entry
        return outer
    for name in f"{element.get('class', '')} {element.get('id', '')}".split():
        words = [word.lower() for word in _CLASS_WORD.findall(name)]
        if {"has", "with", "no"}.isdisjoint(words):
            if any(map(_MARGIN_WORD.fullmatch, words)):
                return Zone.MARGIN
            if any(map(_MENU_WORD.fullmatch, words)):
                outer = max(outer, Zone.MENU)
    return outer


def _words(element: Element) -> str:
    """The title attribute, where it is the whole of a title that was cut, or the title without its date."""
    shown = text_of(element)
    hidden = _tidy(element.get("title") or next(iter(element.xpath("./*/@title")), ""))
    if not is_bare(hidden) and not before_ellipsis(hidden):
        start = fold(before_ellipsis(shown) or shown)
        if is_bare(shown) or start[-6:] in fold(hidden) or fold(hidden)[:6] in start:
            return hidden
    return shown or hidden


def _tidy(text: str) -> str:
    return " ".join(clean(text[:5000]).split())[:MAX_TITLE_LENGTH]
