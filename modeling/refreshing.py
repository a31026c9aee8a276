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
from modeling.models import ModelVersion, live_version
from modeling.predictions import Predictions, as_records, write_predictions
from modeling.reading import Reader
from modeling.weights import Weights
from policyhub.core.jobs.run import Run


def predict_new_and_rank(run: Run, codebook: Codebook) -> str:
    run.progress(0, _("Reading the units"))
    version, corpus = live_version(codebook), Corpus(codebook)
    if version is None or not version.is_restorable or not len(corpus):
        return _("There is nothing to predict.")
    try:
        weights, store = Weights.load(version), ready_store(run, codebook, corpus, version.encoder, [])
    except EncoderProblem:
        triggers.go_on_without(codebook, version.encoder)
        raise
    if version.encoder and store is None:
        return _("Model %d predicts the new units once they have their embeddings.") % version.number
    reader, earlier = Reader(corpus, weights.space, store), Predictions(version)
    # A unit that no longer counts keeps its record, which may be a held-out one, in case it comes back.
    unit_ids = np.union1d(earlier.unit_ids, corpus.unit_ids)

    def records() -> Iterator[NDArray]:
        for done, batch in batches(unit_ids):
            run.progress(0.1 + 0.8 * done, _("Predicting the new units"))
            found = earlier.records(batch)
            is_new = found["unit"] != batch
            if len(new := batch[is_new]):
                found[is_new] = as_records(new, weights.model.predict(reader.points(corpus.rows_of(new))))
            yield found

    if added := len(unit_ids) - len(earlier.unit_ids):
        version.extensions += 1
        write_predictions(version, unit_ids, records())
        ModelVersion.objects.filter(pk=version.pk).update(extensions=version.extensions)
    run.progress(0.9, _("Ranking the queue"))
    ranking.rank_queue(codebook, version, reader).publish()
    versions.prune(codebook)
    return _("Model %(number)d has ranked the queue. New units predicted: %(units)d.") % {
        "number": version.number,
        "units": added,
    }
