"""An experiment's rows, and its table."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree
from modeling.learners import recipes
from modeling.learners.recipes import Recipe
from modeling.recipes.form import check_recipe, default_recipe
from policyhub.core.downloads import Rows
from policyhub.core.errors import Refusal

MAX_ROWS = 40
ABLATION_NAMES = {
    "everything": gettext_lazy("Everything"),
    "no-terms": gettext_lazy("No domain terms"),
    "plain-threshold": gettext_lazy("Threshold 0.5, no top-1 fallback"),
    "no-class-weights": gettext_lazy("No class weights"),
    "top-k-only": gettext_lazy("Top-k only, no thresholds"),
    "bare": gettext_lazy("No terms or weights, threshold 0.5, no fallback"),
    "no-label-attention": gettext_lazy("No label attention"),
}
FIGURES = [
    *(f"{kind}_{name}" for name in ("f1", "precision", "recall") for kind in ("macro", "micro", "samples")),
    *("accuracy", "top_level_accuracy", "unusable", "seconds"),
]
Row = tuple[str, Recipe]  # its name in the ablation, if it has one


def named_recipe(name: str, codebook: Codebook) -> Recipe:
    if name == recipes.FEW_SHOT:
        return replace(default_recipe(recipes.LLM, codebook), shots=recipes.FEW_SHOTS)
    return default_recipe(name, codebook)


def rows_for(
    tree: Tree,
    chosen: Sequence[Recipe],
    encoders: Sequence[str],
    summaries: Sequence[str],
    ablation: Recipe | None,
) -> list[Row]:
    """Each recipe, and each row of the ablation, with each encoder and summary that it can take."""
    named = [("", recipe) for recipe in chosen]
    if ablation:
        if not tree.dimension.multi_label:
            raise Refusal(
                _("The ablation is about thresholds, so it needs a dimension with several labels for a unit.")
            )
        named += [(name, replace(ablation, **changes)) for name, changes in recipes.ABLATION.items()]
    if not named:
        raise Refusal(_("Choose some recipes, or the ablation."))
    rows = dict.fromkeys(
        (
            name,
            replace(
                recipe, **{key: value for key, value in varied.items() if value and key in recipe.adjustable}
            ),
        )
        for name, recipe in named
        for encoder, summary in product(encoders or [""], summaries or [""])
        for varied in [dict[str, Any](encoder=encoder, summary=summary)]
    )
    if len(rows) > MAX_ROWS:
        raise Refusal(
            _("That makes %(rows)d rows, and an experiment can have %(most)d.")
            % {"rows": len(rows), "most": MAX_ROWS}
        )
    for _name, recipe in rows:
        check_recipe(recipe, [tree])
    return list(rows)


def title_of(row: dict[str, Any]) -> str:
    recipe = Recipe.stored(row["recipe"])
    if row["name"]:
        return f"({list(ABLATION_NAMES).index(row['name']) + 1}) {ABLATION_NAMES[row['name']]}"
    name = recipes.FEW_SHOT if recipe.shots else recipe.name
    return _("%s, scored at the top level") % name if recipe.top_level else name


def main_figures(result: dict[str, Any]) -> dict[str, str]:
    """Those that a page has room for, with their titles."""
    own = (
        {"samples_f1": _("Samples F1")}
        if result["multi_label"]
        else {"top_level_accuracy": _("Top-level accuracy")}
    )
    return {"macro_f1": _("Macro F1"), "micro_f1": _("Micro F1"), **own, "accuracy": _("Accuracy")}


def table_of(result: dict[str, Any]) -> Rows:
    about = ["row", "recipe", "model", "summary", "runs"]
    yield [
        *about,
        *(name + end for name in FIGURES for end in ("", "_sd")),
        "learnt",
        "tested",
        "split",
        "settings",
    ]
    for row in result["rows"]:
        recipe = Recipe.stored(row["recipe"])
        figures = (value for name in FIGURES for value in row["figures"].get(name, [None, None]))
        yield [
            *(title_of(row), recipe.name, row["model"], recipe.summary, len(row["runs"])),
            *(None if value is None else Decimal(f"{value:.4f}") for value in figures),
            *(result["learnt"], result["tested"], result["fingerprint"], recipe.written),
        ]
