"""One unit before a reviewer, reached from a list or from the queue of conflicts and flags."""

from contextlib import suppress

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.scheme import Choice, scheme_of
from annotation.coding import checks, finals, queue
from annotation.coding.models import FinalAnswer, Item
from annotation.corpus import metadata
from annotation.corpus.description import shown_fields
from annotation.review import comparing, conflicts, decisions, doubts
from annotation.review.forms import DecisionForm, ReplyForm
from annotation.review.labels import final_choices, names_of
from annotation.review.sealing import is_sealed
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.errors import Refusal
from policyhub.core.forms import refusals_shown_in
from policyhub.core.models import Role


@project_view(Role.REVIEWER)
def next_conflict(request: HttpRequest, member: Member) -> HttpResponse:
    if (codebook := codebook_in_view(request, member.project)) is None:
        return TemplateResponse(request, "codebooks/show.html")
    after = request.GET.get("after", "")
    last = Item.objects.filter(codebook=codebook, pk=after[:18]).first() if after.isdecimal() else None
    doubt_below = None
    with suppress(ValueError):
        doubt_below = float(request.GET.get("below", ""))
    if item := conflicts.take_next(codebook, member.user, last, doubt_below):
        query = {"codebook": codebook.pk, "queue": 1, **({"last": last.pk} if last else {})}
        return redirect(reverse("unit", args=[member.project.name, item.pk], query=query))
    with_others = any(
        each(codebook).exists() for each in (conflicts.flagged, conflicts.disputed, doubts.waiting)
    )
    return TemplateResponse(request, "review/settled.html", {"with_others": with_others, "last": last})


@project_view(Role.REVIEWER)
def show(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    seen_at, item = timezone.now(), _item(member, item_id)
    scheme, final = scheme_of(item.codebook), final_choices([item.pk])[item.pk]
    doubted = list(doubts.waiting(item.codebook).filter(final__item=item).select_related("final"))
    compared = comparing.comparisons(item, scheme, final)
    onward = {"after": item.pk, **({"below": doubted[0].strength} if doubted else {})}
    next_page = reverse(
        "adjudicate", args=[member.project.name], query={"codebook": item.codebook_id, **onward}
    )
    agreed = {each.tree.key: each.agreed for each in compared if each.agreed}
    form = (ReplyForm if "reply" in request.POST else DecisionForm)(request.POST or None)
    if form.is_valid():
        with refusals_shown_in(form):
            if isinstance(form, DecisionForm):
                labels = _to_decide(item, form.cleaned_data["labels"], agreed | final, compared)
                decisions.decide(item, member.user, **{**form.cleaned_data, "labels": labels})
            else:
                decisions.reply(item, member.user, **form.cleaned_data)
            if "queue" in request.GET:
                return redirect(next_page)
            messages.success(request, _("Saved."))
            return redirect(request.get_full_path())

    context = {
        "item": item,
        "scheme": scheme,
        "fields": shown_fields(metadata.of_unit(item.unit), but="title"),
        "form": form,
        "seen_at": seen_at.isoformat(),
        "is_sealed": is_sealed(item, member.user),
        "final": names_of(scheme, final),
        "by_majority": item.finals.filter(source=FinalAnswer.Source.MAJORITY).exists(),
        "ticked": getattr(form, "cleaned_data", {}).get("labels") or agreed | final,
        "comparisons": [*comparing.with_model(scheme, doubted), *compared],
        "is_doubted": bool(doubted),
        "next_page": next_page,
        "flags": conflicts.open_flags().filter(item=item).select_related("author"),
        "history": comparing.history(item, scheme),
        "may_be_check": member.is_manager and checks.candidates(item.codebook).filter(pk=item.pk).exists(),
    }
    if "queue" in request.GET:
        context["left"] = {
            "flagged": conflicts.flagged(item.codebook).count(),
            "disputed": conflicts.disputed(item.codebook).count(),
            "doubted": doubts.waiting(item.codebook).count(),
        }
        context["last"] = last if (last := request.GET.get("last", "")).isdecimal() else None
    return TemplateResponse(request, "review/unit.html", context)


def _to_decide(item: Item, labels: Choice, offered: Choice, compared: list[comparing.Comparison]) -> Choice:
    """In a conflict, another dimension that still needs answers is left to them, unless it was changed."""
    if not (disputed := [each.tree for each in compared if each.is_disputed]):
        return labels
    for tree in disputed:
        if tree.key not in labels:
            raise Refusal(_("“%s” is not answered yet.") % tree.dimension.name)
    waiting = finals.rederive(scheme_of(item.codebook), [item.pk])[item.pk].waiting
    others = {str(pk) for pk in waiting} - {tree.key for tree in disputed}
    return {
        key: ids for key, ids in labels.items() if key not in others or set(offered.get(key, [0])) != set(ids)
    }


@project_view(Role.REVIEWER)
@require_POST
def unseal(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    queue.withhold(_item(member, item_id), member.user)
    return redirect(reverse("unit", args=[member.project.name, item_id], query=request.GET))


@project_view(Role.MANAGER)
@require_POST
def mark_check(request: HttpRequest, member: Member, item_id: int) -> HttpResponse:
    item = _item(member, item_id)
    if checks.candidates(item.codebook).filter(pk=item.pk).update(is_check="is_check" in request.POST):
        member.log(Action.PLAN, _("Check unit"), item.unit.number)
    return redirect(reverse("unit", args=[member.project.name, item_id], query=request.GET))


def _item(member: Member, item_id: int) -> Item:
    items = Item.objects.select_related("unit__document", "codebook")
    return get_object_or_404(items, pk=item_id, codebook__project=member.project, draw__ready=True)
