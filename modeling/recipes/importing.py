"""Predictions that were made elsewhere, as a version. The table has the columns of our own export."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from django.utils.translation import gettext as _

from annotation.codebooks import paths
from annotation.codebooks.lookup import units_of
from annotation.codebooks.models import Codebook
from annotation.codebooks.names import Names
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.corpus.text import clean, fold
from annotation.exchange.label_matching import look_up
from annotation.exchange.lines import refusals_in_row, refusals_naming
from annotation.exchange.options import Options
from annotation.exchange.tables import read_table
from modeling import evaluation, triggers, versions
from modeling.labelled import question_of
from modeling.learners.recipes import IMPORTED
from modeling.learners.task import Prediction, with_parents
from modeling.predictions import write_predictions
from modeling.reading import Reading, read_codebook
from modeling.recipes.drafts import drafts_of
from modeling.recipes.overlaying import Listed, take_over
from modeling.training import Draft
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

NAMES = ["predicted", "prediction", "predictions", "预测", "预测标签"]  # never `labels`, which are answers


def import_table(
    run: Run, codebook: Codebook, name: str, upload: str, encoding: str, unseen: bool, pin: bool
) -> str:
    started, path = time.monotonic(), drafts_of(codebook) / upload
    triggers.note_answers_seen(codebook)
    reading = read_codebook(run, codebook, seed=0)
    with refusals_naming(name):
        if not path.exists():
            raise Refusal(_("Upload it again."))
        try:
            listed = read_predictions(codebook, reading, name, path.read_bytes(), encoding, unseen)
        except Refusal:
            path.unlink()
            raise
    draft = Draft(run.progress, codebook, reading, 0, "", started)
    version, corpus = draft.version, reading.reader.corpus
    version.recipe, version.trained_on = IMPORTED, 0
    version.data |= {"source": name, "unseen": unseen, "unpredicted": len(corpus) - len(listed.unit_ids)}
    version.data |= {"sampled": 0, "fingerprint": "", "corrects": listed.is_crossed}
    for index in listed.by_index:
        take_over(draft, index, _scored(codebook, reading, listed, index) if unseen else None)
    records = listed.over(
        draft, draft.records(lambda done: run.progress(0.45 + 0.45 * done, _("Saving the model")))
    )
    write_predictions(written := path.with_suffix(".npy"), len(version.label_ids), corpus.unit_ids, records)
    with versions.one_writer(run, codebook):
        message = draft.publish(run, written, pin=pin)
    path.unlink()
    return message


def read_predictions(
    codebook: Codebook, reading: Reading, name: str, data: bytes, encoding: str, unseen: bool
) -> Listed:
    """A row with no prediction is left out. One bad row refuses the table."""
    table = read_table(name, data, Options(encoding=encoding, columns=dict.fromkeys(NAMES, "labels")), 10**7)
    header = list(map(fold, table.header))
    main = scheme_of(codebook).main
    readers = {
        index: reader
        for index, tree in enumerate(reading.trees)
        if (reader := _Columns(tree, header, tree is main)).labels is not None
    }
    if "id" not in header or not readers:
        raise Refusal(
            _("It needs the columns “id” and “predicted”, and has: %s") % ", ".join(table.header[:20])
        )
    used = {place for reader in readers.values() for place in reader.probabilities.values()}
    for place, name in enumerate(header):
        if name.startswith("probability:") and place not in used:
            raise Refusal(_("The column “%s” names no label of a predicted dimension.") % table.header[place])
    for reader in readers.values():
        reader.check()
    known = dict(units_of(codebook.project, codebook).values_list("key", "pk"))
    counted, found, seen = set(reading.reader.corpus.unit_ids.tolist()), {}, set()
    for number, cells in table.lines:
        with refusals_in_row(number):
            if table.fixed_width and any(cells[len(header) :]):
                raise Refusal(_("It has more cells than the header. A separator may be astray."))
            cells = [*cells, *[""] * (len(header) - len(cells))]
            if known.get(key := clean(cells[header.index("id")]).strip()) not in counted:
                raise Refusal(_("The codebook has no unit with the id “%s”.") % key)
            if key in seen:
                raise Refusal(_("The id “%s” is in an earlier row too.") % key)
            seen.add(key)
            row = [reader.read(cells) for reader in readers.values()]
            if all(row):
                found[known[key]] = row
            elif any(row):
                raise Refusal(
                    _("It has a prediction for some dimensions only. Write (none) where no label applies.")
                )
    if not found:
        raise Refusal(_("No row has a prediction."))
    unit_ids = sorted(found)
    by_index = {
        index: Prediction(*map(np.vstack, zip(*(found[pk][place] for pk in unit_ids), strict=True)))
        for place, index in enumerate(readers)
    }
    # Which units a table lacks may depend on the sample, as when only unlabelled ones were sent out.
    return Listed(np.array(unit_ids), by_index, is_crossed=unseen and len(unit_ids) == len(counted))


class _Columns:
    """One dimension's: its predicted labels, and perhaps its labels' probabilities."""

    def __init__(self, tree: Tree, header: list[str], is_main: bool) -> None:
        self._tree, self._names, self._question = tree, Names(tree), question_of(tree)
        suffixes = [f":{tree.dimension.name}", *[""] * is_main]

        def place(names: list[str]) -> int | None:
            return next((header.index(each) for each in map(fold, names) if each in header), None)

        self.labels = place([name + suffix for name in NAMES for suffix in suffixes])
        places = (place([f"probability{each}:{node.full_name}" for each in suffixes]) for node in tree.nodes)
        self.probabilities = {column: at for column, at in enumerate(places) if at is not None}
        self._chosen = cache(self._read_labels)

    def check(self) -> None:
        lacking = (
            node for at, node in enumerate(self._tree.nodes) if node.is_leaf and at not in self.probabilities
        )
        if self.probabilities and (node := next(lacking, None)):
            message = _(
                "It has no probability for “%s”. Give one for every label of the lowest level, or none."
            )
            raise Refusal(message % node.full_name)

    def read(self, cells: Sequence[str]) -> Prediction | None:
        assert self.labels is not None
        if (found := self._chosen(cells[self.labels])) is None or not self.probabilities:
            return found
        columns, given = list(self.probabilities), np.zeros_like(found.probabilities)
        given[columns] = [_probability(cells[place].strip()) for place in self.probabilities.values()]
        probabilities = self._question.carrying(given[None] * self._question.leaves)[0]
        probabilities[columns] = given[columns]
        return Prediction(probabilities, found.chosen)

    def _read_labels(self, cell: str) -> Prediction | None:
        if (named := paths.parse_cell(cell)) is None:
            return None
        label_ids = sorted({look_up(self._names, path, self._tree) for path in named})
        if breach := self._tree.breach(label_ids):
            raise Refusal(breach)
        chosen = np.isin(np.arange(len(self._tree.nodes)), [self._tree.position[pk] for pk in label_ids])
        return Prediction(with_parents(chosen, self._question.within).astype(np.float32), chosen)


def _probability(cell: str) -> float:
    with suppress(ValueError):
        if (
            0
            <= (value := float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1))
            <= 1
        ):
            return value
    raise Refusal(_("“%s” is no probability from 0 to 1.") % cell[:30])


def _scored(codebook: Codebook, reading: Reading, listed: Listed, index: int) -> tuple[dict, dict] | None:
    corpus, task = reading.reader.corpus, reading.lesson.tasks[index]
    unit_ids = corpus.unit_ids[reading.rows]
    rows = task.answered & np.isin(unit_ids, listed.unit_ids)
    sampled = evaluation.sample_weights(codebook, unit_ids[rows])
    from_sample = evaluation.sample_covers(codebook, corpus) and evaluation.is_enough(sampled)
    chosen = listed.by_index[index].chosen[np.searchsorted(listed.unit_ids, unit_ids[rows])]
    weights = sampled if from_sample else np.ones(len(sampled))
    return evaluation.score_held_out(reading.trees[index], chosen, task.rows(rows), weights, from_sample)
