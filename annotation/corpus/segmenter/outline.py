"""Infer a document's hierarchy from its sequence of numbers.

One pass keeps the path of open headings. A number that counts on from an open heading is its sibling;
one that starts a count opens a level; any other needs more evidence, and without it stays text.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from .numbering import ARTICLE_STYLES, BARE_STYLE, CAPITALS, Marker, Position
from .sequence import look_ahead

MAX_DEPTH = 8
# How far a count may jump where headings were deleted or misnumbered.
_MAX_JUMP = 3
_HEADING_LENGTH = 200
_CLAUSE_ENDS = tuple("。；：.;:”")
_NAME_THEN_PROSE = re.compile(r"[^\n。；;\t]{2,80}(?<![.,:：])\n\s{0,80}[^\n\d\s][^\n]{15,2000}?[。：.:—]")
# The customary order, which decides only what the document's own numbers leave open.
_CUSTOMARY_ORDER = (
    *("编", "分编", "篇", "部分", "division", "part", "title", "subtitle", "pillar", "章", "chapter"),
    *("subchapter", "subpart", "priority", "goal", "objective", "节", "section", "action"),
    *("条", "article", "一.", "I.", "(一)", "A.", BARE_STYLE, "1.", "1.1", "1.1.1", "(1)", "1)"),
)
_RANKS = {style: rank for rank, style in enumerate(_CUSTOMARY_ORDER)}


@dataclass(frozen=True, slots=True)
class Entry:
    marker: Marker
    depth: int  # 0 for the outermost headings


def infer_outline(text: str, markers: list[Marker]) -> list[Entry]:
    """The markers that head a unit or a group of units, in reading order."""
    outline = _Outline(text, markers)
    return [entry for marker in markers if (entry := outline.add(marker))]


def _rank(marker: Marker) -> int:
    return _RANKS.get(marker.style, len(_RANKS))


def _above_articles(text: str, markers: list[Marker]) -> set[Marker]:
    """Those with only a heading's words, and perhaps first sub-headings, between them and an article."""
    found: set[Marker] = set()
    for following, marker in pairwise(reversed(markers)):
        is_first_inner = following in found and following.number == 1 and following.style != marker.style
        if (following.is_article or is_first_inner) and not marker.is_article:
            is_near = following.start - marker.end < _HEADING_LENGTH
            if is_near and not text[marker.end : following.start].rstrip().endswith(_CLAUSE_ENDS):
                found.add(marker)
    return found


