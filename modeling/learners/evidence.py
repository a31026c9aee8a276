"""What speaks for each answer to a unit. The same signs serve all labels, so rare ones learn from the rest.

An answer is a label or, in the last column, "no label applies".
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from modeling.learners.features import Points
from modeling.learners.task import Question, Scores, Task


class Sign(NamedTuple):
    """Its weight before any answer, towards which the fitted one is drawn."""

    for_one_label: float
    for_several: float
    # Holding a document out lowers most signs of its own labels. A negative weight would read them off that.
    may_be_negative: bool = False


SIGNS = {
    "nothing": Sign(0, -2.3, may_be_negative=True),
    "its score, the more the rarer it is": Sign(1.0, 2.8),
    "its score, flattened": Sign(1.3, 1.0),
    "how common it is": Sign(0.45, 0.6),
    "its family's score": Sign(0.9, 0.6),
    "how common its family is, with nothing held out": Sign(-0.15, -0.3, may_be_negative=True),
    "meaning shared with its description": Sign(0.5, 0.1),
    "the same, the more the rarer it is": Sign(0.7, 1.0),
    "terms shared with its description": Sign(0.7, 0.7),
    "meaning shared with its examples": Sign(0.9, 0.7),
    "the best score of any answer": Sign(0, -0.5, may_be_negative=True),
}


@dataclass(frozen=True)
class Likeness:
    """How units compare with each answer. Taken together, it is small beside the signs made from it."""

    scores: Scores
    described_meaning: Scores
    described_terms: Scores
    summed_meaning: Scores  # over the answer's examples
    counts: Scores  # of those examples

    def __getitem__(self, rows: NDArray | slice) -> "Likeness":
        return Likeness(*(part[rows] for part in vars(self).values()))


@dataclass(frozen=True)
class Evidence:
    question: Question
    descriptions: Points
    usual_meaning: Scores  # that a unit shares with each description: some are a little like everything
    usual_terms: Scores
    sums: Scores  # of each answer's examples' embeddings
    counts: Scores
    judged: Scores  # how many units were judged for each answer

    @classmethod
    def of(cls, task: Task, examples: Points, descriptions: Points, usual: Points) -> "Evidence":
        """`usual` units stand for the corpus."""
        answers = task.answers.astype(np.float32)
        return cls(
            task.question,
            descriptions,
            descriptions.vectors @ usual.vectors.mean(axis=0),
            np.sqrt((usual.terms @ descriptions.terms.T).toarray()).mean(axis=0),
            examples.vectors.T @ answers,
            answers.sum(axis=0),
            task.known.sum(axis=0, dtype=np.float32),
        )

    def without(self, task: Task, vectors: Scores) -> "Evidence":
        """Less these examples."""
        answers = task.answers.astype(np.float32)
        return replace(self, sums=self.sums - vectors.T @ answers, counts=self.counts - answers.sum(axis=0))

    def likeness(self, points: Points, scores: Scores) -> Likeness:
        meaning = points.vectors @ self.descriptions.vectors.T - self.usual_meaning
        terms = np.sqrt((points.terms @ self._described_terms).toarray()) - self.usual_terms
        meaning, terms = (np.pad(each, [(0, 0), (0, 1)]) for each in (meaning, terms))
        return Likeness(
            scores, meaning, terms, points.vectors @ self.sums, np.broadcast_to(self.counts, scores.shape)
        )

    def held_out_likeness(self, task: Task, examples: Points, scores: Scores, groups: NDArray) -> Likeness:
        """For the examples themselves, each without those of its group."""
        whole, answers = self.likeness(examples, scores), task.answers.astype(np.float32)
        own_counts = answers.copy()
        own_meaning = answers * (examples.vectors**2).sum(axis=1, keepdims=True)
        order = np.argsort(groups, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            if len(rows) > 1:
                own_counts[rows] = answers[rows].sum(axis=0)
                own_meaning[rows] = examples.vectors[rows] @ (examples.vectors[rows].T @ answers[rows])
        summed, counts = whole.summed_meaning - own_meaning, whole.counts - own_counts
        return Likeness(scores, whole.described_meaning, whole.described_terms, summed, counts)

    def signs(self, units: Likeness) -> Scores:
        """[sign, unit, answer], in the order of `SIGNS`, each scaled to a spread of about 1."""
        scores, meaning = units.scores, units.described_meaning
        counts = units.counts if units.counts.strides[0] else units.counts[:1]
        signs = np.empty((len(SIGNS), *scores.shape), dtype=np.float32)
        signs[0] = 1
        signs[1] = scores * (5 * (counts + 1) ** -0.4)
        signs[2] = np.arcsinh(10 * scores)
        signs[3] = np.log((counts + 0.5) / (self.judged + 10))
        signs[4] = np.arcsinh(5 * scores @ self._families) @ self._families.T
        signs[5] = np.log((self.counts @ self._families + 1) / (self.judged.max() + 10)) @ self._families.T
        signs[6] = 5 * meaning
        signs[7] = meaning * (5 / np.sqrt(counts + 1))
        signs[8] = 3 * units.described_terms
        signs[9] = (units.summed_meaning + meaning) * (5 / (counts + 1))
        signs[10] = 3 * scores.max(axis=1, keepdims=True)
        return signs

    @cached_property
    def _described_terms(self) -> sparse.csr_matrix:
        return self.descriptions.terms.T.tocsr()

    @cached_property
    def _families(self) -> Scores:
        """[answer, top-level label]. "No label applies" is a family of its own."""
        families = np.pad(self.question.within[:, self.question.depths == 0], (0, 1)).astype(np.float32)
        families[-1, -1] = 1
        return families
