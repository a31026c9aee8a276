"""Handing units out: leases, skips, searches that go first, and the ranking that `modeling` publishes."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Choice, Scheme, Tree, scheme_of
from annotation.coding import finals, sample
from annotation.coding.models import (
    FIRST,
    ORDINARY_ROUND,
    Assignment,
    FinalAnswer,
    Item,
    Lease,
    Queue,
    Rank,
    Reason,
)
from annotation.coding.picking import Picker, has_room, to_do
from annotation.corpus.models import Unit
from policyhub.core import audit
from policyhub.core.database import chunks, insert_rows, lock, still_writing, writing
from policyhub.core.models import Membership, User
from policyhub.core.prepared import prepared

LEASE_TIME = timedelta(minutes=15)
RANKS_KEPT = 1500


class Ranked(NamedTuple):
    item_id: int
    suggested: Choice
    why: dict[str, Any] | None = None


def take(codebook: Codebook, annotator: User, count: int) -> list[Lease]:
    """Lease the next units, in order. Those already held come first, so a reload uses up nothing."""
    with still_writing():
        picker, now = Picker(_locked_queue(codebook)[0], codebook, annotator), timezone.now()
        expires_at = now + LEASE_TIME
        hand = _still_wanted(codebook, annotator, now, picker.has_assignments, bool(picker.assignment))[
            :count
        ]
        if due := [lease.pk for lease in hand if lease.expires_at < expires_at - LEASE_TIME / 10]:
            Lease.objects.filter(pk__in=due).update(expires_at=expires_at, lent=False)
        while len(hand) < count and (lease := picker.lease_next(expires_at)):
            hand.append(lease)
        return hand


@prepared
def _locked_queue(codebook: Codebook) -> QuerySet[Queue]:
    return Queue.objects.select_for_update().filter(pk=codebook)


@prepared
def _still_wanted(
    codebook: Codebook, annotator: User, now: datetime, has_assignments: bool, has_more: bool
) -> QuerySet[Lease]:
    """Units from the open queue are put by while a person has more assigned ones than they hold."""
    assigned = to_do(codebook, annotator).filter(item=OuterRef("item"))
    wanted = Q(reason=Reason.CHECK, item__is_check=True, item__state=Item.State.FINAL)
    if has_assignments:
        wanted |= Q(Exists(assigned.filter(round__number=OuterRef("round"))))
    if not has_more:
        wanted |= Q(has_room(annotator, now, "item"), round=ORDINARY_ROUND)
    held = leases_of(codebook, annotator).filter(wanted, ~Q(lent=True, expires_at__gt=now), skipped=False)
    if not has_assignments:
        return held.order_by("pk")
    is_put_by = Q(round=ORDINARY_ROUND) & ~Q(reason=Reason.CHECK)
    # An assigned unit that was held before keeps its old row, so the rows' order is not the text's.
    return held.alias(last=is_put_by, place=Subquery(assigned.values("place")[:1])).order_by(
        "last", F("place").asc(nulls_first=True), "pk"
    )


def leases_of(codebook: Codebook, annotator: User) -> QuerySet[Lease]:
    return Lease.objects.filter(annotator=annotator, item__codebook=codebook)


def asked_dimensions(scheme: Scheme, lease: Lease) -> list[Tree]:
    """Of a unit from the open queue, only those that need answers, if any do."""
    return needed_dimensions(scheme, lease) or scheme.trees


def needed_dimensions(scheme: Scheme, lease: Lease) -> list[Tree]:
    is_whole = len(scheme.trees) == 1 or lease.round != ORDINARY_ROUND
    if is_whole or not FinalAnswer.objects.filter(item=lease.item_id).exists():
        return scheme.trees
    waiting = finals.rederive(scheme, [lease.item_id])[lease.item_id].waiting
    return [tree for tree in scheme.trees if tree.dimension.pk in waiting]


def skip(codebook: Codebook, annotator: User, item_id: int) -> None:
    with writing():
        leases_of(codebook, annotator).filter(item=item_id).update(skipped=True, expires_at=timezone.now())


def skipped_by(codebook: Codebook, annotator: User) -> QuerySet[Lease]:
    """Those that the annotator could still answer."""
    assigned = Assignment.objects.filter(item=OuterRef("item"), annotator=annotator, done=False)
    skipped = leases_of(codebook, annotator).filter(skipped=True).exclude(reason=Reason.SEEN)
    return skipped.filter(Q(item__vacancies__gt=0) | Exists(assigned))


def restore_skipped(codebook: Codebook, annotator: User) -> None:
    """They come back as they were served, so that a sampled unit stays blind."""
    with writing():
        sample.hold_frontiers(codebook)
        skipped_by(codebook, annotator).update(skipped=False)


def put_down(codebook: Codebook, annotator: User) -> None:
    """Let others have the units that someone held when they left the page."""
    with writing():
        leases_of(codebook, annotator).filter(skipped=False, lent=False).update(expires_at=timezone.now())


def withhold(item: Item, user: User) -> None:
    """For someone who has seen a unit's answers: it is not served to them, and their answer is not blind."""
    with writing():
        lock(Queue, [item.codebook_id])
        barred = {"skipped": True, "reason": Reason.SEEN, "expires_at": timezone.now()}
        Lease.objects.update_or_create(item=item, annotator=user, defaults=barred)
        item.assignments.filter(annotator=user, done=False).delete()
        audit.record(item.codebook.project, user, audit.Action.UNSEALING, item.unit.number)
        finals.announce(item.codebook, finals.settle(scheme_of(item.codebook), [item.pk]))


def release_leases(membership: Membership, **signal: object) -> None:
    held = Lease.objects.filter(annotator=membership.user_id, item__codebook__project=membership.project_id)
    held.update(expires_at=timezone.now())


def waiting_from_searches(codebook: Codebook) -> QuerySet[Item]:
    return Item.objects.filter(codebook=codebook, vacancies__gt=0, sending__gt=FIRST)


def send(codebook: Codebook, units: QuerySet[Unit]) -> int:
    """Put those of these units that need answers ahead of the ranking. Returns how many there are."""
    waiting = Item.objects.of(codebook).filter(unit__in=units.values("pk"), vacancies__gt=0)
    item_ids = list(waiting.values_list("pk", flat=True))
    with writing():
        queue = Queue.objects.select_for_update().get(pk=codebook.pk)
        queue.sendings += 1
        queue.save(update_fields=["sendings"])
        for chunk in chunks(item_ids, 5000):
            Item.objects.filter(pk__in=chunk, sending=None).update(sending=queue.sendings)
    return len(item_ids)


def take_back_searches(codebook: Codebook) -> None:
    with writing():
        Item.objects.filter(codebook=codebook, sending__gt=FIRST).update(sending=None)
        Queue.objects.filter(pk=codebook.pk).update(sendings=0)


def publish_ranking(codebook: Codebook, ranked: Sequence[Ranked]) -> None:
    """Replace the ranking. The old one serves meanwhile; with none, units come in random order."""
    ranking = (Rank.objects.filter(codebook=codebook).aggregate(last=Max("ranking"))["last"] or 0) + 1
    rows = [{"place": place, **each._asdict()} for place, each in enumerate(ranked[:RANKS_KEPT])]
    for chunk in chunks(rows, 500):
        insert_rows(Rank, chunk, codebook_id=codebook.pk, ranking=ranking)
    with writing():
        Queue.objects.filter(pk=codebook.pk).update(ranking=ranking if rows else None)
        Rank.objects.filter(codebook=codebook).exclude(ranking=ranking).delete()
