"""Which rows continue the one before: judged by margins, indents, spacing and type."""

from collections import Counter, defaultdict
from itertools import groupby, pairwise
from statistics import median_low

from annotation.corpus.readers.pdf_columns import Page
from annotation.corpus.readers.pdf_rows import Row
from annotation.corpus.readers.pdf_wording import has_open_bracket, is_chinese, is_finished, marker

ALIGNED = 0.75  # in ems; an opening bracket may be set half an em into the margin


def set_margins(pages: list[Page]) -> None:
    """Give each row its column's margins. A page with too little prose borrows them from its like."""
    columns = []
    alike: dict[tuple, list[Row]] = defaultdict(list)
    for page in pages:
        for column, group in groupby((row for row in page.rows if not row.cells), lambda row: row.column):
            rows = list(group)
            kind = (round(page.width), column)
            columns.append((page, rows, kind))
            alike[kind] += rows
            alike[*kind, page.number % 2] += rows
    usual = {kind: _margins(rows) for kind, rows in alike.items()}
    for page, rows, kind in columns:
        own, shared = _margins(rows), usual[*kind, page.number % 2] or usual[kind]
        if not shared or (
            not rows[0].column and shared[0] + shared[1] < 0.8 * page.width and not _wraps(rows)
        ):
            left = min(row.left for row in rows)
            right = max(row.right for row in rows)
            own = (left, right if rows[0].column else max(right, page.width - left - 3 * rows[0].size))
        elif not own or (own[1] - own[0] < 0.9 * (shared[1] - shared[0]) and not _wraps(rows)):
            own = shared
        elif 0 < own[0] - shared[0] < 3 * rows[0].size and abs(own[1] - shared[1]) < rows[0].size:
            own = (shared[0], own[1])  # every line on this page is indented
        for row in rows:
            row.margins = own


def _unfinished(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.right - row.left > 8 * row.size and not is_finished(row.text)]


