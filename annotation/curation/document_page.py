"""One document: its outline beside its units, and a manager's changes to them."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.codebooks.locking import between_jobs
from annotation.codebooks.lookup import codebook_in_view
from annotation.coding.models import Item
from annotation.corpus import metadata
from annotation.corpus.description import shown_fields
from annotation.corpus.models import Document, Unit
from annotation.corpus.pieces import ASIDE_NAMES
from annotation.curation.forms import ChangeForm, MetadataForm, SplitForm
from annotation.curation.outline import opened_by
from annotation.curation.restructuring import HasAnswers, Restructuring, can_undo, without_empty_lines
from annotation.exchange.options import METHODS
from annotation.review.labels import labelling_of
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.errors import Refusal
from policyhub.core.forms import refusals_shown_in
from policyhub.core.models import Role

PAGE_SIZE = 200
OUTLINE_SIZE = 1500
HISTORY_SIZE = 50


def _document(member: Member, document_id: int) -> Document:
    return get_object_or_404(member.project.documents.visible().select_related("project"), pk=document_id)


@project_view(Role.REVIEWER)
def show(request: HttpRequest, member: Member, document_id: int) -> HttpResponse:
    document, codebook = _document(member, document_id), codebook_in_view(request, member.project)
    standing = document.units.standing()
    every = list(
        standing.filter(is_passage=True).order_by("start", "pk").values_list("pk", "headings", "aside")
    )
    opened = dict(zip((row[0] for row in every), opened_by(row[1:] for row in every), strict=True))
    page_of = {pk: place // PAGE_SIZE + 1 for place, pk in enumerate(opened)}
    wanted = next((page for pk, page in page_of.items() if str(pk) == request.GET.get("unit")), None)
    page = Paginator(list(opened), PAGE_SIZE).get_page(request.GET.get("page") or wanted)
    whole_id = standing.filter(is_whole=True).values_list("pk", flat=True).get()
    labelling = labelling_of(codebook, [*page, whole_id])
    outline = [(heading, pk, page_of[pk]) for pk, headings in opened.items() for heading in headings]
    if len(outline) > OUTLINE_SIZE:  # of the other pages, only the outermost headings
        outline = [entry for entry in outline if entry[2] == page.number or not entry[0].depth][:OUTLINE_SIZE]
    edits = document.edits.select_related("author").order_by("-pk")[:HISTORY_SIZE]
    earlier = Item.objects.filter(unit__document=document, unit__replaced=True).answered()
    context = {
        "document": document,
        "fields": shown_fields(metadata.of_document(document), but="title"),
        "whole": labelling.get(whole_id) if whole_id not in opened else None,
        "outline": outline,
        "page": page,
        "rows": [
            (unit, opened[unit.pk], ASIDE_NAMES.get(unit.aside), *labelling.get(unit.pk, (None, [])))
            for unit in Unit.objects.filter(pk__in=list(page)).order_by("start", "pk")
        ],
        "units": sum(not aside for _pk, _headings, aside in every),
        "asides": sum(bool(aside) for _pk, _headings, aside in every),
        "copies": document.copies.visible().order_by("number")[:HISTORY_SIZE],
        "edits": [
            (edit, shown_fields(edit.details.get("before", {})), can_undo(edit, {*opened, whole_id}))
            for edit in edits
        ],
        "earlier": earlier.select_related("unit", "codebook").order_by("unit__start", "pk"),
        "methods": METHODS,
    }
    return TemplateResponse(request, "curation/document.html", context)


@project_view(Role.MANAGER)
@require_POST
def change(request: HttpRequest, member: Member, document_id: int) -> HttpResponse:
    document, form = _document(member, document_id), ChangeForm(request.POST)
    try:
        if not form.is_valid():
            raise Refusal(_("The document has changed since this page was opened. Look at it again."))
        with between_jobs(member.project):
            unit_id = _carry_out(request, document, member, form.cleaned_data)
    except HasAnswers as touched:
        return _ask_first(request, document, touched.answers)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        unit_id = None
    return _back_to(request, document, unit_id)


def _carry_out(request: HttpRequest, document: Document, member: Member, asked: dict[str, Any]) -> int | None:
    """Returns the unit at which the page is to open again."""
    changes = Restructuring(document, member.user, asked["answers"] or 0)
    verb, _colon, written_id = asked["do"].partition(":")
    edit = None
    match verb:
        case "exclude":
            changes.exclude(asked["units"])
            return int(min(asked["units"]))
        case "restore":
            edit = changes.restore(int(written_id))
            return int(edit.details.get("made", [written_id])[0])
        case "merge":
            edit = changes.merge(asked["units"])
        case "undo":
            edit = changes.undo(get_object_or_404(document.edits, pk=written_id))
        case _:
            if changes.split_again(asked["method"] or next(iter(METHODS))):
                messages.success(request, _("The document is split again."))
            else:
                messages.info(request, _("That gives the same units, so nothing has changed."))
    return int(edit.details["made"][0]) if edit else None


@project_view(Role.MANAGER)
def split_unit(request: HttpRequest, member: Member, document_id: int, unit_id: int) -> HttpResponse:
    document = _document(member, document_id)
    unit = get_object_or_404(document.units, pk=unit_id, is_passage=True)
    form = SplitForm(request.POST or None, initial={"text": without_empty_lines(unit.text)})
    if form.is_valid():
        try:
            with refusals_shown_in(form), between_jobs(member.project):
                changes = Restructuring(document, member.user, form.cleaned_data["answers"] or 0)
                return _back_to(
                    request, document, changes.split(unit.pk, form.cleaned_data["text"]).details["made"][0]
                )
        except HasAnswers as touched:
            return _ask_first(request, document, touched.answers)
    return TemplateResponse(
        request, "curation/split.html", {"document": document, "unit": unit, "form": form}
    )


@project_view(Role.MANAGER)
def edit_metadata(request: HttpRequest, member: Member, document_id: int) -> HttpResponse:
    document = _document(member, document_id)
    form = MetadataForm(metadata.of_document(document), request.POST or None)
    if form.is_valid():
        with refusals_shown_in(form), between_jobs(member.project):
            if metadata.change({document.pk: form.cleaned_data}, member.user):
                member.log(Action.DOCUMENTS, _("Changed metadata"), document.number)
            messages.success(request, _("The metadata are saved."))
            return _back_to(request, document)
    return TemplateResponse(request, "curation/metadata.html", {"document": document, "form": form})


def _ask_first(request: HttpRequest, document: Document, answers: int) -> HttpResponse:
    """The same form again, with the number of answers that its author has now been told of."""
    names = [name for name in request.POST if name not in ("answers", "csrfmiddlewaretoken")]
    sent = [(name, value) for name in names for value in request.POST.getlist(name)]
    return TemplateResponse(
        request, "curation/confirm.html", {"document": document, "answers": answers, "sent": sent}
    )


def _back_to(request: HttpRequest, document: Document, unit_id: int | None = None) -> HttpResponse:
    query = {"codebook": request.GET.get("codebook"), "unit": unit_id}
    return redirect(
        reverse(
            "document",
            args=[document.project.name, document.pk],
            query={name: value for name, value in query.items() if value},
            fragment=f"unit-{unit_id}" if unit_id else None,
        )
    )
