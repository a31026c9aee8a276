import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.coding import answers
from annotation.coding.models import Answer, Item, Lease, Queue, Reason
from annotation.review.decisions import decide
from annotation.teamwork.progress import Diary, standing
from policyhub.core.models import Membership
from tests.steps import answer_next, choice, load, plain_units, records, submit, write_codebook

PAGE = "/projects/health/progress/"


@pytest.fixture
def codebook(project, cast):
    load(project, plain_units(100))
    return write_codebook(project, cast.manager)


def answer(codebook, user, key, *names, reason=Reason.SAMPLE):
    """Further names are changes."""
    item = Item.objects.get(unit__key=key)
    Lease.objects.create(item=item, annotator=user, expires_at=timezone.now(), reason=reason)
    for name in names:
        submit(codebook, user, item.pk, choice(codebook, name))
    return item


def test_units_are_counted_once_and_answers_by_the_plan(cast, codebook):
    Queue.objects.update(double_percent=50)
    Item.objects.filter(unit__key="u0").update(answers_wanted=2)
    item = answer(codebook, cast.ann, "u0", "A")
    answers.flag(codebook, cast.ann, item=item.pk, comment="?", key=uuid.uuid4())
    for user, key, name in (
        (cast.ann, "u1", "A"),
        (cast.bo, "u1", "B"),
        (cast.ann, "u2", "A"),
        (cast.bo, "u3", "A"),
    ):
        answer(codebook, user, key, name)
    assert standing(codebook) == (100, 2, 1, 1, 96, 0, 1, 1 + 144)
    Queue.objects.update(per_unit=3)
    assert standing(codebook).answers_needed == 1 + 288


def test_time_left_needs_enough_work_and_passes_over_breaks_and_imports(project, cast, codebook):
    load(project, "id,coder,labels\n" + "".join(f"u{n},x,A\n" for n in range(50)))
    for _unit in range(19):
        answer_next(codebook, cast.ann, "A")
    own = Answer.objects.filter(annotator=cast.ann)
    own.update(seconds=30, created_at=timezone.now() - timedelta(days=3))
    assert Diary(codebook).time_left(30) == (None, None, None, None)
    answer_next(codebook, cast.ann, "A")
    own.filter(seconds=None).update(seconds=7200)
    diary = Diary(codebook)
    assert diary.time_left(30) == (36, 0.3, 5, timezone.localdate() + timedelta(days=6))
    assert diary.by_person()[cast.ann.pk].pace == 30
    assert [(day.work.answers, day.work.imported, day.people) for day in diary.days()] == [
        (51, 50, 2),
        (19, 0, 1),
    ]


def test_each_annotator_is_judged_by_first_answers(client, project, cast, codebook):
    answer(codebook, cast.ann, "u0", "A")
    answer(codebook, cast.bo, "u0", "A")
    answer(codebook, cast.ann, "u1", "A", "B")
    answer(codebook, cast.bo, "u1", "B")
    answer(codebook, cast.reviewer, "u2", "C")
    for key in "u1", "u2":
        decide(Item.objects.get(unit__key=key), cast.reviewer, choice(codebook, "B"), codebook.revision)
    answer(codebook, cast.ann, "u2", "B", reason=Reason.CHECK)
    answer(codebook, cast.bo, "u2", "A", "B", reason=Reason.CHECK)
    load(project, "id,coder,labels\nu9,=x,A")
    Membership.objects.get(user=cast.bo).delete()

    client.force_login(cast.manager)
    rows = records(b"".join(client.get(PAGE, {"download": "csv"}).streaming_content))
    columns = [
        f"{kind}_{part}" for kind in ("others", "reviewers", "checks") for part in ("units", "identical")
    ]
    assert [[row[name] for name in ("coder", "status", "units", *columns)] for row in rows] == [
        ["ann", "member", "3", "2", "0.5", "1", "0.0", "1", "1.0"],
        ["bo", "removed", "3", "2", "0.5", "1", "1.0", "1", "0.0"],
        ["'=x", "imported", "1", "0", "", "0", "", "0", ""],
        ["reviewer", "member", "1", "0", "", "0", "", "0", ""],
    ]
    assert "Too little to tell a date" in client.get(PAGE).text


@pytest.mark.parametrize("table", ["progress", "annotators", "days"])
@pytest.mark.parametrize(("format", "start"), [("csv", b"\xef\xbb\xbf"), ("xlsx", b"PK"), ("jsonl", b'{"')])
def test_each_table_is_exported(client, cast, codebook, table, format, start):
    answer_next(codebook, cast.ann, "A")
    client.force_login(cast.manager)
    assert b"".join(client.get(PAGE, {"table": table, "download": format}).streaming_content).startswith(
        start
    )


def test_an_empty_project_says_what_is_missing(client, cast):
    client.force_login(cast.manager)
    assert "once there are units and a codebook" in client.get(PAGE).text
