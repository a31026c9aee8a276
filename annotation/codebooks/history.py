"""What differs between two revisions of a codebook: as records that a revision stores, and in words."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.codebooks.drafts import DESCRIPTION, RULES
from annotation.codebooks.models import Dimension, Revision
from annotation.codebooks.paths import format_path
from annotation.codebooks.scheme import Node, Scheme, Tree

Difference = dict[str, Any]  # its `kind`, and the values for that kind's sentence

FIELD_NAMES = {
    "code": gettext_lazy("Code"),
    "second_name": gettext_lazy("Name in a second language"),
    "definition": gettext_lazy("Definition"),
    "examples": gettext_lazy("Examples"),
    "colour": gettext_lazy("Colour"),
    "hotkey": gettext_lazy("Hotkey"),
    "exclusive": gettext_lazy("Must stand alone"),
}
_SENTENCES = {
    "codebook": gettext_lazy("The codebook “%(was)s” is renamed “%(name)s”."),
    "grows": gettext_lazy("Imported tables may add labels."),
    "fixed": gettext_lazy("Imported tables may not add labels."),
    "dimension": gettext_lazy("The dimension “%(name)s” is added. Labels: %(count)d."),
    "dimension-renamed": gettext_lazy("The dimension “%(was)s” is renamed “%(name)s”."),
    "rules": gettext_lazy("The rules of “%(name)s” become: %(rules)s."),
    "added": gettext_lazy("“%(name)s” is added."),
    "part": gettext_lazy("“%(name)s” is split off from “%(was)s”."),
    "renamed": gettext_lazy("“%(was)s” is renamed “%(name)s”."),
    "moved": gettext_lazy("“%(was)s” moves to “%(name)s”."),
    "retired": gettext_lazy("“%(name)s” is retired."),
    "restored": gettext_lazy("“%(name)s” is restored."),
    "merged": gettext_lazy("“%(was)s” is merged into “%(name)s”."),
    "described": gettext_lazy("“%(name)s” is edited: %(fields)s."),
    "ordered": gettext_lazy("The labels under “%(name)s” are put in another order."),
}


def rules_in_words(dimension: Dimension) -> list[str]:
    if not dimension.multi_label:
        count = _("One label")
    else:
        limit = dimension.max_labels
        count = _("At most %d labels") % limit if limit else _("One or more labels")
    return [count, *[_("A parent may be chosen alone")] * dimension.parents_allowed]


def in_words(difference: Difference) -> str:
    fields = " · ".join(str(FIELD_NAMES[field]) for field in difference.get("fields", []))
    rules = " · ".join(rules_in_words(Dimension(**difference.get("rules", {}))))
    return _SENTENCES[difference["kind"]] % {**difference, "fields": fields, "rules": rules}


def told(revision: Revision) -> list[str]:
    """A revision that is older than these records has only its number, author and time."""
    return [in_words(difference) for difference in revision.details.get("differences", [])]


def recorded(revisions: QuerySet[Revision], kind: str) -> list[Difference]:
    """Their differences of one kind, oldest first."""
    details = revisions.order_by("number").values_list("details", flat=True)
    return [it for each in details for it in each.get("differences", []) if it["kind"] == kind]


def differences(before: Scheme, after: Scheme) -> Iterator[Difference]:
    older = {tree.key: tree for tree in before.trees}
    for tree in after.trees:
        about = {"name": tree.dimension.name, "id": tree.dimension.pk}
        if (old := older.get(tree.key)) is None:
            yield {"kind": "dimension", **about, "count": len(tree.nodes)}
            continue
        if old.dimension.name != tree.dimension.name:
            yield {"kind": "dimension-renamed", **about, "was": old.dimension.name}
        if _rules(old) != _rules(tree):
            yield {"kind": "rules", **about, "rules": _rules(tree)}
        for node in old.nodes:
            if node.label.pk not in tree.position:
                target = tree.today([node.label.pk])
                merged = {"kind": "merged", "was": node.full_name, "name": tree.format(target)}
                yield merged if target else {"kind": "retired", "name": node.full_name}
        for node in tree.nodes:
            yield from _of_label(old, tree, node)
        old_orders = _orders(old, tree)
        for parent_id, order in _orders(tree, old).items():
            if order != old_orders[parent_id]:
                name = tree.node(parent_id).full_name if parent_id else tree.dimension.name
                yield {"kind": "ordered", "name": name}


def _rules(tree: Tree) -> dict[str, Any]:
    return {rule: getattr(tree.dimension, rule) for rule in RULES}


def _of_label(old: Tree, tree: Tree, node: Node) -> Iterator[Difference]:
    label, name = node.label, node.full_name
    if label.pk not in old.position:
        if label.pk in old.labels:
            yield {"kind": "restored", "name": name}
        elif (whole := label.split_from_id) in old.labels and tree.labels[
            whole
        ].recalled_at == label.revision:
            yield {"kind": "part", "name": name, "was": format_path(old.path_of(whole))}
        else:
            yield {"kind": "added", "name": name}
        return
    was = old.node(label.pk)
    if was.label.parent_id != label.parent_id:
        yield {"kind": "moved", "name": name, "was": was.full_name}
    elif was.label.name != label.name:
        yield {"kind": "renamed", "id": label.pk, "name": name, "was": was.full_name}
    if fields := [field for field in DESCRIPTION if getattr(was.label, field) != getattr(label, field)]:
        yield {"kind": "described", "name": name, "fields": fields}


def _orders(tree: Tree, other: Tree) -> dict[int | None, list[int]]:
    """By parent, the children that it has in both trees."""
    orders = defaultdict(list)
    for label in (node.label for node in tree.nodes):
        if label.pk in other.position and other.labels[label.pk].parent_id == label.parent_id:
            orders[label.parent_id].append(label.pk)
    return orders


def alters_meaning(before: Scheme, after: Scheme) -> bool:
    """Whether a stored answer could come to something else. Names, texts and order play no part."""

    def shape(tree: Tree) -> object:
        labels = tree.labels.values()
        return _rules(tree), {
            it.pk: (it.parent_id, it.retired_at, it.exclusive, it.recalled_at) for it in labels
        }

    return list(map(shape, before.trees)) != list(map(shape, after.trees))


def regrouped(before: Scheme, after: Scheme) -> list[int]:
    """The labels under which other ones count than before, so that a model's predictions no longer fit."""
    found: set[int] = set()
    for old, tree in zip(before.trees, after.trees, strict=False):
        for pk in old.labels:
            was, now = ({up for id_ in it.today([pk]) for up in it.node(id_).lineage} for it in (old, tree))
            is_split = tree.labels[pk].recalled_at == after.revision and not now  # its parts take its place
            found |= set() if is_split else was ^ now
    return sorted(found)
