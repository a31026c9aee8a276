import random

import numpy as np
import pytest

from modeling.learners.features import Space, Texts
from modeling.learners.names import STRATEGIES
from modeling.learners.strategies import Known, Pool, rank
from modeling.learners.uncertainty import uncertainty
from tests.modeling.made_up import question

RANKING = [name for name in STRATEGIES if name != "random"]


def strange_text(chance, length=30):
    return "".join(chr(0x4E00 + chance.randrange(5000)) for _ in range(length))


def ranked(strategy, texts, probabilities, labelled=("已有",), counts=None, count=50):
    probabilities, everything = np.array(probabilities, dtype=np.float32), [*texts, *labelled]
    points = Space.of(Texts.alone(everything), []).points(Texts.alone(everything))
    ids, width = np.unique(everything, return_inverse=True)[1], probabilities.shape[1]
    pool = Pool(ids[: len(texts)], lambda rows: [probabilities[rows]], lambda rows: points[rows])
    counts = np.array(counts or [len(labelled)] * width + [0])
    known = Known(
        [question(width, False)], [counts], ids[len(texts) :], lambda rows: points[len(texts) + rows]
    )
    return rank(strategy, pool, known, count, np.random.default_rng(0))


def by_uncertainty(probabilities, **kind):
    probabilities = np.array(probabilities, dtype=np.float32)
    return np.argsort(-uncertainty(question(probabilities.shape[1], **kind), probabilities)).tolist()


def test_the_closest_call_comes_first():
    assert by_uncertainty([[0.9, 0.1], [0.5, 0.5], [0.3, 0.7]], multi_label=False) == [1, 2, 0]


def test_two_sure_labels_are_no_close_call():
    assert by_uncertainty([[0.99, 0.99], [0.5, 0.01]], multi_label=True) == [1, 0]


def test_doubt_between_families_comes_before_doubt_between_siblings():
    within = [[1, 0, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]]
    assert by_uncertainty([[1, 0.5, 0.5, 0], [0.5, 0.5, 0, 0.5]], multi_label=False, within=within) == [1, 0]


@pytest.mark.parametrize("strategy", RANKING)
@pytest.mark.parametrize("ending", ["", "{}", "第{}号"], ids=["copies", "numbered", "near copies"])
def test_a_batch_is_not_filled_with_one_boilerplate_paragraph(strategy, ending):
    chance = random.Random(0)
    boilerplate = strange_text(chance, 80)
    texts = [boilerplate + ending.format(chr(0x4E00 + n) if "第" in ending else n) for n in range(300)]
    texts += [strange_text(chance) for _ in range(100)]
    picks = ranked(strategy, texts, [[0.5, 0.5]] * 300 + [[0.8, 0.2]] * 100)
    assert len({pick.row for pick in picks}) == 50
    assert sum(pick.row < 300 for pick in picks) <= 1


@pytest.mark.parametrize("strategy", RANKING)
def test_a_copy_of_a_labelled_text_goes_last(strategy):
    picks = ranked(strategy, ["已有", "资金", "人才"], [[0.5, 0.5], [0.9, 0.1], [0.9, 0.1]])
    assert [pick.row for pick in picks][2:] == [0]


@pytest.mark.parametrize("strategy", RANKING)
def test_the_first_batch_visits_every_kind_of_text(strategy):
    chance = random.Random(0)
    kinds = [strange_text(chance, 15) for _ in range(8)]
    texts = [kinds[kind] + strange_text(chance, 15) for kind in range(8) for _ in range(40)]
    picks = ranked(strategy, texts, [[0.5, 0.5]] * len(texts), labelled=(), count=8)
    assert {pick.row // 40 for pick in picks} == set(range(8))
    assert {pick.why for pick in picks} == {"first"}


@pytest.mark.parametrize("strategy", ["default", "rare"])
def test_a_likely_example_of_a_rare_label_comes_first_and_says_so(strategy):
    chance = random.Random(0)
    probabilities = [[0.5, 0.5, 0]] * 60 + [[0.6, 0, 0.4]]
    first = ranked(
        strategy, [strange_text(chance) for _ in probabilities], probabilities, counts=[90, 90, 1, 0]
    )[0]
    assert first == (60, "rare", (0, 2))


def test_random_order_ranks_nothing():
    assert ranked("random", ["资金"], [[0.5, 0.5]]) == []
