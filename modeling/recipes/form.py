"""A recipe's settings, checked alike for the page and for the command."""

import re
from dataclasses import replace
from typing import Any

from django import forms
from django.conf import settings
from django.db.models.functions import Left
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.codebooks.lookup import units_of
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree, scheme_of
from modeling.learners import recipes
from modeling.learners.names import DEFAULT_ENCODER
from modeling.learners.recipes import RECIPES, Recipe
from modeling.models import loop_of
from modeling.recipes.problems import check_available
from policyhub.core.errors import Refusal
from policyhub.core.forms import refusals_shown_in

ABOUT = {
    recipes.DEEP: gettext_lazy("Our own: a fine-tuned encoder, joined with the quick model."),
    recipes.CASCADE: gettext_lazy(
        "The Topics study: one model picks the parent, and its own model the label under it."
    ),
    recipes.FLAT: gettext_lazy("What the cascade is compared with: one model for all labels."),
    recipes.FOCAL: gettext_lazy("The Instruments study: focal loss, for several labels of a unit."),
    recipes.LABEL_ATTENTION: gettext_lazy(
        "The Priorities study: attention by label, class weights and domain terms."
    ),
    recipes.BCE: gettext_lazy("A baseline: plain fine-tuning, with early stopping."),
    recipes.SVM: gettext_lazy("A baseline: word TF-IDF and support vector machines. It needs no download."),
    recipes.LLM: gettext_lazy(
        "A language model reads the codebook, with or without examples. The texts are sent to it."
    ),
}
STUDIES = {
    recipes.CASCADE: gettext_lazy("Topics study"),
    recipes.FOCAL: gettext_lazy("Instruments study"),
    recipes.LABEL_ATTENTION: gettext_lazy("Priorities study"),
}
STUDY_ENCODERS = {
    **dict.fromkeys([recipes.CASCADE, recipes.FLAT, recipes.BCE], "hfl/chinese-roberta-wwm-ext"),
    **dict.fromkeys([recipes.FOCAL, recipes.LABEL_ATTENTION], recipes.CHINESE_ENCODER),
}
HEADS = {
    "first": gettext_lazy("The first token"),
    "mean": gettext_lazy("The mean of all tokens"),
    "attention": gettext_lazy("Label attention"),
}
LOSSES = {"bce": gettext_lazy("Binary cross-entropy"), "focal": gettext_lazy("Focal loss")}
THRESHOLDS = {
    "fixed": gettext_lazy("The fixed one"),
    "global": gettext_lazy("One for all labels, from validation"),
    "per-label": gettext_lazy("One for each label, from validation"),
    "none": gettext_lazy("None: the top labels, up to the cap"),
}
# Each setting's title, and its range or choices.
SETTINGS: dict[str, tuple[Any, Any]] = {
    "encoder": (gettext_lazy("Encoder"), None),
    "summary": (gettext_lazy("Summary of a long text"), None),
    "epochs": (gettext_lazy("Epochs"), (1, 200)),
    "learning_rate": (gettext_lazy("Learning rate"), (1e-8, 1)),
    "batch_size": (gettext_lazy("Batch size"), (1, 1024)),
    "weight_decay": (gettext_lazy("Weight decay"), (0, 1)),
    "warmup": (gettext_lazy("Share of the steps that warm up"), (0, 0.9)),
    "patience": (gettext_lazy("Stop after so many epochs with no gain (0: never)"), (0, 200)),
    "frozen": (gettext_lazy("Share of the layers that are frozen"), (0, 1)),
    "smoothing": (gettext_lazy("Label smoothing"), (0, 0.9)),
    "min_examples": (gettext_lazy("Examples that a label needs"), (1, 10_000)),
    "head": (gettext_lazy("Head"), HEADS),
    "attention_heads": (gettext_lazy("Attention heads"), (1, 64)),
    "loss": (gettext_lazy("Loss"), LOSSES),
    "gamma": (gettext_lazy("γ of the focal loss"), (0, 10)),
    "weight_power": (gettext_lazy("Power of the class weights (0: none)"), (0, 3)),
    "max_weight": (gettext_lazy("Largest class weight"), (1, 100_000)),
    "quick_weight": (gettext_lazy("Weight of the quick model"), (0, 1)),
    "thresholds": (gettext_lazy("Thresholds"), THRESHOLDS),
    "threshold": (gettext_lazy("Fixed threshold"), (0.01, 0.99)),
    "fallback": (gettext_lazy("With no label over its threshold, take the top one"), None),
    "cap": (gettext_lazy("Most labels of a unit (0: any number)"), (0, 1000)),
    "penalised": (gettext_lazy("Penalty list"), None),
    "penalty": (gettext_lazy("Factor for the penalty list"), (0, 1)),
    "max_tokens": (gettext_lazy("Tokens in a window"), (8, 8192)),
    "max_windows": (gettext_lazy("Windows of a long unit (1: cut it off)"), (1, 64)),
    "terms": (gettext_lazy("Use the project's terms"), None),
    "costs": (gettext_lazy("Values of C to try"), None),
    "max_features": (gettext_lazy("Most words"), (1, 1_000_000)),
    "shots": (gettext_lazy("Examples in the prompt (0: zero-shot)"), (0, 100)),
    "top_level": (gettext_lazy("Ask for top-level labels only"), None),
    "temperature": (gettext_lazy("Temperature"), (0, 2)),
    "reply_tokens": (gettext_lazy("Tokens of a reply (a model that reasons needs thousands)"), (10, 100_000)),
    "constrain": (gettext_lazy("Hold replies to a JSON schema (not every server can)"), None),
    "max_requests": (gettext_lazy("Most requests"), (0, None)),
    "test_share": (gettext_lazy("Share held out to test on"), (0.01, 0.9)),
    "validation_share": (gettext_lazy("Share held out to validate on"), (0.01, 0.4)),
}
MAX_COSTS = 10


