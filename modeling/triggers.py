"""When the loop's jobs run. The web process loads this module, so each job imports its libraries itself."""

from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.coding.models import FinalAnswer, Queue
from modeling.encoder_problems import EncoderProblem
from modeling.learners.names import can_embed
from modeling.learners.recipes import MIN_UNITS, NO_SUMMARY, QUICK, Recipe
from modeling.models import Loop, loop_of
from modeling.recipes import jobs
from policyhub.core.database import writing
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import ACTIVE_STATES, Job, Project
from policyhub.core.prepared import prepared


def train(run: Run, codebook_id: int, seed: int, part: str | None = None) -> str:
    from modeling.training import train_and_rank

    return train_and_rank(run, Codebook.objects.get(pk=codebook_id), seed, part)


def refresh(run: Run, codebook_id: int) -> str:
    from modeling.refreshing import predict_new_and_rank

    return predict_new_and_rank(run, Codebook.objects.get(pk=codebook_id))


def embed(run: Run, codebook_id: int, encoder: str, then_use: bool) -> str:
    from modeling.embedding import embed_codebook

    codebook = Codebook.objects.get(pk=codebook_id)
    try:
        message = embed_codebook(run, codebook, encoder)
    except EncoderProblem:
        if then_use:
            go_on_without(codebook, encoder)
        raise
    if then_use:
        loop = loop_of(codebook)
        # A run that began without the embeddings would put a model without them live.
        is_in_use = loop.live and loop.live.encoder == encoder and not _trainings(codebook).exists()
        is_in_use = is_in_use or (loop.live and loop.live.recipe != QUICK)
        (request_refresh if is_in_use or encoder != loop.wanted_encoder else request_training)(codebook)
    return message


def go_on_without(codebook: Codebook, encoder: str) -> None:
    """A live version whose encoder is broken can predict no new unit, so one on TF-IDF takes its place."""
    loop = loop_of(codebook)
    if loop.live and loop.live.encoder == encoder and loop.is_automatic and not loop.is_pinned:
        request_training(codebook)


def _trainings(codebook: Codebook) -> QuerySet[Job]:
    return Job.objects.filter(lock=training_lock(codebook), state__in=ACTIVE_STATES, task=f"{__name__}.train")


def note_answers_seen(codebook: Codebook, **more: object) -> None:
    changes = Queue.objects.get(pk=codebook.pk).changes
    Loop.objects.update_or_create(codebook=codebook, defaults={"changes_seen": changes, **more})


def training_lock(codebook: Codebook) -> str:
    return f"train:{codebook.pk}"


def embedding_lock(codebook: Codebook) -> str:
    return f"embed:{codebook.pk}"


def request_training(codebook: Codebook, seed: int = 0, send: bool = True, part: str | None = None) -> Job:
    """One run at a time for each codebook; requests that arrive meanwhile fold into one.

    `part` takes the place of the loop's, for this run.
    """
    with writing():
        note_answers_seen(codebook, asked_at=timezone.now())
        if not send:
            cancel_waiting_trainings(codebook)
        return lifecycle.enqueue(
            train,
            codebook.project,
            title=_("Train the model of %s") % codebook.name,
            lock=training_lock(codebook),
            send=send,
            codebook_id=codebook.pk,
            seed=seed,
            **({} if part is None else {"part": part}),
        )


def cancel_waiting_trainings(codebook: Codebook) -> None:
    """For a command: a run that waits for a worker would later replace the command's model."""
    for waiting in _trainings(codebook).filter(state=Job.State.QUEUED):
        lifecycle.cancel(waiting)


def request_retraining(codebook: Codebook) -> Job:
    """With the recipe that the loop is set to, once there are answers enough for it."""
    finals = FinalAnswer.objects.filter(dimension__codebook=codebook).values("item").distinct()
    if (recipe := loop_of(codebook).recipe) is None or finals[:MIN_UNITS].count() < MIN_UNITS:
        return request_training(codebook)
    with writing():
        note_answers_seen(codebook, asked_at=timezone.now())
        return jobs.request_run(codebook, Recipe.stored(recipe))


def train_afresh(codebook: Codebook) -> Job:
    """When a person asks. An encoder that failed is tried again."""
    if (loop := loop_of(codebook)).failure and can_embed():
        request_embedding(codebook, loop.wanted_encoder)
    return request_retraining(codebook)


def request_refresh(codebook: Codebook) -> Job:
    """Have the live version predict the units that it has not seen, and rank again."""
    return lifecycle.enqueue(
        refresh,
        codebook.project,
        title=_("Predict and rank for %s") % codebook.name,
        lock=training_lock(codebook),
        codebook_id=codebook.pk,
    )


def request_embedding(codebook: Codebook, encoder: str, send: bool = True) -> Job:
    """Once the embeddings are there, the loop takes them up; a command does that itself."""
    return lifecycle.enqueue(
        embed,
        codebook.project,
        title=_("Compute the embeddings for %s") % codebook.name,
        lock=embedding_lock(codebook),
        queue="gpu",
        send=send,
        codebook_id=codebook.pk,
        encoder=encoder,
        then_use=send,
    )


@prepared
def _new_answers(codebook: Codebook) -> QuerySet[Loop, tuple]:
    new = F("codebook__queue__changes") - F("changes_seen")
    return Loop.objects.filter(pk=codebook).values_list("retrain_every", new)


def retrain_if_due(codebook: Codebook, model_outdated: bool, **signal: object) -> None:
    if not (found := _new_answers(codebook)):
        Loop.objects.get_or_create(codebook=codebook)
        found = _new_answers(codebook)
    every, new = found[0]
    is_due = every and new >= every
    if model_outdated:  # there are new units, or the codebook has changed
        loop = loop_of(codebook)
        can_predict = loop.live and loop.live.is_restorable
        if can_predict or _trainings(codebook).filter(state=Job.State.RUNNING).exists():
            request_refresh(codebook)  # also before a training, which takes longer and may fail
        now = Codebook.objects.get(pk=codebook.pk)
        if now.summary != NO_SUMMARY:
            jobs.request_summaries(codebook)
        is_due = is_due or (
            loop.is_automatic and not (loop.live and can_predict and loop.live.revision == now.revision)
        )
    if is_due:
        request_retraining(codebook)


def retrain_on_schedule() -> None:
    """The scheduler's round. With no new final answer there is nothing to learn."""
    scheduled = Loop.objects.filter(retrain_hours__gt=0, codebook__queue__changes__gt=F("changes_seen"))
    for loop in scheduled.filter(codebook__project__state=Project.State.OPEN).select_related("codebook"):
        if not loop.asked_at or timezone.now() - loop.asked_at >= timedelta(hours=loop.retrain_hours):
            request_retraining(loop.codebook)
