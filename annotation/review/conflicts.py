"""The reviewers' queues: flagged units, then disputed ones; and when those are done, likely mistakes."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from annotation.codebooks.models import Codebook
from annotation.coding.models import Flag, Item, Queue
from annotation.review import doubts
from annotation.review.models import Claim, Doubt
from policyhub.core.database import lock, writing
from policyhub.core.models import User

CLAIM_TIME = timedelta(minutes=5)


def open_flags() -> QuerySet[Flag]:
    return Flag.objects.filter(closed_at=None)


def flagged(codebook: Codebook) -> QuerySet[Item]:
    return Item.objects.of(codebook).filter(pk__in=open_flags().values("item"))


def disputed(codebook: Codebook) -> QuerySet[Item]:
    return Item.objects.filter(codebook=codebook, state=Item.State.DISPUTED, draw__ready=True)


def take_next(
    codebook: Codebook, reviewer: User, after: Item | None = None, doubt_below: float | None = None
) -> Item | None:
    """In the order of the random keys, which puts the random sample first. Past the end, it starts again.

    `after` is the unit last seen, so that skipped ones do not come back at once. A reviewer who is going
    through the likely mistakes has come as far as the strength `doubt_below`.
    """
    now = timezone.now()
    claimed = Claim.objects.filter(expires_at__gt=now).exclude(reviewer=reviewer).values("item")
    flags, disputes = (
        each(codebook).exclude(pk__in=claimed).order_by("random_key") for each in (flagged, disputed)
    )
    disputes = disputes.exclude(pk__in=open_flags().values("item"))
    order = [flags, disputes]
    if after:
        later_flags, later_disputes = (each.filter(random_key__gt=after.random_key) for each in order)
        order = [later_flags, disputes, flags] if after.flags.exists() else [later_disputes, *order]
    unclaimed = doubts.waiting(codebook).exclude(final__item__in=claimed)
    order.append(_first_of(unclaimed))
    if doubt_below is not None:
        order.insert(0, _first_of(unclaimed.filter(strength__lt=doubt_below).exclude(final__item=after)))
    with writing():
        lock(Queue, [codebook.pk])
        item = next(filter(None, (items.first() for items in order)), None)
        if item:
            Claim.objects.update_or_create(
                reviewer=reviewer, defaults={"item": item, "expires_at": now + CLAIM_TIME}
            )
    return item


def _first_of(waiting: QuerySet[Doubt]) -> QuerySet[Item]:
    return Item.objects.filter(pk__in=waiting.values("final__item")[:1])
