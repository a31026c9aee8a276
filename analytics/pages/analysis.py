"""An analysis as a page, and its downloads."""

from itertools import chain
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from analytics.analyses import ANALYSES, analysis_named
from analytics.pages.frame import address, only, route_of, snapshot_of
from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from annotation.codebooks.pages import codebook_page
from annotation.coding import sample, top_ups
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.downloads import FORMATS, download, table_download
from policyhub.core.errors import Refusal
from policyhub.core.models import Role

if TYPE_CHECKING:
    from analytics.analyses.base import Analysis, View

TABS = {
    "shares": gettext_lazy("Shares"),
    "crosstab": gettext_lazy("Cross-table"),
    "heat": gettext_lazy("Heat"),
    "network": gettext_lazy("Co-occurrence"),
    "priorities": gettext_lazy("Priorities"),
    "themes": gettext_lazy("Themes"),
    "corpus": gettext_lazy("Corpus"),
}
WAYS_ON = {
    "upload": gettext_lazy("Import files"),
    "workbench": gettext_lazy("Start labelling"),
    "codebook": gettext_lazy("Codebook"),
}
THIN_SHOWN = 60


@project_view(Role.REVIEWER)
def show(request: HttpRequest, member: Member, name: str) -> HttpResponseBase:
    codebook = codebook_in_view(request, member.project)
    if codebook is None and name != "corpus":
        return TemplateResponse(request, "codebooks/show.html")
    return respond(request, member, codebook, name, "analytics/analysis.html")


def respond(
    request: HttpRequest, member: Member, codebook: Codebook | None, name: str, template: str, **context: Any
) -> HttpResponseBase:
    from analytics.analyses.base import Empty

    snapshot, query = context.pop("snapshot", None) or snapshot_of(member, codebook), request.GET
    analysis = analysis_named(name)(snapshot, query, for_reading=True)
    context = {"name": name, **controls(request, member, context.pop("view", analysis)), **context}
    try:
        if "download" in query:
            return _download(member, name, analysis, query)
        context |= _results(request, member, analysis)
    except Empty as empty:
        context |= {"empty": str(empty), "way_on": empty.page, "way_on_title": WAYS_ON.get(empty.page)}
        if empty.page == "upload" and not member.is_manager:
            context["way_on"] = ""
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return TemplateResponse(request, template, context)


def tabs(request: HttpRequest, member: Member) -> list[tuple[str, str, str]]:
    """They keep the filters."""
    from analytics.analyses.asking import FILTERS

    kept = only(request.GET, ["codebook", "dimension", *FILTERS])
    return [(name, str(title), address(route_of(name), member, kept)) for name, title in TABS.items()]


def controls(request: HttpRequest, member: Member, view: "View") -> dict[str, Any]:
    from analytics.analyses.asking import FILTERS, SEARCH
    from analytics.data import groupings

    asked = view.asked
    if "by" in view.settings:
        choices = {"": "–", **groupings.choices(view.snapshot.frame)}
        for name in "by", "then":
            asked.offer(
                name, choices | {value: value for value in [asked.data.get(name, "")] if value not in choices}
            )
    pairs = zip(request.GET.getlist("of"), request.GET.getlist("is"), strict=False)
    narrowed = [{"name": name, "key": key} for name, key in pairs]
    return {
        "asked": asked,
        "tabs": tabs(request, member),
        "narrowed": narrowed,
        "is_searched": any(request.GET.get(name) for name in SEARCH),
        "unfiltered": "?"
        + only(request.GET, [name for name in request.GET if name not in FILTERS]).urlencode(),
    }


def _results(request: HttpRequest, member: Member, analysis: "Analysis") -> dict[str, Any]:
    from analytics.analyses.asking import FILTERS
    from analytics.analyses.thinness import within_reach
    from analytics.charts.look import Look
    from analytics.markup import table_html

    display, kept = analysis.display(), only(request.GET, ["codebook", *analysis.linked_filters(FILTERS)])
    units = f"{address('report-units', member, QueryDict())}?{kept.urlencode()}{'&' * bool(kept)}"

    def link(more: Any) -> str:
        return units + urlencode(more)

    whole = analysis.pinned(only(request.GET, ["codebook", *analysis.settings, *FILTERS]))
    thin, codebook = analysis.thin(), analysis.snapshot.codebook
    return {
        "title": analysis.title,
        "filters": analysis.asked.described(),
        "display": display,
        "charts": [(chart, chart.draw(Look()).inline()) for chart in display.charts],
        "tables": [(table, table_html(table, link)) for table in display.tables],
        "further": [(key, title) for key, (title, _records) in analysis.further_tables().items()],
        "query": whole.urlencode(),
        "hidden": [(field, value) for field, values in whole.lists() for value in values],
        "languages": settings.LANGUAGES,
        "thin": [(each, link(each.link)) for each in thin[:THIN_SHOWN]],
        "unresolved": any(each.unresolved for each in thin),
        "thin_count": len(thin),
        "more": analysis.units_wanted(within_reach(thin)),
        "mended": len(within_reach(thin)),
        "can_sample": analysis.is_sampled(),
        "topping_up": codebook and sample.topping_up(codebook).count(),
    }


def _download(member: Member, name: str, analysis: "Analysis", query: QueryDict) -> HttpResponseBase:
    from analytics.analyses.result import as_rows
    from analytics.charts.look import Look

    format, language = query.get("download", ""), query.get("language") or translation.get_language()
    if language not in dict(settings.LANGUAGES):
        raise Http404
    called = f"{member.project.name}-{name}"
    with translation.override(language):
        if format in ("svg", "png"):
            display, place = analysis.display(), query.get("chart", "0")
            if place not in map(str, range(len(display.charts))):
                raise Http404
            return download(
                called, format, [display.chart_file(int(place), Look(bool(query.get("grey"))), format)]
            )
        whole, table = type(analysis)(analysis.snapshot, query), query.get("table", "")
        tables = {"": ("", whole.records), **whole.further_tables()}
        if format not in FORMATS or table not in tables:
            raise Http404
        rows = iter(as_rows(tables[table][1]()))
        return table_download(called + f"-{table}" * bool(table), format, chain([next(rows)], rows))


@codebook_page(Role.MANAGER)
@require_POST
def top_up(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponseBase:
    """For the view in the address: its thin groups, one of them, or so many more of all its units."""
    from analytics.analyses import thinness

    name = request.POST.get("analysis", "")
    back = redirect(address(route_of(name if name in ANALYSES else "shares"), member, request.GET))
    if "take_back" in request.POST:
        top_ups.take_back(codebook)
        member.log(Action.QUEUE, codebook.name, _("The queue is back in its usual order."))
        return back
    if name not in ANALYSES:
        return back
    analysis = analysis_named(name)(snapshot_of(member, codebook), request.GET, for_reading=True)
    try:
        if not analysis.is_sampled():
            return back
        if "count" in request.POST:
            wanted = [thinness.enlarged(analysis.study, analysis.labelling.answered, request.POST["count"])]
        elif "group" in request.POST:
            wanted = [each for each in analysis.thin() if each.name == request.POST["group"]]
        else:
            wanted = thinness.within_reach(analysis.thin())
        count = analysis.units_wanted(wanted)
        thinness.top_up(codebook, analysis.study, wanted)
        said = _("Random units queued: %d. They are served next, without suggestions.") % count
        messages.success(request, said)
        member.log(Action.QUEUE, codebook.name, said)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return back
