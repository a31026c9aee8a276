"""What reviewers see: every unit with its final answer, and each unit's history."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from annotation.codebooks.lookup import codebook_in_view, units_of
from annotation.codebooks.scheme import Choice, Scheme, scheme_of
from annotation.coding.finals import SHOWN, stored_finals
from annotation.coding.items import count_states
from annotation.coding.models import Item
from annotation.corpus import metadata
from annotation.corpus.models import Unit
from annotation.review.decisions import decide
from annotation.review.forms import DecisionForm
from policyhub.core.access import Member, project_view
from policyhub.core.forms import refusals_shown_in
from policyhub.core.models import Role

PAGE_SIZE = 50


@project_view(Role.REVIEWER)
def unit_list(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    state = request.GET.get("state", "")
    unit_ids: QuerySet[Any, int] = units_of(member.project, None).order_by("pk").values_list("pk", flat=True)
    tabs = []
    if codebook:
        items = Item.objects.of(codebook).filter(state__in=[state] if state else Item.State.values)
        unit_ids, counts = items.order_by("unit").values_list("unit", flat=True), count_states(codebook)
        shown = (Item.State.OPEN, Item.State.DISPUTED, Item.State.FINAL)
        tabs = [("", _("All"), counts["total"]), *((s.value, str(s.label), counts[s]) for s in shown)]

    page = Paginator(unit_ids, PAGE_SIZE).get_page(request.GET.get("page"))
    units = Unit.objects.filter(pk__in=list(page)).select_related("document").order_by("pk")
    by_unit = {item.unit_id: item for item in Item.objects.filter(unit__in=list(page), codebook=codebook)}
    finals = _final_choices([item.pk for item in by_unit.values()])
    rows = []
    for unit in units:
        item = by_unit.get(unit.pk)
        rows.append((unit, item, _names(scheme_of(codebook), finals[item.pk]) if codebook and item else []))
    context = {"page": page, "rows": rows, "tabs": tabs, "state": state}
    return TemplateResponse(request, "review/units.html", context)


@project_view(Role.REVIEWER)
def unit_detail(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    items = Item.objects.select_related("unit__document", "codebook")
    item = get_object_or_404(items, pk=item_id, codebook__project=member.project, draw__ready=True)
    scheme, final = scheme_of(item.codebook), _final_choices([item.pk])[item.pk]
    form = DecisionForm(scheme, final, request.POST or None)
    if form.is_valid():
        with refusals_shown_in(form):
            decide(item, member.user, **form.cleaned_data)
            messages.success(request, _("Your decision is saved."))
            return redirect(request.path)

    answers = item.answers.filter(SHOWN).select_related("annotator")
    decisions = item.decisions.filter(SHOWN).select_related("reviewer")
    history = [
        *((a.created_at, a.annotator, a.get_reason_display(), _names(scheme, a.labels)) for a in answers),
        *((d.created_at, d.reviewer, _("Decision"), _names(scheme, d.labels)) for d in decisions),
    ]
    context = {
        "item": item,
        "fields": metadata.of_unit(item.unit).items(),
        "final": _names(scheme, final),
        "history": sorted(history, key=lambda entry: entry[0], reverse=True),
        "form": form,
    }
    return TemplateResponse(request, "review/unit.html", context)


def _final_choices(item_ids: list[int]) -> dict[int, Choice]:
    finals = stored_finals(item_ids)
    return {pk: {str(key): final.labels for key, final in finals[pk].items()} for pk in item_ids}


def _names(scheme: Scheme, choice: Choice) -> list[str]:
    names = []
    for tree in scheme.trees:
        if tree.key in choice:
            prefix = f"{tree.dimension.name}: " if len(scheme.trees) > 1 else ""
            chosen = [tree.node(pk).full_name for pk in choice[tree.key]] or [_("No label applies")]
            names += [prefix + name for name in chosen]
    return names
