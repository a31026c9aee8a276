"""Experiments: several recipes and seeds on one split."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean, stdev
from typing import Any, NamedTuple

import numpy as np

from modeling.learners.examples import Progress, stretch_of, unwatched
from modeling.learners.material import Material, Workshop
from modeling.learners.recipes import LLM, QUICK, Recipe
from modeling.learners.scoring import overall

TEST_SHARE, VALIDATION_SHARE, SPLIT_SEED = 0.2, 0.1, 0
Figures = dict[str, float]


class Entry(NamedTuple):
    place: int  # of its recipe
    recipe: Recipe
    seed: int

    @property
    def weights(self) -> str:
        return hashlib.sha256(repr([self.recipe.for_weights, self.seed]).encode()).hexdigest()[:16]


def on_the_split(recipe: Recipe) -> Recipe:
    return replace(recipe, test_share=TEST_SHARE, validation_share=VALIDATION_SHARE)


def entries(recipes: Sequence[Recipe], seeds: Sequence[int]) -> list[Entry]:
    """Seed by seed, with those that train the same weights in a row. What has no chance in it runs once."""
    found = [
        Entry(place, on_the_split(recipe), seed)
        for seed in seeds
        for place, recipe in enumerate(recipes)
        if recipe.is_fine_tuned or recipe.shots or seed == seeds[0]
    ]
    first = {entry.weights: place for place, entry in reversed(list(enumerate(found)))}
    return sorted(found, key=lambda entry: first[entry.weights])


def compare(
    planned: Sequence[Entry],
    material_for: Callable[[Recipe], Material],
    workshop: Workshop,
    folder: Path,
    progress: Progress = unwatched,
) -> Iterator[tuple[Entry, Figures]]:
    """Figures that an earlier call has left in the folder are not worked out again."""
    folder.mkdir(parents=True, exist_ok=True)
    costs = [entry.recipe.epochs if entry.recipe.is_fine_tuned else 0.3 for entry in planned]
    ends = np.cumsum([0, *costs]) / sum(costs)
    for place, entry in enumerate(planned):
        kept = folder / f"{hashlib.sha256(repr(entry[1:]).encode()).hexdigest()[:16]}.json"
        if not kept.exists():
            own = stretch_of(progress, ends[place], ends[place + 1])
            figures = _figures(entry, material_for(entry.recipe), workshop, folder / entry.weights, own)
            kept.with_suffix(".part").write_text(json.dumps(figures), encoding="utf-8")
            kept.with_suffix(".part").replace(kept)
        if all(later.weights != entry.weights for later in planned[place + 1 :]):
            shutil.rmtree(folder / entry.weights, ignore_errors=True)
        yield entry, json.loads(kept.read_bytes())


def _figures(
    entry: Entry, material: Material, workshop: Workshop, folder: Path, progress: Progress
) -> Figures:
    recipe, started = entry.recipe, time.monotonic()
    progress(0)
    if recipe.name == QUICK:
        probabilities, chosen = material.quick.rows(material.is_test)
    else:
        middle = 0.95 if recipe.name != LLM else 0
        model = workshop.fit(
            recipe, material.to_learn(recipe), entry.seed, folder, stretch_of(progress, 0, middle)
        )
        probabilities, chosen = material.tested(recipe, model, stretch_of(progress, middle, 1))
    task = material.examples.task.rows(material.is_test)
    if recipe.top_level:
        chosen, task = (
            task.question.at_the_top(chosen),
            replace(task, chosen=task.question.at_the_top(task.chosen)),
        )
    figures = overall(chosen, task)
    unusable = int(np.isnan(probabilities).any(axis=1).sum())
    return figures | {"unusable": unusable, "seconds": time.monotonic() - started}


def summed_up(runs: Sequence[Figures]) -> dict[str, Any]:
    """Each figure's mean and, with several runs, its standard deviation."""
    columns = {name: [run[name] for run in runs] for name in runs[0]} if runs else {}
    return {name: [mean(own), stdev(own) if len(own) > 1 else None] for name, own in columns.items()}
