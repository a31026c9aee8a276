from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from policyhub.core.models import Job
from policyhub.core.prepared import deleting, prepared, updating


def jobs(project, ids, since, is_done):
    rows = Job.objects.filter(project=project, pk__in=ids, heartbeat_at__gt=since).order_by("pk")
    return rows.filter(state="done") if is_done else rows


def test_it_gives_what_the_query_gives_and_is_built_once_for_each_shape(project, cast):
    now, built = timezone.now(), []
    ids = [
        Job.objects.create(
            project=[project, cast.other][n % 2],
            state=["done", "queued"][n % 3 == 0],
            arguments={"n": n},
            heartbeat_at=now + timedelta(seconds=n),
        ).pk
        for n in range(8)
    ]
    compiled = prepared(lambda *given: built.append(given) or jobs(*given))
    cases = [
        (owner, some, now + timedelta(seconds=n), is_done)
        for owner in (project, cast.other)
        for some in ([], ids[:1], ids[2:3], ids[3:6], ids)
        for n in (-1, 3)
        for is_done in (True, False)
    ]
    found = [[(it.pk, it.arguments, it.heartbeat_at) for it in compiled(*case)] for case in cases]
    assert found == [list(jobs(*case).values_list("pk", "arguments", "heartbeat_at")) for case in cases]
    assert any(found) and sum(not isinstance(given[1], list) for given in built) == 4


def test_a_time_that_would_stand_still_is_refused(db):
    with pytest.raises(TypeError, match="takes the time"):
        prepared(lambda: Job.objects.filter(heartbeat_at__gt=timezone.now()))()


def test_so_is_an_argument_by_name_and_a_kind_of_row_that_it_cannot_give(db):
    with pytest.raises(TypeError, match="by position"):
        prepared(lambda pk: Job.objects.filter(pk=pk))(pk=1)
    for rows in Job.objects.values("pk"), Job.objects.select_related("project"):
        with pytest.raises(TypeError, match="plain models"):
            prepared(rows.all)()


def test_changes_reach_the_rows_of_each_call_alone(project):
    first, second, third = (
        Job.objects.create(project=project, attempt=1, heartbeat_at=timezone.now()).pk for _ in range(3)
    )
    add = prepared(lambda pk, more: updating(Job.objects.filter(pk=pk), attempt=F("attempt") + more))
    remove = prepared(lambda pk: deleting(Job.objects.filter(pk=pk)))
    add(first, 2), add(second, 5), remove(third), add(first, 1)
    assert dict(Job.objects.values_list("pk", "attempt")) == {first: 4, second: 6}
