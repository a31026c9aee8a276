"""The page that compares recipes, encoders and summaries."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from modeling.learners import recipes
from modeling.learners.recipes import Recipe
from modeling.pages.frame import back_to, model_page, number_in
from modeling.recipes import experiments, jobs
from modeling.recipes.durations import duration
from modeling.recipes.form import known_encoders, known_summaries, method_named
from policyhub.core.access import Member
from policyhub.core.downloads import table_download
from policyhub.core.forms import refusals_shown_in
from policyhub.core.views.jobs import current_jobs, jobs_context


def _ticks(label: Any, **more: Any) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(label=label, required=False, widget=forms.CheckboxSelectMultiple, **more)


def _lines(label: Any) -> forms.CharField:
    return forms.CharField(label=label, required=False, max_length=5000, widget=forms.Textarea({"rows": 1}))


class ExperimentForm(forms.Form):
    dimension = forms.ChoiceField(label=gettext_lazy("Dimension"))
    chosen = _ticks(
        gettext_lazy("Recipes"),
        choices=[(name, name) for name in recipes.COMPARED],
        initial=[recipes.QUICK, recipes.SVM],
        help_text=gettext_lazy(
            "The two llm recipes send the test part and their examples to the language model."
        ),
    )
    ablation = forms.BooleanField(
        label=gettext_lazy("The seven-row ablation of label-attention"), required=False
    )
    top_level = forms.BooleanField(
        label=gettext_lazy("Ask a language model for top-level labels only"), required=False
    )
    seeds = forms.IntegerField(
        label=gettext_lazy("Seeds"), min_value=1, max_value=recipes.MAX_SEEDS, initial=recipes.DEFAULT_SEEDS
    )
    encoders = _ticks(
        gettext_lazy("Encoders"), help_text=gettext_lazy("With none ticked, each recipe's usual one.")
    )
    more_encoders = _lines(gettext_lazy("Other encoders: a name or folder on each line"))
    summaries = _ticks(gettext_lazy("Summary of a long text"))
    more_summaries = _lines(gettext_lazy("Other summarising models: a name or folder on each line"))
    epochs = forms.IntegerField(
        label=gettext_lazy("Epochs"),
        min_value=1,
        max_value=200,
        required=False,
        help_text=gettext_lazy("If empty, each recipe's own."),
    )
    units = forms.IntegerField(
        label=gettext_lazy("Most labelled units"),
        min_value=recipes.MIN_UNITS,
        max_value=10**7,
        required=False,
        help_text=gettext_lazy("Drawn by chance, for a shorter run. If empty, all."),
    )
    last_settings = forms.BooleanField(
        label=gettext_lazy("Take each recipe's settings as they were last used under “Train”"), required=False
    )

    def __init__(self, data: Any, codebook: Codebook, is_administrator: bool) -> None:
        super().__init__(data)
        self.codebook, self.trees = codebook, {tree.key: tree for tree in scheme_of(codebook).trees}
        fields: dict[str, Any] = self.fields
        fields["dimension"].choices = [(key, tree.dimension.name) for key, tree in self.trees.items()]
        if len(self.trees) == 1:
            fields["dimension"].widget, self.initial["dimension"] = (
                forms.HiddenInput(),
                next(iter(self.trees)),
            )
        for name, known in ("encoders", known_encoders), ("summaries", known_summaries):
            fields[name].choices = [(each, each) for each in known(codebook)]
            if not is_administrator:
                del fields[f"more_{name}"]

    def request(self) -> None:
        asked, tree = self.cleaned_data, self.trees[self.cleaned_data["dimension"]]
        encoders, summaries = (
            [*asked[name], *filter(None, map(str.strip, asked.get(f"more_{name}", "").splitlines()))]
            for name in ("encoders", "summaries")
        )
        ablation = self._recipe(recipes.LABEL_ATTENTION) if asked["ablation"] else None
        chosen = list(map(self._recipe, asked["chosen"]))
        rows = experiments.rows_for(tree, chosen, encoders, list(map(method_named, summaries)), ablation)
        jobs.request_experiment(self.codebook, tree.dimension.pk, rows, asked["seeds"], asked["units"])

    def _recipe(self, name: str) -> Recipe:
        recipe, asked = experiments.named_recipe(name, self.codebook), self.cleaned_data
        if asked["last_settings"] and (last := jobs.last_asked(self.codebook, recipe.name)):
            used = Recipe.stored(last.arguments["recipe"])
            recipe = replace(used, shots=recipe.shots and (used.shots or recipe.shots))
        if recipe.name == recipes.LLM:
            return replace(recipe, top_level=asked["top_level"])
        return replace(recipe, epochs=asked["epochs"]) if asked["epochs"] and recipe.is_fine_tuned else recipe


@model_page
def show(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponse:
    form = ExperimentForm(request.POST or None, codebook, member.user.is_superuser)
    if form.is_valid():
        with refusals_shown_in(form):
            form.request()
            return back_to("experiments", codebook)
    runs, wanted = codebook.experiments.select_related("job").order_by("-pk"), number_in(request, "run")
    run = get_object_or_404(runs, pk=wanted) if wanted else runs.first()
    if run and (format := request.GET.get("download")) in ("csv", "xlsx"):
        return table_download(f"{member.project.name}-experiment", format, experiments.table_of(run.result))  # type: ignore[return-value]
    context: dict[str, Any] = {"form": form, "run": run, "runs": runs.defer("result")}
    if run:
        figures = experiments.main_figures(run.result)
        rows = run.result["rows"]
        context |= {
            "figures": figures.values(),
            "rows": [
                row
                | {
                    "title": experiments.title_of(row),
                    "cells": [row["figures"].get(name) for name in figures],
                }
                for row in rows
            ],
            "expected": run.result["seconds"] and duration(run.result["seconds"]),
            "lacks_terms": not run.result["terms"] and any(row["name"] for row in rows),
        }
    shown = current_jobs(codebook.project, jobs.experiment_lock(codebook))
    return TemplateResponse(request, "modeling/experiments.html", context | jobs_context(shown))
