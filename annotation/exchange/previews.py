"""What an import would give, worked out from the start of its first files. Nothing is stored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median
from typing import Any

from annotation.codebooks.paths import format_path, parse_cell
from annotation.corpus.description import shown_value
from annotation.corpus.models import Import
from annotation.corpus.pieces import pieces_of
from annotation.corpus.segmenter import Source
from annotation.exchange import batches, coders, stamps
from annotation.exchange.options import Options
from annotation.exchange.reading import Reading
from annotation.exchange.tables import is_table_name
from policyhub.core.errors import Refusal
from policyhub.core.models import Project

FILES = 5  # tables, and as many documents
DOCUMENT_MB = 5  # a larger one would hold the page up
ROWS = 2000
UNITS = 8
LONG_ROW = 1500  # characters


def of_file(name: str, data: bytes, options: Options, beside_documents: bool) -> tuple[Reading, str]:
    """How the start of a file is read, and what is wrong with it if that would stop the import."""
    reading = Reading(name, beside_documents)
    try:
        reading.read(data, options, limit=ROWS)
    except Refusal as refusal:
        return reading, str(refusal)
    return reading, ""


def of_import(batch: Import, options: Options) -> list[tuple[Reading, str]]:
    originals = list(batch.originals.exclude(file="").order_by("pk"))
    tables = [each for each in originals if is_table_name(each.name)]
    others = [each for each in originals if not is_table_name(each.name)]
    small = (
        each
        for each in others[:100]
        if each.file.size <= DOCUMENT_MB * 2**20 or each.name.lower().endswith(".txt")
    )
    return [
        of_file(original.name, batches.content_of(original), options, bool(others))
        for original in [*tables[:FILES], *islice(small, FILES)]
    ]


def labels_found(readings: Sequence[Reading]) -> list[tuple[str, int]]:
    """With their counts, in order of name, which puts a misspelling beside its label."""
    cells = Counter(cell for reading in readings for row in reading.rows for cell in row.labels.values())
    found: Counter[str] = Counter()
    for cell, count in cells.items():
        found.update(dict.fromkeys(map(format_path, parse_cell(cell) or []), count))
    return sorted(found.items())


def namesakes(project: Project, readings: Sequence[Reading]) -> list[str]:
    """Coders who have a member's name, in rows that bear no stamp of this project."""
    rows = (row for reading in readings for row in reading.rows if row.coder)
    names = {
        row.coder for row in rows if not stamps.read((row.about or {}).get(stamps.COLUMN, ""), project.pk)
    }
    return sorted(filter(coders.Roster(project).member, names)) if names else []


def has_whole_documents(readings: Sequence[Reading]) -> bool:
    """Whether a table's rows look like documents that were meant to be split."""
    rows = [row for each in readings if not each.is_document for row in each.rows if row.text]
    return (
        bool(rows)
        and median(len(row.text or "") for row in rows) > LONG_ROW
        and not any(row.labels for row in rows)
    )


def documents_found(readings: Sequence[Reading]) -> list[dict[str, str]]:
    return [
        {name: shown_value(name, value) for row in reading.rows for name, value in row.fields.items()}
        | {"file": reading.name, "problem": reading.problem}
        for reading in readings
        if reading.is_document or reading.problem
    ]


def first_units(readings: Sequence[Reading], options: Options) -> list[dict[str, Any]]:
    return list(islice(_units(readings, options), UNITS))


def _units(readings: Sequence[Reading], options: Options) -> Iterator[dict[str, Any]]:
    for row in (row for reading in readings if not reading.describes for row in reading.rows):
        shared = {"date": row.fields.get("date", ""), "labels": list(row.labels.values())}
        if row.text and (row.source or options.split):
            pieces = pieces_of(row.source or Source.of(row.text), options.method)
            yield from (
                {"text": each.text, "headings": each.headings, **shared} for each in pieces if not each.aside
            )
        else:
            yield {"text": row.text or row.key, "headings": row.headings, **shared}