class _Outline:
    def __init__(self, text: str, markers: list[Marker]) -> None:
        self._text = text
        self._outlooks = look_ahead(markers)
        self._above_articles = _above_articles(text, markers)
        self._path: list[Marker] = []
        self._latest: dict[str, Marker] = {}
        self._nestings: set[tuple[str, str]] = set()  # (outer, inner) styles seen so far

    def add(self, marker: Marker) -> Entry | None:
        depth = self._depth_of(marker)
        if depth is None or depth >= MAX_DEPTH:
            return None
        del self._path[depth:]
        # An article's items are followed, lest they be taken for outer headings, but split nothing.
        in_article = any(outer.is_article for outer in self._path)
        if not in_article:
            self._nestings.update((outer.style, marker.style) for outer in self._path)
            self._latest[marker.style] = marker
        self._path.append(marker)
        return None if in_article else Entry(marker, depth)

    def _depth_of(self, marker: Marker) -> int | None:
        if marker.is_unnumbered:
            return self._depth_of_unnumbered(marker)
        alike = [depth for depth, heading in enumerate(self._path) if heading.style == marker.style]
        continued = [depth for depth in alike if marker.follows(self._path[depth])]
        if continued:
            return continued[0] if self._heads_articles(marker) else continued[-1]
        if marker.prefix:
            return self._depth_of_decimal(marker, alike)
        if alike:
            return self._depth_out_of_sequence(marker, alike[-1])
        return self._depth_of_new_level(marker) if self._can_open_level(marker) else None

    def _depth_of_unnumbered(self, marker: Marker) -> int | None:
        """Under the open headings that outrank it, or whose count goes on beyond the text that it heads."""
        following = self._outlooks[marker].next_marker
        for depth, heading in enumerate(self._path):
            if marker.level is not None and heading.level is not None:
                if heading.level >= marker.level:
                    return depth
            elif heading.is_unnumbered:
                if heading.is_stock or marker.is_stock or marker.style in (heading.style, CAPITALS):
                    return depth
            elif (successor := self._outlooks[heading].successor) is None:
                if (
                    heading.is_article
                    or marker.is_stock
                    or (heading.style, marker.style) not in self._nestings
                ):
                    return depth
            elif (
                successor is following and self._text[marker.start : successor.start].strip().count("\n") == 0
            ):
                return depth
            elif marker.level is None and not marker.is_stock:
                return None  # a plain line is too weak to break into a count
        return len(self._path)

    def _depth_of_decimal(self, marker: Marker, alike: list[int]) -> int | None:
        """2.1 goes under heading 2; with no such heading it is a figure, unless it is part of a count."""
        is_counted = self._outlooks[marker].successor is not None
        if marker.number == 1 or is_counted or marker.position == Position.LINE:
            for depth, heading in reversed(list(enumerate(self._path))):
                is_parent = (*heading.prefix, heading.number) == marker.prefix
                if is_parent and (heading.named or heading.style[0] == "1"):
                    return depth + 1
        if alike:
            opens_next_group = marker.number == 1 and marker.prefix > self._path[alike[-1]].prefix
            return alike[-1] if is_counted or opens_next_group else None
        is_plain = marker.number == 1 or marker.named
        return self._depth_of_new_level(marker) if is_counted and is_plain else None

    def _depth_out_of_sequence(self, marker: Marker, depth: int) -> int | None:
        """For a marker whose style is open at `depth`, but which does not count on from there."""
        sibling, outlook = self._path[depth], self._outlooks[marker]
        count_resumes = outlook.after_run is not None and outlook.after_run.follows(sibling)
        if marker.style == BARE_STYLE and not self._can_open_level(marker):
            return None
        if marker.number == 1:
            if outlook.successor is None and (count_resumes or marker.position < Position.LINE):
                return None
            in_article = any(inner.is_article for inner in self._path[depth + 1 :])
            if marker.named:
                return None if count_resumes else depth
            is_nested = count_resumes or (in_article and not self._heads_articles(marker))
            return len(self._path) if is_nested else depth
        if count_resumes:
            return None
        jump = marker.number - sibling.number
        if outlook.successor or 0 < jump <= _MAX_JUMP:
            return depth
        is_plausible = jump == 0 or (jump > 0 and marker.named)
        return depth if is_plausible and marker.position == Position.LINE else None

    def _can_open_level(self, marker: Marker) -> bool:
        outlook = self._outlooks[marker]
        if marker.level is not None:
            return True
        if marker.style == BARE_STYLE:
            return self._opens_bare_level(marker)
        latest = self._latest.get(marker.style)
        if latest and marker.follows(latest):
            return True
        is_counted = outlook.successor is not None
        starts_line = marker.position == Position.LINE
        if marker.number == 1 or (marker.number == 0 and is_counted):
            # Alone, A. is more often someone's initial, and (1) the start of an inline list.
            is_sub_item = bool(self._path) and (latest is not None or marker.style not in ("A.", "I."))
            can_be_alone = is_sub_item or marker.style in ("一.", "(一)", "1.")
            return is_counted or marker.named or (starts_line and can_be_alone)
        if not marker.named:
            return is_counted and (starts_line or marker.number == 2 or latest is not None)
        under_item = bool(self._path) and not self._path[-1].named and not self._heads_articles(marker)
        if under_item or self._text.startswith(("：", ":"), marker.end):
            # Articles that start midway, under an item or with a colon, are quoted from another law.
            return latest is not None and 0 < marker.number - latest.number <= _MAX_JUMP and is_counted
        return is_counted or starts_line or self._heads_articles(marker)

    def _depth_of_new_level(self, marker: Marker) -> int:
        """Under the open headings, up to the first that cannot hold it."""
        for depth, heading in enumerate(self._path):
            if not self._holds(heading, marker):
                return depth
        return len(self._path)

    def _holds(self, heading: Marker, marker: Marker) -> bool:
        if (
            heading.level is not None
            and marker.level is not None
            and heading.level != marker.level
            and not heading.is_article
            and (heading.is_unnumbered or heading.level < marker.level)
        ):
            return heading.level < marker.level
        if heading.is_unnumbered:
            inner = self._outlooks[marker].next_marker
            has_decimals = inner is not None and inner.prefix == (marker.number,)
            is_division = has_decimals or (_rank(marker) <= _RANKS["I."] and not marker.is_article)
            is_peer = heading.level is not None and heading.level == marker.level
            is_book = heading.is_stock and self._text.startswith(("总", "分", "附"), heading.start)
            return is_book or not (
                is_peer
                or (heading.is_stock and (is_division or marker.is_article or marker.level is not None))
                or (heading.style == CAPITALS and is_division and marker.named)
            )
        if heading.is_article:
            is_division = marker.named and marker.style != "section"
            return not (is_division or self._heads_articles(marker))
        if (heading.style, marker.style) in self._nestings:
            return True
        if _rank(heading) <= _rank(marker) and (marker.style, heading.style) not in self._nestings:
            return True
        outer_next = self._outlooks[heading].successor
        if heading in self._above_articles and (outer_next or heading is not self._path[0]):
            return True  # 一、 may divide articles, as 第一章 does
        # Against custom, a list is still inside a heading if it ends before that heading's count goes on.
        return outer_next is not None and self._outlooks[marker].count_end < outer_next.start

    def _heads_articles(self, marker: Marker) -> bool:
        """Whether an article comes next, on the heels of a heading that is no item of the one before."""
        return marker in self._above_articles and (
            marker.named or any((marker.style, style) in self._nestings for style in ARTICLE_STYLES)
        )

    def _opens_bare_level(self, marker: Marker) -> bool:
        """A number with no punctuation is as likely a table row; only what it heads shows otherwise."""
        outlook = self._outlooks[marker]
        inner, latest = outlook.next_marker, self._latest.get(BARE_STYLE)
        if inner is not None and inner.prefix:
            return inner.prefix == (marker.number,)
        if marker.position < Position.LINE:
            return False
        if inner is not None and (inner.style, inner.number) == ("(1)", 1):
            return "\n" not in self._text[marker.end : inner.start].strip()
        if latest and marker.follows(latest):
            return self._heads_prose(marker)
        second = outlook.successor if marker.number == 1 else None
        return second is not None and self._heads_prose(marker) and self._heads_prose(second)

    def _heads_prose(self, marker: Marker) -> bool:
        return _NAME_THEN_PROSE.match(self._text, marker.end) is not None
