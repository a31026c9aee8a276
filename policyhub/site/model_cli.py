"""The arguments of the commands for models."""

from pathlib import Path
from typing import Any

import click

from modeling.learners import recipes
from modeling.learners.names import DEFAULT_BUDGET, DEFAULT_SEEDS, MAX_BUDGET, MAX_SEEDS, STRATEGIES
from modeling.learners.recipes import QUICK, RECIPES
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

cli = click.Group()
FILE = click.Path(dir_okay=False, path_type=Path)
epochs_option = click.option("--epochs", type=click.IntRange(1), help="For recipes that train in epochs.")
settings_option = click.option(
    "--set", "settings", type=NAME, multiple=True, metavar="NAME=VALUE", help="Such as batch_size=8."
)
pin_option = click.option("--pin", is_flag=True, help="Keep it live when newer versions are trained.")


def run_recipe_command(name: str, project: str, **arguments: Any) -> None:
    found = commands().find_project(project)
    from policyhub.site import recipe_commands

    getattr(recipe_commands, name)(found, **arguments)


@cli.command()
@project_argument
@click.option("--recipe", type=click.Choice(RECIPES, case_sensitive=False), default=QUICK, show_default=True)
@click.option(
    "--encoder",
    type=NAME,
    help="A name on Hugging Face, or a folder. For quick also none, and it is remembered.",
)
@epochs_option
@settings_option
@click.option("--estimate", is_flag=True, help="Only say how long it would take.")
@pin_option
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--where", type=NAME, multiple=True, metavar="FIELD=VALUE", help="Learn from this part alone.")
@codebook_option
@dimension_option
@json_option
def train(project: str, **arguments: Any) -> None:
    """Train a model, predict every unit and rank the queue."""
    found = commands().find_project(project)
    from policyhub.site import model_commands

    model_commands.train(found, **arguments)


@cli.command()
@project_argument
@click.option(
    "--budget",
    type=click.IntRange(1, MAX_BUDGET),
    default=DEFAULT_BUDGET,
    show_default=True,
    help="Labels to spend.",
)
@click.option(
    "--seeds", type=click.IntRange(1, MAX_SEEDS), default=DEFAULT_SEEDS, show_default=True, help="How many."
)
@click.option(
    "--strategy",
    "strategies",
    type=click.Choice(STRATEGIES),
    multiple=True,
    default=STRATEGIES,
    help="Only these, beside default and random.",
)
@codebook_option
@dimension_option
@json_option
def simulate(project: str, **arguments: Any) -> None:
    """Replay the final answers under each strategy, and score it on a held-out part."""
    found = commands().find_project(project)
    from policyhub.site import model_commands

    model_commands.simulate(found, **arguments)


@cli.command()
@project_argument
@click.option("--recipe", "recipes", type=click.Choice(recipes.COMPARED, case_sensitive=False), multiple=True)
@click.option("--encoder", "encoders", type=NAME, multiple=True, help="By default, each recipe's usual one.")
@click.option("--summary", "summaries", type=NAME, multiple=True, help="none, textrank, or a model.")
@click.option("--ablation", is_flag=True, help="The seven rows of label-attention.")
@click.option(
    "--seeds",
    type=click.IntRange(1, recipes.MAX_SEEDS),
    default=recipes.DEFAULT_SEEDS,
    show_default=True,
    help="How many.",
)
@click.option("--units", type=click.IntRange(recipes.MIN_UNITS), help="Use only so many labelled units.")
@epochs_option
@settings_option
@click.option("--out", type=TARGET, help=".csv or .xlsx")
@codebook_option
@dimension_option
@json_option
def experiment(**arguments: Any) -> None:
    """Compare recipes, encoders and summaries on one split. Each can be named several times."""
    run_recipe_command("experiment", **arguments)


@cli.command()
@project_argument
@click.option("--add", type=NAME, multiple=True, metavar="TERM", help="Approve it.")
@click.option("--remove", type=NAME, multiple=True, metavar="TERM")
@json_option
def terms(**arguments: Any) -> None:
    """Find candidates for domain terms, or change the approved ones."""
    run_recipe_command("terms", **arguments)


@cli.command("import-predictions")
@project_argument
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--unseen", is_flag=True, help="Their model learnt from none of the project's answers.")
@pin_option
@encoding_option
@codebook_option
@json_option
def import_predictions(**arguments: Any) -> None:
    """Make a model version of a table with the columns id and predicted."""
    run_recipe_command("import_predictions", **arguments)


@cli.command()
@project_argument
@click.option("--out", required=True, type=TARGET, help="A .zip file.")
@click.option("--version", "number", type=click.IntRange(1, 10**9), help="By default, the live one.")
@codebook_option
@json_option
def download(**arguments: Any) -> None:
    """Save a model with its model card, for use without the server."""
    run_recipe_command("download", **arguments)


@cli.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("texts", type=NAME, nargs=-1)
@click.option("--embeddings", type=NAME, default="", help="A folder with the quick model's encoder.")
@click.option("--json", "as_json", is_flag=True, help="A JSON object on each line, with probabilities.")
def predict(**arguments: Any) -> None:
    """Label TEXTS, or the lines of standard input, with an unpacked download."""
    from policyhub.site import predicting

    predicting.predict(**arguments)
