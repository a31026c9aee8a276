"""How unsure the model is of each unit, by small-text's query strategies."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from modeling.learners.task import Question, Scores

# small-text loads torch and transformers if it can, for integrations that are not used here. That would
# add 3 s and 400 MB to every retraining, so they are hidden while it is imported.
_hidden = [name for name in ("torch", "transformers") if name not in sys.modules]
sys.modules.update(dict.fromkeys(_hidden))  # type: ignore[arg-type]
try:
    from small_text.query_strategies.strategies import BreakingTies, ConfidenceBasedQueryStrategy
finally:
    for _name in _hidden:
        del sys.modules[_name]


class _Predicted:
    """small-text's classifier interface, over predictions that are already made."""

    @staticmethod
    def predict_proba(probabilities: Scores) -> Scores:
        return probabilities


class LabelEntropy(ConfidenceBasedQueryStrategy):  # type: ignore[misc]
    """The summed entropy of each label's yes or no. `BreakingTies` would take two sure labels for a tie."""

    def get_confidence(self, clf: _Predicted, dataset: Scores, *unused: Any) -> Scores:
        probabilities = clf.predict_proba(dataset)
        return np.asarray((special.entr(probabilities) + special.entr(1 - probabilities)).sum(axis=1))


def uncertainty(question: Question, probabilities: Scores) -> NDArray[np.float64]:
    """In a tree every level counts, so doubt between two families weighs more than between two siblings."""
    answers, levels = question.answers(probabilities), []
    for depth in range(question.depths.max() + 1):
        ended = np.append(question.depths < depth, True)
        levels.append(np.hstack([probabilities[:, question.depths == depth], answers[:, ended]]))
    # Scores are used, as `query` returns its batch in no order. Their lowest is the least sure.
    strategy, floor = (LabelEntropy(), 0) if question.multi_label else (BreakingTies(), 1)
    scores = [floor - strategy.score(_Predicted(), level, None, None, None) for level in levels]
    return np.asarray(np.mean(scores, axis=0, dtype=float))
