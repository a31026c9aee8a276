"""One writer at a time for a project's units, codebooks and queues."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from annotation.codebooks.models import Label
from policyhub.core.database import lock, writing
from policyhub.core.errors import Refusal
from policyhub.core.models import Job, Project


def corpus_lock(project: Project) -> str:
    """The lock of all jobs that write a project's units, codebooks or queues."""
    return f"corpus:{project.pk}"


def discard_hidden(project: Project) -> None:
    """Remove what an import that never finished has added to the codebooks."""
    for codebook in project.codebooks.all():
        Label.objects.filter(dimension__codebook=codebook, revision__gt=codebook.revision).delete()
        codebook.dimensions.filter(revision__gt=codebook.revision).delete()
    project.codebooks.filter(revision=0).delete()


@contextmanager
def between_jobs(project: Project) -> Iterator[None]:
    """A transaction for a person's change to what the jobs under `corpus_lock` read and write."""
    with writing():
        lock(Project, [project.pk])
        if Job.objects.filter(lock=corpus_lock(project), state=Job.State.RUNNING).exists():
            raise Refusal(_("An import or a queue update is running. Try again when it has finished."))
        discard_hidden(project)
        yield
