"""The methods section's paragraph on the model."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from analytics.data.labelling import Labelling
from modeling.learners import recipes
from modeling.learners.recipes import QUICK
from modeling.models import ModelVersion
from modeling.recipes.remarks import remarks


def about_the_model(labellings: list[Labelling]) -> Iterator[str]:
    version = next((each.version for each in labellings if each.version), None)
    if version is None:
        return
    yield from _origin(version)
    if version.is_restorable and version.recipe == QUICK:
        yield (
            _(
                "It is a kernel ridge regression on TF-IDF of words and characters, and on sentence "
                "embeddings from %s."
            )
            % version.encoder
            if version.encoder
            else _("It is a kernel ridge regression on TF-IDF of words and characters.")
        )
    names = {each.tree.dimension.pk: each.tree.dimension.name for each in labellings}
    for scores in (each for each in version.scores if each["dimension"] in names):
        figures = {
            kind: f"{scores[f'{kind}_f1']:.3f}"
            + (" [{:.3f}, {:.3f}]".format(*scores[key]) if (key := f"{kind}_interval") in scores else "")
            for kind in ("micro", "macro")
        }
        words = _scores_sentence(scores.get("held_out", False), scores["from_sample"])
        yield words % {"name": names[scores["dimension"]], "units": f"{scores['units']:,}", **figures}


def _scores_sentence(is_held_out: bool, from_sample: bool) -> str:
    return {
        (False, True): _(
            "For “%(name)s”, cross-validated on %(units)s units that are weighted to stand for the "
            "corpus, micro F1 is %(micro)s and macro F1 %(macro)s."
        ),
        (False, False): _(
            "For “%(name)s”, cross-validated on %(units)s labelled units that are no random sample, "
            "micro F1 is %(micro)s and macro F1 %(macro)s."
        ),
        (True, True): _(
            "For “%(name)s”, on %(units)s held-out units that are weighted to stand for the corpus, "
            "micro F1 is %(micro)s and macro F1 %(macro)s."
        ),
        (True, False): _(
            "For “%(name)s”, on %(units)s held-out units, too few of them drawn at random to stand for the "
            "corpus, micro F1 is %(micro)s and macro F1 %(macro)s."
        ),
    }[is_held_out, from_sample]


def _origin(version: ModelVersion) -> Iterator[str]:
    data, recipe = version.data, version.full_recipe
    facts = {
        "number": version.number,
        "recipe": recipe.name,
        "seed": version.seed,
        "units": f"{version.trained_on:,}",
    }
    if recipe.name == recipes.IMPORTED:
        yield _("Predictions were made elsewhere, and imported from “%s”.") % data["source"]
        if data["unseen"]:
            yield _("Their model was declared to have learnt from none of the answers.")
    elif recipe.name == recipes.LLM:
        yield _(
            "The language model %(source)s predicted labels from the codebook. Examples in each prompt: "
            "%(units)s."
        ) % (facts | {"source": data["source"]})
    else:
        yield _("Model %(number)d (recipe %(recipe)s, seed %(seed)d) learnt from %(units)s units.") % facts
    if recipe.is_fine_tuned:
        yield _("It fine-tunes the transformer encoder %s.") % recipe.encoder
    if kind := {
        recipes.DEEP: _("Its log odds are added to those of a kernel ridge regression."),
        recipes.CASCADE: _(
            "One network chooses a parent label, and that parent's own network a label under it."
        ),
        recipes.SVM: _("It is a linear support vector machine for each label, on TF-IDF of words."),
    }.get(recipe.name):
        yield kind
    if recipe.written:
        yield _("Its settings were: %s.") % recipe.written
    if recipe.terms and version.has_classifiers:
        yield (
            _("Domain terms: %s.") % ", ".join(data["terms"])
            if data["terms"]
            else _("It had no domain terms.")
        )
    yield from remarks(data)
    if recipe.name == recipes.LLM and data["unpredicted"]:
        yield _("A reply of no use was scored as naming no label.")
    if version.has_classifiers:
        yield _(
            "Where a unit that it learnt from needs a prediction, a kernel ridge regression that left it out "
            "supplies one."
        )
