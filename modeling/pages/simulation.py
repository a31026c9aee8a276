"""The page that compares the strategies on the project's own labels."""

from decimal import Decimal
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from modeling.jobs import request_simulation, simulation_lock
from modeling.learners import names
from modeling.learners.savings import labels_needed
from modeling.models import STRATEGY_NAMES
from modeling.pages import charts
from modeling.pages.frame import back_to, model_page, number_in
from policyhub.core.access import Member
from policyhub.core.charts import COLOURS
from policyhub.core.downloads import Rows, table_download
from policyhub.core.views.jobs import current_jobs, jobs_context

ALWAYS = [names.DEFAULT, names.RANDOM]
STRATEGY_COLOURS = dict(zip(names.STRATEGIES, COLOURS, strict=False)) | {names.RANDOM: "#222222"}
Curves = dict[str, list[dict[str, Any]]]


class SimulationForm(forms.Form):
    budget = forms.IntegerField(
        label=gettext_lazy("Labels to spend"),
        min_value=1,
        max_value=names.MAX_BUDGET,
        initial=names.DEFAULT_BUDGET,
    )
    seeds = forms.IntegerField(
        label=gettext_lazy("Seeds"),
        min_value=1,
        max_value=names.MAX_SEEDS,
        initial=names.DEFAULT_SEEDS,
        help_text=gettext_lazy("Each holds out another fifth, and has its own random order."),
    )
    strategies = forms.MultipleChoiceField(
        label=gettext_lazy("Beside “Most informative” and random order"),
        choices=[each for each in STRATEGY_NAMES.items() if each[0] not in ALWAYS],
        initial=names.STRATEGIES,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


@model_page
def show(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponse:
    form = SimulationForm(request.POST or None)
    if form.is_valid():
        request_simulation(codebook, **form.cleaned_data)
        return back_to("simulation", codebook)
    runs, wanted = codebook.simulations.select_related("job").order_by("-pk"), number_in(request, "run")
    run = get_object_or_404(runs, pk=wanted) if wanted else runs.first()
    context: dict[str, Any] = {"form": form, "run": run, "runs": runs.defer("result")}
    if run:
        trees = [tree for tree in scheme_of(codebook).trees if tree.key in run.result["curves"]]
        tree = next(
            (each for each in trees if each.dimension.pk == number_in(request, "dimension")), trees[0]
        )
        stored = run.result["curves"][tree.key]
        curves = {name: stored[name] for name in names.STRATEGIES if name in stored}
        if "download" in request.GET:
            return table_download(f"{member.project.name}-simulation", "csv", _rows(curves))  # type: ignore[return-value]
        chart = charts.simulated_curves(curves, [STRATEGY_COLOURS[name] for name in curves], ALWAYS)
        context |= {"trees": trees, "tree": tree, "chart": chart, "strategies": _compared(curves)}
    jobs = jobs_context(current_jobs(codebook.project, simulation_lock(codebook)))
    return TemplateResponse(request, "modeling/simulation.html", context | jobs)


def _compared(curves: Curves) -> list[dict[str, Any]]:
    """Each strategy at the end of the budget, and how soon it was as good as random order is by then."""
    goal, compared = curves[names.RANDOM][-1], []
    for name, points in curves.items():
        needed = labels_needed(
            [p["labelled"] for p in points], [p["macro_f1"] for p in points], goal["macro_f1"]
        )
        ends = zip(points[-1]["macro_f1_by_seed"], goal["macro_f1_by_seed"], strict=True)
        compared.append(
            points[-1]
            | {
                "name": STRATEGY_NAMES[name],
                "colour": STRATEGY_COLOURS[name],
                "is_random": name == names.RANDOM,
            }
            | {"needed": needed, "wins": sum(own > random for own, random in ends)}
        )
    return compared


def _rows(curves: Curves) -> Rows:
    yield ["strategy", "labelled", "macro_f1", "micro_f1"]
    for name, points in curves.items():
        for point in points:
            yield [
                name,
                point["labelled"],
                *(Decimal(f"{point[kind]:.4f}") for kind in ("macro_f1", "micro_f1")),
            ]
