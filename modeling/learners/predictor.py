"""A version's models together: the quick one, and a recipe's for the dimensions that it covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modeling.learners.examples import Classifier, Progress, Text, unwatched
from modeling.learners.features import Points
from modeling.learners.material import load_classifier
from modeling.learners.quick import Weights
from modeling.learners.recipes import Recipe
from modeling.learners.task import Prediction


@dataclass(frozen=True)
class Predictor:
    weights: Weights
    classifiers: dict[int, Classifier]  # by the dimension's place

    @classmethod
    def load(cls, weights: Weights, recipe: Recipe, classifiers: Path, covered: Sequence[int]) -> "Predictor":
        own = {index: load_classifier(recipe, classifiers / str(index)) for index in covered}
        return cls(weights, own)

    def predict(self, points: Points, texts: Sequence[Text]) -> list[Prediction]:
        """`texts` are as the recipe reads them."""
        return self.laid_over(self.weights.model.predict(points), texts)

    def laid_over(
        self, quick: list[Prediction], texts: Sequence[Text], progress: Progress = unwatched
    ) -> list[Prediction]:
        return [
            self.classifiers[index].predict(texts, own.probabilities, progress)
            if index in self.classifiers
            else own
            for index, own in enumerate(quick)
        ]


def by_name(names: dict[str, list[str]], found: Sequence[Prediction]) -> list[dict[str, dict[str, Any]]]:
    """For each text, by dimension: its `labels`, and every label's `probabilities`."""
    return [
        {
            dimension: {
                "labels": [labels[column] for column in chosen[row].nonzero()[0]],
                "probabilities": dict(zip(labels, probabilities[row].tolist(), strict=True)),
            }
            for (dimension, labels), (probabilities, chosen) in zip(names.items(), found, strict=True)
        }
        for row in range(len(found[0].chosen))
    ]
