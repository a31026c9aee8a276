"""A dimension's tree and final answers as arrays, for training and for reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from annotation.codebooks.scheme import Tree
from annotation.coding.models import FinalAnswer
from modeling.learners.task import Question, Task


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


def load_labelled(tree: Tree) -> Labelled:
    finals = FinalAnswer.objects.filter(dimension=tree.dimension, item__draw__ready=True)
    # Read anew, as the stored ones lag while a change of the codebook is worked through.
    stored = finals.values_list("item__unit", "pk", "labels", "revision", "imported")
    read = ((pk, final_id, tree.read(labels, at, imported)) for pk, final_id, labels, at, imported in stored)
    rows = sorted(row for row in read if row[2].stands)
    meanings = [meaning for _pk, _final_id, meaning in rows]
    columns = [[tree.position[pk] for pk in meaning.labels] for meaning in meanings]
    chosen = np.zeros((len(rows), len(tree.nodes)), dtype=bool)
    chosen[np.arange(len(rows)).repeat([len(each) for each in columns]), list(chain(*columns))] = True

    kinds: dict[frozenset[int], int] = {}
    kind_of_row = [kinds.setdefault(meaning.unjudged, len(kinds)) for meaning in meanings]
    judged = np.array([[pk not in kind for pk in tree.position] for kind in kinds], dtype=bool)
    unit_ids, final_ids = np.array([row[:2] for row in rows], dtype=np.int64).reshape(-1, 2).T
    return Labelled(unit_ids, chosen, judged.reshape(-1, len(tree.nodes))[kind_of_row], final_ids)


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
