import random

import pytest

from annotation.coding import queue, sample
from annotation.coding.models import Item
from tests.steps import (
    answer_next,
    choice,
    codebook_of,
    load,
    plain_units,
    sample_counts,
    take_next,
    write_codebook,
)


@pytest.fixture
def codebook(project, cast):
    random.seed(1)
    load(project, plain_units(200))
    return write_codebook(project, cast.manager)


def test_before_any_ranking_every_answer_joins_the_sample(codebook, cast):
    served = {answer_next(codebook, cast.ann, "A").item_id for _ in range(40)}
    assert set(sample.members(codebook).values_list("pk", flat=True)) == served
    assert sum(sample.weights(codebook).values()) == pytest.approx(200, rel=0.35)


def test_ranked_units_join_only_when_the_frontier_passes_them(codebook, cast):
    by_key = list(Item.objects.order_by("random_key").values_list("pk", flat=True))
    queue.publish_ranking(
        codebook, [queue.Ranked(pk, choice(codebook, "A")) for pk in [by_key[1], *by_key[-3:]]]
    )
    for _ in range(4):
        answer_next(codebook, cast.ann, "A")
    assert sample.members(codebook).count() == 0
    answer_next(codebook, cast.ann, "A")
    assert sample_counts(codebook) == (2, 0, 1)


def test_a_skipped_unit_stays_in_the_sample_as_unresolved(codebook, cast):
    queue.skip(codebook, cast.ann, take_next(codebook, cast.ann).item_id)
    answer_next(codebook, cast.ann, "A")
    assert sample_counts(codebook) == (2, 1, 0)


def test_a_later_import_keeps_the_sample_and_is_served_until_it_catches_up(project, codebook, cast):
    for _ in range(40):
        answer_next(codebook, cast.ann, "A")
    before = sample.weights(codebook)
    load(project, plain_units(100, "later"))
    assert sample.weights(codebook) == before
    behind = Item.objects.filter(unit__key__startswith="later", random_key__lt=1 / max(before.values()))
    behind = set(behind.values_list("pk", flat=True))
    assert {answer_next(codebook, cast.ann, "A").item_id for _ in behind} == behind != set()
    assert len(set(sample.weights(codebook).values())) == 1


def test_a_fully_labelled_import_is_a_census(project, codebook):
    load(project, "text,labels\nx,A\ny,B")
    assert list(sample.weights(codebook_of(project)).values()) == [1, 1]
