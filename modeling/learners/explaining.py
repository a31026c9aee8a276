"""Which words drove a result: each is taken out in turn, and the model is asked again."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import rjieba

from modeling.learners import terms
from modeling.learners.features import Points
from modeling.learners.quick import QuickModel
from modeling.learners.task import Prediction, Scores

MAX_WORDS = 60  # each costs an embedding of the whole text


class Explanation(NamedTuple):
    pieces: list[str]  # the text, cut into words and what lies between
    words: list[str]  # those that were taken out, normalised
    predictions: list[Prediction]  # for each task, of one row
    effects: list[Scores]  # for each task, [word, label]: the log odds that the word adds


def explain(
    model: QuickModel,
    text: str,
    predict: Callable[[Sequence[str]], list[Prediction]],
    read_terms_only: Callable[[Sequence[str]], Points],
    most: int = MAX_WORDS,
) -> Explanation:
    """In a long text, the quick model's terms alone tell which words are worth asking about."""
    pieces = rjieba.cut(text)
    folded = [terms.normalise(piece) for piece in pieces]
    words = list(Counter(word for word in folded if any(terms.runs(word))))

    def variants() -> list[str]:
        without = (
            [" " if own == word else piece for piece, own in zip(pieces, folded, strict=True)]
            for word in words
        )
        return [text, *map("".join, without)]

    if len(words) > most:
        scores = model.ridge.scores(read_terms_only(variants()))
        words = [words[place] for place in np.argsort(-abs(scores[1:] - scores[0]).max(axis=1))[:most]]
    predictions = predict(variants())
    odds = [np.log(p + 1e-6) - np.log(1 - p + 1e-6) for p, _chosen in predictions]
    first = [Prediction(each.probabilities[:1], each.chosen[:1]) for each in predictions]
    return Explanation(pieces, words, first, [each[0] - each[1:] for each in odds])
