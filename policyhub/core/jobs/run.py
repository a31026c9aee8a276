"""Doing a job's work: progress, heartbeat, cancelling, and turning an error into a message."""

import threading
import time
import traceback
from collections.abc import Callable

from django.db import Error, connection
from django.utils import timezone, translation
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from policyhub.core import faults
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.logs import without_secrets
from policyhub.core.models import Job, Project

HEARTBEAT_SECONDS = lifecycle.STALE_AFTER.total_seconds() / 12
PROGRESS_SECONDS = 0.3

Listener = Callable[[float, str], None]


class Cancelled(Exception):
    """Someone cancelled the job, or it was handed to another worker."""


class Run:
    """What a task gets, to report its progress with."""

    def __init__(self, job: Job, listener: Listener | None = None) -> None:
        self.job = job
        self.cancellable = True  # a task turns this off once there is no way back
        self.fraction = 0.0
        self._listener = listener
        self._last_message = ""
        self._last_time = 0.0

    @property
    def project(self) -> Project:
        return Project.objects.get(jobs=self.job)

    @property
    def is_watched(self) -> bool:
        """By a command, which runs the job itself."""
        return self._listener is not None

    @property
    def is_current(self) -> bool:
        return lifecycle.this_attempt(self.job).exists()

    def progress(self, fraction: float, message: str) -> None:
        """Record how far the work is. This is also where a cancelled job stops."""
        if message == self._last_message and time.monotonic() - self._last_time < PROGRESS_SECONDS:
            return
        self.fraction, self._last_message, self._last_time = fraction, message, time.monotonic()
        row = lifecycle.this_attempt(self.job)
        still_wanted = row.filter(cancel_requested=False) if self.cancellable else row
        if not still_wanted.update(progress=fraction, message=message):
            raise Cancelled
        if self._listener:
            self._listener(fraction, message)


def execute(job: Job, listener: Listener | None = None) -> None:
    """Do a claimed job in this process, and record how it ended."""
    if (
        connection.vendor == "sqlite"
    ):  # in KB. The web process keeps the small default, for each of its threads
        connection.cursor().execute("PRAGMA cache_size=-32000")
    finished = threading.Event()
    threading.Thread(target=_beat, args=[job, finished], daemon=True).start()
    with translation.override(job.language):
        try:
            result = import_string(job.task)(Run(job, listener), **job.arguments)
            lifecycle.finish(job, Job.State.DONE, result)
        except Cancelled:
            lifecycle.finish(job, Job.State.CANCELLED, "")
        except KeyboardInterrupt:
            lifecycle.finish(job, Job.State.CANCELLED, "")
            raise
        except Refusal as refusal:
            lifecycle.finish(job, Job.State.FAILED, str(refusal))
        except Exception as error:
            if faults.is_database_gone(error):
                raise  # the process ends, and the job is sent again
            message = faults.in_words(error) or _("Unexpected error: %s") % f"{type(error).__name__}: {error}"
            lifecycle.finish(job, Job.State.FAILED, *map(without_secrets, [message, traceback.format_exc()]))
        finally:
            finished.set()


def run_here(job: Job, listener: Listener | None = None) -> str:
    """Do a job without a worker, once its lock is free. Returns its result, or refuses with its error."""
    while job.is_active:
        # If this command is killed, its import must not run days later, over newer labels.
        if claimed := lifecycle.claim(job.pk, last_attempt=True):
            execute(claimed, listener)
        else:
            if listener:
                listener(0, _("Waiting for another job"))
            lifecycle.recover()
            time.sleep(0.5)
        job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise Refusal(job.message or _("The job was cancelled."))
    return job.message


def _beat(job: Job, finished: threading.Event) -> None:
    while not finished.wait(HEARTBEAT_SECONDS):
        try:
            lifecycle.this_attempt(job).update(heartbeat_at=timezone.now())
        except Error:  # a busy or lost database: the next beat will do
            connection.close()
    connection.close()
