"""Divide a document into the parts that hold policy, and what stands around them."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

from .annexes import find_annex_labels, holds_no_policy, is_listing, names_end
from .contents import find_contents
from .covers import cover_end, enclosure_names
from .opening import Opening, read_opening
from .scraps import find_scraps, is_scrap
from .sheet import Sheet
from .signatures import Signature, find_signatures, with_notes
from .source import Aside, Source
from .spans import Span, trim, without
from .wording import letters

_TITLE_LABELS = (
    "标题",
    "名称",
    "文件名称",
    "公文名称",
    "信息名称",
    "法规名称",
    "法规标题",
    "articletitle",
    "subject",
)
_MAX_NOTICE = 1500
_MAX_LEFTOVER = 300
_PROSE = re.compile(r"[。；]|，.*，|[a-z]{2}[.;:](?:\s|$)")
_FIRST_DIVISION = re.compile(r"\s*(?:第一[编篇章条]|[前序]\s*言\s)")


class SetAside(NamedTuple):
    start: int
    end: int
    kind: Aside


class Part(NamedTuple):
    """The main text, an enclosure or an annex. Each has an outline of its own."""

    start: int
    end: int
    heading: Span | None = None  # it lies before `start`


@dataclass(frozen=True)
class Frame:
    sheet: Sheet  # with lists of contents, and the scraps that are set aside, blanked
    parts: list[Part]
    asides: list[SetAside]
    opening: Opening
    enclosure: Opening | None  # of the document that a cover notice hands over
    notice: str  # the first words after the opening
    signature: Signature | None


def offered_titles(stated: dict[str, str]) -> list[str]:
    return [value for label, value in stated.items() if letters(label) in _TITLE_LABELS and value.strip()]


def find_frame(source: Source) -> Frame:
    return _Framer(source).frame()


class _Framer:
    def __init__(self, source: Source) -> None:
        sheet = Sheet.of(source)
        self._contents = find_contents(sheet.text)
        self._original = sheet.text
        self._sheet = sheet.blanked(self._contents)
        self._text = self._sheet.text
        self._titles = {letters(title) for title in [*offered_titles(source.stated), *source.titles]}
        self._parts: list[Part] = []
        self._asides: list[SetAside] = []
        self._scraps: list[Span] = []
        self._enclosure: Opening | None = None
        self._signature: Signature | None = None
        self._cover: Part | None = None
        self._opening = self._read_opening(0, len(self._text), is_titled=True)
        self._signatures = find_signatures(self._sheet, self._opening.end)
        self._labels = find_annex_labels(self._sheet, self._opening.end)

    def frame(self) -> Frame:
        text, start = self._text, self._opening.end
        self._asides.append(SetAside(0, start, Aside.TITLE))
        notice = text[start : min(self._next_boundary(start), start + _MAX_NOTICE)]
        self._titles |= enclosure_names(self._opening.title, notice)
        position = self._read_main_text(start)
        while (position := trim(text, position, len(text))[0]) < len(text):
            position = self._read_next(position)
        if self._cover and self._parts:
            self._asides.append(SetAside(self._cover.start, self._cover.end, Aside.COVER))
        elif self._cover:
            self._parts.append(self._cover)  # its enclosure is elsewhere, so it is all there is
        asides = self._tidy_asides() if self._parts else self._keep_everything()
        sheet = self._sheet.blanked(self._scraps)
        return Frame(sheet, self._parts, asides, self._opening, self._enclosure, notice, self._signature)

    def _read_opening(self, start: int, limit: int, is_titled: bool) -> Opening:
        opening = read_opening(self._sheet, start, limit, self._titles, is_titled)
        index = bisect_left(self._contents, (opening.end, 0))
        if opening.title and index < len(self._contents):
            # The rest of a title page, up to the contents.
            contents = self._contents[index][0]
            if contents <= min(limit, opening.end + _MAX_LEFTOVER) and not _PROSE.search(
                self._text, opening.end, contents
            ):
                opening.end = contents
        return opening

    def _next_label(self, position: int) -> Span:
        index = bisect_left(self._labels, (position, 0))
        return self._labels[index] if index < len(self._labels) else (len(self._text), len(self._text))

    def _next_signature(self, position: int) -> Signature:
        index = bisect_left(self._signatures, position, key=lambda signature: signature.start)
        return (
            self._signatures[index]
            if index < len(self._signatures)
            else Signature(len(self._text), len(self._text))
        )

    def _next_boundary(self, position: int) -> int:
        return min(self._next_label(position)[0], self._next_signature(position).start)

    def _read_main_text(self, start: int) -> int:
        end = self._next_boundary(start)
        handed_over = cover_end(self._text, start, end)
        if handed_over and self._enclosure_follows(handed_over, end):
            self._cover = Part(start, handed_over)
            return handed_over
        self._keep(Part(start, end))
        return end

    def _enclosure_follows(self, position: int, limit: int) -> bool:
        if not self._text[position:limit].strip() or _FIRST_DIVISION.match(self._text, position):
            return True
        return bool(self._read_opening(position, limit, is_titled=False).title)

    def _read_next(self, position: int) -> int:
        """Read the signature, annex or enclosure that starts here, and return its end."""
        signature = self._next_signature(trim(self._text, 0, position)[1])
        if signature.start <= position:
            end = with_notes(self._text, signature.end)
            self._asides.append(SetAside(position, end, Aside.SIGNATURE))
            is_own = len(self._parts) <= 1 and not any(part.heading for part in self._parts[:1])
            if not self._signature and is_own and (signature.date or signature.organs):
                self._signature = signature
            return end
        label = self._next_label(position)
        return self._read_attachment(position, label[1] if label[0] == position else position)

    def _read_attachment(self, start: int, label_end: int) -> int:
        text, label = self._text, self._text[start:label_end].strip()
        limit = self._next_label(max(label_end, start + 1))[0]
        opening = self._read_opening(label_end, limit, is_titled=bool(label))
        end = self._next_boundary(max(opening.end, start + 1))
        body = text[opening.end : end].strip()
        if label and (
            not body or is_listing(label, text[label_end:end]) or holds_no_policy(opening.title, body)
        ):
            self._asides.append(SetAside(start, end, Aside.LIST))
        elif not label and (not body or self._is_leftover(start, end)):
            self._asides.append(SetAside(start, end, Aside.SIGNATURE))
        elif not label and opening.title and holds_no_policy(opening.title, body):
            self._asides.append(SetAside(start, end, Aside.LIST))
        elif names := names_end(opening.title, text, opening.end, end):
            self._asides.append(SetAside(start, names, Aside.LIST))
            self._keep(Part(names, end))
        else:
            is_handed_over = self._cover is not None and not self._parts
            if is_handed_over:
                self._enclosure = opening
            is_numbered = label.rstrip("：:")[-1:] not in "附件"
            title_end = opening.title_span[1] if opening.title else label_end
            heading_end = start if is_handed_over and not is_numbered else title_end
            self._asides.append(SetAside(heading_end, opening.end, Aside.TITLE))
            self._keep(
                Part(opening.end, end, trim(text, start, heading_end) if heading_end > start else None)
            )
        return end

    def _is_leftover(self, start: int, end: int) -> bool:
        """A few words after the last signature, such as the name of a file."""
        return end - start <= _MAX_LEFTOVER // 3 and not _PROSE.search(self._text, start, end)

    def _keep(self, part: Part) -> None:
        scraps = [SetAside(*scrap) for scrap in find_scraps(self._sheet, part.start, part.end)]
        holes = [scrap[:2] for scrap in scraps]
        self._asides += scraps
        if any(without(self._text, part.start, part.end, holes)):
            self._parts.append(part)
            self._scraps += holes
        elif part.heading:
            self._asides.append(SetAside(*part.heading, Aside.LIST))

    def _tidy_asides(self) -> list[SetAside]:
        found = [SetAside(*trim(self._original, *span), Aside.CONTENTS) for span in self._contents]
        for start, end, kind in self._asides:
            found += [SetAside(*span, kind) for span in without(self._text, start, end, self._contents)]
        return sorted(found)

    def _keep_everything(self) -> list[SetAside]:
        """With no policy text to be found, all but the title is the text, or else the title is."""
        text, end = self._original, self._opening.title_span[1]
        self._sheet = Sheet(text, self._sheet.levels, self._sheet.rows)
        end = end if text[end:].strip() and not is_scrap(text[end:]) else 0
        self._parts = [Part(end, len(text))]
        return [SetAside(*span, Aside.TITLE) for span in without(text, 0, end, [])]