def default_recipe(name: str, codebook: Codebook) -> Recipe:
    """With an encoder for the language of the codebook's units."""
    recipe = RECIPES[name]
    if name == recipes.LLM:
        return replace(recipe, max_requests=min(recipe.max_requests, settings.LLM_MAX_REQUESTS))
    if not recipe.is_fine_tuned:
        return recipe
    if name == recipes.DEEP:
        return replace(recipe, encoder=loop_of(codebook).wanted_encoder or DEFAULT_ENCODER)
    starts = units_of(codebook.project, codebook).order_by("pk").values_list(Left("text", 200), flat=True)
    text = "".join([*starts[:100], *starts.reverse()[:100]])
    chinese, letters = len(re.findall("[一-鿿]", text)), len(re.findall("[A-Za-z]", text)) / 3
    if min(chinese, letters) > 0.25 * max(chinese, letters):
        return replace(recipe, encoder=recipes.MIXED_ENCODER)
    return replace(recipe, encoder=recipes.CHINESE_ENCODER if chinese > letters else recipes.ENGLISH_ENCODER)


def known_encoders(codebook: Codebook) -> list[str]:
    """Those that a manager may choose: also any that an administrator has used for this codebook."""
    used = codebook.versions.exclude(recipe=recipes.QUICK).values_list("data__recipe__encoder", flat=True)
    return list(
        dict.fromkeys(filter(None, [*recipes.KNOWN_ENCODERS, loop_of(codebook).wanted_encoder, *used]))
    )


def known_summaries(codebook: Codebook) -> list[str]:
    used = codebook.versions.exclude(recipe=recipes.QUICK).values_list("data__recipe__summary", flat=True)
    return list(dict.fromkeys(filter(None, [*recipes.KNOWN_SUMMARIES, codebook.summary, *used])))


