"""What is printed on the pages but is not the text: running lines, footnotes and contents."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from annotation.corpus.readers.pdf_columns import Page
from annotation.corpus.readers.pdf_rows import RAISED_DIGITS, Row
from annotation.corpus.readers.pdf_wording import is_finished, marker
from annotation.corpus.text import fold

EDGE = 0.17  # the share of a page's height, at its top and at its foot, in which running lines stand
DEPTH = 3  # the most lines of a header or a footer

_NUMBER = r"(?:\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))"
_DASHES = "-‐‒–—―−─━一·•・~|"
_PAGE_NUMBER = re.compile(
    rf"[{_DASHES}\[]{{1,3}}{_NUMBER}[{_DASHES}\]]{{1,3}}|(?!19\d\d|20\d\d){_NUMBER}|\d{{1,3}}/\d{{1,3}}"
    rf"|(?:page|p\.){_NUMBER}(?:(?:of|/)\d+)?|\d+of\d+|\d+\|page|页码?:?\d+(?:/\d+)?"
    r"|(?:共\d+页[,/]?)?第[\d一二三四五六七八九十]+(?:/\d+)?页(?:[,/(]?共\d+页\)?)?"
)
_PRINTED_BY_BROWSER = re.compile(r"https?://|file:/|^\d{1,4}[/.-]\d{1,2}[/.-]\d{1,4},?\D{0,2}\d{1,2}:\d\d")
_OPENS_A_PART = re.compile(r"(?:附件|附表|附录|表|annex|appendix|article|table).{0,4}$|第.{1,6}条|.*[。;]$")
_ORNAMENT = re.compile(r"[\s\ue000-\uf8ff\ufffd\u2500-\u25a0\u25c6\u25c7\u25cf\u2605\u2606\u2726-\u2767_—]+")
_NOTE_MARK = re.compile(rf"[(\[〔]?([{RAISED_DIGITS}]+|\d{{1,3}}|[①-⑳*†‡])")
_NOTE_CALL = re.compile(rf" ?[(\[〔]([{RAISED_DIGITS}]+)[)\]〕]|([{RAISED_DIGITS}]+|[①-⑳])")
_CONTENTS_CAPTION = re.compile(r"目录|目次|(?:tableof)?contents")
_PAGE_CITED = re.compile(r"([\s.…·⋯_-]*)[(（]?(\d{1,4}|\b[ivxIVX]{1,5})[)）]?$")


class _Edge(NamedTuple):
    """The rows that stand side by side near the top or the foot of a page."""

    page: Page
    rows: list[Row]
    distance: float  # from that edge of the page
    clearance: float  # from the next line inwards

    @property
    def text(self) -> str:
        return "\t".join(row.text for row in self.rows)

    @property
    def size(self) -> float:
        return max(row.size for row in self.rows)

    def likenesses(self) -> Iterator[tuple[str, int]]:
        """What it would share with its fellows on other pages: all of it, or all but the page's number."""
        text = "\t".join(map(fold, self.text[:300].split("\t")))
        yield text, 0
        for number in re.finditer(r"\d{1,6}", text):
            yield f"{text[: number.start()]}#{text[number.end() :]}", int(number[0]) - self.page.number
        parts = self.text.split("\t")
        for part in {parts[0], parts[-1]}:
            if part.isdecimal() and len(part) < 7:
                yield "#", int(part) - self.page.number


def take_running(pages: list[Page], body: float) -> list[str]:
    steps = [b.baseline - a.baseline for page in pages for a, b in pairwise(page.rows) if a.size == body]
    pitch = median([step for step in steps if body < step < 3 * body] or [1.5 * body])
    doomed = {row for page in pages for row in page.rows if _ORNAMENT.fullmatch(row.text)}
    for at_top in (True, False):
        edges = [_edges(page, at_top, doomed) for page in pages]
        repeated = _repeated([edge for own in edges for edge in own], len(pages), body, pitch)
        if at_top:
            repeated |= _above_the_text(edges, body, pitch)
        for own in edges:
            # Nothing is a running line that has text between it and the edge.
            for depth, edge in enumerate(own):
                inner = own[depth + 1 : depth + 2]
                is_beyond_running = any(id(other) in repeated for other in inner) and edge.size <= body
                if not (
                    id(edge) in repeated or is_beyond_running or _is_running_alone(edge, at_top, body, pitch)
                ):
                    break
                doomed.update(edge.rows)
    texts = []
    for page in pages:
        texts += page.stamps + [row.text.replace("\t", " ") for row in page.rows if row in doomed]
        page.rows = [row for row in page.rows if row not in doomed]
    return texts


