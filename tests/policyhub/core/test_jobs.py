import shutil
from datetime import timedelta

import pytest
from django.conf import settings
from django.utils import timezone

from analytics.jobs import report_lock
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle, presence, run
from policyhub.core.jobs.worker import app
from policyhub.core.models import Job
from tests import tasks
from tests.steps import write_codebook


def enqueue(project, task=tasks.echo, lock="one", **arguments):
    return lifecycle.enqueue(task, project, title="A job", lock=lock, **arguments)


def make_stale():
    Job.objects.update(heartbeat_at=timezone.now() - lifecycle.STALE_AFTER - timedelta(seconds=1))


def test_equal_waiting_jobs_fold_and_one_lock_runs_one_at_a_time(project):
    first = enqueue(project, word="a")
    assert enqueue(project, word="a") == first
    claimed = lifecycle.claim(first.pk)
    second = enqueue(project, word="a")
    assert lifecycle.claim(first.pk) is lifecycle.claim(second.pk) is None
    run.execute(claimed)
    assert run.run_here(second) == "a"


def test_a_running_job_stops_when_cancelled_and_can_be_tried_again(project):
    job = lifecycle.claim(enqueue(project, word="a").pk)
    lifecycle.cancel(job)
    run.execute(job)
    job.refresh_from_db()
    assert job.state == "cancelled"
    lifecycle.retry(job)
    job.refresh_from_db()
    assert run.run_here(job) == "a"


def test_a_dead_workers_job_is_sent_again_a_few_times_and_its_ghost_is_ignored(project):
    job = enqueue(project, word="a")
    states = []
    for _ in range(lifecycle.MAX_ATTEMPTS):
        ghost = lifecycle.claim(job.pk)
        make_stale()
        lifecycle.recover()
        run.execute(ghost)
        states.append(Job.objects.get().state)
    assert states == ["queued", "queued", "failed"]


def test_a_lost_message_is_sent_again_and_a_damaged_one_is_passed_over(
    project, django_capture_on_commit_callbacks
):
    job = enqueue(project, word="a", send=False)
    (settings.HOME / "broker" / "0_empty.default.msg").touch()
    make_stale()
    with django_capture_on_commit_callbacks(execute=True):
        lifecycle.recover()
    with app.connection_for_read() as broker:
        assert broker.default_channel.basic_get("default", no_ack=True) is None
        assert broker.default_channel.basic_get("default", no_ack=True).payload[0] == [job.pk]


def test_a_killed_commands_job_is_not_run_later(project):
    lifecycle.claim(enqueue(project, word="a").pk, last_attempt=True)
    make_stale()
    lifecycle.recover()
    assert Job.objects.get().state == "failed"


def test_a_refusal_is_the_jobs_message(project):
    with pytest.raises(Refusal, match=r"^Row 3 is bad$"):
        run.run_here(enqueue(project, tasks.refuse))
    assert Job.objects.get().log == ""


def test_the_page_says_when_no_worker_is_alive(client, project, cast):
    enqueue(project, word="a")
    client.force_login(cast.manager)
    shutil.rmtree(settings.HOME / "alive", ignore_errors=True)
    assert "No worker is running" in client.get("/projects/health/jobs/").text
    presence.mark_alive("default")
    assert "No worker is running" not in client.get("/projects/health/jobs/").text


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_waiting_job_says_what_it_waits_for_but_names_no_other_projects(client, project, cast, is_ours):
    presence.mark_alive("default")
    long = lifecycle.enqueue(tasks.refuse, project if is_ours else cast.other, title="Long work", lock="long")
    lifecycle.claim(long.pk)
    lifecycle.enqueue(
        tasks.refuse, project, title="Short work", lock=report_lock(write_codebook(project, cast.manager))
    )
    client.force_login(cast.manager)
    page = client.get("/projects/health/report/saved/").text
    assert "The worker is busy" in page and ("Long work" in page) == is_ours
