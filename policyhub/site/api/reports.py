"""The analyses, with the options of `policyhub report`; and saved reports."""

from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.http import QueryDict
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from analytics import jobs, models
from analytics.analyses import ANALYSES
from analytics.pages.frame import snapshot_of
from analytics.pages.saved import report_download
from analytics.pages.themes import MAX_THEMES
from annotation.codebooks.scheme import scheme_of
from policyhub.core.models import Role
from policyhub.site.api import labels
from policyhub.site.api.frame import FILE, Call, InCodebook, Paged, Shape, one_of, operation, page_of
from policyhub.site.api.jobs import Job
from policyhub.site.api.units import Filters

if TYPE_CHECKING:
    from policyhub.site.report_options import Asking

DIRECT = [name for name in ANALYSES if name != "themes"]


def _name(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, max_length=400, help_text=help_text)


def _names(help_text: str, **more: Any) -> serializers.ListField:
    child = serializers.CharField(max_length=400)
    return serializers.ListField(child=child, required=False, help_text=help_text, **more)


def _one_of(help_text: str, *choices: str) -> serializers.ChoiceField:
    return serializers.ChoiceField(choices, required=False, help_text=help_text)


class Narrowed(Filters):
    dimension = _name("Needed only where there are several.")
    by = _name("year, plan, province, a field, a grouping, and so on.")
    vars()["in"] = _names("Only these groups, each as FIELD=GROUP.", max_length=6)


class ReportQuery(Narrowed):
    then = _name("Cross the groups with these.")
    measure = _one_of("What shares are of.", "units", "mentions", "documents")
    leave_out = _names("Labels to leave out of the total.", max_length=200)
    compare = _names("Two groups, for the table `differences`.", min_length=2, max_length=2)
    across = _name("The dimension of a cross-table's columns.")
    percent = _one_of("Of a cross-table.", "row", "column", "all")
    level = _one_of("Which labels.", "leaves", "top")
    value = _one_of("What heat is ranked by.", "heat", "share", "count")
    variant = _one_of("Of PEI.", "scaled", "published")
    p = _one_of("What PEI's P is.", "share", "heat")
    alpha = serializers.FloatField(required=False, min_value=0, max_value=1)
    beta = serializers.FloatField(required=False, min_value=0, max_value=1)
    tau = serializers.FloatField(required=False, min_value=0, max_value=1e9)
    table = _name("One of `tables`, in place of the main one.")


class ThemeSearch(Narrowed):
    vars()["codebook"] = None
    vars()["label"] = _name("Find the themes of its units.")
    themes = serializers.IntegerField(
        required=False, min_value=2, max_value=MAX_THEMES, help_text="How many."
    )
    apart = serializers.BooleanField(default=False, help_text="Find each period's themes on their own.")


class TableQuery(Shape):
    table = _name("One of `tables`, in place of the main one.")


class Report(Shape):
    rows = serializers.ListField(child=serializers.DictField())
    tables = serializers.ListField(
        child=serializers.CharField(), help_text="The further tables that there are."
    )

    def to_representation(self, report: Any) -> Any:
        return report


class NewSavedReport(Shape):
    title = serializers.CharField(max_length=200)
    language = serializers.ChoiceField([code for code, _title in settings.LANGUAGES], default="en")
    grey = serializers.BooleanField(default=False, help_text="Charts in greyscale.")


class SavedReport(Shape):
    id = serializers.IntegerField()
    job_id = serializers.IntegerField()
    title = serializers.CharField()
    language = serializers.CharField()
    created_at = serializers.DateTimeField()


class SavedQuery(InCodebook, Paged):
    pass


class FormatQuery(Shape):
    format = serializers.ChoiceField(models.SavedReport.FORMATS, default="html")


def _asking(call: Call, name: str, codebook: Any) -> "Asking":
    from policyhub.site.report_options import Asking

    return Asking(snapshot_of(call.member, codebook), name, lambda option: f"`{option.replace('-', '_')}`")


def _query(call: Call, asking: "Asking") -> QueryDict:
    from policyhub.site.report_options import OPTIONS

    if asking.name != "corpus":  # so that a refusal names the parameter, and not the command's option
        for name in "dimension", "across":
            if name in call.query or (name == "dimension" and asking.name != "crosstab"):
                labels.tree_of(scheme_of(call.codebook), call.query.get(name), name)
    in_address = {ours.replace("-", "_"): theirs for theirs, ours in OPTIONS.items()}
    given = {name: value for name, value in call.query.items() if name != "codebook" and value != []}
    return asking.query({in_address.get(name, name): value for name, value in given.items()})


def _report(asking: "Asking", query: QueryDict, table: str | None) -> dict[str, Any]:
    from policyhub.site.report_options import records_of

    view = asking.view(query)
    return {**view.about(), "tables": list(view.further_tables()), "rows": list(records_of(view, table))}


@operation(Role.REVIEWER, query=ReportQuery, reply=Report)
def get_report(call: Call, analysis: str) -> Any:
    """Run an analysis

    It is shares, crosstab, heat, network, priorities or corpus. The reply is all that
    `policyhub report --json` prints."""
    if analysis not in DIRECT:
        raise one_of("analysis", DIRECT)
    asking = _asking(call, analysis, call.codebook_if_any if analysis == "corpus" else call.codebook)
    table = call.query.pop("table", None)
    return _report(asking, _query(call, asking), table)


@operation(Role.REVIEWER, query=InCodebook, body=ThemeSearch, reply=Job, status=202)
def find_themes(call: Call) -> Any:
    """Find themes"""
    count, apart = call.body.pop("themes", None), call.body.pop("apart")
    call.query |= call.body
    query = _query(call, _asking(call, "themes", call.codebook))
    return jobs.request_themes(call.codebook, query.urlencode(), count, apart)


@operation(Role.REVIEWER, query=TableQuery, reply=Report)
def get_themes(call: Call, job_id: int) -> Any:
    """Get the themes that a job has found"""
    run = get_object_or_404(
        models.ThemeRun.objects.defer("result"),
        codebook__project=call.project,
        job=get_object_or_404(call.project.jobs, pk=job_id),
    )
    return _report(_asking(call, "themes", run.codebook), QueryDict(f"run={run.pk}"), call.query.get("table"))


@operation(Role.MANAGER, query=SavedQuery, reply=page_of(SavedReport))
def list_saved_reports(call: Call) -> Any:
    """List saved reports

    The newest first."""
    return call.page(call.codebook.reports.all(), order="-pk")


@operation(Role.MANAGER, query=InCodebook, body=NewSavedReport, reply=Job, status=202)
def save_report(call: Call) -> Any:
    """Save the full report, with its methods"""
    return jobs.request_report(call.codebook, call.user, **call.body)


@operation(Role.MANAGER, query=FormatQuery, reply=FILE)
def download_saved_report(call: Call, report_id: int) -> Any:
    """Download a saved report"""
    report = get_object_or_404(models.SavedReport, codebook__project=call.project, pk=report_id)
    return report_download(call.member, report, call.query["format"])
