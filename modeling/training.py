"""The training job: learn from the final answers, predict every unit, rank the queue."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from django.db.models import Max
from django.utils.translation import gettext as _
from joblib import cpu_count
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from annotation.codebooks.models import Codebook
from annotation.coding.models import Item
from modeling import parts, ranking, triggers, versions
from modeling.corpus import batches
from modeling.evaluation import evaluate, sample_weights
from modeling.learners.examples import Progress
from modeling.learners.features import Points
from modeling.learners.quick import Lesson, QuickModel, Training, Weights, cross_folds
from modeling.learners.recipes import QUICK
from modeling.learners.strategies import Rows
from modeling.learners.task import Flags
from modeling.models import ModelVersion, loop_of
from modeling.predictions import as_records, write_predictions
from modeling.reading import Reading, read_codebook
from modeling.refreshing import predict_new_and_rank
from modeling.weights import save_weights
from policyhub.core.database import writing
from policyhub.core.jobs.run import Listener, Run


def train_and_rank(run: Run, codebook: Codebook, seed: int, part: str | None) -> str:
    started, part = time.monotonic(), loop_of(codebook).part if part is None else part
    triggers.note_answers_seen(codebook)
    with versions.one_writer(run, codebook):
        draft = Draft(run.progress, codebook, read_codebook(run, codebook, seed), seed, part, started)
        records = draft.records(lambda done: run.progress(0.45 + 0.45 * done, _("Predicting every unit")))
        written = draft.version.folder / "draft.npy"
        write_predictions(
            written, len(draft.version.label_ids), draft.reading.reader.corpus.unit_ids, records
        )
        return draft.publish(run, written)


class Draft:
    """A version in the making, with its quick model."""

    def __init__(
        self, progress: Listener, codebook: Codebook, reading: Reading, seed: int, part: str, started: float
    ) -> None:
        self.reading, self._started = reading, started
        corpus, store = reading.reader.corpus, reading.reader.store
        unit_ids = corpus.unit_ids[reading.rows]
        learnt = parts.contains(codebook, part, unit_ids)
        lesson = reading.lesson._replace(tasks=[task.only(learnt) for task in reading.lesson.tasks])
        self._folds = cross_folds(corpus.text_ids, corpus.documents, seed)
        self._training = Training(
            lesson,
            lambda done: progress(0.15 + 0.2 * done, _("Learning from the final answers")),
            self._folds[reading.rows],
        )

        progress(0.35, _("Scoring the model"))
        weights = sample_weights(codebook, unit_ids)
        scores, details = evaluate(codebook, reading, self._training, weights)
        pairs = zip(reading.trees, lesson.tasks, strict=True)
        self.version = ModelVersion(
            codebook=codebook,
            recipe=QUICK,
            encoder=store.encoder if store else "",
            seed=seed,
            revision=codebook.revision,
            trained_on=int(learnt.sum()),
            label_ids=[node.label.pk for tree in reading.trees for node in tree.nodes],
            scores=scores,
            details=details,
            is_restorable=True,
            data={
                "units": len(corpus),
                "sampled": int(np.count_nonzero(weights[learnt])),
                "part": part,
                "unanswered": [tree.dimension.pk for tree, task in pairs if not task.answered.any()],
                "fingerprint": _fingerprint(corpus.text_ids[reading.rows], lesson, learnt),
            },
        )

    def records(self, progress: Progress) -> Iterator[NDArray]:
        """A unit with a final answer gets its held-out prediction, never an echo of that answer.

        It goes fold by fold, so that few of their models are in memory at once.
        """
        reading, training, folds, corpus = (
            self.reading,
            self._training,
            self._folds,
            self.reading.reader.corpus,
        )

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
                    progress(done / len(corpus))
                    done += len(rows)
                    pending.append(predictor.submit(predict, rows, reading.reader.points(rows), without_fold))
                    if len(pending) > 2:
                        yield pending.pop(0).result()
            yield from (each.result() for each in pending)

    def publish(self, run: Run, predictions: Path, classifiers: Path | None = None, pin: bool = False) -> str:
        """Within `versions.one_writer`. The files become the version's."""
        version, reader = self.version, self.reading.reader
        codebook = version.codebook
        version.number = (codebook.versions.aggregate(last=Max("number"))["last"] or 0) + 1
        version.folder.mkdir(parents=True, exist_ok=True)
        shutil.move(predictions, version.predictions_path)
        save_weights(version, Weights(reader.space, self._training.model))
        del self._training

        run.progress(0.97 if classifiers else 0.9, _("Ranking the queue"))
        ranked = ranking.rank_queue(codebook, version, reader)
        version.data["seconds"] = round(time.monotonic() - self._started, 1)
        with writing():
            run.progress(0.98, _("Saving the model"))  # the last point at which it can be cancelled
            is_live = versions.add(version, pin)
            if classifiers:
                shutil.rmtree(version.classifiers_path, ignore_errors=True)
                shutil.move(classifiers, version.classifiers_path)
        run.cancellable = False
        versions.prune(codebook)
        facts = {"number": version.number, "labelled": version.trained_on}
        if versions.HELD_BACK in version.data:
            words = _(
                "Model %(number)d is trained, but is not live. To use it anyway, pin it under Versions."
            )
            return words % facts
        if not is_live and not loop_of(codebook).is_pinned:
            return (
                _("Model %(number)d is trained, but the codebook has changed, so a newer one stays live.")
                % facts
            )
        if not is_live:
            predict_new_and_rank(run, codebook)
            return (
                _(
                    "Model %(number)d is trained, but the pinned one stays live. Units learnt from: "
                    "%(labelled)d."
                )
                % facts
            )
        ranked.publish()
        if classifiers and Item.objects.of(codebook).filter(pk__gt=reader.corpus.item_ids.max()).exists():
            triggers.request_refresh(codebook)  # units came in while it trained
        facts["units"] = len(reader.corpus) - version.data.get("unpredicted", 0)
        return (
            _("Model %(number)d is live. Units learnt from: %(labelled)d. Units predicted: %(units)d.")
            % facts
        )


def _fingerprint(text_ids: NDArray[np.int64], lesson: Lesson, learnt: Flags) -> str:
    """Equal for two versions that learnt from the same texts and answers."""
    arrays = [text_ids, *(cells for task in lesson.tasks for cells in (task.chosen, task.judged))]
    return hashlib.sha256(b"".join(each[learnt].tobytes() for each in arrays)).hexdigest()[:8]
