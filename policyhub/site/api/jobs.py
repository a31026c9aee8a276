"""Long work. An operation that starts some replies with 202 and its job."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers

from policyhub.core import models
from policyhub.core.errors import Refusal
from policyhub.core.jobs import presence
from policyhub.core.jobs.steering import cancel_as, retry_as
from policyhub.core.models import Role
from policyhub.site.api.frame import Call, Paged, Shape, operation, page_of


class Job(Shape):
    id = serializers.IntegerField()
    title = serializers.CharField()
    state = serializers.ChoiceField(models.Job.State.values)
    is_active = serializers.BooleanField(help_text="Ask again until this is false.")
    progress = serializers.SerializerMethodField(help_text="0 to 1.")
    message = serializers.CharField(allow_blank=True, help_text="The current step, the result or the error.")
    has_no_worker = serializers.SerializerMethodField(help_text="It waits, and no worker is running.")
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)

    def get_progress(self, job: models.Job) -> float:
        return 1.0 if job.state == models.Job.State.DONE else job.progress

    def get_has_no_worker(self, job: models.Job) -> bool:
        return job.state == models.Job.State.QUEUED and not presence.is_alive(job.queue)


def _job(call: Call, job_id: int) -> models.Job:
    return get_object_or_404(call.project.jobs, pk=job_id)


@operation(Role.REVIEWER, query=Paged, reply=page_of(Job))
def list_jobs(call: Call) -> Any:
    """List jobs

    The newest first."""
    return call.page(call.project.jobs.defer("arguments", "log"), order="-pk")


@operation(Role.REVIEWER, reply=Job)
def get_job(call: Call, job_id: int) -> Any:
    """Get a job"""
    return _job(call, job_id)


@operation(Role.MANAGER, reply=Job)
def cancel_job(call: Call, job_id: int) -> Any:
    """Cancel a job

    One that is running stops at its next step. One that has ended stays as it is."""
    cancel_as(call.member, _job(call, job_id))
    return _job(call, job_id)


@operation(Role.MANAGER, reply=Job)
def retry_job(call: Call, job_id: int) -> Any:
    """Try a failed or cancelled job again"""
    if not (job := _job(call, job_id)).can_retry:
        raise Refusal(_("Only a job that failed or was cancelled on this server can be tried again."))
    retry_as(call.member, job)
    return _job(call, job_id)
