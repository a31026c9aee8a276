from collections import Counter
from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Count
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.exchange.options import METHODS
from annotation.harvest import handover, harvesting, limits
from annotation.harvest.addresses import readable
from annotation.harvest.forms import AddressesForm, ListingForm
from annotation.harvest.models import Address, Harvest, Result
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.models import Role
from policyhub.core.views.jobs import jobs_context

PAGE_SIZE = 50
HARVESTS_SHOWN = 10
TAGS = {
    Result.IMPORTED: "done",
    Result.FETCHED: "running",
    Result.UNREADABLE: "warn",
    Result.REFUSED: "warn",
    Result.FAILED: "failed",
}


@project_view(Role.MANAGER)
def harvest_list(request: HttpRequest, member: Member) -> HttpResponse:
    return _form_page(request, member, request.GET.get("from") == "addresses", {})


@project_view(Role.MANAGER)
def copy(request: HttpRequest, member: Member, harvest_id: int) -> HttpResponse:
    """The form for a new harvest, filled in from an earlier one."""
    harvest = get_object_or_404(member.project.harvests, pk=harvest_id)
    unused = {} if harvest.plan.pattern else {"first": None, "last": None}
    return _form_page(request, member, bool(harvest.plan.addresses), harvest.options | unused)


def _form_page(request: HttpRequest, member: Member, given: bool, initial: dict[str, Any]) -> HttpResponse:
    form = (AddressesForm if given else ListingForm)(request.POST or None, initial=initial)
    if form.is_valid():
        harvest = harvesting.start(member.project, member.user, form.plan())
        member.log(Action.HARVEST, harvest.title)
        return redirect("harvest", member.project.name, harvest.pk)
    harvests = member.project.harvests.select_related("job").defer("options").order_by("-pk")
    context = {
        "form": form,
        "given": given,
        "page": Paginator(harvests, HARVESTS_SHOWN).get_page(request.GET.get("page")),
        "limits": limits,
        "delay": settings.HARVEST_DELAY,
    }
    return TemplateResponse(request, "harvest/list.html", context)


@project_view(Role.MANAGER)
def one_harvest(request: HttpRequest, member: Member, harvest_id: int) -> HttpResponse:
    harvest = get_object_or_404(member.project.harvests.select_related("job"), pk=harvest_id)
    addresses = harvest.addresses.with_results()
    counts = Counter(dict(addresses.values_list("result").annotate(Count("pk"))))  # type: ignore[misc]
    result = request.GET.get("result", "")
    shown = harvest.addresses.having(Result(result)) if result in Result.values else addresses
    rows = shown.select_related("original").order_by(Coalesce("page", "pk"), "pk")  # attachments after pages
    page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))

    latest = handover.imports_of(harvest).select_related("job").order_by("pk").last()
    jobs = [job for job in (harvest.job, latest and latest.job) if job]
    context = {
        "harvest": harvest,
        "plan": harvest.plan,
        "listing": readable(harvest.plan.listing),
        "method": METHODS[harvest.plan.method],
        "page": page,
        "rows": [_row(address) for address in page],
        "result": result,
        "tabs": [
            ("", _("All"), counts.total()),
            *((each.value, each.label, counts[each]) for each in Result if counts[each] or each == result),
        ],
        "imported": counts[Result.IMPORTED],
        "troubles": sum(counts[each] for each in harvesting.TROUBLES),
        "stranded": handover.stranded(harvest).count(),
        "stopped_at_first_page": _stopped_at_first_page(harvest, counts),
        **jobs_context(jobs),
    }
    return TemplateResponse(request, "harvest/harvest.html", context)


def _row(address: Any) -> dict[str, Any]:
    result = Result(address.result)
    return {
        "address": address,
        "url": readable(address.url),
        "result": result.label,
        "tag": TAGS.get(result, ""),
        "cause": address.original.problem if result == Result.UNREADABLE else address.cause,
    }


def _stopped_at_first_page(harvest: Harvest, counts: Counter[str]) -> bool:
    pages = harvest.addresses.filter(kind=Address.Kind.LISTING)
    return harvest.plan.follow and counts[Result.LISTED] == 1 and pages.count() == 1


@project_view(Role.MANAGER)
@require_POST
def run(request: HttpRequest, member: Member, harvest_id: int) -> HttpResponse:
    harvest = get_object_or_404(member.project.harvests, pk=harvest_id)
    harvesting.request_run(harvest, fetch="import" not in request.POST)
    member.log(Action.HARVEST, harvest.title)
    return redirect("harvest", member.project.name, harvest.pk)