def _edges(page: Page, at_top: bool, ignored: set[Row]) -> list[_Edge]:
    def distance(row: Row) -> float:
        return row.baseline if at_top else page.height - row.baseline

    lines: list[list[Row]] = []
    for row in sorted((row for row in page.rows if row not in ignored), key=distance):
        if lines and distance(row) - distance(lines[-1][0]) < 0.5 * row.size:
            lines[-1].append(row)
        else:
            lines.append([row])
    edges = []
    for line, inner in pairwise([*lines[: DEPTH + 1], []][: DEPTH + 1]):
        if distance(line[0]) > EDGE * page.height or any(row.cells for row in line):
            break
        clearance = (distance(inner[0]) if inner else page.height) - distance(line[0])
        edges.append(_Edge(page, sorted(line, key=lambda row: row.left), distance(line[0]), clearance))
    return edges


def _repeated(edges: list[_Edge], page_count: int, body: float, pitch: float) -> set[int]:
    """The ids of lines at a height where most pages repeat themselves, and so have no text of their own."""
    heights: list[list[_Edge]] = []
    for edge in sorted(edges, key=lambda edge: edge.distance):
        if not heights or edge.distance - heights[-1][0].distance > 3:
            heights.append([])
        heights[-1].append(edge)
    found: set[int] = set()
    for height in heights:
        alike = defaultdict(set)
        for edge in height:
            if not (_OPENS_A_PART.match(fold(edge.text)[:300]) and edge.size >= body):
                for likeness in edge.likenesses():
                    alike[likeness].add(id(edge))
        repeats = {member for group in alike.values() if len(group) > 1 for member in group}
        apart = {id(edge) for edge in height if edge.clearance > 1.25 * pitch or edge.size < 0.95 * body}
        if len(repeats) >= max(len(height) / 2, min(page_count / 3, 4)):
            if len(apart) > len(height) / 2:
                size = median(edge.size for edge in height if id(edge) in repeats)
                found |= repeats | {id(edge) for edge in height if abs(edge.size - size) < 1} & apart
            elif len(repeats) >= max(0.8 * page_count, 3):
                found |= repeats
    return found


def _above_the_text(edges: list[list[_Edge]], body: float, pitch: float) -> set[int]:
    """The ids of lines that stand higher than any page's text, as headers too few to repeat do."""
    tops = (edge.distance for own in edges for edge in own if edge.clearance <= 1.25 * pitch)
    top = min(tops, default=math.inf)
    above = [
        edge
        for edge in (own[0] for own in edges if own)
        if edge.distance < min(top - pitch, 0.1 * edge.page.height)
        and edge.clearance > 1.6 * pitch
        and edge.size <= body
        and not (edge.rows[0].style.bold or marker(edge.text) or is_finished(edge.text))
        and not _OPENS_A_PART.match(fold(edge.text)[:300])
    ]
    # On the first page alone, it may be the title.
    return set(map(id, above)) if any(edge.page.number > 1 for edge in above) else set()


def _is_running_alone(edge: _Edge, at_top: bool, body: float, pitch: float) -> bool:
    parts = edge.text.split("\t")
    is_apart = edge.clearance > 1.25 * pitch
    if _PAGE_NUMBER.fullmatch(fold(edge.text)):
        return not (edge.text.isalnum() and edge.size > 1.4 * body)  # as a chapter's number is printed
    share = edge.distance / edge.page.height
    is_small = edge.size < 0.95 * body
    if share < 0.05 and (is_small or is_apart) and _PRINTED_BY_BROWSER.search(fold(edge.text)):
        return True
    if is_apart and is_small and share < (0.075 if at_top else 0.055) and "〔" not in edge.text:
        return True
    numbers = [part for part in (parts[0], parts[-1]) if _PAGE_NUMBER.fullmatch(fold(part))]
    return (
        is_apart
        and share < 0.1
        and any(not n.isalnum() or "页" in n or n == str(edge.page.number) for n in numbers)
    )


