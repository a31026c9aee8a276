"""The training job: learn from the final answers, predict every unit, rank the queue."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.db.models import Max
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Choice, Tree, scheme_of
from annotation.coding import queue, sample
from annotation.coding.models import Item
from annotation.corpus.models import Unit
from modeling.labelled import load_labelled
from modeling.learners.quick import QuickModel, holdout_groups
from modeling.learners.strategies import certainty, most_uncertain
from modeling.learners.task import Prediction, Task
from modeling.models import Loop, ModelVersion
from modeling.predictions import Predictions, record_type, within
from policyhub.core.database import chunks, writing
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing
from policyhub.core.jobs.run import Run

PREDICTION_BATCH = 2000
MIN_SAMPLE_FOR_SCORES = 50
MIN_UNITS_FOR_SCORES = 10
MAX_UNCOVERED = 0.05
SUGGEST_FROM = 0.5
FILES_KEPT = 3


@dataclass(frozen=True)
class Trained:
    model: QuickModel
    trees: list[Tree]
    tasks: list[Task]
    unit_ids: NDArray[np.int64]


def train_and_rank(run: Run, codebook: Codebook, seed: int) -> str:
    run.progress(0.05, _("Learning from the final answers"))
    trained = _fit(run, codebook, seed)
    version = ModelVersion(
        codebook=codebook,
        number=(codebook.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
        recipe="quick",
        seed=seed,
        revision=codebook.revision,
        trained_on=len(trained.unit_ids),
        label_ids=[node.label.pk for tree in trained.trees for node in tree.nodes],
        scores=_scores(codebook, trained),
    )
    rows = Item.objects.of(codebook).order_by("unit").values_list("unit", "pk", "state")
    unit_ids, item_ids, is_open = np.array(
        [(unit, pk, state == Item.State.OPEN) for unit, pk, state in rows]
    ).T
    certainties, text_ids = _predict_all(run, trained, unit_ids, version.predictions_path)

    run.progress(0.95, _("Ranking the queue"))
    pool = np.flatnonzero(is_open)
    top = pool[most_uncertain(certainties[pool], text_ids[pool], seed)[: queue.RANKS_KEPT]]
    suggestions = _suggestions(Predictions(version), trained.trees, unit_ids[top])
    with writing():
        version.save()
        Loop.objects.update_or_create(codebook=codebook, defaults={"live": version})
    queue.publish_ranking(
        codebook, version.number, list(zip(item_ids[top].tolist(), suggestions, strict=True))
    )
    _prune(version)
    return _("Model %(number)d is live. Units learnt from: %(labelled)d. Units predicted: %(units)d.") % {
        "number": version.number,
        "labelled": version.trained_on,
        "units": len(unit_ids),
    }


def _read_units(unit_ids: NDArray[np.int64]) -> Iterator[tuple[str, int]]:
    """Each unit's text under its headings, as people read it, and its document."""
    for chunk in chunks(unit_ids.tolist(), 500):
        units = Unit.objects.filter(pk__in=chunk).order_by("pk")
        for headings, text, document_id in units.values_list("headings", "text", "document"):
            yield "\n".join([*(headings or ()), text]), document_id


def _fit(run: Run, codebook: Codebook, seed: int) -> Trained:
    labelled = {
        tree: each for tree in scheme_of(codebook).trees if len((each := load_labelled(tree)).unit_ids)
    }
    if not labelled:
        raise Refusal(
            _("There is nothing to learn from yet. Label some units, or import a table with labels.")
        )
    unit_ids = np.unique(np.concatenate([each.unit_ids for each in labelled.values()]))
    tasks = []
    for tree, own in labelled.items():
        spread = own.spread_over(unit_ids)
        tasks.append(Task(tree.dimension.multi_label, within(tree), spread.chosen, spread.judged))
    texts, documents = zip(*_read_units(unit_ids), strict=True)
    model = QuickModel(
        texts,
        holdout_groups(texts, documents, seed),
        tasks,
        lambda fraction: run.progress(0.1 + 0.3 * fraction, _("Learning from the final answers")),
    )
    return Trained(model, list(labelled), tasks, unit_ids)


