"""A version's models together: the quick one, and a recipe's for the dimensions that it covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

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

    def predict(
        self, points: Points, texts: Sequence[Text], progress: Progress = unwatched
    ) -> list[Prediction]:
        """`texts` are as the recipe reads them, and are not needed where there is no classifier."""
        found = self.weights.model.predict(points)
        for index, classifier in self.classifiers.items():
            found[index] = classifier.predict(texts, found[index].probabilities, progress)
        return found
