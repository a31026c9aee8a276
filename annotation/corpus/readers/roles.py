"""What each paragraph of a page is, by its words, its links and the names of the elements around it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import accumulate

from annotation.corpus.readers import fields
from annotation.corpus.readers.blocks import Block, Span
from annotation.corpus.readers.furniture import is_furniture, is_prose, is_related_label, is_site_detail
from annotation.corpus.text import fold

_NAME_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_NEGATED_NAME = re.compile(r"\b(?:has|with|no|is)[-_][\w-]+")
# An element so named is the site's whatever it says.
_SITE_NAMES = {
    "bdsharebuttonbox", "breadcrumb", "breadcrumbs", "comments", "complementary", "consent", "contentinfo",
    "cookie", "cookies", "copyright", "crumb", "crumbs", "dialog", "feedback", "marquee", "menu", "modal",
    "nav", "navbar", "navigation", "pagination", "popup", "qrcode", "recommend", "related", "share",
    "sharing", "sidebar", "toolbar",
}  # fmt: skip
# These also name parts of documents, so they count only with links or furniture inside.
_EDGE_NAMES = {"footer", "foot", "bottom", "header", "banner", "aside", "side", "comment", "hot", "login"}
_CONTENT_NAMES = {"content", "article", "main", "text", "body", "detail", "wrapper", "container"}
_FOLDED_NAMES = re.compile(r"page[-_]?\d|page(?:content|text|break)|accordion|collapse", re.I)
_FILE = re.compile(r"\.(?:pdf|docx?|wps|ofd|xlsx?|et|zip|rar|7z)(?![a-z0-9])", re.I)
_TEASER = re.compile(r"(?:\.\.\.|…)\W{0,3}(?:详细|详情|全文|更多|阅读全文|查看详情|Read more)\W{0,3}$", re.I)


class Role(Enum):
    PROSE = auto()
    ROW = auto()
    PLAIN = auto()  # a heading, a signature, or a word of the site's
    ATTACHMENT = auto()
    DETAIL = auto()  # the site's, unless it stands inside the document
    LINK = auto()
    FURNITURE = auto()
    HIDDEN = auto()  # or a second copy
    FIELD = auto()
    NOTE = auto()


class Roles:
    def __init__(self, blocks: list[Block], spans: list[Span], titles: list[str]) -> None:
        self.blocks, self.spans = blocks, spans
        self.all = [_role_of(block) for block in blocks]
        self.stated: dict[str, str] = {}
        self._hide()
        self._mark_fields()
        self.given_titles = [fold(title).rstrip(".…") for title in [*titles, *fields.titles_in(self.stated)]]
        self.titles = self._find_titles()
        self._mark_related()
        self._mark_named()
        self._mark_copies()

    def __getitem__(self, place: int) -> Role:
        return self.all[place]

    def prose_before(self) -> list[int]:
        """The characters of prose before each place, so that a span's share is one subtraction."""
        pairs = zip(self.blocks, self.all, strict=True)
        return [0, *accumulate(len(block.text) if role == Role.PROSE else 0 for block, role in pairs)]

    def _count_before(self, *roles: Role) -> list[int]:
        return [0, *accumulate(role in roles for role in self.all)]

    def _mark(self, spans: Iterable[Span], role: Role) -> None:
        for place in places_in(spans):
            if self.all[place] not in (Role.FIELD, Role.HIDDEN):
                self.all[place] = role

    def _hide(self) -> None:
        """What a script unfolds stays: further pages, closed sections, or the whole text."""
        prose = self.prose_before()
        hidden = [span for span in self.spans if span.is_hidden]
        shown = [span for span in hidden if _FOLDED_NAMES.search(span.names)]
        pairs = zip(self.blocks, self.all, strict=True)
        visible = sum(len(block.text) for block, role in pairs if role == Role.PROSE and not block.is_hidden)
        if hidden and visible < 50:
            largest = max(hidden, key=lambda span: prose[span.end] - prose[span.start])
            least = 10 * visible if _words_in(largest) & _CONTENT_NAMES else 10 * visible + 100
            shown += [largest] if prose[largest.end] - prose[largest.start] > least else []
        unfolded = set(places_in(shown))
        for place, block in enumerate(self.blocks):
            if block.is_hidden and place not in unfolded:
                self.all[place] = Role.HIDDEN

    def _mark_fields(self) -> None:
        """A box further down is a form in the document, unless it has an index number."""
        places = [place for place, role in enumerate(self.all) if role != Role.HIDDEN]
        prose = self.prose_before()
        for box in fields.find_boxes([self.blocks[place].text for place in places]):
            is_indexed = any(label in box.stated for label in fields.INDEX_LABELS)
            if is_indexed or prose[places[box.start]] <= min(200, prose[-1] / 5):
                self.stated = box.stated | self.stated
                for place in places[box.start : box.end]:
                    self.all[place] = Role.FIELD

    def _find_titles(self) -> list[int]:
        """The lines that say what the page's tags give as its title, which may end with the site's name."""
        return [
            place
            for place, block in enumerate(self.blocks)
            if self.all[place] in (Role.PLAIN, Role.PROSE, Role.LINK)
            and 4 < len(block.text) < 300
            and not block.text.endswith("。")
            and any(_is_same_title(fold(block.text), title) for title in self.given_titles)
        ]

    def _mark_related(self) -> None:
        """A label such as 相关阅读 goes with the links after it, and with the element that it opens."""
        prose = self.prose_before()
        labels = set()
        for place, block in enumerate(self.blocks[:-1]):
            if (is_related_label(block.text) and self.all[place + 1] == Role.LINK) or (
                block.level
                and re.fullmatch(r"(?:网友|读者|最新)?(?:评论|留言)(?:列表|区)?|Comments", block.text)
            ):
                labels.add(place)
        for label in sorted(labels):
            place = label
            while place < len(self.all) and (place == label or self.all[place] == Role.LINK):
                self.all[place] = Role.FURNITURE
                place += 1
        opened = (span for span in self.spans if span.start in labels)
        self._mark(
            (span for span in opened if prose[span.start] > 0 or prose[span.end] < prose[-1] / 4),
            Role.FURNITURE,
        )

    def _mark_named(self) -> None:
        prose, noise = self.prose_before(), self._count_before(Role.LINK, Role.FURNITURE, Role.DETAIL)
        after_title = next((at for at in self.titles if prose[at] < prose[-1]), len(self.all))
        opening = next(
            (at for at in range(after_title + 1, len(self.all)) if self.all[at] == Role.PROSE), None
        )
        named = []
        for span in self.spans:
            words = _words_in(span)
            is_noisy = 3 * (noise[span.end] - noise[span.start]) >= len(span.places)
            if words.isdisjoint(_SITE_NAMES) and not (is_noisy and words & _EDGE_NAMES):
                continue
            share = (prose[span.end] - prose[span.start]) / max(prose[-1], 1)
            follows_text = opening is not None and opening < span.start and not words & _CONTENT_NAMES
            # A wrapper may be named for its menu, and an element that is never closed holds the whole page.
            if (share <= 0.5 or follows_text) and not (share > 0.2 and opening in span.places):
                named.append(span)
        self._mark(named, Role.FURNITURE)

    def _mark_copies(self) -> None:
        """An element that repeats most of the page, and little else, is for phones or for print."""
        seen: Counter[str] = Counter()
        repeats, lengths, distinct = [0], [0], 0
        for block, role in zip(self.blocks, self.all, strict=True):
            text = fold(block.text) if role in (Role.PROSE, Role.PLAIN, Role.ROW) else ""
            distinct += len(text) if role != Role.PLAIN and not seen[text] else 0
            repeats.append(repeats[-1] + (len(text) if seen[text] else 0))
            lengths.append(lengths[-1] + len(text))
            seen[text] += 1
        copies = (
            span
            for span in self.spans
            if len(span.places) > 1
            and distinct
            and repeats[span.end] - repeats[span.start]
            >= max(0.9 * (lengths[span.end] - lengths[span.start]), 0.6 * distinct)
            and lengths[span.start] >= 0.6 * (lengths[span.end] - lengths[span.start])
        )
        self._mark(copies, Role.HIDDEN)


