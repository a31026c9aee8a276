"""The simulation job: a codebook's final answers, replayed under each strategy."""

from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from modeling.learners.scoring import F1
from modeling.learners.simulation import Replay, stops
from modeling.models import Simulation
from modeling.reading import read_codebook
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

MIN_UNITS = 50
MAX_UNITS = 20_000  # with more, whole documents are left out by chance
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

    scores = np.zeros((len(strategies), seeds, len(at), len(lesson.tasks), len(F1._fields)))
    for place, seed in np.ndindex(scores.shape[:2]):
        message = _("Replaying the labels, round %(round)d of %(rounds)d")
        turn = {"round": place * seeds + seed + 1, "rounds": len(strategies) * seeds}
        for step, of_tasks in enumerate(replay.curve(strategies[place], *splits[seed], at, seed)):
            run.progress(0.1 + 0.9 * (turn["round"] - 1 + step / len(at)) / turn["rounds"], message % turn)
            scores[place, seed, step] = of_tasks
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
