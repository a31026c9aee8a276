"""The simulation job: a codebook's final answers, replayed under each strategy."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from annotation.codebooks.models import Codebook
from modeling.learners.scoring import F1
from modeling.learners.simulation import Replay, stops
from modeling.learners.strategies import Rows
from modeling.models import Simulation
from modeling.reading import read_codebook
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

MIN_UNITS = 50
MAX_UNITS = 20_000  # with more, whole documents are left out by chance
MAX_THREADS = 4
KEPT = 10


def simulate(run: Run, codebook: Codebook, budget: int, seeds: int, strategies: list[str]) -> str:
    reading = read_codebook(run, codebook, seed=0)
    lesson, store = reading.lesson, reading.reader.store
    asked = [index for index, task in enumerate(lesson.tasks) if task.answered.sum() >= MIN_UNITS]
    if not asked:
        raise Refusal(_("A simulation needs at least %d units with a final answer.") % MIN_UNITS)
    rows = np.flatnonzero(np.any([lesson.tasks[index].answered for index in asked], axis=0))
    rows = np.sort(rows[np.argsort(lesson.groups[rows], kind="stable")[:MAX_UNITS]])
    replay = Replay(
        lesson.examples[rows],
        reading.reader.corpus.text_ids[reading.rows[rows]],
        lesson.groups[rows],
        [task.rows(rows) for task in lesson.tasks],
        lesson.descriptions,
        codebook.queue.sample_every,
    )
    splits = [replay.split(seed) for seed in range(seeds)]
    if not all(len(part) for split in splits for part in split):
        raise Refusal(_("The labelled units are too much alike to hold a part of them out."))
    at = stops(min(budget, *(len(pool) for pool, _tested in splits)))

    scores = _replayed(run, replay, strategies, splits, at)
    result = {
        "units": len(rows),
        "seeds": seeds,
        "encoder": store.encoder if store else None,
        "curves": {
            reading.trees[index].key: {
                name: _points(at, of_strategy[:, :, index])
                for name, of_strategy in zip(strategies, scores, strict=True)
            }
            for index in asked
        },
    }
    Simulation.objects.update_or_create(job=run.job, defaults={"codebook": codebook, "result": result})
    codebook.simulations.exclude(pk__in=codebook.simulations.order_by("-pk").values("pk")[:KEPT]).delete()
    return _("The simulation is done. Units replayed: %d.") % len(rows)


def _replayed(
    run: Run, replay: Replay, strategies: list[str], splits: list[tuple[Rows, Rows]], at: list[int]
) -> np.ndarray:
    """[strategy, seed, stop, task, micro or macro]. Its arrays are small, so each core takes a curve."""
    scores = np.full((len(strategies), len(splits), len(at), len(replay.tasks), len(F1._fields)), np.nan)
    is_over = threading.Event()

    def follow(place: int, seed: int) -> None:
        for step, of_tasks in enumerate(replay.curve(strategies[place], *splits[seed], at, seed)):
            scores[place, seed, step] = of_tasks
            if is_over.is_set():
                return

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(min(MAX_THREADS, cpu_count())) as threads:
        curves = [threads.submit(follow, *each) for each in np.ndindex(scores.shape[:2])]
        try:
            while wait(curves, timeout=0.5).not_done:
                run.progress(0.1 + 0.9 * np.isfinite(scores).mean(), _("Replaying the labels"))
        finally:
            is_over.set()
            threads.shutdown(cancel_futures=True)
    for curve in curves:
        curve.result()
    return scores


def _points(at: list[int], scores: np.ndarray) -> list[dict[str, Any]]:
    """From [seed, stop, micro or macro]."""
    return [
        {
            "labelled": labelled,
            "macro_f1": float(of_seeds[:, 1].mean()),
            "micro_f1": float(of_seeds[:, 0].mean()),
            "macro_f1_by_seed": of_seeds[:, 1].tolist(),
        }
        for labelled, of_seeds in zip(at, scores.swapaxes(0, 1), strict=True)
    ]
