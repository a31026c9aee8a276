"""The learners on public labelled data, with TF-IDF alone. The benchmarks have the figures."""

import numpy as np
import pytest

from benchmarks import learning
from benchmarks.labelled_sets import load
from modeling.learners.simulation import stops
from tests.steps import needs_shared

pytestmark = needs_shared


@pytest.mark.parametrize("name", ["coronanet-china", "hebei-documents"])
def test_it_beats_the_baseline_with_calibrated_probabilities(name):
    micro, macro, their_micro, their_macro, miscalibration = learning.quality(name, "none", 1)
    assert macro > their_macro > 0.15
    assert micro > their_micro > 0.4
    assert miscalibration < 0.08


def test_the_default_strategy_beats_random_order():
    data = load("cap-us-bills", "none")

    def mean_f1(strategy):
        curves = (data.replay.curve(strategy, *data.split(fold), stops(300), fold) for fold in (1, 2))
        return np.mean([scores[0].macro for curve in curves for scores in curve])

    assert mean_f1("default") > 1.05 * mean_f1("random")


def test_planted_mistakes_head_the_list():
    _planted, among_first_twenty, *_rest = learning.planted("state-council-titles", "none", 0)
    assert among_first_twenty >= 14
