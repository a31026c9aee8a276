"""Changes to a codebook. Each makes a revision."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from django.dispatch import Signal
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotation.codebooks import paths
from annotation.codebooks.models import Codebook, Dimension, Label, Revision
from annotation.corpus.text import fold
from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.models import Job, Project, User

MAX_LABELS = 2000
MAX_DIMENSIONS = 20
MAX_EXAMPLES = 50
MAX_EXAMPLE_LENGTH = 300

# Sent inside the transaction, with `codebook`, when a person adds something to answer.
questions_changed = Signal()


def corpus_lock(project: Project) -> str:
    """The lock of all jobs that write a project's units, codebooks or queues."""
    return f"corpus:{project.pk}"


def discard_hidden(project: Project) -> None:
    """Remove what an import that never finished has added to the codebooks."""
    for codebook in project.codebooks.all():
        Label.objects.filter(dimension__codebook=codebook, revision__gt=codebook.revision).delete()
        codebook.dimensions.filter(revision__gt=codebook.revision).delete()
    project.codebooks.filter(revision=0).delete()


def publish_revision(codebook: Codebook, author: User | None, action: str, **details: Any) -> None:
    codebook.revision += 1
    codebook.save(update_fields=["revision"])
    Revision.objects.create(
        codebook=codebook, number=codebook.revision, author=author, action=action, details=details
    )


@contextmanager
def between_jobs(project: Project) -> Iterator[None]:
    """A transaction for a person's change to what the jobs under `corpus_lock` read and write."""
    with writing():
        if Job.objects.filter(lock=corpus_lock(project), state=Job.State.RUNNING).exists():
            raise Refusal(_("An import or a queue update is running. Try again when it has finished."))
        discard_hidden(project)
        yield


@contextmanager
def _revising(codebook: Codebook, author: User, action: str, **details: Any) -> Iterator[None]:
    with between_jobs(codebook.project):
        codebook.refresh_from_db()
        yield
        publish_revision(codebook, author, action, **details)


def write_dimension(codebook: Codebook, name: str, **rules: bool) -> Dimension:
    """Add a dimension to the coming revision."""
    names = [fold(other) for other in codebook.dimensions.values_list("name", flat=True)]
    if fold(name) in names:
        raise Refusal(_("The codebook already has a dimension named “%s”.") % name)
    if len(names) >= MAX_DIMENSIONS:
        raise Refusal(_("A codebook can have at most %d dimensions.") % MAX_DIMENSIONS)
    return codebook.dimensions.create(name=name, revision=codebook.revision + 1, **rules)


def write_labels(dimension: Dimension, wanted: Iterable[paths.Path], imported: bool = False) -> int:
    """Add the paths that are missing, and their parents, to the coming revision. Returns how many."""
    known = {(label.parent_id, fold(label.name)): label.pk for label in dimension.labels.all()}
    count_before = len(known)
    for path in wanted:
        parent_id = None
        for name in path:
            key = (parent_id, fold(name))
            if key not in known:
                if len(known) >= MAX_LABELS:
                    raise Refusal(
                        _("“%(dimension)s” would have more than %(limit)d labels, which is the limit.")
                        % {"dimension": dimension.name, "limit": MAX_LABELS}
                    )
                known[key] = dimension.labels.create(
                    parent_id=parent_id,
                    name=name,
                    revision=dimension.codebook.revision + 1,
                    imported=imported,
                ).pk
            parent_id = known[key]
    return len(known) - count_before


@contextmanager
def _creating(project: Project, author: User, name: str, scope: str) -> Iterator[Codebook]:
    with between_jobs(project):
        if any(fold(other.name) == fold(name) for other in project.codebooks.all()):
            raise Refusal(_("The project already has a codebook named “%s”.") % name)
        codebook = project.codebooks.create(name=name, scope=scope)
        yield codebook
        publish_revision(codebook, author, "create")
        questions_changed.send(Codebook, codebook=codebook)


def create_codebook(
    project: Project,
    author: User,
    name: str,
    scope: str,
    dimension: str,
    labels: list[paths.Path],
    **rules: bool,
) -> Codebook:
    with _creating(project, author, name, scope) as codebook:
        write_labels(write_dimension(codebook, dimension, **rules), labels)
    return codebook


def create_instruments_codebook(project: Project, author: User) -> Codebook:
    """Rothwell and Zegveld's policy instruments, with the author's language first."""
    starter = files("annotation.codebooks").joinpath("starters/instruments.csv").read_text(encoding="utf-8")
    in_chinese = (get_language() or "").startswith("zh")
    with _creating(project, author, _("Instruments"), Codebook.Scope.PASSAGES) as codebook:
        dimension = write_dimension(codebook, _("Instrument"), multi_label=True)
        made: dict[paths.Path, Label] = {}
        for row in csv.DictReader(starter.splitlines()):
            [path] = paths.split_paths(row["label"])
            made[path] = dimension.labels.create(
                parent=made.get(path[:-1]),
                name=row["name_zh"] if in_chinese else path[-1],
                second_name=path[-1] if in_chinese else row["name_zh"],
                definition=row["definition_zh" if in_chinese else "definition"],
                revision=1,
            )
    return codebook


def add_dimension(
    codebook: Codebook, author: User, dimension: str, labels: list[paths.Path], **rules: bool
) -> None:
    with writing():
        with _revising(codebook, author, "add-dimension", name=dimension):
            write_labels(write_dimension(codebook, dimension, **rules), labels)
        questions_changed.send(Codebook, codebook=codebook)


def add_labels(dimension: Dimension, author: User, labels: list[paths.Path]) -> None:
    with writing():
        with _revising(dimension.codebook, author, "add-labels", labels=labels):
            if not write_labels(dimension, labels):
                raise Refusal(_("The dimension has all of these labels already."))
        questions_changed.send(Codebook, codebook=dimension.codebook)


def describe_label(label: Label, author: User, name: str, second_name: str, definition: str) -> None:
    """Rename or define a label. Answers hold its id, so none of them changes."""
    with _revising(label.dimension.codebook, author, "describe-label", label=label.pk, was=label.name):
        name = " ".join(name.split())
        paths.check_path((name,))
        siblings = label.dimension.labels.filter(parent=label.parent_id).exclude(pk=label.pk)
        if any(fold(sibling.name) == fold(name) for sibling in siblings):
            raise Refusal(_("There is already a label named “%s” here.") % name)
        label.refresh_from_db()
        if name != label.name:
            label.former_names.append(label.name)
        label.name, label.second_name, label.definition = name, second_name, definition
        label.save()


def as_example(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= MAX_EXAMPLE_LENGTH else f"{line[: MAX_EXAMPLE_LENGTH - 1]}…"


def add_example(label: Label, author: User, text: str) -> None:
    """On one line, and cut to `MAX_EXAMPLE_LENGTH`. One that the label has already changes nothing."""
    example = as_example(text)
    with writing():
        label.refresh_from_db()
        if not example or fold(example) in map(fold, label.examples):
            return
        if len(label.examples) >= MAX_EXAMPLES:
            raise Refusal(_("A label can have at most %d examples.") % MAX_EXAMPLES)
        with _revising(label.dimension.codebook, author, "add-example", name=label.name):
            label.examples.append(example)
            label.save(update_fields=["examples"])
