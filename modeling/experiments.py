"""Asking for the jobs that change no model: a simulation, and trying a text. It imports no ML library."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from modeling.learners.names import DEFAULT, RANDOM, STRATEGIES
from modeling.models import Trial
from policyhub.core.database import writing
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import Job, User


def simulate(run: Run, codebook_id: int, budget: int, seeds: int, strategies: list[str]) -> str:
    from modeling import simulating

    return simulating.simulate(run, Codebook.objects.get(pk=codebook_id), budget, seeds, strategies)


def try_text(run: Run, trial_id: int) -> str:
    from modeling import trying

    return trying.try_text(run, Trial.objects.get(pk=trial_id))


def simulation_lock(codebook: Codebook) -> str:
    return f"simulate:{codebook.pk}"


def request_simulation(
    codebook: Codebook, budget: int, seeds: int, strategies: Collection[str], send: bool = True
) -> Job:
    """The default strategy and random order are always among those compared."""
    return lifecycle.enqueue(
        simulate,
        codebook.project,
        title=_("Simulate labelling for %s") % codebook.name,
        lock=simulation_lock(codebook),
        queue="gpu",
        send=send,
        codebook_id=codebook.pk,
        budget=budget,
        seeds=seeds,
        strategies=[name for name in STRATEGIES if name in {DEFAULT, RANDOM, *strategies}],
    )


def request_trial(codebook: Codebook, author: User, text: str) -> None:
    with writing():
        fresh = {"text": text, "result": None}
        trial = Trial.objects.update_or_create(codebook=codebook, author=author, defaults=fresh)[0]
        trial.job = lifecycle.enqueue(
            try_text, codebook.project, title=_("Try a text"), lock=f"try:{trial.pk}", trial_id=trial.pk
        )
        trial.save(update_fields=["job"])
