"""A downloaded model, unpacked into a folder. It needs no server, no database and no Django."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modeling.learners import arrays, summaries
from modeling.learners.encoder import Encoder
from modeling.learners.examples import Text
from modeling.learners.features import Texts
from modeling.learners.names import ABOUT_FILE, BUNDLE_FORMAT, CLASSIFIERS, WEIGHTS_FILE
from modeling.learners.predictor import Predictor, by_name
from modeling.learners.quick import Weights
from modeling.learners.recipes import DEEP, NO_SUMMARY, Recipe
from modeling.learners.words import WordCutter


class Bundle:
    def __init__(self, folder: str | Path, embeddings: str = "") -> None:
        """`embeddings` is a folder with the quick model's encoder, for where its name cannot be fetched."""
        folder = Path(folder)
        self.about = about = json.loads((folder / ABOUT_FILE).read_bytes())
        if about["format"] > BUNDLE_FORMAT:
            raise ValueError("a later release of PolicyHub wrote it")
        self.recipe = recipe = Recipe.stored(about["recipe"])
        weights = arrays.load(folder / WEIGHTS_FILE, Weights)
        self._predictor = Predictor.load(weights, recipe, folder / CLASSIFIERS, about["covered"])
        needs_quick = recipe.name == DEEP or len(about["covered"]) < len(about["dimensions"])
        name = str(Path(embeddings).resolve()) if embeddings else about["embeddings"]
        self._encoder = Encoder(name) if about["embeddings"] and needs_quick else None
        if recipe.summary != NO_SUMMARY:
            self._summarise = summaries.summariser(recipe.summary, WordCutter(about["terms"]))

    def predict(self, texts: Sequence[str | Text]) -> list[dict[str, dict[str, Any]]]:
        """For each text, by dimension: its `labels`, and every label's `probabilities`."""
        if not (given := [Text("", each) if isinstance(each, str) else each for each in texts]):
            return []
        whole, space = list(map(str, given)), self._predictor.weights.space
        vectors = self._encoder.embed(whole) if self._encoder else np.tile(space.centre, (len(given), 1))
        found = self._predictor.predict(
            space.points(Texts.alone(whole, vectors)), list(map(self._read, given))
        )
        return by_name({each["name"]: each["labels"] for each in self.about["dimensions"]}, found)

    def _read(self, text: Text) -> Text:
        if self.recipe.summary == NO_SUMMARY or not summaries.is_long(text.body):
            return text
        return text._replace(body=self._summarise([text.body])[0])
