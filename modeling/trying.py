"""The job behind the box to try a text. It is a job, as the web process loads no model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotation.codebooks.scheme import scheme_of
from modeling.embedding import load_encoder
from modeling.learners import terms
from modeling.learners.examples import Text
from modeling.learners.explaining import MAX_WORDS, explain
from modeling.learners.features import Points, Texts
from modeling.learners.recipes import NO_SUMMARY
from modeling.learners.summaries import is_long
from modeling.learners.task import Prediction
from modeling.models import Trial, live_version
from modeling.recipes.problems import in_words
from modeling.recipes.summarising import Summariser
from modeling.vectors import VectorStore
from modeling.weights import load_predictor, load_weights
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

LABELS_SHOWN = 5  # or all that are predicted
WORDS_SHOWN = 8
SLOW_WORDS = 20  # that are taken out, where each costs a pass of a large network
MIN_EFFECT = 0.05  # in log odds


def try_text(run: Run, trial: Trial) -> str:
    if (version := live_version(trial.codebook)) is None or not version.can_predict:
        raise Refusal(_("Train a model first."))
    run.progress(0.1, _("Loading the model"))
    predictor, recipe = load_predictor(version, weights := load_weights(version)), version.full_recipe
    text, is_summarised = trial.text, recipe.summary != NO_SUMMARY and is_long(trial.text)
    if is_summarised:
        [text] = Summariser(trial.codebook, recipe.summary).summarise([text])
    encoder = version.encoder and load_encoder(VectorStore(trial.codebook.project_id, version.encoder))

    def predict(texts: Sequence[str]) -> list[Prediction]:
        points = weights.space.points(Texts.alone(texts, encoder.embed(texts) if encoder else None))
        return predictor.predict(points, [Text("", each) for each in texts])

    def read_terms_only(texts: Sequence[str]) -> Points:
        return weights.space.points(Texts.alone(texts, np.tile(weights.space.centre, (len(texts), 1))))

    run.progress(0.6, _("Reading the text"))
    with in_words(recipe):
        found = explain(
            weights.model, text, predict, read_terms_only, SLOW_WORDS if recipe.is_fine_tuned else MAX_WORDS
        )
    label_ids, dimensions = iter(version.label_ids), []
    trees = scheme_of(trial.codebook).trees
    for head, ([probabilities], [chosen]), effects in zip(
        weights.model.heads, found.predictions, found.effects, strict=True
    ):
        own_ids = [next(label_ids) for _label in chosen]
        tree = next(tree for tree in trees if own_ids[0] in tree.labels)
        order = [
            column
            for column in np.lexsort((-probabilities, ~chosen))
            if (chosen | head.question.leaves)[column]
        ]
        labels = [
            {
                "name": " > ".join(tree.path_of(own_ids[column])),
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
    result = {"version": version.number, "dimensions": dimensions, "is_summarised": is_summarised}
    Trial.objects.filter(pk=trial.pk, text=trial.text).update(result=result)
    return _("The text was read by model %d.") % version.number


def _drivers(words: list[str], effects: np.ndarray) -> dict[str, Any]:
    def strongest(signed: np.ndarray, count: int) -> list[tuple[str, float]]:
        places = np.argsort(-signed)[:count]
        return [
            (words[place], round(float(effects[place]), 2)) for place in places if signed[place] >= MIN_EFFECT
        ]

    return {"for": strongest(effects, WORDS_SHOWN), "against": strongest(-effects, WORDS_SHOWN // 2)}
