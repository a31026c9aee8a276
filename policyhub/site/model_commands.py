"""`policyhub train` and `policyhub simulate`."""

import json
from collections.abc import Sequence
from urllib.parse import urlencode

import click

from annotation.codebooks.lookup import require_codebook
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from annotation.review.searching import FIELD_FILTERS
from modeling import parts, triggers, versions
from modeling.jobs import request_simulation
from modeling.learners.names import NO_ENCODER, can_embed
from modeling.learners.recipes import QUICK, RECIPES
from modeling.models import Loop, loop_of
from policyhub.core import audit
from policyhub.core.errors import Refusal
from policyhub.core.models import Project
from policyhub.site import recipe_commands
from policyhub.site.commands import finish, run_with_progress
from policyhub.site.file_arguments import name_or_folder

SEARCH_FIELDS = {"words": "q", "from": "first", "to": "last"}


def train(
    project: Project,
    codebook: str,
    dimension: str,
    recipe: str,
    encoder: str | None,
    epochs: int | None,
    seed: int,
    where: Sequence[str],
    settings: Sequence[str],
    pin: bool,
    estimate: bool,
    as_json: bool,
) -> None:
    if epochs and not RECIPES[recipe].is_fine_tuned:
        raise Refusal(f"The {recipe} recipe learns in one step, so it takes no --epochs.")
    target = require_codebook(project, codebook)
    if dimension:  # all are trained together, but a wrong name should not pass
        scheme_of(target).pick(dimension)
    part = parts.part_of(target, _search(where)) if where else None
    if recipe != QUICK:
        changes = recipe_commands.settings_given(settings, encoder=encoder, epochs=epochs)
        return recipe_commands.train(target, recipe, changes, seed, part, pin, estimate, as_json)
    if settings or estimate:
        raise Refusal("The quick recipe takes no --set and no --estimate. Name another with --recipe.")
    if encoder:
        _choose_encoder(target, encoder)
    else:
        _embed_if_possible(target)
    audit.record(project, None, audit.Action.TRAINING, target.name, recipe)
    message = run_with_progress(triggers.request_training(target, seed, send=False, part=part))
    version = target.versions.latest("number")
    if pin:
        versions.pin(version)
    finish(as_json, message, version=version.number, encoder=version.encoder or None, scores=version.scores)


def simulate(
    project: Project,
    codebook: str,
    dimension: str,
    budget: int,
    seeds: int,
    strategies: Sequence[str],
    as_json: bool,
) -> None:
    target = require_codebook(project, codebook)
    tree = scheme_of(target).pick(dimension)
    _embed_if_possible(target)
    run_with_progress(job := request_simulation(target, budget, seeds, strategies, send=False))
    result = job.simulation.result
    if (curves := result["curves"].get(tree.key)) is None:
        raise Refusal(f"“{tree.dimension.name}” has too few final answers to replay.")
    if as_json:
        click.echo(
            json.dumps(result | {"dimension": tree.dimension.name, "curves": curves}, ensure_ascii=False)
        )
        return
    click.echo(f"Macro F1 on the held-out part, mean over the seeds ({seeds}):")
    click.echo("".join(f"{name:>13}" for name in ["labelled", *curves]))
    for points in zip(*curves.values(), strict=True):
        click.echo(f"{points[0]['labelled']:13}" + "".join(f"{each['macro_f1']:13.3f}" for each in points))


def _choose_encoder(codebook: Codebook, encoder: str) -> None:
    """One that does not work is refused, and is not remembered."""
    if encoder.casefold() != NO_ENCODER:
        encoder = name_or_folder(encoder)
        run_with_progress(triggers.request_embedding(codebook, encoder, send=False))
    Loop.objects.update_or_create(codebook=codebook, defaults={"encoder": encoder})


def _embed_if_possible(codebook: Codebook) -> None:
    if (encoder := loop_of(codebook).wanted_encoder) and can_embed():
        try:
            run_with_progress(triggers.request_embedding(codebook, encoder, send=False))
        except Refusal as refusal:
            click.echo(f"{refusal}\nGoing on with TF-IDF alone.", err=True)


def _search(conditions: Sequence[str]) -> str:
    search, places = dict[str, str](), iter(FIELD_FILTERS)
    for field, equals, value in (condition.partition("=") for condition in conditions):
        if not field or not equals:
            raise Refusal("Write --where FIELD=VALUE, such as region=河北, words=补贴, from=2016 or to=2020.")
        if field == "year":
            search |= {"first": value, "last": value}
        elif field in SEARCH_FIELDS:
            search[SEARCH_FIELDS[field]] = value
        elif place := next(places, None):
            search |= {f"field{place}": field, f"value{place}": value}
        else:
            raise Refusal(f"--where takes at most {len(FIELD_FILTERS)} fields.")
    return urlencode(search)
