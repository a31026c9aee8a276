"""More of the random sample for some groups of units, served blind and ahead of the ranking."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import F

from annotation.codebooks.models import Codebook
from annotation.coding import sample
from annotation.coding.models import Item, Queue
from policyhub.core.database import chunks, lock, writing

AT_ONCE = 5000


def top_up(codebook: Codebook, goals: Iterable[tuple[float, Sequence[int]]]) -> None:
    """Each is a key, and the ids of all the items of a group: those below the key are to join the sample.

    The group's items move to draws that keep their frontiers, so that it can stop after any batch.
    """
    with writing():
        sample.hold_frontiers(codebook)
    everything = Item.objects.of(codebook).count()
    for goal, item_ids in goals:
        if len(item_ids) == everything:  # no item need move
            with writing():
                Queue.objects.filter(pk=codebook.pk).update(top_ups=F("top_ups") + 1)
                codebook.draws.filter(ready=True, goal__lt=goal).update(goal=goal)
                sample.waiting_in_random_order(codebook).filter(random_key__lt=goal).update(tops_up=True)
            continue
        made: dict[float, int] = {}  # draws, by their frontier
        for chunk in chunks(item_ids, AT_ONCE):
            with writing():
                lock(Queue, [codebook.pk])
                _move(codebook, chunk, goal, made)
                Queue.objects.filter(pk=codebook.pk).update(top_ups=F("top_ups") + 1)


def _move(codebook: Codebook, item_ids: list[int], goal: float, made: dict[float, int]) -> None:
    behind = Item.objects.filter(pk__in=item_ids, draw__frontier__lt=goal, draw__goal__lt=goal)
    moving = defaultdict(list)
    for pk, frontier, batch_id in behind.values_list("pk", "draw__frontier", "draw__batch"):
        if frontier not in made:
            draw = codebook.draws.create(batch_id=batch_id, frontier=frontier, goal=goal, ready=True)
            made[frontier] = draw.pk
        moving[made[frontier]].append(pk)
    for draw_id, moved in moving.items():
        Item.objects.filter(pk__in=moved).update(draw=draw_id)
        Item.objects.filter(pk__in=moved, random_key__lt=goal).update(tops_up=True)


def take_back(codebook: Codebook) -> None:
    """What has been answered so far stays in the sample."""
    with writing():
        lock(Queue, [codebook.pk])
        sample.hold_frontiers(codebook)
        codebook.draws.filter(goal__gt=0).update(goal=0)
        Item.objects.filter(codebook=codebook, tops_up=True).update(tops_up=False)
