from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from modeling.models import Loop, ModelVersion
from modeling.triggers import request_training
from policyhub.core.access import Member, project_view
from policyhub.core.models import Role


class LoopForm(forms.ModelForm):
    class Meta:
        model = Loop
        fields = ["retrain_every"]


@project_view(Role.MANAGER)
def model(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    if codebook is None:
        return TemplateResponse(request, "codebooks/show.html")
    loop = Loop.objects.get_or_create(codebook=codebook)[0]
    form = LoopForm(request.POST or None, initial=forms.model_to_dict(loop))
    if form.is_valid():
        Loop.objects.filter(pk=loop.pk).update(**form.cleaned_data)
        messages.success(request, _("The setting is saved."))
        return redirect(request.get_full_path())
    context = {
        "form": form,
        "live": loop.live,
        "scores": _named_scores(codebook, loop.live) if loop.live else [],
        "new_answers": codebook.queue.changes - loop.changes_seen,
    }
    return TemplateResponse(request, "modeling/model.html", context)


def _named_scores(codebook: Codebook, version: ModelVersion) -> list[dict[str, Any]]:
    names = {tree.dimension.pk: tree.dimension.name for tree in scheme_of(codebook).trees}
    return [score | {"name": names[score["dimension"]]} for score in version.scores]


@project_view(Role.MANAGER)
@require_POST
def train(request: HttpRequest, member: Member, codebook_id: int) -> HttpResponse:
    request_training(get_object_or_404(Codebook.objects.visible(), project=member.project, pk=codebook_id))
    return redirect("jobs", member.project.name)
