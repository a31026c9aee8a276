"""The commands of whoever runs a site: doctor, backup and restore."""

import json
import socket
import sys
from pathlib import Path

import click
from django.conf import settings

from policyhub.core import health
from policyhub.core.errors import Refusal
from policyhub.core.jobs import presence
from policyhub.site.safekeeping import backup
from policyhub.site.startup import migrate


def doctor(here: str | None, as_json: bool) -> None:
    if here:
        if socket.gethostname() not in presence.machines(here):
            raise Refusal(f"No {here} process is running on this machine.")
        return
    found = health.findings()
    lines = (f"{state:8} {name:15} {detail}" for name, (state, detail) in found.items())
    click.echo(
        json.dumps({name: each._asdict() for name, each in found.items()}) if as_json else "\n".join(lines)
    )
    sys.exit(any(each.state == health.FAILED for each in found.values()))


def write_backup(out: Path) -> None:
    rows = backup.write_backup(out, _show)
    click.echo(f"The site in {settings.HOME} is backed up to {out}. Rows: {rows}. It holds the secret key.")


def restore(file: Path, is_archive: bool) -> None:
    rows = backup.restore(file, _show, is_archive)
    migrate(keep_copy=False)
    click.echo(f"The site is restored. Rows: {rows}.")


def _show(step: str) -> None:
    click.echo(step, err=True)
