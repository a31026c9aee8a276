"""Changes to a codebook that leave its labels where they are. Each makes a revision."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.dispatch import Signal
from django.utils.translation import gettext as _

from annotation.codebooks import history, loading, paths, starters
from annotation.codebooks.drafts import MAX_TITLE_LENGTH, Draft, refuse_shared, write_dimension
from annotation.codebooks.locking import between_jobs
from annotation.codebooks.models import Codebook, Dimension, Label, Revision
from annotation.codebooks.scheme import Scheme
from annotation.codebooks.sheets import Sheet
from annotation.corpus.text import fold
from policyhub.core import audit
from policyhub.core.errors import Refusal
from policyhub.core.models import Project, User

# Sent inside the transaction, with `codebook`, when a person changes what is asked or what answers mean.
questions_changed = Signal()
revised = Signal()  # likewise for any revision, and with the scheme `before` it


def publish_revision(
    codebook: Codebook, author: User | None, action: str, before: Scheme, **details: Any
) -> None:
    codebook.revision += 1
    codebook.save(update_fields=["revision"])
    revision = Revision.objects.create(
        codebook=codebook, number=codebook.revision, author=author, action=action, details=details
    )
    told = history.told(revision)[:20]
    audit.record(codebook.project, author, audit.Action.CODEBOOK, codebook.name, *told)
    revised.send(Codebook, codebook=codebook, before=before)


@contextmanager
def _recording(codebook: Codebook, author: User, action: str) -> Iterator[list[history.Difference]]:
    """Publish whatever the block changes, if anything. It can add differences that no tree shows."""
    before = Scheme(codebook.pk, codebook.revision)
    differences: list[history.Difference] = []
    yield differences
    after = Scheme(codebook.pk, codebook.revision + 1)
    for tree in after.trees:
        if not tree.nodes:
            raise Refusal(_("“%s” would have no label left. Add another first.") % tree.dimension.name)
    message = _("The hotkey %(value)s would belong to both “%(first)s” and “%(second)s”.")
    refuse_shared((n for tree in after.trees for n in tree.nodes), lambda it: it.hotkey, message, "hotkey")
    differences += history.differences(before, after)
    if differences:
        publish_revision(codebook, author, action, before, differences=differences)
        if history.alters_meaning(before, after):
            Label.objects.filter(pk__in=history.regrouped(before, after)).update(regrouped_at=after.revision)
            questions_changed.send(Codebook, codebook=codebook)


@contextmanager
def _revising(codebook: Codebook, author: User, action: str) -> Iterator[list[history.Difference]]:
    with between_jobs(codebook.project):
        codebook.refresh_from_db()
        with _recording(codebook, author, action) as differences:
            yield differences


@contextmanager
def drafting(dimension: Dimension, author: User, action: str) -> Iterator[Draft]:
    with _revising(dimension.codebook, author, action):
        draft = Draft(dimension.codebook.dimensions.get(pk=dimension.pk))
        yield draft
        draft.save()


def _check_name(codebook: Codebook) -> None:
    if not 0 < len(codebook.name) <= MAX_TITLE_LENGTH:
        raise Refusal(_("A codebook needs a name of at most %d characters.") % MAX_TITLE_LENGTH)
    others = codebook.project.codebooks.exclude(pk=codebook.pk or 0)
    if any(fold(other.name) == fold(codebook.name) for other in others):
        raise Refusal(_("The project already has a codebook named “%s”.") % codebook.name)


@contextmanager
def _creating(project: Project, author: User, name: str, scope: str) -> Iterator[Codebook]:
    with between_jobs(project):
        codebook = Codebook(project=project, name=name, scope=scope)
        _check_name(codebook)
        codebook.save()
        with _recording(codebook, author, "create"):
            yield codebook


def _write_outline(codebook: Codebook, dimension: str, labels: list[paths.Path], **rules: Any) -> None:
    draft = Draft(write_dimension(codebook, dimension, **rules))
    draft.add(labels)
    draft.save()


def create_codebook(
    project: Project,
    author: User,
    name: str,
    scope: str,
    dimension: str,
    labels: list[paths.Path],
    **rules: Any,
) -> Codebook:
    with _creating(project, author, name, scope) as codebook:
        _write_outline(codebook, dimension, labels, **rules)
    return codebook


def create_from_sheet(
    project: Project,
    author: User,
    sheet: Sheet,
    name: str,
    scope: str = "",
    dimension: str = "",
    **rules: Any,
) -> Codebook:
    """`dimension` and `rules` hold where the sheet is silent."""
    with _creating(project, author, name, scope or sheet.scope or Codebook.Scope.PASSAGES) as codebook:
        loading.load(codebook, sheet, dimension or name, rules)
    return codebook


def update_from_sheet(codebook: Codebook, author: User, sheet: Sheet, dimension: str = "") -> None:
    with _revising(codebook, author, "sheet"):
        loading.load(codebook, sheet, dimension, {})


def create_from_starter(project: Project, author: User, starter: str, scope: str = "") -> Codebook:
    """With the author's language first."""
    chosen = starters.STARTERS[starter]
    sheet = starters.sheet_of(starter)
    return create_from_sheet(project, author, sheet, str(chosen.name), scope or chosen.scope)


