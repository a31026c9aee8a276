"""The random sample: in each draw, the items whose random key lies below the draw's frontier."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Exists, F, OuterRef, QuerySet, Value
from django.db.models.functions import Greatest, Least, Random

from annotation.codebooks.models import Codebook
from annotation.coding.models import Draw, Item, Lease
from annotation.corpus.models import Import
from policyhub.core.database import chunks


def in_random_order(codebook: Codebook) -> QuerySet[Item]:
    """Lowest key first across all draws, so a later import is served until it has caught up."""
    shown = Draw.objects.filter(pk=OuterRef("draw"), ready=True)
    return Item.objects.filter(Exists(shown), codebook=codebook).order_by("random_key")


def waiting_in_random_order(codebook: Codebook) -> QuerySet[Item]:
    return in_random_order(codebook).filter(vacancies__gt=0)


def topping_up(codebook: Codebook) -> QuerySet[Item]:
    """Those that top-ups have asked for, and that still wait."""
    # Not `vacancies > 0`, for which the database would walk the index of all that wait.
    return Item.objects.filter(codebook=codebook, tops_up=True).exclude(vacancies=0).order_by("random_key")


def _reach(waiting: QuerySet[Item]) -> float:
    """Every one of these below this key has been dealt with.

    One that was skipped, or that only waits for a further person, must not hold the sample back.
    """
    skipped = Lease.objects.filter(item=OuterRef("pk"), skipped=True)
    untouched = waiting.filter(~Exists(skipped), vacancies__gte=F("answers_wanted"))
    return next(iter(untouched.values_list("random_key", flat=True)[:1]), 1.0)


def _frontier(codebook: Codebook, draw: str = "draw__") -> Greatest:
    """A draw's frontier is the reach, or that of its top-up, or the higher one that it held before."""
    topped_up = Least(f"{draw}goal", Value(_reach(topping_up(codebook))))
    return Greatest(f"{draw}frontier", Value(_reach(waiting_in_random_order(codebook))), topped_up)


def frontiers(codebook: Codebook) -> dict[int, float]:
    """By draw id."""
    return dict(codebook.draws.filter(ready=True).values_list("pk", _frontier(codebook, "")))


def members(codebook: Codebook) -> QuerySet[Item]:
    return Item.objects.of(codebook).filter(random_key__lt=_frontier(codebook))


def outsiders(codebook: Codebook) -> QuerySet[Item]:
    return Item.objects.of(codebook).filter(random_key__gte=_frontier(codebook))


def weights(codebook: Codebook) -> dict[int, float]:
    """How many units each sampled one stands for, by unit id."""
    return {pk: 1 / frontier for pk, frontier in members(codebook).values_list("unit", _frontier(codebook))}


def uncovered(codebook: Codebook) -> int:
    """The units of draws that lag behind all those with a unit in the sample."""
    reached, drawn_from = frontiers(codebook), members(codebook).values_list("draw", flat=True).distinct()
    lowest = min((reached.get(pk, 1) for pk in drawn_from), default=2)
    return Item.objects.of(codebook).filter(draw__in=[pk for pk in reached if reached[pk] < lowest]).count()


def hold_frontiers(codebook: Codebook) -> None:
    """Store how far the draws have come. Call it before units with lower keys join the queue."""
    reached = _frontier(codebook, "")
    codebook.draws.filter(ready=True, frontier__lt=reached).update(frontier=reached)


def show_draws(codebook: Codebook, draws: Sequence[Draw]) -> None:
    hold_frontiers(codebook)
    for draw in draws:
        draw.ready = True
        if draw.items.exists() and not draw.items.filter(vacancies__gt=0).exists():
            draw.frontier = 1  # it came fully labelled: a census
        draw.save()


def declare(codebook: Codebook, batch: Import, sampled: Sequence[int], others: Sequence[int]) -> None:
    """Make these items a draw of their own, in which `sampled` were picked by chance elsewhere."""
    frontier = len(sampled) / (len(sampled) + len(others))
    draw = Draw.objects.create(codebook=codebook, batch=batch, frontier=frontier, ready=True)
    for item_ids, key in (sampled, Random() * frontier), (others, Random() * (1 - frontier) + frontier):
        for chunk in chunks(item_ids, 500):
            Item.objects.filter(pk__in=chunk).update(draw=draw, random_key=key)


def admit(codebook: Codebook, item_ids: Sequence[int]) -> None:
    """Take in items that count from now on, or again. Call `hold_frontiers` before they do.

    Their draw's frontier has moved without them, so it says nothing of how they came to be answered. If
    one waits below it, they form a draw of their own, which reaches as far as they have been answered.
    """
    joining = defaultdict(list)
    lowest: dict[int, float] = {}
    for chunk in chunks(item_ids, 500):
        rows = Item.objects.filter(pk__in=chunk).values_list("pk", "draw", "random_key", "vacancies")
        for pk, draw_id, key, vacancies in rows:
            joining[draw_id].append(pk)
            if vacancies:
                lowest[draw_id] = min(key, lowest.get(draw_id, key))
    for draw in codebook.draws.filter(pk__in=lowest):
        if lowest[draw.pk] < draw.frontier:
            own = codebook.draws.create(batch_id=draw.batch_id, frontier=lowest[draw.pk], ready=True)
            for chunk in chunks(joining[draw.pk], 500):
                Item.objects.filter(pk__in=chunk).update(draw=own)
