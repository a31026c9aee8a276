"""The job that finds the themes in a label's units."""

from collections.abc import Callable
from typing import Any

import numpy as np
from django.http import QueryDict
from django.utils.translation import gettext as _

from analytics.analyses.themes import MIN_UNITS, ThemeUnits
from analytics.data.study import Snapshot
from analytics.measures import themes
from analytics.measures.variables import Rows
from analytics.models import ThemeRun
from annotation.codebooks.models import Codebook
from annotation.corpus.models import Unit
from modeling.learners.words import WordCutter, Words
from modeling.recipes.vocabulary import vocabulary_of
from modeling.word_lists import words_in
from policyhub.core.database import chunks
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

SEED = 0
MAX_UNITS = 20_000  # with more, so many are drawn by chance
MAX_PERIODS = 100
MAX_APART = 12
TOP_WORDS = 10
TYPICAL = 3
TYPICAL_WORDS = 8  # a shorter unit is all of one theme too easily
KEPT = 30


def find_themes(run: Run, codebook: Codebook, query: str, count: int | None, apart: bool) -> str:
    run.progress(0, _("Reading the units"))
    view = ThemeUnits(Snapshot(codebook.project, codebook), QueryDict(query))
    view.check()
    rows = np.sort(np.random.default_rng(SEED).permutation(view.rows)[:MAX_UNITS])
    vocabulary = vocabulary_of(codebook.project)
    own_terms, stop_words = words_in(vocabulary.terms), words_in(vocabulary.stop_words)
    texts = themes.without_rare(_words(view.study.unit_ids[rows].tolist(), WordCutter(own_terms, stop_words)))
    rows, texts = rows[np.array(list(map(bool, texts)), dtype=bool)], list(filter(None, texts))
    if len(texts) < MIN_UNITS:
        raise Refusal(
            _("Themes need at least %(least)d units with words in common, and there are %(count)d.")
            % {"least": MIN_UNITS, "count": len(texts)}
        )
    groups, unit_ids = view.study.groups(*view.groupings).among(rows), view.study.unit_ids[rows]
    periods = {key: groups.rows(group) for group, key in enumerate(groups.keys)}
    fitted = [{key: own} for key, own in periods.items() if len(own) >= MIN_UNITS] if apart else [periods]
    if len(periods) > MAX_PERIODS or len(fitted) > MAX_APART:
        raise Refusal(
            _("There are too many periods: %d. Choose longer ones, such as five-year plans.") % len(periods)
        )
    if not fitted:
        raise Refusal(_("No period has %d units. Choose longer periods, or one model for all.") % MIN_UNITS)

    models = []
    for place, own in enumerate(fitted):

        def progress(done: float, place: int = place) -> None:
            run.progress(0.05 + 0.95 * (place + done) / len(fitted), _("Finding themes"))

        models.append(_model(texts, unit_ids, own, count, progress))
    result = {
        "by": view.groupings[0].name if view.groupings else None,
        "apart": apart and bool(view.groupings),
        "asked": {
            "query": query,
            "themes": count,
            "seed": SEED,
            "terms": own_terms,
            "stop_words": stop_words,
        },
        "found": len(view.rows),
        "used": len(rows),
        "labelled": int(view.labelling.answered[rows].sum()),
        "model": view.labelling.version and view.labelling.version.number,
        "too_small": len(periods) - len(fitted) if apart else 0,
        "models": models,
    }
    ThemeRun.objects.update_or_create(
        job=run.job, defaults={"codebook": codebook, "title": view.title, "result": result}
    )
    chosen = [QueryDict(each).get("run", 0) for each in codebook.sections.values_list("query", flat=True)]
    newest = codebook.theme_runs.order_by("-pk").values("pk")[:KEPT]
    codebook.theme_runs.exclude(pk__in=newest).exclude(pk__in=chosen).delete()
    return _("Themes were found in %d units.") % len(rows)


def _words(unit_ids: list[int], segmenter: WordCutter) -> list[Words]:
    found: dict[int, Words] = {}
    for chunk in chunks(unit_ids, 500):
        found |= {
            pk: segmenter.telling_words(text)[: themes.MAX_WORDS]
            for pk, text in Unit.objects.filter(pk__in=chunk).values_list("pk", "text")
        }
    return [found[pk] for pk in unit_ids]


def _model(
    texts: list[Words],
    unit_ids: Rows,
    periods: dict[Any, Rows],
    count: int | None,
    progress: Callable[[float], None],
) -> dict[str, Any]:
    rows = np.unique(np.concatenate(list(periods.values())))
    own = [texts[row] for row in rows]
    curve = themes.perplexities(own, SEED, lambda done: progress(0.6 * done))
    count = count or (themes.bend(curve) if curve else themes.COUNTS[0])
    found = themes.fit(own, count, SEED, lambda done: progress(0.6 + 0.4 * done))
    main, places = (
        found.mixtures.argmax(axis=1),
        {key: np.searchsorted(rows, each) for key, each in periods.items()},
    )
    words_by_period = {key: found.words_in(each) for key, each in places.items()}
    typical = found.mixtures * np.minimum(1, np.array(list(map(len, own))) / TYPICAL_WORDS)[:, None]

    def theme(number: int) -> dict[str, Any]:
        best = {tuple(own[place]): place for place in np.argsort(-typical[:, number], kind="stable")[:50]}
        by_period = [
            {
                "weight": float(found.mixtures[each, number].mean()),
                "words": found.top_words(words_by_period[key][number], TOP_WORDS),
            }
            for key, each in places.items()
        ]
        return {
            "weight": float(found.mixtures[:, number].mean()),
            "words": found.top_words(found.words[number], TOP_WORDS),
            "typical": unit_ids[rows[list(best.values())[:TYPICAL]]].tolist(),
            "units": unit_ids[rows[main == number]].tolist(),
            "periods": by_period,
        }

    return {
        "periods": [{"key": list(key), "units": len(each)} for key, each in places.items()],
        "curve": list(curve.items()),
        "themes": [theme(number) for number in range(count)],
    }
