"""What the other tools' formats have in common: texts, each with its data and with answers by coders."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from annotation.codebooks.paths import Path, format_cell, format_path
from annotation.corpus.text import clean, fold
from annotation.exchange.columns import ANSWER, DIMENSION, LABELS, METADATA, read_header
from annotation.exchange.lines import Line, refuse_row
from annotation.exchange.options import Options
from annotation.exchange.tables import MAX_JSON_KEYS, Table, json_cell
from policyhub.core.errors import Refusal

NOT_METADATA = {"text", "document", "headings", LABELS, DIMENSION, ANSWER, "coder"}
Record = dict[str, Any]


@dataclass
class Given:
    coder: str
    labels: dict[str, list[Path]]  # by question
    time: str = ""
    seconds: str = ""


@dataclass
class Task:
    number: int  # of its row in the file
    data: Record
    answers: list[Given] = field(default_factory=list)
    key: str = ""  # an id that holds beyond the tool, if it has one


def records_of(table: Table) -> Iterator[tuple[int, Record]]:
    yield from table.records
    for number, cells in () if table.records else table.lines:
        if table.fixed_width and (len(cells) < len(table.header) or any(cells[len(table.header) :])):
            raise refuse_row(number, _("its cells do not match the header's. A separator may be astray."))
        yield number, {name: cell for name, cell in zip(table.header, cells, strict=False) if name}


def as_id(value: Any) -> str:
    """pandas saves a column of numbers that has a gap as 1.0, 2.0."""
    return re.sub(r"^(\d+)\.0+$", r"\1", json_cell(value).strip())


def parsed(cell: Any) -> Any:
    """In CSV, a list or an object is written as JSON."""
    if isinstance(cell, str) and cell.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def text_field(tasks: Sequence[Task], options: Options, hint: str = "") -> str:
    """The one that was chosen, or the hinted one; or that has a text's usual name; or the longest."""
    lengths = Counter[str]()
    for task in tasks:
        lengths.update({name: len(value) for name, value in task.data.items() if isinstance(value, str)})
    chosen = {fold(name) for name, role in options.columns.items() if role == "text"}
    usual = (column.name for column in read_header(list(lengths), {}) if column.role == "text")
    found = [*(name for name in lengths if fold(name) in chosen), hint, *usual, *dict(lengths.most_common(1))]
    if (name := next((name for name in found if name in lengths), None)) is None:
        raise Refusal(_("Its tasks have no text."))
    return name


def as_table(tasks: Sequence[Task], text: str) -> Table:
    """A row for each answer, and one for a task with none. Of one coder's answers, the last counts."""
    questions = list(dict.fromkeys(name for task in tasks for each in task.answers for name in each.labels))
    fields = [name for name in dict.fromkeys(name for task in tasks for name in task.data) if name != text]
    if len(fields) + len(questions) > MAX_JSON_KEYS:
        raise Refusal(_("the file has more than %d different keys.") % MAX_JSON_KEYS)
    header, roles = ["id", "coder", "answer_time", "answer_seconds"], {}
    for name in questions:
        header.append(f"{LABELS}:{name}" if fold(name) in map(fold, [*header, text]) else name)
        roles[header[-1]] = LABELS if len(questions) == 1 else DIMENSION
    header.append("text" if fold(text) in map(fold, header) else text)
    roles[header[-1]] = "text"
    for name in fields:  # a task's own `label` or `id` must not pass for the answer's
        header.append(f"original_{name}" if fold(name) in map(fold, header) else name)
        if read_header(header[-1:], {})[0].role in NOT_METADATA:
            roles[header[-1]] = METADATA
    keys, seen, lines = Counter(task.key for task in tasks), Counter[str](), list[Line]()
    has_own_keys = len(keys) == len(tasks) and "" not in keys
    for task in tasks:
        cells = [json_cell(task.data.get(name)) for name in (text, *fields)]
        # A tool numbers the same text differently in each project, so the text names its unit.
        seen[digest := f"t{hashlib.sha256(clean(cells[0]).encode()).hexdigest()[:12]}"] += 1
        key = task.key if has_own_keys else f"{digest}-{seen[digest]}"
        for each in {each.coder: each for each in task.answers}.values():
            labels = (format_cell(map(format_path, each.labels.get(name, ()))) for name in questions)
            lines.append((task.number, [key, each.coder, each.time, each.seconds, *labels, *cells]))
        if not task.answers:
            lines.append((task.number, [key, "", "", "", *[""] * len(questions), *cells]))
    return Table(header, iter(lines), roles=roles)
