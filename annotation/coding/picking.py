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


class Pick(NamedTuple):
    item_id: int
    is_untouched: bool
    reason: str
    round: int = ORDINARY_ROUND
    suggested: Any = None
    why: Any = None


def has_room(annotator: User, item: str = "") -> Q:
    """Fewer other people hold the item, or are assigned to it, than it needs answers."""
    prefix = item and f"{item}__"
    others = Lease.objects.filter(
        ~Q(annotator=annotator),
        item=OuterRef(item or "pk"),
        round=ORDINARY_ROUND,
        expires_at__gt=timezone.now(),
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


class Picker:
    """In order: assigned units; those begun, recalled or sent; top-ups; the ranking; chance.

    Check units and the random sample take their turns in between. It works inside a transaction.
    """

    def __init__(self, queue: Queue, codebook: Codebook, annotator: User) -> None:
        self.queue, self.codebook, self.annotator = queue, codebook, annotator

    @cached_property
    def to_do(self) -> QuerySet[Assignment]:
        mine = Assignment.objects.filter(annotator=self.annotator, codebook=self.codebook, done=False)
        return mine.exclude(item__state=Item.State.RETIRED)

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
        self.queue.save(update_fields=["served", "double_credit"])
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
        return bool(self.queue.double_percent) and not Lease.objects.filter(item=pick.item_id).exists()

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
        item_ids = list(checks.unseen_by(self.codebook, self.annotator).values_list("pk", flat=True))
        return Pick(random.choice(item_ids), False, Reason.CHECK) if item_ids else None

    def _is_open_to_them(self, item: str = "") -> Q:
        held = Lease.objects.filter(item=OuterRef(item or "pk"), annotator=self.annotator)
        return Q(has_not_answered(self.annotator, item), ~Exists(held), has_room(self.annotator, item))

    def _first(self, items: QuerySet[Item]) -> Item | None:
        return items.filter(HAS_FREE_PLACE, self._is_open_to_them()).first()

    def _sent(self) -> Pick | None:
        sent = Item.objects.filter(HAS_FREE_PLACE, codebook=self.codebook, sending__isnull=False)
        if not sent.exists():  # the usual case, and far quicker to ask
            return None
        item = self._first(sent.filter(draw__ready=True).order_by("sending", "unit"))
        return Pick(item.pk, is_untouched(item), reason_for(item)) if item else None

    def _topping_up(self) -> Pick | None:
        if not self.queue.top_ups or not (waiting := sample.topping_up(self.codebook)).exists():
            return None
        item = waiting.filter(self._is_open_to_them()).first()
        return Pick(item.pk, is_untouched(item), Reason.SAMPLE) if item else None

    def _ranked(self) -> Pick | None:
        if self.queue.ranking is None:
            return None
        ranks = Rank.objects.filter(
            self._is_open_to_them("item"),
            codebook=self.codebook,
            ranking=self.queue.ranking,
            item__answers_wanted__lte=self.queue.per_unit,  # the part that is labelled twice stays blind
        )
        if (rank := ranks.select_related("item").order_by("place").first()) is None:
            return None
        return Pick(
            rank.item_id, is_untouched(rank.item), Reason.RANKING, suggested=rank.suggested, why=rank.why
        )

    def _at_random(self) -> Pick | None:
        item = self._first(sample.in_random_order(self.codebook))
        return Pick(item.pk, is_untouched(item), Reason.SAMPLE) if item else None
