"""Which unit a person gets next. Each source of units is one indexed read."""

import random
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotation.codebooks.models import Codebook
from annotation.coding import checks, plan, sample
from annotation.coding.models import (
    FIRST,
    HAS_FREE_PLACE,
    ORDINARY_ROUND,
    TESTS,
    Answer,
    Assignment,
    Item,
    Lease,
    Queue,
    Rank,
    Reason,
)
from policyhub.core.models import User
from policyhub.core.prepared import first, prepared, updating


class Pick(NamedTuple):
    item_id: int
    is_untouched: bool
    reason: str
    round: int = ORDINARY_ROUND
    suggested: Any = None
    why: Any = None


def has_room(annotator: User, now: datetime, item: str = "") -> Q:
    """Fewer other people hold the item, or are assigned to it, than it needs answers."""
    prefix = item and f"{item}__"
    others = Lease.objects.filter(
        ~Q(annotator=annotator),
        item=OuterRef(item or "pk"),
        round=ORDINARY_ROUND,
        expires_at__gt=now,
    )
    taken = Subquery(others.values(count=Func("pk", function="COUNT"))) + F(f"{prefix}reserved")
    return Q(**{f"{prefix}vacancies__gt": taken})


def has_not_answered(annotator: User, item: str = "") -> Q:
    """Or not in a way that still counts."""
    theirs = Answer.objects.filter(item=OuterRef(item or "pk"), annotator=annotator).exclude(reason__in=TESTS)
    return Q(~Exists(theirs.filter(pk__gte=OuterRef(f"{item}__asked_from" if item else "asked_from"))))


def reason_for(item: Item) -> str:
    """For one that is neither assigned nor ranked."""
    if item.sending == FIRST:
        return Reason.SECOND if item.vacancies < item.answers_wanted else Reason.RECALL
    return Reason.SAMPLE if item.sending is None else Reason.SEARCH


def is_untouched(item: Item) -> bool:
    return item.state == Item.State.OPEN and item.answers_wanted == 1 and not item.asked_from


def to_do(codebook: Codebook, annotator: User) -> QuerySet[Assignment]:
    mine = Assignment.objects.filter(annotator=annotator, codebook=codebook, done=False)
    return mine.exclude(item__state=Item.State.RETIRED)


def _is_open_to(annotator: User, now: datetime, item: str = "") -> Q:
    held = Lease.objects.filter(item=OuterRef(item or "pk"), annotator=annotator)
    return Q(has_not_answered(annotator, item), ~Exists(held), has_room(annotator, now, item))


@prepared
def _first_sent(codebook: Codebook, annotator: User, now: datetime) -> QuerySet[Item]:
    sent = Item.objects.filter(HAS_FREE_PLACE, codebook=codebook, sending__isnull=False, draw__ready=True)
    return sent.filter(_is_open_to(annotator, now)).order_by("sending", "unit")[:1]


@prepared
def _first_top_up(codebook: Codebook, annotator: User, now: datetime) -> QuerySet[Item]:
    return sample.topping_up(codebook).filter(_is_open_to(annotator, now))[:1]


@prepared
def _first_rank(
    codebook: Codebook, annotator: User, now: datetime, ranking: int, per_unit: int
) -> QuerySet[Rank]:
    ranks = Rank.objects.filter(
        _is_open_to(annotator, now, "item"),
        codebook=codebook,
        ranking=ranking,
        item__answers_wanted__lte=per_unit,  # the part that is labelled twice stays blind
    )
    return ranks.order_by("place")[:1]


@prepared
def _first_by_chance(codebook: Codebook, annotator: User, now: datetime) -> QuerySet[Item]:
    return sample.in_random_order(codebook).filter(HAS_FREE_PLACE, _is_open_to(annotator, now))[:1]


@prepared
def _item(item_id: int) -> QuerySet[Item]:
    return Item.objects.filter(pk=item_id)


@prepared
def _any_lease(item_id: int) -> QuerySet[Lease, int]:
    return Lease.objects.filter(item=item_id).values_list("pk", flat=True)[:1]


@prepared
def _save_counters(codebook: Codebook, served: int, double_credit: float) -> QuerySet[Queue]:
    return updating(Queue.objects.filter(pk=codebook), served=served, double_credit=double_credit)


