"""How `deep` decides: its network's and the quick model's probabilities, joined and calibrated."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from modeling.learners.calibration import link
from modeling.learners.decision import Thresholds, choose, fit_thresholds
from modeling.learners.task import Flags, Prediction, Question, Scores, Task

FLOOR = 1e-5
PULL = 20.0  # of the weights towards the recipe's, as a validation part is small


@dataclass(frozen=True)
class Blend:
    weights: Scores  # of the network's log odds, of the quick model's, and of 1
    allowed: Flags
    thresholds: Thresholds

    @classmethod
    def fit(cls, network: Scores, quick: Scores, task: Task, quick_weight: float) -> "Blend":
        """On the validation part. `network` has the columns of `Task.answers`."""
        question, start = task.question, np.array([1 - quick_weight, quick_weight, 0])
        allowed = np.append(question.choosable, True) & (network.max(axis=0) > 0)
        signs, counted = _signs(question, network, quick), task.known & allowed
        truth = task.answers & counted

        def cost(weights: np.ndarray) -> float:
            logits = np.tensordot(weights, signs, 1)
            if question.multi_label:
                spent = np.logaddexp(0, logits)[counted].sum()
            else:
                spent = special.logsumexp(np.where(counted, logits, -99), axis=1)[truth.any(axis=1)].sum()
            return float(spent - logits[truth].sum() + PULL * ((weights - start) ** 2).sum())

        bounds = [*((0, 2 * (each > 0)) for each in start[:2]), (-3, 3)]
        weights = optimize.minimize(cost, start, bounds=bounds).x.astype(np.float32)
        allowed[-1] |= question.multi_label and task.answers[:, -1].any()
        answers = _answers(question, signs, weights, allowed)
        return cls(weights, allowed, fit_thresholds(question, answers, allowed, len(answers)))

    def predict(self, question: Question, network: Scores, quick: Scores) -> Prediction:
        answers = _answers(question, _signs(question, network, quick), self.weights, self.allowed)
        chosen = choose(question, answers, self.allowed, self.thresholds)[:, :-1]
        return Prediction(question.carrying(answers), chosen)


def _signs(question: Question, network: Scores, quick: Scores) -> Scores:
    both = np.stack([network, question.answers(quick)]).clip(FLOOR, 1 - FLOOR)
    return np.concatenate(
        [special.logit(both) if question.multi_label else np.log(both), np.ones_like(both[:1])]
    )


def _answers(question: Question, signs: Scores, weights: Scores, allowed: Flags) -> Scores:
    answers = link(np.where(allowed, np.tensordot(weights, signs, 1), np.float32(-60)), question.multi_label)
    if question.multi_label:
        answers[:, -1] = (1 - answers[:, :-1]).prod(axis=1) * allowed[-1]
    return answers
