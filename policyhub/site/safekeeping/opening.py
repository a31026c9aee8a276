"""Opening a project's archive beside other projects. It is written hidden, in batches, and then shown."""

import os
import subprocess
import sys
import tempfile
import uuid
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils.translation import gettext as _

from annotation.coding import items, pacing
from annotation.exchange.coders import IMPORTED, placeholder
from policyhub.core import audit
from policyhub.core.database import chunks, update_rows, writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Listener
from policyhub.core.models import ACTIVE_STATES, Job, Project, User
from policyhub.site.safekeeping import belongings, container, removal
from policyhub.site.safekeeping.archiving import proof_of
from policyhub.site.safekeeping.container import Manifest, Model, Row
from policyhub.site.safekeeping.renumbering import RULES, UNIT, Block, Ids

# A job is kept as a record. Nothing that a file names is ever run.
AS_RECORDS = {"core.Job": {"task": "", "lock": "", "arguments": {}, "cancel_requested": False}}


def _damaged(file_name: str) -> Refusal:
    return Refusal(_("%s is not a project's archive, or is not whole.") % file_name)


def manifest_of(source: Path, file_name: str) -> Manifest:
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = container.read_manifest(archive)
    except container.DAMAGED as error:
        raise _damaged(file_name) from error
    if "project" not in manifest:
        raise Refusal(_("%s is the backup of a whole site. Use “policyhub restore” for it.") % file_name)
    return manifest


def check_readable(source: Path) -> None:
    with zipfile.ZipFile(source) as archive:
        if archive.testzip():
            raise _damaged(source.name)


def check_name(name: str) -> None:
    try:
        Project(name=name, title=name).full_clean(validate_unique=False)
    except ValidationError as error:
        facts = {"name": name, "cause": " ".join(error.messages)}
        raise Refusal(_("“%(name)s”: %(cause)s Give the project another short name.") % facts) from error


def open_archive(
    source: Path, file_name: str, name: str, with_team: bool, author: User | None, progress: Listener
) -> Project:
    """`with_team`: its people are the accounts here that have their usernames, which are made if need be."""
    manifest = manifest_of(source, file_name)
    check_name(name)
    project = Project.objects.create(name=f"~{uuid.uuid4().hex}", state=Project.State.PARTIAL)
    try:
        with tempfile.TemporaryDirectory(prefix="open-", dir=settings.HOME) as held:
            if not _is_current(manifest):
                progress(0, _("Upgrading the archive"))
                source = _upgraded(source, manifest["project"], Path(held))
            with zipfile.ZipFile(source) as archive:
                (opening := _Opening(archive, project, progress)).write(manifest["accounts"], with_team)
        with writing():
            check_name(name)
            project.refresh_from_db()
            _settle_team(project, opening.invited, author)
            for codebook in project.codebooks.visible() if opening.had_active_jobs else ():
                items.request_queue_update(codebook)
            if Project.objects.visible().filter(title=project.title).exists():
                project.title = f"{project.title[:140]} ({name})"
            project.name, project.state = name, Project.State.OPEN
            project.save()
            audit.record(project, author, audit.Action.OPENING, file_name)
    except BaseException as error:
        removal.remove(project, lambda done: None)
        if isinstance(error, (*container.DAMAGED, AttributeError, OverflowError, ValidationError)):
            raise _damaged(file_name) from error
        raise
    return project


def _is_current(manifest: Manifest) -> bool:
    return dict(manifest["migrations"]) == dict(container.applied_migrations(MigrationLoader(connection)))


def _upgraded(source: Path, name: str, held: Path) -> Path:
    """An earlier release's goes through the migrations, in a site of its own."""
    environment = {
        key: value for key, value in os.environ.items() if key not in ("DATABASE_URL", "REDIS_URL")
    }
    target = held / "upgraded.zip"
    for arguments in (
        ["restore", "--archive", "--", source.resolve()],
        ["archive", "--out", target, "--", name],
    ):
        ended = subprocess.run(
            [sys.executable, "-m", "policyhub", *map(str, arguments)],
            env=environment | {"POLICYHUB_HOME": str(held / "home")},
            capture_output=True,
        )
        if ended.returncode:
            cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise Refusal(_("The archive is of an earlier release, and could not be upgraded: %s") % cause)
    return target


def _settle_team(project: Project, invited: dict[int, str], inviter: User | None) -> None:
    """Assignments and double coding stay as they were: dropping them would make half-done answers final."""
    for pk, username in invited.items():
        stand_in = User.objects.get(pk=pk)
        stand_in.username, stand_in.first_name, stand_in.is_active = username, "", True
        stand_in.invited_by = inviter
        stand_in.set_unusable_password()
        stand_in.full_clean()
        stand_in.save()
    project.memberships.filter(user__is_active=False).delete()
    # An old copy must not let in whoever has since been removed from the project itself.
    if original := Project.objects.visible().filter(created_at=project.created_at).order_by("pk").first():
        removed = original.events.filter(action=audit.Action.REMOVAL).values("about")
        project.memberships.filter(user__username__in=removed).exclude(
            user__memberships__project=original
        ).delete()


