"""A version's fitted model in one file of plain arrays, so that it can predict later texts."""

import dataclasses
from zipfile import BadZipFile

from django.utils.translation import gettext as _

from modeling.learners import arrays
from modeling.learners.features import Space
from modeling.learners.quick import QuickModel
from modeling.models import ModelVersion
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing


@dataclasses.dataclass(frozen=True)
class Weights:
    """The fields of these classes name the file's arrays: to change one is to change the format."""

    space: Space
    model: QuickModel

    def save(self, version: ModelVersion) -> None:
        with replacing(version.weights_path) as stream:
            arrays.save(stream, self)

    @classmethod
    def load(cls, version: ModelVersion) -> "Weights":
        try:
            return arrays.load(version.weights_path, cls)
        except (OSError, ValueError, EOFError, KeyError, BadZipFile) as error:
            message = _("The weights of model %d are missing or damaged. Train the model again.")
            raise Refusal(message % version.number) from error


