"""What a manager does to a job, from a page or the API."""

from policyhub.core.access import Member
from policyhub.core.audit import Action
from policyhub.core.jobs import lifecycle
from policyhub.core.models import Job


def cancel_as(member: Member, job: Job) -> None:
    if job.is_active:
        lifecycle.cancel(job)
        member.log(Action.CANCELLING, job.title)


def retry_as(member: Member, job: Job) -> None:
    if job.can_retry:
        lifecycle.retry(job)
        member.log(Action.RETRY, job.title)
