"""A stored confusion as a table that fits a page: one level of the tree at a time."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotation.codebooks.paths import format_cell, format_path
from annotation.codebooks.scheme import Tree

MAX_SHOWN = 30
SHADES = 4
OTHERS, NONE = -1, -2


class Line(NamedTuple):
    name: str
    opens: int | None  # its label's id, if there are labels under it
    cells: list[tuple[int, str]]  # counts, each with its class


class Matrix(NamedTuple):
    within: str
    lines: list[Line]


def confusion_matrix(details: dict[str, Any], tree: Tree, within: int | None) -> Matrix:
    """Of the labels directly under `within`, or at the top. Each stands for those under it too."""
    labels, lineages = details["labels"], list[list[int]]()
    for place, label in enumerate(labels):
        lineages.append([*(lineages[-1][: label["depth"]] if lineages else ()), place])
    parent = next((place for place, label in enumerate(labels) if label["id"] == within), None)
    depth = 0 if parent is None else labels[parent]["depth"] + 1
    heads = [own[: depth + 1][-1] if parent is None or parent in own else OTHERS for own in lineages] + [NONE]

    sizes = Counter[int]()
    for answer, predicted, count in details["confusion"]:
        sizes.update({heads[answer]: count})
        sizes.update({heads[predicted]: count})
    shown = sorted([head for head, _size in sizes.most_common() if head >= 0][:MAX_SHOWN])
    heads = [head if head in shown or head == NONE else OTHERS for head in heads]
    counts = Counter[tuple[int, int]]()
    for answer, predicted, count in details["confusion"]:
        pair = heads[answer], heads[predicted]
        if OTHERS not in pair or max(pair) >= 0:  # what lies wholly outside says nothing of these labels
            counts[pair] += count
    shown += [head for head in (OTHERS, NONE) if any(head in pair for pair in counts)]

    parents = {own[-2] for own in lineages if len(own) > 1} - {parent}
    lines = []
    for head in shown:
        total = sum(counts[head, other] for other in shown) or 1
        cells = [
            (
                counts[head, other],
                f"{'hit' if head == other else 'miss'}-{-(-SHADES * counts[head, other] // total)}",
            )
            for other in shown
        ]
        name = {OTHERS: _("Other labels"), NONE: _("No label")}.get(head) or tree.labels[
            labels[head]["id"]
        ].name
        lines.append(Line(name, labels[head]["id"] if head in parents else None, cells))
    return Matrix("" if within is None or parent is None else format_path(tree.path_of(within)), lines)


def named_cells(details: dict[str, Any], tree: Tree) -> Iterator[list[Any]]:
    names = [format_path(tree.path_of(label["id"])) for label in details["labels"]] + [format_cell([])]
    return ([names[answer], names[predicted], count] for answer, predicted, count in details["confusion"])
