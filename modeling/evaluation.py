"""A version's scores, as they are stored. Each unit is predicted by a model that did not learn from it."""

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


def evaluate(
    codebook: Codebook, reading: Reading, training: Training, sampled: scoring.Weights
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """On the random sample, each draw weighted; until that is large enough, on all final answers."""
    covers_corpus = sample.uncovered(codebook) <= MAX_UNCOVERED * len(reading.reader.corpus)
    tasks = reading.lesson.tasks
    from_sample = [
        covers_corpus and scoring.effective_size(sampled * t.answered) >= MIN_SAMPLE for t in tasks
    ]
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
        curve[int(learnt.answered.sum())] = predicted = training.tested(index, rows)[rows]
        points, gain = _curve(
            {size: scoring.as_judged(each, task) for size, each in curve.items()}, task, weight
        )
        basis = {
            "dimension": tree.dimension.pk,
            "units": len(weight),
            "from_sample": bool(from_sample[index]),
        }
        scores.append(basis | {name: value for name, value in points[-1].items() if name != "labelled"})
        details[tree.key] = {"curve": points, "gain": gain, **_by_label(tree, predicted, task, weight)}
    return scores, details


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
