"""A job's changes of state. Each is an UPDATE that repeats the state it expects."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from policyhub.core.database import writing
from policyhub.core.models import Job, Project

QUEUES = ("default", "gpu")
STALE_AFTER = timedelta(seconds=settings.JOB_STALE_SECONDS)
MAX_ATTEMPTS = 3


def enqueue(
    task: Callable[..., str],
    project: Project | None,
    *,
    title: str,
    lock: str,
    queue: str = "default",
    send: bool = True,
    **arguments: Any,
) -> Job:
    """Ask for `task(run, **arguments)`. An equal job that is still waiting serves this request too."""
    work = {"project": project, "task": f"{task.__module__}.{task.__name__}", "lock": lock}
    with writing():
        for waiting in Job.objects.filter(**work, state=Job.State.QUEUED):
            if waiting.arguments == arguments:
                return waiting
        job = Job.objects.create(
            **work,
            arguments=arguments,
            title=title,
            queue=queue,
            language=translation.get_language() or "",
            heartbeat_at=timezone.now(),
        )
        if send:
            _send(job)
    return job


def claim(job_id: int, last_attempt: bool = False) -> Job | None:
    """Start a waiting job, unless someone else has, or another job holds its lock."""
    attempt = F("attempt") + (MAX_ATTEMPTS if last_attempt else 1)
    now = timezone.now()
    try:
        with writing():
            claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING, attempt=attempt, started_at=now, heartbeat_at=now
            )
            return Job.objects.get(pk=job_id) if claimed else None
    except IntegrityError:
        return None


def this_attempt(job: Job) -> QuerySet[Job]:
    """The job's row, for as long as it has not been finished or handed to another worker."""
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=Job.State.RUNNING)


def finish(job: Job, state: Job.State, message: str, log: str = "") -> None:
    this_attempt(job).update(state=state, message=message, log=log, finished_at=timezone.now())
    for waiting in Job.objects.filter(lock=job.lock, state=Job.State.QUEUED).order_by("pk")[:1]:
        _send(waiting)


def interrupted(job: Job) -> None:
    """Its process is gone. Running twice does no harm, so it is tried again, a few times."""
    if job.attempt >= MAX_ATTEMPTS:
        with translation.override(job.language):
            finish(job, Job.State.FAILED, _("The job's process was stopped. It may have run out of memory."))
    elif this_attempt(job).update(state=Job.State.QUEUED, progress=0, heartbeat_at=timezone.now()):
        _send(job)


def cancel(job: Job) -> None:
    row = Job.objects.filter(pk=job.pk)
    row.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished_at=timezone.now())
    row.filter(state=Job.State.RUNNING).update(cancel_requested=True)


def retry(job: Job) -> None:
    ended = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if ended.exclude(task="").update(
        state=Job.State.QUEUED,
        attempt=0,
        progress=0,
        message="",
        log="",
        cancel_requested=False,
        finished_at=None,
        heartbeat_at=timezone.now(),
    ):
        _send(job)


def recover() -> None:
    """The scheduler's round: the broker may lose a message, and a worker may die."""
    stale = Job.objects.filter(heartbeat_at__lt=timezone.now() - STALE_AFTER)
    for job in stale.filter(state=Job.State.RUNNING):
        interrupted(job)
    for job in stale.filter(state=Job.State.QUEUED).order_by("pk"):
        Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now())
        _send(job)


def _send(job: Job) -> None:
    def send() -> None:
        from policyhub.core.jobs.worker import run_job  # Celery is slow to import

        run_job.apply_async((job.pk,), queue=job.queue, retry=False)

    # Robust: if the broker is down, the answer that set this off is still saved, and `recover` resends.
    transaction.on_commit(send, robust=True)
