"""Writing to a database that annotators are using at the same time."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from itertools import chain, groupby, islice
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction

from policyhub.core.prepared import prepared

T = TypeVar("T")

_writer = threading.RLock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. SQLite makes a waiting writer sleep and poll, so threads take turns by a lock."""
    with _writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


def still_writing() -> AbstractContextManager[None]:
    """`writing`, but within a transaction it is part of that one, which spares a savepoint."""
    return nullcontext() if connection.in_atomic_block else writing()


def lock(model: type[models.Model], ids: Sequence[int]) -> None:
    """Hold these rows until the transaction ends. On SQLite it holds the whole database already."""
    if connection.features.has_select_for_update:
        _locker(model)(ids)


@cache
def _locker(model: type[models.Model]) -> Callable[[Sequence[int]], object]:
    rows = model._default_manager.select_for_update().order_by("pk").values_list("pk")
    return prepared(lambda ids: rows.filter(pk__in=ids))


def chunks(values: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def plain_rows(values: models.QuerySet) -> Iterator[tuple]:
    """The rows of a `values_list` as the driver gives them, which is twice as quick for numbers and text."""
    compiler = values.query.get_compiler(connection=connection)
    return chain.from_iterable(compiler.execute_sql(chunked_fetch=True, chunk_size=5000))


def update_rows(model: type[models.Model], rows: dict[int, dict[str, Any]]) -> None:
    """Give each row, by id, its own values of the same fields. `bulk_update` is too slow for many."""
    if not rows:
        return
    fields = [field for field in model._meta.concrete_fields if field.attname in next(iter(rows.values()))]
    quote = connection.ops.quote_name
    assignments = ", ".join(f"{quote(str(field.column))} = %s" for field in fields)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {quote(model._meta.db_table)} SET {assignments} WHERE id = %s",
            [[*(_stored(field, row[field.attname]) for field in fields), pk] for pk, row in rows.items()],
        )


def _stored(field: models.Field, value: Any) -> Any:
    return json.dumps(value) if value is not None and isinstance(field, models.JSONField) else value


def insert_rows(model: type[models.Model], rows: Sequence[dict[str, Any]], **shared: Any) -> list[int]:
    """Insert plain rows and return their ids in order; several times faster than `bulk_create`.

    Rows have the same keys, and hold numbers, text and JSON values. `shared` values go into every
    row, and other fields get their defaults.
    """
    if not rows:
        return []
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    database = connections[DEFAULT_DB_ALIAS]  # `connection` would look it up at each use
    template, columns = model(**shared), {}
    for field in fields:
        if field.attname not in rows[0]:
            column = [field.get_db_prep_save(field.pre_save(template, True), database)] * len(rows)
        elif isinstance(field, models.JSONField):
            column = [_stored(field, row[field.attname]) for row in rows]
        else:
            column = [row[field.attname] for row in rows]
        # sqlite3 is slow to bind None and booleans.
        if isinstance(field, models.BooleanField) and database.vendor == "sqlite":
            column = list(map(int, column))
        if column.count(None) < len(rows):
            columns[database.ops.quote_name(str(field.column))] = column

    start = f"INTO {database.ops.quote_name(model._meta.db_table)} ({', '.join(columns)}) VALUES "
    marks, values = f"({', '.join(['%s'] * len(columns))})", zip(*columns.values(), strict=True)
    ids: list[int] = []
    with still_writing(), database.cursor() as cursor:
        if database.vendor == "sqlite":  # it has one writer, so the ids are consecutive
            # Each statement rewrites the table's counter. OR FAIL spares it a journal of its own.
            for size, same in groupby(chunks(values, 40), len):
                cursor.executemany(
                    f"INSERT OR FAIL {start}" + ", ".join([marks] * size),
                    [list(chain(*each)) for each in same],
                )
            (last,) = cursor.execute("SELECT last_insert_rowid()").fetchone()
            return list(range(last - len(rows) + 1, last + 1))
        for chunk in chunks(values, 500):
            cursor.execute(
                f"INSERT {start}{', '.join([marks] * len(chunk))} RETURNING id", list(chain(*chunk))
            )
            # Ids rise in the order of insertion, whatever order RETURNING gives them in.
            ids += sorted(row[0] for row in cursor.fetchall())
    return ids
