"""Themes by latent Dirichlet allocation, with Gibbs sampling. See docs/methods.md."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import tomotopy
from numpy.typing import NDArray

from modeling.learners.words import Words

COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20)  # of themes, on the perplexity curve
ITERATIONS, CURVE_ITERATIONS = 1000, 300
ALPHA, ETA = 0.1, 0.01  # α is only the start: it is fitted as the sampling goes
CURVE_UNITS = 3000
MAX_WORDS = 500  # of one unit


def without_rare(texts: Sequence[Words]) -> list[Words]:
    """A word of one text alone can show no theme."""
    spread = Counter(word for words in texts for word in set(words))
    return [[word for word in words if spread[word] > 1] for words in texts]


@dataclass(frozen=True)
class Themes:
    """The largest theme comes first."""

    vocabulary: list[str]
    words: NDArray[np.float32]  # [theme, word]
    mixtures: NDArray[np.float32]  # [text, theme]
    assigned: list[tuple[NDArray, NDArray]]  # for each text: its words, and the theme of each

    def top_words(self, weights: NDArray, count: int) -> list[tuple[str, float]]:
        best = np.argsort(-weights, kind="stable")[:count]
        return [(self.vocabulary[word], float(weights[word])) for word in best if weights[word] > 0]

    def words_in(self, texts: Iterable[int]) -> NDArray[np.float64]:
        """[theme, word], from these texts alone."""
        counts = np.zeros(self.words.shape)
        for text in texts:
            np.add.at(counts, self.assigned[text][::-1], 1)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True).clip(1))


def fit(texts: Sequence[Words], count: int, seed: int, progress: Callable[[float], None]) -> Themes:
    model = _trained(texts, count, seed, ITERATIONS, progress)
    mixtures = np.array([text.get_topic_dist() for text in model.docs])
    order = np.argsort(-mixtures.mean(axis=0), kind="stable")
    place = np.argsort(order)
    assigned = [(np.array(text.words), place[np.array(text.topics)]) for text in model.docs]
    return Themes(list(model.used_vocabs), _word_table(model)[order], mixtures[:, order], assigned)


def perplexities(texts: Sequence[Words], seed: int, progress: Callable[[float], None]) -> dict[int, float]:
    """On a held-out fifth: half of each text's words give its themes, which predict the rest."""
    chance = np.random.default_rng(seed)
    shuffled = [texts[each] for each in chance.permutation(len(texts))[:CURVE_UNITS]]
    tested, learnt = shuffled[: len(shuffled) // 5], shuffled[len(shuffled) // 5 :]
    known = {word for words in learnt for word in words}
    tested = [
        chance.permutation(own).tolist()
        for words in tested
        if len(own := [w for w in words if w in known]) > 1
    ]
    counts = [count for count in COUNTS if count <= max(4, len(learnt) // 5)]
    curve: dict[int, float] = {}
    for count in counts if tested else ():
        progress(sum(curve) / sum(counts))
        model = _trained(learnt, count, seed, CURVE_ITERATIONS, lambda done: None)
        table, places = _word_table(model), {word: place for place, word in enumerate(model.used_vocabs)}
        likelihoods = [completed(table[:, [places[word] for word in words]], model.alpha) for words in tested]
        curve[count] = float(np.exp(-np.log(np.concatenate(likelihoods)).mean()))
    return curve


def completed(chances: NDArray, alpha: NDArray) -> NDArray[np.float64]:
    """From [theme, word of a text]: the chance of every second word, by the mixture of the others."""
    seen, mixture = chances[:, ::2], alpha / alpha.sum()
    for _step in range(30):
        joint = mixture[:, None] * seen
        mixture = (joint / joint.sum(axis=0)).sum(axis=1) + alpha
        mixture /= mixture.sum()
    return np.asarray(mixture @ chances[:, 1::2], dtype=float)


def bend(curve: dict[int, float]) -> int:
    """Where the curve lies furthest below the line from its start to its lowest point."""
    counts, values = np.array(list(curve)), np.array(list(curve.values()))
    lowest = int(values.argmin())
    chord = np.interp(counts[: lowest + 1], counts[[0, lowest]], values[[0, lowest]])
    below = chord - values[: lowest + 1]
    return int(counts[below.argmax() if below.max() > 0 else lowest])


def _trained(
    texts: Sequence[Words], count: int, seed: int, iterations: int, progress: Callable[[float], None]
) -> tomotopy.LDAModel:
    model = tomotopy.LDAModel(k=count, alpha=ALPHA, eta=ETA, seed=seed)
    for words in texts:
        model.add_doc(words)
    model.burn_in = 100
    for done in range(0, iterations, 50):
        progress(done / iterations)
        model.train(50, workers=1)  # with more, the same seed gives other themes
    return model


def _word_table(model: tomotopy.LDAModel) -> NDArray[np.float32]:
    return np.array([model.get_topic_word_dist(theme) for theme in range(model.k)])
