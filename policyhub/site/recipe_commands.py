"""The commands for the recipes beyond the quick one."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from django.core.files import File

from annotation.codebooks import paths
from annotation.codebooks.lookup import require_codebook
from annotation.codebooks.models import Codebook
from annotation.codebooks.names import Names
from annotation.codebooks.scheme import scheme_of
from modeling import triggers
from modeling.download import archive_chunks
from modeling.learners.recipes import LABEL_ATTENTION, Recipe
from modeling.models import live_version
from modeling.recipes import experiments, jobs, vocabulary
from modeling.recipes.drafts import keep_and_import
from modeling.recipes.form import RecipeForm, default_recipe, method_named
from modeling.word_lists import words_in
from policyhub.core import audit
from policyhub.core.downloads import table_chunks
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing
from policyhub.core.models import Project
from policyhub.site.commands import finish, run_with_progress
from policyhub.site.file_arguments import name_or_folder

YES, NO = {"true", "yes", "on", "1"}, {"false", "no", "off", "0"}
SHOWN_CANDIDATES = 50


def settings_given(pairs: Sequence[str], **options: object) -> dict[str, str]:
    changes = {name: str(value) for name, value in options.items() if value}
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not equals:
            raise Refusal("Write --set NAME=VALUE, such as learning_rate=3e-5.")
        changes[name.strip().casefold().replace("-", "_")] = value.strip()
    return changes


def adjusted(recipe: Recipe, codebook: Codebook, changes: dict[str, str]) -> Recipe:
    data = RecipeForm.values_of(recipe)
    for name, value in changes.items():
        if name not in recipe.adjustable:
            known = ", ".join(recipe.adjustable) or "none"
            raise Refusal(f"The {recipe.name} recipe has no setting “{name}”. It has: {known}")
        data[name] = _value(name, value, data[name], codebook)
    form = RecipeForm(data, codebook, recipe, is_administrator=True)
    for name, errors in form.errors.items():
        field = form.fields.get(name)
        choices = (
            f" It can be: {', '.join(dict(field.choices))}" if field and hasattr(field, "choices") else ""
        )
        raise Refusal(f"{name}: " * bool(field) + " ".join(map(str, errors)) + choices)
    return form.recipe


def _value(name: str, written: str, usual: object, codebook: Codebook) -> object:
    if isinstance(usual, bool):
        if written.casefold() not in YES | NO:
            raise Refusal(f"{name} is true or false.")
        return written.casefold() in YES
    if name == "penalised":
        names, label_ids = (
            [Names(tree) for tree in scheme_of(codebook).trees if tree.dimension.multi_label],
            [],
        )
        for path in paths.split_paths(written):
            if len(found := [pk for each in names for pk in each.candidates(path)]) != 1:
                raise Refusal(
                    f"penalised: “{paths.format_path(path)}” is no label of a multi-label dimension."
                )
            label_ids += found
        return label_ids
    return name_or_folder(written) if name in ("encoder", "summary") else written.casefold()


def train(
    codebook: Codebook,
    name: str,
    changes: dict[str, str],
    seed: int,
    part: str | None,
    pin: bool,
    estimate: bool,
    as_json: bool,
) -> None:
    recipe = adjusted(default_recipe(name, codebook), codebook, changes)
    if recipe.top_level:
        raise Refusal("top_level is for experiments: a version must answer for every label.")
    if not estimate:
        triggers.cancel_waiting_trainings(codebook)
        audit.record(codebook.project, None, audit.Action.TRAINING, codebook.name, name)
    message = run_with_progress(
        job := jobs.request_run(codebook, recipe, seed, part, pin, estimate, send=False)
    )
    if estimate:
        return finish(as_json, message, **job.recipe_run.plan)
    version = codebook.versions.filter(recipe=name).latest("number")
    facts = {key: version.data[key] for key in ("cut_off", "windowed", "unpredicted") if key in version.data}
    epochs = [each for own in job.recipe_run.epochs.values() for each in own]
    facts |= {"scores": version.scores, "settings": recipe.settings, "epochs": epochs}
    finish(as_json, message, version=version.number, recipe=name, encoder=recipe.encoder or None, **facts)


def experiment(
    project: Project,
    codebook: str,
    dimension: str,
    recipes: Sequence[str],
    encoders: Sequence[str],
    summaries: Sequence[str],
    ablation: bool,
    seeds: int,
    units: int | None,
    epochs: int | None,
    settings: Sequence[str],
    out: Path | None,
    as_json: bool,
) -> None:
    target, changes = require_codebook(project, codebook), settings_given(settings, epochs=epochs)
    if out and out.suffix.lower() not in (".csv", ".xlsx"):
        raise Refusal("Give --out a name that ends in .csv or .xlsx.")
    tree = scheme_of(target).pick(dimension)
    usual = [experiments.named_recipe(name, target) for name in [*recipes, *[LABEL_ATTENTION] * ablation]]
    for name in changes.keys() - {name for recipe in usual for name in recipe.adjustable} if usual else ():
        raise Refusal(f"None of these recipes has a setting “{name}”.")
    for name in changes.keys() & {"test_share", "validation_share"}:
        raise Refusal(f"An experiment's split is fixed, so it takes no {name}.")
    chosen = [
        adjusted(each, target, {k: v for k, v in changes.items() if k in each.adjustable}) for each in usual
    ]
    whole = chosen.pop() if ablation else None
    models = (
        [name_or_folder(each) for each in encoders],
        [method_named(name_or_folder(each)) for each in summaries],
    )
    rows = experiments.rows_for(tree, chosen, *models, whole)
    run_with_progress(
        job := jobs.request_experiment(target, tree.dimension.pk, rows, seeds, units, send=False)
    )
    result = job.experiment.result
    if out:
        with replacing(out) as stream:
            stream.writelines(table_chunks(out.suffix.lower()[1:], experiments.table_of(result)))
    if as_json:
        return click.echo(json.dumps(result, ensure_ascii=False))
    figures = ["macro_f1", "micro_f1", "samples_f1", "accuracy"]
    click.echo(f"Tested on {result['tested']} units. Mean ± standard deviation over the seeds:")
    click.echo("".join(f"{name:16}" for name in figures))
    for row in result["rows"]:
        cells = (
            f"{mean:.3f}" + ("" if sd is None else f" ± {sd:.3f}")
            for mean, sd in map(row["figures"].get, figures)
        )
        about = [experiments.title_of(row), row["model"], row["recipe"]["summary"] * (len(summaries) > 0)]
        click.echo("".join(f"{cell:16}" for cell in cells) + ", ".join(filter(None, about)))
    if ablation and not result["terms"]:
        click.echo("No terms are approved, so rows that differ only in them are equal.", err=True)


def terms(project: Project, add: Sequence[str], remove: Sequence[str], as_json: bool) -> None:
    if add or remove:
        vocabulary.change_terms(project, words_in("\n".join(add)), words_in("\n".join(remove)))
    else:
        run_with_progress(jobs.request_mining(project, send=False))
    stored = vocabulary.vocabulary_of(project)
    approved, candidates = words_in(stored.terms), vocabulary.candidates(stored)
    lines = [
        "{count:8} {units:8} {tf_idf:8.0f}  {term}".format(**each) for each in candidates[:SHOWN_CANDIDATES]
    ]
    table = [] if add or remove else ["   count    units   TF-IDF", *lines]
    finish(
        as_json,
        "\n".join([*table, f"Approved: {', '.join(approved) or 'none'}"]),
        terms=approved,
        candidates=candidates,
    )


def import_predictions(project: Project, file: Path, codebook: str, as_json: bool, **asked: Any) -> None:
    target = require_codebook(project, codebook)
    triggers.cancel_waiting_trainings(target)
    with file.open("rb") as stream:
        job = keep_and_import(target, File(stream, file.name), send=False, **asked)
    audit.record(project, None, audit.Action.TRAINING, target.name, file.name)
    message, version = run_with_progress(job), target.versions.latest("number")
    finish(as_json, message, version=version.number, scores=version.scores)


def download(project: Project, codebook: str, number: int | None, out: Path, as_json: bool) -> None:
    target = require_codebook(project, codebook)
    version = target.versions.filter(number=number).first() if number else live_version(target)
    if version is None:
        raise Refusal(f"There is no model {number}." if number else "There is no model yet. Train one.")
    with replacing(out) as stream:
        stream.writelines(archive_chunks(version))
    audit.record(project, None, audit.Action.DOWNLOAD, f"Model {version.number}", out.name)
    finish(as_json, f"Model {version.number} is written to {out}.", version=version.number)
