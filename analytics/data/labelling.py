"""One dimension's final answers and predictions, for the units of a study."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from django.db.models import Count, Max
from numpy.typing import NDArray
from scipy import sparse

from analytics.data.frame import Frame, looked_up
from analytics.measures.groups import flags
from analytics.measures.variables import Kind, Labels, Rows, in_parts
from annotation.codebooks.models import Codebook
from annotation.codebooks.paths import format_path
from annotation.codebooks.scheme import Tree
from annotation.coding.models import FIRST, FinalAnswer, Item
from modeling.labelled import Finals, question_of, read_finals
from modeling.learners.task import Flags
from modeling.models import ModelVersion
from modeling.predictions import Predictions
from policyhub.core.languages import speaks_chinese

_HAN = re.compile("[一-鿿]")


class Answers:
    """A dimension's final answers for a whole frame, as they stood when this was made."""

    def __init__(self, frame: Frame, codebook: Codebook, tree: Tree, draws: object) -> None:
        # A final answer that changes is a new row, and ids are not used twice.
        rows = FinalAnswer.objects.filter(dimension=tree.dimension).aggregate(Count("pk"), Max("pk"))
        stored = frame.kept(
            ["finals", tree.key], lambda: read_finals(tree)._asdict(), rows, codebook.revision, draws
        )
        finals = Finals(*(stored[name] for name in Finals._fields))
        # A last, blank kind stands for no answer.
        self.kinds = looked_up(finals.unit_ids, finals.kinds, frame.unit_ids, len(finals.chosen))
        self.chosen, self.judged = (np.pad(each, [(0, 1), (0, 0)]) for each in (finals.chosen, finals.judged))
        self.blind = np.append(finals.blind, True)
        # A new label that no answer has yet. A model could only guess it from its name.
        standing = np.bincount(self.kinds, minlength=len(self.chosen))[:-1] > 0
        is_used = finals.chosen[standing].any(axis=0) @ question_of(tree).within
        self.pending = ~is_used & ~finals.judged[standing].all(axis=0)
        # The parts of a split label are so far judged only where they cannot apply.
        is_part = np.array([node.label.split_from_id is not None for node in tree.nodes])
        recalled = Item.objects.filter(codebook=codebook, vacancies__gt=0, sending=FIRST)
        if (is_part & ~is_used).any() and (not standing.all() or recalled.exists()):
            self.pending |= is_part & ~is_used
        self.judged[:, self.pending & is_part] = False