def _account(username: str) -> User | None:
    return User.objects.filter(username__iexact=username, is_active=True).first()


class _Opening:
    def __init__(self, archive: zipfile.ZipFile, project: Project, progress: Listener) -> None:
        self._archive, self._project, self._progress = archive, project, progress
        self._manifest = container.read_manifest(archive)
        self._ids: Ids = {}
        self.had_active_jobs = False
        self.invited: dict[int, str] = {}  # usernames, for stand-ins that become accounts once all is written
        self._total, self._done = sum(each["rows"] for each in self._manifest["tables"].values()), 0

    def write(self, accounts: dict[str, dict[str, str]], with_team: bool) -> None:
        [stored], project = self._records(Project), self._project
        kept = {name: stored[name] for name in ("title", "is_sample", "created_at")}
        Project.objects.filter(pk=project.pk).update(**kept)
        self._ids["core.Project"] = {stored["id"]: project.pk}
        self._ids["core.User"] = self._people(accounts, with_team)
        self._progress(0, _("Reading the archive"))
        tables = [model for model in belongings.tables() if model is not Project]
        for model in tables:
            if model._meta.pk.name == "id":
                place = self._columns(model).index("id")
                self._ids[model._meta.label] = Block(model, (row[place] for row in self._rows(model)))
        for model in tables:
            self._write_table(model)
        self._progress(0.95, _("Unpacking the files"))
        self._write_files()

    def _people(self, accounts: dict[str, dict[str, str]], with_team: bool) -> dict[int, int]:
        """On the site that made the archive, people are always themselves."""
        names, ids = {each["id"]: each["first_name"] for each in self._records(User)}, {}
        for pk, name in names.items():
            known, user = accounts.get(str(pk)), _account(name)
            if user and (with_team or (known and known["proof"] == proof_of(user))):
                ids[pk] = user.pk
        # A coder's name was marked only to keep it apart from a member's.
        unmarked = {names[pk] + IMPORTED: names[pk] for pk in ids}
        for pk in (pk for pk in list(names) if pk not in ids):
            ids[pk] = placeholder(self._project, unmarked.get(names[pk], names[pk])).pk
            if with_team and str(pk) in accounts:
                self.invited[ids[pk]] = names[pk]
        return ids

    def _columns(self, model: Model) -> list[str]:
        return list(self._manifest["tables"][model._meta.label]["columns"])

    def _rows(self, model: Model) -> Any:
        return container.read_rows(self._archive, self._manifest, model)

    def _records(self, model: Model) -> list[dict[str, Any]]:
        return [dict(zip(self._columns(model), row, strict=True)) for row in self._rows(model)]

    def _write_table(self, model: Model) -> None:
        columns, label, ids = self._columns(model), model._meta.label, self._ids
        links = {link.attname: link.related_model._meta.label for link in belongings.links_of(model)}
        own_links = [name for name, table in links.items() if table == label]
        links |= {"id": label} if label in ids else {}
        later: dict[int, dict[str, Any]] = {}  # a row may point at one of its table that comes after it

        def renumber(rows: list[Row]) -> None:
            for name, table in links.items():
                place, new = columns.index(name), ids[table]
                for row in rows:
                    row[place] = row[place] and new[row[place]]
            for name, rule in RULES.get(label, {}).items():
                place = columns.index(name)
                for row in rows:
                    row[place] = row[place] and rule(ids, row[place])
            for row in rows if own_links or label in AS_RECORDS else ():
                if any((own := {name: row[columns.index(name)] for name in own_links}).values()):
                    later[row[columns.index("id")]] = own
                for name, value in (dict.fromkeys(own_links) | AS_RECORDS.get(label, {})).items():
                    row[columns.index(name)] = value
                if model is Job and row[state := columns.index("state")] in ACTIVE_STATES:
                    row[state], self.had_active_jobs = Job.State.CANCELLED.value, True

        for rows in chunks(self._rows(model), pacing.BATCH_SIZE):
            renumber(rows)
            pacing.make_way()
            with writing():
                container.insert(model, columns, rows)
            self._done += len(rows)
            self._progress(0.1 + 0.85 * self._done / self._total, _("Reading the archive"))
        with writing():
            update_rows(model, later)

    def _write_files(self) -> None:
        for member, (folder, owner, *rest) in container.stored_files(self._archive):
            # A file may have been added, for a row that came after the snapshot.
            if (path := self._new_path(folder, owner, rest)) is not None:
                container.unpack(self._archive, member, path)
                if folder == "models" and len(rest) == 1 and path.suffix == ".npy":
                    from modeling.predictions import renumber_units

                    renumber_units(path, self._ids[UNIT].old, self._ids[UNIT].first)

    def _new_path(self, folder: str, owner: str, rest: list[str]) -> Path | None:
        def renamed(name: str, table: str) -> str:
            number, dot, ending = name.partition(".")
            return f"{self._ids[table][int(number)]}{dot}{ending}"

        inner = {"reports": "core.Job", "harvests": "harvest.Address"}.get(folder)
        with suppress(KeyError):
            rest = [renamed(rest[0], inner)] if inner else rest
            return settings.HOME.joinpath(folder, renamed(owner, belongings.STORED[folder]), *rest)
        return None
