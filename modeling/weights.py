"""A version's fitted models on disk, so that it can predict later texts."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from modeling.learners import arrays
from modeling.learners.errors import NotLoaded
from modeling.learners.predictor import Predictor
from modeling.learners.quick import Weights
from modeling.models import ModelVersion
from modeling.recipes.problems import check_installed
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing


def save_weights(version: ModelVersion, weights: Weights) -> None:
    with replacing(version.weights_path) as stream:
        arrays.save(stream, weights)


def load_weights(version: ModelVersion) -> Weights:
    with _reading(version):
        return arrays.load(version.weights_path, Weights)


def load_predictor(version: ModelVersion, weights: Weights) -> Predictor:
    if version.full_recipe.is_fine_tuned:
        check_installed()
    with _reading(version):
        covered = version.data["covered"] if version.has_classifiers else []
        return Predictor.load(weights, version.full_recipe, version.classifiers_path, covered)


@contextmanager
def _reading(version: ModelVersion) -> Iterator[None]:
    try:
        yield
    except (*arrays.DAMAGED, NotLoaded) as error:
        message = _("The weights of model %d are missing or damaged. Train the model again.")
        raise Refusal(message % version.number) from error