class Picker:
    """In order: assigned units; those begun, recalled or sent; top-ups; the ranking; chance.

    Check units and the random sample take their turns in between. It works inside a transaction.
    """

    def __init__(self, queue: Queue, codebook: Codebook, annotator: User) -> None:
        self.queue, self.codebook, self.annotator = queue, codebook, annotator

    @cached_property
    def to_do(self) -> QuerySet[Assignment]:
        return to_do(self.codebook, self.annotator)

    @cached_property
    def has_assignments(self) -> bool:
        return self.queue.last_round > ORDINARY_ROUND and self.to_do.exists()

    @cached_property
    def assignment(self) -> Assignment | None:
        """The first that is neither in hand nor skipped."""
        if not self.has_assignments:
            return None
        held = Lease.objects.filter(
            item=OuterRef("item"), annotator=self.annotator, round=OuterRef("round__number")
        )
        return self.to_do.filter(~Exists(held)).select_related("round", "item").order_by("place").first()

    def lease_next(self, expires_at: datetime) -> Lease | None:
        double = plan.is_double_due(self.queue, self.annotator)
        pick = self._assigned(self.assignment) if self.assignment else self._from_open_queue(double)
        if pick is None:
            return None
        if pick.is_untouched and self._is_first_serve(pick):
            plan.set_out(self.queue, pick.item_id, double and pick.reason != Reason.CALIBRATION)
        _save_counters(self.codebook, self.queue.served, self.queue.double_credit)
        fields = {
            "expires_at": expires_at,
            "reason": pick.reason,
            "round": pick.round,
            "skipped": False,
            "lent": False,
        }
        if pick.round == ORDINARY_ROUND:
            return Lease.objects.create(
                item_id=pick.item_id,
                annotator=self.annotator,
                suggested=pick.suggested,
                why=pick.why,
                **fields,
            )
        del self.assignment
        # They may hold it from the open queue. If it came with a suggestion, that stays on record.
        return Lease.objects.update_or_create(
            item_id=pick.item_id, annotator=self.annotator, defaults=fields
        )[0]

    def _is_first_serve(self, pick: Pick) -> bool:
        """A unit that others have skipped gets no second chance of being labelled twice."""
        if self.queue.per_unit > 1:
            return True
        return bool(self.queue.double_percent) and not _any_lease(pick.item_id)

    def _assigned(self, assignment: Assignment) -> Pick:
        item, round_ = assignment.item, assignment.round
        untouched = assignment.awaited and is_untouched(item)
        return self._check(assignment.opens) or Pick(item.pk, untouched, round_.kind, round_.number)

    def _from_open_queue(self, double: bool) -> Pick | None:
        pick = None
        if (self.queue.served + 1) % self.queue.sample_every:
            # The model picks hard units, on which agreement would say little about the corpus.
            pick = self._sent() or self._topping_up() or (None if double else self._ranked())
        pick = pick or self._at_random()
        if pick and (check := self._check(1)):
            return check
        self.queue.served += bool(pick)
        return pick

    def _check(self, units: int) -> Pick | None:
        """By chance, as many before these units as make one in `check_every`."""
        if not self.queue.check_every or random.random() * (units + self.queue.check_every - 1) >= units:
            return None
        item_ids = checks.unseen_by(self.codebook, self.annotator)
        return Pick(random.choice(item_ids), False, Reason.CHECK) if item_ids else None

    def _sent(self) -> Pick | None:
        item = first(_first_sent(self.codebook, self.annotator, timezone.now()))
        return Pick(item.pk, is_untouched(item), reason_for(item)) if item else None

    def _topping_up(self) -> Pick | None:
        item = (
            first(_first_top_up(self.codebook, self.annotator, timezone.now()))
            if self.queue.top_ups
            else None
        )
        return Pick(item.pk, is_untouched(item), Reason.SAMPLE) if item else None

    def _ranked(self) -> Pick | None:
        queue, now = self.queue, timezone.now()
        if queue.ranking is None:
            return None
        if not (
            rank := first(_first_rank(self.codebook, self.annotator, now, queue.ranking, queue.per_unit))
        ):
            return None
        [item] = _item(rank.item_id)
        return Pick(item.pk, is_untouched(item), Reason.RANKING, suggested=rank.suggested, why=rank.why)

    def _at_random(self) -> Pick | None:
        item = first(_first_by_chance(self.codebook, self.annotator, timezone.now()))
        return Pick(item.pk, is_untouched(item), Reason.SAMPLE) if item else None
