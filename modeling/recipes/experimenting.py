"""The experiment job: recipes and seeds on one split of a dimension's final answers."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from modeling.learners import comparing
from modeling.learners.material import Material, Workshop
from modeling.learners.recipes import LLM, MIN_UNITS, QUICK, Recipe
from modeling.models import Experiment
from modeling.reading import Reading
from modeling.recipes import planning, problems
from modeling.recipes.durations import Countdown, timed
from modeling.recipes.summarising import Summariser
from modeling.recipes.syllabus import Syllabus, open_draft, split_of
from modeling.recipes.vocabulary import terms_of
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

KEPT = 30


def run_experiment(
    run: Run,
    codebook: Codebook,
    dimension: int,
    rows: Sequence[tuple[str, dict]],
    seeds: int,
    units: int | None,
) -> str:
    recipes = [comparing.on_the_split(Recipe.stored(stored)) for _name, stored in rows]
    workshop, reading = (
        planning.workshop_for(run, codebook, recipes),
        planning.read_for_recipes(run, codebook),
    )
    work = repr([rows, seeds])
    folder, syllabus = open_draft(
        run.job, codebook, reading, lambda: _syllabus(codebook, reading, dimension, units, work)
    )
    [split], corpus, store = syllabus.splits, reading.reader.corpus, reading.reader.store
    if not syllabus.terms:  # so that rows that differ only in them are trained once
        recipes = [replace(each, terms=False) for each in recipes]
    for method in dict.fromkeys(recipe.summary for recipe in recipes):
        summariser = Summariser(codebook, method)
        missing = summariser.missing(corpus, corpus.rows_of(split.unit_ids))
        summariser.fill(missing, lambda done: run.progress(done, _("Summarising")))

    @cache
    def material_reading(characters: int, summary: str) -> Material:
        own = next(each for each in recipes if (each.characters_read, each.summary) == (characters, summary))
        return syllabus.material(split, reading, own)

    def material_for(recipe: Recipe) -> Material:
        return material_reading(recipe.characters_read, recipe.summary)

    planned, runs = comparing.entries(recipes, range(seeds)), defaultdict[int, list](list)
    seconds = _expected_seconds(run, planned, material_for, workshop)
    result: dict[str, Any] = {
        "dimension": reading.trees[split.index].dimension.name,
        "learnt": len(split.learnt_ids),
        "tested": int(split.is_test.sum()),
        "fingerprint": syllabus.fingerprint,
        "terms": len(syllabus.terms.splitlines()),
        "seconds": seconds,
        "multi_label": reading.trees[split.index].dimension.multi_label,
    }

    models = {QUICK: store.encoder if store else "", LLM: settings.LLM_MODEL}

    def store_result() -> None:
        result["rows"] = [
            {
                "name": name,
                "recipe": recipe.as_stored(),
                "model": models.get(recipe.name, recipe.encoder),
                "runs": runs[place],
                "figures": comparing.summed_up(runs[place]),
            }
            for place, ((name, _settings), recipe) in enumerate(zip(rows, recipes, strict=True))
        ]
        Experiment.objects.update_or_create(job=run.job, defaults={"codebook": codebook, "result": result})

    store_result()
    facts = {"run": 1, "runs": len(planned)}
    progress = Countdown(run, seconds).step(0, 1, lambda: _("Run %(run)d of %(runs)d") % facts)
    results = comparing.compare(planned, material_for, workshop, folder, progress)
    for entry in planned:
        with problems.in_words(entry.recipe):
            runs[entry.place].append(next(results)[1] | {"seed": entry.seed})
        facts["run"] += 1
        store_result()
    shutil.rmtree(folder, ignore_errors=True)
    codebook.experiments.exclude(pk__in=codebook.experiments.order_by("-pk").values("pk")[:KEPT]).delete()
    return _("The experiment is done. Runs: %d.") % len(planned)


def _syllabus(codebook: Codebook, reading: Reading, dimension: int, units: int | None, work: str) -> Syllabus:
    index = next((at for at, tree in enumerate(reading.trees) if tree.dimension.pk == dimension), None)
    refusal = Refusal(
        _("An experiment needs %d different units with a final answer. Label some more.") % MIN_UNITS
    )
    if index is None or (answered := reading.lesson.tasks[index].answered).sum() < MIN_UNITS:
        raise refusal
    kept = np.random.default_rng(0).permutation(np.flatnonzero(answered))[:units]
    split = split_of(reading, index, np.isin(np.arange(len(answered)), kept), comparing.TEST_SHARE)
    if len(np.unique(split.groups[~split.is_test])) < 2:
        raise refusal
    return Syllabus(work, codebook.revision, "\n".join(terms_of(codebook.project)), [split])


def _expected_seconds(
    run: Run,
    planned: Sequence[comparing.Entry],
    material_for: Callable[[Recipe], Material],
    workshop: Workshop,
) -> float:
    """Of the fine-tuning. It also tries each encoder and counts the requests, before hours are spent."""
    run.progress(0, _("Reading the units"))
    times, requests, total = dict[Recipe, float](), set[bytes](), 0.0
    for entry in {entry.weights: entry for entry in planned}.values():
        recipe, material = entry.recipe, material_for(entry.recipe)
        examples = material.examples.rows(np.flatnonzero(~material.is_test))
        with problems.in_words(recipe):
            if recipe.is_fine_tuned and recipe not in times:
                times[recipe] = timed(run, workshop.fine_tuning(recipe, examples, entry.seed))[0]
            if recipe.name == LLM:
                tested = material.examples.rows(np.flatnonzero(material.is_test)).texts
                requests |= workshop.prompter(recipe, examples, entry.seed).missing(tested)
                if len(requests) > recipe.max_requests:
                    raise problems.over_cap(len(requests), recipe)
        total += times.get(recipe, 0)
    return total
