"""A page's rows in reading order: from the top down, and column by column."""

from collections import Counter
from dataclasses import dataclass
from heapq import nlargest
from itertools import pairwise
from statistics import median

from annotation.corpus.readers.pdf_pages import Sheet
from annotation.corpus.readers.pdf_rows import Row, Run, bands, rows_of
from annotation.corpus.readers.pdf_shapes import Box
from annotation.corpus.readers.pdf_tables import take_tables
from annotation.corpus.readers.pdf_wording import marker

MIN_COLUMN = 9  # in ems
MIN_FULL_COLUMN = 10  # in rows
MAX_DIVISIONS = 3
MAX_WATERMARKS = 40

Place = tuple[float, float, float, float]  # a run without its glyphs


@dataclass
class Page:
    number: int
    width: float
    height: float
    rows: list[Row]
    stamps: list[str]
    rules: list[Box]
    pictured: float
    gutter: float | None  # where its second column starts
    watermarks: set[Place]


def lay_out(sheet: Sheet, before: list[Page]) -> Page:
    """A page that is partly empty may not show its columns or its watermark, but those `before` it do."""
    known = [page.gutter for page in before if page.gutter]
    watermarks = _watermarks(sheet.runs).union(*(page.watermarks for page in before))
    sheet.stamps += [run for run in sheet.runs if run[:4] in watermarks]
    sheet.runs = [run for run in sheet.runs if run[:4] not in watermarks]
    stamps = [rows_of([run])[0].text if _is_level(run) else run.text for run in sheet.stamps]
    tables = take_tables(sheet)
    if numbers := _line_numbers(sheet.runs):
        stamps.append(" ".join(run.text for run in numbers))
        taken = set(map(id, numbers))
        sheet.runs = [run for run in sheet.runs if id(run) not in taken]
    # A table takes its place in the order as one run with no glyphs.
    places = {id(run := Run(t[0].left, t[0].right, t[0].baseline, 1, [])): (run, t) for t in tables}
    rows = []
    for column, runs in _columns([*sheet.runs, *(run for run, _table in places.values())], (), known):
        blocks = [[row] for row in rows_of(run for run in runs if run.glyphs)]
        blocks += [places[id(run)][1] for run in runs if not run.glyphs]
        for block in sorted(blocks, key=lambda block: block[0].baseline):
            for row in block:
                row.page, row.column = sheet.number, column
            rows += block
    second = [row.left - 0.55 * row.size for row in rows if row.column[:1] == (1,)]
    gutter = min(second) if len(second) > MIN_FULL_COLUMN else None
    return Page(
        sheet.number, sheet.width, sheet.height, rows, stamps, sheet.rules, sheet.pictured, gutter, watermarks
    )


def _watermarks(runs: list[Run]) -> set[Place]:
    """Large type that is printed across other words, in whatever colour."""
    words = [run for run in runs if len(run.glyphs) > 3]
    return {
        mark[:4]
        for mark in nlargest(MAX_WATERMARKS, runs, key=lambda run: run.size)
        if any(
            mark.size > 1.6 * run.size
            and 0 < mark.baseline - run.baseline + 0.3 * run.size < 0.7 * mark.size
            and min(mark.right, run.right) - max(mark.left, run.left) > 1.5 * run.size
            for run in words
        )
    }


def _is_level(run: Run) -> bool:
    return run.left < run.right and abs(run.glyphs[0].baseline - run.glyphs[-1].baseline) < run.size


