"""Which units to label next. The live queue and the simulation both rank with `rank`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.preprocessing import normalize

from modeling.learners.features import Points
from modeling.learners.names import DEFAULT, DIVERSE, FIRST, RANDOM, RARE, UNCERTAINTY, UNSURE
from modeling.learners.task import Question, Scores
from modeling.learners.uncertainty import uncertainty

Rows = NDArray[np.intp]

SHORTLIST = 1500
CANDIDATES = 600  # of the shortlist, for the picks that are made one by one
ONE_BY_ONE = 200
ANCHORS = 3000  # at most so many labelled units tell what the model knows already
NOISE = 0.6  # in an answer, on the kernel's scale
NOMINAL_POOL = 3000  # counts are scaled to a pool of this size, so that a large corpus ranks as a small one
NEAR_COPY = 0.8  # the cosine of their sets of terms
FEW_EXAMPLES = 5
ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Pool:
    """The units that could be served, by row. They are read a part at a time, so any number fits."""

    text_ids: NDArray[np.int64]
    probabilities: Callable[[Rows], list[Scores]]  # for each question
    points: Callable[[Rows], Points]


class Known(NamedTuple):
    questions: Sequence[Question]
    counts: Sequence[NDArray]  # of each answer's examples, for each question
    text_ids: NDArray[np.int64]  # of the labelled units
    points: Callable[[Rows], Points]


class Pick(NamedTuple):
    row: int
    why: str
    about: tuple[int, int] | None = None  # the question and label that it may be a rare example of


def rank(strategy: str, pool: Pool, known: Known, count: int, chance: np.random.Generator) -> list[Pick]:
    """At most `count` picks, the best first. `random` ranks nothing, and leaves it to the random order."""
    if strategy == RANDOM or not len(pool.text_ids):
        return []
    is_first = not len(known.text_ids)
    strategy = DIVERSE if is_first and strategy != DEFAULT else strategy
    counts = np.concatenate(known.counts)
    value, worth = _valuation(strategy, pool, known, chance)
    everything = np.arange(len(pool.text_ids))
    values = np.concatenate([value(rows) for rows in _parts(everything)]) + 1e-12
    # Drawn in proportion to their value, as the very highest are alike, and often beyond anyone to label.
    order = np.argsort(-np.log(values) - chance.gumbel(size=len(values)))
    if strategy == UNCERTAINTY:  # the highest after all; drawn ones follow, in case those are near copies
        highest = order[np.argsort(-values[order], kind="stable")[: SHORTLIST * 2 // 3]]
        order = np.concatenate([highest, order[~np.isin(order, highest)]])
    is_fresh = np.zeros(len(order), dtype=bool)
    is_fresh[np.unique(pool.text_ids[order], return_index=True)[1]] = True
    is_fresh &= ~np.isin(pool.text_ids[order], known.text_ids)
    rows = order[is_fresh][:SHORTLIST]
    places = np.zeros(0, dtype=np.intp)
    if len(rows):
        points, answers = pool.points(rows), _answers(pool, known, rows)
        doubts, one_by_one = answers * (1 - answers), min(count, ONE_BY_ONE, len(rows))
        if strategy == RARE:
            places = _rarest_first(answers, counts, min(len(rows), 3 * one_by_one))
        elif strategy != UNCERTAINTY:
            stands_for = -1 / np.expm1(-_drawing_rate(values, len(rows)) * values[rows])
            stands_for *= min(1, NOMINAL_POOL / len(values))
            shared = np.sqrt(doubts[:CANDIDATES]) * worth @ doubts.T if strategy == DEFAULT else None
            anchors = chance.permutation(len(known.text_ids))[:ANCHORS]
            covariance = _posterior(points, known.points(anchors) if len(anchors) else None)
            places = _most_telling(covariance, shared, stands_for, one_by_one)
        places = np.concatenate([places, np.setdiff1d(np.arange(len(rows)), places)])
        places = _near_copies_last(points, places, count)
        reasons = _reasons(FIRST if is_first else strategy, known, answers[places], (doubts * worth)[places])
    picks = [Pick(int(rows[place]), *reasons[index]) for index, place in enumerate(places)]
    return picks + [Pick(int(row), UNSURE) for row in order[~is_fresh][: min(count, SHORTLIST) - len(picks)]]


def _parts(rows: Rows) -> list[Rows]:
    return np.array_split(rows, -(-len(rows) // ROWS_AT_ONCE))


def _answers(pool: Pool, known: Known, rows: Rows) -> Scores:
    pairs = zip(known.questions, pool.probabilities(rows), strict=True)
    return np.hstack([question.answers(probabilities) for question, probabilities in pairs])


def _valuation(
    strategy: str, pool: Pool, known: Known, chance: np.random.Generator
) -> tuple[Callable[[Rows], NDArray], Scores]:
    """A unit's value before the other picks are known, and what doubt about each answer is worth.

    Macro F1 weighs every label alike, so an error costs the more the rarer its label is in the corpus.
    """
    sample = np.sort(chance.permutation(len(pool.text_ids))[:ROWS_AT_ONCE])
    answers, counts = _answers(pool, known, sample), np.concatenate(known.counts)
    expected = answers.sum(axis=0) * min(1, NOMINAL_POOL / len(sample))
    worth = ((counts + 1.0) ** -0.3 * (expected + 1) ** -0.8).astype(np.float32)
    # Each question has an equal say.
    totals = (answers * (1 - answers)).mean(axis=0) * worth
    for columns in np.split(np.arange(len(worth)), np.cumsum([len(each) for each in known.counts])[:-1]):
        worth[columns] /= totals[columns].sum() + 1e-9

    def value(rows: Rows) -> NDArray:
        if strategy == DIVERSE:
            return np.ones(len(rows))
        if strategy == UNCERTAINTY:
            pairs = zip(known.questions, pool.probabilities(rows), strict=True)
            return np.asarray(sum(uncertainty(question, each) for question, each in pairs)).clip(0)
        answers = _answers(pool, known, rows)
        return np.asarray(answers * (1 - answers) @ (worth if strategy == DEFAULT else 1 / (counts + 1.0)))

    return value, worth


def _drawing_rate(values: NDArray, drawn: int) -> float:
    """The r for which each unit was drawn with the chance 1 - exp(-r * its value)."""
    rate = drawn / values.sum()
    for _ in range(8):
        rate *= drawn / (1 - np.exp(-rate * values)).sum()
    return float(rate)


def _posterior(points: Points, labelled: Points | None) -> Scores:
    """[candidate, shortlisted unit]: the covariance of their scores, given the labelled units."""
    covariance = points[:CANDIDATES].kernel(points)
    if labelled:
        root = linalg.cholesky(
            labelled.kernel(labelled) + NOISE / 2 * np.eye(len(labelled), dtype=np.float32)
        )
        explained = linalg.solve_triangular(root, labelled.kernel(points), trans="T", check_finite=False)
        covariance -= explained[:, :CANDIDATES].T @ explained
    return covariance


def _most_telling(covariance: Scores, shared_doubt: Scores | None, stands_for: NDArray, count: int) -> Rows:
    """One by one, the unit whose answer takes most variance from those that are in the same doubt."""
    own = np.arange(len(covariance))
    weights = np.tile(stands_for.astype(np.float32), (len(own), 1))
    weights[own, own] = 1
    weights *= 1 if shared_doubt is None else shared_doubt
    picks: list[int] = []
    for _ in range(count):
        variances = covariance[own, own] + NOISE
        gains = np.einsum("ij,ij,ij->i", covariance, covariance, weights) / variances
        gains[picks] = -1
        picks.append(best := int(gains.argmax()))
        covariance -= np.outer(covariance[:, best] / variances[best], covariance[best])
    return np.array(picks, dtype=np.intp)


def _rarest_first(answers: Scores, counts: NDArray, count: int) -> Rows:
    """Each pick counts as the examples that it is expected to be, so the labels take turns."""
    counts, doubts = counts.astype(np.float32), answers * (1 - answers)
    picks: list[int] = []
    for _ in range(count):
        gains = doubts @ (1 / (counts + 1))
        gains[picks] = -1
        picks.append(best := int(gains.argmax()))
        counts += answers[best]
    return np.array(picks, dtype=np.intp)


def _near_copies_last(points: Points, places: Rows, count: int) -> Rows:
    """The first `count` places, once those much like an earlier one have gone to the back."""
    # With no weights, as TF-IDF makes much of the one name in which two copies differ.
    unweighted = replace(points, terms=normalize(points.terms.sign()))
    for size in 3 * count, len(places):
        front = unweighted[places[:size]]
        is_copy = np.tril(front.shared_terms(front) > NEAR_COPY, -1).any(axis=1)
        if size >= len(places) or (~is_copy).sum() >= count:
            break
    return places[:size][np.argsort(is_copy, kind="stable")][:count]


def _reasons(
    strategy: str, known: Known, answers: Scores, stakes: Scores
) -> list[tuple[str, tuple[int, int] | None]]:
    if strategy not in (DEFAULT, RARE):
        return [(UNSURE if strategy == UNCERTAINTY else strategy, None)] * len(answers)
    counts = np.concatenate(known.counts)
    labels = [(question, label) for question, each in enumerate(known.counts) for label in range(len(each))]
    is_label = np.concatenate([np.arange(len(each)) < len(each) - 1 for each in known.counts])
    if strategy == RARE:
        return [(RARE, labels[column]) for column in (answers / (counts + 1) * is_label).argmax(axis=1)]
    is_rare = is_label & (counts < FEW_EXAMPLES) & (counts < counts.max() / 4)
    reasons: list[tuple[str, tuple[int, int] | None]] = []
    for own, column in zip(answers, stakes.argmax(axis=1), strict=True):
        if is_rare[column] and own[column] >= 0.1:
            reasons.append((RARE, labels[column]))
        else:
            reasons.append((UNSURE if (own * (1 - own)).max() > 0.12 else DIVERSE, None))
    return reasons
