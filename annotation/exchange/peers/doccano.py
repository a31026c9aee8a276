"""doccano's JSON Lines, JSON and CSV of a text classification. It writes a file for each coder."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from django.utils.translation import gettext as _

from annotation.codebooks.paths import Path
from annotation.exchange.columns import Column
from annotation.exchange.lines import refuse_row
from annotation.exchange.peers.tasks import Given, Record, Task, as_id, as_table, parsed, records_of
from annotation.exchange.tables import Table, json_cell

KEYS = ("id", "text", "data", "label", "Comments")
SHARED_FILE = "all"  # of a project in which all work on the same labels


def wrote(columns: Sequence[Column], first: Sequence[Record]) -> bool:
    """A sheet made by hand can have the same columns, but has other ids, or writes labels our way."""
    names, texts = {each.name for each in columns}, {each.name for each in columns if each.role == "text"}
    has_keys = {"text", "Comments"} <= names or ("data" in names and texts <= {"data"})
    if not (has_keys and {"id", "label"} <= names):
        return False
    typed = (cell for record in first if isinstance(cell := record.get("label"), str))
    return all(as_id(each.get("id")).isdecimal() for each in first) and not any(
        "|" in cell or " > " in cell for cell in typed
    )


def read(name: str, table: Table) -> Table:
    stem = re.sub(r"(?i)(\.\w+)(\.gz)?$", "", PurePath(name).name)
    coder, tasks = "" if stem == SHARED_FILE else stem, []
    for number, record in records_of(table):
        data = {key: value for key, value in record.items() if key not in ("id", "label", "Comments")}
        for key, value in list(data.items()):
            if isinstance(value, dict):
                data = value | {other: own for other, own in data.items() if other != key}
        labels = parsed(record.get("label")) or []
        labels = labels if isinstance(labels, list) else json_cell(labels).split("#")
        if any(isinstance(each, list | dict) for each in labels):
            raise refuse_row(number, _("its labels are spans, which cannot be imported."))
        paths: list[Path] = [(label,) for each in labels if (label := json_cell(each).strip())]
        tasks.append(Task(number, data, [Given(coder, {"label": paths})] if paths else []))
    return as_table(tasks, "text" if "text" in table.header else "data")
