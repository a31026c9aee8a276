"""The text around a unit, for the person who labels it. It never holds labels."""

from typing import Any

from django.db.models import Q
from django.db.models.functions import Left

from annotation.corpus.models import Unit, UnitQuerySet
from annotation.corpus.segmenter import Aside

STRETCH = 120  # units of a document at a time
PART_LENGTH = 10_000  # characters of each
# What was around the document in its file, and is none of its text.
FURNITURE = (Aside.NAVIGATION, Aside.RUNNING, Aside.DATABASE, Aside.FIELDS, Aside.UNREAD)


def _parts(unit: Unit) -> UnitQuerySet:
    parts = Unit.objects.standing().filter(document=unit.document_id, is_passage=True)
    return parts.exclude(aside__in=FURNITURE).order_by("start", "pk")


def _before(unit: Unit) -> Q:
    return Q(start__lt=unit.start) | Q(start=unit.start, pk__lt=unit.pk)


def _shown(parts: UnitQuerySet, unit: Unit) -> list[dict[str, Any]]:
    return [
        {
            "headings": headings or [],
            "text": text[:PART_LENGTH] + "…" * (len(text) > PART_LENGTH),
            "is_aside": bool(aside),
            "is_here": pk == unit.pk,
        }
        for pk, headings, aside, text in parts.values_list(
            "pk", "headings", "aside", Left("text", PART_LENGTH + 1)
        )
    ]


def place(unit: Unit) -> tuple[int, int] | None:
    """Which of its document's units it is, and of how many."""
    passages = _parts(unit).filter(aside="")
    return None if unit.is_whole else (passages.filter(_before(unit)).count() + 1, passages.count())


def neighbours(unit: Unit) -> dict[str, Any]:
    others = _parts(unit).filter(aside="").exclude(pk=unit.pk)
    sides = {"before": others.filter(_before(unit)).reverse(), "after": others.exclude(_before(unit))}
    return {side: next(iter(_shown(parts[:1], unit)), None) for side, parts in sides.items()}


def stretch(unit: Unit, first: int | None) -> dict[str, Any]:
    """A run of its document's parts from the `first` on; by default, with the unit in the middle."""
    parts = _parts(unit)
    total = parts.count()
    if first is None:
        first = max(0, min(parts.filter(_before(unit)).count() - STRETCH // 2, total - STRETCH))
    return {
        "parts": _shown(parts[first : first + STRETCH], unit),
        "earlier": max(0, first - STRETCH) if first else None,
        "later": first + STRETCH if first + STRETCH < total else None,
    }
