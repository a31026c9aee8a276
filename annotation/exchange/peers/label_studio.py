"""Label Studio's JSON, and its flat forms: CSV, TSV and JSON-MIN. Choices and taxonomies are read."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from annotation.codebooks.paths import Path
from annotation.corpus.text import fold
from annotation.exchange.columns import DIMENSION, IGNORE, LABELS, METADATA, read_header
from annotation.exchange.lines import refuse_row
from annotation.exchange.options import Options
from annotation.exchange.peers.tasks import (
    Given,
    Record,
    Task,
    as_id,
    as_table,
    parsed,
    records_of,
    text_field,
)
from annotation.exchange.tables import Table, json_cell

FLAT_KEYS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
MAX_CHOICES = 100  # different values, of a column that may hold a question's answers


def wrote(keys: Collection[str], first: Sequence[Record]) -> bool:
    is_full = isinstance(first[0].get("data"), dict) and ("annotations" in keys or "completions" in keys)
    return is_full or all(key in keys for key in ("id", "annotator", "annotation_id", "lead_time"))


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
        tasks.append(
            Task(
                number,
                data,
                answers,
                "" if _is_set_aside("original_id", options) else json_cell(data.get("id")),
            )
        )
    table = as_table(tasks, text_field(tasks, options, shown))
    if shown and not any(each.labels for task in tasks for each in task.answers):
        table.problem = _("It has no choices or taxonomy. Spans and free text cannot be imported.")
    return table


def _is_set_aside(name: str, options: Options) -> bool:
    return any(fold(chosen) == name and role == IGNORE for chosen, role in options.columns.items())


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
    coder = as_id(coder.get("email") or coder.get("id") if isinstance(coder, dict) else coder)
    name = f"Label Studio {coder}".strip() if coder.isdecimal() or not coder else coder
    return Given(name, labels, json_cell(record.get("created_at")), json_cell(record.get("lead_time")))


def _read_flat(table: Table, options: Options) -> Table:
    """A row is an annotation, and nothing tells a question's column from the task's own data."""
    rows = sorted(records_of(table), key=lambda row: str(row[1].get("updated_at") or ""))
    own = [name for name in table.header if name and name not in FLAT_KEYS]
    text = text_field(
        [
            Task(n, {name: row.get(name) for name in own if _paths(parsed(row.get(name))) is None})
            for n, row in rows
        ],
        options,
    )
    own.remove(text)
    annotated = [row for _number, row in rows if json_cell(row.get("annotation_id"))]
    questions, doubtful = _question_columns(own, annotated, options) if annotated else ([], [])
    tasks: dict[str, Task] = {}
    for number, row in rows:
        data = {name: row.get(name) for name in (text, *own) if name not in questions}
        task = tasks.setdefault(json_cell(row.get("id")) or f"row {number}", Task(number, data))
        task.number = min(number, task.number)
        cells = {name: parsed(row.get(name)) for name in questions if json_cell(row.get(name)).strip()}
        if any(isinstance(cell, list | dict) and _paths(cell) is None for cell in cells.values()):
            raise refuse_row(number, _("its labels are spans, which cannot be imported."))
        if cells and json_cell(row.get("annotation_id")):  # an empty row may be a skip
            labels: dict[str, list[Path]] = {
                name: [(json_cell(cell),)] if (p := _paths(cell)) is None else p
                for name, cell in cells.items()
            }
            task.answers.append(_given(row, "annotator", labels))
    found = as_table(sorted(tasks.values(), key=lambda task: task.number), text)
    problem = _(
        "Say which columns hold the annotators' labels (--column NAME=labels), or that they are metadata: %s"
    ) % ", ".join(doubtful)
    # They show as left out, so that to choose metadata in the preview is a choice too.
    return replace(
        found, problem=problem if doubtful else "", roles=found.roles | dict.fromkeys(doubtful, IGNORE)
    )


def _question_columns(names: list[str], rows: list[Record], options: Options) -> tuple[list[str], list[str]]:
    """Those that hold answers; and those of which a person must say whether they do."""
    roles = {fold(name): role for name, role in options.columns.items()}
    chosen = [name for name in names if roles.get(fold(name)) in (LABELS, DIMENSION)]
    certain, likely = list[str](), list[str]()
    for name in (name for name in names if fold(name) not in roles):
        cells = [(json_cell(row.get("id")), json_cell(row.get(name)).strip()) for row in rows]
        values, results = [cell for _task, cell in cells if cell], [parsed(row.get(name)) for row in rows]
        if any(_paths(each) is not None for each in results):
            certain.append(name)
        elif values and not any(isinstance(each, list | dict) for each in results):
            repeats = len(set(values)) <= min(MAX_CHOICES, max(2, len(values) * 3 // 4))
            if repeats and read_header([name], {})[0].role in (LABELS, METADATA):
                differs_within_a_task = len(set(cells)) > len(dict(cells))
                (certain if differs_within_a_task else likely).append(name)
    if len(likely) == 1 and not (chosen or certain):
        return likely, []
    questions = [name for name in names if name in chosen + certain]
    return questions, [] if chosen else likely if likely or certain else names
