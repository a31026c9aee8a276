from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from analytics.exports import Wanted, export_rows
from analytics.report_page import report_context
from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.scheme import scheme_of
from annotation.coding import sample
from annotation.review.searching import UnitSearchForm
from modeling.models import live_version
from policyhub.core.access import Member, project_view
from policyhub.core.downloads import table_download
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
    search = UnitSearchForm(member.project, codebook, request.GET)
    if not search.is_valid():  # the list says what is wrong
        return redirect(reverse("units", args=[member.project.name], query=request.GET))
    units = search.units()
    count = units.count()
    if "download" in request.GET and count:
        wanted = Wanted("main_label" in request.GET, "probabilities" in request.GET)
        try:
            return table_download(
                member.project.name, "csv", export_rows(member.project, codebook, wanted, units=units)
            )
        except Refusal as refusal:
            messages.error(request, str(refusal))
    context = {
        "units": count,
        "search": [(name, value) for name in search.fields if (value := request.GET.get(name))],
        "live": codebook and live_version(codebook),
    }
    return TemplateResponse(request, "analytics/export.html", context)
