"""The pages of a whole codebook, and of its dimensions."""

from functools import partial

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.codebooks import editing, history, qdc, sheets
from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.pages import address_of, own_codebook
from annotation.codebooks.scheme import Scheme, scheme_of
from annotation.editor import forms as editor_forms
from annotation.editor.changing import (
    change_page,
    own_dimension,
    posted,
    preview_page,
    sections,
)
from annotation.editor.deleting import delete_codebook, has_work
from annotation.editor.effects import final_counts
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.database import writing
from policyhub.core.downloads import download, table_download
from policyhub.core.errors import Refusal
from policyhub.core.forms import refusals_shown_in
from policyhub.core.models import Role

REVISIONS_SHOWN = 50


@project_view(Role.ANNOTATOR)
def show(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    shown = sections(scheme_of(codebook)) if codebook else []
    for section in shown if member.is_reviewer else []:
        counts = section["counts"] = final_counts(section["tree"])
        section["rows"] = [(node, counts[node.label.pk]) for node in section["tree"].nodes]
    return TemplateResponse(request, "codebooks/show.html", {"sections": shown})


@project_view(Role.ANNOTATOR)
def revisions(request: HttpRequest, member: Member, codebook_id: int) -> HttpResponse:
    codebook = own_codebook(member, codebook_id)
    listed = codebook.revisions.select_related("author").order_by("-number")
    page = Paginator(listed, REVISIONS_SHOWN).get_page(request.GET.get("page"))
    rows = [(revision, history.told(revision)) for revision in page]
    context = {"codebook": codebook, "back": address_of(codebook), "page": page, "rows": rows}
    return TemplateResponse(request, "codebooks/revisions.html", context)


@project_view(Role.ANNOTATOR)
def export(request: HttpRequest, member: Member, codebook_id: int) -> StreamingHttpResponse:
    codebook = own_codebook(member, codebook_id)
    if (format := request.GET.get("format", "csv")) == "qdc":
        return download(codebook.name, format, [qdc.written(codebook, scheme_of(codebook))])
    if format not in ("csv", "xlsx"):
        raise Http404
    return table_download(codebook.name, format, sheets.rows_of(codebook, scheme_of(codebook)))


@project_view(Role.MANAGER)
def create(request: HttpRequest, member: Member) -> HttpResponse:
    form = editor_forms.CodebookForm(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            return redirect(
                address_of(editing.create_codebook(member.project, member.user, **form.cleaned_data))
            )
    return TemplateResponse(request, "codebooks/new.html", {"form": form})


@project_view(Role.MANAGER)
@require_POST
def create_from_starter(request: HttpRequest, member: Member) -> HttpResponse:
    form = editor_forms.StarterForm(request.POST)
    try:
        if form.is_valid():
            return redirect(
                address_of(editing.create_from_starter(member.project, member.user, **form.cleaned_data))
            )
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("new-codebook", member.project.name)


@project_view(Role.MANAGER)
def create_from_file(request: HttpRequest, member: Member) -> HttpResponse:
    form = editor_forms.NewFromFileForm(posted(request), request.FILES or None)
    context = {"heading": _("Import a codebook"), "back": reverse("codebook", args=[member.project.name])}
    if form.is_valid():
        with refusals_shown_in(form), writing():
            codebook = editing.create_from_sheet(member.project, member.user, **form.cleaned_data)
            if "revision" in request.POST:
                return redirect(address_of(codebook))
            shown = {
                "sentences": [f"{codebook.name} · {codebook.get_scope_display()}"],
                "sections": sections(Scheme(codebook.pk, codebook.revision)),
            }
            transaction.set_rollback(True)
            return preview_page(request, form, 0, context | shown)
    return TemplateResponse(request, "codebooks/import.html", {"form": form, **context})


@project_view(Role.MANAGER)
def update_from_file(request: HttpRequest, member: Member, codebook_id: int) -> HttpResponse:
    codebook = own_codebook(member, codebook_id)
    return change_page(
        request,
        codebook,
        editor_forms.UpdateFromFileForm(scheme_of(codebook), posted(request), request.FILES or None),
        partial(editing.update_from_sheet, codebook, member.user),
        template="codebooks/import.html",
        heading=_("Import into %s") % codebook.name,
        note=_("The file adds labels and updates those that are there. It removes nothing."),
    )


@project_view(Role.MANAGER)
def edit_codebook(request: HttpRequest, member: Member, codebook_id: int) -> HttpResponse:
    codebook = own_codebook(member, codebook_id)
    return change_page(
        request,
        codebook,
        editor_forms.EditCodebookForm(posted(request), initial=forms.model_to_dict(codebook)),
        partial(editing.describe_codebook, codebook, member.user),
        template="codebooks/settings.html",
        heading=_("Edit %s") % codebook.name,
        deletable=None if has_work(codebook) else codebook,
    )


@project_view(Role.MANAGER)
def delete(request: HttpRequest, member: Member, codebook_id: int) -> HttpResponse:
    codebook = own_codebook(member, codebook_id)
    form = forms.Form(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            delete_codebook(codebook)
            member.log(Action.CODEBOOK_DELETION, codebook.name)
            return redirect("codebook", member.project.name)
    words = {
        "heading": _("Delete %s") % codebook.name,
        "note": _("Its labels and revisions are deleted for good. To keep a copy, download it first."),
    }
    return TemplateResponse(
        request, "codebooks/form.html", {"form": form, "back": address_of(codebook), **words}
    )


@project_view(Role.MANAGER)
def add_dimension(request: HttpRequest, member: Member, codebook_id: int) -> HttpResponse:
    codebook = own_codebook(member, codebook_id)
    return change_page(
        request,
        codebook,
        editor_forms.DimensionForm(posted(request)),
        partial(editing.add_dimension, codebook, member.user),
        heading=_("Add a dimension"),
        note=_("Units that are already labelled return to the queue, for this dimension alone."),
    )


@project_view(Role.MANAGER)
def edit_dimension(request: HttpRequest, member: Member, dimension_id: int) -> HttpResponse:
    dimension, _tree = own_dimension(member, pk=dimension_id)
    return change_page(
        request,
        dimension.codebook,
        editor_forms.EditDimensionForm(posted(request), initial=forms.model_to_dict(dimension)),
        partial(editing.set_rules, dimension, member.user),
        heading=_("Edit %s") % dimension.name,
        note=_("Units whose answers break the new rules return to the queue."),
    )
