"""A whole site as one ZIP archive, which either database can take, in this release or a later one."""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.conf import settings
from django.core.management.color import no_style
from django.db import IntegrityError, connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor

from policyhub.core.database import chunks
from policyhub.core.errors import Refusal
from policyhub.core.files import copy_sqlite, replacing
from policyhub.core.jobs import presence
from policyhub.core.jobs.lifecycle import QUEUES
from policyhub.core.models import Project, User

FORMAT, MANIFEST = 1, "policyhub-backup.json"
# The other folders hold what can be worked out again.
KEPT = ("secret-key", "originals", "models", "reports", "harvests", "replies")
NOT_OURS = ("auth", "axes", "contenttypes", "sessions")
ROWS_AT_ONCE = 2000

Progress = Callable[[str], None]


def write_backup(target: Path, progress: Progress) -> int:
    """Returns the number of rows. People can go on working."""
    if not _has_data():
        raise Refusal(f"The site in {settings.HOME} is empty. Check POLICYHUB_HOME and DATABASE_URL.")
    # As the database stands, so that a backup can be made before an upgrade migrates it.
    loader = MigrationExecutor(connection).loader
    applied = sorted(each for each in loader.applied_migrations if each[0] not in NOT_OURS)
    if not all(each in loader.graph.nodes for each in applied):
        raise Refusal("A later release of PolicyHub has used this database. Back it up with that one.")
    migrations, stored = list(dict(applied).items()), _ours(loader.project_state(applied).apps)
    with (
        tempfile.TemporaryDirectory(prefix="backup-", dir=settings.HOME) as held,
        replacing(target, private=True) as stream,
        zipfile.ZipFile(
            stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        # A file that the snapshot names is there just before it, or just after.
        _hold_files(Path(held))
        with _snapshot():
            _hold_files(Path(held))
            tables = {model._meta.label: _write_table(archive, model, progress) for model in stored}
        progress("Files")
        for path in sorted(filter(Path.is_file, Path(held).rglob("*"))):
            archive.write(path, f"files/{path.relative_to(held).as_posix()}")
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "migrations": migrations, "tables": tables}))
    return sum(table["rows"] for table in tables.values())


def _ours(registry: Any) -> list[type[models.Model]]:
    return [model for model in registry.get_models() if model._meta.app_label not in NOT_OURS]


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that only reads. Django's own would take SQLite's write lock."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            Project.objects.exists()  # the first read fixes what it sees
            yield
        finally:
            cursor.execute("ROLLBACK")


def _hold_files(held: Path) -> None:
    """Stored files are replaced, never changed, so a hard link keeps one as it is."""
    for name in KEPT:
        for path in [settings.HOME / name, *(settings.HOME / name).glob("**/*")]:
            copy = held / path.relative_to(settings.HOME)
            if not path.is_file() or copy.exists() or path.name.endswith((".part", ".lock", "-journal")):
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            if name == "replies":
                copy_sqlite(path, copy)
                continue
            with suppress(FileNotFoundError):
                try:
                    os.link(path, copy)
                except OSError:  # the file system has no links
                    shutil.copyfile(path, copy)


def _write_table(archive: zipfile.ZipFile, model: type[models.Model], progress: Progress) -> dict[str, Any]:
    progress(model._meta.label)
    columns, count = [field.attname for field in model._meta.concrete_fields], 0
    rows, last = model._default_manager.order_by("pk").values_list("pk", *columns), None
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    with archive.open(f"tables/{model._meta.label}.jsonl", "w", force_zip64=True) as member:
        while page := list((rows if last is None else rows.filter(pk__gt=last))[:ROWS_AT_ONCE]):
            member.write("".join(f"{encode(row[1:])}\n" for row in page).encode())
            last, count = page[-1][0], count + len(page)
    return {"columns": columns, "rows": count}


def restore(source: Path, progress: Progress) -> int:
    """Into an empty site, which stays empty if anything goes wrong. The caller then migrates it onwards."""
    try:
        with (
            zipfile.ZipFile(source) as archive,
            tempfile.TemporaryDirectory(prefix="restore-", dir=settings.HOME) as held,
        ):
            manifest = json.loads(archive.read(MANIFEST))
            targets = [(app, name) for app, name in manifest["migrations"]]
            known = MigrationExecutor(connection).loader.graph.nodes
            if manifest["format"] > FORMAT or not all(each in known for each in targets):
                raise Refusal("A later release of PolicyHub made this backup. Upgrade first.")
            _check_empty()
            progress("Files")
            _unpack_files(archive, Path(held))
            stored = _ours(_tables_as_of(targets))
            with transaction.atomic(), connection.cursor() as cursor:
                for model in stored:
                    progress(label := model._meta.label)
                    with archive.open(f"tables/{label}.jsonl") as lines:
                        _read_table(lines, model, **manifest["tables"][label])
                for statement in connection.ops.sequence_reset_sql(no_style(), stored):
                    cursor.execute(statement)
                connection.check_constraints()
                _move_in(Path(held))
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        TypeError,
        IntegrityError,
    ) as error:
        raise Refusal(f"{source.name} is not a whole backup of PolicyHub ({error}).") from error
    for name in "cache", "embeddings", "drafts":  # they go by ids, which now mean other things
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


def _unpack_files(archive: zipfile.ZipFile, held: Path) -> None:
    if sum(member.file_size for member in archive.infolist()) > shutil.disk_usage(held).free:
        raise Refusal("The disk has too little room for this backup.")
    for member in archive.infolist():
        folder, *parts = PurePosixPath(member.filename).parts
        if folder == "files" and not member.is_dir():
            path = held.joinpath(*parts).resolve()
            if not (parts and parts[0] in KEPT and path.is_relative_to((held / parts[0]).resolve())):
                raise ValueError(f"it holds {member.filename}")
            path.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as stored, replacing(path, private=True) as stream:
                shutil.copyfileobj(stored, stream)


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


def _read_table(lines: IO[bytes], model: type[models.Model], columns: list[str], rows: int) -> None:
    fields = [{field.attname: field for field in model._meta.concrete_fields}[name] for name in columns]
    typed = models.JSONField | models.DateTimeField | models.UUIDField
    converted = [(place, field) for place, field in enumerate(fields) if isinstance(field, typed)]
    quote = connection.ops.quote_name
    names, marks = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    database = connections[connection.alias]  # the proxy is slow, cell by cell
    with connection.cursor() as cursor:
        for chunk in chunks(map(json.loads, lines), ROWS_AT_ONCE):
            for row in chunk:
                for place, field in converted:
                    row[place] = field.get_db_prep_save(row[place], database)
            cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({marks})", chunk)
            rows -= len(chunk)
    if rows:
        raise ValueError(f"rows of {model._meta.label} are missing")
