"""A unit's metadata: its document's, overridden by its own."""

import re
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from annotation.corpus.models import STANDARD_FIELDS, Document, Unit
from policyhub.core.database import chunks, update_rows

# What to select from units, to hand to `merge`.
COLUMNS = (
    "document__key",
    *(f"document__{name}" for name in STANDARD_FIELDS[1:]),
    "document__fields",
    "fields",
)
YEAR = "year"
_YEAR = re.compile(r"[12][0-9]{3}")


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
    """One field's value by unit id, empty where it is missing."""
    if name == YEAR:
        years = {pk: date[:4] for pk, date in values_of(units, "date").items()}
        if not all(years.values()):  # a table may have a column of years beside a patchy one of dates
            written = _own_values(units.exclude(document__fields__isnull=True, fields__isnull=True), YEAR)
            years |= {
                pk: year for pk, year in written.items() if not years.get(pk, True) and _YEAR.fullmatch(year)
            }
        return years
    if name not in STANDARD_FIELDS:
        return _own_values(units, name)
    rows = units.values_list("pk", COLUMNS[STANDARD_FIELDS.index(name)], "fields")
    return {pk: own.get(name, shared) if own else shared for pk, shared, own in rows}


def _own_values(units: QuerySet[Unit], name: str) -> dict[int, str]:
    rows = units.values_list("pk", "document__fields", "fields")
    return {pk: ((shared or {}) | (own or {})).get(name, "") for pk, shared, own in rows}


def fill_in(missing: dict[int, dict[str, str]]) -> None:
    """Add fields, by unit id. Those of a whole document go to the document."""
    names = STANDARD_FIELDS[1:]
    for unit_ids in chunks(missing, 500):
        units = Unit.objects.filter(pk__in=unit_ids)
        passages = units.filter(is_whole=False).values_list("pk", "fields")
        update_rows(Unit, {pk: {"fields": (own or {}) | missing[pk]} for pk, own in passages})
        documents = {}
        for pk, document_id, *standard, own in units.filter(is_whole=True).values_list(
            "pk", "document", *COLUMNS[1:-1]
        ):
            values = dict(zip(names, standard, strict=True)) | (own or {}) | missing[pk]
            documents[document_id] = {name: values.pop(name) for name in names} | {"fields": values or None}
        update_rows(Document, documents)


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
