"""The job that trains a recipe other than the quick one, and makes it a version."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotation.codebooks.models import Codebook
from modeling import evaluation, triggers, versions
from modeling.corpus import batches
from modeling.labelled import question_of
from modeling.learners.examples import Classifier, stretch_of
from modeling.learners.material import load_classifier
from modeling.learners.recipes import LLM, NO_SUMMARY, Recipe
from modeling.learners.task import Prediction, Task
from modeling.models import RecipeRun, loop_of
from modeling.predictions import write_predictions
from modeling.recipes import planning, problems
from modeling.recipes.durations import Countdown, expectation
from modeling.recipes.overlaying import Listed, lay_over, take_over
from modeling.recipes.remarks import remarks
from modeling.recipes.summarising import Summariser, texts_for
from modeling.recipes.syllabus import Split, open_draft
from modeling.training import Draft
from policyhub.core.database import chunks
from policyhub.core.jobs.run import Run

BATCHES_AT_ONCE = 5  # a cascade loads its networks anew for each lot


def train_recipe(
    run: Run, codebook: Codebook, recipe: Recipe, seed: int, part: str | None, **live: bool
) -> str:
    with problems.in_words(recipe):
        return RecipeTraining(run, codebook, recipe, seed, part).finish(**live)


def _shortfall(scores: list[dict[str, Any]], quick_scores: list[dict[str, Any]]) -> list[str]:
    """In words, if on every dimension that was tested both intervals end below the quick model's scores."""
    quick = {each["dimension"]: each for each in quick_scores}
    pairs = [
        (own, quick[own["dimension"]]) for own in scores if own.get("held_out") and own["dimension"] in quick
    ]
    is_below = (
        own.get(f"{kind}_interval", [0, 1])[1] < other[f"{kind}_f1"]
        for own, other in pairs
        for kind in ("macro", "micro")
    )
    theirs = ", ".join(f"{other['macro_f1']:.3f}" for _own, other in pairs)
    return [_("That is well below the quick model's %s.") % theirs] if pairs and all(is_below) else []


