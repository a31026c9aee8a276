"""Who is to answer what: opening and closing rounds, and changing the plan of work."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.codebooks.models import Codebook
from annotation.coding import items, plan, sample
from annotation.coding.models import (
    ORDINARY_ROUND,
    Answer,
    Assignment,
    FinalAnswer,
    Item,
    Lease,
    Queue,
    Reason,
    Round,
)
from policyhub.core import audit
from policyhub.core.database import insert_rows, lock, writing
from policyhub.core.models import Membership, User

Earlier = dict[str, tuple[list[int], int, bool]]  # by dimension: labels, revision, imported


class Task(NamedTuple):
    """An `Assignment` that is yet to be written."""

    item_id: int
    annotator_id: int
    place: int
    awaited: bool = False
    opens: int = 0
    earlier: Earlier | None = None


def open_round(codebook: Codebook, author: User, kind: str, tasks: Sequence[Task]) -> Round:
    with writing():
        queue = Queue.objects.select_for_update().get(pk=codebook.pk)
        queue.last_round += 1
        queue.save(update_fields=["last_round"])
        opened = codebook.rounds.create(number=queue.last_round, kind=kind, author=author)
        about = codebook.name, opened.number, opened.get_kind_display()
        audit.record(codebook.project, author, audit.Action.ROUND, *about)
        rows = [task._asdict() for task in tasks]
        insert_rows(Assignment, rows, round_id=opened.pk, codebook_id=codebook.pk)
        items.resettle(codebook, {task.item_id for task in tasks})
    return opened


def close_round(closed: Round) -> None:
    """Its answers stay, and what is left of it returns to the open queue."""
    with writing():
        _withdraw(closed.codebook, closed.assignments.all())
        Round.objects.filter(pk=closed.pk, closed_at=None).update(closed_at=timezone.now())


def _withdraw(codebook: Codebook, assignments: QuerySet[Assignment]) -> None:
    lock(Queue, [codebook.pk])
    undone = assignments.filter(done=False)
    item_ids = set(undone.values_list("item", flat=True))
    held = Lease.objects.filter(
        Exists(undone.filter(item=OuterRef("item"), annotator=OuterRef("annotator"))),
        round__gt=ORDINARY_ROUND,
    )
    # An answer that is on its way still counts, and a repeated one is still only a repeat.
    held.exclude(reason=Reason.REPEAT).update(round=ORDINARY_ROUND)
    undone.delete()
    items.resettle(codebook, item_ids)
    items.reuse_tests(codebook)


def release_member(membership: Membership, **signal: object) -> None:
    """Nothing may wait for someone who has left."""
    for codebook in Codebook.objects.filter(project=membership.project_id).visible():
        _withdraw(codebook, Assignment.objects.filter(codebook=codebook, annotator=membership.user_id))
        if plan.labellers(codebook).exclude(pk=membership.user_id).count() < 2:
            _want(
                codebook,
                Item.objects.of(codebook).filter(answers_wanted__gt=codebook.queue.per_unit),
                codebook.queue.per_unit,
            )


def change_plan(
    codebook: Codebook, *, per_unit: int, double_percent: int, majority: bool, also_labelled: bool = False
) -> None:
    """A higher `per_unit` holds for units with no final answer, unless `also_labelled`."""
    with writing():
        queue = Queue.objects.select_for_update().get(pk=codebook.pk)
        before = queue.per_unit, queue.majority
        queue.per_unit, queue.double_percent, queue.majority = per_unit, double_percent, majority
        queue.save()
        sample.hold_frontiers(codebook)
        counted, mine = Item.objects.of(codebook), {"item": OuterRef("pk")}

        touched = Q(Exists(Answer.objects.filter(**mine)))
        if not also_labelled:
            touched = (touched | Exists(Lease.objects.filter(**mine))) & Q(state=Item.State.OPEN)
        differing = touched & Q(answers_wanted__lt=per_unit)
        if per_unit < before[0] or not double_percent:
            differing |= Q(answers_wanted__gt=per_unit)
        _want(codebook, counted.filter(differing), per_unit)

        if majority != before[1]:
            by_majority = FinalAnswer.objects.filter(**mine, source=FinalAnswer.Source.MAJORITY)
            conflicts = counted.filter(Q(state=Item.State.DISPUTED) | Exists(by_majority))
            items.resettle(codebook, list(conflicts.values_list("pk", flat=True)))


def _want(codebook: Codebook, changed: QuerySet[Item], answers: int) -> None:
    item_ids = list(changed.values_list("pk", flat=True))
    changed.update(answers_wanted=answers)
    items.resettle(codebook, item_ids)
