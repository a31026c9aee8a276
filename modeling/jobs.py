"""Asking for the jobs that change no model: simulating, and labelling new texts. No ML library is loaded."""

from collections.abc import Collection
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from modeling.learners.names import DEFAULT, RANDOM, STRATEGIES
from modeling.models import Inquiry, Trial, live_version
from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import ACTIVE_STATES, Job, User

INQUIRIES_KEPT_FOR = timedelta(days=1)
MAX_WAITING = 20  # inquiries of one codebook


def simulate(run: Run, codebook_id: int, budget: int, seeds: int, strategies: list[str]) -> str:
    from modeling import simulating

    return simulating.simulate(run, Codebook.objects.get(pk=codebook_id), budget, seeds, strategies)


def try_text(run: Run, trial_id: int) -> str:
    from modeling import trying

    return trying.try_text(run, Trial.objects.get(pk=trial_id))


def predict_texts(run: Run, inquiry_id: int) -> str:
    from modeling import trying

    if (inquiry := Inquiry.objects.filter(pk=inquiry_id).first()) is None:
        raise Refusal(_("These texts are no longer kept. Send them again."))
    return trying.predict_texts(run, inquiry)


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


def request_predictions(codebook: Codebook, texts: list[str]) -> Inquiry:
    if (version := live_version(codebook)) is None or not version.can_predict:
        raise Refusal(_("Train a model first."))
    with writing():
        Inquiry.objects.filter(created_at__lt=timezone.now() - INQUIRIES_KEPT_FOR).delete()
        if Inquiry.objects.filter(codebook=codebook, job__state__in=ACTIVE_STATES).count() >= MAX_WAITING:
            raise Refusal(_("%d such requests are waiting already. Send more texts in each.") % MAX_WAITING)
        inquiry = Inquiry.objects.create(codebook=codebook, texts=texts)
        inquiry.job = lifecycle.enqueue(
            predict_texts,
            codebook.project,
            title=_("Label new texts"),
            lock=f"predict:{inquiry.pk}",
            queue="gpu" if version.full_recipe.is_fine_tuned else "default",
            inquiry_id=inquiry.pk,
        )
        inquiry.save(update_fields=["job"])
    return inquiry
