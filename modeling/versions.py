"""Which version is live, and which keep their files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _
from filelock import FileLock, Timeout

from annotation.codebooks.models import Codebook
from annotation.coding import queue
from modeling import triggers
from modeling.learners.recipes import IMPORTED, LLM, QUICK
from modeling.models import Loop, ModelVersion, loop_of
from policyhub.core.database import lock, writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import ACTIVE_STATES, Job

KEPT = 5  # of each kind (quick, listed, and slowly trained), beside the live one
FIRST_ANSWERS = 20
HELD_BACK = "held_back"  # in the `data` of a version that goes live only if it is pinned afterwards


@cache
def _file_lock(path: Path) -> FileLock:
    return FileLock(path)  # one object, which its holder can enter again


@contextmanager
def one_writer(run: Run, codebook: Codebook) -> Iterator[None]:
    """For a codebook's version numbers, files and ranking, which jobs of both queues write."""
    held = _file_lock(settings.HOME / "models" / f"{codebook.pk}.lock")
    while True:
        with suppress(Timeout):
            held.acquire(timeout=1)
            break
        run.progress(run.fraction, _("Waiting for another job"))
    try:
        yield
    finally:
        held.release()


def add(version: ModelVersion, pin: bool = False) -> bool:
    """Returns whether it went live. A long run must not displace a model that knows a later codebook."""
    with writing():
        version.save()
        if HELD_BACK in version.data:
            return False
        loop = Loop.objects.filter(pk=version.codebook_id)
        if not pin:
            loop = loop.filter(is_pinned=False).exclude(live__revision__gt=version.revision)
        return bool(loop.update(live=version, is_pinned=pin))


def extend(version: ModelVersion, predictions: Path) -> None:
    """Within `one_writer`. The file has the version's predictions, and those of further units."""
    version.extensions += 1
    shutil.move(predictions, version.predictions_path)
    version.save(update_fields=["extensions"])


def pin(version: ModelVersion) -> None:
    """Make it live, and keep it so. To roll back is to pin an older one: else the next run would undo it."""
    with writing():
        lock(Loop, [version.codebook_id])
        if not ModelVersion.objects.filter(pk=version.pk, is_restorable=True).exists():
            raise Refusal(
                _("The files of model %d are no longer kept, so it cannot go live.") % version.number
            )
        _make_live(version, is_pinned=True)


def unpin(codebook: Codebook) -> None:
    with writing():
        lock(Loop, [codebook.pk])
        usable = codebook.versions.filter(is_restorable=True).exclude(data__has_key=HELD_BACK)
        if newest := usable.order_by("number").last():
            _make_live(newest, is_pinned=False)


def withdraw_first_guess(codebook: Codebook) -> None:
    """When retraining is turned off. A study that wants no model must not be left with a first guess."""
    loop = loop_of(codebook)
    if not loop.is_pinned and (
        loop.live is None or (loop.live.recipe == QUICK and loop.live.trained_on < FIRST_ANSWERS)
    ):
        locks = triggers.training_lock(codebook), triggers.embedding_lock(codebook)
        for job in Job.objects.filter(lock__in=locks, state__in=ACTIVE_STATES):
            lifecycle.cancel(job)
        Loop.objects.filter(pk=codebook.pk).update(live=None)
        queue.publish_ranking(codebook, [])


def _make_live(version: ModelVersion, is_pinned: bool) -> None:
    was_live = loop_of(version.codebook).live_id == version.pk
    Loop.objects.filter(pk=version.codebook_id).update(live=version, is_pinned=is_pinned)
    if not was_live:
        triggers.request_refresh(version.codebook)


def prune(codebook: Codebook) -> None:
    """Scores and settings stay. It runs within `one_writer`, so no file is being written."""
    with writing():
        lock(Loop, [codebook.pk])
        stored = codebook.versions.defer("details").order_by("-number")
        kept = [
            *stored.filter(recipe=QUICK)[:KEPT],
            *stored.filter(recipe__in=[LLM, IMPORTED])[:KEPT],
            *stored.exclude(recipe__in=[QUICK, LLM, IMPORTED])[:KEPT],
            *stored.filter(pk=loop_of(codebook).live_id or 0),
        ]
        stored.filter(is_restorable=True).exclude(pk__in=[each.pk for each in kept]).update(
            is_restorable=False
        )
    wanted = {
        path for each in kept for path in (each.predictions_path, each.weights_path, each.classifiers_path)
    }
    for path in set(kept[0].folder.iterdir()) - wanted:
        with suppress(PermissionError):  # Windows keeps a file that is open
            shutil.rmtree(path) if path.is_dir() else path.unlink()
