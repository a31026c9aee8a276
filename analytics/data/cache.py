"""Arrays that are slow to read from the database, kept in files for as long as their stamp holds."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from policyhub.core.files import replacing
from policyhub.core.models import Project

FORMAT = 1  # raise it when any array changes its meaning
FILES_KEPT = 60  # for each project

Arrays = dict[str, NDArray]


def kept(project: Project, name: Any, stamp: Any, read: Callable[[], Arrays]) -> Arrays:
    """Take the stamp before reading, so that a change in between only costs another reading."""
    folder = settings.HOME / "cache" / str(project.pk)
    path, wanted = folder / f"{_digest(name)}.npz", _digest([FORMAT, project.created_at, stamp])
    with suppress(OSError, ValueError, EOFError, KeyError, BadZipFile), np.load(path) as stored:
        if stored["stamp"] == wanted:
            with suppress(OSError):
                path.touch()  # the longest unused go first
            return dict(stored)
    arrays = read()
    with suppress(OSError):  # a full disk makes reports slower, not wrong
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream:
            np.savez(stream, allow_pickle=False, stamp=wanted, **arrays)
        for old in sorted(folder.glob("*.npz"), key=lambda each: each.stat().st_mtime)[:-FILES_KEPT]:
            old.unlink()
    return arrays


def packed(texts: list[str]) -> NDArray[np.uint8]:
    """An array of strings would give each the room of the longest."""
    return np.frombuffer(json.dumps(texts, ensure_ascii=False).encode(), dtype=np.uint8)


def unpacked(array: NDArray[np.uint8]) -> list[str]:
    return list(json.loads(array.tobytes()))


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:24]
