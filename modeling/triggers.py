"""When a model is trained. This module is loaded by the web process, so it imports no ML library."""

from django.db.models import F
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.coding.models import Queue
from modeling.models import Loop
from policyhub.core.database import writing
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import Job


def train(run: Run, codebook_id: int, seed: int) -> str:
    from modeling.training import train_and_rank

    return train_and_rank(run, Codebook.objects.get(pk=codebook_id), seed)


def request_training(codebook: Codebook, seed: int = 0, send: bool = True) -> Job:
    """One run at a time for each codebook; requests that arrive meanwhile fold into one."""
    lock = f"train:{codebook.pk}"
    with writing():
        changes = Queue.objects.get(pk=codebook.pk).changes
        Loop.objects.update_or_create(codebook=codebook, defaults={"changes_seen": changes})
        if not send:  # a waiting run would later replace this one, seed and all
            for waiting in Job.objects.filter(lock=lock, state=Job.State.QUEUED):
                lifecycle.cancel(waiting)
        return lifecycle.enqueue(
            train,
            codebook.project,
            title=_("Train the model of %s") % codebook.name,
            lock=lock,
            send=send,
            codebook_id=codebook.pk,
            seed=seed,
        )


def retrain_if_due(codebook: Codebook, model_outdated: bool, **signal: object) -> None:
    loops = Loop.objects.filter(pk=codebook.pk).annotate(
        new=F("codebook__queue__changes") - F("changes_seen")
    )
    if not (found := list(loops.values_list("retrain_every", "new", "live"))):
        Loop.objects.get_or_create(codebook=codebook)
        found = list(loops.values_list("retrain_every", "new", "live"))
    every, new, live = found[0]
    # New units, and labels that were merged or moved, have no prediction until the next run.
    if every and (new >= every or (model_outdated and live)):
        request_training(codebook)
