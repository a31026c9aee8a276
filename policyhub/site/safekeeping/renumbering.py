"""New ids for an archive's rows, in their old order, wherever an id is stored: JSON and addresses too."""

import uuid
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import Any

from django.db import connection
from django.http import QueryDict

from policyhub.core.database import writing
from policyhub.site.safekeeping.container import Model

LABEL, DIMENSION, UNIT = "codebooks.Label", "codebooks.Dimension", "corpus.Unit"
NONE = 0  # for an id whose row was deleted


class Block:
    """One table's ids. It takes them out of the database's sequence, as others go on adding rows."""

    def __init__(self, model: Model, old_ids: Iterable[int]) -> None:
        self.old = array("q", sorted(old_ids))
        self.first = _reserve(model._meta.db_table, len(self.old)) if self.old else 1

    def __getitem__(self, old: int) -> int:
        place = bisect_left(self.old, old)
        if place == len(self.old) or self.old[place] != old:
            raise KeyError(old)
        return self.first + place


def _reserve(table: str, count: int) -> int:
    with writing(), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s RETURNING seq", [table])
            last = count + max((seq for (seq,) in cursor.fetchall()), default=0)
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
        else:
            cursor.execute(f"LOCK TABLE {connection.ops.quote_name(table)} IN SHARE ROW EXCLUSIVE MODE")
            cursor.execute(
                "SELECT setval(it, nextval(it) + %s - 1) FROM pg_get_serial_sequence(%s, 'id') AS it",
                [count, table],
            )
            (last,) = cursor.fetchone()
    return int(last) - count + 1


Ids = dict[str, Any]  # by table: a `Block`, or a dictionary from old to new
Rule = Callable[[Ids, Any], Any]


def _id(table: str) -> Rule:
    def rule(ids: Ids, old: int) -> int:
        try:
            return int(ids[table][old])
        except KeyError:
            return NONE

    return rule


def _each(rule: Rule) -> Rule:
    return lambda ids, values: [value and rule(ids, value) for value in values]


def _keys(**rules: Rule) -> Rule:
    return lambda ids, record: (
        record | {name: rule(ids, record[name]) for name, rule in rules.items() if record.get(name)}
    )


def _by_dimension(rule: Rule = lambda ids, value: value) -> Rule:
    return lambda ids, record: {
        str(ids[DIMENSION][int(key)]): rule(ids, each) for key, each in record.items()
    }


def _difference(ids: Ids, difference: dict[str, Any]) -> Any:
    return _keys(id=_id(LABEL if difference["kind"] == "renamed" else DIMENSION))(ids, difference)


def _address(ids: Ids, written: str) -> str:
    """Of a report's view."""
    query = QueryDict(written, mutable=True)
    tables = {"codebook": "codebooks.Codebook", "run": "analytics.ThemeRun"}
    tables |= dict.fromkeys(["dimension", "across"], DIMENSION) | dict.fromkeys(
        ["label", "parent", "leave"], LABEL
    )
    for name in tables.keys() & query.keys():
        values = query.getlist(name)
        query.setlist(name, [str(_id(tables[name])(ids, int(it))) if it.isdecimal() else it for it in values])
    return query.urlencode()


def _answers_from(ids: Ids, old: int) -> int:
    """A bound, which need not be an answer of this project."""
    answers = ids["coding.Answer"]
    return int(answers.first + bisect_left(answers.old, old))


def _original(ids: Ids, path: str) -> str:
    stored = PurePosixPath(path)
    return f"{ids['core.Project'][int(stored.parts[0])]}/{stored.name}"


def _new_key(ids: Ids, old: str) -> uuid.UUID:
    """Its person may have the old one still, in the project that was archived."""
    return uuid.uuid4()


_labels, _units = _each(_id(LABEL)), _each(_id(UNIT))
_choice, _recipe = _by_dimension(_labels), _keys(penalised=_labels)
_served = {"suggested": _choice, "why": _keys(label=_id(LABEL))}

# For each column that is no foreign key, and yet holds ids. Empty values are left as they are.
RULES: dict[str, dict[str, Rule]] = {
    "corpus.Original": {"file": _original},
    "corpus.Edit": {"details": _keys(made=_units, replaced=_units)},
    LABEL: {"former_parents": _labels},
    "codebooks.Revision": {"details": _keys(batch=_id("corpus.Import"), differences=_each(_difference))},
    "coding.Item": {"asked_from": _answers_from},
    "coding.Assignment": {"earlier": _by_dimension(lambda ids, it: [_labels(ids, it[0]), *it[1:]])},
    "coding.Rank": _served,
    "coding.Lease": _served,
    "coding.Answer": {"labels": _choice, "suggested": _choice, "key": _new_key},
    "coding.Decision": {"labels": _choice},
    "coding.Flag": {"key": _new_key},
    "coding.FinalAnswer": {"labels": _labels},
    "review.Doubt": {"expected": _labels},
    "modeling.ModelVersion": {
        "label_ids": _labels,
        "data": _keys(unanswered=_each(_id(DIMENSION)), recipe=_recipe),
        "scores": _each(_keys(dimension=_id(DIMENSION))),
        "details": _by_dimension(_keys(labels=_each(_keys(id=_id(LABEL))))),
    },
    "modeling.Loop": {"recipe": _recipe},
    "modeling.RecipeRun": {"epochs": _by_dimension()},
    "modeling.Experiment": {"result": _keys(rows=_each(_keys(recipe=_recipe)))},
    "modeling.Simulation": {"result": _keys(curves=_by_dimension())},
    "analytics.ThemeRun": {
        "result": _keys(
            asked=_keys(query=_address),
            models=_each(_keys(themes=_each(_keys(typical=_units, units=_units)))),
        )
    },
    "analytics.Section": {"query": _address},
}
