"""The word segmenter, with a project's own terms, and the words that say nothing of a subject."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from modeling.learners import terms

Words = list[str]


@cache
def stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    listed = files("modeling.learners").joinpath("stop_words.txt").read_text(encoding="utf-8")
    return frozenset({*re.sub("#.*", "", listed).split(), *ENGLISH_STOP_WORDS, "shall"})


class WordCutter:
    def __init__(self, own_terms: Iterable[str] = (), own_stop_words: Iterable[str] = ()) -> None:
        self._stop_words = stop_words() | (own_stop_words := set(map(terms.normalise, own_stop_words)))
        # A stop word that the segmenter would cut up is found as a term is. Chinese has no word boundaries.
        whole = {*map(terms.normalise, own_terms), *(each for each in own_stop_words if len(each) > 1)}
        patterns = (
            "(?<![a-z])" * each[0].isascii() + re.escape(each) + "(?![a-z])" * each[-1].isascii()
            for each in sorted(filter(None, whole), key=lambda each: (-len(each), each))
        )
        self._terms = re.compile(f"({'|'.join(patterns) or '(?!)'})")

    def words(self, text: str) -> Words:
        words: Words = []
        for place, part in enumerate(self._terms.split(terms.normalise(text))):
            words += [part] if place % 2 else terms.words(*terms.runs(part))
        return words

    def telling_words(self, text: str) -> Words:
        return [word for word in self.words(text) if len(word) > 1 and word not in self._stop_words]
