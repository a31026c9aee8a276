import uuid

import pytest
from django.db import IntegrityError

from annotation.codebooks import editing
from annotation.coding import queue
from annotation.coding.models import Answer, Item
from tests.steps import choice, exported, load, plain_units, run_waiting_jobs, write_codebook


@pytest.fixture
def codebook(project, cast):
    load(project, plain_units(2))
    return write_codebook(project, cast.manager, "A\nB\nC > c")


@pytest.fixture
def post(client, codebook, cast):
    client.force_login(cast.ann)
    address = f"/api/projects/health/codebooks/{codebook.pk}/"
    item = client.post(address + "next/").json()["unit"]["item"]
    usual = {"item": item, "labels": choice(codebook, "A"), "revision": 1, "seconds": 2.5}
    return lambda **body: client.post(
        address + "answers/", usual | {"key": str(uuid.uuid4())} | body, "application/json"
    )


def test_a_submit_sent_twice_stores_one_answer_and_gets_the_same_next_unit(post, cast):
    key = str(uuid.uuid4())
    assert post(key=key).json() == post(key=key).json()
    answer = Answer.objects.get()
    assert (answer.annotator, answer.seconds, answer.reason, answer.round) == (cast.ann, 2.5, "sample", 1)


def test_the_database_itself_refuses_a_doubled_submit(post):
    post()
    copy = Answer.objects.get()
    copy.pk = None
    with pytest.raises(IntegrityError):
        copy.save()


def test_a_change_is_a_new_row_and_the_new_final_answer(post, project, codebook):
    post()
    post(labels=choice(codebook))
    assert [a.labels for a in Answer.objects.order_by("pk")] == [choice(codebook, "A"), choice(codebook)]
    assert sorted(exported(project, "labels")) == ["", "(none)"]


def test_answers_against_the_rules_are_refused(post, codebook):
    [key] = choice(codebook)
    for labels in choice(codebook, "A", "B"), choice(codebook, "C"), {key: [10**30]}, {"0": []}, {}, [1]:
        assert post(labels=labels).status_code == 400
    assert post(revision=2).status_code == post(item=10**30).status_code == post(key="x").status_code == 400
    assert not Answer.objects.exists()


def test_a_unit_that_was_not_served_cannot_be_answered(post, codebook, cast):
    reply = post(item=queue.take_next(codebook, cast.bo).item_id)
    assert (reply.status_code, reply.json()) == (400, {"detail": "This unit was not served to you."})


def test_an_answer_given_while_the_codebook_changed_is_kept_under_its_own_revision(post, codebook, cast):
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("A", "a")])
    run_waiting_jobs()
    assert post().json()["revision"] == 2
    answer = Answer.objects.get()
    assert (answer.revision, answer.item.state, answer.item.vacancies) == (1, "final", 1)


def test_an_annotator_is_not_shown_the_tables_own_columns(client, project, cast):
    load(project, "text,date,编码员2\nx,2020,A")
    codebook = write_codebook(project, cast.manager)
    client.force_login(cast.ann)
    reply = client.post(f"/api/projects/health/codebooks/{codebook.pk}/next/")
    assert reply.json()["unit"]["metadata"] == {"date": "2020"}


def test_an_empty_queue_says_why(post, client, codebook, cast):
    other = queue.take_next(codebook, cast.bo)
    assert post().json()["why"] == "with-others"
    queue.skip(codebook, cast.bo, other.item_id)
    address = f"/api/projects/health/codebooks/{codebook.pk}/"
    client.post(address + "next/")
    assert (
        client.post(address + "skip/", {"item": other.item_id}, "application/json").json()["why"] == "skipped"
    )
    assert post(item=other.item_id).json()["why"] == "done"
    assert set(Item.objects.values_list("state", flat=True)) == {"final"}
