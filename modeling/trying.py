"""Labelling new texts, for the box and the API. It takes a job, as the web process loads no model."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.codebooks.paths import format_path
from annotation.codebooks.scheme import Tree, scheme_of
from modeling.embedding import load_encoder
from modeling.learners import terms
from modeling.learners.examples import Text
from modeling.learners.explaining import MAX_WORDS, explain
from modeling.learners.features import Points, Texts
from modeling.learners.predictor import by_name
from modeling.learners.recipes import NO_SUMMARY
from modeling.learners.summaries import is_long
from modeling.learners.task import Prediction
from modeling.models import Inquiry, Trial, live_version
from modeling.recipes.problems import in_words
from modeling.recipes.summarising import Summariser
from modeling.vectors import VectorStore
from modeling.weights import load_predictor, load_weights
from policyhub.core.database import chunks
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

TEXTS_AT_ONCE = 100
LABELS_SHOWN = 5  # or all that are predicted
WORDS_SHOWN = 8
SLOW_WORDS = 20  # that are taken out, where each costs a pass of a large network
MIN_EFFECT = 0.05  # in log odds


class Live:
    """A codebook's live model, loaded."""

    def __init__(self, run: Run, codebook: Codebook) -> None:
        if (version := live_version(codebook)) is None or not version.can_predict:
            raise Refusal(_("Train a model first."))
        run.progress(0.1, _("Loading the model"))
        self.version, self.recipe, self.weights = version, version.full_recipe, load_weights(version)
        self._codebook, self._predictor = codebook, load_predictor(version, self.weights)
        self._encoder = version.encoder and load_encoder(VectorStore(codebook.project_id, version.encoder))

    def summarised(self, texts: Sequence[str]) -> list[str]:
        """As the recipe reads them."""
        long = [text for text in texts if self.recipe.summary != NO_SUMMARY and is_long(text)]
        short = Summariser(self._codebook, self.recipe.summary).summarise(long) if long else []
        summaries = dict(zip(long, short, strict=True))
        return [summaries.get(text, text) for text in texts]

    def predict(self, texts: Sequence[str], summarised: Sequence[str] = ()) -> list[Prediction]:
        vectors = self._encoder.embed(texts) if self._encoder else None
        points = self.weights.space.points(Texts.alone(texts, vectors))
        return self._predictor.predict(points, [Text("", each) for each in summarised or texts])

    def dimensions(self) -> Iterator[tuple[Tree, list[int]]]:
        """Each with the label of each of its columns."""
        label_ids, trees = iter(self.version.label_ids), scheme_of(self._codebook).trees
        for head in self.weights.model.heads:
            own_ids = [next(label_ids) for _label in head.question.leaves]
            yield next(tree for tree in trees if own_ids[0] in tree.labels), own_ids


def predict_texts(run: Run, inquiry: Inquiry) -> str:
    live, results = Live(run, inquiry.codebook), list[dict[str, Any]]()
    names = {it.dimension.name: [format_path(it.path_of(pk)) for pk in ids] for it, ids in live.dimensions()}
    for texts in chunks(inquiry.texts, TEXTS_AT_ONCE):
        run.progress(0.3 + 0.7 * len(results) / len(inquiry.texts), _("Reading the text"))
        with in_words(live.recipe):
            results += by_name(names, live.predict(texts, live.summarised(texts)))
    Inquiry.objects.filter(pk=inquiry.pk).update(result={"version": live.version.number, "results": results})
    return _("The text was read by model %d.") % live.version.number


def try_text(run: Run, trial: Trial) -> str:
    live = Live(run, trial.codebook)
    version, recipe, weights, [text] = live.version, live.recipe, live.weights, live.summarised([trial.text])

    def read_terms_only(texts: Sequence[str]) -> Points:
        return weights.space.points(Texts.alone(texts, np.tile(weights.space.centre, (len(texts), 1))))

    run.progress(0.6, _("Reading the text"))
    with in_words(recipe):
        found = explain(
            weights.model,
            text,
            live.predict,
            read_terms_only,
            SLOW_WORDS if recipe.is_fine_tuned else MAX_WORDS,
        )
    dimensions = []
    for (tree, own_ids), head, ([probabilities], [chosen]), effects in zip(
        live.dimensions(), weights.model.heads, found.predictions, found.effects, strict=True
    ):
        order = [
            column
            for column in np.lexsort((-probabilities, ~chosen))
            if (chosen | head.question.leaves)[column]
        ]
        labels = [
            {
                "name": format_path(tree.path_of(own_ids[column])),
                "probability": float(probabilities[column]),
                "chosen": bool(chosen[column]),
                **_drivers(found.words, effects[:, column]),
            }
            for column in order[: max(LABELS_SHOWN, chosen.sum())]
        ]
        marked = {word for label in labels if label["chosen"] for word, _effect in label["for"]}
        pieces = [(piece, terms.normalise(piece) in marked) for piece in found.pieces]
        dimensions.append(
            {"name": tree.dimension.name, "labels": labels, "text": pieces, "none": not chosen.any()}
        )
    result = {"version": version.number, "dimensions": dimensions, "is_summarised": text != trial.text}
    Trial.objects.filter(pk=trial.pk, text=trial.text).update(result=result)
    return _("The text was read by model %d.") % version.number


def _drivers(words: list[str], effects: np.ndarray) -> dict[str, Any]:
    def strongest(signed: np.ndarray, count: int) -> list[tuple[str, float]]:
        places = np.argsort(-signed)[:count]
        return [
            (words[place], round(float(effects[place]), 2)) for place in places if signed[place] >= MIN_EFFECT
        ]

    return {"for": strongest(effects, WORDS_SHOWN), "against": strongest(-effects, WORDS_SHOWN // 2)}
