"""A version's fitted model in one file of plain arrays, so that it can predict later texts."""

import dataclasses
from collections.abc import Iterator
from typing import Any, get_args, get_origin, get_type_hints
from zipfile import BadZipFile

import numpy as np
from django.utils.translation import gettext as _
from scipy import sparse

from modeling.learners.features import Space
from modeling.learners.quick import QuickModel
from modeling.models import ModelVersion
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing

SPARSE_PARTS = ("data", "indices", "indptr", "shape")


@dataclasses.dataclass(frozen=True)
class Weights:
    """The fields of these classes name the file's arrays: to change one is to change the format."""

    space: Space
    model: QuickModel

    def save(self, version: ModelVersion) -> None:
        with replacing(version.weights_path) as stream:
            np.savez(stream, allow_pickle=False, **dict(_arrays("", self)))

    @classmethod
    def load(cls, version: ModelVersion) -> "Weights":
        try:
            with np.load(version.weights_path, allow_pickle=False) as arrays:
                weights: Weights = _rebuilt("", cls, arrays)
        except (OSError, ValueError, EOFError, KeyError, BadZipFile) as error:
            message = _("The weights of model %d are missing or damaged. Train the model again.")
            raise Refusal(message % version.number) from error
        return weights


def _arrays(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            yield from _arrays(f"{name}{field.name}.", getattr(value, field.name))
    elif isinstance(value, list):
        yield f"{name}length", len(value)
        for index, each in enumerate(value):
            yield from _arrays(f"{name}{index}.", each)
    elif sparse.issparse(value):
        yield from ((name + part, getattr(value, part)) for part in SPARSE_PARTS)
    else:
        yield name[:-1], value


def _rebuilt(name: str, kind: Any, arrays: Any) -> Any:
    """The classes come from the annotations, never from the file."""
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(
            **{key: _rebuilt(f"{name}{key}.", each, arrays) for key, each in get_type_hints(kind).items()}
        )
    if get_origin(kind) is list:
        return [_rebuilt(f"{name}{n}.", get_args(kind)[0], arrays) for n in range(arrays[f"{name}length"])]
    if kind is sparse.csr_matrix:
        *parts, shape = (arrays[name + part] for part in SPARSE_PARTS)
        return sparse.csr_matrix(tuple(parts), tuple(shape))
    return kind(arrays[name[:-1]]) if kind in (bool, int) else arrays[name[:-1]]