def places_in(spans: Iterable[Span]) -> Iterator[int]:
    """Each place once, however the spans nest."""
    end = 0
    for span in sorted(spans):
        yield from range(max(end, span.start), span.end)
        end = max(end, span.end)


def _words_in(span: Span) -> set[str]:
    return {word.lower() for word in _NAME_WORDS.findall(_NEGATED_NAME.sub("", span.names))} | {span.tag}


def _is_same_title(text: str, title: str) -> bool:
    if len(title) > 7 and text.startswith(title):
        return len(text) < len(title) + 30
    return (
        text == title
        or (title.startswith(text) and not title[len(text)].isalnum())
        or (len(text) > 11 and text in title)
    )


def _role_of(block: Block) -> Role:
    text = block.text
    if block.is_note:
        return Role.NOTE
    if is_furniture(text):
        return Role.FURNITURE
    is_sentence = is_prose(text)
    if (
        block.linked
        and len(text) < 200
        and (_FILE.search(block.href) or _FILE.search(text))
        and text[-1] != "。"
    ):
        return Role.ATTACHMENT
    # An anchor that is never closed makes links of whole paragraphs.
    share = block.linked / len("".join(text.split()))
    if (share > 0.5 and not is_sentence) or (share > 0.8 and len(text) < 60 and text[-1] not in "。；："):
        return Role.LINK
    if is_site_detail(text) or _TEASER.search(text[-30:]):
        return Role.DETAIL
    if block.in_table:
        return Role.ROW
    return Role.PROSE if is_sentence else Role.PLAIN
