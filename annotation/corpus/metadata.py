"""A unit's metadata: its document's, overridden by its own."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from annotation.corpus.models import STANDARD_FIELDS, Document, Unit

# What to select from units, to hand to `merge`.
COLUMNS = (
    "document__key",
    *(f"document__{name}" for name in STANDARD_FIELDS[1:]),
    "document__fields",
    "fields",
)
YEAR = "year"


def merge(values: Sequence[Any]) -> dict[str, str]:
    """The non-empty fields, from the values of `COLUMNS`."""
    *standard, of_document, of_unit = values
    merged = dict(zip(STANDARD_FIELDS, standard, strict=True)) | (of_document or {}) | (of_unit or {})
    return {name: value for name, value in merged.items() if value}


def of_unit(unit: Unit) -> dict[str, str]:
    document = unit.document
    standard = [document.key, *(getattr(document, name) for name in STANDARD_FIELDS[1:])]
    return merge([*standard, document.fields, unit.fields])


def values_of(units: QuerySet[Unit], name: str) -> dict[int, str]:
    """One field's value by unit id, empty where it is missing. `year` is the year of `date`."""
    field = "date" if name == YEAR else name
    if field in STANDARD_FIELDS:
        rows = units.values_list("pk", COLUMNS[STANDARD_FIELDS.index(field)], "fields")
        values = {pk: own.get(field, shared) if own else shared for pk, shared, own in rows}
    else:
        rows = units.values_list("pk", "document__fields", "fields")
        values = {pk: ((shared or {}) | (own or {})).get(field, "") for pk, shared, own in rows}
    return {pk: date[:4] for pk, date in values.items()} if name == YEAR else values


def field_names(units: QuerySet[Unit]) -> list[str]:
    """The fields that these units have, the standard ones first."""
    documents = Document.objects.filter(batch__in=units.values("document__batch").distinct())
    names: dict[str, object] = {}
    for rows in documents, units:
        for own in rows.filter(fields__isnull=False).values_list("fields", flat=True).iterator():
            names.update(own or {})
    standard = zip(STANDARD_FIELDS, ("key", *STANDARD_FIELDS[1:]), strict=True)
    used = [name for name, column in standard if name in names or documents.exclude(**{column: ""}).exists()]
    return used + [name for name in names if name not in STANDARD_FIELDS]
