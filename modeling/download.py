"""A version as a ZIP archive with its model card, which `learners.bundle` reads without the server."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from importlib.metadata import version as release
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string
from django.utils import translation
from django.utils.translation import gettext as _

from annotation.codebooks.paths import format_path
from annotation.codebooks.scheme import scheme_of
from modeling import parts
from modeling.learners.names import ABOUT_FILE, BUNDLE_FORMAT, CLASSIFIERS, WEIGHTS_FILE
from modeling.models import ModelVersion
from policyhub.core.errors import Refusal

BYTES_AT_ONCE = 2**22


def archive_chunks(version: ModelVersion) -> Iterator[bytes]:
    """It refuses at once, not in mid-download."""
    if version.is_listed:
        raise Refusal(_("Model %d has no weights to download.") % version.number)
    if not version.is_restorable or not version.weights_path.exists():
        raise Refusal(_("The files of model %d are no longer kept.") % version.number)
    about = _about(version)
    texts = {"README.md": _card(version, about), ABOUT_FILE: json.dumps(about, ensure_ascii=False, indent=1)}
    files = {WEIGHTS_FILE: version.weights_path}
    for path in sorted(filter(Path.is_file, version.classifiers_path.rglob("*"))):
        files[f"{CLASSIFIERS}/{path.relative_to(version.classifiers_path).as_posix()}"] = path
    return _zipped(texts, files)


def _about(version: ModelVersion) -> dict[str, Any]:
    dimensions = [
        {
            "name": tree.dimension.name,
            "id": tree.dimension.pk,
            "labels": [format_path(tree.path_of(pk)) for pk in own],
        }
        for tree in scheme_of(version.codebook).trees
        if (own := [pk for pk in version.label_ids if pk in tree.labels])
    ]
    return {
        "format": BUNDLE_FORMAT,
        "recipe": version.full_recipe.as_stored(),
        "embeddings": version.encoder,
        "terms": version.data.get("terms", []),
        "covered": version.data.get("covered", []),
        "dimensions": dimensions,
    }


def _card(version: ModelVersion, about: dict[str, Any]) -> str:
    scores, dimensions = {each["dimension"]: each for each in version.scores}, []
    for index, dimension in enumerate(about["dimensions"]):
        figures = version.details.get(str(dimension["id"]), {}).get("labels") or [{}] * len(
            dimension["labels"]
        )
        labels = [(_plain(name), own) for name, own in zip(dimension["labels"], figures, strict=True)]
        own = {
            "labels": labels,
            "score": scores.get(dimension["id"]),
            "is_covered": index in about["covered"],
        }
        dimensions.append(own | {"name": _plain(dimension["name"])})
    with translation.override("en"):
        context = {
            "version": version,
            "recipe": version.full_recipe,
            "title": _plain(f"{version.codebook.project.title}, {version.codebook.name}"),
            "terms": _plain(", ".join(about["terms"])),
            "part": _plain(parts.in_words(version.data.get("part", ""))),
            "dimensions": dimensions,
            "release": release("policyhub"),
        }
        return render_to_string("modeling/model_card.md", context)


def _plain(text: str) -> str:
    """So that Markdown shows it as text."""
    return re.sub(r"[\\`*_\[\]<|#&]", r"\\\g<0>", " ".join(text.split()))


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.written: list[bytes] = []

    def write(self, data: Any) -> int:
        self.written.append(bytes(data))
        return len(data)


def _zipped(texts: dict[str, str], files: dict[str, Path]) -> Iterator[bytes]:
    """Not compressed, as weights hardly shrink."""
    with zipfile.ZipFile(pipe := _Pipe(), "w") as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
        for name, path in files.items():
            with (
                path.open("rb") as source,
                archive.open(zipfile.ZipInfo.from_file(path, name), "w") as member,
            ):
                while chunk := source.read(BYTES_AT_ONCE):
                    member.write(chunk)
                    yield from pipe.written
                    pipe.written.clear()
    yield from pipe.written
