"""The ZIP file of a backup or a project's archive: a manifest, tables as JSON Lines, and stored files."""

import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from django.conf import settings
from django.db import DataError, IntegrityError, connection, connections, models
from django.db.migrations.loader import MigrationLoader
from django.utils.translation import gettext as _

from policyhub.core.database import chunks
from policyhub.core.errors import Refusal
from policyhub.core.files import copy_sqlite, replacing
from policyhub.core.models import Project

FORMAT, MANIFEST = 1, "policyhub-backup.json"
NOT_OURS = ("auth", "axes", "contenttypes", "sessions")
ROWS_AT_ONCE = 2000
# What reading a damaged one may raise.
DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    DataError,
    IntegrityError,
)

Manifest = dict[str, Any]
Model = type[models.Model]
Row = list[Any]


def ours(registry: Any) -> list[Model]:
    return [model for model in registry.get_models() if model._meta.app_label not in NOT_OURS]


def columns_of(model: Model) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def applied_migrations(loader: MigrationLoader) -> list[tuple[str, str]]:
    return sorted(each for each in loader.applied_migrations if each[0] not in NOT_OURS)


@contextmanager
def snapshot() -> Iterator[None]:
    """A transaction that only reads. Django's own would take SQLite's write lock."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            Project.objects.exists()  # the first read fixes what it sees
            yield
        finally:
            cursor.execute("ROLLBACK")


def hold_files(held: Path, roots: Iterable[Path]) -> None:
    """Stored files are replaced, never changed, so a hard link keeps one as it is."""
    for path in (path for root in roots for path in [root, *root.glob("**/*")]):
        copy = held / path.relative_to(settings.HOME)
        if not path.is_file() or copy.exists() or path.name.endswith((".part", ".lock", "-journal")):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".sqlite3":
            copy_sqlite(path, copy)
            continue
        with suppress(FileNotFoundError):
            try:
                os.link(path, copy)
            except OSError:  # the file system has no links
                shutil.copyfile(path, copy)


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.tables: dict[str, dict[str, Any]] = {}

    def add_table(self, model: Model, rows: Iterable[Sequence[Any]], progress: Callable[[], object]) -> None:
        encode, count = json.JSONEncoder(ensure_ascii=False, default=str).encode, 0
        with self._archive.open(f"tables/{model._meta.label}.jsonl", "w", force_zip64=True) as member:
            for page in chunks(rows, ROWS_AT_ONCE):
                member.write("".join(f"{encode(row)}\n" for row in page).encode())
                count += len(page)
                progress()
        self.tables[model._meta.label] = {"columns": columns_of(model), "rows": count}

    def finish(self, held: Path, migrations: list[tuple[str, str]], **more: Any) -> None:
        for path in (paths := sorted(filter(Path.is_file, held.rglob("*")))):
            self._archive.write(path, f"files/{path.relative_to(held).as_posix()}")
        manifest = {"format": FORMAT, "migrations": list(dict(migrations).items()), "tables": self.tables}
        self._archive.writestr(MANIFEST, json.dumps(manifest | more | {"files": len(paths)}))


@contextmanager
def writer_of(target: Path) -> Iterator[Writer]:
    with (
        replacing(target, private=True) as stream,
        zipfile.ZipFile(
            stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        yield Writer(archive)


def stored_rows(rows: models.QuerySet) -> Iterator[tuple]:
    return rows.order_by("pk").values_list(*columns_of(rows.model)).iterator(ROWS_AT_ONCE)


def read_manifest(archive: zipfile.ZipFile) -> Manifest:
    if sum(member.file_size for member in archive.infolist()) > shutil.disk_usage(settings.HOME).free:
        raise Refusal(_("The disk has too little room for what this file holds."))
    manifest: Manifest = json.loads(archive.read(MANIFEST))
    manifest["migrations"] = [(app, name) for app, name in manifest["migrations"]]
    known = MigrationLoader(connection).graph.nodes
    if manifest["format"] > FORMAT or not all(each in known for each in manifest["migrations"]):
        raise Refusal(_("A later release of PolicyHub made this file. Upgrade first."))
    if len(list(stored_files(archive))) < manifest.get("files", 0):
        raise ValueError("files are missing")
    return manifest


def read_rows(archive: zipfile.ZipFile, manifest: Manifest, model: Model) -> Iterator[Row]:
    count = 0
    with archive.open(f"tables/{model._meta.label}.jsonl") as lines:
        for count, line in enumerate(lines, 1):  # noqa: B007
            yield json.loads(line)
    if count != manifest["tables"][model._meta.label]["rows"]:
        raise ValueError(f"rows of {model._meta.label} are missing")


def insert(model: Model, columns: list[str], rows: list[Row]) -> None:
    """With their ids, and their times as they are."""
    fields = [{field.attname: field for field in model._meta.concrete_fields}[name] for name in columns]
    typed = models.JSONField | models.DateTimeField | models.UUIDField
    database, quote = (
        connections[connection.alias],
        connection.ops.quote_name,
    )  # the proxy is slow, cell by cell
    for place, field in enumerate(fields):
        for row in rows if isinstance(field, typed) else ():
            row[place] = field.get_db_prep_save(row[place], database)
    names, marks = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({marks})", rows)


def stored_files(archive: zipfile.ZipFile) -> Iterator[tuple[zipfile.ZipInfo, tuple[str, ...]]]:
    """Each with the parts of its path in the data folder, which it cannot leave."""
    for member in archive.infolist():
        folder, *parts = PurePosixPath(member.filename).parts
        if folder == "files" and not member.is_dir():
            if not parts or any(part == ".." or {*"\\:"} & {*part} for part in parts):
                raise ValueError(f"it holds {member.filename}")
            yield member, tuple(parts)


def unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as stored, replacing(path, private=True) as stream:
        shutil.copyfileobj(stored, stream)
