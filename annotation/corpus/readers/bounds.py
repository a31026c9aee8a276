"""How far a document reaches beyond its home, the element that holds most of its sentences.

Sites put endless kinds of notice and widget there, so a line outside has to show that it belongs.
"""

import re
from collections.abc import Callable

from annotation.corpus.readers import formulas
from annotation.corpus.readers.blocks import Span
from annotation.corpus.readers.roles import Role, Roles

_MUCH_TEXT = 300  # characters


class Bounds:
    def __init__(self, roles: Roles, home: range) -> None:
        self.roles, self.blocks, self.home = roles, roles.blocks, home
        self._wrappers = _innermost(roles.spans, lambda span: bool(span.names) or len(span.places) > 1)
        self._named = _innermost(roles.spans, lambda span: bool(span.names) or span.tag == "section")
        # Of the elements that hold one block, the outermost comes last.
        self._own_tags = {span.start: span.tag for span in roles.spans if len(span.places) == 1}
        self._titles = set(roles.titles)
        self._sentences = [at for at in home if roles[at] == Role.PROSE]
        self._first_words = "".join(self.blocks[at].text for at in self._sentences[:3])[:1000]
        self._shapes = {self._shape(at) for at in self._sentences} - {""}

    def is_shaped_alike(self, place: int) -> bool:
        """The sections of a long document may be elements that are named alike."""
        return self.roles[place] == Role.PROSE and self._shape(place) in self._shapes

    def within(self, limits: range) -> range:
        home = self.home
        if not self._sentences:
            return limits
        has_title = any(home.start <= at < self._sentences[0] for at in self._titles)
        start = self._reach(range(home.start - 1, limits.start - 1, -1), home.start, has_title)
        is_signed = any(map(self._is_signature, range(self._sentences[-1], home.stop)))
        is_closed = is_signed or formulas.is_last_clause(self.blocks[self._sentences[-1]].text)
        last = self._reach(range(home.stop, limits.stop), home.stop - 1, is_closed)
        stop = last + 1 if self._is_beside_home(last) else self._wrappers[last].end
        return range(start, max(home.stop, min(stop, limits.stop)))

    def _reach(self, outward: range, edge: int, is_closed: bool) -> int:
        """The farthest line that belongs. The text is closed above its title and below its signature."""
        own = sum(len(self.blocks[at].text) for at in self._sentences)
        other = sum(len(self.blocks[at].text) for at in outward if self.roles[at] in (Role.PROSE, Role.ROW))
        is_much = other > max(_MUCH_TEXT, own / 3)
        is_downward, is_unbroken = outward.step > 0, True
        for place in outward:
            role, text = self.roles[place], self.blocks[place].line.text
            if role == Role.HIDDEN:
                continue
            if role not in (Role.PROSE, Role.PLAIN, Role.ROW) or self._is_summary(place):
                is_unbroken = False
            elif self._is_signature(place) and not self._is_posting_date(place):
                # Going up, it ends a cover notice, whose sentences come next.
                edge, is_unbroken, is_closed = place, True, is_downward
            elif formulas.is_telling(text) or self.is_shaped_alike(place):
                edge, is_unbroken, is_closed = place, True, is_closed and not is_downward
            elif place in self._titles and not is_downward:
                is_closed = True
            elif is_downward and is_closed and formulas.may_open_annex(text):
                is_closed = False
            elif (role == Role.ROW or formulas.is_numbered(text)) and (is_much or not is_closed):
                edge, is_unbroken = place, True
            elif is_unbroken and self._is_stray(place) and (is_downward or not is_closed):
                edge = place
            elif role == Role.PROSE:
                if not is_closed and (is_unbroken or is_much or self._is_beside_home(place)):
                    edge = place
            elif not formulas.may_close_document(text):
                is_unbroken = False
        return edge

    def _is_signature(self, place: int) -> bool:
        text = self.blocks[place].text
        return self.roles[place] == Role.PLAIN and bool(formulas.SIGNING_DATE.fullmatch(text))

    def _is_posting_date(self, place: int) -> bool:
        """A signature has a sentence or a signer right above it."""
        if place == 0 or place - 1 in self._titles:
            return True
        role, text = self.roles[place - 1], self.blocks[place - 1].text
        return role != Role.PROSE and not (role == Role.PLAIN and formulas.may_close_document(text))

    def _is_summary(self, place: int) -> bool:
        opening = self.blocks[place].text.rstrip(".…")
        return place < self.home.start and self.roles[place] == Role.PROSE and opening in self._first_words

    def _is_beside_home(self, place: int) -> bool:
        wrapper = self._wrappers.get(place)
        return wrapper is None or self.home.start in wrapper.places

    def _is_stray(self, place: int) -> bool:
        """A bare paragraph, as when a closing tag too many ends the home early."""
        return self._own_tags.get(place) == "p" and self._is_beside_home(place)

    def _shape(self, place: int) -> str:
        span = self._named.get(place)
        if span is None or (span.start < self.home.start and self.home.stop < span.end):
            return ""
        return span.tag + re.sub(r"\d+", "", span.names)


def _innermost(spans: list[Span], counts: Callable[[Span], bool]) -> dict[int, Span]:
    """For each block, the innermost element around it among those that count."""
    nearest: dict[int, Span] = {}
    waiting: list[int] = []
    reached = 0
    for span in spans:
        waiting += range(reached, span.end)
        reached = max(reached, span.end)
        while waiting and waiting[-1] >= span.start and counts(span):
            nearest[waiting.pop()] = span
    return nearest
