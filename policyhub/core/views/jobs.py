from collections.abc import Iterable

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from policyhub.core.access import Member, project_view
from policyhub.core.jobs import presence
from policyhub.core.jobs.steering import cancel_as, retry_as
from policyhub.core.models import ACTIVE_STATES, Job, Project, Role


def current_jobs(project: Project, lock: str, failed_too: bool = True) -> list[Job]:
    """Those that wait or run; or else the last, if it failed."""
    jobs = project.jobs.filter(lock=lock).order_by("pk")
    if active := list(jobs.filter(state__in=ACTIVE_STATES)):
        return active
    last = jobs.order_by("finished_at").last() if failed_too else None
    return [last] if last and last.state == Job.State.FAILED else []


def jobs_context(jobs: Iterable[Job]) -> dict[str, object]:
    """What `core/job_list.html` needs, on whichever page it stands."""
    active = [job for job in jobs if job.is_active]
    waiting = [job for job in active if job.state == Job.State.QUEUED]
    no_worker = any(not presence.is_alive(job.queue) for job in waiting)
    others = Job.objects.filter(state=Job.State.RUNNING, queue__in={job.queue for job in waiting})
    ahead = others.exclude(pk__in=[job.pk for job in active]).first() if waiting else None
    return {"jobs": jobs, "busy": bool(active), "no_worker": no_worker, "ahead": ahead}


@project_view(Role.REVIEWER)
def job_list(request: HttpRequest, member: Member) -> HttpResponse:
    page = Paginator(member.project.jobs.order_by("-pk"), 25).get_page(request.GET.get("page"))
    return TemplateResponse(request, "core/jobs.html", {"page": page, **jobs_context(list(page))})


@project_view(Role.MANAGER)
@require_POST
def cancel(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    cancel_as(member, get_object_or_404(member.project.jobs, pk=job_id))
    return _back(request, member)


@project_view(Role.MANAGER)
@require_POST
def retry(request: HttpRequest, member: Member, job_id: int) -> HttpResponse:
    retry_as(member, get_object_or_404(member.project.jobs, pk=job_id))
    return _back(request, member)


def _back(request: HttpRequest, member: Member) -> HttpResponse:
    """To the page on which the job was shown."""
    page = request.POST.get("next", "")
    if page.startswith("/") and url_has_allowed_host_and_scheme(page, allowed_hosts=None):
        return HttpResponseRedirect(page)
    return redirect("jobs", member.project.name)
