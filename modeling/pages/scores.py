"""How good a version is: overall, label by label, and as its examples grew."""

from decimal import Decimal
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse

from annotation.codebooks.models import Codebook
from annotation.codebooks.paths import format_path
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.coding import sample
from annotation.review import doubts
from modeling import parts
from modeling.models import ModelVersion, loop_of
from modeling.pages import charts
from modeling.pages.confusion import confusion_matrix, named_cells
from modeling.pages.frame import loop_status, model_page, number_in
from modeling.recipes.form import SETTINGS, RecipeForm
from policyhub.core.access import Member
from policyhub.core.downloads import Rows, table_download

WORTHWHILE = 0.02  # of macro F1, for a doubling of the labels
ENOUGH_EXAMPLES = 20
FIGURES = ("precision", "recall", "f1")


@model_page
def show(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponse:
    loop, number = loop_of(codebook), number_in(request, "version")
    version = get_object_or_404(codebook.versions, number=number) if number else loop.live
    trees = scheme_of(codebook).trees
    wanted = number_in(request, "dimension")
    if (tree := next((each for each in trees if wanted in (None, each.dimension.pk)), None)) is None:
        raise Http404
    details = version and version.details.get(tree.key)
    if (
        version
        and details
        and "labels" in details
        and (table := request.GET.get("download")) in ("scores", "confusion")
    ):
        rows = _score_rows(details, tree) if table == "scores" else _confusion_rows(details, tree)
        return table_download(f"{member.project.name}-model-{version.number}-{table}", "csv", rows)  # type: ignore[return-value]
    context = {"version": version, "trees": trees, "tree": tree, **loop_status(loop, codebook)}
    if version:
        context |= _about(version, tree, number_in(request, "within")) | {
            "doubted": doubts.waiting(codebook).count()
        }
    return TemplateResponse(request, "modeling/scores.html", context)


def _about(version: ModelVersion, tree: Tree, within: int | None) -> dict[str, Any]:
    score = next((each for each in version.scores if each["dimension"] == tree.dimension.pk), None)
    about: dict[str, Any] = {"score": score, "learnt_part": parts.in_words(version.data.get("part", ""))}
    about["epochs"] = version.details.get(tree.key, {}).get("epochs")
    about["settings"] = [(SETTINGS[name][0], value) for name, value in _settings(version, tree).items()]
    if not score or not (details := version.details.get(tree.key)):
        return about
    curve = details["curve"]
    return about | {
        "labels": [
            label | {"name": tree.labels[label["id"]].name, "figures": [label[name] for name in FIGURES]}
            for label in details["labels"]
        ],
        "matrix": confusion_matrix(details, tree, within),
        "multi_label": details["multi_label"],
        "overall": details.get("overall"),
        "curve": curve,
        "chart": charts.learning_curve(curve) if len(curve) > 1 else None,
        "gain": details["gain"],
        "half": curve[-2]["labelled"] if details["gain"] else None,
        "advice": advice(
            details["gain"], score["from_sample"], curve[-1]["labelled"] / len(details["labels"])
        )
        if sample.waiting_in_random_order(version.codebook).exists()
        else "done",
    }


def _settings(version: ModelVersion, tree: Tree) -> dict[str, Any]:
    values = RecipeForm.values_of(recipe := version.full_recipe) | {
        "penalised": tree.format(recipe.penalised)
    }
    return {
        name: {True: "✓", False: "–"}[value] if isinstance(value := values[name], bool) else value
        for name in recipe.adjustable
    }


def advice(gain: list[float] | None, from_sample: bool, examples_per_label: float) -> str:
    """`gain` is what the last doubling of the examples added, with its interval."""
    if not from_sample or gain is None:
        return "early"
    estimate, low, high = gain
    if low > 0 and estimate >= WORTHWHILE:
        return "ranked"
    if examples_per_label < ENOUGH_EXAMPLES:  # a flat stretch there is noise, or the names' head start
        return "sparse"
    return "random" if estimate < WORTHWHILE and high < 3 * WORTHWHILE else "unclear"


def _score_rows(details: dict[str, Any], tree: Tree) -> Rows:
    yield ["label", "support", *(name + end for name in FIGURES for end in ("", "_low", "_high"))]
    for label in details["labels"]:
        figures = (value for name in FIGURES for value in label[name] or [None] * 3)
        cells = (None if value is None else Decimal(str(value)) for value in figures)
        yield [format_path(tree.path_of(label["id"])), label["support"], *cells]


def _confusion_rows(details: dict[str, Any], tree: Tree) -> Rows:
    yield ["answer", "predicted", "units"]
    yield from named_cells(details, tree)
