"""Each long unit's summary, made once by each method."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from django.db.models.functions import Left
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.corpus.models import Summary, Unit
from modeling.corpus import Corpus, batches
from modeling.learners import errors, summaries
from modeling.learners.examples import Progress, Text, unwatched
from modeling.learners.names import MAX_CHARACTERS
from modeling.learners.recipes import NO_SUMMARY, TEXTRANK, Recipe
from modeling.learners.strategies import Rows
from modeling.learners.words import WordCutter
from modeling.recipes.problems import check_model
from modeling.recipes.vocabulary import terms_of
from policyhub.core.database import chunks
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

AT_ONCE = 4


class Summariser:
    def __init__(self, codebook: Codebook, method: str) -> None:
        self._codebook, self._project, self.method = codebook, codebook.project, method

    def missing(self, corpus: Corpus, rows: Rows) -> list[int]:
        """The ids of the units that need a summary, and have none."""
        found = []
        for chunk in chunks(corpus.unit_ids[rows].tolist() if self.method != NO_SUMMARY else [], 2000):
            lacking = Unit.objects.filter(pk__in=chunk).exclude(summaries__method=self.method)
            starts = lacking.values_list("pk", Left("text", summaries.WIDTH + 1))
            found += [pk for pk, start in starts if summaries.is_long(start)]
        return found

    def fill(self, unit_ids: list[int], progress: Progress = unwatched) -> None:
        for place, chunk in enumerate(chunks(unit_ids, AT_ONCE)):
            progress(place * AT_ONCE / len(unit_ids))
            units = dict(
                Unit.objects.filter(pk__in=chunk).values_list("pk", Left("text", summaries.MAX_READ))
            )
            written = zip(units, self.summarise(list(units.values())), strict=True)
            Summary.objects.bulk_create(
                [Summary(unit_id=pk, method=self.method, text=text) for pk, text in written],
                ignore_conflicts=True,
            )

    def summarise(self, texts: list[str]) -> list[str]:
        with self._in_words():
            try:
                return self._summarise(texts)
            except errors.Unreadable:  # a stray text in another script must not stop the rest
                if not Summary.objects.filter(unit__project=self._project, method=self.method).exists():
                    raise
                return Summariser(self._codebook, TEXTRANK).summarise(texts)

    def seconds_for(self, unit_ids: list[int]) -> float:
        """The first few are made, to time them."""
        if not unit_ids:
            return 0
        self.summarise([])  # loads the model
        started, first = time.perf_counter(), unit_ids[:AT_ONCE]
        self.fill(first)
        return (time.perf_counter() - started) / len(first) * (len(unit_ids) - len(first))

    @cached_property
    def _summarise(self) -> Callable[[list[str]], list[str]]:
        if self.method != TEXTRANK:
            check_model(self.method)
        return summaries.summariser(self.method, WordCutter(terms_of(self._project)))

    @contextmanager
    def _in_words(self) -> Iterator[None]:
        try:
            yield
        except (errors.NotFetched, errors.NotLoaded) as error:
            message = _(
                "“%(name)s” could not be loaded as a sequence-to-sequence model (%(detail)s). Check its name "
                "and that it has safetensors weights, or choose textrank."
            )
            raise Refusal(message % {"name": self.method, "detail": error}) from error
        except errors.Unreadable as error:
            message = _("“%s” cannot read the language of these texts. Choose another model, or textrank.")
            raise Refusal(message % self.method) from error


def texts_for(recipe: Recipe, corpus: Corpus, rows: Rows) -> list[Text]:
    """As the recipe reads them. Until a summary is made, as much of the text stands in for it."""
    texts = corpus.headed(rows, max(MAX_CHARACTERS, recipe.characters_read + 1))
    if recipe.summary == NO_SUMMARY:
        return texts
    stored: dict[int, str] = {}
    for _done, part in batches(rows):
        own = Summary.objects.filter(method=recipe.summary, unit__in=corpus.unit_ids[part].tolist())
        stored.update(own.values_list("unit", "text"))
    return [
        text._replace(body=stored.get(pk) or summaries.opening(text.body))
        for pk, text in zip(corpus.unit_ids[rows].tolist(), texts, strict=True)
    ]


def summarise_codebook(run: Run, codebook: Codebook) -> str:
    run.progress(0, _("Reading the units"))
    corpus, summariser = Corpus(codebook), Summariser(codebook, codebook.summary)
    missing = summariser.missing(corpus, np.arange(len(corpus)))
    summariser.fill(missing, lambda done: run.progress(done, _("Summarising")))
    return _("Documents summarised: %d.") % len(missing)
