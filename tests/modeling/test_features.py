import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from modeling.learners import terms
from modeling.learners.features import Space, Texts, neighbours


def pieces(text):
    chinese, spaced = terms.runs(text)
    found = [run[at : at + size] for run in chinese for size in (1, 2) for at in range(len(run) - size + 1)]
    return found + [f" {word} "[at : at + 4] for word in spaced for at in range(len(word) - 1)]


def words(text):
    chinese, spaced = terms.runs(text)
    return terms.words(chinese, spaced) + [" ".join(pair) for pair in pairwise(spaced)]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text("政策资金abcＡé 1，\n\x00𠀀", max_size=20), min_size=1, max_size=4))
def test_pieces_are_counted_as_plain_slicing_counts_them(texts):
    for text, row in zip(texts, terms.count(texts)[1], strict=True):
        assert sorted(row.data) == sorted(Counter(pieces(text)).values())


def test_tf_idf_gives_scikit_learns_cosines():
    texts = [
        "设立专项资金，资金补贴 buyers",
        "Subsidies for BUYERS and sellers",
        "培养专业人才 for ａｌｌ",
        "12",
    ]
    points = Space.of(Texts.alone(texts), []).points(Texts.alone(texts))
    matrices = [
        TfidfVectorizer(analyzer=each, sublinear_tf=True).fit_transform(texts) for each in (words, pieces)
    ]
    expected = sum((each @ each.T).toarray() for each in matrices) / 2
    assert points.shared_terms(points) == pytest.approx(expected, abs=1e-5)


def test_terms_keep_the_columns_that_stored_weights_name():
    assert [each.indices.tolist() for each in terms.count(["资金 tax"])] == [
        [492826, 675742],
        [242304, 834331, 942715, 1218800, 1238926],
    ]


def test_a_text_of_unknown_words_does_not_look_familiar():
    space = Space.of(Texts.alone(["tax relief"]), [])
    points = space.points(Texts.alone(["tax relief", "tax " + re.sub("(...)", r"\1 ", "qwertyuiopasdfghjk")]))
    assert points.shared_terms(points)[0, 1] < 0.35


def test_neighbours_stay_within_their_document_and_a_lone_unit_has_none():
    near, weights = neighbours(np.array([1, 1, 1, 2, 3, 3]), np.arange(6))
    around = [sorted(set(row[weight > 0])) for row, weight in zip(near, weights, strict=True)]
    assert around == [[0, 1, 2]] * 3 + [[]] + [[4, 5]] * 2
    assert weights.sum(axis=1) == pytest.approx([1, 1, 1, 0, 1, 1])
