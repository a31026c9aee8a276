"""The home page and a project's overview, which draw on every layer."""

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views import defaults
from django.views.decorators.http import require_POST

from annotation.codebooks.lookup import codebook_in_view, units_of
from annotation.coding import own_work
from annotation.coding.models import Flag
from policyhub.core import api
from policyhub.core.access import Member, administrator, project_view, projects_of, signed_in
from policyhub.core.forms import ProjectForm
from policyhub.core.models import ACTIVE_STATES, Role
from policyhub.core.views.jobs import jobs_context
from policyhub.site.next_steps import Labelling, before_labelling
from policyhub.site.sample import make_sample_project

FLAGS_SHOWN = 10


def home(request: HttpRequest) -> HttpResponse:
    return render(request, "site/home.html", {"projects": projects_of(signed_in(request)).order_by("-pk")})


def server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        return api.problem(500, _("Something went wrong on the server. Its log has the cause."))
    return defaults.server_error(request)


def new_project(request: HttpRequest) -> HttpResponse:
    user = administrator(request)
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        return redirect("project", form.save_as(user).name)
    return render(request, "site/new_project.html", {"form": form})


@require_POST
def sample_project(request: HttpRequest) -> HttpResponse:
    return redirect("project", make_sample_project(administrator(request)).name)


@project_view(Role.ANNOTATOR)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    project, codebook = member.project, codebook_in_view(request, member.project)
    context = jobs_context(list(project.jobs.filter(state__in=ACTIVE_STATES).order_by("pk")[:5]))
    context["units"] = units = units_of(project, codebook).count()
    context["last_job"] = project.jobs.exclude(state__in=ACTIVE_STATES).order_by("finished_at").last()
    steps = before_labelling(member, units, codebook)
    if codebook:
        labelling = Labelling(member, codebook)
        steps = steps or list(labelling.steps())
        to_do = own_work.assigned(member.user).filter(codebook__project=project, done=False)
        context |= {
            "labelling": labelling,
            "elsewhere": to_do.exclude(codebook=codebook)
            .values_list("codebook", "codebook__name")
            .annotate(Count("pk")),
            "own_flags": Flag.objects.filter(item__codebook=codebook, author=member.user)
            .select_related("item__unit", "reviewer")
            .order_by("-pk")[:FLAGS_SHOWN],
        }
    kept = {"codebook": request.GET["codebook"]} if request.GET.get("codebook") else {}
    context["steps"] = [
        (
            step,
            step.page and reverse(step.page, args=[project.name, *step.arguments], query=step.query | kept),
        )
        for step in steps
    ]
    return TemplateResponse(request, "site/overview.html", context)
