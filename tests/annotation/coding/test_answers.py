import uuid

import pytest
from django.db import IntegrityError

from annotation.codebooks import editing
from annotation.coding.models import Answer
from tests.annotation.coding.calls import Page
from tests.steps import choice, exported, load, plain_units, run_waiting_jobs, take_next, write_codebook


@pytest.fixture
def codebook(project, cast):
    load(project, plain_units(4))
    return write_codebook(project, cast.manager, "A\nB\nC > c")


@pytest.fixture
def post(codebook, cast):
    page = Page(codebook, cast.ann)
    item = page.hand()[0]["item"]
    usual = {"item": item, "labels": choice(codebook, "A"), "revision": 1, "seconds": 2.5}
    return lambda **body: page.post("answers", **usual | {"key": str(uuid.uuid4())} | body)


def test_a_submit_sent_twice_stores_one_answer_and_gets_the_same_hand(post, cast):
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
    assert sorted(exported(project, "labels")) == ["", "", "", "(none)"]


def test_answers_against_the_rules_are_refused(post, codebook):
    [key] = choice(codebook)
    for labels in choice(codebook, "A", "B"), choice(codebook, "C"), {key: [10**30]}, {"0": []}, {}, [1]:
        assert post(labels=labels).status_code == 400
    assert post(revision=2).status_code == post(item=10**30).status_code == post(key="x").status_code == 400
    assert not Answer.objects.exists()


def test_a_unit_that_was_not_served_cannot_be_answered(post, codebook, cast):
    reply = post(item=take_next(codebook, cast.bo).item_id)
    assert (reply.status_code, reply.json()["detail"]) == (400, "This unit was not served to you.")


def test_an_answer_given_while_the_codebook_changed_is_kept_under_its_own_revision(post, codebook, cast):
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("A", "a")])
    run_waiting_jobs()
    assert post().json()["revision"] == 2
    answer = Answer.objects.get()
    assert (answer.revision, answer.item.state, answer.item.vacancies) == (1, "final", 1)
