"""What a long run learns from and is tested on. It is stored, as the team goes on labelling meanwhile."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotation.codebooks.models import Codebook
from modeling import evaluation
from modeling.labelled import question_of
from modeling.learners import arrays, comparing
from modeling.learners.examples import Examples
from modeling.learners.material import Material
from modeling.learners.recipes import Recipe
from modeling.learners.splits import hold_out
from modeling.learners.task import Flags, Task
from modeling.reading import Reading
from modeling.recipes.drafts import drafts_of
from modeling.recipes.summarising import texts_for
from policyhub.core.files import replacing
from policyhub.core.models import ACTIVE_STATES, Job

FILE = "syllabus.npz"


@dataclass(frozen=True)
class Split:
    """One dimension's labelled units."""

    index: int  # of the dimension, among those that have labels
    unit_ids: NDArray[np.int64]
    groups: NDArray[np.intp]
    chosen: Flags
    judged: Flags
    is_test: Flags
    weights: NDArray[np.float64]  # in the scores; 0 for a unit that is held out only with its document
    from_sample: bool

    @property
    def learnt_ids(self) -> NDArray[np.int64]:
        return self.unit_ids[~self.is_test]


@dataclass(frozen=True)
class Syllabus:
    work: str  # what is to be done with it
    revision: int
    terms: str  # one on each line
    splits: list[Split]

    @property
    def fingerprint(self) -> str:
        """Equal for the same units, answers and test part."""
        parts = (
            part for each in self.splits for part in (each.unit_ids, each.chosen, each.judged, each.is_test)
        )
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:8]

    def material(self, split: Split, reading: Reading, recipe: Recipe) -> Material:
        reader, tree, lesson = reading.reader, reading.trees[split.index], reading.lesson
        rows, labels = reader.corpus.rows_of(split.unit_ids), [node.label for node in tree.nodes]
        examples = Examples(
            texts_for(recipe, reader.corpus, rows),
            Task(question_of(tree), split.chosen, split.judged),
            split.groups,
            [label.pk for label in labels],
            [node.full_name for node in tree.nodes],
            [" ".join(filter(None, [label.second_name, label.definition])) for label in labels],
            self.terms.splitlines(),
        )
        descriptions = lesson.descriptions[reading.columns(split.index)]
        return Material(examples, split.is_test, reader.points(rows), descriptions, lesson.unlabelled)


def split_of(
    reading: Reading, index: int, rows: Flags, share: float, sampled: NDArray | None = None
) -> Split:
    """Of these rows of the lesson. With a random sample that is large enough, the test part is of that."""
    task, groups = reading.lesson.tasks[index].rows(rows), reading.lesson.groups[rows]
    unit_ids = reading.reader.corpus.unit_ids[reading.rows[rows]]
    is_test = hold_out(task, groups, share, comparing.SPLIT_SEED) if share else np.zeros(len(groups), bool)
    split = Split(index, unit_ids, groups, task.chosen, task.judged, is_test, is_test.astype(float), False)
    if share and sampled is not None and evaluation.is_enough(sampled := sampled[rows]):
        is_test = hold_out(task, groups, share, comparing.SPLIT_SEED, among=sampled > 0)
        if evaluation.is_enough(sampled * is_test):
            return replace(split, is_test=is_test, weights=sampled * is_test, from_sample=True)
    return split


def open_draft(
    job: Job, codebook: Codebook, reading: Reading, new: Callable[[], Syllabus]
) -> tuple[Path, Syllabus]:
    """The job's folder. It has what an earlier attempt left, or an ended job that had the very same work."""
    folder, counted = drafts_of(codebook) / str(job.pk), reading.reader.corpus.unit_ids
    stored = _stored(folder)
    fits = stored and all(np.isin(each.unit_ids, counted).all() for each in stored.splits)
    if stored and fits and stored.revision == codebook.revision:
        return folder, stored
    shutil.rmtree(folder, ignore_errors=True)
    syllabus = new()
    for ended in Job.objects.filter(lock=job.lock, pk__in=_draft_numbers(codebook)).exclude(
        state__in=ACTIVE_STATES
    ):
        other = folder.with_name(str(ended.pk))
        if (left := _stored(other)) and _identity(left) == _identity(syllabus) and not folder.exists():
            other.rename(folder)
        shutil.rmtree(other, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / FILE) as stream:
        arrays.save(stream, syllabus)
    return folder, syllabus


def _draft_numbers(codebook: Codebook) -> list[int]:
    return [int(each.name) for each in drafts_of(codebook).glob("*") if each.name.isdecimal()]


def _identity(syllabus: Syllabus) -> tuple:
    return syllabus.work, syllabus.revision, syllabus.terms, syllabus.fingerprint


def _stored(folder: Path) -> Syllabus | None:
    with suppress(*arrays.DAMAGED):
        return arrays.load(folder / FILE, Syllabus)
    return None