class Suggesting(forms.TextInput):
    def __init__(self, suggestions: list[str]) -> None:
        super().__init__()
        self.suggestions = suggestions

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        options = format_html_join("", '<option value="{}">', zip(self.suggestions))
        box = super().render(name, value, (attrs or {}) | {"list": f"{name}-list"}, renderer)
        return format_html('{}<datalist id="{}-list">{}</datalist>', box, name, options)


def model_field(label: Any, known: list[str], is_administrator: bool, **more: Any) -> forms.Field:
    """Any other name would read the server's folders, or fetch files of any size."""
    if is_administrator:
        return forms.CharField(label=label, max_length=500, widget=Suggesting(known), **more)
    return forms.ChoiceField(label=label, choices=[(name, name) for name in known], **more)


def method_named(name: str) -> str:
    return name.casefold() if name.casefold() in (recipes.NO_SUMMARY, recipes.TEXTRANK) else name


class RecipeForm(forms.Form):
    """Once it is valid, `recipe` has its values."""

    def __init__(self, data: Any, codebook: Codebook, recipe: Recipe, is_administrator: bool) -> None:
        super().__init__(data, initial=self.values_of(recipe))
        self.codebook, self.recipe = codebook, recipe
        for name in recipe.adjustable:
            self.fields[name] = self._field(name, is_administrator)

    @staticmethod
    def values_of(recipe: Recipe) -> dict[str, Any]:
        return recipe.settings | {"costs": ", ".join(f"{each:g}" for each in recipe.costs)}

    def _field(self, name: str, is_administrator: bool) -> forms.Field:
        (label, allowed), kind = SETTINGS[name], type(getattr(Recipe, name))
        if name in ("encoder", "summary"):
            known = (known_encoders if name == "encoder" else known_summaries)(self.codebook)
            hint = _("none, textrank, or a sequence-to-sequence model") if name == "summary" else ""
            return model_field(label, known, is_administrator, help_text=hint)
        if name == "penalised":
            trees = (tree for tree in scheme_of(self.codebook).trees if tree.dimension.multi_label)
            labels = [(node.label.pk, node.full_name) for tree in trees for node in tree.nodes]
            return forms.TypedMultipleChoiceField(
                label=label, choices=labels, coerce=int, required=False, widget=forms.CheckboxSelectMultiple
            )
        if name == "costs":
            return forms.CharField(label=label, max_length=200)
        if kind is bool:
            return forms.BooleanField(label=label, required=False)
        if kind is str:
            return forms.ChoiceField(label=label, choices=allowed)
        least, most = allowed[0], allowed[1] or settings.LLM_MAX_REQUESTS
        return (forms.IntegerField if kind is int else forms.FloatField)(
            label=label, min_value=least, max_value=most
        )

    def clean_costs(self) -> list[float]:
        written = re.split(r"[\s,，、;；|]+", self.cleaned_data["costs"].strip(",， "))
        if len(written) > MAX_COSTS:
            raise forms.ValidationError(_("Give at most %d values.") % MAX_COSTS)
        return list(map(forms.FloatField(min_value=1e-4, max_value=1e4).clean, written))

    def clean_summary(self) -> str:
        return method_named(self.cleaned_data["summary"])

    def clean(self) -> None:
        if not self.errors:
            self.recipe = Recipe.stored(self.recipe.as_stored() | self.cleaned_data)
            with refusals_shown_in(self):
                check_recipe(self.recipe, scheme_of(self.codebook).trees)


def check_recipe(recipe: Recipe, trees: list[Tree]) -> None:
    if recipe.needs_one_label and all(tree.dimension.multi_label for tree in trees):
        raise Refusal(
            _(
                "The %s recipe gives a unit one label, and here it can have several. Take deep, focal, "
                "label-attention or bce."
            )
            % recipe.name
        )
    if recipe.thresholds == "none" and not recipe.cap:
        raise Refusal(_("With no thresholds, cap must say how many labels a unit gets."))
    if recipe.name != recipes.LLM and recipe.test_share + recipe.validation_share > 0.8:
        raise Refusal(_("test_share and validation_share leave too little to learn from."))
    check_available(recipe)
