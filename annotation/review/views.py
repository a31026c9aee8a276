"""What reviewers see: every unit with its final answer."""

from array import array
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.codebooks.lookup import codebook_in_view
from annotation.coding import queue
from annotation.coding.items import count_states
from annotation.coding.models import COUNTED_STATES, Item
from annotation.corpus.models import EXCLUDED, Edit, Unit
from annotation.review.labels import labelling_of
from annotation.review.searching import UnitSearchForm, excerpt
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.database import plain_rows
from policyhub.core.models import Role

PAGE_SIZE = 50


@project_view(Role.REVIEWER)
def unit_list(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    form = UnitSearchForm(member.project, codebook, request.GET)
    context: dict[str, Any] = {
        "form": form,
        "sent": codebook and codebook.queue.sendings and queue.waiting_from_searches(codebook).count(),
    }
    if form.is_valid():
        state = form.cleaned_data["state"]
        counts, unit_ids = _found(form, state)
        paginator = Paginator(unit_ids, PAGE_SIZE)
        paginator.count = counts.get(state, 0)
        page = paginator.get_page(request.GET.get("page"))
        units = list(Unit.objects.filter(pk__in=list(page)).select_related("document").in_order())
        labelling, terms = labelling_of(codebook, [unit.pk for unit in units]), form.terms
        names = {"": _("All"), **dict(form.fields["state"].choices)}  # type: ignore[attr-defined]
        context |= {
            "page": page,
            "rows": [
                (unit, excerpt(unit.text, terms), *labelling.get(unit.pk, (None, []))) for unit in units
            ],
            "tabs": [(value, name, counts[value]) for value, name in names.items() if value in counts],
            "state": state,
        }
    return TemplateResponse(request, "review/units.html", context)


def _found(form: UnitSearchForm, state: str) -> tuple[dict[str, int], Any]:
    """The units found in each state, where "" is all that count; and the ids of those in this one."""
    unit_ids: Any = form.units().in_order().values_list("pk", flat=True)
    counts = dict.fromkeys(map(str, COUNTED_STATES) if form.codebook else (), 0)
    if form.codebook is None:
        counts[""] = form.units("").count()
    elif form.narrows:  # a search reads every text, so it is done once
        own = Item.objects.filter(unit=OuterRef("pk"), codebook=form.codebook, draw__ready=True).values(
            "state"
        )
        found = array("q")
        for pk, its_state in plain_rows(form.units("").in_order().values_list("pk", Subquery(own))):
            if its_state in counts:
                counts[its_state] += 1
                if state in ("", its_state):
                    found.append(pk)
        counts[""], unit_ids = sum(counts.values()), unit_ids if state == EXCLUDED else found
    else:
        counts = count_states(form.codebook)
        counts[""] = counts.pop("total")
    exclusions = Edit.objects.filter(kind=Edit.Kind.EXCLUDE, document__project=form.project)
    if exclusions.exists() and (excluded := form.units(EXCLUDED).count()):
        counts[EXCLUDED] = excluded
    return counts, unit_ids


@project_view(Role.MANAGER)
@require_POST
def send_to_queue(request: HttpRequest, member: Member) -> HttpResponse:
    """The search is in the address."""
    if (codebook := codebook_in_view(request, member.project)) is None:
        raise Http404
    form = UnitSearchForm(member.project, codebook, request.GET)
    if "take_back" in request.POST:
        queue.take_back_searches(codebook)
        messages.success(request, said := _("The queue is back in its usual order."))
        member.log(Action.QUEUE, codebook.name, said)
    elif form.is_valid():
        if sent := queue.send(codebook, form.units()):
            messages.success(request, said := _("Units that now come first in the queue: %d.") % sent)
            member.log(Action.QUEUE, codebook.name, said)
        else:
            messages.warning(request, _("None of these units needs an answer, so nothing was sent."))
    return redirect(reverse("units", args=[member.project.name], query=request.GET))
