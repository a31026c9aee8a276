"""The jobs that archive, open and delete a project, and where their files lie."""

import time
import uuid
from pathlib import Path
from shutil import copyfileobj
from typing import BinaryIO

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.codebooks.editing import corpus_lock
from annotation.coding.models import Answer, Decision, Flag
from policyhub.core import audit
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import ACTIVE_STATES, Job, Project, User
from policyhub.site.safekeeping import belongings, opening, removal
from policyhub.site.safekeeping.archiving import write_archive

LOCK = "projects"  # of opening and deleting
UPLOAD_SECONDS = 7 * 24 * 3600  # for which one that could not be opened is kept, to try again


def latest_archive(project: Project) -> Path:
    return settings.HOME / "downloads" / f"{project.pk}.zip"


def deleted_projects() -> list[Path]:
    """Their archives, the newest first."""
    return sorted((settings.HOME / "archives").glob("*.zip"), key=lambda path: -path.stat().st_mtime)


def request_archive(project: Project, author: User | None, out: Path | None = None) -> Job:
    """No import runs meanwhile. A command gives `out`, and runs the job itself."""
    audit.record(project, author, audit.Action.ARCHIVE)
    return lifecycle.enqueue(
        archive_project,
        project,
        title=_("Archive the project"),
        lock=corpus_lock(project),
        queue="gpu",
        send=out is None,
        out=out and str(out.resolve()),
    )


def archive_project(run: Run, out: str | None) -> str:
    (target := Path(out) if out else latest_archive(run.project)).parent.mkdir(exist_ok=True)
    write_archive(run.project, target, run.progress)
    return _("The archive is ready.")


def keep_upload(stream: BinaryIO) -> Path:
    (folder := settings.HOME / "downloads").mkdir(exist_ok=True)
    for old in folder.glob("*.upload"):
        if time.time() - old.stat().st_mtime > UPLOAD_SECONDS:
            old.unlink()
    with replacing(path := folder / f"{uuid.uuid4().hex}.upload", private=True) as target:
        copyfileobj(stream, target)
    return path


def request_opening(
    source: Path, called: str, name: str, by_username: bool, author: User | None, send: bool = True
) -> Job:
    """With no `name`, the project keeps its own."""
    stored = opening.manifest_of(source, called)["project"]
    opening.check_name(name := name or str(stored))
    return lifecycle.enqueue(
        open_project,
        None,
        title=_("Open %(file)s as “%(name)s”") % {"file": called, "name": name},
        lock=LOCK,
        queue="gpu",
        send=send,
        source=str(source.resolve()),
        called=called,
        name=name,
        by_username=by_username,
        author_id=author and author.pk,
    )


def open_project(
    run: Run, source: str, called: str, name: str, by_username: bool, author_id: int | None
) -> str:
    removal.clear_leftovers(lambda done: run.progress(0, _("Clearing up")))
    if not (path := Path(source)).is_file():
        raise Refusal(_("%s is no longer there. Give it again.") % called)
    author = User.objects.get(pk=author_id) if author_id else None
    project = opening.open_archive(path, called, name, by_username, author, run.progress)
    if path.parent == settings.HOME / "downloads" and path.suffix == ".upload":
        path.unlink()
    return _("The project “%s” is open.") % project.name


def request_deletion(project: Project, author: User, typed_name: str) -> Job:
    if typed_name != project.name:
        raise Refusal(_("That is not the project's short name. Nothing was deleted."))
    audit.record(project, author, audit.Action.DELETION)
    return lifecycle.enqueue(
        delete_project,
        None,
        title=_("Archive and delete “%s”") % project.name,
        lock=LOCK,
        queue="gpu",
        project_id=project.pk,
    )


def delete_project(run: Run, project_id: int) -> str:
    """Nothing goes before the archive is on disk, and has been read back."""
    whole = Project.objects.filter(pk=project_id).exclude(state=Project.State.PARTIAL)
    if project := whole.first():
        whole.update(state=Project.State.CLOSED)
        try:
            _archive_for_good(run, project)
        except BaseException:
            whole.update(state=Project.State.OPEN)
            raise
        run.cancellable = False
        removal.remove(project, lambda done: run.progress(0.5 + done / 2, _("Deleting")))
    removal.clear_leftovers(lambda done: run.progress(0.5 + done / 2, _("Deleting")))
    return _("The project is deleted. Its archive is kept, and can be opened again.")


def _archive_for_good(run: Run, project: Project) -> None:
    # An import or a queue update is let finish. Whatever else runs can be asked for again.
    while active := list(project.jobs.filter(state__in=ACTIVE_STATES)):
        for job in active:
            if job.lock != corpus_lock(project) or job.queue == run.job.queue:
                lifecycle.cancel(job)
        run.progress(0, _("Waiting for another job"))
        time.sleep(0.2)
    target = settings.HOME / "archives" / f"{project.name}-{timezone.now():%Y%m%d-%H%M%S}.zip"
    target.parent.mkdir(exist_ok=True)
    is_whole = False
    while not is_whole:  # a save may have been on its way when the project was closed
        rows = write_archive(project, target, lambda done, step: run.progress(done / 2, step))
        opening.check_readable(target)
        is_whole = all(
            belongings.rows_of(project, kind).count() == rows[kind._meta.label]
            for kind in (Answer, Decision, Flag)
        )


def reopen_abandoned() -> None:
    """The scheduler's round: a project whose deletion died before its archive was made is back."""
    closed = Project.objects.filter(state=Project.State.CLOSED)
    if closed.exists() and not Job.objects.filter(lock=LOCK, state__in=ACTIVE_STATES).exists():
        closed.update(state=Project.State.OPEN)
