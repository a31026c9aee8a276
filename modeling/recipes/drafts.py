"""Where the recipes' jobs keep their files until they are done."""

import uuid
from pathlib import Path

from django.conf import settings
from django.core.files import File

from annotation.codebooks.models import Codebook
from annotation.exchange.lines import check_size
from modeling.recipes import jobs
from policyhub.core.files import replacing
from policyhub.core.models import ACTIVE_STATES, Job


def drafts_of(codebook: Codebook) -> Path:
    return settings.HOME / "drafts" / str(codebook.pk)


def keep_and_import(
    codebook: Codebook, file: File, encoding: str, unseen: bool, pin: bool, send: bool = True
) -> Job:
    """A table of predictions."""
    check_size(file.size)
    path = drafts_of(codebook) / f"upload-{uuid.uuid4().hex}"
    path.parent.mkdir(parents=True, exist_ok=True)
    if not Job.objects.filter(lock=jobs.recipe_lock(codebook), state__in=ACTIVE_STATES).exists():
        for left in path.parent.glob("upload-*"):  # by an import that was cut off
            left.unlink()
    with replacing(path) as stream:
        stream.writelines(file.chunks())
    asked = {"name": Path(file.name or "").name, "upload": path.name, "encoding": encoding}
    return jobs.request_predictions_import(codebook, send, unseen=unseen, pin=pin, **asked)