def describe_codebook(codebook: Codebook, author: User, name: str, grows_by_import: bool) -> None:
    with _revising(codebook, author, "describe-codebook") as differences:
        if name != codebook.name:
            differences.append({"kind": "codebook", "name": name, "was": codebook.name})
        if grows_by_import != codebook.grows_by_import:
            differences.append({"kind": "grows" if grows_by_import else "fixed"})
        codebook.name, codebook.grows_by_import = name, grows_by_import
        _check_name(codebook)
        codebook.save(update_fields=["name", "grows_by_import"])


def add_dimension(
    codebook: Codebook, author: User, dimension: str, labels: list[paths.Path], **rules: Any
) -> None:
    with _revising(codebook, author, "add-dimension"):
        _write_outline(codebook, dimension, labels, **rules)


def set_rules(dimension: Dimension, author: User, **fields: Any) -> None:
    """Any of `drafts.RULES`, and the name. An answer that breaks the new rules is asked for again."""
    with drafting(dimension, author, "rules") as draft:
        draft.set_rules(**fields)


def has_own_rules(dimension: Dimension) -> bool:
    """Whether a person made the dimension or changed its rules. Otherwise they follow the imports."""
    by_people = Revision.objects.filter(codebook=dimension.codebook_id).exclude(action="import")
    return by_people.filter(number=dimension.revision).exists() or any(
        difference["id"] == dimension.pk for difference in history.recorded(by_people, "rules")
    )


def add_labels(
    dimension: Dimension,
    author: User,
    labels: list[paths.Path],
    under: Label | None = None,
    ruled_out: bool = False,
) -> None:
    """`ruled_out` says that they apply to no unit that is labelled so far, which spares asking again."""
    with drafting(dimension, author, "add-labels") as draft:
        added = draft.add(labels, draft.in_use(under).pk if under else None)
        if not added:
            raise Refusal(_("The dimension has all of these labels already."))
        for label in added if ruled_out else []:
            if label.parent_id is None:
                draft.set(label, revision=dimension.revision)
                continue
            # Judged wherever its parent was, like a part of it.
            draft.set(label, split_from_id=label.parent_id)
            if not draft.dimension.parents_allowed and draft.children(label.parent_id)[0] == label:
                draft.set(draft.labels[label.parent_id], recalled_at=draft.revision)


def describe_label(
    label: Label,
    author: User,
    name: str | None = None,
    second_name: str | None = None,
    definition: str | None = None,
    place: int | None = None,
    **fields: Any,
) -> None:
    """Change the name, the index among its siblings, or any of `drafts.DESCRIPTION`. None changes nothing."""
    fields |= {"second_name": second_name, "definition": definition}
    with drafting(label.dimension, author, "describe-label") as draft:
        label = draft.in_use(label)
        draft.rename(label, label.name if name is None else name)
        draft.describe(label, **{field: value for field, value in fields.items() if value is not None})
        if place is not None:
            draft.place([label], place)


def add_example(label: Label, author: User, text: str) -> None:
    """On one line, and cut to `drafts.MAX_EXAMPLE_LENGTH`. One that the label has changes nothing."""
    with drafting(label.dimension, author, "add-example") as draft:
        label = draft.in_use(label)
        draft.describe(label, examples=[*label.examples, text])
