"""Model versions, training, and predictions for new texts."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.codebooks.paths import format_path
from annotation.codebooks.scheme import scheme_of
from modeling import triggers, versions
from modeling.jobs import request_predictions
from modeling.learners.names import MAX_CHARACTERS
from modeling.learners.recipes import QUICK
from modeling.models import Inquiry, ModelVersion, loop_of
from modeling.pages.versions import model_download
from modeling.recipes import jobs
from modeling.recipes.form import ABOUT, RecipeForm, default_recipe
from policyhub.core.audit import Action
from policyhub.core.models import Role
from policyhub.site.api.frame import FILE, Call, InCodebook, Paged, Shape, check, one_of, operation, page_of
from policyhub.site.api.jobs import Job

MAX_TEXTS = 1000


class VersionQuery(InCodebook, Paged):
    pass


class Score(Shape):
    dimension = serializers.CharField()
    units = serializers.IntegerField()
    from_sample = serializers.BooleanField(help_text="Otherwise it is not from the random sample.")
    micro_f1 = serializers.FloatField()
    macro_f1 = serializers.FloatField()
    micro_interval = serializers.ListField(child=serializers.FloatField(), required=False)
    macro_interval = serializers.ListField(child=serializers.FloatField(), required=False)


class Version(Shape):
    number = serializers.IntegerField()
    recipe = serializers.CharField()
    encoder = serializers.CharField(allow_blank=True, help_text="Of the quick model's embeddings.")
    seed = serializers.IntegerField()
    revision = serializers.IntegerField()
    trained_on = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    is_live = serializers.BooleanField()
    is_pinned = serializers.BooleanField()
    is_restorable = serializers.BooleanField(help_text="Its files are still kept.")
    unanswered = serializers.ListField(
        child=serializers.CharField(),
        help_text="Dimensions that had no answers. There it guesses from the labels' names.",
    )
    scores = Score(many=True)


class VersionDetail(Version):
    settings = serializers.DictField(help_text="Of its recipe.")
    labels = serializers.ListField(
        child=serializers.DictField(),
        help_text="Each with `dimension`, `label`, `support`, and its scores as [value, low, high].",
    )


class Training(Shape):
    recipe = serializers.ChoiceField([QUICK, *ABOUT], required=False, help_text="By default, retraining's.")
    settings = serializers.DictField(default=dict, help_text="Those of the recipe's page, by name.")
    seed = serializers.IntegerField(default=0, min_value=0, max_value=2**32 - 1)


class Texts(Shape):
    texts = serializers.ListField(
        child=serializers.CharField(max_length=MAX_CHARACTERS),
        min_length=1,
        max_length=MAX_TEXTS,
        help_text="Put any headings on lines above each.",
    )


class Predicted(Shape):
    labels = serializers.ListField(child=serializers.CharField())
    probabilities = serializers.DictField(child=serializers.FloatField())


class Prediction(Shape):
    id = serializers.IntegerField()
    job = Job()
    version = serializers.IntegerField(allow_null=True, help_text="The model that read them.")
    results = serializers.ListField(
        child=serializers.DictField(child=Predicted()),
        allow_null=True,
        help_text="For each text, by dimension. Null until the job is done.",
    )


def _shown(call: Call, stored: list[ModelVersion]) -> list[dict[str, Any]]:
    loop, names = (
        loop_of(call.codebook),
        {it.dimension.pk: it.dimension.name for it in scheme_of(call.codebook).trees},
    )
    return [
        vars(version)
        | {
            "is_live": version.pk == loop.live_id,
            "is_pinned": version.pk == loop.live_id and loop.is_pinned,
            "unanswered": [names[pk] for pk in version.data.get("unanswered", [])],
            "scores": [each | {"dimension": names[each["dimension"]]} for each in version.scores],
        }
        for version in stored
    ]


def _version(call: Call, number: int) -> ModelVersion:
    return get_object_or_404(call.codebook.versions, number=number)


@operation(Role.MANAGER, query=VersionQuery, reply=page_of(Version))
def list_models(call: Call) -> Any:
    """List model versions

    The newest first."""
    return call.page(call.codebook.versions.defer("details"), lambda page: _shown(call, page), "-number")


@operation(Role.MANAGER, query=InCodebook, body=Training, reply=Job, status=202)
def train_model(call: Call) -> Any:
    """Train a model

    It goes live, unless another is pinned."""
    codebook, name = call.codebook, call.body.get("recipe")
    settings, seed = call.body["settings"], call.body["seed"]
    usual = default_recipe(name or QUICK, codebook)
    if settings.keys() - (adjustable := [each for each in usual.adjustable if each != "top_level"]):
        raise one_of("settings", adjustable or ["–"])
    if name == QUICK:
        job = triggers.request_training(codebook, seed)
    elif name is None:
        if seed:
            raise one_of("recipe", [QUICK, *ABOUT])
        job = triggers.train_afresh(codebook)
    else:
        form = RecipeForm(RecipeForm.values_of(usual) | settings, codebook, usual, call.user.is_superuser)
        check(form, lambda field: field.replace("__all__", "recipe"))
        job = jobs.request_run(codebook, form.recipe, seed)
    call.member.log(Action.TRAINING, codebook.name, name or "")
    return job


@operation(Role.MANAGER, query=InCodebook, reply=VersionDetail)
def get_model(call: Call, number: int) -> Any:
    """Get a model version, with each label's scores"""
    version = _version(call, number)
    labels = [
        {"dimension": tree.dimension.name, "label": format_path(tree.path_of(label["id"]))}
        | {name: value for name, value in label.items() if name not in ("id", "depth")}
        for tree in scheme_of(call.codebook).trees
        for label in version.details.get(tree.key, {}).get("labels", [])
    ]
    return _shown(call, [version])[0] | {"labels": labels, "settings": version.full_recipe.settings}


@operation(Role.MANAGER, query=InCodebook)
def pin_model(call: Call, number: int) -> None:
    """Make a version live, and keep it so"""
    versions.pin(_version(call, number))
    call.member.log(Action.PIN, call.codebook.name, number)


@operation(Role.MANAGER, query=InCodebook)
def unpin_model(call: Call, number: int) -> None:
    """Let the newest version be live again"""
    if (loop := loop_of(call.codebook)).live_id == _version(call, number).pk and loop.is_pinned:
        versions.unpin(call.codebook)
        call.member.log(Action.UNPIN, call.codebook.name, number)


@operation(Role.MANAGER, query=InCodebook, reply=FILE)
def download_model(call: Call, number: int) -> Any:
    """Download a version, for `policyhub predict`"""
    return model_download(call.member, _version(call, number))


def _prediction(inquiry: Inquiry) -> dict[str, Any]:
    return {"id": inquiry.pk, "job": inquiry.job, "version": None, "results": None} | (inquiry.result or {})


@operation(Role.MANAGER, query=InCodebook, body=Texts, reply=Prediction, status=202)
def predict_texts(call: Call) -> Any:
    """Have the live model label new texts

    They are not added to the corpus. A job loads the model, which takes seconds, so send many at once."""
    return _prediction(request_predictions(call.codebook, call.body["texts"]))


@operation(Role.MANAGER, reply=Prediction)
def get_prediction(call: Call, prediction_id: int) -> Any:
    """Get the labels of new texts

    They are kept for a day."""
    inquiries = Inquiry.objects.select_related("job").defer("texts")
    return _prediction(get_object_or_404(inquiries, codebook__project=call.project, pk=prediction_id))
