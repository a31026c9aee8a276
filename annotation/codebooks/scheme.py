"""A codebook as it stands, in memory: its trees, their rules, and what older answers mean under them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook, Dimension, Label
from annotation.codebooks.paths import Path, format_cell, format_path
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal

MAIN_DIMENSION = "labels"
HOTKEYS = "1234567890qwertyuipghjklzxvm"  # the other letters are commands, and O looks like 0

# Label ids by dimension id, as stored in JSON. An empty list is "no label applies"; a dimension
# that is left out was not answered.
Choice = dict[str, list[int]]


@dataclass(frozen=True)
class Node:
    label: Label
    path: Path
    lineage: tuple[int, ...]  # label ids, from the top down to its own
    is_leaf: bool

    @property
    def depth(self) -> int:
        return len(self.path) - 1

    @cached_property
    def full_name(self) -> str:
        return format_path(self.path)


class Meaning(NamedTuple):
    """What a stored answer says under today's codebook."""

    labels: tuple[int, ...]  # merged ones followed to their target, retired ones left out
    stands: bool  # false if nothing is left of it, or if it breaks a rule
    unjudged: frozenset[int]  # labels that it could not have chosen
    recalled: frozenset[int]  # labels in it that are to be looked at again, as after a split

    @property
    def is_current(self) -> bool:
        return self.stands and not self.unjudged and not self.recalled


class Tree:
    """A dimension's labels in codebook order: each parent, then its children. Retired ones are no nodes."""

    def __init__(self, dimension: Dimension, labels: Iterable[Label]) -> None:
        self.dimension = dimension
        self.key = str(dimension.pk)
        in_order = sorted(labels, key=lambda label: (label.position is None, label.position, label.pk))
        self.labels = {label.pk: label for label in in_order}
        children = defaultdict(list)
        for label in in_order:
            if label.retired_at is None:
                children[label.parent_id].append(label)

        def walk(parent_id: int | None, path: Path, lineage: tuple[int, ...]) -> Iterator[Node]:
            for label in children.get(parent_id, []):
                node = Node(label, (*path, label.name), (*lineage, label.pk), label.pk not in children)
                yield node
                yield from walk(label.pk, node.path, node.lineage)

        self.nodes = list(walk(None, (), ()))
        self.position = {node.label.pk: index for index, node in enumerate(self.nodes)}
        self._merges = {pk: list(self._merged_through(pk)) for pk in self.labels}
        self._meanings = lru_cache(maxsize=20_000)(self._meaning)
        self._unjudged = lru_cache(maxsize=1000)(self._unjudged_labels)

    def node(self, label_id: int) -> Node:
        return self.nodes[self.position[label_id]]

    def today(self, label_ids: Iterable[int]) -> list[int]:
        """The labels in use that stored ids stand for, in codebook order."""
        found = {label.id for pk in label_ids for label in self._merges.get(pk, ())} & self.position.keys()
        return sorted(found, key=self.position.__getitem__)

    def format(self, label_ids: Iterable[int]) -> str:
        return format_cell(self.node(pk).full_name for pk in self.today(label_ids))

    def path_of(self, label_id: int) -> Path:
        """Also of a retired label."""
        label = self.labels[label_id]
        return (*(self.path_of(label.parent_id) if label.parent_id else ()), label.name)

    def read(self, label_ids: Iterable[int], revision: int, imported: bool) -> Meaning:
        """For an answer, a decision or a final answer that was given at that revision."""
        return self._meanings(tuple(label_ids), revision, imported)

    def _meaning(self, label_ids: tuple[int, ...], revision: int, imported: bool) -> Meaning:
        carried = [label for pk in label_ids for label in self._merges.get(pk, ())]
        labels = tuple(sorted({label.id for label in carried} & self.position.keys()))
        recalled = frozenset(label.id for label in carried if label.recalled_at > revision)
        stands = bool(labels) == bool(label_ids) and recalled <= set(labels) and not self.breach(labels)
        unjudged = self._unjudged(revision, imported, recalled)
        return Meaning(labels, stands, unjudged and unjudged.difference(labels), recalled)

    def _merged_through(self, label_id: int | None) -> Iterator[Label]:
        """The label, the one that it was merged into, and so on."""
        while label_id in self.labels:
            yield self.labels[label_id]
            label_id = self.labels[label_id].merged_into_id

    def _unjudged_labels(self, revision: int, imported: bool, recalled: frozenset[int]) -> frozenset[int]:
        def was_judged(label: Label) -> bool:
            if any(start <= revision < end for start, end in label.absences):
                return False
            if label.revision <= revision or (imported and label.imported):
                return True
            # Whoever ruled out a label has ruled out the parts that it was later split into.
            whole = label.split_from_id
            return whole is not None and whole not in recalled and was_judged(self.labels[whole])

        judged = (node for node in self.nodes if was_judged(node.label))
        # A parent that was put over older labels is judged through them, unless it can stand alone.
        through = () if self.dimension.parents_allowed else {pk for n in judged for pk in n.lineage}
        return frozenset(
            node.label.pk
            for node in self.nodes
            if node.label.pk not in through and not was_judged(node.label)
        )

    def is_choosable(self, node: Node) -> bool:
        return node.is_leaf or self.dimension.parents_allowed

    def was_leaf(self, node: Node) -> bool:
        children = (other.label for other in self.nodes if other.label.parent_id == node.label.pk)
        return not node.label.recalled_at and all(child.revision > node.label.revision for child in children)

    def breach(self, label_ids: Sequence[int]) -> str:
        """Why these labels may not go together; or nothing."""
        if len(label_ids) < 2:
            return ""
        limit = self.dimension.max_labels
        alone = next((self.node(pk).full_name for pk in label_ids if self.labels[pk].exclusive), None)
        if not self.dimension.multi_label:
            message = _("“%(dimension)s” takes one label, but there are several: %(labels)s")
        elif limit and len(label_ids) > limit:
            message = _("“%(dimension)s” takes at most %(limit)d labels, but there are more: %(labels)s")
        elif alone:
            message = _("“%(alone)s” must stand alone, but there are several labels: %(labels)s")
        else:
            return ""
        words = {"dimension": self.dimension.name, "limit": limit, "alone": alone}
        return message % {**words, "labels": self.format(label_ids)}

    def checked(self, label_ids: Iterable[int], former_leaves: bool = False) -> list[int]:
        """The ids in their stored form, if the dimension's rules allow this choice.

        With `former_leaves`, a label may stand alone if it got its children later, as in older answers.
        """
        chosen = sorted(set(label_ids))
        if not all(pk in self.position for pk in chosen):
            raise Refusal(_("A chosen label is not in “%s”. Reload the page.") % self.dimension.name)
        if breach := self.breach(chosen):
            raise Refusal(breach)
        for node in map(self.node, chosen):
            if not (self.is_choosable(node) or (former_leaves and self.was_leaf(node))):
                raise Refusal(_("“%s” cannot be chosen alone. Choose a label under it.") % node.full_name)
        return chosen

    def checked_at(self, label_ids: Iterable[int], revision: int) -> list[int]:
        """For an answer that was on its way while the codebook changed.

        Where that change may be what it runs into, it is kept, and `read` decides whether it stands.
        """
        chosen = sorted(set(label_ids))
        was_there = all(pk in self.labels and self.labels[pk].revision <= revision for pk in chosen)
        if was_there and not self.read(chosen, revision, False).is_current:
            return chosen
        self.checked(self.today(chosen) if was_there else chosen)
        return chosen


