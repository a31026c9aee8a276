"""A codebook at one revision, in memory: its trees and their rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook, Dimension, Label
from annotation.codebooks.paths import Path, format_cell, format_path
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal

MAIN_DIMENSION = "labels"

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


class Tree:
    """A dimension's labels in codebook order: each parent, then its children."""

    def __init__(self, dimension: Dimension, labels: Iterable[Label]) -> None:
        self.dimension = dimension
        self.key = str(dimension.pk)
        children = defaultdict(list)
        for label in labels:
            children[label.parent_id].append(label)

        def walk(parent_id: int | None, path: Path, lineage: tuple[int, ...]) -> Iterator[Node]:
            for label in children.get(parent_id, []):
                node = Node(label, (*path, label.name), (*lineage, label.pk), label.pk not in children)
                yield node
                yield from walk(label.pk, node.path, node.lineage)

        self.nodes = list(walk(None, (), ()))
        self.position = {node.label.pk: index for index, node in enumerate(self.nodes)}
        # Answers older than this did not see every label. Imported ones knew the imported labels.
        self.newest = max((node.label.revision for node in self.nodes), default=0)
        self.newest_made_here = max((n.label.revision for n in self.nodes if not n.label.imported), default=0)

    def node(self, label_id: int) -> Node:
        return self.nodes[self.position[label_id]]

    def format(self, label_ids: Iterable[int]) -> str:
        in_order = sorted(self.position[pk] for pk in label_ids)
        return format_cell(self.nodes[index].full_name for index in in_order)

    def is_choosable(self, node: Node) -> bool:
        return node.is_leaf or self.dimension.parents_allowed

    def judged(self, revision: int, imported: bool) -> list[bool]:
        """For each label, whether an answer given at that revision could have chosen it."""
        return [node.label.revision <= revision or (imported and node.label.imported) for node in self.nodes]

    def judged_all(self, revision: int, imported: bool) -> bool:
        return revision >= (self.newest_made_here if imported else self.newest)

    def was_leaf(self, node: Node) -> bool:
        children = (other.label for other in self.nodes if other.label.parent_id == node.label.pk)
        return all(child.revision > node.label.revision for child in children)

    def checked(self, label_ids: Iterable[int], former_leaves: bool = False) -> list[int]:
        """The ids in their stored form, if the dimension's rules allow this choice.

        With `former_leaves`, a label may stand alone if it got its children later, as in older answers.
        """
        chosen = sorted(set(label_ids))
        if not all(pk in self.position for pk in chosen):
            raise Refusal(_("A chosen label is not in “%s”. Reload the page.") % self.dimension.name)
        if len(chosen) > 1 and not self.dimension.multi_label:
            raise Refusal(
                _("“%(dimension)s” takes one label, but there are several: %(labels)s")
                % {"dimension": self.dimension.name, "labels": self.format(chosen)}
            )
        for node in map(self.node, chosen):
            if not (self.is_choosable(node) or (former_leaves and self.was_leaf(node))):
                raise Refusal(_("“%s” cannot be chosen alone. Choose a label under it.") % node.full_name)
        return chosen


class Scheme:
    def __init__(self, codebook_id: int, revision: int) -> None:
        self.revision = revision
        labels = defaultdict(list)
        known_labels = Label.objects.filter(dimension__codebook=codebook_id, revision__lte=revision)
        for label in known_labels.order_by("pk"):
            labels[label.dimension_id].append(label)
        dimensions = Dimension.objects.filter(codebook=codebook_id, revision__lte=revision).order_by("pk")
        self.trees = [Tree(dimension, labels[dimension.pk]) for dimension in dimensions]
        self.newest = max((tree.newest for tree in self.trees), default=0)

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

    def checked(self, choice: Choice) -> Choice:
        trees = {tree.key: tree for tree in self.trees}
        if not choice or not choice.keys() <= trees.keys():
            raise Refusal(_("The answer does not fit the codebook's dimensions. Reload the page."))
        return {key: trees[key].checked(label_ids) for key, label_ids in choice.items()}


# Every change makes a revision, so a published one never goes out of date.
cached_scheme = lru_cache(maxsize=64)(Scheme)


def scheme_of(codebook: Codebook) -> Scheme:
    return cached_scheme(codebook.pk, codebook.revision)
