"""What `coding/labels.html` shows of a codebook: its branches, their hotkeys, and how to type each name."""

from itertools import groupby
from typing import Any, NamedTuple

from django import template

from annotation.codebooks.scheme import Node, Scheme, Tree
from annotation.coding.hotkeys import hotkeys
from annotation.coding.spelling import spellings

register = template.Library()

FOLDED_FROM = 45  # labels; more do not fit on a screen


class Row(NamedTuple):
    node: Node
    is_choosable: bool
    hotkey: str
    spelling: str  # its two names divided by |, their words by spaces, and a word's forms by /


@register.simple_tag
def label_panel(scheme: Scheme) -> dict[str, Any]:
    labels = [node.label for tree in scheme.trees for node in tree.nodes]
    keys = hotkeys(scheme)
    spelt = spellings(name for label in labels for name in (label.name, label.second_name))

    def row(tree: Tree, node: Node) -> Row:
        names = (" ".join(map("/".join, spelt[name])) for name in (node.label.name, node.label.second_name))
        return Row(node, tree.is_choosable(node), keys.get(node.label.pk, ""), "|".join(names))

    def branches(tree: Tree) -> list[list[Row]]:
        by_top = groupby(tree.nodes, lambda node: node.lineage[0])
        return [[row(tree, node) for node in nodes] for _top, nodes in by_top]

    return {
        "trees": [(tree, branches(tree), len(tree.nodes) >= FOLDED_FROM) for tree in scheme.trees],
        "is_wide": len(labels) > 16,
        "fits_if_tall": len(labels) + 2 * len(scheme.trees) <= 19,
        "is_explained": any(label.definition or label.examples for label in labels),
    }