class Labelling:
    def __init__(
        self,
        tree: Tree,
        answers: Answers,
        model: tuple[ModelVersion, Predictions] | None,
        frame: Frame,
        rows: Rows,
    ) -> None:
        self.tree, self.question, self.width = tree, question_of(tree), len(tree.nodes)
        self._answers, self._kinds, self._unit_ids = answers, answers.kinds[rows], frame.unit_ids[rows]
        # Guesses from the labels' names alone are no basis for a figure.
        is_usable = model and tree.dimension.pk not in model[0].data.get("unanswered", ())
        self.version: ModelVersion | None = model[0] if model and is_usable else None
        self._predictions: Predictions | None = model[1] if model and is_usable else None
        self._is_modelled = (
            (self._predictions.columns(tree) >= 0) & ~answers.pending
            if self._predictions
            else np.zeros(self.width, bool)
        )

    @property
    def pending(self) -> Flags:
        return np.asarray(self._answers.pending)

    @cached_property
    def names(self) -> list[str]:
        """In the language in use, where a label has a name in it."""
        labels = (node.label for node in self.tree.nodes)
        return [
            each.second_name
            if each.second_name
            and bool(_HAN.search(each.name)) != speaks_chinese() == bool(_HAN.search(each.second_name))
            else each.name
            for each in labels
        ]

    @cached_property
    def titles(self) -> list[str]:
        """Names; with their parents', where several labels have the same."""
        paths = [
            format_path(tuple(self.names[self.tree.position[pk]] for pk in n.lineage))
            for n in self.tree.nodes
        ]
        return [
            path if self.names.count(name) > 1 else name for name, path in zip(self.names, paths, strict=True)
        ]

    @cached_property
    def answered(self) -> Flags:
        return np.asarray(self._kinds < len(self._answers.chosen) - 1)

    @property
    def blind(self) -> Flags:
        return np.asarray(self._answers.blind[self._kinds])

    def known(self, columns: Rows | slice = slice(None)) -> Flags:
        """Whether each unit was judged for all these labels."""
        return np.asarray(
            np.asarray(self._answers.judged[:, columns].all(axis=1))[self._kinds] & self.answered
        )

    def predicted(self, columns: Rows | slice = slice(None)) -> Flags:
        return np.asarray(self._has_prediction & self._is_modelled[columns].all())

    def crossed(self, columns: Rows) -> Flags:
        """Whether each unit has what corrects a share, as it can without a prediction."""
        if not (self._predictions and self.version and self.version.is_listed):
            return self.predicted(columns)
        return np.asarray(self._predictions.has_record(self._unit_ids) & self._is_modelled[columns].all())

    @cached_property
    def covered(self) -> Flags:
        """Whether each unit has an answer or a prediction."""
        return np.asarray(self.answered | self._has_prediction)

    def covering(self, columns: Rows) -> Flags:
        """Whether each unit has an answer or a prediction for each of these labels."""
        sets = (own for each in self.alike() if len(own := np.intersect1d(each, columns)))
        return np.asarray(
            np.all([self.covered, *(self.known(own) | self.predicted(own) for own in sets)], axis=0)
        )

    @cached_property
    def _has_prediction(self) -> Flags:
        if self._predictions is None or not self._is_modelled.any():
            return np.zeros(len(self._kinds), dtype=bool)
        return self._predictions.has(self._unit_ids)

    def alike(self) -> Iterator[Rows]:
        """The labels in sets that were judged on the same units, and that the model knows or not."""
        sets: dict[bytes, list[int]] = {}
        for column, marks in enumerate(np.vstack([self._answers.judged, self._is_modelled]).T):
            sets.setdefault(marks.tobytes(), []).append(column)
        return map(np.array, sets.values())

    def source(self, kind: Kind, rows: Rows) -> NDArray:
        if kind == "answers":
            return np.asarray(self._answers.chosen[self._kinds[rows]])
        if self._predictions is None:
            return np.zeros((len(rows), self.width), dtype=np.float32)
        values = self._predictions.values(self.tree, self._unit_ids[rows], kind)
        return np.asarray(np.fmax(values, 0, out=values))

    def variable(self, columns: Rows, left_out: Flags, mentions: bool) -> Labels:
        most = self._answers.chosen.sum(axis=1).max(initial=1) if mentions else 1
        return Labels(self.source, self.question, columns, left_out, mentions, most)

    @cached_property
    def chosen(self) -> sparse.csr_array:
        """[unit, label]: final answers, and predicted labels where there is none."""
        found = sparse.csr_array(self._answers.chosen.astype(np.float32))[self._kinds]
        if self._predictions is None:
            return found
        cells = [np.zeros((2, 0), dtype=np.intp)]
        for rows in in_parts(np.flatnonzero(~self.known()), self.width):
            predicted = self._predictions.values(self.tree, self._unit_ids[rows], "chosen")
            predicted[:, self.pending] = False
            if self.answered[rows].any():
                predicted &= ~self._answers.judged[self._kinds[rows]]
                predicted[self.answered[rows] & (not self.question.multi_label)] = False
            places, columns = np.divmod(np.flatnonzero(predicted), self.width)
            cells.append(np.array([rows[places], columns]))
        return found + flags(*np.hstack(cells), found.shape)  # type: ignore[call-arg]

    @cached_property
    def carried(self) -> sparse.csr_array:
        """`chosen`, with the parents."""
        carried = self.chosen @ sparse.csr_array(self.question.within.astype(np.float32))
        carried.data[:] = 1
        return carried

    def heat(self, members: sparse.csr_array) -> tuple[NDArray, NDArray]:
        """Each group's summed probabilities, and of how many units. Answers stand in for missing ones."""
        sums, counts = np.zeros((2, members.shape[1], self.width))
        for columns in self.alike():
            labels = self.variable(columns, np.zeros(self.width, dtype=bool), False)
            predicted = self.predicted(columns)
            answered = self.known(columns) & ~predicted
            sums[:, columns] = labels.summed("probabilities", members, predicted).part
            sums[:, columns] += labels.summed("answers", members, answered).part
            counts[:, columns] = (members.T @ (predicted | answered).astype(float))[:, None]
        return sums, counts

    def columns_of(self, row: int) -> list[int]:
        start, end = self.chosen.indptr[row : row + 2]
        return sorted(self.chosen.indices[start:end].tolist())

    def carrying(self, column: int) -> Flags:
        return np.asarray(self.chosen @ self.question.within[:, column].astype(np.float32) > 0)
