"""A codebook's items: making them for its units, and counting them."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext as _

from annotation.codebooks.locking import corpus_lock
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from annotation.coding import finals, reading, sample
from annotation.coding.models import (
    FIRST,
    ORDINARY_ROUND,
    TESTS,
    Assignment,
    Draw,
    Item,
    Lease,
    Queue,
    Reason,
)
from annotation.coding.pacing import BATCH_SIZE, in_batches
from annotation.corpus.models import VISIBLE, Import, Unit
from policyhub.core.database import chunks, insert_rows, writing
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import Project

AT_ONCE = 2000  # items that a request settles itself


def count_states(codebook: Codebook) -> dict[str, int]:
    """Items by state, and their `total`."""
    counts = Counter(dict(Item.objects.of(codebook).values_list("state").annotate(count=Count("pk"))))
    return {**{state: counts[state] for state in Item.State.values}, "total": counts.total()}


def awaiting_others(codebook: Codebook) -> QuerySet[Item]:
    """Those that have an answer, and wait for a further person's."""
    return Item.objects.of(codebook).filter(sending=FIRST, vacancies__gt=0, vacancies__lt=F("answers_wanted"))


def write_draw(run: Run, codebook: Codebook, batch: Import, span: tuple[float, float]) -> Draw:
    """Give each unit of an import its item and random key. The draw stays hidden; this can be resumed."""
    draw = Draw.objects.get_or_create(codebook=codebook, batch=batch, ready=False)[0]
    units = batch.units.filter(retired=False, **codebook.unit_filter).order_by("pk")
    written = set(draw.items.values_list("unit", flat=True))
    missing = [pk for pk in units.values_list("pk", flat=True) if pk not in written]
    for unit_ids in in_batches(run, missing, _("Filling the queue"), span, grows=True):
        rows = [{"unit_id": pk, "random_key": random.random()} for pk in unit_ids]
        insert_rows(Item, rows, codebook_id=codebook.pk, draw_id=draw.pk)
    return draw


def fill_queue(run: Run, codebook: Codebook, span: tuple[float, float]) -> None:
    """Take in the imports that are older than the codebook."""
    Queue.objects.get_or_create(codebook=codebook)
    drawn = codebook.draws.filter(ready=True).values("batch")
    batches = codebook.project.imports.filter(state__in=VISIBLE).exclude(pk__in=drawn).order_by("pk")
    draws = [write_draw(run, codebook, batch, span) for batch in batches]
    with writing():
        sample.show_draws(codebook, draws)


def follow_units(project: Project, unit_ids: Sequence[int]) -> None:
    """Bring every queue in line with these units, which were just made, retired or brought back.

    It runs in the caller's transaction. A new unit gets a fresh random key in its import's draw, so it is
    as likely as any other to be in the sample.
    """
    for codebook in Codebook.objects.filter(project=project).visible():
        sample.hold_frontiers(codebook)
        draws = dict(codebook.draws.filter(ready=True).order_by("-pk").values_list("batch", "pk"))
        changes, joined = 0, list[int]()
        for chunk in chunks(unit_ids, BATCH_SIZE):
            items = Item.objects.filter(codebook=codebook, unit__in=chunk)
            served = set(items.values_list("unit", flat=True))
            counted = Unit.objects.filter(pk__in=chunk, retired=False, **codebook.unit_filter)
            rows = []
            for pk, batch_id in counted.values_list("pk", "batch"):
                if pk not in served and batch_id in draws:  # with no draw, `fill_queue` is yet to come
                    rows.append({"unit_id": pk, "draw_id": draws[batch_id], "random_key": random.random()})
            reading.extend(codebook, insert_rows(Item, rows, codebook_id=codebook.pk))
            changes += finals.settle(scheme_of(codebook), list(items.values_list("pk", flat=True)))
            joined += items.filter(unit__retired=False).values_list("pk", flat=True)
        sample.admit(codebook, joined)
        finals.announce(codebook, changes, model_outdated=bool(joined))


def settle_in_batches(
    run: Run, codebook: Codebook, item_ids: Sequence[int], span: tuple[float, float]
) -> int:
    changes = 0
    for chunk in in_batches(run, item_ids, _("Updating final answers"), span):
        with writing():
            changes += finals.settle(scheme_of(codebook), chunk)
    return changes


def update_queue(run: Run, codebook_id: int, item_ids: list[int] | None = None) -> str:
    """The job that follows a change of the codebook or, given items, of who is to answer them."""
    codebook, is_revised = Codebook.objects.get(pk=codebook_id), item_ids is None
    if item_ids is None:
        fill_queue(run, codebook, (0, 0.5))
        item_ids = list(Item.objects.of(codebook).answered().values_list("pk", flat=True))
    changes = settle_in_batches(run, codebook, item_ids, (0.5 * is_revised, 1))
    finals.announce(codebook, changes, model_outdated=is_revised)
    reuse_tests(codebook)
    return _("Units in the queue: %d.") % Item.objects.of(codebook).filter(vacancies__gt=0).count()


def reuse_tests(codebook: Codebook) -> None:
    """Where a unit needs answers again, a check or a withdrawn repeat that someone holds becomes one."""
    assigned = Assignment.objects.filter(item=OuterRef("item"), annotator=OuterRef("annotator"), done=False)
    tests = Lease.objects.filter(~Exists(assigned), item__codebook=codebook, reason__in=TESTS)
    tests.filter(item__vacancies__gt=0).update(reason=Reason.RECALL, round=ORDINARY_ROUND)


def request_queue_update(codebook: Codebook, **signal: object) -> None:
    Queue.objects.get_or_create(codebook=codebook)
    sample.hold_frontiers(codebook)
    if codebook.project.imports.filter(state__in=VISIBLE).exists():
        _enqueue_update(codebook)


def resettle(codebook: Codebook, item_ids: Collection[int]) -> None:
    """Derive these items again: a few in the caller's transaction, more by a job."""
    if len(item_ids) <= AT_ONCE:
        finals.announce(codebook, finals.settle(scheme_of(codebook), list(item_ids)))
    else:
        _enqueue_update(codebook, item_ids=sorted(item_ids))


def _enqueue_update(codebook: Codebook, **arguments: Any) -> None:
    lifecycle.enqueue(
        update_queue,
        codebook.project,
        title=_("Update the queue of %s") % codebook.name,
        lock=corpus_lock(codebook.project),
        codebook_id=codebook.pk,
        **arguments,
    )
