"""Computing each text's embedding once: many in a job of their own, a few by whichever job needs them."""

from collections.abc import Callable, Sequence

import numpy as np
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from modeling import triggers
from modeling.corpus import Corpus, batches, text_ids
from modeling.encoder_problems import (
    CHANGED,
    NOT_FETCHED,
    NOT_INSTALLED,
    NOT_LOADED,
    EncoderProblem,
    check_folder,
)
from modeling.labelled import descriptions_of
from modeling.learners.encoder import Encoder
from modeling.learners.errors import NotFetched, NotLoaded
from modeling.learners.names import can_embed
from modeling.learners.strategies import Rows
from modeling.models import Loop, loop_of
from modeling.vectors import VectorStore
from policyhub.core.jobs.run import Run

FEW = 300  # texts, which take a few seconds on a CPU
TEXTS_AT_ONCE = 500
PROBE = ["完善政策体系, and see that it works."]  # its embedding tells whether the encoder is still the same


def load_encoder(store: VectorStore) -> Encoder:
    if not can_embed():
        raise EncoderProblem(store.encoder, NOT_INSTALLED)
    check_folder(store.encoder)
    try:
        encoder = Encoder(store.encoder)
    except (NotFetched, NotLoaded) as error:
        kind = NOT_FETCHED if isinstance(error, NotFetched) else NOT_LOADED
        raise EncoderProblem(store.encoder, kind, str(error)) from error
    store.put(text_ids(PROBE), now := encoder.embed(PROBE))
    if (first := store.get(text_ids(PROBE))).shape != now.shape or np.linalg.norm(first - now) > 0.1:
        raise EncoderProblem(store.encoder, CHANGED)
    return encoder


class Gaps:
    """The units and descriptions that have no embedding yet."""

    def __init__(self, codebook: Codebook, corpus: Corpus, encoder: str, descriptions: Sequence[str]) -> None:
        self.store = VectorStore(codebook.project_id, encoder)
        self._codebook, self._corpus = codebook, corpus
        distinct, first_rows = np.unique(corpus.text_ids, return_index=True)
        self._rows: Rows = np.sort(first_rows[~self.store.has(distinct)])
        known = self.store.has(text_ids(descriptions))
        self._descriptions = [
            text for text, is_known in zip(descriptions, known, strict=True) if not is_known
        ]

    def __len__(self) -> int:
        return len(self._rows) + len(self._descriptions)

    def fill(self, progress: Callable[[float, str], None]) -> None:
        """What is done is kept, so a run that is cut off goes on from there."""
        loop = Loop.objects.filter(pk=self._codebook.pk)
        if self:
            progress(0, _("Loading the encoder. The first time, it is fetched."))
            try:
                encoder = load_encoder(self.store)
            except EncoderProblem as problem:
                if self.store.encoder == loop_of(self._codebook).wanted_encoder:
                    loop.update(encoder_problem=problem.facts)
                raise
            if self._descriptions:
                self.store.put(text_ids(self._descriptions), encoder.embed(self._descriptions))
            for done, rows in batches(self._rows, TEXTS_AT_ONCE):
                progress(done, _("Computing embeddings"))
                self.store.put(self._corpus.text_ids[rows], encoder.embed(self._corpus.texts(rows)))
        loop.filter(encoder_problem__encoder=self.store.encoder).update(encoder_problem=None)


def embed_codebook(run: Run, codebook: Codebook, encoder: str) -> str:
    run.progress(0, _("Reading the units"))
    gaps = Gaps(codebook, Corpus(codebook), encoder, descriptions_of(scheme_of(codebook).trees))
    gaps.fill(run.progress)
    return _("Texts that were given an embedding: %d.") % len(gaps)


def ready_store(
    run: Run, codebook: Codebook, corpus: Corpus, encoder: str, descriptions: Sequence[str]
) -> VectorStore | None:
    """The embeddings, if all are there or a few seconds bring the rest. Otherwise a job is set to it."""
    if not encoder:
        return None
    gaps = Gaps(codebook, corpus, encoder, descriptions)
    if not gaps:
        return gaps.store
    loop = loop_of(codebook)
    if not can_embed():
        raise EncoderProblem(encoder, NOT_INSTALLED)
    if loop.failure and encoder == loop.wanted_encoder:
        raise EncoderProblem(**loop.failure)
    if len(gaps) > FEW or not gaps.store.has(text_ids(PROBE)).all():  # it may yet have to be fetched
        triggers.request_embedding(codebook, encoder)
        return None
    gaps.fill(lambda _done, message: run.progress(0.05, message))
    return gaps.store
