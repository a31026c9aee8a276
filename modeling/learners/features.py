"""TF-IDF features for Chinese, English and a mix of the two."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import rjieba
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

MAX_FEATURES = 100_000  # of each kind
MAX_CHARACTERS = 5_000  # read of each text, so that one long document cannot hold up the loop
STEM_LENGTH = 5

_HAN = re.compile(r"[㐀-鿿]+")
_WORD = re.compile(r"[^\W\d_㐀-鿿]{2,}")


def normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold()


def words(text: str) -> list[str]:
    """Chinese words, and other languages' words with their pairs."""
    spaced = _WORD.findall(text)
    chinese = rjieba.cut(" ".join(runs)) if (runs := _HAN.findall(text)) else []
    return [*spaced, *map(" ".join, pairwise(spaced)), *(word for word in chinese if word != " ")]


def pieces(text: str) -> list[str]:
    """Chinese characters with their pairs, and the starts of other words, which stand in for stems."""
    found = [word[:STEM_LENGTH] for word in _WORD.findall(text)]
    for run in _HAN.findall(text):
        found += run
        found += map("".join, pairwise(run))
    return found


class Features:
    def __init__(self, texts: Sequence[str]) -> None:
        """Learn the vocabulary. One filler text keeps a corpus of bare numbers from being an error."""
        normalised = [normalise(text) for text in texts]
        self._vectorizers = [
            TfidfVectorizer(analyzer=analyzer, sublinear_tf=True, max_features=MAX_FEATURES, dtype=np.float32)
            for analyzer in (words, pieces)
        ]
        self.training_matrix = _joined([v.fit_transform([*normalised, "aa"])[:-1] for v in self._vectorizers])

    def transform(self, texts: Sequence[str]) -> sparse.csr_matrix:
        normalised = [normalise(text) for text in texts]
        return _joined([vectorizer.transform(normalised) for vectorizer in self._vectorizers])


def _joined(parts: list[sparse.csr_matrix]) -> sparse.csr_matrix:
    return sparse.hstack(parts, format="csr") * np.float32(len(parts) ** -0.5)
