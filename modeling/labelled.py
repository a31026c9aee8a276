"""A dimension's final answers as arrays, for training and for reports."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from annotation.codebooks.scheme import Tree
from annotation.coding.models import FinalAnswer


@dataclass(frozen=True)
class Labelled:
    """A row for each unit that has a final answer, by rising id, and a column for each label."""

    unit_ids: NDArray[np.int64]
    chosen: NDArray[np.bool_]
    judged: NDArray[np.bool_]

    def spread_over(self, unit_ids: NDArray[np.int64]) -> "Labelled":
        """With a row for each of these rising ids instead. A unit with no answer is not judged."""
        _common, rows, own = np.intersect1d(unit_ids, self.unit_ids, assume_unique=True, return_indices=True)
        chosen, judged = np.zeros((2, len(unit_ids), self.chosen.shape[1]), dtype=bool)
        chosen[rows], judged[rows] = self.chosen[own], self.judged[own]
        return Labelled(unit_ids, chosen, judged)


def load_labelled(tree: Tree) -> Labelled:
    finals = FinalAnswer.objects.filter(dimension=tree.dimension, item__draw__ready=True)
    # Read anew, as the stored ones lag while a change of the codebook is worked through.
    stored = finals.values_list("item__unit", "labels", "revision", "imported")
    read = ((pk, tree.read(labels, revision, imported)) for pk, labels, revision, imported in stored)
    rows = sorted((pk, meaning) for pk, meaning in read if meaning.stands)
    columns = [[tree.position[pk] for pk in meaning.labels] for _pk, meaning in rows]
    chosen = np.zeros((len(rows), len(tree.nodes)), dtype=bool)
    chosen[np.arange(len(rows)).repeat([len(each) for each in columns]), list(chain(*columns))] = True

    kinds: dict[frozenset[int], int] = {}
    kind_of_row = [kinds.setdefault(meaning.unjudged, len(kinds)) for _pk, meaning in rows]
    judged = np.array([[pk not in kind for pk in tree.position] for kind in kinds], dtype=bool)
    unit_ids = np.array([pk for pk, _meaning in rows], dtype=np.int64)
    return Labelled(unit_ids, chosen, judged.reshape(-1, len(tree.nodes))[kind_of_row])
