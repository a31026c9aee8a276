"""Taking files in: each is kept as it was given, and an archive as the files in it."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import IO, Any

from django.core.files import File
from django.core.files.base import ContentFile

from annotation.corpus.models import Import, Original
from annotation.corpus.readers import archives
from annotation.corpus.text import clean
from annotation.exchange.lines import check_size
from annotation.exchange.tables import is_table_name
from policyhub.core.errors import Refusal


class Incoming(File):
    """A file with metadata from wherever it was found. Its name may include its folders."""

    def __init__(self, stream: IO[Any], name: str, fields: dict[str, str] | None = None) -> None:
        super().__init__(stream, name)
        self.fields = fields or {}


def keep(batch: Import, files: Iterable[File]) -> None:
    originals: list[Original] = []
    try:
        for name, file, problem in unpacked(files):
            fields = file.fields if isinstance(file, Incoming) else {}
            originals.append(original := Original(batch=batch, name=name, fields=fields, problem=problem))
            if not problem:
                digest = hashlib.sha256()
                for chunk in file.chunks():
                    digest.update(chunk)
                original.digest = digest.hexdigest()
                original.file.save(f"{batch.project_id}/{uuid.uuid4().hex}", file, save=False)
    finally:  # after a failure too, so that deleting the import finds the files
        Original.objects.bulk_create(originals, batch_size=500)


def unpacked(files: Iterable[File]) -> Iterator[tuple[str, File, str]]:
    """Each file's name and content, and why it cannot be had, if so."""
    for file in files:
        name = clean(file.name or "")
        try:
            if PurePath(name).suffix.lower() == ".zip":
                for member in archives.unpack(name, file.file):  # type: ignore[arg-type]
                    yield f"{name}/{clean(member.name)}", ContentFile(member.data), member.problem
            else:
                check_size(file.size)
                yield name, file, ""
        except Refusal as refusal:
            if is_table_name(name):
                raise Refusal(f"{name}: {refusal}") from refusal
            yield name, file, str(refusal)
