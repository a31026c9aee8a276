"""The arguments of the commands that run a site, and look after it."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

import click

from policyhub.site.arguments import NAME, TARGET, commands, json_option, project_argument

QUEUES = ["default", "gpu"]
cli = click.Group()
host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="0.0.0.0 opens it to your network."
)
port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)


def operating() -> ModuleType:
    """These commands migrate nothing first."""
    from policyhub.site.startup import start_django

    start_django()
    return import_module("policyhub.site.operating")


@cli.command()
@host_option
@port_option
def serve(host: str, port: int) -> None:
    """Run the site, its workers and its scheduler."""
    commands()
    from policyhub.site import server

    server.serve(host, port, server.Staff(QUEUES, schedules=True))


@cli.command()
@host_option
@port_option
def web(host: str, port: int) -> None:
    """Run the site alone."""
    commands()
    from policyhub.site import server

    server.serve(host, port, server.Staff([], schedules=False))


@cli.command()
@click.argument("queue", type=click.Choice(QUEUES))
def worker(queue: str) -> None:
    """Do the jobs of one queue."""
    commands()
    from policyhub.site import server

    server.Staff([queue], schedules=False).work()


@cli.command()
def scheduler() -> None:
    """Send lost jobs again, and start scheduled training."""
    commands()
    from policyhub.site import server

    server.Staff([], schedules=True).work()


@cli.command()
@click.option(
    "--here", type=click.Choice([*QUEUES, "scheduler"]), help="Only whether it runs on this machine."
)
@json_option
def doctor(here: str | None, as_json: bool) -> None:
    """Report on the database, broker, disk, workers and GPU."""
    operating().doctor(here, as_json)


@cli.command()
@click.option("--out", required=True, type=TARGET, help="A .zip file.")
def backup(out: Path) -> None:
    """Save the whole site, while people go on working."""
    operating().write_backup(out)


@cli.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--archive", "is_archive", is_flag=True, hidden=True)  # for upgrading one
def restore(file: Path, is_archive: bool) -> None:
    """Bring a backup back into an empty site, on either database."""
    operating().restore(file, is_archive)


@cli.command()
@project_argument
@click.option("--out", required=True, type=TARGET, help="A .zip file.")
def archive(project: str, out: Path) -> None:
    """Save one project, to be opened on any server."""
    commands().archive(project, out)


@cli.command("open")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", type=NAME, default="", help="Its short name here, if not the one that it had.")
@click.option(
    "--with-team", is_flag=True, help="Its people are the accounts of the same usernames, made if need be."
)
def open_archive(file: Path, name: str, with_team: bool) -> None:
    """Add a project from its archive."""
    commands().open_archive(file, name, with_team)


@cli.command()
@click.argument("username", type=NAME)
@click.password_option()
def password(username: str, password: str) -> None:
    """Set a new password for someone who has forgotten theirs."""
    commands().set_password(username, password)
