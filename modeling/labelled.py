"""A dimension's tree and final answers as arrays, for training and for reports."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast
from numpy.typing import NDArray

from annotation.codebooks.scheme import Tree
from annotation.coding.models import FinalAnswer
from modeling.learners.task import Question, Task
from policyhub.core.database import plain_rows


@dataclass(frozen=True)
class Labelled:
    """A row for each unit that has a final answer, by rising id, and a column for each label."""

    unit_ids: NDArray[np.int64]
    chosen: NDArray[np.bool_]
    judged: NDArray[np.bool_]
    final_ids: NDArray[np.int64]

    def spread_over(self, unit_ids: NDArray[np.int64]) -> "Labelled":
        """With a row for each of these rising ids instead. A unit with no answer is not judged."""
        _common, rows, own = np.intersect1d(unit_ids, self.unit_ids, assume_unique=True, return_indices=True)
        chosen, judged = np.zeros((2, len(unit_ids), self.chosen.shape[1]), dtype=bool)
        chosen[rows], judged[rows] = self.chosen[own], self.judged[own]
        final_ids = np.zeros_like(unit_ids)
        final_ids[rows] = self.final_ids[own]
        return Labelled(unit_ids, chosen, judged, final_ids)


class Finals(NamedTuple):
    """`Labelled` in short: the many units that have the same answer share a row of `chosen` and `judged`."""

    unit_ids: NDArray[np.int64]
    final_ids: NDArray[np.int64]
    kinds: NDArray[np.int64]  # each unit's row
    chosen: NDArray[np.bool_]
    judged: NDArray[np.bool_]
    blind: NDArray[np.bool_]


def load_labelled(tree: Tree) -> Labelled:
    unit_ids, final_ids, kinds, chosen, judged, _blind = read_finals(tree)
    return Labelled(unit_ids, chosen[kinds], judged[kinds], final_ids)


def read_finals(tree: Tree) -> Finals:
    finals = FinalAnswer.objects.filter(dimension=tree.dimension, item__draw__ready=True)
    stored = finals.values_list(
        "item__unit", "pk", Cast("labels", TextField()), "revision", "imported", "blind"
    )
    kinds: dict[tuple, int] = {}
    rows = ((row[0], row[1], kinds.setdefault(row[2:], len(kinds))) for row in plain_rows(stored))
    table: NDArray = np.fromiter(rows, dtype=np.dtype((np.int64, 3)))
    # Read anew, as the stored ones lag while a change of the codebook is worked through.
    meanings = [tree.read(json.loads(labels), at, bool(imported)) for labels, at, imported, _blind in kinds]
    chosen = np.zeros((len(kinds), len(tree.nodes)), dtype=bool)
    judged = ~chosen
    for kind, meaning in enumerate(meanings):
        chosen[kind, [tree.position[pk] for pk in meaning.labels]] = True
        judged[kind, [tree.position[pk] for pk in meaning.unjudged]] = False
    table = table[np.array([meaning.stands for meaning in meanings], dtype=bool)[table[:, 2]]]
    unit_ids, final_ids, kind_of_row = table[np.argsort(table[:, 0])].T
    return Finals(
        unit_ids, final_ids, kind_of_row, chosen, judged, np.array([kind[3] for kind in kinds], dtype=bool)
    )


def question_of(tree: Tree) -> Question:
    within = np.zeros((len(tree.nodes), len(tree.nodes)), dtype=bool)
    for index, node in enumerate(tree.nodes):
        within[index, [tree.position[pk] for pk in node.lineage]] = True
    return Question(
        tree.dimension.multi_label,
        within,
        np.array([tree.is_choosable(node) for node in tree.nodes], dtype=bool),
        np.array([node.label.exclusive for node in tree.nodes], dtype=bool),
        tree.dimension.max_labels or 0,
    )


def descriptions_of(trees: Sequence[Tree]) -> list[str]:
    """Each label as a text to learn from: its path, in both languages, and its definition."""
    descriptions = []
    for tree in trees:
        for node in tree.nodes:
            second_path = filter(None, (tree.labels[pk].second_name for pk in node.lineage))
            lines = ": ".join(node.path), ": ".join(second_path), node.label.definition
            descriptions.append("\n".join(filter(None, lines)))
    return descriptions


def load_tasks(trees: Sequence[Tree], among: NDArray[np.int64]) -> tuple[NDArray[np.int64], list[Task]]:
    """Those of these units that have a final answer, and a task for each tree with a row for each of them."""
    labelled = [load_labelled(tree) for tree in trees]
    unit_ids = np.intersect1d(np.concatenate([each.unit_ids for each in labelled]), among)
    spread = (each.spread_over(unit_ids) for each in labelled)
    return unit_ids, [
        Task(question_of(tree), each.chosen, each.judged) for tree, each in zip(trees, spread, strict=True)
    ]
