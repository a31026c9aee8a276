"""Training a recipe: its settings, its expected time, and its epochs as they end."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from modeling.learners.recipes import DEEP, KNOWN_ENCODERS, LLM, Recipe
from modeling.models import RecipeRun
from modeling.pages.frame import back_to, model_page
from modeling.recipes import jobs
from modeling.recipes.drafts import keep_and_import
from modeling.recipes.durations import expectation
from modeling.recipes.form import ABOUT, STUDIES, STUDY_ENCODERS, RecipeForm, check_recipe, default_recipe
from modeling.recipes.remarks import script_warning
from modeling.recipes.vocabulary import terms_of
from policyhub.core.access import Member
from policyhub.core.audit import Action
from policyhub.core.errors import Refusal
from policyhub.core.forms import refusals_shown_in
from policyhub.core.models import Job
from policyhub.core.views.jobs import current_jobs, jobs_context

MAIN_SETTINGS = ["encoder", "epochs", "summary", "shots", "max_requests"]
FEW_TESTED = 50
PILLS = [(name, STUDIES.get(name, ""), words) for name, words in ABOUT.items()]


def _pin_field() -> forms.BooleanField:
    return forms.BooleanField(
        label=gettext_lazy("Pin it"),
        required=False,
        help_text=gettext_lazy("Otherwise it is live until the next retraining."),
    )


class RunForm(forms.Form):
    seed = forms.IntegerField(label=gettext_lazy("Seed"), min_value=0, max_value=2**32 - 1, initial=0)
    pin = _pin_field()


class PredictionsForm(forms.Form):
    file = forms.FileField(label=gettext_lazy("Table of predictions"))
    encoding = forms.CharField(
        label=gettext_lazy("Encoding"),
        required=False,
        max_length=40,
        help_text=gettext_lazy("Only for files that are not UTF-8, UTF-16 or GBK."),
    )
    unseen = forms.BooleanField(
        label=gettext_lazy("The model that made them learnt from none of this project's answers"),
        required=False,
        help_text=gettext_lazy(
            "Only then are they scored, and can the corrected shares rest on them. Otherwise the quick model "
            "supplies the correction."
        ),
    )
    pin = _pin_field()


@model_page
def show(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponse:
    asked = jobs.asked_for(codebook)
    latest = asked.last()
    name = request.GET.get("recipe") or (latest.arguments["recipe"]["name"] if latest else DEEP)
    if name not in ABOUT:
        raise Http404
    last = jobs.last_asked(codebook, name)
    usual = default_recipe(name, codebook)
    before = last.arguments if last and "defaults" not in request.GET else {"recipe": usual.as_stored()}
    form = RecipeForm(
        request.POST or None, codebook, Recipe.stored(before["recipe"]), member.user.is_superuser
    )
    form.fields.pop("top_level", None)  # for experiments: a version must answer for every label
    run_form = RunForm(request.POST or None, initial={"pin": usual.is_fine_tuned} | before)
    if all([form.is_valid(), run_form.is_valid()]):
        jobs.request_run(
            codebook,
            form.recipe,
            unless_worse=True,
            only_estimate="estimate" in request.POST,
            **run_form.cleaned_data,
        )
        if "estimate" not in request.POST:
            member.log(Action.TRAINING, codebook.name, name)
        query = {"codebook": codebook.pk, "recipe": name}
        return redirect(reverse("train-recipe", args=[member.project.name], query=query))
    further = [field for field in form if field.name not in MAIN_SETTINGS]
    context = {
        "recipes": PILLS,
        "name": name,
        "about": ABOUT[name],
        "study_encoder": STUDY_ENCODERS.get(name),
        "known_encoders": KNOWN_ENCODERS,
        "form": form,
        "main": [*(field for field in form if field.name in MAIN_SETTINGS), *run_form],
        "further": further,
        "is_open": any(field.errors for field in further),
        "is_changed": form.recipe != usual,
        "obstacle": _obstacle(usual, codebook),
        "lacks_terms": form.recipe.terms and not terms_of(member.project),
        "llm": name == LLM and f"{settings.LLM_MODEL} ({urlsplit(settings.LLM_URL).hostname})",
        **_progress(codebook, asked),
    }
    return TemplateResponse(request, "modeling/recipes.html", context)


def _obstacle(recipe: Recipe, codebook: Codebook) -> str:
    """One that no setting removes."""
    try:
        check_recipe(replace(recipe, encoder=""), scheme_of(codebook).trees)
    except Refusal as refusal:
        return str(refusal)
    return ""


def _progress(codebook: Codebook, asked: QuerySet[Job]) -> dict[str, Any]:
    """Of the run that is going; or else of the last."""
    shown = current_jobs(codebook.project, jobs.recipe_lock(codebook))
    job = asked.filter(state=Job.State.RUNNING).first() or asked.last()
    if job and job.state == Job.State.CANCELLED and not shown:
        shown = [job]
    if not (run := RecipeRun.objects.filter(job=job).first()) or job is None:
        return jobs_context(shown)
    recipe, names = (
        Recipe.stored(job.arguments["recipe"]),
        {t.key: t.dimension.name for t in scheme_of(codebook).trees},
    )
    return jobs_context(shown) | {
        "job": job,
        "job_recipe": recipe,
        "plan": run.plan,
        "expected": expectation(recipe, run.plan),
        "is_thin": run.plan["tested"] < FEW_TESTED and recipe.name != LLM,
        "warning": script_warning(run.plan),
        "is_estimate": job.task.endswith(jobs.estimate.__name__),
        "epochs": [
            each | {"dimension": names.get(key, "") * (len(run.epochs) > 1)}
            for key, own in run.epochs.items()
            for each in own
        ],
    }


@model_page
def import_predictions(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponse:
    form = PredictionsForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_shown_in(form):
            keep_and_import(codebook, **form.cleaned_data)
            member.log(Action.TRAINING, codebook.name, form.cleaned_data["file"].name)
            return back_to("model", codebook)
    context = {"form": form, "recipes": PILLS}
    return TemplateResponse(request, "modeling/predictions.html", context)
