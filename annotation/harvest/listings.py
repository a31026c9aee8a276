"""A listing page: which of its links are its entries, and which leads to its next page."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice
from statistics import median
from urllib.parse import urlsplit

from annotation.corpus.readers import OFFICE_SUFFIXES
from annotation.corpus.text import fold
from annotation.harvest.links import Element, Link, Page, Zone, is_bare, text_of
from annotation.harvest.suffixes import MEDIA_SUFFIXES, suffix_in

TITLE_WIDTH = 20  # ten Chinese characters: menus have shorter words
ROW_DEPTH = 4
ROW_LINKS = 4

_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d\s?[-/.年]\s?\d\d?|[01]\d[-/][0-3]\d|\d\d?[/.]\d\d?[/.](?:19|20)\d\d)(?!\d)"
    r"|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.? (?:\d\d?,? )?(?:19|20)\d\d"
)
_NEXT = re.compile(r"\W*(?:[下后後]一?[页頁]|next(?:page)?|older(?:posts|entries)?)\W*")
_ARROWS = (">", "›", "→", "»", ">>")  # the doubled ones often lead to the last page, so they come last
_PAGING = re.compile(
    r"\W*(?:[首尾末上前]一?[页頁]|最后一页|第?\d{1,4}页?|first|last|prev(?:ious)?(?:page)?)?\W*"
)
_SMALL_PRINT = re.compile(r"icp[备证]|网安备|网站标识码")
_KIND_OF_DOCUMENT = re.compile(
    r"通知(?!公告|通告|公示)|(?:[^政司普执立]法|条例|规定|意见|方案|细则|决定|act)\d*$"
)


@dataclass(frozen=True)
class Entry:
    url: str
    title: str


@dataclass
class _Candidate:
    link: Link
    title: str
    is_dated: bool

    @property
    def width(self) -> int:
        return _width(self.title)


def entries(page: Page) -> list[Entry]:
    """Its list: links in like places, with dates beside them; failing that, with words like titles."""
    candidates = _candidates(page)
    groups: dict[tuple[int, Zone], list[_Candidate]] = defaultdict(list)
    for each in candidates:
        groups[each.link.place, each.link.zone].append(each)

    dated = [group for group in groups.values() if _is_dated(group)]
    in_body = [group for (_place, zone), group in groups.items() if zone == Zone.BODY]
    titled = [group for group in in_body if median(each.width for each in group) >= TITLE_WIDTH]
    # Links with titles but no dates count only if they are not mere trimmings of a larger list.
    largest = max(map(len, dated + titled), default=0)
    chosen = [each for group in dated for each in group if each.is_dated or each.width >= TITLE_WIDTH]
    chosen += [each for group in titled if len(group) > largest / (1 if dated else 3) for each in group]
    if not chosen:
        chosen = [each for group in in_body for each in group if _seems_a_document(each)]
    wanted = {id(each) for each in chosen}
    return _distinct([each for each in candidates if id(each) in wanted])


def titled_links(page: Page) -> list[Entry]:
    """Whatever reads like a title, wherever it stands, for title words to choose from."""
    candidates = [each for each in _candidates(page) if each.link.zone != Zone.MARGIN]
    return _distinct([each for each in candidates if each.width >= TITLE_WIDTH])


def next_link(page: Page) -> str:
    """Empty if there is none, or it is worked by a script, or switched off as on the last page."""
    named = [link for link in page.links if _says_next(link)]
    arrows = [link for arrow in _ARROWS for link in page.links if link.words == arrow and _in_pager(link)]
    return next((link.url for link in named or arrows if link.url), "")


def _says_next(link: Link) -> bool:
    element = link.element
    labels = [link.words, element.get("title", ""), element.get("aria-label", ""), *element.xpath("img/@alt")]
    return "next" in element.get("rel", "").split() or any(_NEXT.fullmatch(fold(label)) for label in labels)


def _in_pager(link: Link) -> bool:
    around = islice(link.element.iterancestors(), 3)
    return any("pag" in f"{each.get('class')} {each.get('id')}".lower() for each in around)


def _candidates(page: Page) -> list[_Candidate]:
    """One link for each row, and any more of the row that have titles of their own."""
    links = [link for link in page.links if link.url and link.element.tag == "a"]
    inside = Counter(outer for link in links for outer in islice(link.element.iterancestors(), ROW_DEPTH))
    rows: dict[Element, list[Link]] = defaultdict(list)
    for link in links:
        if _may_be_an_entry(link, page):
            rows[_row_of(link.element, inside)].append(link)

    candidates = []
    for row, members in rows.items():
        row_text = text_of(row, " ")
        is_dated = bool(_DATE.search(f"{row_text} {_text_beside(row)}"))
        best = max(members, key=lambda link: 0 if is_bare(link.words) else _width(link.words))
        for link in members:
            if link is best or (_width(link.words) >= TITLE_WIDTH and not is_bare(link.words)):
                title = row_text if is_bare(link.words) else link.words
                candidates.append(_Candidate(link, title, is_dated))
    return [each for each in candidates if each.title]


def _may_be_an_entry(link: Link, page: Page) -> bool:
    parts, words, suffix = urlsplit(link.url), fold(link.words), suffix_in(link.url)
    is_home = parts.path == "/" and not parts.query
    is_paging = bool(words and not suffix and _PAGING.fullmatch(words)) or _says_next(link)
    if is_home or is_paging or link.url == page.url:
        return False
    return suffix not in MEDIA_SUFFIXES and not _SMALL_PRINT.search(words)


def _row_of(element: Element, links_inside: Counter[Element]) -> Element:
    row = element
    for outer in islice(element.iterancestors(), ROW_DEPTH):
        if outer.tag in ("li", "tr", "article") and links_inside[outer] <= ROW_LINKS:
            return outer
        if links_inside[outer] == 1 and outer.tag not in ("body", "html"):
            row = outer
    return row


def _text_beside(row: Element) -> str:
    """Where rows have no element of their own, the date follows the link."""
    after = row.getnext()
    is_note = after is not None and after.tag in ("span", "dd", "time", "font", "em", "i", "b")
    return f"{(row.tail or '')[:100]} {text_of(after, ' ') if after is not None and is_note else ''}"


def _is_dated(group: list[_Candidate]) -> bool:
    if group[0].link.zone == Zone.MARGIN or sum(each.is_dated for each in group) < len(group) / 3:
        return False
    # One link beside today's date is no list.
    return len(group) > 1 or (group[0].width >= TITLE_WIDTH and group[0].link.zone == Zone.BODY)


def _seems_a_document(candidate: _Candidate) -> bool:
    if candidate.width >= TITLE_WIDTH or suffix_in(candidate.link.url) in OFFICE_SUFFIXES:
        return True
    return bool(_KIND_OF_DOCUMENT.search(fold(candidate.title)))


def _width(words: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in words)


def _distinct(candidates: list[_Candidate]) -> list[Entry]:
    titles: dict[str, str] = {}
    for each in candidates:
        titles.setdefault(each.link.url, each.title)
    return [Entry(url, title) for url, title in titles.items()]