def take_notes(pages: list[Page], body: float) -> list[list[Row]]:
    """Small type at the foot of a column, under a short rule or called for by a raised number."""
    notes: list[list[Row]] = []
    for page in pages:
        calls = {
            fold(call[1] or call[2])
            for row in page.rows
            for call in _NOTE_CALL.finditer(row.text)
            if call.start()
        }
        doomed: set[Row] = set()
        marks = set()
        for _column, group in groupby(page.rows, lambda row: row.column):
            for row in _notes_under(
                list(group),
                page,
                body,
                calls,
                may_run_on=bool(notes) and notes[-1][-1].page >= page.number - 1,
            ):
                if mark := _NOTE_MARK.match(row.text):
                    marks.add(fold(mark[1]))
                if not notes or (mark and fold(mark[1]) in calls):
                    notes.append([])
                notes[-1].append(row)
                doomed.add(row)
        page.rows = [row for row in page.rows if row not in doomed]
        for row in page.rows if marks else ():
            row.text = _without_calls(row.text, marks)
    return notes


def _without_calls(text: str, marks: set[str]) -> str:
    def replace(call: re.Match[str]) -> str:
        is_power = text[: call.start()].endswith(("km", " m", "0m"))
        return "" if call.start() and not is_power and fold(call[1] or call[2]) in marks else call[0]

    return _NOTE_CALL.sub(replace, text)


def _notes_under(rows: list[Row], page: Page, body: float, calls: set[str], may_run_on: bool) -> list[Row]:
    start = len(rows)
    while start and rows[start - 1].size < 0.93 * body and not rows[start - 1].cells:
        start -= 1
    if len(rows) - start > 80 or (not start and rows[0].baseline < page.height / 2):
        return []
    for index in range(start, len(rows)):
        row = rows[index]
        ceiling = max(rows[index - 1].baseline + 0.4 * body if index else 0, row.baseline - 4 * row.size)
        is_ruled_off = rows[-1].baseline > 0.75 * page.height and any(
            ceiling < rule.top < row.baseline
            and abs(rule.left - row.left) < 3 * row.size
            and 25 < rule.right - rule.left < 0.4 * page.width
            for rule in page.rules
        )
        mark = _NOTE_MARK.match(row.text)
        if (mark and fold(mark[1]) in calls) or (is_ruled_off and (mark or may_run_on)):
            return rows[index:]
    return []


def take_contents(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """The rows without their lists of contents, and the text of each list."""
    kept: list[Row] = []
    lists = []
    index = 0
    while index < len(rows):
        captioned = bool(_CONTENTS_CAPTION.fullmatch(fold(rows[index].text)))
        end, cited = _entries(rows, index + captioned, captioned)
        rises = sum(before <= after for before, after in pairwise(cited))
        # Tables of fees have leaders too, but their figures do not rise from the first pages.
        is_early = rows[index].page <= 5 + rows[-1].page // 10
        if (
            len(cited) >= 3 - captioned
            and rises >= 0.75 * (len(cited) - 1)
            and (captioned or (is_early and cited[0] <= rows[-1].page))
        ):
            lists.append("\n".join(row.text for row in rows[index:end]))
        else:
            end = index + 1 if captioned else max(end, index + 1)
            kept += rows[index:end]
        index = end
    return kept, lists


def _entries(rows: list[Row], start: int, captioned: bool) -> tuple[int, list[int]]:
    """Where the entries that begin at `start` end, and the pages that they cite."""
    end = start
    cited: list[int] = []
    for index in range(start, len(rows)):
        row = rows[index]
        found = _PAGE_CITED.search(row.text[-16:])
        is_at_margin = (
            not cited or abs(row.right - rows[end - 1].right) < 2 * row.size or row.page != rows[end - 1].page
        )
        if (
            found
            and is_at_margin
            and (len(found[1]) >= 3 or "…" in found[1] or (captioned and "\t" in found[1]))
        ):
            end = index + 1
            cited.append(int(found[2]) if found[2].isdecimal() else 0)
        # An entry may wrap, and a part's name may have no page.
        elif (
            index - end >= (3 if cited or captioned else 0)
            or row.text.endswith("。")
            or (cited and row.page != rows[end - 1].page and index > end)
        ):
            break
    return end, cited
