"""How unsure the model is of each unit, by small-text's query strategies."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from modeling.learners.task import Prediction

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
    def predict_proba(prediction: Prediction) -> NDArray[np.float32]:
        return prediction.alternatives


class LabelEntropy(ConfidenceBasedQueryStrategy):  # type: ignore[misc]
    """The summed entropy of each label's yes or no. `BreakingTies` would take two sure labels for a tie."""

    def get_confidence(self, clf: _Predicted, dataset: Prediction, *unused: Any) -> NDArray[np.float32]:
        probabilities = clf.predict_proba(dataset)
        return np.asarray((special.entr(probabilities) + special.entr(1 - probabilities)).sum(axis=1))


def certainty(prediction: Prediction, multi_label: bool) -> NDArray[np.float64]:
    """Lower is less sure. Scores are used, as `query` returns its batch in no order."""
    has_ties_to_break = not multi_label and prediction.alternatives.shape[1] > 1
    strategy = BreakingTies() if has_ties_to_break else LabelEntropy()
    return np.asarray(strategy.score(_Predicted(), prediction, None, None, None), dtype=np.float64)


def most_uncertain(
    certainties: NDArray[np.float64], text_ids: NDArray[np.int64], seed: int
) -> NDArray[np.intp]:
    """Row numbers, least sure first. `certainties` has a column for each dimension.

    Ties fall in random order, and copies of a text wait until every other text has had its turn.
    """
    standing = stats.rankdata(certainties, axis=0).mean(axis=1)
    order = np.lexsort((np.random.default_rng(seed).random(len(standing)), standing))
    is_copy = np.ones(len(order), dtype=bool)
    is_copy[np.unique(text_ids[order], return_index=True)[1]] = False
    return np.concatenate([order[~is_copy], order[is_copy]])
