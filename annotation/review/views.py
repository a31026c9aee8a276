"""What reviewers see: every unit with its final answer, and each unit's history."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.scheme import scheme_of
from annotation.coding import queue
from annotation.coding.finals import SHOWN
from annotation.coding.models import Item
from annotation.corpus import metadata
from annotation.corpus.description import shown_fields
from annotation.corpus.models import EXCLUDED, Unit
from annotation.review.decisions import decide
from annotation.review.forms import DecisionForm
from annotation.review.labels import final_choices, labelling_of, names_of
from annotation.review.searching import UnitSearchForm, excerpt
from policyhub.core.access import Member, project_view
from policyhub.core.forms import refusals_shown_in
from policyhub.core.models import Role

PAGE_SIZE = 50


@project_view(Role.REVIEWER)
def unit_list(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    form = UnitSearchForm(member.project, codebook, request.GET)
    context: dict[str, Any] = {
        "form": form,
        "sent": codebook and queue.waiting_from_searches(codebook).count(),
    }
    if form.is_valid():
        state, counts = form.cleaned_data["state"], _counts(form)
        paginator = Paginator(form.units().in_order().values_list("pk", flat=True), PAGE_SIZE)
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


def _counts(form: UnitSearchForm) -> dict[str, int]:
    """The units found, by state; "" is all that count."""
    if form.codebook is None:
        counts = {"": form.units("").count()}
    else:
        counts = dict.fromkeys((Item.State.OPEN, Item.State.DISPUTED, Item.State.FINAL), 0)
        items = Item.objects.of(form.codebook)
        if form.narrows:
            items = items.filter(unit__in=form.units("").values("pk"))
        counts.update(items.values_list("state").annotate(Count("pk")))
        counts[""] = sum(counts.values())
    if excluded := form.units(EXCLUDED).count():
        counts[EXCLUDED] = excluded
    return counts


@project_view(Role.MANAGER)
@require_POST
def send_to_queue(request: HttpRequest, member: Member) -> HttpResponse:
    """The search is in the address."""
    if (codebook := codebook_in_view(request, member.project)) is None:
        raise Http404
    form = UnitSearchForm(member.project, codebook, request.GET)
    if "take_back" in request.POST:
        queue.take_back_searches(codebook)
        messages.success(request, _("The queue is back in its usual order."))
    elif form.is_valid():
        if sent := queue.send(codebook, form.units()):
            messages.success(request, _("Units that now come first in the queue: %d.") % sent)
        else:
            messages.warning(request, _("None of these units needs an answer, so nothing was sent."))
    return redirect(reverse("units", args=[member.project.name], query=request.GET))


@project_view(Role.REVIEWER)
def unit_detail(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    items = Item.objects.select_related("unit__document", "codebook")
    item = get_object_or_404(items, pk=item_id, codebook__project=member.project, draw__ready=True)
    scheme, final = scheme_of(item.codebook), final_choices([item.pk])[item.pk]
    form = DecisionForm(scheme, final, request.POST or None)
    if form.is_valid():
        with refusals_shown_in(form):
            decide(item, member.user, **form.cleaned_data)
            messages.success(request, _("Your decision is saved."))
            return redirect(request.path)

    answers = item.answers.filter(SHOWN).select_related("annotator")
    decisions = item.decisions.filter(SHOWN).select_related("reviewer")
    history = [
        *((a.created_at, a.annotator, a.get_reason_display(), names_of(scheme, a.labels)) for a in answers),
        *((d.created_at, d.reviewer, _("Decision"), names_of(scheme, d.labels)) for d in decisions),
    ]
    context = {
        "item": item,
        "fields": shown_fields(metadata.of_unit(item.unit), but="title"),
        "final": names_of(scheme, final),
        "history": sorted(history, key=lambda entry: entry[0], reverse=True),
        "form": form,
    }
    return TemplateResponse(request, "review/unit.html", context)
