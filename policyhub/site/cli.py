"""The `policyhub` command's arguments. The work is in `commands`, loaded only once there is some."""

import io
import signal
import sys
from pathlib import Path
from typing import Any

import click

from analytics.analyses import ANALYSES
from policyhub.core.errors import Refusal
from policyhub.site import model_cli, server_cli
from policyhub.site.arguments import (
    NAME,
    TARGET,
    codebook_option,
    commands,
    dimension_option,
    encoding_option,
    json_option,
    project_argument,
)

method_option = click.option(
    "--method",
    type=click.Choice(["headings", "paragraphs", "sentences", "windows"]),
    default="headings",
    show_default=True,
    help="How documents are split.",
)


@click.group(commands={**model_cli.cli.commands, **server_cli.cli.commands})
@click.version_option(package_name="policyhub")
def cli() -> None:
    """Split, label and analyse policy documents. Data lies in POLICYHUB_HOME (default ~/.policyhub)."""


@cli.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@method_option
@encoding_option
@json_option
def segment(**arguments: Any) -> None:
    """Print a document's metadata and units. Nothing is stored."""
    from policyhub.site import segmenting

    segmenting.segment(**arguments)


@cli.command("import")
@project_argument
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--preview", is_flag=True, help="Show how the files are read, and store nothing.")
@click.option("--split", is_flag=True, help="Each row of a table is a document, to be split.")
@method_option
@click.option("--keep-copies", is_flag=True, help="Count copies of a document too.")
@click.option("--label-separator", type=NAME, default="", help="Besides |: one of 、 ; , / newline.")
@click.option("--level-separator", type=NAME, default="", help="One of > \\ / - _ :. By default, > or \\.")
@click.option("--random-sample", is_flag=True, help="The labelled rows were drawn by chance from all rows.")
@click.option("--coders", type=click.Choice(["members", "others"]), help="Who a table's coders are.")
@click.option("--column", "columns", type=NAME, multiple=True, metavar="NAME=ROLE", help="Such as 条款=text.")
@encoding_option
@click.option("--date-order", type=click.Choice(["day-first", "month-first"]), help="For 01/02/2024.")
@click.option("--sheet", type=NAME, default="", help="Where a workbook has several tables.")
@codebook_option
@dimension_option
@json_option
def import_files(**arguments: Any) -> None:
    """Import documents, tables, ZIP archives or folders, making PROJECT if it is new."""
    commands().import_files(**arguments)


@cli.command()
@project_argument
@click.option("--out", required=True, type=TARGET, help=".csv, .xlsx or .jsonl")
@click.option("--answers", is_flag=True, help="A row for each unit and annotator, not the final answers.")
@click.option("--main-label", is_flag=True, help="Add the most probable of the predicted labels.")
@click.option("--probabilities", is_flag=True, help="Add every label's probability.")
@codebook_option
@dimension_option
@json_option
def export(**arguments: Any) -> None:
    """Write every unit with its final and predicted labels, or every annotator's answers."""
    commands().export(**arguments)


@cli.command()
@project_argument
@click.argument("analysis", type=click.Choice([*ANALYSES, "full"]))
@click.option("--by", type=NAME, metavar="FIELD", help="year, plan, province, economic-region, a field, ...")
@click.option("--then", type=NAME, metavar="FIELD", help="Cross the groups with these.")
@click.option("--measure", type=click.Choice(["units", "mentions", "documents"]), help="By default, units.")
@click.option("--leave-out", "leave", type=NAME, multiple=True, metavar="LABEL", help="Of the total.")
@click.option("--compare", type=NAME, nargs=2, metavar="GROUP GROUP", help="Add their difference.")
@click.option("--across", type=NAME, metavar="DIMENSION", help="The cross-table's columns.")
@click.option("--percent", type=click.Choice(["row", "column", "all"]), help="By default, row.")
@click.option("--level", type=click.Choice(["leaves", "top"]), help="By default, leaves.")
@click.option("--value", type=click.Choice(["heat", "share", "count"]), help="What heat is ranked by.")
@click.option("--variant", type=click.Choice(["scaled", "published"]), help="Of PEI. By default, scaled.")
@click.option("--p", type=click.Choice(["share", "heat"]), help="What PEI's P is. By default, share.")
@click.option("--alpha", type=float, help="By default 0.6.")
@click.option("--beta", type=float, help="By default 0.4.")
@click.option("--tau", type=float, help="By default 0.25.")
@click.option("--label", type=NAME, help="Find the themes of its units.")
@click.option("--themes", type=click.IntRange(2, 50), help="How many. By default, the curve's bend.")
@click.option("--apart", is_flag=True, help="Find each period's themes on their own.")
@click.option("--words", "q", type=NAME, help="Only units with these, as in a search.")
@click.option("--from", "first", type=NAME, metavar="DATE")
@click.option("--to", "last", type=NAME, metavar="DATE")
@click.option("--in", "within", type=NAME, multiple=True, metavar="FIELD=GROUP", help="Only this group.")
@click.option("--table", help="A further table, such as panel, in place of the main one.")
@click.option("--out", type=TARGET, help="A table, chart or report.")
@click.option("--language", type=click.Choice(["en", "zh"]), default="en", help="Of a chart or report.")
@click.option("--grey", is_flag=True, help="Draw in greyscale.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
@codebook_option
@dimension_option
@json_option
def report(project: str, **arguments: Any) -> None:
    """Print an analysis, or save the full report."""
    found = commands().find_project(project)
    from policyhub.site import report_commands

    report_commands.report(found, **arguments)


@cli.command()
@project_argument
@click.argument("kind", type=click.Choice(["periods", "groups", "topics"]))
@click.argument("name", type=NAME)
@click.argument("lines", type=NAME, nargs=-1, required=True)
@click.option(
    "--field", type=NAME, default="", help="By default, province for groups and the text for topics."
)
@codebook_option
def grouping(project: str, **arguments: Any) -> None:
    """Save periods, groups or topics for `report --by NAME`. Each of LINES is "name: definition"."""
    found = commands().find_project(project)
    from policyhub.site import report_commands

    report_commands.save_grouping(found, **arguments)


@cli.command()
@project_argument
@click.option("--round", "round_number", type=int, help="Only this round's units; 1 is the open queue.")
@codebook_option
@dimension_option
@json_option
def agreement(project: str, **arguments: Any) -> None:
    """Print how far the annotators' independent first answers agree."""
    found = commands().find_project(project)
    from policyhub.site import agreement_command

    agreement_command.show(found, **arguments)


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as tidily as on Ctrl-C
    try:
        cli()
    except (Refusal, OSError) as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        from policyhub.core import faults  # it loads Django, which --help does not need

        if not (faults.is_disk_full(error) or faults.is_database_gone(error)):
            raise
        cause = "the disk is full" if faults.is_disk_full(error) else "the database cannot be reached"
        sys.exit(f"Error: {cause} ({str(error).splitlines()[0]}).")
