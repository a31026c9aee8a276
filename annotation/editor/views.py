from collections.abc import Callable
from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.codebooks import editing
from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook, Dimension, Label
from annotation.codebooks.scheme import scheme_of
from annotation.editor.forms import CodebookForm, DimensionForm, LabelForm, LabelsForm
from policyhub.core.access import Member, project_view
from policyhub.core.errors import Refusal
from policyhub.core.forms import refusals_shown_in
from policyhub.core.models import Role


@project_view(Role.ANNOTATOR)
def show(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    return TemplateResponse(request, "codebooks/show.html", {"scheme": codebook and scheme_of(codebook)})


@project_view(Role.MANAGER)
def create(request: HttpRequest, member: Member) -> HttpResponse:
    form = CodebookForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_in(form):
            return _back_to(editing.create_codebook(member.project, member.user, **form.cleaned_data))
    return TemplateResponse(request, "codebooks/form.html", {"form": form, "heading": _("New codebook")})


@project_view(Role.MANAGER)
@require_POST
def create_instruments(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        return _back_to(editing.create_instruments_codebook(member.project, member.user))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("codebook", member.project.name)


@project_view(Role.MANAGER)
def add_dimension(request: HttpRequest, member: Member, codebook_id: int) -> HttpResponse:
    codebook = get_object_or_404(Codebook.objects.visible(), project=member.project, pk=codebook_id)
    return _edit(
        request,
        codebook,
        DimensionForm(request.POST or None),
        partial(editing.add_dimension, codebook, member.user),
        heading=_("Add a dimension"),
        note=_("Units that are already labelled return to the queue, for this dimension alone."),
    )


@project_view(Role.MANAGER)
def add_labels(request: HttpRequest, member: Member, dimension_id: int) -> HttpResponse:
    dimension = get_object_or_404(Dimension, codebook__project=member.project, pk=dimension_id)
    return _edit(
        request,
        dimension.codebook,
        LabelsForm(request.POST or None),
        partial(editing.add_labels, dimension, member.user),
        heading=_("Add labels to %s") % dimension.name,
        note=_(
            "Units that are already labelled keep their labels. They count as not judged for the new ones, "
            "and return to the queue in random order."
        ),
    )


@project_view(Role.MANAGER)
def edit_label(request: HttpRequest, member: Member, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label, dimension__codebook__project=member.project, pk=label_id)
    return _edit(
        request,
        label.dimension.codebook,
        LabelForm(request.POST or None, initial=forms.model_to_dict(label)),
        partial(editing.describe_label, label, member.user),
        heading=_("Edit %s") % label.name,
        note=_("Answers follow the label to its new name."),
    )


def _edit(
    request: HttpRequest, codebook: Codebook, form: forms.Form, save: Callable[..., None], **words: str
) -> HttpResponse:
    if form.is_valid():
        with refusals_shown_in(form):
            save(**form.cleaned_data)
            return _back_to(codebook)
    return TemplateResponse(request, "codebooks/form.html", {"form": form, **words})


def _back_to(codebook: Codebook) -> HttpResponse:
    return redirect(reverse("codebook", args=[codebook.project.name], query={"codebook": codebook.pk}))
