"""The arguments that several commands share."""

import os
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from policyhub.core.errors import Refusal


class Name(click.ParamType):
    """Under an ASCII locale, Python hands over a Chinese argument as escaped bytes."""

    name = "name"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return value.encode(errors="surrogateescape").decode(errors="replace")


class Target(click.Path):
    """A file to write."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not path.parent.is_dir():
            raise Refusal(f"There is no folder {path.parent}.")
        return path


NAME, TARGET = Name(), Target(dir_okay=False)
project_argument = click.argument("project", type=NAME)
codebook_option = click.option("--codebook", type=NAME, default="", help="Needed where there are several.")
dimension_option = click.option("--dimension", type=NAME, default="", help="Needed where there are several.")
encoding_option = click.option("--encoding", default="", help="For files that are not UTF-8, UTF-16 or GBK.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def commands() -> ModuleType:
    from policyhub.site.startup import migrate, start_django

    start_django()
    migrate()
    from policyhub.site import commands

    return commands