def _scores(codebook: Codebook, trained: Trained) -> list[dict[str, Any]]:
    """From the random sample, each draw weighted; until that is large enough, from all final answers."""
    sampled = sample.weights(codebook)
    weights = np.array([sampled.get(pk, 0.0) for pk in trained.unit_ids.tolist()])
    covers_corpus = sample.summarise(codebook).uncovered <= MAX_UNCOVERED * Item.objects.of(codebook).count()
    scores = []
    for index, (tree, task) in enumerate(zip(trained.trees, trained.tasks, strict=True)):
        answered = task.judged.any(axis=1)
        from_sample = covers_corpus and _effective_size(weights * answered) >= MIN_SAMPLE_FOR_SCORES
        tested = np.where(answered, weights if from_sample else 1.0, 0.0)
        if (units := int(np.count_nonzero(tested))) >= MIN_UNITS_FOR_SCORES:
            micro, macro = trained.model.evaluate(index, tested)
            basis = {"dimension": tree.dimension.pk, "units": units, "from_sample": bool(from_sample)}
            scores.append({**basis, "micro_f1": micro, "macro_f1": macro})
    return scores


def _effective_size(weights: NDArray[np.float64]) -> float:
    """Kish's: a few units with large weights make a large sample a small one."""
    return float(weights.sum() ** 2 / (weights @ weights)) + 1e-6 if weights.any() else 0


def _predict_all(
    run: Run, trained: Trained, unit_ids: NDArray[np.int64], path: Path
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Write the matrix a batch at a time. Returns, for ranking, certainties and an id for each text."""
    dtype = record_type(sum(len(tree.nodes) for tree in trained.trees))
    header = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": False, "shape": (len(unit_ids),)}
    certainties = []
    text_ids: list[int] = []
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        for start in range(0, len(unit_ids), PREDICTION_BATCH):
            run.progress(0.4 + 0.55 * start / len(unit_ids), _("Predicting every unit"))
            batch = unit_ids[start : start + PREDICTION_BATCH]
            texts = [text for text, _document in _read_units(batch)]
            predictions = _predict(trained, batch, texts)
            records = np.empty(len(batch), dtype)
            records["unit"] = batch
            records["probabilities"] = np.hstack([each.probabilities for each in predictions])
            records["chosen"] = np.hstack([each.chosen for each in predictions])
            stream.write(records.tobytes())
            pairs = zip(predictions, trained.tasks, strict=True)
            certainties.append(np.column_stack([certainty(each, task.multi_label) for each, task in pairs]))
            text_ids += map(hash, texts)
    return np.vstack(certainties), np.array(text_ids)


def _predict(trained: Trained, unit_ids: NDArray[np.int64], texts: list[str]) -> list[Prediction]:
    """A unit that the model learnt from gets its held-out prediction, never an echo of its answer."""
    predictions = trained.model.predict(texts)
    _common, rows, training_rows = np.intersect1d(unit_ids, trained.unit_ids, return_indices=True)
    if len(rows):
        for prediction, held_out in zip(
            predictions, trained.model.predict_held_out(training_rows), strict=True
        ):
            for array, replacement in zip(prediction, held_out, strict=True):
                array[rows] = replacement
    return predictions


def _suggestions(predictions: Predictions, trees: list[Tree], unit_ids: NDArray[np.int64]) -> list[Choice]:
    """The likeliest predicted label, and others that are more likely than not: the fewest to correct."""
    suggestions: list[Choice] = [{} for _unit in unit_ids]
    for tree in trees:
        for choice, probabilities, chosen in zip(suggestions, *predictions.of(tree, unit_ids), strict=True):
            offered = [column for column in np.flatnonzero(chosen) if tree.is_choosable(tree.nodes[column])]
            if offered or not chosen.any():
                least = min(SUGGEST_FROM, probabilities[offered].max(initial=0))
                choice[tree.key] = [tree.nodes[c].label.pk for c in offered if probabilities[c] >= least]
    return suggestions


def _prune(live: ModelVersion) -> None:
    """A few older files stay, as an export may still be reading one."""
    for path in live.predictions_path.parent.iterdir():
        if path.suffix != ".npy" or int(path.stem) <= live.number - FILES_KEPT:
            with suppress(PermissionError):  # Windows keeps a file that is open
                path.unlink()
