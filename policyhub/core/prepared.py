"""Queries compiled once. Django takes far longer to build a small query than the database to run it."""

from collections.abc import Callable, Sequence
from functools import wraps
from itertools import islice, starmap
from numbers import Integral
from typing import Any, NamedTuple, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.query import FlatValuesListIterable, ModelIterable, ValuesListIterable
from django.db.models.sql import DeleteQuery, UpdateQuery
from django.utils.dateparse import parse_datetime

P = ParamSpec("P")
Row = TypeVar("Row")

FEW = 3  # ids in a list. A longer one is worth a query of its own


class _Place(NamedTuple):
    number: int
    field: models.Field


class _Slot(models.Expression):
    """Stands in a query for one of the values of each run, or for a list of them."""

    def __init__(self, *places: _Place) -> None:
        super().__init__(places[0].field)
        self.places = places

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return f"({', '.join(['%s'] * len(self.places))})", list(self.places)


class _Statement:
    def __init__(self, rows: models.QuerySet, database: Any) -> None:
        self._compiler = compiler = rows.query.get_compiler(connection=database)
        self._sql, self._parameters = compiler.as_sql()
        self._kind, query = rows._iterable_class, rows.query
        self._is_change = isinstance(query, UpdateQuery | DeleteQuery)
        is_plain = self._kind is ModelIterable and not (query.select_related or query.annotation_select)
        if not is_plain and self._kind not in (ValuesListIterable, FlatValuesListIterable):
            raise TypeError("A prepared query gives plain models, or a `values_list`.")
        if any(parse_datetime(str(each)) for each in self._parameters):
            raise TypeError("A prepared query takes the time as an argument.")
        columns = [column for column, _sql, _alias in compiler.select or ()]
        self._converters, self._model = compiler.get_converters(columns), rows.model
        self._names = [each.target.attname for each in columns] if self._kind is ModelIterable else []

    def run(self, values: list[Any], database: Any) -> list[Any]:
        parameters = [
            each.field.get_db_prep_value(values[each.number], database) if type(each) is _Place else each
            for each in self._parameters
        ]
        with database.cursor() as cursor:
            cursor.execute(self._sql, parameters)
            rows = [] if self._is_change else cursor.fetchall()
        if self._converters:
            rows = list(map(tuple, self._compiler.apply_converters(rows, self._converters)))
        if self._kind is ModelIterable:
            return [self._model.from_db(DEFAULT_DB_ALIAS, self._names, row) for row in rows]
        return [row[0] for row in rows] if self._kind is FlatValuesListIterable else list(rows)


def prepared(build: Callable[P, "models.QuerySet[Any, Row]"]) -> Callable[P, list[Row]]:
    """For a function from positional arguments to models or a `values_list`. It then gives the rows.

    It runs once for each shape of its arguments, so it must read nothing else that changes. It can branch on
    None and booleans; other values, and rows, can only be put into the query.
    """
    statements: dict[tuple, _Statement] = {}

    @wraps(build)
    def run(*arguments: P.args, **named: P.kwargs) -> list[Row]:
        if named:
            raise TypeError("A prepared query takes its arguments by position.")
        database, values, shape = connections[DEFAULT_DB_ALIAS], list[Any](), list[Any]()
        for each in arguments:
            if each is None or isinstance(each, bool):
                shape.append(each)
            elif isinstance(each, list | tuple):
                if not 0 < len(each) <= FEW:
                    return list(build(*arguments, **named))
                shape.append((len(each),))
                values += each
            else:
                shape.append(type(each))
                values.append(each.pk if isinstance(each, models.Model) else each)
        if (statement := statements.get(key := (database.vendor, *shape))) is None:
            rows = build(*_slots(shape, values), **named)
            statement = statements[key] = _Statement(rows, database)
        return statement.run(values, database)

    return run


def _slots(shape: Sequence[Any], values: list[Any]) -> list[Any]:
    fields = (
        models.BigIntegerField() if isinstance(it, Integral) else models.Value(it).output_field
        for it in values
    )
    places = starmap(_Place, enumerate(fields))
    sizes = (1 if isinstance(each, type) else each[0] if isinstance(each, tuple) else 0 for each in shape)
    return [_Slot(*islice(places, size)) if size else each for each, size in zip(shape, sizes, strict=True)]


def updating(rows: "models.QuerySet[Any, Row]", **values: Any) -> "models.QuerySet[Any, Row]":
    """For a prepared function with no list among its arguments, in place of `rows.update`."""
    rows.query = query = rows.query.chain(UpdateQuery)
    query.add_update_values(values)  # type: ignore[attr-defined]
    return rows


def deleting(rows: "models.QuerySet[Any, Row]") -> "models.QuerySet[Any, Row]":
    """Likewise in place of `rows.delete`, for rows on which nothing hangs."""
    rows.query = rows.query.chain(DeleteQuery)
    return rows


def first(rows: list[Row]) -> Row | None:
    return rows[0] if rows else None
