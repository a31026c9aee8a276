"""Counting the terms of Chinese, English and mixed texts. Terms are hashed, so no vocabulary is kept."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import rjieba
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from modeling.learners.names import MAX_CHARACTERS

BITS = 21
COLUMNS = 2**BITS  # for each kind of term
PIECE = 4  # letters, the blanks around a word included

_HAN = re.compile(r"[㐀-鿿]+")
_WORD = re.compile(r"[^\W\d_㐀-鿿]{2,}")
_BLANK, _BREAK = ord(" "), ord("\n")


def normalise(text: str) -> str:
    """Of its start alone: see `MAX_CHARACTERS`."""
    return unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold()


def runs(text: str) -> tuple[list[str], list[str]]:
    """The stretches of Chinese characters, and the words of other scripts."""
    text = normalise(text)
    return _HAN.findall(text), _WORD.findall(text)


def words(chinese: list[str], spaced: list[str]) -> list[str]:
    return [*spaced, *" ".join(rjieba.cut(" ".join(chinese))).split()] if chinese else spaced


def count(texts: Sequence[str]) -> list[sparse.csr_matrix]:
    """A matrix of words, with pairs of those that blanks separate; and one of pieces of words."""
    split = [runs(text) for text in texts]
    hasher = FeatureHasher(COLUMNS, input_type="string", dtype=np.float32, alternate_sign=False)
    listed = ([*words(chinese, spaced), *map(" ".join, pairwise(spaced))] for chinese, spaced in split)
    chinese = [" ".join(each) for each, _spaced in split]
    spaced = [f" {' '.join(each)} " for _chinese, each in split]
    return [hasher.transform(listed), _pieces([(chinese, 1), (chinese, 2), (spaced, PIECE)])]


def _pieces(kinds: list[tuple[list[str], int]]) -> sparse.csr_matrix:
    """Stretches of so many characters, found in arrays: as strings they would take five times as long."""
    cells = []
    for texts, length in kinds:
        codes = np.frombuffer("\n".join([*texts, " " * length]).encode("utf-32-le"), dtype=np.uint32)
        window = np.lib.stride_tricks.sliding_window_view(codes, length).T
        may_be_blank = (0, length - 1) if length == PIECE else ()
        is_whole = np.ones(window.shape[1], dtype=bool)
        hashes = np.zeros(window.shape[1], dtype=np.uint64)
        for place, characters in enumerate(window):
            is_whole &= characters >= _BLANK if place in may_be_blank else characters > _BLANK
            hashes = _mixed(hashes + characters)
        rows = np.cumsum(window[0] == _BREAK)
        cells.append(rows[is_whole] << BITS | (hashes[is_whole] >> np.uint64(64 - BITS)).astype(np.int64))
    found, counts = np.unique(np.concatenate(cells), return_counts=True)
    starts = np.searchsorted(found, np.arange(len(kinds[0][0]) + 1) << BITS)
    return sparse.csr_matrix(
        (counts.astype(np.float32), found & COLUMNS - 1, starts), shape=(len(starts) - 1, COLUMNS)
    )


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Fibonacci hashing, folded so that the next character meets all of its bits."""
    values = values * np.uint64(0x9E3779B97F4A7C15)
    return values ^ values >> np.uint64(29)
