"""A version's scores, as they are stored. Each unit is predicted by a model that did not learn from it."""

from collections.abc import Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree
from annotation.coding import sample
from modeling.learners import scoring
from modeling.learners.curve import smaller_models
from modeling.learners.quick import Training
from modeling.learners.task import Flags, Task
from modeling.reading import Reading

MIN_SAMPLE = 50
MIN_UNITS = 10
MAX_UNCOVERED = 0.05
MAX_JACKKNIFED = 20_000  # rows; with more, the spread is scaled down from so many


def sample_weights(codebook: Codebook, unit_ids: NDArray[np.int64]) -> NDArray[np.float64]:
    """0 outside the random sample."""
    sampled = sample.weights(codebook)
    return np.array([sampled.get(pk, 0.0) for pk in unit_ids.tolist()])


def sample_covers(codebook: Codebook, corpus: Sized) -> bool:
    return sample.uncovered(codebook) <= MAX_UNCOVERED * len(corpus)


def is_enough(weights: scoring.Weights) -> bool:
    return scoring.effective_size(weights) >= MIN_SAMPLE


def evaluate(
    codebook: Codebook, reading: Reading, training: Training, sampled: scoring.Weights
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """On the random sample, each draw weighted; until that is large enough, on all final answers."""
    covers_corpus = sample_covers(codebook, reading.reader.corpus)
    tasks = reading.lesson.tasks
    from_sample = [covers_corpus and is_enough(sampled * t.answered) for t in tasks]
    weights = [
        task.answered * (sampled if own else 1.0) for task, own in zip(tasks, from_sample, strict=True)
    ]
    smaller = smaller_models(training, [each > 0 for each in weights])
    scores, details = [], {}
    for index, (tree, learnt) in enumerate(zip(reading.trees, training.lesson.tasks, strict=True)):
        if (rows := weights[index] > 0).sum() < MIN_UNITS:
            continue
        task, weight = tasks[index].rows(rows), weights[index][rows]
        curve = {sizes[index]: labels[index][rows] for sizes, labels in smaller}
        curve[int(learnt.answered.sum())] = training.tested(index, rows)[rows]
        score, details[tree.key] = _scored(tree, curve, task, weight, bool(from_sample[index]))
        scores.append(score)
    return scores, details


def score_held_out(
    tree: Tree, predicted: Flags, task: Task, weights: scoring.Weights, from_sample: bool
) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """For a model that was tested on one part, and so has no learning curve."""
    if (rows := weights > 0).sum() < MIN_UNITS:
        return None
    score, details = _scored(tree, {0: predicted[rows]}, task.rows(rows), weights[rows], from_sample)
    return score | {"held_out": True}, details


def _scored(
    tree: Tree, curve: dict[int, Flags], task: Task, weights: scoring.Weights, from_sample: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """`curve` has predictions by the number of examples; the last are the model's own."""
    points, gain = _curve(
        {size: scoring.as_judged(each, task) for size, each in curve.items()}, task, weights
    )
    predicted = curve[max(curve)]
    score = {"dimension": tree.dimension.pk, "units": len(weights), "from_sample": from_sample}
    score |= {name: value for name, value in points[-1].items() if name != "labelled"}
    overall = scoring.overall(predicted, task, weights)
    return score, {
        "curve": points,
        "gain": gain,
        "overall": overall,
        **_by_label(tree, predicted, task, weights),
    }


def _curve(
    predicted: dict[int, Flags], task: Task, weights: scoring.Weights
) -> tuple[list[dict[str, Any]], list[float] | None]:
    """Scores by the number of examples; and what the last doubling added to macro F1, with its interval."""
    few = np.random.default_rng(0).permutation(len(weights))[:MAX_JACKKNIFED]
    thinned, scale = scoring.jackknifed(weights[few]), (len(few) / len(weights)) ** 0.5
    points, macro_replicates = [], []
    for size, labels in predicted.items():
        point: dict[str, Any] = {"labelled": size}
        replicates = scoring.f1_by_weights(labels[few], task.rows(few), thinned).T * scale
        for kind, f1, own in zip(
            scoring.F1._fields, scoring.f1_scores(labels, task, weights), replicates, strict=True
        ):
            point |= {
                f"{kind}_f1": f1,
                f"{kind}_interval": np.clip(scoring.interval(f1, own), 0, 1).tolist(),
            }
        points.append(point)
        macro_replicates.append(replicates[1])
    if len(points) < 2:
        return points, None
    gain = points[-1]["macro_f1"] - points[-2]["macro_f1"]
    return points, [gain, *scoring.interval(gain, macro_replicates[-1] - macro_replicates[-2])]


def _by_label(tree: Tree, predicted: Flags, task: Task, weights: scoring.Weights) -> dict[str, Any]:
    """Labels stand in the tree's order, as it was then. Cells of the confusion name them by their place."""
    predicted = scoring.as_judged(predicted, task)
    support, *figures = scoring.per_label(predicted, task, weights)
    labels = [
        {"id": node.label.pk, "depth": node.depth, "support": int(count)}
        | {name: _figure(each) for name, each in zip(scoring.PerLabel._fields[1:], own, strict=True)}
        for node, count, *own in zip(tree.nodes, support, *figures, strict=True)
    ]
    counts = scoring.confusion(predicted, task)
    cells = np.column_stack([*np.nonzero(counts), counts[counts > 0]]).tolist()
    return {"labels": labels, "confusion": cells, "multi_label": task.question.multi_label}


def _figure(values: NDArray[np.float64]) -> list[float] | None:
    return None if np.isnan(values).any() else list(values.round(4).tolist())
