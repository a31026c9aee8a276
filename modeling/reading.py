"""From a codebook to what the learners take. Training and simulation start here."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree, scheme_of
from modeling.corpus import Corpus, batches, standing_alone
from modeling.embedding import ready_store
from modeling.encoder_problems import EncoderProblem
from modeling.labelled import descriptions_of, load_tasks
from modeling.learners.features import Points, Space
from modeling.learners.quick import REFERENCE_UNITS, Lesson, holdout_groups
from modeling.learners.strategies import Rows
from modeling.models import loop_of
from modeling.vectors import VectorStore
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

SPACE_UNITS = 6000  # to count terms in; or up to twice as many, if they are labelled


@dataclass(frozen=True)
class Reader:
    corpus: Corpus
    space: Space
    store: VectorStore | None

    def points(self, rows: Rows) -> Points:
        parts = [self.space.points(self.corpus.read(part, self.store)) for _done, part in batches(rows)]
        return Points.joined(parts) if parts else self.points(self.corpus.rows[:1])[:0]


@dataclass(frozen=True)
class Reading:
    reader: Reader
    trees: list[Tree]
    rows: Rows  # of the lesson's examples, in the corpus
    lesson: Lesson

    def columns(self, index: int) -> slice:
        """Of one tree's labels, among all."""
        start = sum(len(tree.nodes) for tree in self.trees[:index])
        return slice(start, start + len(self.trees[index].nodes))


def read_codebook(run: Run, codebook: Codebook, seed: int) -> Reading:
    run.progress(0, _("Reading the units"))
    corpus, trees = Corpus(codebook), [tree for tree in scheme_of(codebook).trees if tree.nodes]
    if not len(corpus) or not trees:
        raise Refusal(_("There is nothing to learn from yet. Import texts, and give the codebook labels."))
    descriptions = descriptions_of(trees)
    store = None
    with suppress(EncoderProblem):  # the model's pages show it
        store = ready_store(run, codebook, corpus, loop_of(codebook).wanted_encoder, descriptions)

    run.progress(0.1, _("Reading the final answers"))
    unit_ids, tasks = load_tasks(trees, corpus.unit_ids)
    rows, chance = corpus.rows_of(unit_ids), np.random.default_rng(seed)
    others = chance.permutation(np.setdiff1d(corpus.rows, rows))[
        : max(REFERENCE_UNITS, SPACE_UNITS - len(rows))
    ]
    counted = np.concatenate([chance.permutation(rows)[: 2 * SPACE_UNITS], others])
    reader = Reader(corpus, Space.of(corpus.read(counted, store), descriptions), store)
    lesson = Lesson(
        reader.points(rows),
        holdout_groups(corpus.text_ids[rows].tolist(), corpus.documents[rows].tolist(), seed),
        tasks,
        reader.space.points(standing_alone(descriptions, store)),
        reader.points(others[:REFERENCE_UNITS]),
    )
    return Reading(reader, trees, rows, lesson)
