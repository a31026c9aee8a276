import re
import threading
import uuid
from collections import Counter

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.coding import queue
from annotation.coding.api import owner_of
from annotation.coding.models import Answer, Item, Lease, Rank
from annotation.teamwork import drawing
from policyhub.core import accounts
from policyhub.core.access import enter
from policyhub.core.models import Membership, Role, User
from tests.steps import answer_next, choice, load, plain_units, sqlite_only, submit, take_next, write_codebook


@pytest.fixture
def codebook(project, cast):
    load(project, plain_units(12))
    return write_codebook(project, cast.manager)


def taken(codebook, user):
    lease = take_next(codebook, user)
    return lease and lease.item_id


def test_a_reload_gets_the_same_unit_and_a_colleague_another(codebook, cast):
    assert taken(codebook, cast.ann) == taken(codebook, cast.ann) != taken(codebook, cast.bo)


def test_a_lapsed_lease_frees_the_unit_but_a_late_answer_is_kept(codebook, cast):
    item_id = taken(codebook, cast.ann)
    Lease.objects.update(expires_at=timezone.now())
    assert taken(codebook, cast.bo) == item_id
    assert taken(codebook, cast.ann) != item_id
    submit(codebook, cast.ann, item_id, choice(codebook, "A"))
    assert Answer.objects.get().item_id == item_id


def test_removing_a_member_frees_their_unit_and_keeps_their_answers(codebook, cast):
    answer_next(codebook, cast.ann, "A")
    item_id = taken(codebook, cast.ann)
    accounts.remove_member(enter(cast.manager, "health", Role.MANAGER), cast.ann.memberships.get())
    assert taken(codebook, cast.bo) == item_id
    assert Answer.objects.count() == 1


def test_a_skipped_unit_goes_to_someone_else_or_comes_back_when_asked(codebook, cast):
    first = taken(codebook, cast.ann)
    queue.skip(codebook, cast.ann, first)
    second = taken(codebook, cast.ann)
    queue.skip(codebook, cast.ann, second)
    assert taken(codebook, cast.bo) == first != second
    queue.restore_skipped(codebook, cast.ann)
    assert taken(codebook, cast.ann) == second
    assert not Answer.objects.exists()


def test_with_two_answers_wanted_a_unit_goes_to_two_people_and_never_twice_to_one(codebook, cast):
    Item.objects.update(answers_wanted=2, vacancies=2)
    first = answer_next(codebook, cast.ann, "A").item_id
    assert taken(codebook, cast.ann) != first
    assert taken(codebook, cast.bo) == first
    assert taken(codebook, cast.reviewer) != first
    answer_next(codebook, cast.bo, "A")
    assert Item.objects.get(pk=first).state == "final"


def test_a_ranking_is_served_in_order_with_one_blind_random_unit_in_five(codebook, cast):
    ranked = list(Item.objects.order_by("-random_key").values_list("pk", flat=True))
    queue.publish_ranking(codebook, [queue.Ranked(pk, choice(codebook, "B")) for pk in ranked])
    served = [answer_next(codebook, cast.ann, "A").item_id for _ in range(10)]
    assert served == [*ranked[:4], ranked[-1], *ranked[4:8], ranked[-2]]
    recorded = list(Answer.objects.order_by("pk").values_list("reason", "suggested"))
    assert recorded == ([("ranking", choice(codebook, "B"))] * 4 + [("sample", None)]) * 2
    assert set(Rank.objects.values_list("item", flat=True)) == set(ranked[8:])


def test_units_outside_the_ranking_are_served_too(project, codebook, cast):
    queue.publish_ranking(codebook, [queue.Ranked(Item.objects.first().pk, {})])
    load(project, plain_units(3, "later"))
    assert len({answer_next(codebook, cast.ann, "A").item_id for _ in range(15)}) == 15
    assert take_next(codebook, cast.ann) is None


def save_and_next(client, codebook, reply):
    address = f"/api/projects/health/codebooks/{codebook.pk}/"
    if reply is None:
        client.page = {"owner": owner_of(User.objects.get(pk=client.session["_auth_user_id"]))}
        return client.post(address + "next/", client.page, "application/json")
    answer = {"item": reply.json()["hand"][0]["item"], "labels": choice(codebook, "A"), "revision": 1}
    body = client.page | answer | {"key": str(uuid.uuid4())}
    return client.post(address + "answers/", body, "application/json")


@sqlite_only
def test_a_save_neither_scans_nor_sorts_the_corpus(client, codebook, cast):
    queue.publish_ranking(
        codebook, [queue.Ranked(pk, {}) for pk in Item.objects.values_list("pk", flat=True)]
    )
    client.force_login(cast.ann)
    reply = save_and_next(client, codebook, None)
    with CaptureQueriesContext(connection) as queries:
        for _ in range(5):
            reply = save_and_next(client, codebook, reply)
    selects = [query["sql"] for query in queries if re.match("SELECT .* FROM", query["sql"])]
    plans = {sql: str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall()) for sql in selects}
    assert [plan for plan in plans.values() if "SCAN" in plan] == []
    for index in "item_free", "rank_order":
        ordered = [plan for plan in plans.values() if index in plan]
        assert ordered and not any("TEMP B-TREE" in plan for plan in ordered)


@sqlite_only
def test_a_save_in_reading_order_looks_up_its_assignments_by_item(client, codebook, cast):
    drawing.assign_reading(codebook, cast.manager, [cast.ann], None, 1, False)
    client.force_login(cast.ann)
    reply = save_and_next(client, codebook, None)
    with CaptureQueriesContext(connection) as queries:
        save_and_next(client, codebook, reply)
    asked = [query["sql"] for query in queries if re.match("SELECT .*coding_assignment", query["sql"])]
    plans = [str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall()) for sql in asked]
    assert sum("INDEX to_do" in plan for plan in plans) == 2  # whether there is any, and the first


@pytest.mark.django_db(transaction=True)
def test_eight_annotators_during_an_import_lose_nothing_and_share_no_unit(project, cast):
    load(project, plain_units(200))
    codebook = write_codebook(project, cast.manager)
    statuses = []

    def annotate(user):
        client = Client(raise_request_exception=False)
        client.force_login(user)
        reply = None
        for _ in range(16):
            reply = save_and_next(client, codebook, reply)
            statuses.append(reply.status_code)
        connection.close()

    users = [User.objects.create_user(f"annotator{n}") for n in range(8)]
    Membership.objects.bulk_create(Membership(project=project, user=u, role=Role.ANNOTATOR) for u in users)
    threads = [threading.Thread(target=annotate, args=[user]) for user in users]
    for thread in threads:
        thread.start()
    load(project, plain_units(3000, "later"))
    for thread in threads:
        thread.join()
    assert Counter(statuses) == {200: 128}
    assert Answer.objects.count() == Answer.objects.values("item").distinct().count() == 120
