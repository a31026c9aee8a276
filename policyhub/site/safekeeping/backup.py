"""A whole site as one file, which either database can take, in this release or a later one."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from policyhub.core.database import chunks
from policyhub.core.errors import Refusal
from policyhub.core.jobs import presence
from policyhub.core.jobs.lifecycle import QUEUES
from policyhub.core.models import Project, User
from policyhub.site.safekeeping import container

# The other folders hold what can be worked out again.
KEPT = ("secret-key", "originals", "models", "reports", "harvests", "replies", "archives")

Progress = Callable[[str], None]


def write_backup(target: Path, progress: Progress) -> int:
    """Returns the number of rows. People can go on working."""
    if not _has_data():
        raise Refusal(f"The site in {settings.HOME} is empty. Check POLICYHUB_HOME and DATABASE_URL.")
    # As the database stands, so that a backup can be made before an upgrade migrates it.
    loader = MigrationExecutor(connection).loader
    applied = container.applied_migrations(loader)
    if not all(each in loader.graph.nodes for each in applied):
        raise Refusal("A later release of PolicyHub has used this database. Back it up with that one.")
    stored, roots = (
        container.ours(loader.project_state(applied).apps),
        [settings.HOME / name for name in KEPT],
    )
    with (
        tempfile.TemporaryDirectory(prefix="backup-", dir=settings.HOME) as held,
        container.writer_of(target) as writer,
    ):
        # A file that the snapshot names is there just before it, or just after.
        container.hold_files(Path(held), roots)
        with container.snapshot():
            container.hold_files(Path(held), roots)
            for model in stored:
                progress(model._meta.label)
                writer.add_table(model, container.stored_rows(model._default_manager.all()), lambda: None)
        progress("Files")
        writer.finish(Path(held), applied)
    return sum(table["rows"] for table in writer.tables.values())


def restore(source: Path, progress: Progress, takes_archive: bool = False) -> int:
    """Into an empty site, which stays empty if anything goes wrong. The caller then migrates it onwards."""
    try:
        with (
            zipfile.ZipFile(source) as archive,
            tempfile.TemporaryDirectory(prefix="restore-", dir=settings.HOME) as held,
        ):
            manifest = container.read_manifest(archive)
            if "project" in manifest and not takes_archive:
                raise Refusal(f"{source.name} is one project's archive. Use “policyhub open” for it.")
            _check_empty()
            progress("Files")
            for member, parts in container.stored_files(archive):
                if parts[0] not in KEPT:
                    raise ValueError(f"it holds {member.filename}")
                container.unpack(archive, member, Path(held, *parts))
            stored = container.ours(_tables_as_of(manifest["migrations"]))
            with transaction.atomic(), connection.cursor() as cursor:
                for model in stored:
                    progress(label := model._meta.label)
                    for rows in chunks(container.read_rows(archive, manifest, model), container.ROWS_AT_ONCE):
                        container.insert(model, manifest["tables"][label]["columns"], rows)
                for statement in connection.ops.sequence_reset_sql(no_style(), stored):
                    cursor.execute(statement)
                connection.check_constraints()
                _move_in(Path(held))
    except container.DAMAGED as error:
        raise Refusal(f"{source.name} is not a whole backup of PolicyHub ({error}).") from error
    for name in "cache", "embeddings", "drafts", "downloads":  # they go by ids, which now mean other things
        shutil.rmtree(settings.HOME / name, ignore_errors=True)
    return sum(int(table["rows"]) for table in manifest["tables"].values())


def _has_data() -> bool:
    tables = connection.introspection.table_names()
    return any(
        each._meta.db_table in tables and each._default_manager.values("pk").exists()
        for each in (Project, User)
    )


def _check_empty() -> None:
    tables = set(connection.introspection.table_names()) - {"django_migrations"}
    if tables and not (
        Project._meta.db_table in tables and tables <= {*connection.introspection.django_table_names()}
    ):
        raise Refusal("This database has another program's tables. Restore into an empty one.")
    if _has_data() or any(
        path.is_file() for name in KEPT[1:] for path in (settings.HOME / name).glob("**/*")
    ):
        raise Refusal(
            "This site has data already, which a restore would replace. Restore into a new POLICYHUB_HOME "
            "and, on PostgreSQL, a new database."
        )
    if any(map(presence.is_alive, [*QUEUES, presence.SCHEDULER])):
        raise Refusal("Stop the server and its workers first, and wait 15 seconds.")


def _move_in(held: Path) -> None:
    """File by file, as a folder may be a link or a mount. The secret key goes last."""
    moved = []
    try:
        for path in sorted(filter(Path.is_file, held.rglob("*")), key=lambda each: each.parent == held):
            moved.append(target := settings.HOME / path.relative_to(held))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, target)
    except BaseException:
        for target in (each for each in moved if each.parent != settings.HOME):
            target.unlink(missing_ok=True)
        raise


def _tables_as_of(targets: list[tuple[str, str]]) -> Any:
    """Returns the models of that release. Empty tables of another release make way."""
    present = set(connection.introspection.table_names())
    with connection.schema_editor() as editor:
        for table in present & {*connection.introspection.django_table_names(), "django_migrations"}:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    return MigrationExecutor(connection).migrate(targets).apps
