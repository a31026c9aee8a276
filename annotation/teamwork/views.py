"""The manager's pages for the plan of work, rounds and check units."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from annotation.coding import checks, plan, rounds
from annotation.coding.models import Assignment, Item, Queue, Reason, Round
from annotation.curation.forms import DocumentSearchForm
from annotation.teamwork import drawing, results
from annotation.teamwork.forms import (
    CalibrationForm,
    ChecksForm,
    PeopleForm,
    PlanForm,
    ReadingForm,
    SampleForm,
    as_ranges,
)
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.forms import changes_in, refusals_shown_in
from policyhub.core.models import Role


class Kind(NamedTuple):
    form: type[PeopleForm]
    start: Callable[..., Round]
    purpose: Any


KINDS = {
    Reason.READING: Kind(
        ReadingForm,
        drawing.assign_reading,
        gettext_lazy("Give people whole documents. Their units come one after another, with no suggestions."),
    ),
    Reason.CALIBRATION: Kind(
        CalibrationForm,
        drawing.calibrate,
        gettext_lazy("Everyone labels the same units, drawn by chance. Then talk through the differences."),
    ),
    Reason.RELABEL: Kind(
        SampleForm,
        drawing.relabel,
        gettext_lazy(
            "Someone else labels a sample of the labelled units, blind. A difference is a conflict."
        ),
    ),
    Reason.REPEAT: Kind(
        SampleForm,
        drawing.repeat,
        gettext_lazy("People label a sample of their own units again, blind. No final answer changes."),
    ),
}


@project_view(Role.MANAGER)
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    if (codebook := codebook_in_view(request, member.project)) is None:
        return TemplateResponse(request, "codebooks/show.html")
    queue = Queue.objects.get(pk=codebook.pk)
    plan_form = PlanForm(request.POST if "plan" in request.POST else None, initial=vars(queue))
    checks_form = ChecksForm(request.POST if "checks" in request.POST else None, initial=vars(queue))
    if plan_form.is_valid():
        rounds.change_plan(codebook, **plan_form.cleaned_data)
        member.log(Action.PLAN, codebook.name, *changes_in(plan_form))
        messages.success(request, _("The plan is saved."))
        return redirect(request.get_full_path())
    if checks_form.is_valid():
        with refusals_shown_in(checks_form):
            if size := checks_form.cleaned_data["size"]:
                messages.success(request, _("Check units added: %d.") % drawing.draw_checks(codebook, size))
            Queue.objects.filter(pk=queue.pk).update(check_every=checks_form.cleaned_data["check_every"])
            member.log(Action.PLAN, codebook.name, *changes_in(checks_form))
            return redirect(request.get_full_path())
    if "clear_checks" in request.POST:
        Item.objects.filter(codebook=codebook, is_check=True).update(is_check=False)
        member.log(Action.PLAN, codebook.name, _("No check units"))
        return redirect(request.get_full_path())

    assignments = results.counted(Assignment.objects.filter(round__codebook=codebook))
    progress = {row["round"]: row for row in assignments.values("round").annotate(**results.DONE)}
    context = {
        "plan_form": plan_form,
        "checks_form": checks_form,
        "checks": checks.candidates(codebook).filter(is_check=True).count(),
        "labellers": plan.labellers(codebook).count(),
        "queue": queue,
        "kinds": [(f"new-{kind}-round", kind.label, about.purpose) for kind, about in KINDS.items()],
        "rounds": [(each, progress.get(each.pk)) for each in codebook.rounds.order_by("-number")],
    }
    return TemplateResponse(request, "teamwork/rounds.html", context)


@project_view(Role.MANAGER)
def new_round(request: HttpRequest, member: Member, kind: Reason) -> HttpResponse:
    if (codebook := codebook_in_view(request, member.project)) is None:
        return TemplateResponse(request, "codebooks/show.html")
    initial: dict[str, Any] = {"readers": codebook.queue.per_unit}
    if "from_list" in request.POST:
        initial["documents"] = _ticked_documents(request, codebook)
        if not initial["documents"]:
            messages.error(request, _("Tick some documents first, or choose all that match."))
            return redirect(reverse("documents", args=[member.project.name], query=request.GET))
    form = KINDS[kind].form(codebook, request.POST if "start" in request.POST else None, **initial)
    if form.is_valid():
        with refusals_shown_in(form):
            return _show(member, KINDS[kind].start(codebook, member.user, **form.cleaned_data))
    context = {"form": form, "heading": kind.label, "purpose": KINDS[kind].purpose}
    return TemplateResponse(request, "teamwork/new_round.html", context)


def _ticked_documents(request: HttpRequest, codebook: Codebook) -> str:
    """From the list of documents, whose search is in the address."""
    search = DocumentSearchForm(codebook.project, request.GET)
    if "all_found" in request.POST and search.is_valid():
        documents = search.documents()
    else:
        ticked = [pk[:18] for pk in request.POST.getlist("documents") if pk.isdecimal()]
        documents = codebook.project.documents.visible().filter(pk__in=ticked)
    return as_ranges(documents.order_by("number").values_list("number", flat=True))


@project_view(Role.MANAGER)
def one_round(request: HttpRequest, member: Member, round_id: int) -> HttpResponse:
    shown = get_object_or_404(Round, codebook__project=member.project, pk=round_id)
    people = results.counted(shown.assignments.all()).values(name=F("annotator__username"))
    found = results.findings(shown)
    page = Paginator(found.differing, 50).get_page(request.GET.get("page"))
    context = {
        "round": shown,
        "purpose": KINDS[Reason(shown.kind)].purpose,
        "people": people.annotate(**results.DONE).order_by("name"),
        "is_open": results.counted(shown.assignments.filter(done=False)).exists(),
        "figures": found.against_earlier,
        "page": page,
        "items": Item.objects.filter(pk__in=list(page)).select_related("unit").order_by("pk"),
    }
    return TemplateResponse(request, "teamwork/round.html", context)


@project_view(Role.MANAGER)
@require_POST
def close_round(request: HttpRequest, member: Member, round_id: int) -> HttpResponse:
    closed = get_object_or_404(Round, codebook__project=member.project, pk=round_id)
    rounds.close_round(closed)
    member.log(Action.ROUND_CLOSING, closed.codebook.name, closed.number)
    return _show(member, closed)


def _show(member: Member, shown: Round) -> HttpResponse:
    return redirect(
        reverse("round", args=[member.project.name, shown.pk], query={"codebook": shown.codebook_id})
    )
