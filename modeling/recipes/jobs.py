"""Asking for the recipes' jobs. The web process loads this, so each job imports its own libraries."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from modeling.learners.recipes import Recipe
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import Job, Project


def train(
    run: Run, codebook_id: int, recipe: dict[str, Any], seed: int, part: str | None, **live: bool
) -> str:
    from modeling.recipes.training import train_recipe

    return train_recipe(run, Codebook.objects.get(pk=codebook_id), Recipe.stored(recipe), seed, part, **live)


def estimate(
    run: Run, codebook_id: int, recipe: dict[str, Any], seed: int, part: str | None, **live: bool
) -> str:
    from modeling.recipes.planning import estimate_recipe

    return estimate_recipe(run, Codebook.objects.get(pk=codebook_id), Recipe.stored(recipe), seed, part)


def extend(run: Run, codebook_id: int) -> str:
    from modeling.refreshing import predict_new_and_rank

    return predict_new_and_rank(run, Codebook.objects.get(pk=codebook_id), may_be_slow=True)


def experiment(run: Run, codebook_id: int, **asked: Any) -> str:
    from modeling.recipes.experimenting import run_experiment

    return run_experiment(run, Codebook.objects.get(pk=codebook_id), **asked)


def import_predictions(run: Run, codebook_id: int, **asked: Any) -> str:
    from modeling.recipes.importing import import_table

    return import_table(run, Codebook.objects.get(pk=codebook_id), **asked)


def summarise(run: Run, codebook_id: int) -> str:
    from modeling.recipes.summarising import summarise_codebook

    return summarise_codebook(run, Codebook.objects.get(pk=codebook_id))


def mine(run: Run) -> str:
    from modeling.recipes.vocabulary import mine_terms

    return mine_terms(run, run.project)


def recipe_lock(codebook: Codebook) -> str:
    """Not the quick loop's lock, which goes on re-ranking meanwhile."""
    return f"recipe:{codebook.pk}"


def experiment_lock(codebook: Codebook) -> str:
    return f"experiment:{codebook.pk}"


def summary_lock(codebook: Codebook) -> str:
    return f"summarise:{codebook.pk}"


def mining_lock(project: Project) -> str:
    return f"terms:{project.pk}"


def asked_for(codebook: Codebook) -> QuerySet[Job]:
    """The jobs that train a recipe or estimate its time, in their order."""
    return codebook.project.jobs.filter(lock=recipe_lock(codebook), arguments__has_key="recipe").order_by(
        "pk"
    )


def last_asked(codebook: Codebook, name: str) -> Job | None:
    return asked_for(codebook).filter(arguments__recipe__name=name).last()


def _enqueue(task: Any, codebook: Codebook, title: str, lock: str, queue: str = "gpu", **more: Any) -> Job:
    return lifecycle.enqueue(
        task, codebook.project, title=title, lock=lock, queue=queue, codebook_id=codebook.pk, **more
    )


def request_run(
    codebook: Codebook,
    recipe: Recipe,
    seed: int = 0,
    part: str | None = None,
    pin: bool = False,
    unless_worse: bool = False,
    only_estimate: bool = False,
    send: bool = True,
) -> Job:
    title = _("Estimate %(recipe)s for %(name)s") if only_estimate else _("Train %(recipe)s for %(name)s")
    return _enqueue(
        estimate if only_estimate else train,
        codebook,
        title % {"recipe": recipe.name, "name": codebook.name},
        recipe_lock(codebook),
        send=send,
        recipe=recipe.as_stored(),
        seed=seed,
        part=part,
        pin=pin,
        unless_worse=unless_worse,
    )


def request_extension(codebook: Codebook) -> Job:
    return _enqueue(extend, codebook, _("Predict the new units of %s") % codebook.name, recipe_lock(codebook))


def request_experiment(
    codebook: Codebook,
    dimension: int,
    rows: Sequence[tuple[str, Recipe]],
    seeds: int,
    units: int | None,
    send: bool = True,
) -> Job:
    """A row is its name in the ablation, if it has one, and its recipe."""
    return _enqueue(
        experiment,
        codebook,
        _("Compare recipes for %s") % codebook.name,
        experiment_lock(codebook),
        send=send,
        dimension=dimension,
        rows=[[name, recipe.as_stored()] for name, recipe in rows],
        seeds=seeds,
        units=units,
    )


def request_predictions_import(codebook: Codebook, send: bool = True, **asked: Any) -> Job:
    title = _("Import predictions for %s") % codebook.name
    return _enqueue(import_predictions, codebook, title, recipe_lock(codebook), "default", send=send, **asked)


def request_summaries(codebook: Codebook) -> Job:
    return _enqueue(
        summarise, codebook, _("Summarise the documents of %s") % codebook.name, summary_lock(codebook)
    )


def request_mining(project: Project, send: bool = True) -> Job:
    return lifecycle.enqueue(mine, project, title=_("Find terms"), lock=mining_lock(project), send=send)
