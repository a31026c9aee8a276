"""Which paragraphs of a page are the document.

Menus and toolbars cut the page into runs. The run with the most text is the document's, with a bonus for
following the title. It is joined by the runs that share its element or read like more of it, which gives
the extent. The core is the part of the extent that is surely text; outside it only set forms are kept.
"""

import re
from bisect import bisect_left
from itertools import accumulate, groupby

from annotation.corpus.readers.bounds import Bounds
from annotation.corpus.readers.formulas import (
    MASTHEAD,
    OPENS_PART,
    SIGNING_DATE,
    may_close_document,
    may_head_document,
)
from annotation.corpus.readers.furniture import HEAD_LINES, is_related_label, reads_as_title
from annotation.corpus.readers.roles import Role, Roles
from annotation.corpus.text import fold

_WEIGHTS = {Role.PROSE: 1.0, Role.ROW: 0.5, Role.PLAIN: 0.1}
_BARRIERS = (Role.LINK, Role.FURNITURE)
_TEXT = (Role.PROSE, Role.ROW, Role.PLAIN, Role.ATTACHMENT)
_TITLE_BONUS = 5
_HOME_SHARE = 0.6
_LEFT_OPEN = ("font", "a", "b", "strong")  # these run on from any line to the end of the text
_DOWNLOAD = re.compile(
    r"\.[a-z]{2,4}\W{0,2}(?:[\d.]+ ?[KM]B?\W?)?$|^\W?(?:相关|文件)?(?:附件|下载)(?:下载|列表)?\W?$", re.I
)


