"""The jobs that archive, open and delete a project, and where their files lie."""

import time
import uuid
from pathlib import Path
from shutil import copyfileobj
from typing import BinaryIO

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.codebooks.locking import corpus_lock
from annotation.coding.models import Answer, Assignment, Decision, Flag
from policyhub.core import audit
from policyhub.core.database import writing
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
    source: Path, file_name: str, name: str, with_team: bool, author: User | None, send: bool = True
) -> Job:
    """With no `name`, the project keeps its own."""
    stored = opening.manifest_of(source, file_name)["project"]
    opening.check_name(name := name or str(stored))
    return lifecycle.enqueue(
        open_project,
        None,
        title=_("Open %(file)s as “%(name)s”") % {"file": file_name, "name": name},
        lock=LOCK,
        queue="gpu",
        send=send,
        source=str(source.resolve()),
        file_name=file_name,
        name=name,
        with_team=with_team,
        author_id=author and author.pk,
    )


def open_project(
    run: Run, source: str, file_name: str, name: str, with_team: bool, author_id: int | None
) -> str:
    removal.clear_leftovers(lambda done: run.progress(0, _("Clearing up")))
    if not (path := Path(source)).is_file():
        raise Refusal(_("%s is no longer there. Give it again.") % file_name)
    author = User.objects.get(pk=author_id) if author_id else None
    project = opening.open_archive(path, file_name, name, with_team, author, run.progress)
    if path.parent == settings.HOME / "downloads" and path.suffix == ".upload":
        path.unlink()
    people = list(belongings.people_of(project))
    members = ", ".join(project.memberships.order_by("pk").values_list("user__username", flat=True))
    outsiders = ", ".join(each.display_name for each in people if not each.is_active)
    said = [_("The project “%s” is open.") % project.name, _("Members: %s.") % (members or "–")]
    if outsiders:
        said.append(_("Coders who cannot sign in: %s.") % outsiders)
    if Assignment.objects.filter(codebook__project=project, done=False, annotator__is_active=False).exists():
        said.append(_("Some have unfinished rounds, which you can close under “Work plan”."))
    return " ".join(said)


def request_deletion(project: Project, author: User, typed_name: str) -> Job:
    if typed_name != project.name:
        raise Refusal(_("That is not the project's short name. Nothing was deleted."))
    with writing():
        audit.record(project, author, audit.Action.DELETION)
        Project.objects.filter(pk=project.pk).update(state=Project.State.CLOSED)
        _stop_jobs(project)  # a long one would hold the queue
        title = _("Archive and delete “%s”") % project.name
        return lifecycle.enqueue(
            delete_project, None, title=title, lock=LOCK, queue="gpu", project_id=project.pk
        )


def _stop_jobs(project: Project) -> bool:
    """Returns whether any has not ended. An import or a queue update is let finish."""
    for job in (active := list(project.jobs.filter(state__in=ACTIVE_STATES))):
        if job.lock != corpus_lock(project) or job.queue == "gpu":
            lifecycle.cancel(job)
    return bool(active)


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
    while _stop_jobs(project):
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
    """The scheduler's round, for a deletion that was cancelled, or died, before its archive was made."""
    closed = Project.objects.filter(state=Project.State.CLOSED)
    if closed.exists() and not Job.objects.filter(lock=LOCK, state__in=ACTIVE_STATES).exists():
        closed.update(state=Project.State.OPEN)
