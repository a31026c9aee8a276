"""Units as points: TF-IDF of words and pieces, a sentence embedding, and the embeddings around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from modeling.learners import terms
from modeling.learners.task import Scores

MAX_TERMS = 200_000
COMMON_TERMS = 1500  # so many are multiplied as dense arrays, which is several times quicker
TEXTS_AT_ONCE = 2000
BIAS = 0.3
SURROUNDINGS = 0.2  # their weight in the kernel, where a unit's own text has 1
NEIGHBOURS = 4  # on each side
FADING = 0.65  # of a neighbour's weight, with each step away


class Texts(NamedTuple):
    """Without an encoder, the two arrays have no columns."""

    texts: Sequence[str]
    vectors: Scores
    around: Scores  # see `surroundings`; zeros for a unit that is alone in its document

    @classmethod
    def alone(cls, texts: Sequence[str], vectors: Scores | None = None) -> "Texts":
        vectors = np.zeros((len(texts), 0), dtype=np.float32) if vectors is None else vectors
        return cls(texts, vectors, np.zeros_like(vectors))


def neighbours(documents: NDArray, places: NDArray[np.intp]) -> tuple[NDArray[np.intp], Scores]:
    """For units at these places of the reading order: the places around each, and their weights."""
    steps = np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
    wanted = places[:, None] + steps
    near = wanted.clip(0, len(documents) - 1)
    weights = FADING ** np.maximum(abs(steps), 1) * (near == wanted)
    weights *= documents[near] == documents[places, None]
    weights *= (weights > 0).sum(axis=1, keepdims=True) > 1
    near = np.where(weights > 0, near, places[:, None])
    return near, (weights / weights.sum(axis=1, keepdims=True).clip(1e-9)).astype(np.float32)


def surroundings(vectors: Scores, near: NDArray[np.intp], weights: Scores) -> Scores:
    """The weighted mean of the embeddings around each unit. `near` names rows of `vectors`."""
    return np.asarray(
        sum(vectors[rows] * weight[:, None] for rows, weight in zip(near.T, weights.T, strict=True))
    )


@dataclass(frozen=True)
class Points:
    terms: sparse.csr_matrix
    vectors: Scores
    around: Scores

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: NDArray | slice) -> "Points":
        return Points(self.terms[rows], self.vectors[rows], self.around[rows])

    @staticmethod
    def joined(parts: Sequence["Points"]) -> "Points":
        return Points(
            sparse.vstack([part.terms for part in parts], format="csr"),
            np.vstack([part.vectors for part in parts]),
            np.vstack([part.around for part in parts]),
        )

    @property
    def term_weight(self) -> float:
        return 0.5 if self.vectors.shape[1] else 1.0

    def shared_terms(self, other: "Points") -> Scores:
        """The cosine of each pair's TF-IDF."""
        common = self.terms[:, :COMMON_TERMS].toarray() @ other.terms[:, :COMMON_TERMS].toarray().T
        common += (self.terms[:, COMMON_TERMS:] @ other.terms[:, COMMON_TERMS:].T).toarray()
        return np.asarray(common)

    def shared_meaning(self, other: "Points", curved: bool = True) -> Scores:
        """A radial kernel on the embeddings; or the straight line that touches it at the cosine 0."""
        cosines = self.vectors @ other.vectors.T
        if curved:
            np.exp(cosines, out=cosines)
        cosines *= (1 - self.term_weight) / np.e
        return cosines

    def kernel(self, other: "Points", curved: bool = True) -> Scores:
        kernel = self.shared_terms(other)
        kernel *= self.term_weight
        kernel += BIAS
        if self.vectors.shape[1]:
            kernel += self.shared_meaning(other, curved)
        if self.around.any():
            kernel += self.around @ (SURROUNDINGS * other.around.T)
        return kernel


@dataclass(frozen=True)
class Space:
    """What is learnt from texts alone, with no labels."""

    columns: NDArray[np.int32]  # of the hashed terms that are kept, the commonest first
    idf: Scores  # theirs, and last that of any other term
    centre: Scores  # the mean embedding

    @classmethod
    def of(cls, sample: Texts, descriptions: Sequence[str]) -> "Space":
        """`sample` stands for the corpus. The terms that describe labels are kept however rare they are."""
        frequencies, described = _frequencies(sample.texts), _frequencies(descriptions) > 0
        found = np.flatnonzero(frequencies + described)
        found = found[np.lexsort((-frequencies[found], ~described[found]))][:MAX_TERMS]
        columns = found[np.argsort(-frequencies[found], kind="stable")] if len(found) else np.zeros(1, int)
        idf = 1 + np.log((1 + len(sample.texts)) / (1 + np.append(frequencies[columns], 1)))
        return cls(columns.astype(np.int32), idf.astype(np.float32), sample.vectors.mean(axis=0))

    def points(self, units: Texts) -> Points:
        places = np.full(2 * terms.COLUMNS, len(self.columns), dtype=np.int32)
        places[self.columns] = np.arange(len(self.columns))
        parts = [self._tf_idf(units.texts[each], places) for each in _batches(len(units.texts))]
        has_around = units.around.any(axis=1, keepdims=True)
        return Points(
            sparse.vstack(parts, format="csr"),
            _unit_length(units.vectors - self.centre),
            _unit_length((units.around - self.centre) * has_around),
        )

    def _tf_idf(self, texts: Sequence[str], places: NDArray[np.int32]) -> sparse.csr_matrix:
        """A term that is not kept still counts in the length, or a strange text would look familiar."""
        kinds = []
        for kind, counts in enumerate(terms.count(texts)):
            columns = places[counts.indices + kind * terms.COLUMNS]
            counts.data = (1 + np.log(counts.data)) * self.idf[columns]
            weights = normalize(counts, copy=False).data * np.float32(0.5**0.5)
            kinds.append(sparse.csr_matrix((weights, columns, counts.indptr), (len(texts), len(self.idf))))
        return kinds[0][:, :-1] + kinds[1][:, :-1]


def _batches(count: int) -> list[slice]:
    return [slice(start, start + TEXTS_AT_ONCE) for start in range(0, count, TEXTS_AT_ONCE)]


def _frequencies(texts: Sequence[str]) -> NDArray[np.int64]:
    """In how many of the texts each hashed term occurs."""
    frequencies = np.zeros((2, terms.COLUMNS), dtype=np.int64)
    for batch in _batches(len(texts)):
        for kind, counts in enumerate(terms.count(texts[batch])):
            frequencies[kind] += np.bincount(counts.indices, minlength=terms.COLUMNS)
    return frequencies.ravel()


def _unit_length(vectors: Scores) -> Scores:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-4), dtype=np.float32)