class Scheme:
    def __init__(self, codebook_id: int, revision: int) -> None:
        self.codebook_id, self.revision = codebook_id, revision
        labels = defaultdict(list)
        known_labels = Label.objects.filter(dimension__codebook=codebook_id, revision__lte=revision)
        for label in known_labels:
            labels[label.dimension_id].append(label)
        dimensions = Dimension.objects.filter(codebook=codebook_id, revision__lte=revision).order_by("pk")
        self.trees = [Tree(dimension, labels[dimension.pk]) for dimension in dimensions]

    def find(self, name: str) -> Tree | None:
        return next((tree for tree in self.trees if fold(tree.dimension.name) == fold(name)), None)

    @property
    def main(self) -> Tree | None:
        """The dimension that a table's plain `labels` column stands for."""
        return self.find(MAIN_DIMENSION) or next(iter(self.trees), None)

    def pick(self, name: str | None) -> Tree:
        """The dimension of that name; with no name, the only one."""
        tree = self.find(name) if name else self.trees[0] if len(self.trees) == 1 else None
        if tree is None:
            names = ", ".join(tree.dimension.name for tree in self.trees)
            raise Refusal(_("Name one of the codebook's dimensions with --dimension: %s") % names)
        return tree

    def checked(self, choice: Choice, revision: int) -> Choice:
        """`revision` is the codebook as the sender saw it."""
        if not 1 <= revision <= self.revision:
            raise Refusal(_("The codebook has no such revision. Reload the page."))
        trees = {tree.key: tree for tree in self.trees}
        if not choice or not choice.keys() <= trees.keys():
            raise Refusal(_("The answer does not fit the codebook's dimensions. Reload the page."))
        if revision < self.revision:
            return {key: trees[key].checked_at(label_ids, revision) for key, label_ids in choice.items()}
        return {key: trees[key].checked(label_ids) for key, label_ids in choice.items()}


# Every change makes a revision, so a published one never goes out of date.
cached_scheme = lru_cache(maxsize=64)(Scheme)


def scheme_of(codebook: Codebook) -> Scheme:
    return cached_scheme(codebook.pk, codebook.revision)