def _line_numbers(runs: list[Run]) -> list[Run]:
    """Figures in the left margin that count every line of prose, or every fifth."""
    words = [run for run in runs if len(run.glyphs) > 4 or not run.text.isdecimal()]
    edges = sorted(run.left for run in words if _is_prose(run))
    if len(edges) < 3:
        return []
    numbers = [run for run in runs if run.right < edges[len(edges) // 8] and len(run.glyphs) <= 4]
    numbers = sorted((run for run in numbers if run.text.isdecimal()), key=lambda run: run.baseline)
    steps = Counter(int(after.text) - int(before.text) for before, after in pairwise(numbers))
    step = 1 if steps[1] > steps[5] else 5
    if steps[step] < max(2, 0.7 * steps.total()):
        return []
    lines = bands(run for run in words if numbers[0].baseline - 2 < run.baseline < numbers[-1].baseline + 2)
    # Numbered paragraphs have fewer numbers than lines, and a table has several runs to a line.
    is_counted = len(lines) <= 1.15 * len(numbers) * step and sum(map(len, lines)) < 1.6 * len(lines)
    right = max(run.right for run in words)
    is_wrapped = sum(right - max(run.right for run in line) < 4 * line[0].size for line in lines) >= 3
    return numbers if is_counted and is_wrapped and len(lines) >= 6 else []


def _is_prose(run: Run) -> bool:
    return bool(run.glyphs) and run.right - run.left >= MIN_COLUMN * run.size


def _columns(
    runs: list[Run], column: tuple[int, ...], known: list[float]
) -> list[tuple[tuple[int, ...], list[Run]]]:
    if len(column) < MAX_DIVISIONS:
        for gutter in _gutters(runs) + (known if runs else []):
            zones = _zones(runs, gutter, gutter in known)
            if any(len(zone) == 2 for zone in zones):
                return [
                    part
                    for zone in zones
                    for side, inner in enumerate(zone)
                    for part in (
                        _columns(inner, (*column, side), []) if len(zone) == 2 else [(column, inner)]
                    )
                ]
    return [(column, runs)]


def _gutters(runs: list[Run]) -> list[float]:
    """Just left of where prose or its numbers start far from the margin. The least crossed come first."""
    prose = [run for run in runs if _is_prose(run)]
    margin = min((run.left for run in prose), default=0)
    starts = Counter(
        round(run.left - 0.55 * run.size)
        for run in runs
        if run.left - margin > MIN_COLUMN * run.size and (_is_prose(run) or marker(f"{run.text} "))
    )
    gutters = [gutter for gutter, _count in starts.most_common(6)]
    return sorted(gutters, key=lambda x: (sum(run.left < x < run.right for run in runs) // 3, x))


def _zones(runs: list[Run], gutter: float, is_known: bool) -> list[list[list[Run]]]:
    """From the top down: stretches that span the gutter, and pairs of columns."""
    zones: list[list[list[Run]]] = [[[]]]
    stretch: list[list[Run]] = []
    body = median(run.size for run in runs)
    for band in [*bands(runs), []]:
        if band and not _spans(band, gutter):
            if not stretch and _ends_a_title(zones[-1][0], band, body):
                zones[-1][0] += band
            else:
                stretch.append(band)
            continue
        if band and _heads_what_follows(stretch, band, gutter):
            band = stretch.pop() + band
        left = [run for line in stretch for run in line if run.left < gutter]
        right = [run for line in stretch for run in line if run.left >= gutter]
        if _are_columns(left, right, gutter) or (is_known and _wraps_at(left, gutter)):
            zones += [[left, right], [band]]
        else:
            zones[-1][0] += left + right + band
        stretch = []
    return zones


def _spans(band: list[Run], gutter: float) -> bool:
    """So does an entry in a list of contents, which has only its page on the far side."""
    beyond = [run for run in band if run.right > gutter]
    if len(band) > len(beyond) == 1 and beyond[0].left - gutter > MIN_COLUMN * beyond[0].size:
        return beyond[0].text.isdecimal()
    return any(run.left < gutter for run in beyond)


def _wraps_at(runs: list[Run], gutter: float) -> bool:
    return any(_is_prose(run) and gutter - run.right < 4 * run.size for run in runs)


def _ends_a_title(above: list[Run], band: list[Run], body: float) -> bool:
    return bool(above) and above[-1].size > 1.3 * body and all(run.size == above[-1].size for run in band)


def _heads_what_follows(stretch: list[list[Run]], band: list[Run], gutter: float) -> bool:
    """Whether a short line under the left column belongs to the full-width text below it."""
    if len(stretch) < 2 or any(run.left >= gutter for run in stretch[-1]):
        return False
    above, own, below = stretch[-2][0].baseline, stretch[-1][0].baseline, band[0].baseline
    return own - above > 1.1 * (below - own)


def _are_columns(left: list[Run], right: list[Run], gutter: float) -> bool:
    first = [run for run in left if _is_prose(run) and gutter - run.right < 7 * run.size]
    second = [run for run in right if _is_prose(run) and run.left - gutter < 4 * run.size]
    if len(first) < 2 or not second:
        return False
    beside = second[0].baseline <= first[-1].baseline + 1 and first[0].baseline <= second[-1].baseline + 1
    # In an unruled table, the long cells have short ones beside them.
    is_mostly_prose = sum(map(_is_prose, left + right)) > (_count_cells(left) + _count_cells(right)) / 3
    return beside and len(first) + len(second) > 3 and is_mostly_prose


def _count_cells(runs: list[Run]) -> int:
    """Justifying a narrow column makes a run of each word, and these count as one."""
    return sum(
        1
        + sum(
            after.left - run.right > 2 * run.size
            for run, after in pairwise(sorted(band, key=lambda run: run.left))
        )
        for band in bands(runs)
    )
