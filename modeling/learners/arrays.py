"""Dataclasses of arrays in one file, with no pickle. Their fields name the arrays, and so are the format."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_args, get_origin, get_type_hints
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

SPARSE_PARTS = ("data", "indices", "indptr", "shape")
DAMAGED = (OSError, ValueError, EOFError, KeyError, BadZipFile)  # what `load` may raise
Stored = TypeVar("Stored")


def save(target: BinaryIO | Path, value: object) -> None:
    np.savez(target, allow_pickle=False, **dict(_arrays("", value)))


def load(path: Path, kind: type[Stored]) -> Stored:
    with np.load(path, allow_pickle=False) as arrays:
        value: Stored = _rebuilt("", kind, arrays)
    return value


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
    return kind(arrays[name[:-1]]) if kind in (bool, int, str) else arrays[name[:-1]]
