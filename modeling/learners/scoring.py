"""How good predicted labels are. Rows have weights, as the random sample's draws differ in density."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from modeling.learners.task import Flags, Task, with_parents

Z = 1.959964  # for intervals of 95%
PARTS = 200
Weights = NDArray[np.floating]


class F1(NamedTuple):
    micro: float
    macro: float


def as_judged(predicted: Flags, task: Task) -> Flags:
    """A label that an answer could not have chosen, as after a split, counts as the nearest one above it."""
    above = with_parents(predicted & ~task.judged, task.question.below) & task.judged
    return predicted & task.judged | above & ~with_parents(above, task.question.below)


def f1_scores(predicted: Flags, task: Task, weights: Weights | None = None) -> F1:
    """Over the judged cells. Macro leaves out labels that nobody chose or predicted."""
    weights = np.ones(len(predicted)) if weights is None else weights
    return F1(*f1_by_weights(predicted, task, weights[None])[0].tolist())


def f1_by_weights(predicted: Flags, task: Task, weights: Weights) -> NDArray[np.float64]:
    """Micro and macro F1 for each row of weights."""
    predicted, truth = predicted & task.judged, task.chosen & task.judged
    hits = 2 * weights @ sparse.csr_array(predicted & truth)
    named = weights @ sparse.csr_array(predicted) + weights @ sparse.csr_array(truth)
    each = _ratio(hits, named, 0)
    micro = _ratio(hits.sum(axis=1), named.sum(axis=1), 0)
    return np.column_stack([micro, _ratio(each.sum(axis=1), (named > 0).sum(axis=1), 0)])


def overall(predicted: Flags, task: Task, weights: Weights | None = None) -> dict[str, float]:
    """What the studies report. Accuracy asks for the very same labels; at the top level, the same parents."""
    weights = np.ones(len(predicted)) if weights is None else weights
    predicted, truth = as_judged(predicted, task), task.chosen & task.judged
    same_above = with_parents(predicted, task.question.within) == task.carried
    is_right = (predicted == truth).all(axis=1)
    figures = {
        "accuracy": np.average(is_right, weights=weights),
        "top_level_accuracy": np.average(
            same_above[:, task.question.depths == 0].all(axis=1), weights=weights
        ),
    }
    cells = predicted & truth, predicted, truth
    counts = np.array([weights @ each for each in cells])
    for kind, (hits, named, true), among in (
        ("macro", counts, counts[1:].any(axis=0)),
        ("micro", counts.sum(axis=1, keepdims=True), np.ones(1)),
        ("samples", np.array([each.sum(axis=1) for each in cells]), weights),
    ):
        shares = {"precision": (hits, named), "recall": (hits, true), "f1": (2 * hits, named + true)}
        for name, (above, below) in shares.items():
            # Where no label applies and none is named, the unit is right.
            each = (
                np.where(is_right, 1, _ratio(above, below, 0))
                if kind == "samples"
                else _ratio(above, below, 0)
            )
            figures[f"{kind}_{name}"] = each @ among / max(among.sum(), 1e-9)
    return {name: float(value) for name, value in figures.items()}


def jackknifed(weights: Weights) -> Weights:
    """The weights again and again, each time without another part of the rows.

    A bootstrap by random weights would see no doubt in a label with one example, and halve the intervals.
    """
    parts = np.random.default_rng(0).permutation(len(weights)) % PARTS
    return np.asarray(weights * (parts != np.arange(min(PARTS, len(weights)))[:, None]))


def interval(estimate: float, replicates: NDArray) -> tuple[float, float]:
    """From the same figure under each row of `jackknifed` weights."""
    margin = Z * float(replicates.std()) * (len(replicates) - 1) ** 0.5
    return estimate - margin, estimate + margin


def effective_size(weights: Weights) -> float:
    """Kish's: a few units with large weights make a large sample a small one."""
    return float(weights.sum() ** 2 / (weights @ weights)) + 1e-6 if weights.any() else 0


def wilson(hits: Flags, trials: Flags, weights: Weights) -> NDArray[np.float64]:
    """For each column, the share of trials that are hits, and its score interval. NaN with no trials."""
    total = weights @ trials
    share, size = _ratio(weights @ hits, total), _ratio(total**2, weights**2 @ trials)
    centre = share + Z**2 / (2 * size)
    margin = Z * np.sqrt((share * (1 - share)).clip(0) / size + Z**2 / (4 * size**2))
    bounds = np.stack([centre - margin, centre + margin]) / (1 + Z**2 / size)
    return np.vstack([share, bounds]).T.clip(0, 1)


class PerLabel(NamedTuple):
    """The last three have a row for each label: the figure and its interval. A parent covers its children."""

    support: NDArray[np.intp]
    precision: NDArray[np.float64]
    recall: NDArray[np.float64]
    f1: NDArray[np.float64]


def per_label(predicted: Flags, task: Task, weights: Weights) -> PerLabel:
    named, truth = with_parents(predicted, task.question.within) & task.judged, task.carried & task.judged
    hits = named & truth
    # F1 rises with the share of hits among the units that either side names, which is binomial.
    overlap = wilson(hits, named | truth, weights)
    return PerLabel(
        truth.sum(axis=0),
        wilson(hits, named, weights),
        wilson(hits, truth, weights),
        2 * overlap / (1 + overlap),
    )


def confusion(predicted: Flags, task: Task) -> NDArray[np.int64]:
    """[answer, prediction], with "no label" last. A missed label pairs with each one named in its place."""
    named, truth = predicted & task.judged, task.chosen & task.judged
    missed, wrong = truth & ~named, named & ~truth
    has_missed, has_wrong = missed.any(axis=1), wrong.any(axis=1)
    both_empty = ~(truth | named).any(axis=1)
    missed = np.column_stack([missed, has_wrong & ~has_missed | both_empty])
    wrong = np.column_stack([wrong, has_missed & ~has_wrong | both_empty])
    pairs = sparse.csr_array(missed, dtype=np.int64).T @ sparse.csr_array(wrong, dtype=np.int64)
    return np.asarray(pairs.toarray() + np.diag(np.append((truth & named).sum(axis=0), 0)))


def _ratio(above: NDArray, below: NDArray, otherwise: float = np.nan) -> NDArray[np.float64]:
    return np.asarray(np.divide(above, below, out=np.full(above.shape, otherwise, float), where=below > 0))
