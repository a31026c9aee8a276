"""Candidates for domain terms: phrases of 2 to 4 words, by frequency and TF-IDF."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import rjieba

from modeling.learners import terms
from modeling.learners.examples import Progress, unwatched
from modeling.learners.words import stop_words

MAX_WORDS = 4  # single characters in a row are one word that the segmenter does not know
LENGTHS = range(2, 7)
MIN_UNITS = 3
FRAGMENT = 0.8  # a phrase that has the same word beside it this often is part of a longer one
# Single characters that join words, where others (源, 网, 荷, 储) are parts of terms.
PARTICLES = set("的了和与及或在对等为是由向从以于把被将并而其各该本不要应可有也都就到按之者所个这那")

_STRETCH = re.compile(r"[㐀-鿿]+|[a-z][a-z'-]*(?: [a-z][a-z'-]*)*")
Phrase = tuple[str, ...]


class Candidate(NamedTuple):
    term: str
    count: int  # type: ignore[assignment]
    units: int
    tf_idf: float  # summed over the units


def mine(
    texts: Sequence[str], ignored: Iterable[str] = (), progress: Progress = unwatched
) -> list[Candidate]:
    """The highest TF-IDF first. No phrase has a stop word at either end, or a Chinese one anywhere."""
    empty = stop_words() | PARTICLES | set(map(terms.normalise, ignored))
    counts, units, weights = Counter[Phrase](), Counter[Phrase](), defaultdict[Phrase, float](float)
    for place, text in enumerate(texts):
        progress(place / len(texts))
        own = Counter(_phrases(text, empty))
        counts.update(own)
        units.update(own.keys())
        for phrase, count in own.items():
            weights[phrase] += 1 + math.log(count)
    common = [phrase for phrase, count in units.items() if count >= MIN_UNITS]
    fragments = {
        part for each in common for part in (each[1:], each[:-1]) if counts[each] >= FRAGMENT * counts[part]
    }
    found = (
        Candidate(
            (" " if each[0].isascii() else "").join(each),
            counts[each],
            units[each],
            round(weights[each] * math.log((1 + len(texts)) / units[each]), 1),
        )
        for each in common
        if each not in fragments
    )
    return sorted(found, key=lambda each: (-each.tf_idf, each.term))


def _phrases(text: str, empty: frozenset[str]) -> Iterator[Phrase]:
    for stretch in _STRETCH.findall(terms.normalise(text)):
        is_spaced = stretch.isascii()
        words = tuple(stretch.split() if is_spaced else rjieba.cut(stretch, hmm=False))
        is_empty = [word in empty or (is_spaced and len(word) == 1) for word in words]
        goes_on = [False, *(len(one + other) == 2 for one, other in pairwise(words))]
        for length in LENGTHS:
            for start in range(len(words) - length + 1):
                end = start + length
                is_broken = (
                    is_empty[start] or is_empty[end - 1] or (not is_spaced and any(is_empty[start:end]))
                )
                if not is_broken and length - sum(goes_on[start + 1 : end]) <= MAX_WORDS:
                    yield words[start:end]
