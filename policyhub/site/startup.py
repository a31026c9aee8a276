"""Bringing Django up for a command, on a home that may be empty or from an earlier release."""

import os
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from policyhub.core.files import copy_sqlite

COPIES_KEPT = 3


def start_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "policyhub.site.settings"
    django.setup()


def migrate(keep_copy: bool = True) -> None:
    with FileLock(settings.HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if keep_copy and connection.vendor == "sqlite" and executor.loader.applied_migrations:
                _copy_database(len(executor.loader.applied_migrations))
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _copy_database(applied: int) -> None:
    """Named by how far it had come, so that an upgrade that keeps failing displaces no earlier copy."""
    folder = settings.HOME / "backups"
    folder.mkdir(exist_ok=True)
    copy_sqlite(Path(connection.settings_dict["NAME"]), folder / f"before-upgrade-{applied:03}.sqlite3")
    for old in sorted(folder.glob("before-upgrade-*.sqlite3"))[:-COPIES_KEPT]:
        old.unlink()
