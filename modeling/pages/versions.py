"""The list of versions: pinning one, and downloading it."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from modeling import parts, versions
from modeling.download import archive_chunks
from modeling.models import ModelVersion, loop_of
from modeling.pages.frame import back_to, loop_status, model_page
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.downloads import download
from policyhub.core.errors import Refusal
from policyhub.core.models import Role

PAGE_SIZE = 25


@model_page
def version_list(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponse:
    stored = codebook.versions.defer("details", "label_ids").order_by("-number")
    page = Paginator(stored, PAGE_SIZE).get_page(request.GET.get("page"))
    names = {tree.dimension.pk: tree.dimension.name for tree in scheme_of(codebook).trees}

    def scores(version: ModelVersion) -> list[dict[str, Any]]:
        return [each | {"name": names[each["dimension"]] * (len(names) > 1)} for each in version.scores]

    rows = [(each, scores(each), parts.in_words(each.data.get("part", ""))) for each in page]
    context = {"page": page, "rows": rows, "kept": versions.KEPT, **loop_status(loop_of(codebook), codebook)}
    return TemplateResponse(request, "modeling/versions.html", context)


@project_view(Role.MANAGER)
@require_POST
def pin(request: HttpRequest, member: Member, version_id: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, codebook__project=member.project, pk=version_id)
    try:
        if "unpin" in request.POST:
            versions.unpin(version.codebook)
        else:
            versions.pin(version)
        member.log(
            Action.UNPIN if "unpin" in request.POST else Action.PIN, version.codebook.name, version.number
        )
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return back_to("model-versions", version.codebook)


@project_view(Role.MANAGER)
def download_version(request: HttpRequest, member: Member, version_id: int) -> HttpResponseBase:
    version = get_object_or_404(ModelVersion, codebook__project=member.project, pk=version_id)
    try:
        return model_download(member, version)
    except Refusal as refusal:
        return TemplateResponse(request, "modeling/no_download.html", {"words": str(refusal)})


def model_download(member: Member, version: ModelVersion) -> HttpResponseBase:
    name, chunks = f"{member.project.name}-model-{version.number}", archive_chunks(version)
    member.log(Action.DOWNLOAD, f"{name}.zip")
    return download(name, "zip", chunks)
