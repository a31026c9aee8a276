"""Choosing a report's sections, saving it, and downloading it."""

from wsgiref.util import FileWrapper

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from analytics import jobs
from analytics.analyses import ANALYSES, analysis_named
from analytics.models import SavedReport
from analytics.pages.analysis import tabs
from analytics.pages.frame import address, only, route_of, snapshot_of
from annotation.codebooks.models import Codebook
from annotation.codebooks.pages import codebook_page
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.downloads import download
from policyhub.core.errors import Refusal
from policyhub.core.models import Role
from policyhub.core.views.jobs import current_jobs, jobs_context

MAX_SECTIONS = 40


class ReportForm(forms.Form):
    title = forms.CharField(label=gettext_lazy("Title"), max_length=200)
    language = forms.ChoiceField(label=gettext_lazy("Language"), choices=settings.LANGUAGES)
    grey = forms.BooleanField(label=gettext_lazy("Charts in greyscale"), required=False)


@codebook_page(Role.MANAGER)
def show(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponseBase:
    back = redirect(address("saved-reports", member, only(request.GET, ["codebook"])))
    sections = list(codebook.sections.order_by("pk"))
    if removed := request.POST.get("remove"):
        codebook.sections.filter(pk__in=[each.pk for each in sections if str(each.pk) == removed]).delete()
        return back
    form = ReportForm(
        request.POST or None, initial={"title": member.project.title, "language": translation.get_language()}
    )
    if form.is_valid():
        jobs.request_report(codebook, member.user, **form.cleaned_data)
        return back
    context = {
        "tabs": tabs(request, member),
        "form": form,
        "sections": [(each, route_of(each.analysis)) for each in sections],
        "reports": codebook.reports.select_related("author").order_by("-pk"),
        **jobs_context(current_jobs(codebook.project, jobs.report_lock(codebook))),
    }
    return TemplateResponse(request, "analytics/saved.html", context)


@codebook_page(Role.MANAGER)
@require_POST
def add_section(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponseBase:
    name = request.POST.get("analysis", "")
    try:
        if name not in ANALYSES or codebook.sections.count() >= MAX_SECTIONS:
            raise Refusal(
                _("A report holds at most %d views. Remove one under “Saved reports”.") % MAX_SECTIONS
            )
        title = analysis_named(name)(snapshot_of(member, codebook), request.GET).full_title
        codebook.sections.get_or_create(
            analysis=name, query=request.GET.urlencode(), defaults={"title": title}
        )
        messages.success(request, _("This view will be in the next report. Save that under “Saved reports”."))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(address(route_of(name if name in ANALYSES else "shares"), member, request.GET))


@project_view(Role.MANAGER)
def one(request: HttpRequest, member: Member, report_id: int) -> HttpResponseBase:
    report = get_object_or_404(SavedReport, pk=report_id, codebook__project=member.project)
    back = f"{address('saved-reports', member, only(request.GET, []))}?codebook={report.codebook_id}"
    if request.method == "POST":
        if "delete" in request.POST:
            report.delete()
            member.log(Action.REPORT_DELETION, report.title)
        return redirect(back)
    if (format := request.GET.get("download", "html")) not in SavedReport.FORMATS:
        raise Http404
    try:
        return report_download(member, report, format)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(back)


def report_download(member: Member, report: SavedReport, format: str) -> HttpResponseBase:
    try:
        stream = report.path(format).open("rb")
    except OSError as error:
        raise Refusal(_("This file is missing from the data folder. Restore it from a backup.")) from error
    member.log(Action.DOWNLOAD, report.title, format)
    return download(
        f"{member.project.name}-report-{report.created_at:%Y%m%d-%H%M}", format, FileWrapper(stream, 2**16)
    )