def _margins(rows: list[Row]) -> tuple[float, float] | None:
    rights = sorted(row.right for row in _unfinished(rows))
    if len(rights) < 3:
        return None
    lefts = sorted(row.left for row in rows)
    return lefts[len(lefts) // 12], rights[-1 - len(rights) // 8]


def _wraps(rows: list[Row]) -> bool:
    """Whether the rows are prose, in however narrow a measure, and not a list of short entries."""
    margins = _margins(rows)
    full = [row for row in _unfinished(rows) if margins and abs(margins[1] - row.right) < 3 * row.size]
    punctuated = sum(any(sign in row.text for sign in "，。,.") and not marker(row.text) for row in full)
    return punctuated >= max(3, len(rows) / 5)


def _indent(row: Row) -> float:
    return (row.left - row.margins[0]) / row.size


def _room(row: Row, following: Row) -> float:
    """In ems, what would have been left of the line had the next row's first word been set on it."""
    return (row.margins[1] - row.right - following.first_word) / row.size


def _pitch(row: Row, following: Row) -> float | None:
    """None across columns and pages."""
    is_below = (row.page, row.column) == (
        following.page,
        following.column,
    ) and following.baseline > row.baseline
    return following.baseline - row.baseline if is_below else None


def _is_centred(row: Row) -> bool:
    return abs((row.left - row.margins[0]) - (row.margins[1] - row.right)) < 2.5 * row.size


class Habits:
    """How this document sets its paragraphs, learnt from the places that leave no doubt."""

    def __init__(self, rows: list[Row], body: float) -> None:
        self._body = body
        prose = [row for row in rows if not row.cells]
        sizes = Counter(row.size for row in prose)
        ends = Counter(row.size for row in prose if row.text.endswith(("。", ".")))
        self._prose_sizes = {size for size, count in ends.items() if count >= max(2, sizes[size] / 10)}
        pitches: dict[tuple[float, int], list[float]] = defaultdict(list)
        starts = []
        for row, following in pairwise(prose):
            if _room(row, following) > 2.5:
                starts.append((row, following))
            elif (
                not is_finished(row.text) and row.size == following.size and (pitch := _pitch(row, following))
            ):
                pitches[row.size, row.page].append(pitch)
                pitches[row.size, 0].append(pitch)
        self._pitches = {
            key: median_low(found) for key, found in pitches.items() if len(found) > 2 or not key[1]
        }
        self._starts = {(marker(row.text), round(_indent(row))) for _before, row in starts}
        starts = [(before, row) for before, row in starts if _indent(row) < 5 and not self.is_large(row)]
        indents = Counter(
            round(_indent(row)) for _before, row in starts if row.right > row.margins[1] - 3 * row.size
        )
        self._first_indent = max(indents, key=indents.__getitem__, default=None)
        spaced = [self._is_spaced(before, row, 1.12) for before, row in starts if _pitch(before, row)]
        self._is_spaced_apart = sum(spaced) > 0.6 * len(spaced)

    def is_large(self, row: Row) -> bool:
        return row.size >= 1.12 * self._body and row.size not in self._prose_sizes

    def paragraphs(self, rows: list[Row]) -> list[list[Row]]:
        found: list[list[Row]] = []
        for row in rows:
            if found and self._continues(found[-1], row):
                found[-1].append(row)
            else:
                found.append([row])
        return found

    def _is_spaced(self, row: Row, following: Row, factor: float) -> bool:
        usual = self._pitches.get((row.size, row.page)) or self._pitches.get((row.size, 0), 1.8 * row.size)
        return (_pitch(row, following) or 0) > factor * min(usual, 3 * row.size)

    def _continues(self, paragraph: list[Row], row: Row) -> bool:
        last = paragraph[-1]
        if last.cells or row.cells:
            return False
        finished, room = is_finished(last.text), _room(last, row)
        if abs(last.size - row.size) > 0.07 * last.size and (
            finished or room > 0.5 or (last.plain and row.plain) or self.is_large(last) or self.is_large(row)
        ):
            return False
        if self._continues_heading(paragraph, row):
            return True
        if self.is_large(last) and (last.style != row.style or marker(row.text)):
            return False
        if self._is_spaced(
            last, row, 1.12 if finished or marker(row.text) else 1.22 if self._is_spaced_apart else 1.5
        ) and not (
            row.text[0].islower()
            and not finished
            and not marker(row.text)
            and not self._is_spaced(last, row, 1.8)
        ):
            return False
        if not finished and not marker(row.text) and self._breaks_off(paragraph, row):
            return True
        if room > (0.45 if finished or marker(row.text) else 1.6) or (
            len(paragraph) == 1 and _indent(last) > 12
        ):
            return False
        return self._continues_full_row(paragraph, row, finished)

    def _continues_heading(self, paragraph: list[Row], row: Row) -> bool:
        """Titles and headings are broken where it suits their sense, short of the margin."""
        last, pitch = paragraph[-1], _pitch(paragraph[-1], row)
        if (
            not pitch
            or pitch > 2.3 * last.size
            or marker(row.text)
            or (is_finished(last.text) and last.text[-1] != ":")
        ):
            return False
        is_centred = (
            abs(last.left + last.right - row.left - row.right) < 3 * row.size
            and _is_centred(row)
            and max(_indent(last), _indent(row)) > 2.6
        )
        if is_centred and has_open_bracket("".join(above.text for above in paragraph[-4:])):
            return True
        if last.style[1:] != row.style[1:] and is_chinese(last.text) == is_chinese(row.text):
            return False
        if self.is_large(last):
            is_long = _room(last, row) * last.size < 0.2 * (last.margins[1] - last.margins[0])
            return is_centred or is_long or (last.size > 1.8 * self._body and not marker(paragraph[0].text))
        is_bold = last.style.bold and last.plain and row.plain
        return (
            is_centred
            and is_bold
            and last.right - last.left > 10 * last.size
            and not self._is_spaced(last, row, 1.15)
        )

    def _breaks_off(self, paragraph: list[Row], row: Row) -> bool:
        """Whether a sentence runs on, wherever the margin is: in a quotation, a box or beside a picture."""
        last = paragraph[-1]
        if last.right - last.left < 10 * last.size or abs(_indent(row) - _indent(last)) > 6:
            return False
        if not is_chinese(last.text):
            return row.text[0].islower() and "\t" not in last.text[8:]
        if _indent(row) > _indent(last) + ALIGNED or _indent(row) > 8:
            return False
        neighbours = [row, *paragraph[-2:-1]]
        is_justified = any(abs(other.right - last.right) < 0.6 * last.size for other in neighbours)
        return last.text[-1] in "，、" or (is_justified and any(sign in last.text for sign in "，。"))

    def _continues_full_row(self, paragraph: list[Row], row: Row, finished: bool) -> bool:
        last, kind = paragraph[-1], marker(row.text)
        shift = _indent(row) - _indent(last)
        is_first = len(paragraph) == 1
        is_usual_start = bool(kind) and (kind, round(_indent(row))) in self._starts
        changes_type = (
            last.plain and last.style[1:] != row.style[1:] and is_chinese(last.text) == is_chinese(row.text)
        )
        if shift > ALIGNED:
            hangs = abs(row.left - last.left - (last.hang - last.left)) < 0.3 * row.size
            return (
                is_first
                and shift < 9
                and not (kind and (finished or is_usual_start))
                and (
                    not finished
                    or (hangs and bool(marker(last.text)) and round(_indent(row)) != self._first_indent)
                )
            )
        if shift < -ALIGNED:
            if not is_first and (finished or kind):
                return False
            return shift > -5 and not (
                finished and (is_usual_start or (changes_type and row.plain and row.style.bold))
            )
        if (
            changes_type
            and (row.plain or last.style.bold)
            and (last.style.bold != row.style.bold)
            and (finished or is_first)
        ):
            return False
        if is_first and self._first_indent and round(_indent(row)) == self._first_indent:
            return not (
                finished or kind or (marker(last.text) and is_chinese(last.text) and "，" not in last.text)
            )
        if not finished:
            return not (is_usual_start and is_first and marker(last.text) == kind and "，" not in last.text)
        if kind:
            return (
                not is_usual_start
                and (bool(self._first_indent) or not _indent(row) > ALIGNED)
                and self._first_indent is not None
                and marker(paragraph[0].text) != kind
            )
        # Only the full line speaks for joining where neither an indent nor a space marks a new paragraph.
        is_marked = bool(self._first_indent) or (self._is_spaced_apart and _pitch(last, row) is not None)
        return is_marked or _indent(paragraph[0]) > _indent(row) + ALIGNED or last.text[-1] not in "。："