class Selection:
    """`places` are the document's blocks in order, and `title` is the page's headline, if it has one."""

    def __init__(self, roles: Roles) -> None:
        self.roles, self.blocks = roles, roles.blocks
        self.title: int | None = None
        self.places: list[int] = []
        weights = (len(block.text) * _WEIGHTS.get(roles[at], 0) for at, block in enumerate(self.blocks))
        self._weight_before = [0.0, *accumulate(weights)]
        self._prose_before = roles.prose_before()
        if not (runs := self._runs()):
            return
        main = max(runs, key=self._score)
        self.home = self._home_of(main)
        bounds = Bounds(roles, self.home)
        self.extent = self._extent(main, runs, bounds)
        self.core = bounds.within(self.extent)
        opening = self._opening(main)
        self.title = self._headline(opening)
        self.places = self._head(opening) + self._body(opening)

    def _weight(self, places: range) -> float:
        return self._weight_before[places.stop] - self._weight_before[places.start]

    def _prose(self, places: range) -> int:
        return self._prose_before[places.stop] - self._prose_before[places.start]

    def _runs(self) -> list[range]:
        groups = groupby(range(len(self.blocks)), lambda at: self.roles[at] in _BARRIERS)
        runs = [list(places) for is_barrier, places in groups if not is_barrier]
        return [run for places in runs if self._weight(run := range(places[0], places[-1] + 1))]

    def _score(self, run: range) -> float:
        return self._weight(run) * (_TITLE_BONUS if self._follows_title(run) else 1)

    def _follows_title(self, run: range) -> bool:
        titles = self.roles.titles
        nearest = bisect_left(titles, run.stop) - 1
        return (
            nearest >= 0
            and run.start - titles[nearest] < HEAD_LINES / 2
            and self._prose(range(min(titles[nearest] + 1, run.start), run.start)) == 0
            and self._prose(run) > 0
        )

    def _home_of(self, run: range) -> range:
        """The smallest element that holds most of the run, and is more than one of its paragraphs."""
        measure = self._prose if self._prose(run) > self._weight(run) / 20 else self._weight
        for span in self.roles.spans:
            shared = range(max(span.start, run.start), min(span.end, run.stop))
            if (
                len(shared) > 1
                and span.tag not in _LEFT_OPEN
                and measure(shared) >= _HOME_SHARE * measure(run)
            ):
                return span.places
        return run

    def _extent(self, main: range, runs: list[range], bounds: Bounds) -> range:
        articles = (span.places for span in self.roles.spans if span.tag in ("article", "main"))
        article = next((places for places in articles if self.home.start in places), range(0))
        first_title = next((at for at in self.roles.titles if self.roles[at] != Role.LINK), 0)
        joined = [main, self.home]
        for run in runs:
            is_inside = run.start < self.home.stop and self.home.start < run.stop
            has_text = self._prose(run) or any(self.roles[at] == Role.ROW for at in run)
            reads_on = (
                run.start in article
                or any(map(bounds.is_shaped_alike, run))
                or any(OPENS_PART.match(self.blocks[at].text) for at in run if self.roles[at] in _TEXT)
                or self._prose(run) > max(300, self._prose(main) / 2)
                or (run.start < main.start and self._follows_title(run))
            )
            if is_inside or (has_text and reads_on and run.stop > min(first_title, main.start)):
                joined.append(run)
        return range(min(run.start for run in joined), max(run.stop for run in joined))

    def _opening(self, main: range) -> int:
        """The first sentence, not counting a greeting above the headline."""
        sentences = [at for at in self.core if self.roles[at] == Role.PROSE]
        if not sentences:
            return max(main, key=lambda at: self._weight(range(at, at + 1)))
        for title in self.roles.titles[:3]:
            above = [self.blocks[at].text for at in sentences if at < title]
            is_greeting = len(text := "".join(above)) < 100 and "《" not in text
            if is_greeting and len(above) < len(sentences) and self.blocks[title].level == 1:
                return sentences[len(above)]
        return sentences[0]

    def _headline(self, opening: int) -> int | None:
        above = range(opening, max(-1, opening - 2 * HEAD_LINES), -1)
        if known := [at for at in self.roles.titles if at in above]:
            # The text may repeat the title in pieces, and a menu may link to it.
            return max(
                known, key=lambda at: (self.roles[at] != Role.LINK, len(fold(self.blocks[at].text)), at)
            )
        near = [
            at
            for at in above
            if at >= self.extent.start - HEAD_LINES / 4
            and self.roles[at] == Role.PLAIN
            and not OPENS_PART.match(self.blocks[at].text)
        ]
        named = {
            span.start for span in self.roles.spans if len(span.places) == 1 and "tit" in span.names.lower()
        }
        marked = [at for at in near if self.blocks[at].level == 1 or at in named]
        worded = [at for at in near if reads_as_title(self.blocks[at].text)]
        both = [at for at in marked if at in worded]
        outside = [at for at in worded if at < self.home.start and self._stands_apart(at, opening)]
        headings = [at for at in marked if self.blocks[at].level == 1 and at >= self.extent.start]
        return next(iter(both or outside or headings), None)

    def _stands_apart(self, place: int, opening: int) -> bool:
        """Otherwise the line may be the end of a title that takes several."""
        return self.roles[place - 1] != Role.PLAIN or any(
            self.roles[at] not in _TEXT for at in range(place, opening)
        )

    def _head(self, opening: int) -> list[int]:
        """The lines before the first sentence, without the posting lines among them."""
        start = self.extent.start
        if self.title is not None:
            start = self.title
            while start > self.extent.start and self._belongs_above_title(start - 1):
                start -= 1
        elif self.home.start <= opening:
            start = next((at + 1 for at in range(opening, start - 1, -1) if self._ends_menu(at)), start)
        head = [at for at in range(start, opening) if at == self.title or self._is_head_text(at)]
        if self.title in head:
            below = "".join(fold(self.blocks[at].text) for at in head[head.index(self.title) + 1 :][:6])
            if fold(self.blocks[self.title].text) in below:
                head.remove(self.title)
        return head

    def _is_head_text(self, place: int) -> bool:
        if place >= self.core.start:
            return self.roles[place] in _TEXT or self._is_linked_heading(place)
        block = self.blocks[place]
        is_first_heading = block.level is not None and place == self.core.start - 1
        if self.roles[place] == Role.PLAIN and self._is_title_broken_after(place):
            return True
        return self.roles[place] in (Role.PLAIN, Role.PROSE) and (
            is_first_heading or may_head_document(block.text)
        )

    def _belongs_above_title(self, place: int) -> bool:
        if self.roles[place] not in (Role.PLAIN, Role.ROW, Role.HIDDEN):
            return False
        is_masthead = bool(MASTHEAD.search(self.blocks[place].text[-10:]))
        return place in self.home or is_masthead or self._is_title_broken_after(place)

    def _is_title_broken_after(self, place: int) -> bool:
        joined = fold(self.blocks[place].text + self.blocks[place + 1].text)
        return any(joined in title for title in self.roles.given_titles)

    def _ends_menu(self, place: int) -> bool:
        return (
            place > 0
            and self.roles[place] == self.roles[place - 1] == Role.LINK
            and "#" not in self.blocks[place].href
        )

    def _is_linked_heading(self, place: int) -> bool:
        """Unlike the entry of a contents list, it has text right below it."""
        block = self.blocks[place]
        if self.roles[place] != Role.LINK or place not in self.home:
            return False
        return block.level is not None or (
            bool(OPENS_PART.match(block.text)) and Role.PROSE in self.roles.all[place + 1 : place + 2]
        )

    def _body(self, opening: int) -> list[int]:
        roles = self.roles
        last = max(at for at in (opening, *self.core) if at <= opening or self._is_surely_text(at))
        body = [at for at in range(opening, last + 1) if self._is_inner_text(at)]
        is_cut_off = False
        for place in range(last + 1, self.extent.stop):
            text = self.blocks[place].text
            is_annex = bool(OPENS_PART.match(text)) and roles[place] == Role.LINK
            if place in self.core and (roles[place] == Role.ATTACHMENT or is_annex):
                body.append(place)
            elif self._ends_document(place):
                is_cut_off = True
            elif roles[place] in (Role.PLAIN, Role.DETAIL) and not is_cut_off and not is_related_label(text):
                body.append(place)
        while body and body[-1] > last and _DOWNLOAD.search(self.blocks[body[-1]].text[-30:]):
            body.pop()
        return body

    def _ends_document(self, place: int) -> bool:
        role = self.roles[place]
        if role == Role.FURNITURE or (role == Role.DETAIL and place not in self.home):
            return True
        return (
            place not in self.core and role != Role.HIDDEN and not may_close_document(self.blocks[place].text)
        )

    def _is_surely_text(self, place: int) -> bool:
        if self.roles[place] == Role.PLAIN:
            return bool(SIGNING_DATE.fullmatch(self.blocks[place].text))
        return self.roles[place] in (Role.PROSE, Role.ROW)

    def _is_inner_text(self, place: int) -> bool:
        role, block = self.roles[place], self.blocks[place]
        if role == Role.LINK:
            is_contents = block.href.startswith("#") and not self._is_linked_heading(place)
            return block.in_table or (place in self.home and not is_contents)
        return (
            role in _TEXT
            or role == Role.DETAIL
            or (role == Role.FURNITURE and block.in_table and place in self.home)
        )
