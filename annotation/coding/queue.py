"""Handing units out: leases, skips, and the ranking that `modeling` publishes."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Choice, Scheme, Tree, scheme_of
from annotation.coding import sample
from annotation.coding.models import Answer, FinalAnswer, Item, Lease, Queue, Rank, Reason
from annotation.corpus.models import Unit
from policyhub.core.database import chunks, insert_rows, writing
from policyhub.core.models import Membership, User

LEASE_TIME = timedelta(minutes=15)
RANKS_KEPT = 2000


def take_next(codebook: Codebook, annotator: User) -> Lease | None:
    """Lease the next unit. Someone who holds one gets it again, so a reload uses up nothing."""
    with writing():
        queue = Queue.objects.select_for_update().get(pk=codebook.pk)
        expires_at = timezone.now() + LEASE_TIME
        for held in leases_of(codebook, annotator).filter(skipped=False, item__vacancies__gt=0):
            if Item.objects.filter(_has_room(annotator, "pk", "vacancies"), pk=held.item_id).exists():
                Lease.objects.filter(pk=held.pk).update(expires_at=expires_at)
                return held

        samples_turn = (queue.served + 1) % queue.sample_every == 0
        picked = None
        if not samples_turn:
            picked = _next_sent(queue, codebook, annotator) or _best_ranked(queue, codebook, annotator)
        picked = picked or _next_at_random(codebook, annotator)
        if picked is None:
            return None
        Queue.objects.filter(pk=queue.pk).update(served=F("served") + 1)
        return Lease.objects.create(annotator=annotator, expires_at=expires_at, **picked)


def leases_of(codebook: Codebook, annotator: User) -> QuerySet[Lease]:
    return Lease.objects.filter(annotator=annotator, item__codebook=codebook)


def _has_room(annotator: User, item: str, vacancies: str) -> Q:
    """Fewer other people hold the item than it needs answers."""
    others = Lease.objects.filter(item=OuterRef(item), expires_at__gt=timezone.now()).exclude(
        annotator=annotator
    )
    return Q(**{f"{vacancies}__gt": Subquery(others.values(count=Func("pk", function="COUNT")))})


def _is_new_to(annotator: User, codebook: Codebook, item: str) -> Q:
    mine = {"item": OuterRef(item), "annotator": annotator}
    answered = Answer.objects.filter(**mine, revision__gte=scheme_of(codebook).newest)
    return Q(~Exists(answered), ~Exists(Lease.objects.filter(**mine)))


def _next_sent(queue: Queue, codebook: Codebook, annotator: User) -> dict[str, Any] | None:
    if not queue.sendings:
        return None
    items = waiting_from_searches(codebook).filter(
        _has_room(annotator, "pk", "vacancies"), _is_new_to(annotator, codebook, "pk")
    )
    item_id = items.order_by("sending", "unit").values_list("pk", flat=True).first()
    return None if item_id is None else {"item_id": item_id, "reason": Reason.SEARCH}


def _best_ranked(queue: Queue, codebook: Codebook, annotator: User) -> dict[str, Any] | None:
    if queue.ranking is None:
        return None
    ranks = Rank.objects.filter(
        _has_room(annotator, "item", "item__vacancies"),
        _is_new_to(annotator, codebook, "item"),
        codebook=codebook,
        ranking=queue.ranking,
    )
    best = ranks.order_by("place").values_list("item", "suggested").first()
    return best and {"item_id": best[0], "suggested": best[1], "reason": Reason.RANKING}


def _next_at_random(codebook: Codebook, annotator: User) -> dict[str, Any] | None:
    items = sample.waiting_in_random_order(codebook).filter(
        _has_room(annotator, "pk", "vacancies"), _is_new_to(annotator, codebook, "pk")
    )
    item_id = items.values_list("pk", flat=True).first()
    return None if item_id is None else {"item_id": item_id, "reason": Reason.SAMPLE}


def open_dimensions(scheme: Scheme, item_id: int) -> list[Tree]:
    """The dimensions to ask: those with no final answer that judged all of their labels."""
    if len(scheme.trees) == 1:
        return scheme.trees
    rows = FinalAnswer.objects.filter(item=item_id).values_list("dimension", "revision", "imported")
    judged = {dimension_id: (revision, imported) for dimension_id, revision, imported in rows}
    return [tree for tree in scheme.trees if not tree.judged_all(*judged.get(tree.dimension.pk, (-1, False)))]


def skip(codebook: Codebook, annotator: User, item_id: int) -> None:
    with writing():
        leases_of(codebook, annotator).filter(item=item_id).update(skipped=True, expires_at=timezone.now())


def restore_skipped(codebook: Codebook, annotator: User) -> None:
    """They come back as they were served, so that a sampled unit stays blind."""
    with writing():
        sample.hold_frontiers(codebook)
        leases_of(codebook, annotator).filter(skipped=True).update(skipped=False)


def release_leases(membership: Membership, **signal: object) -> None:
    held = Lease.objects.filter(annotator=membership.user_id, item__codebook__project=membership.project_id)
    held.update(expires_at=timezone.now())


def waiting_from_searches(codebook: Codebook) -> QuerySet[Item]:
    return Item.objects.filter(codebook=codebook, vacancies__gt=0, sending__isnull=False)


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
        Item.objects.filter(codebook=codebook, sending__isnull=False).update(sending=None)
        Queue.objects.filter(pk=codebook.pk).update(sendings=0)


def publish_ranking(codebook: Codebook, ranking: int, ranked: Sequence[tuple[int, Choice]]) -> None:
    """Replace the ranking with these item ids and their suggestions. The old one serves meanwhile."""
    rows = [
        {"place": place, "item_id": item_id, "suggested": suggested}
        for place, (item_id, suggested) in enumerate(ranked[:RANKS_KEPT])
    ]
    for chunk in chunks(rows, 500):
        with writing():
            insert_rows(Rank, chunk, codebook_id=codebook.pk, ranking=ranking)
    with writing():
        Queue.objects.filter(pk=codebook.pk).update(ranking=ranking)
        Rank.objects.filter(codebook=codebook).exclude(ranking=ranking).delete()
