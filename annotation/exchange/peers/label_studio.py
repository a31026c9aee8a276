"""Label Studio's JSON, and its flat forms: CSV, TSV and JSON-MIN. Choices and taxonomies are read."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from annotation.codebooks.paths import Path
from annotation.corpus.text import fold
from annotation.exchange.columns import DIMENSION, LABELS, METADATA, read_header
from annotation.exchange.lines import refuse_row
from annotation.exchange.options import Options
from annotation.exchange.peers.tasks import Given, Record, Task, as_table, records_of, text_field
from annotation.exchange.tables import Table, json_cell

FLAT_KEYS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
MAX_CHOICES = 100  # different values, of a column that may hold a question's answers


def wrote(keys: Collection[str]) -> bool:
    is_full = "data" in keys and ("annotations" in keys or "completions" in keys)
    return is_full or all(key in keys for key in ("id", "annotator", "annotation_id"))


def read(table: Table, options: Options) -> Table:
    if "annotation_id" in table.header:
        return _read_flat(table, options)
    tasks, shown = [], ""
    for number, record in records_of(table):
        try:
            data, made = dict(record["data"]), record.get("annotations") or record.get("completions") or []
            made = [each for each in made if not (each.get("was_cancelled") or each.get("skipped"))]
            made.sort(key=lambda each: str(each.get("updated_at") or ""))
            answers = [_given(each, "completed_by", _questions(each["result"])) for each in made]
            shown = shown or next((str(one.get("to_name")) for each in made for one in each["result"]), "")
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise refuse_row(number, _("it is not a task as Label Studio exports it.")) from error
        tasks.append(Task(number, data, answers, json_cell(data.get("id"))))
    table = as_table(tasks, text_field(tasks, options, shown))
    if shown and not any(each.labels for task in tasks for each in task.answers):
        table.problem = _("It has no choices or taxonomy. Spans and free text cannot be imported.")
    return table


def _questions(results: list[Record]) -> dict[str, list[Path]]:
    """A choice about a span, which has a start, is no label of the text."""
    found: dict[str, list[Path]] = {}
    for result in results:
        if "start" not in (value := result.get("value") or {}) and (paths := _paths(value)) is not None:
            found.setdefault(str(result["from_name"]), []).extend(paths)
    return found


def _paths(value: Any) -> list[Path] | None:
    """None unless it is a result of choices or of a taxonomy."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    chosen = value.get("choices", value.get("taxonomy")) if isinstance(value, dict) else None
    if not isinstance(chosen, list):
        return None
    return [tuple(map(str, each)) if isinstance(each, list) else (str(each),) for each in chosen]


def _given(record: Record, who: str, labels: dict[str, list[Path]]) -> Given:
    coder = record.get(who)
    coder = json_cell(coder.get("email") or coder.get("id") if isinstance(coder, dict) else coder).strip()
    name = f"Label Studio {coder}".strip() if coder.isdecimal() or not coder else coder
    return Given(name, labels, json_cell(record.get("created_at")), json_cell(record.get("lead_time")))


def _read_flat(table: Table, options: Options) -> Table:
    """A row is an annotation, and nothing tells a question's column from the task's own data."""
    rows = sorted(records_of(table), key=lambda row: str(row[1].get("updated_at") or ""))
    own = [name for name in table.header if name not in FLAT_KEYS]
    text = text_field(
        [
            Task(n, {name: row.get(name) for name in own if _paths(_parsed(row.get(name))) is None})
            for n, row in rows
        ],
        options,
    )
    own.remove(text)
    questions, doubtful = _question_columns(own, [row for _number, row in rows], options)
    tasks: dict[str, Task] = {}
    for number, row in rows:
        data = {name: row.get(name) for name in (text, *own) if name not in questions}
        task = tasks.setdefault(json_cell(row.get("id")) or f"row {number}", Task(number, data))
        task.number = min(number, task.number)
        cells = {name: _parsed(row.get(name)) for name in questions if json_cell(row.get(name)).strip()}
        if cells:  # an empty row may be a skip
            labels: dict[str, list[Path]] = {
                name: [(json_cell(cell),)] if (p := _paths(cell)) is None else p
                for name, cell in cells.items()
            }
            task.answers.append(_given(row, "annotator", labels))
    found = as_table(sorted(tasks.values(), key=lambda task: task.number), text)
    problem = _("Say which columns hold the annotators' labels (--column NAME=labels): %s") % ", ".join(
        doubtful
    )
    return replace(found, problem=problem if doubtful else "")


def _parsed(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _question_columns(names: list[str], rows: list[Record], options: Options) -> tuple[list[str], list[str]]:
    """Those that hold answers; or else those among which a person must choose."""
    roles = {fold(name): role for name, role in options.columns.items()}
    free = [name for name in names if fold(name) not in roles]
    chosen = [name for name in names if roles.get(fold(name)) in (LABELS, DIMENSION)]
    nested = [name for name in free if any(_paths(_parsed(row.get(name))) is not None for row in rows)]
    chosen = chosen or [
        column.name for column in read_header(free, {}) if column.role == LABELS and not nested
    ]
    if chosen or nested:
        return [name for name in names if name in chosen + nested], []
    likely = []
    for name in free:
        values = [cell for row in rows if (cell := json_cell(row.get(name)).strip())]
        repeats = len(set(values)) <= min(MAX_CHOICES, max(2, len(values) * 3 // 4))
        if values and repeats and read_header([name], {})[0].role == METADATA:
            likely.append(name)
    return (likely, []) if len(likely) == 1 else ([], likely or free)
