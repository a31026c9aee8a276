"""Before a recipe runs: what it will learn from, and how long that will take."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from modeling import evaluation, parts
from modeling.corpus import Corpus, batches
from modeling.embedding import Gaps
from modeling.encoder_problems import EncoderProblem
from modeling.labelled import descriptions_of
from modeling.learners.errors import TooFewExamples
from modeling.learners.finetuning.stages import stages_of, validation_of
from modeling.learners.material import Workshop
from modeling.learners.names import can_embed
from modeling.learners.recipes import LLM, MIN_UNITS, Recipe
from modeling.models import RecipeRun, loop_of
from modeling.reading import Reading, read_codebook
from modeling.recipes import problems
from modeling.recipes.durations import expectation, timed
from modeling.recipes.remarks import remarks
from modeling.recipes.summarising import Summariser, texts_for
from modeling.recipes.syllabus import Syllabus, split_of
from modeling.recipes.vocabulary import terms_of
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

MEASURED_UNITS = 1000  # whose lengths stand for the corpus
MAX_TEST_SHARE = 1 / 3  # to which a test part that is too small to score is raised
RUNS_KEPT = 20

Plan = dict[str, Any]


def read_for_recipes(run: Run, codebook: Codebook) -> Reading:
    """This job may take long, so it computes missing embeddings itself. One split serves every seed."""
    loop = loop_of(codebook)
    if loop.wanted_encoder and can_embed() and not loop.failure and len(corpus := Corpus(codebook)):
        with suppress(EncoderProblem):  # the model's pages show it
            gaps = Gaps(codebook, corpus, loop.wanted_encoder, descriptions_of(scheme_of(codebook).trees))
            gaps.fill(run.progress)
    return read_codebook(run, codebook, seed=0)


def workshop_for(run: Run, codebook: Codebook, recipes: list[Recipe]) -> Workshop:
    chat = None
    for recipe in recipes:
        problems.check_available(recipe)
        if recipe.name == LLM:
            from modeling.learners.chat import Chat

            cache = settings.HOME / "replies" / f"{codebook.project_id}.sqlite3"
            chat = Chat(settings.LLM_URL, settings.LLM_MODEL, settings.LLM_KEY, cache)
    # A command's job is never tried again, and counts as the last attempt from the start.
    return Workshop(chat, halvings=0 if run.is_watched else run.job.attempt - 1)


def syllabus_for(codebook: Codebook, reading: Reading, recipe: Recipe, seed: int, part: str) -> Syllabus:
    """The dimensions that the recipe can learn. Units outside the part may still be tested."""
    unit_ids = reading.reader.corpus.unit_ids[reading.rows]
    in_part, splits = parts.contains(codebook, part, unit_ids), []
    sampled = evaluation.sample_weights(codebook, unit_ids)
    if not evaluation.sample_covers(codebook, reading.reader.corpus):
        sampled[:] = 0
    failure: Exception = Refusal(
        _("The %(recipe)s recipe needs %(least)d different units with a final answer. Label some more.")
        % {"recipe": recipe.name, "least": MIN_UNITS}
    )
    for index, task in enumerate(reading.lesson.tasks):
        if recipe.needs_one_label and task.question.multi_label:
            continue
        is_enough = (task.answered & in_part).sum() >= MIN_UNITS
        share = max(
            recipe.test_share, min(MAX_TEST_SHARE, evaluation.MIN_UNITS / max(1, task.answered.sum()))
        )
        split = split_of(reading, index, task.answered, share * is_enough, sampled)
        split = replace(split, is_test=split.is_test | ~in_part[task.answered])
        groups, learnt = split.groups[~split.is_test], task.rows(task.answered).rows(~split.is_test)
        if recipe.name == LLM or (is_enough and len(np.unique(groups)) > 1):
            try:
                if recipe.is_fine_tuned:
                    stages_of(recipe, learnt.rows(~validation_of(recipe, learnt, groups)))
                splits.append(split)
            except TooFewExamples as error:
                failure = error
    if not splits:
        raise failure
    return Syllabus(repr([recipe, seed]), codebook.revision, "\n".join(terms_of(codebook.project)), splits)


def make_plan(
    run: Run,
    codebook: Codebook,
    reading: Reading,
    syllabus: Syllabus,
    recipe: Recipe,
    workshop: Workshop,
    seed: int,
) -> Plan:
    """It is stored, for the page. A short trial on the device gives the times."""
    run.progress(0, _("Reading the units"))
    corpus, summariser = reading.reader.corpus, Summariser(codebook, recipe.summary)
    covered = [split.index for split in syllabus.splits]
    plan: Plan = {
        "left": [tree.dimension.name for index, tree in enumerate(reading.trees) if index not in covered],
        "learnt": len(np.unique(np.concatenate([split.learnt_ids for split in syllabus.splits]))),
        "tested": max(int(np.count_nonzero(split.weights)) for split in syllabus.splits),
        "summarising": summariser.seconds_for(summariser.missing(corpus, corpus.rows)),
        **dict.fromkeys(
            ["learning", "predicting", "validated", "cut_off", "windowed", "rare", "unknown", "requests"], 0
        ),
    }
    some = np.sort(np.random.default_rng(0).permutation(corpus.rows)[:MEASURED_UNITS])
    for split in syllabus.splits:
        examples = syllabus.material(split, reading, recipe).examples.rows(np.flatnonzero(~split.is_test))
        if recipe.is_fine_tuned:
            tuning = workshop.fine_tuning(recipe, examples, seed)
            (learning, per_token), windows = timed(run, tuning), tuning.windows
            read = len(corpus) - len(windows) + int(split.is_test.sum())
            tokens = (
                tuning.read(texts_for(recipe, corpus, some)).sizes.mean() * read * min(2, len(tuning.trained))
            )
            plan["learning"] += learning
            plan["unknown"] = tuning.unknown_share
            plan["rare"] += tuning.rare_labels
            plan["predicting"] += per_token * tokens
            counts = {
                "validated": tuning.is_validation,
                "cut_off": windows.is_cut,
                "windowed": windows.counts > 1,
            }
            plan |= {name: max(plan[name], int(flags.sum())) for name, flags in counts.items()}
            plan |= {"device": tuning.machine.name, "networks": plan.get("networks", 0) + len(tuning.trained)}
        elif recipe.name == LLM:
            texts = (text for _done, rows in batches(corpus.rows) for text in texts_for(recipe, corpus, rows))
            plan["requests"] += len(workshop.prompter(recipe, examples, seed).missing(texts))
    plan["seconds"] = plan["summarising"] + plan["learning"] + plan["predicting"]
    RecipeRun.objects.update_or_create(job=run.job, defaults={"codebook": codebook, "plan": plan})
    codebook.runs.exclude(pk__in=codebook.runs.order_by("-pk").values("pk")[:RUNS_KEPT]).delete()
    return plan


def estimate_recipe(run: Run, codebook: Codebook, recipe: Recipe, seed: int, part: str | None) -> str:
    workshop, reading = workshop_for(run, codebook, [recipe]), read_for_recipes(run, codebook)
    with problems.in_words(recipe):
        syllabus = syllabus_for(
            codebook, reading, recipe, seed, loop_of(codebook).part if part is None else part
        )
        plan = make_plan(run, codebook, reading, syllabus, recipe, workshop, seed)
    return " ".join([expectation(recipe, plan), *remarks(plan)])