class RecipeTraining:
    def __init__(self, run: Run, codebook: Codebook, recipe: Recipe, seed: int, part: str | None) -> None:
        self.run, self.codebook, self.recipe, self.seed = run, codebook, recipe, seed
        started, part = time.monotonic(), loop_of(codebook).part if part is None else part
        self.workshop = planning.workshop_for(run, codebook, [recipe])
        triggers.note_answers_seen(codebook)
        self.reading = reading = planning.read_for_recipes(run, codebook)
        self.corpus = reading.reader.corpus
        self.folder, self.syllabus = open_draft(
            run.job, codebook, reading, lambda: planning.syllabus_for(codebook, reading, recipe, seed, part)
        )
        self.plan = planning.make_plan(run, codebook, reading, self.syllabus, recipe, self.workshop, seed)
        if self.plan["requests"] > recipe.max_requests:
            raise problems.over_cap(self.plan["requests"], recipe)
        expected = expectation(recipe, self.plan)
        self.draft = Draft(
            lambda _done, _words: run.progress(0, expected), codebook, reading, seed, part, started
        )
        self.countdown = Countdown(run, self.plan["seconds"] if recipe.is_fine_tuned else None)
        times = [
            self.plan["summarising"],
            self.plan["learning"] + (recipe.name != LLM),
            self.plan["predicting"] + 1,
        ]
        self.summarised, self.learnt, _all = (0.97 * np.cumsum(times) / sum(times)).tolist()
        self._long = Counter[str]()
        self.epochs: dict[str, list[dict[str, Any]]] = {}

    def finish(self, pin: bool, unless_worse: bool = False) -> str:
        quick_scores = self.draft.version.scores
        recipe, version, splits = self.recipe, self.draft.version, self.syllabus.splits
        self._summarise()
        version.recipe, version.trained_on = recipe.name, self.plan["learnt"]
        version.data |= {"recipe": recipe.as_stored(), "fingerprint": self.syllabus.fingerprint}
        terms = self.syllabus.terms.splitlines() * (recipe.terms or recipe.summary != NO_SUMMARY)
        version.data |= {"terms": terms, **{name: self.plan[name] for name in ("left", "rare", "unknown")}}
        learnt_ids = np.unique(np.concatenate([split.learnt_ids for split in splits]))
        version.data["sampled"] = int(np.count_nonzero(evaluation.sample_weights(self.codebook, learnt_ids)))
        if recipe.name == LLM:
            listed = self._asked()
            records = listed.over(self.draft, self.draft.records(self._saving))
        else:
            ends = np.linspace(self.summarised, self.learnt, len(splits) + 1)
            for split, start, end in zip(splits, ends, ends[1:], strict=False):
                self._fit(split, start, end)
            records = self._predicted()
        write_predictions(
            self.folder / "predictions.npy", len(version.label_ids), self.corpus.unit_ids, records
        )
        worse = _shortfall(version.scores, quick_scores)
        if worse and unless_worse and loop_of(self.codebook).live:
            version.data[versions.HELD_BACK] = True
        with versions.one_writer(self.run, self.codebook):
            classifiers = self.folder / "model" if version.has_classifiers else None
            message = self.draft.publish(self.run, self.folder / "predictions.npy", classifiers, pin)
        shutil.rmtree(self.folder, ignore_errors=True)
        scores = ", ".join(f"{each['macro_f1']:.3f}" for each in version.scores if each.get("held_out"))
        tested = [_("Macro F1 on the test part: %s.") % scores] if scores else []
        return " ".join([message, *tested, *worse, *remarks(version.data)])

    def _summarise(self) -> None:
        summariser = Summariser(self.codebook, self.recipe.summary)
        summarising = self.countdown.step(0, self.summarised, lambda: _("Summarising"))
        summariser.fill(summariser.missing(self.corpus, self.corpus.rows), summarising)

    def _fit(self, split: Split, start: float, end: float) -> None:
        recipe, tree = self.recipe, self.reading.trees[split.index]
        material = self.syllabus.material(split, self.reading, recipe)

        def report(epochs: list[dict[str, Any]]) -> None:
            names = [*(node.full_name for node in tree.nodes), ""]  # the top is -1
            self.epochs[tree.key] = [each | {"parent": names[each["parent"]]} for each in epochs]
            RecipeRun.objects.filter(job=self.run.job).update(epochs=self.epochs)

        def words() -> str:
            if not (epochs := self.epochs.get(tree.key)):
                return _("Learning from the final answers")
            last = epochs[-1]
            figures = _("Epoch %(epoch)d had the loss %(loss).4f") % last
            figures += (_(" and the macro F1 %.3f") % last["macro_f1"]) if "macro_f1" in last else ""
            return f"{last['parent']}: {figures}" if last["parent"] else figures

        progress, folder = self.countdown.step(start, end, words), self.folder / "model" / str(split.index)
        examples = material.to_learn(recipe)
        model = self.workshop.fit(recipe, examples, self.seed, folder, stretch_of(progress, 0, 0.97), report)
        self._count_long_units(model)
        tested = material.tested(recipe, model, stretch_of(progress, 0.97, 1))
        self._score(split, tested.chosen, {"epochs": self.epochs.get(tree.key, [])})

    def _score(self, split: Split, chosen: NDArray, details: dict[str, Any]) -> None:
        """`chosen` has a row for each unit of the test part."""
        tree, rows = self.reading.trees[split.index], split.is_test
        task = Task(question_of(tree), split.chosen[rows], split.judged[rows])
        scored = evaluation.score_held_out(tree, chosen, task, split.weights[rows], split.from_sample)
        take_over(self.draft, split.index, scored)
        self.draft.version.details.setdefault(tree.key, {}).update(details)

    def _predicted(self) -> Iterator[NDArray]:
        """A unit that was learnt from keeps the quick model's held-out prediction, which is no echo."""
        splits, done = self.syllabus.splits, 0
        models = [load_classifier(self.recipe, self.folder / "model" / str(each.index)) for each in splits]
        progress = self.countdown.step(self.learnt, 0.97, lambda: _("Predicting every unit"))
        quick, total = (
            self.draft.records(lambda _done: progress(done / total)),
            len(splits) * len(self.corpus),
        )
        for lot in chunks(quick, BATCHES_AT_ONCE):
            records = np.concatenate(lot)
            for split, model in zip(splits, models, strict=True):
                own = stretch_of(progress, done / total, (done := done + len(records)) / total)
                if len(rows := np.flatnonzero(~np.isin(records["unit"], split.learnt_ids))):
                    texts = texts_for(self.recipe, self.corpus, self.corpus.rows_of(records["unit"][rows]))
                    columns = self.reading.columns(split.index)
                    lay_over(
                        records,
                        rows,
                        columns,
                        model.predict(texts, records["probabilities"][rows, columns], own),
                    )
            yield records
        for model in models:
            self._count_long_units(model)

    def _count_long_units(self, model: Classifier) -> None:
        """Of the whole corpus, as the mean over the dimensions, which read the same texts."""
        data = self.draft.version.data
        for name in ("cut_off", "windowed") if self.recipe.is_fine_tuned else ():
            self._long[name] += getattr(model, name)
            data[name] = self._long[name] // len(self.syllabus.splits)

    def _asked(self) -> Listed:
        """A unit with a reply of no use gets no prediction, and counts as wrong in the scores."""
        recipe, corpus, splits, found = self.recipe, self.corpus, self.syllabus.splits, {}
        progress = self.countdown.step(self.summarised, 0.97, lambda: _("Asking the language model"))
        for place, split in enumerate(splits):
            examples = self.syllabus.material(split, self.reading, recipe).to_learn(recipe)
            prompter, parts = self.workshop.prompter(recipe, examples, self.seed), []
            for done, rows in batches(corpus.rows):
                start = (place + done) / len(splits)
                own = stretch_of(progress, start, start + len(rows) / len(corpus) / len(splits))
                parts.append(prompter.predict(texts_for(recipe, corpus, rows), None, own))
            found[split.index] = Prediction(*map(np.vstack, zip(*parts, strict=True)))
            self._score(split, found[split.index].chosen[corpus.rows_of(split.unit_ids[split.is_test])], {})
        usable = ~np.any([np.isnan(each.probabilities).any(axis=1) for each in found.values()], axis=0)
        version = self.draft.version
        version.trained_on = min(recipe.shots, version.trained_on)
        version.data |= {"source": settings.LLM_MODEL, "unpredicted": int((~usable).sum()), "sampled": 0}
        version.data["corrects"] = True
        kept = {index: each.rows(usable) for index, each in found.items()}
        return Listed(corpus.unit_ids[usable], kept, is_crossed=True)

    def _saving(self, _done: float) -> None:
        self.run.progress(0.97, _("Saving the model"))
