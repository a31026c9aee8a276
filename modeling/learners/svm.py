"""The studies' baseline: word TF-IDF, and a linear support vector machine for each label."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from modeling.learners.calibration import link
from modeling.learners.decision import obeying
from modeling.learners.errors import NoWords
from modeling.learners.examples import Examples, Progress, Text, unwatched
from modeling.learners.recipes import Recipe
from modeling.learners.scoring import f1_scores
from modeling.learners.task import Flags, Prediction, Question, Scores, Task
from modeling.learners.words import WordCutter

FOLDS = 3
THRESHOLDS = np.arange(-0.9, 0.5, 0.05)
MIN_EXAMPLES = 30  # for a threshold of its own: a rarer label's would follow the noise
NEVER = -9.0


@dataclass(frozen=True)
class Svm:
    """Arrays have the columns of `Task.answers`."""

    question: Question
    terms: str  # one on each line, as are the words
    words: str
    idf: NDArray
    weights: Scores
    intercepts: Scores
    thresholds: NDArray
    curve: NDArray  # slope and offset, from a margin to log odds

    @classmethod
    def fit(cls, recipe: Recipe, examples: Examples, progress: Progress = unwatched) -> "Svm":
        """The cost and the thresholds come from cross-validation; then it learns from all the texts."""
        task, folds, terms = examples.task, examples.groups % FOLDS, examples.terms if recipe.terms else ()
        vectorizer, tried = _vectorizer(terms, max_features=recipe.max_features), []
        try:
            features = vectorizer.fit_transform(map(str, examples.texts))
        except ValueError as error:  # no text has a word
            raise NoWords from error
        for place, cost in enumerate(recipe.costs):
            margins = np.zeros(task.answers.shape)
            for fold in np.unique(folds):
                progress((place + fold / FOLDS) / (len(recipe.costs) + 0.5))
                weights, intercepts = _fit(features[folds != fold], task.rows(folds != fold), cost)
                margins[folds == fold] = features[folds == fold] @ weights + intercepts
            thresholds = _best_thresholds(margins, task)
            quality = f1_scores(_choose(task.question, margins - thresholds), task).macro
            tried.append((quality, cost, thresholds, margins))
        _quality, cost, thresholds, margins = max(tried, key=lambda each: each[0])
        words = "\n".join(vectorizer.get_feature_names_out())
        fitted = _fit(features, task, cost)
        curve = _curve(margins, task)
        return cls(task.question, "\n".join(terms), words, vectorizer.idf_, *fitted, thresholds, curve)

    def predict(
        self, texts: Sequence[Text], quick: Scores | None = None, progress: Progress = unwatched
    ) -> Prediction:
        vectorizer = _vectorizer(self.terms.split("\n"), vocabulary=self.words.split("\n"))
        vectorizer.idf_ = self.idf
        margins = vectorizer.transform(map(str, texts)) @ self.weights + self.intercepts
        answers = link(self.curve[0] * margins + self.curve[1], self.question.multi_label).astype(np.float32)
        return Prediction(self.question.carrying(answers), _choose(self.question, margins - self.thresholds))


def _vectorizer(terms: Sequence[str], **options: object) -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=WordCutter(terms).words, sublinear_tf=True, **options)


def _choose(question: Question, margins: NDArray) -> Flags:
    best = (margins.argmax(axis=1)[:, None] == np.arange(margins.shape[1]))[:, :-1]
    return obeying(question, best | (margins[:, :-1] > 0), margins[:, :-1]) if question.multi_label else best


def _best_thresholds(margins: NDArray, task: Task) -> NDArray:
    if not task.question.multi_label:
        return np.zeros(margins.shape[1])
    shared = max(THRESHOLDS, key=lambda each: sum(f1_scores(_choose(task.question, margins - each), task)))
    truth = task.answers & task.known
    named = ((margins > each) & task.known for each in THRESHOLDS)
    own = [(each & truth).sum(axis=0) / (each.sum(axis=0) + truth.sum(axis=0) + 1e-9) for each in named]
    return np.where(truth.sum(axis=0) >= MIN_EXAMPLES, THRESHOLDS[np.argmax(own, axis=0)], shared)


def _curve(margins: NDArray, task: Task) -> NDArray:
    """Platt's scaling, with one curve for all labels."""
    counted = task.known & (abs(margins) < -NEVER)

    def cost(curve: NDArray) -> float:
        found = link(curve[0] * margins + curve[1], task.question.multi_label).clip(1e-9, 1 - 1e-9)
        cells = counted if task.question.multi_label else counted & task.answers
        return float(-np.log(np.where(task.answers, found, 1 - found)[cells]).sum() + 0.1 * curve @ curve)

    return np.asarray(optimize.minimize(cost, [3, 0], bounds=[(1, 20), (-5, 5)]).x)


def _fit(features: sparse.csr_matrix, task: Task, cost: float) -> tuple[Scores, Scores]:
    weights = np.zeros((features.shape[1], task.answers.shape[1]), dtype=np.float32)
    intercepts = np.full(task.answers.shape[1], NEVER, dtype=np.float32)
    for label in np.flatnonzero(task.answers.any(axis=0)):
        rows = task.known[:, label]
        if task.answers[rows, label].all():
            intercepts[label] = -NEVER
            continue
        machine = LinearSVC(C=cost, loss="hinge", class_weight="balanced", tol=1e-2, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            machine.fit(features[rows], task.answers[rows, label])
        weights[:, label], intercepts[label] = machine.coef_[0], machine.intercept_[0]
    return weights, intercepts
