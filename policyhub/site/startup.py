"""Bringing Django up for a command, on a home that may be empty or from an earlier release."""

import os

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def start_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "policyhub.site.settings"
    django.setup()
    with FileLock(settings.HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
