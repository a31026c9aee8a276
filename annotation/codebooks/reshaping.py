"""Moving, retiring, restoring, merging and splitting labels. No answer is rewritten: see `Tree.read`."""

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.codebooks.drafts import Draft
from annotation.codebooks.editing import drafting
from annotation.codebooks.models import Label
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal
from policyhub.core.models import User


class Fate(models.TextChoices):
    """Of a label that is split."""

    PARENT = "parent", gettext_lazy("It becomes their parent")
    BESIDE = "beside", gettext_lazy("It stays beside them, for what is left")
    RETIRED = "retired", gettext_lazy("It is retired, and they take its place")


def move(label: Label, author: User, parent: Label | None) -> None:
    with drafting(label.dimension, author, "move") as draft:
        draft.move(draft.in_use(label), draft.in_use(parent).pk if parent else None)


def retire(label: Label, author: User) -> None:
    """With all under it."""
    with drafting(label.dimension, author, "retire") as draft:
        for each in draft.branch(draft.in_use(label)):
            draft.set(each, retired_at=each.retired_at or draft.revision)


def restore(label: Label, author: User) -> None:
    """Undo a retirement or a merge, for the label and those under it that went with it."""
    with drafting(label.dimension, author, "restore") as draft:
        label = draft.labels[label.pk]
        if not label.retired_at:
            raise Refusal(_("“%s” is in use already.") % label.name)
        if label.parent_id and (parent := draft.labels[label.parent_id]).retired_at:
            raise Refusal(_("Restore “%s” first, as this label lies under it.") % parent.name)
        in_use = Label.objects.filter(dimension__codebook=draft.dimension.codebook, retired_at=None)
        hotkeys = set(in_use.values_list("hotkey", flat=True))
        codes = {fold(each.code) for each in draft.labels.values() if not each.retired_at}
        for each in [it for it in draft.branch(label) if it.retired_at == label.retired_at]:
            target_id = each.merged_into_id
            draft.set(
                each,
                absences=[*each.absences, [each.retired_at, draft.revision]],
                retired_at=None,
                merged_into_id=None,
                code="" if fold(each.code) in codes else each.code,
                hotkey="" if each.hotkey in hotkeys else each.hotkey,
            )
            for child in draft.children(target_id) if target_id else []:
                if child.former_parents[-1:] == [each.pk]:
                    draft.move(child, each.pk)


def merge(label: Label, author: User, target: Label, whole_branch: bool = False) -> None:
    """Its children move to the target, where they join any of the same name.

    With `whole_branch` they are merged into the target too, which may then be the label itself.
    """
    with drafting(label.dimension, author, "merge") as draft:
        label, target = draft.in_use(label), draft.in_use(target)
        branch = [each for each in draft.branch(label) if not each.retired_at]
        if target in branch[1 if whole_branch else 0 :]:
            raise Refusal(_("“%s” cannot be merged into itself, or into a label under it.") % label.name)
        if not whole_branch:
            _absorb(draft, label, target)
            return
        for each in branch:
            if each != target:
                draft.set(each, retired_at=draft.revision, merged_into_id=target.pk)
        _require_choosable(draft, label, target)


def _absorb(draft: Draft, label: Label, target: Label) -> None:
    was_choosable = draft.is_choosable(label)
    draft.set(label, retired_at=draft.revision, merged_into_id=target.pk)
    for child in draft.children(label.pk):
        if namesake := draft.child(target.pk, child.name):
            _absorb(draft, child, namesake)
        else:
            draft.move(child, target.pk)
    if was_choosable:
        _require_choosable(draft, label, target)


def _require_choosable(draft: Draft, label: Label, target: Label) -> None:
    if not draft.is_choosable(target):
        message = _("“%(target)s” cannot be chosen alone, so it cannot take the answers of “%(label)s”.")
        raise Refusal(message % {"target": target.name, "label": label.name})


def split(label: Label, author: User, parts: list[str], fate: str) -> None:
    """Only the units that carry the label are asked again: the others have ruled out its parts."""
    with drafting(label.dimension, author, "split") as draft:
        label = draft.in_use(label)
        if not draft.is_choosable(label) or (fate == Fate.RETIRED and draft.children(label.pk)):
            raise Refusal(_("“%s” has labels under it. Split one of those, or move them.") % label.name)
        if len(parts) < (1 if fate == Fate.BESIDE else 2):
            raise Refusal(_("Name at least two new labels, or one if the old label stays beside it."))
        parent_id = label.pk if fate == Fate.PARENT else label.parent_id
        inherited = {"colour": label.colour, "exclusive": label.exclusive and fate != Fate.BESIDE}
        made = [draft.create(parent_id, name, split_from=label, **inherited) for name in parts]
        draft.set(label, recalled_at=draft.revision)
        if fate != Fate.PARENT:
            draft.place(made, draft.children(parent_id).index(label) + 1)
            draft.set(label, regrouped_at=draft.revision)
        if fate == Fate.RETIRED:
            draft.set(label, retired_at=draft.revision)
