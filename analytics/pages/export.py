from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from analytics.pages.forms import WorkbookForm
from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from annotation.corpus.models import Unit
from annotation.exchange import answer_export, offline
from annotation.exchange.answer_export import AnswerTable
from annotation.review.searching import UnitSearchForm
from modeling.models import live_version
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.downloads import FORMATS, download, table_download
from policyhub.core.errors import Refusal
from policyhub.core.forms import refusals_shown_in
from policyhub.core.models import Role


@project_view(Role.MANAGER)
def export(request: HttpRequest, member: Member) -> HttpResponseBase:
    codebook = codebook_in_view(request, member.project)
    search = UnitSearchForm(member.project, codebook, request.GET)
    if not search.is_valid():  # the list says what is wrong
        return redirect(reverse("units", args=[member.project.name], query=request.GET))
    units, name, wanted = search.units(), member.project.name, request.GET
    counts = {"units": units.count(), "answers": answer_export.count_rows(codebook, units) if codebook else 0}
    format = wanted.get("download") or "csv"
    if "download" in wanted and format in FORMATS and counts["answers" if "answers" in wanted else "units"]:
        try:
            if codebook and "answers" in wanted:
                return answers_download(member, codebook, units, format)
            columns = {name: name in wanted for name in ("main_label", "probabilities")}
            return units_download(member, codebook, units, format, **columns)
        except Refusal as refusal:
            messages.error(request, str(refusal))

    asked = [(field, value) for field in search.fields if (value := wanted.get(field))]
    form = WorkbookForm(codebook, request.POST or None) if codebook else None
    if codebook and form and form.is_valid():
        annotator = form.cleaned_data["annotator"]
        if "take_back" in request.POST:
            offline.take_back(codebook, annotator)
            return redirect(request.get_full_path())
        with refusals_shown_in(form):
            chunks = offline.workbook(
                codebook, annotator, form.cleaned_data["count"], units if asked else None
            )
            member.log(Action.DOWNLOAD, f"{name}-{annotator.username}.xlsx")
            return download(f"{name}-{annotator.username}", "xlsx", chunks)
    context = {
        **counts,
        "search": asked,
        "live": codebook and live_version(codebook),
        "form": form,
        "borrowers": codebook and offline.borrowers(codebook),
        "days": offline.KEPT_FOR.days,
    }
    return TemplateResponse(request, "analytics/export.html", context)


def units_download(
    member: Member, codebook: Codebook | None, units: QuerySet[Unit], format: str, **columns: bool
) -> HttpResponseBase:
    from analytics.exports import Wanted, export_rows  # with NumPy

    rows = export_rows(member.project, codebook, Wanted(**columns), units=units)
    member.log(Action.DOWNLOAD, _("Units"), codebook.name if codebook else "", format)
    return table_download(member.project.name, format, rows)


def answers_download(
    member: Member, codebook: Codebook, units: QuerySet[Unit], format: str
) -> HttpResponseBase:
    member.log(Action.DOWNLOAD, _("Answers"), codebook.name, format)
    return table_download(f"{member.project.name}-answers", format, AnswerTable(codebook, None).rows(units))
