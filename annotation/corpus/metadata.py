"""A unit's metadata: its document's, overridden by its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from annotation.corpus.description import follow_place
from annotation.corpus.models import DOCUMENT_FIELDS, EDITED, STANDARD_FIELDS, Document, Edit, Unit
from policyhub.core.database import chunks, insert_rows, update_rows
from policyhub.core.models import User

# What to select from units, to hand to `merge`.
COLUMNS = (
    "document__key",
    *(f"document__{name}" for name in DOCUMENT_FIELDS),
    "document__fields",
    "fields",
)


def merge(values: Sequence[Any]) -> dict[str, str]:
    """The non-empty fields, from the values of `COLUMNS`."""
    *standard, of_document, of_unit = values
    merged = dict(zip(STANDARD_FIELDS, standard, strict=True)) | (of_document or {}) | (of_unit or {})
    return {name: value for name, value in merged.items() if value}


def of_unit(unit: Unit) -> dict[str, str]:
    return of_document(unit.document, unit.fields)


def of_document(document: Document, overrides: dict[str, str] | None = None) -> dict[str, str]:
    standard = [document.key, *(getattr(document, name) for name in DOCUMENT_FIELDS)]
    return merge([*standard, document.fields, overrides])


def fill_in(missing: dict[int, dict[str, str]]) -> None:
    """Add fields, by unit id. Those of a whole document go to the document."""
    for unit_ids in chunks(missing, 500):
        units = Unit.objects.filter(pk__in=unit_ids)
        passages = units.filter(is_whole=False).values_list("pk", "fields")
        update_rows(Unit, {pk: {"fields": (own or {}) | missing[pk]} for pk, own in passages})
        wholes = units.filter(is_whole=True).values_list("pk", "document", *COLUMNS)
        update_rows(Document, {document: _columns(merge(old) | missing[pk]) for pk, document, *old in wholes})


def change(changes: Mapping[int, Mapping[str, str]], author: User | None) -> int:
    """Overwrite fields, by document id, and record the old values. Returns how many documents changed."""
    changed = 0
    for document_ids in chunks(changes, 500):
        rows, old_values = {}, {}
        for document in Document.objects.filter(pk__in=document_ids).defer("marks"):
            before, new = of_document(document), changes[document.pk]
            if document.sketch is not None:  # the place of a table's rows is not worked out
                new = follow_place(before, new)
            if old := {name: before.get(name, "") for name in new if before.get(name, "") != new[name]}:
                old_values[document.pk] = {"before": old}
            origins = (document.origins or {}) | dict.fromkeys(changes[document.pk], EDITED)
            rows[document.pk] = _columns(before | dict(new)) | {"origins": origins}
        update_rows(Document, rows)
        for document_id, number, old in _drop_overrides(document_ids, changes):
            old_values.setdefault(document_id, {}).setdefault("units", {})[number] = old
        edits = [{"document_id": pk, "details": details} for pk, details in old_values.items()]
        changed += len(insert_rows(Edit, edits, author=author, kind=Edit.Kind.METADATA))
    return changed


def _drop_overrides(
    document_ids: list[int], changes: Mapping[int, Mapping[str, str]]
) -> list[tuple[int, str, Any]]:
    """A value that is set for a document holds for each of its units."""
    dropped, rows = [], {}
    units = Unit.objects.filter(document__in=document_ids, fields__isnull=False)
    for pk, document_id, number, own in units.values_list("pk", "document", "number", "fields"):
        if own and (old := {name: own.pop(name) for name in changes[document_id] if name in own}):
            rows[pk] = {"fields": own or None}
            dropped.append((document_id, number, old))
    update_rows(Unit, rows)
    return dropped


def _columns(fields: dict[str, str]) -> dict[str, Any]:
    own = {name: value for name, value in fields.items() if value and name not in STANDARD_FIELDS}
    return {name: fields.get(name, "") for name in DOCUMENT_FIELDS} | {"fields": own or None}


def field_names(units: QuerySet[Unit]) -> list[str]:
    """The fields that these units have, the standard ones first."""
    documents = Document.objects.filter(
        batch__in=list(units.order_by().values_list("document__batch", flat=True).distinct())
    )
    names: dict[str, object] = {}
    for rows in documents, units:
        for own in rows.filter(fields__isnull=False).values_list("fields", flat=True).iterator():
            names.update(own or {})
    standard = zip(STANDARD_FIELDS, ("key", *DOCUMENT_FIELDS), strict=True)
    used = [name for name, column in standard if name in names or documents.exclude(**{column: ""}).exists()]
    return used + [name for name in names if name not in STANDARD_FIELDS]
