"""The training job: learn from the final answers, predict every unit, rank the queue."""

import hashlib
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from django.db.models import Max
from django.utils.translation import gettext as _
from joblib import cpu_count
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from annotation.codebooks.models import Codebook
from annotation.coding import sample
from modeling import parts, ranking, refreshing, triggers, versions
from modeling.corpus import batches
from modeling.evaluation import evaluate
from modeling.learners.features import Points
from modeling.learners.quick import Lesson, QuickModel, Training, cross_folds
from modeling.learners.strategies import Rows
from modeling.learners.task import Flags
from modeling.models import ModelVersion, loop_of
from modeling.predictions import as_records, write_predictions
from modeling.reading import Reading, read_codebook
from modeling.weights import Weights
from policyhub.core.database import writing
from policyhub.core.jobs.run import Run


def train_and_rank(run: Run, codebook: Codebook, seed: int, part: str | None) -> str:
    started, part = time.monotonic(), loop_of(codebook).part if part is None else part
    triggers.note_answers_seen(codebook)
    reading = read_codebook(run, codebook, seed)
    corpus, store = reading.reader.corpus, reading.reader.store
    unit_ids = corpus.unit_ids[reading.rows]
    learnt = _in_part(codebook, part, unit_ids)
    lesson = reading.lesson._replace(tasks=[task.only(learnt) for task in reading.lesson.tasks])
    folds = cross_folds(corpus.text_ids, corpus.documents, seed)
    training = Training(
        lesson,
        lambda done: run.progress(0.15 + 0.2 * done, _("Learning from the final answers")),
        folds[reading.rows],
    )

    run.progress(0.35, _("Scoring the model"))
    sampled = sample.weights(codebook)
    weights = np.array([sampled.get(pk, 0.0) for pk in unit_ids.tolist()])
    scores, details = evaluate(codebook, reading, training, weights)
    version = ModelVersion(
        codebook=codebook,
        number=(codebook.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
        recipe="quick",
        encoder=store.encoder if store else "",
        seed=seed,
        revision=codebook.revision,
        trained_on=int(learnt.sum()),
        label_ids=[node.label.pk for tree in reading.trees for node in tree.nodes],
        scores=scores,
        details=details,
        is_restorable=True,
    )
    write_predictions(version, corpus.unit_ids, _predicted(run, reading, training, folds))
    Weights(reading.reader.space, training.model).save(version)
    pairs = zip(reading.trees, lesson.tasks, strict=True)
    version.data = {
        "units": len(corpus),
        "sampled": int(np.count_nonzero(weights[learnt])),
        "part": part,
        "unanswered": [tree.dimension.pk for tree, task in pairs if not task.answered.any()],
        "fingerprint": _fingerprint(corpus.text_ids[reading.rows], lesson, learnt),
    }
    del training, lesson

    run.progress(0.9, _("Ranking the queue"))
    ranked = ranking.rank_queue(codebook, version, reading.reader)
    version.data["seconds"] = round(time.monotonic() - started, 1)
    with writing():
        run.progress(0.98, _("Saving the model"))  # the last point at which it can be cancelled
        is_live = versions.add(version)
    versions.prune(codebook)
    facts = {"number": version.number, "labelled": version.trained_on, "units": len(corpus)}
    if is_live:
        ranked.publish()
        return (
            _("Model %(number)d is live. Units learnt from: %(labelled)d. Units predicted: %(units)d.")
            % facts
        )
    refreshing.predict_new_and_rank(run, codebook)
    return (
        _("Model %(number)d is trained, but the pinned one stays live. Units learnt from: %(labelled)d.")
        % facts
    )


def _in_part(codebook: Codebook, part: str, unit_ids: NDArray[np.int64]) -> Flags:
    if not part:
        return np.ones(len(unit_ids), dtype=bool)
    return np.isin(
        unit_ids, np.fromiter(parts.units_in(codebook, part).values_list("pk", flat=True), np.int64)
    )


def _predicted(run: Run, reading: Reading, training: Training, folds: Rows) -> Iterator[NDArray]:
    """A unit with a final answer gets its held-out prediction, never an echo of that answer.

    It goes fold by fold, so that few of their models are in memory at once.
    """
    corpus = reading.reader.corpus

    def predict(rows: Rows, points: Points, without_fold: QuickModel) -> NDArray:
        predictions, crossed = training.model.predict_beside(without_fold, points)
        if (is_example := np.isin(rows, reading.rows)).any():
            held_out = training.predict_held_out(np.searchsorted(reading.rows, rows[is_example]))
            for whole, own in zip(predictions, held_out, strict=True):
                whole.probabilities[is_example], whole.chosen[is_example] = own
        return as_records(corpus.unit_ids[rows], predictions, crossed)

    # The next batch is read while earlier ones are predicted.
    with ThreadPoolExecutor(2) as predictor, threadpool_limits(max(1, cpu_count() // 2), "blas"):
        pending: list[Future[NDArray]] = []
        done = 0
        for fold in np.unique(folds).tolist():
            without_fold = training.without(fold)
            for _share, rows in batches(np.flatnonzero(folds == fold)):
                run.progress(0.45 + 0.45 * done / len(corpus), _("Predicting every unit"))
                done += len(rows)
                pending.append(predictor.submit(predict, rows, reading.reader.points(rows), without_fold))
                if len(pending) > 2:
                    yield pending.pop(0).result()
        yield from (each.result() for each in pending)


def _fingerprint(text_ids: NDArray[np.int64], lesson: Lesson, learnt: Flags) -> str:
    """Equal for two versions that learnt from the same texts and answers."""
    arrays = [text_ids, *(cells for task in lesson.tasks for cells in (task.chosen, task.judged))]
    return hashlib.sha256(b"".join(each[learnt].tobytes() for each in arrays)).hexdigest()[:8]
