"""Requests that arrive together. These tell most on PostgreSQL, which runs them side by side."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection

from annotation.coding.models import Answer, Decision, Item
from annotation.review import conflicts
from annotation.review.decisions import decide
from annotation.review.models import Claim
from tests.steps import choice, load, plain_units, submit, take_next, write_codebook

pytestmark = pytest.mark.django_db(transaction=True)


def together(*steps):
    start = threading.Barrier(len(steps))

    def run(step):
        start.wait()
        try:
            return step()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(steps)) as pool:
        return list(pool.map(run, steps))


def test_a_unit_is_saved_twice_and_decided_at_once(project, cast):
    load(project, plain_units(8))
    codebook = write_codebook(project, cast.manager)
    for _ in range(8):
        item = Item.objects.get(pk=take_next(codebook, cast.ann).item_id)
        save = partial(submit, codebook, cast.ann, item.pk, choice(codebook, "A"))
        together(save, save, partial(decide, item, cast.reviewer, choice(codebook, "B"), 1))
    assert (Answer.objects.count(), Decision.objects.count()) == (8, 8)


def test_two_people_who_ask_at_once_get_different_units(project, cast):
    codebook = write_codebook(project, cast.manager)
    load(project, plain_units(4))
    load(project, "id,coder,labels\nu0,x,A\nu0,y,B\nu1,x,A\nu1,y,B")
    leases = together(*(partial(take_next, codebook, person) for person in (cast.ann, cast.bo)))
    assert leases[0].item_id != leases[1].item_id
    for _ in range(5):
        Claim.objects.all().delete()
        first, second = together(
            *(partial(conflicts.take_next, codebook, p) for p in (cast.reviewer, cast.manager))
        )
        assert first != second
