"""Likely mistakes: final answers that `modeling` disputes, for a reviewer to confirm or correct."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from annotation.codebooks.models import Codebook
from annotation.coding import sample
from annotation.coding.models import FinalAnswer, Queue
from annotation.review.models import Doubt
from policyhub.core.database import chunks, insert_rows, lock, writing

KEPT = 500


class Disputed(NamedTuple):
    strength: float
    final_id: int
    expected: list[int]


def _open_to_doubt(codebook: Codebook) -> QuerySet[FinalAnswer]:
    """Correcting the random sample where the model disagrees, and nowhere else, would flatter its scores."""
    items = sample.outsiders(codebook).filter(pk=OuterRef("item"), is_check=False, vacancies=0)
    reviewed = [FinalAnswer.Source.REVIEWER, FinalAnswer.Source.MIXED]
    return FinalAnswer.objects.filter(Exists(items)).exclude(source__in=reviewed)


def publish(codebook: Codebook, disputed: Iterable[Disputed]) -> None:
    """Replace the list with the strongest of these."""
    kept: list[Disputed] = []
    for chunk in chunks(sorted(disputed, reverse=True), KEPT):
        if len(kept) < KEPT:
            finals = _open_to_doubt(codebook).filter(pk__in=[each.final_id for each in chunk])
            wanted = set(finals.values_list("pk", flat=True))
            kept += [each for each in chunk if each.final_id in wanted]
    with writing():
        lock(Queue, [codebook.pk])
        finals = FinalAnswer.objects.filter(pk__in=[each.final_id for each in kept[:KEPT]])
        unchanged = set(finals.values_list("pk", flat=True))
        Doubt.objects.filter(codebook=codebook).delete()
        rows = [each._asdict() for each in kept if each.final_id in unchanged]
        insert_rows(Doubt, rows, codebook_id=codebook.pk)


def waiting(codebook: Codebook) -> QuerySet[Doubt]:
    """The strongest first. The random sample may have grown over some since they were published."""
    is_open = Exists(_open_to_doubt(codebook).filter(pk=OuterRef("final")))
    return Doubt.objects.filter(is_open, codebook=codebook).order_by("-strength", "pk")
