"""From probabilities to labels that obey the codebook, with the thresholds that promise the best F1."""

from dataclasses import dataclass

import numpy as np

from modeling.learners.task import Flags, Question, Scores, with_parents

MICRO_WEIGHT = 0.4  # beside 1 for macro F1
LEAST_SHARE = 0.25  # of the likeliest answer's probability. Below it no label is named, whatever F1 gains
ROUNDS = 6


@dataclass(frozen=True)
class Thresholds:
    """Naming an answer gains `worth * (probability - bar)`."""

    worth: Scores
    bars: Scores


def fit_thresholds(question: Question, probabilities: Scores, allowed: Flags, examples: int) -> Thresholds:
    """For F1, a label's best bar is half the F1 that it then reaches (Lipton et al., 2014).

    That F1 comes from the calibrated probabilities, not from the answers, so three examples cannot bend it.
    """
    expected = probabilities.sum(axis=0) + 1e-6
    one_example = len(probabilities) / max(examples, 20)
    labels_met = (1 - np.exp(-expected)).sum()
    worth = 1 / (2 * expected + one_example) / labels_met + MICRO_WEIGHT / (2 * expected.sum())
    fitted = Thresholds(worth, np.full_like(worth, 0.2))
    for _round in range(ROUNDS):
        chosen = choose(question, probabilities, allowed, fitted)
        hits, sizes = 2 * (probabilities * chosen).sum(axis=0), chosen.sum(axis=0) + expected
        micro = hits.sum() / sizes.sum()
        # As if one more example went a little worse than the others.
        own = (hits + 0.7 * micro * one_example) / (sizes + one_example)
        for_macro, for_micro = 1 / (sizes + one_example) / labels_met, MICRO_WEIGHT / sizes.sum()
        worth = for_macro + for_micro
        bars = (for_macro * own + for_micro * micro) / worth / 2
        # Half steps, as whole ones can swing back and forth.
        fitted = Thresholds((fitted.worth + worth) / 2, (fitted.bars + bars) / 2)
    return fitted


def choose(question: Question, probabilities: Scores, allowed: Flags, thresholds: Thresholds) -> Flags:
    """Both arrays of probabilities and of choices end with a column for "no label applies"."""
    likely = np.where(allowed, probabilities, -1)
    share = LEAST_SHARE / (3 if question.multi_label else 1)  # several need not compete
    is_plausible = likely >= share * likely.max(axis=1, keepdims=True)
    gains = np.where(is_plausible, thresholds.worth * (probabilities - thresholds.bars), -np.inf)
    if not question.multi_label:
        return np.asarray(gains.argmax(axis=1)[:, None] == np.arange(gains.shape[1]))
    gains, likely, none = gains[:, :-1], likely[:, :-1], probabilities[:, -1]
    rows, best = np.arange(len(gains)), likely.argmax(axis=1)
    chosen = gains > 0
    chosen[rows, best] |= ~chosen.any(axis=1) & (likely[rows, best] >= none)
    chosen = obeying(question, chosen, likely)
    return np.column_stack([chosen, ~chosen.any(axis=1)])


def obeying(question: Question, chosen: Flags, likely: Scores) -> Flags:
    """Less the labels that the codebook's rules forbid beside likelier or finer ones."""
    if not question.leaves.all():
        chosen = chosen & ~with_parents(chosen, question.below)
    if question.exclusive.any():
        best = likeliest(chosen, likely, 1)
        chosen = chosen & np.where(
            (best & question.exclusive).any(axis=1, keepdims=True), best, ~question.exclusive
        )
    return likeliest(chosen, likely, question.max_labels) if question.max_labels else chosen


def likeliest(chosen: Flags, likely: Scores, count: int) -> Flags:
    order = np.argsort(-np.where(chosen, likely, -np.inf), axis=1, kind="stable")
    return np.asarray(chosen & (np.argsort(order, axis=1) < count))
