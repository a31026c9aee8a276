"""Which rows continue the one before: judged by margins, indents, spacing and type."""

from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median_low

from annotation.corpus.readers.pdf_rows import Row
from annotation.corpus.readers.pdf_wording import has_full_width, has_open_bracket, is_finished, marker

MAX_HEADING = 200
SPACED = 1.12  # times the usual distance between lines
ALIGNED = 0.75  # in ems; an opening bracket may be set half an em into the margin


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


def _is_set_right(row: Row) -> bool:
    return _indent(row) > min(12, 0.4 * (row.margins[1] - row.margins[0]) / row.size)


def _changes_type(row: Row, following: Row) -> bool:
    is_same_script = has_full_width(row.text) == has_full_width(following.text)
    return row.plain and is_same_script and row.style[1:] != following.style[1:]


class Habits:
    """How this document sets its paragraphs, learnt from the places that leave no doubt."""

    def __init__(self, rows: list[Row], body: float) -> None:
        self._body = body
        prose = [row for row in rows if not row.cells]
        self._is_bold_rare = sum(row.style.bold for row in prose) < len(prose) / 2
        sizes = Counter(row.size for row in prose)
        ends = Counter(row.size for row in prose if row.text.endswith(("。", ".")))
        self._prose_sizes = {size for size, count in ends.items() if count >= max(2, sizes[size] / 10)}

        pitches: dict[tuple[float, int], list[float]] = defaultdict(list)  # by size and page; 0 for all
        self._wraps: Counter[int] = Counter()  # by indent
        starts = []
        for row, following in pairwise(prose):
            if _room(row, following) > 2.5:
                starts.append((row, following))
            elif not is_finished(row.text) and row.size == following.size:
                self._wraps[round(_indent(following))] += 1
                if pitch := _pitch(row, following):
                    pitches[row.size, row.page].append(pitch)
                    pitches[row.size, 0].append(pitch)
        self._pitches = {key: median_low(own) for key, own in pitches.items() if len(own) > 2 or not key[1]}
        self._starts = Counter((marker(row.text), round(_indent(row))) for _before, row in starts)
        # Headings, which are short, may be set otherwise than paragraphs.
        starts = [(before, row) for before, row in starts if row.margins[1] - row.right < 5 * row.size]
        self._first_rows = Counter(round(_indent(row)) for _before, row in starts if _indent(row) < 6)
        spaced = [self._spacing(before, row) > SPACED for before, row in starts if _pitch(before, row)]
        self._is_spaced_apart = sum(spaced) > 0.6 * len(spaced)

    def is_large(self, row: Row) -> bool:
        return row.size >= 1.12 * self._body and row.size not in self._prose_sizes

    def heading_size(self, paragraph: list[Row], text: str) -> float:
        """0 unless the paragraph is short, and in larger or bolder type than the text."""
        size = max(paragraph[0].size, paragraph[0].capitals)
        if len(text) > MAX_HEADING or sum(map(str.isalpha, text)) < 2 or text.endswith("。"):
            return 0
        is_bold = self._is_bold_rare and all(row.plain and row.style.bold for row in paragraph)
        is_distinct = is_bold and size > 0.95 * self._body and not is_finished(text)
        return size if is_distinct or self.is_large(paragraph[0]) else 0

    def paragraphs(self, rows: list[Row]) -> list[list[Row]]:
        found: list[list[Row]] = []
        for row in rows:
            if found and self._continues(found[-1], row):
                found[-1].append(row)
            else:
                found.append([row])
        return found

    def _spacing(self, row: Row, following: Row) -> float:
        """As a multiple of the usual distance between the lines of a paragraph."""
        usual = self._pitches.get((row.size, row.page)) or self._pitches.get((row.size, 0), 1.8 * row.size)
        return (_pitch(row, following) or 0) / min(usual, 3 * row.size)

    def _continues(self, paragraph: list[Row], row: Row) -> bool:
        last = paragraph[-1]
        if last.cells or row.cells:
            return False
        is_numbered, is_lower = bool(marker(row.text)), row.text[0].islower()
        is_open = not is_numbered and not is_finished(last.text)
        room = _room(last, row)
        if abs(last.size - row.size) > 0.07 * last.size:
            is_one_sentence = is_open and room < 0.5 and not (last.plain and row.plain)
            if not is_one_sentence or self.is_large(last) or self.is_large(row):
                return False
        if not is_numbered and self._continues_heading(paragraph, row):
            return True
        if self.is_large(last) and (is_numbered or _changes_type(last, row)):
            return False
        widest = SPACED if not is_open else 1.8 if is_lower else 1.22 if self._is_spaced_apart else 1.5
        if self._spacing(last, row) > widest:
            return False
        if len(paragraph) == 1 and self._is_heading_over(last, row):
            return False
        if is_open and _breaks_off(paragraph, row):
            return True
        if room > (1.6 if is_open else 0.45) or (len(paragraph) == 1 and _is_set_right(last)):
            return False
        if is_lower and not is_numbered and not has_full_width(last.text):
            return True
        return self._continues_full_row(paragraph, row)

    def _is_heading_over(self, first: Row, row: Row) -> bool:
        """A numbered heading may fill its line, so that only the next line's type or indent ends it."""
        indent = round(_indent(row))
        is_start = indent > 0 and self._is_start_indent(indent) and abs(row.left - first.left) < row.size / 2
        is_other_type = has_full_width(first.text) and row.plain and _changes_type(first, row)
        return bool(marker(first.text)) and (is_start or is_other_type)

    def _is_start_indent(self, indent: int) -> bool:
        return self._first_rows[indent] > 2 * self._wraps[indent]

    def _continues_heading(self, paragraph: list[Row], row: Row) -> bool:
        """Titles and headings are broken where it suits their sense, short of the margin."""
        last, pitch = paragraph[-1], _pitch(paragraph[-1], row)
        if not pitch or pitch > 2.3 * last.size or is_finished(last.text.rstrip(":")):
            return False
        is_centred = (
            abs(last.left + last.right - row.left - row.right) < 3 * row.size
            and _is_centred(row)
            and max(_indent(last), _indent(row)) > 2.6
        )
        if is_centred and has_open_bracket("".join(above.text for above in paragraph[-4:])):
            return True
        if _changes_type(last, row):
            return False
        if self.is_large(last):
            is_long = _room(last, row) * last.size < 0.2 * (last.margins[1] - last.margins[0])
            return is_centred or is_long or (last.size > 1.8 * self._body and not marker(paragraph[0].text))
        is_bold = last.style.bold and last.plain and row.plain
        is_long = last.right - last.left > 10 * last.size
        return is_centred and is_bold and is_long and self._spacing(last, row) <= SPACED

    def _continues_full_row(self, paragraph: list[Row], row: Row) -> bool:
        """The row before reaches the margin, which the last row of a paragraph may do by chance."""
        last, kind, indent = paragraph[-1], marker(row.text), round(_indent(row))
        finished, is_first = is_finished(last.text), len(paragraph) == 1
        shift = _indent(row) - _indent(last)
        is_usual_start = bool(kind and self._starts[kind, indent])
        is_wrap_indent = self._wraps[indent] >= 3 and not self._first_rows[indent]
        is_start_indent = self._is_start_indent(indent)
        is_bold_edge = _changes_type(last, row) and (last.style.bold or (row.style.bold and row.plain))
        if shift > ALIGNED:
            if is_first and not (finished or kind) and _indent(last) < ALIGNED and _is_centred(row):
                return True
            if not is_first or shift > 9 or (kind and (finished or is_usual_start)):
                return False
            hangs = bool(marker(last.text)) and abs(row.left - last.hang) < 0.3 * row.size
            return not finished or is_wrap_indent or (hangs and not is_start_indent)
        if shift < -ALIGNED:
            is_heading = finished and (is_usual_start or (is_bold_edge and row.style.bold))
            return shift > -5 and not is_heading and (is_first or not (finished or kind))
        if is_bold_edge and last.style.bold != row.style.bold and (finished or is_first):
            return False
        if is_first and is_start_indent:
            return not (finished or kind or (marker(last.text) and "，" not in last.text))
        if not finished:
            is_next_item = is_usual_start and is_first and marker(last.text) == kind
            return not is_next_item or "，" in last.text
        if kind:
            return is_wrap_indent and not is_usual_start
        is_marked = is_wrap_indent or (self._is_spaced_apart and _pitch(last, row) is not None)
        return is_marked or _indent(paragraph[0]) > _indent(row) + ALIGNED or last.text[-1] not in "。："


def _breaks_off(paragraph: list[Row], row: Row) -> bool:
    """Whether a sentence runs on, wherever the margin is: in a quotation, a box or beside a picture."""
    last = paragraph[-1]
    if last.right - last.left < 10 * last.size or abs(_indent(row) - _indent(last)) > 6:
        return False
    if not has_full_width(last.text):
        return row.text[0].islower() and "\t" not in last.text[8:]
    if _indent(row) > min(_indent(last) + ALIGNED, 8):
        return False
    is_justified = any(abs(other.right - last.right) < 0.6 * last.size for other in (row, *paragraph[-2:-1]))
    return last.text[-1] in "，、" or (is_justified and any(sign in last.text for sign in "，。"))
