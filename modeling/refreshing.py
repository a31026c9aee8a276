"""Without learning again: the live version predicts the units that it has not seen, and ranks the queue."""

from collections.abc import Iterator

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from annotation.codebooks.models import Codebook
from modeling import ranking, triggers, versions
from modeling.corpus import Corpus, batches
from modeling.embedding import ready_store
from modeling.encoder_problems import EncoderProblem
from modeling.learners.predictor import Predictor
from modeling.models import ModelVersion, live_version
from modeling.predictions import Predictions, as_records, blank, write_predictions
from modeling.reading import Reader
from modeling.recipes import jobs, problems
from modeling.recipes.drafts import drafts_of
from modeling.recipes.summarising import Summariser, texts_for
from modeling.weights import load_predictor, load_weights
from policyhub.core.jobs.run import Run


def predict_new_and_rank(run: Run, codebook: Codebook, may_be_slow: bool = False) -> str:
    """A recipe's model predicts in a job of its own, so that no re-ranking waits for it."""
    run.progress(0, _("Reading the units"))
    with versions.one_writer(run, codebook):  # until its file is open
        version, corpus = live_version(codebook), Corpus(codebook)
        if version is None or not version.is_restorable or not len(corpus):
            return _("There is nothing to predict.")
        earlier = Predictions(version)
    try:
        weights, store = load_weights(version), ready_store(run, codebook, corpus, version.encoder, [])
    except EncoderProblem:
        triggers.go_on_without(codebook, version.encoder)
        raise
    if version.encoder and store is None:
        return _("Model %d predicts the new units once they have their embeddings.") % version.number
    reader = Reader(corpus, weights.space, store)
    added = int((~earlier.has_record(corpus.unit_ids)).sum())
    if added and version.has_classifiers and not may_be_slow:
        jobs.request_extension(codebook)
        added = 0
    written = drafts_of(codebook) / f"extension-{run.job.pk}.npy"
    if added:
        # A unit that no longer counts keeps its record, which may be a held-out one, in case it comes back.
        unit_ids = np.union1d(earlier.unit_ids, corpus.unit_ids)
        with problems.in_words(version.full_recipe):
            records = _extended(run, version, load_predictor(version, weights), reader, earlier, unit_ids)
            write_predictions(written, len(version.label_ids), unit_ids, records)
    with versions.one_writer(run, codebook):
        version.refresh_from_db(fields=["extensions"])
        if added:
            versions.extend(version, written)
        if live_version(codebook) == version:
            run.progress(0.9, _("Ranking the queue"))
            ranking.rank_queue(codebook, version, reader).publish()
        versions.prune(codebook)
    return _("Model %(number)d has ranked the queue. New units predicted: %(units)d.") % {
        "number": version.number,
        "units": added * version.can_predict,
    }


def _extended(
    run: Run,
    version: ModelVersion,
    predictor: Predictor,
    reader: Reader,
    earlier: Predictions,
    unit_ids: NDArray,
) -> Iterator[NDArray]:
    corpus, recipe = reader.corpus, version.full_recipe
    summariser = Summariser(version.codebook, recipe.summary)
    for done, batch in batches(unit_ids):

        def progress(_own: float, done: float = done) -> None:
            run.progress(0.1 + 0.8 * done, _("Predicting the new units"))

        progress(0)
        found = earlier.records(batch)
        is_new = found["unit"] != batch
        if len(new := batch[is_new]):
            own = quick = predictor.weights.model.predict(reader.points(rows := corpus.rows_of(new)))
            if predictor.classifiers:
                summariser.fill(summariser.missing(corpus, rows), progress)
                own = predictor.laid_over(quick, texts_for(recipe, corpus, rows), progress)
            found[is_new] = as_records(new, own, [each.probabilities for each in quick])
            if version.is_listed:
                blank(found, is_new)
        yield found
