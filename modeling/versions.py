"""Which version is live, and which keep their files."""

from contextlib import suppress

from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.coding import queue
from modeling import triggers
from modeling.models import Loop, ModelVersion, loop_of
from policyhub.core.database import lock, writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.models import ACTIVE_STATES, Job

KEPT = 5  # the newest, beside the live one
FIRST_ANSWERS = 20


def add(version: ModelVersion) -> bool:
    """Returns whether it went live."""
    with writing():
        version.save()
        return bool(Loop.objects.filter(pk=version.codebook_id, is_pinned=False).update(live=version))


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
        if newest := codebook.versions.filter(is_restorable=True).order_by("number").last():
            _make_live(newest, is_pinned=False)


def withdraw_first_guess(codebook: Codebook) -> None:
    """When retraining is turned off. A study that wants no model must not be left with a first guess."""
    loop = loop_of(codebook)
    if not loop.is_pinned and (loop.live is None or loop.live.trained_on < FIRST_ANSWERS):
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
    """Scores and settings stay. It runs under the training lock, so no file is being written."""
    with writing():
        lock(Loop, [codebook.pk])
        stored = codebook.versions.defer("details").order_by("-number")
        kept = [*stored[:KEPT], *stored.filter(pk=loop_of(codebook).live_id or 0)]
        stored.filter(is_restorable=True).exclude(pk__in=[each.pk for each in kept]).update(
            is_restorable=False
        )
    wanted = {path for each in kept for path in (each.predictions_path, each.weights_path)}
    for path in set(kept[0].folder.iterdir()) - wanted:
        with suppress(PermissionError):  # Windows keeps a file that is open
            path.unlink()
