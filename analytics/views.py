from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header

from analytics.exports import Wanted, export_csv
from analytics.report_page import report_context
from annotation.codebooks.lookup import codebook_in_view, units_of
from annotation.codebooks.scheme import scheme_of
from annotation.coding import sample
from modeling.models import live_version
from policyhub.core.access import Member, project_view
from policyhub.core.errors import Refusal
from policyhub.core.models import Role


@project_view(Role.REVIEWER)
def report(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    if codebook is None:
        return TemplateResponse(request, "codebooks/show.html")
    trees = {tree.key: tree for tree in scheme_of(codebook).trees}
    tree = trees.get(request.GET.get("dimension") or next(iter(trees)))
    parents = {str(node.label.pk): node for node in tree.nodes if not node.is_leaf} if tree else {}
    parent = parents.get(request.GET.get("parent", ""))
    if tree is None or (request.GET.get("parent") and parent is None):
        raise Http404
    context: dict[str, Any] = {
        "trees": trees.values(),
        "tree": tree,
        "parents": parents.values(),
        "parent": parent,
    }
    try:
        context |= report_context(codebook, tree, parent) | {"sample": sample.summarise(codebook)}
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return TemplateResponse(request, "analytics/report.html", context)


@project_view(Role.MANAGER)
def export(request: HttpRequest, member: Member) -> HttpResponseBase:
    codebook = codebook_in_view(request, member.project)
    if "download" in request.GET:
        wanted = Wanted("main_label" in request.GET, "probabilities" in request.GET)
        try:
            chunks = export_csv(member.project, codebook, wanted)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        else:
            attachment = {
                "Content-Disposition": content_disposition_header(True, f"{member.project.name}.csv")
            }
            return StreamingHttpResponse(chunks, content_type="text/csv; charset=utf-8", headers=attachment)
    context = {
        "units": units_of(member.project, codebook).count(),
        "live": codebook and live_version(codebook),
    }
    return TemplateResponse(request, "analytics/export.html", context)
