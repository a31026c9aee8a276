"""The manager's report, as a page and as tables."""

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from annotation.teamwork import progress
from annotation.teamwork.progress import Diary, Totals
from annotation.teamwork.progress_people import people
from policyhub.core.access import Member, project_view
from policyhub.core.downloads import FORMATS, Rows, table_download
from policyhub.core.models import Role

DAYS_SHOWN = 30


@project_view(Role.MANAGER)
def report(request: HttpRequest, member: Member) -> HttpResponseBase:
    codebook = codebook_in_view(request, member.project)
    if codebook is None:
        return TemplateResponse(request, "teamwork/progress.html")
    if "download" in request.GET:
        table, format = request.GET.get("table", "annotators"), request.GET["download"]
        if table not in TABLES or format not in FORMATS:
            raise Http404
        return table_download(f"{member.project.name}-{table}", format, list(TABLES[table](codebook)))

    trees = {tree.key: tree for tree in scheme_of(codebook).trees}
    if (tree := trees.get(request.GET.get("dimension") or next(iter(trees)))) is None:
        raise Http404
    diary, standing = Diary(codebook), progress.standing(codebook)
    days = diary.days()[:DAYS_SHOWN]
    context = {
        "standing": standing,
        "left": diary.time_left(standing.answers_needed),
        "limits": progress,
        "days": days,
        "busiest": max((day.work.answers for day in days), default=0),
        "trees": trees.values(),
        "tree": tree,
        "people": people(codebook, tree, diary),
    }
    return TemplateResponse(request, "teamwork/progress.html", context)


def _summary(codebook: Codebook) -> Rows:
    standing = progress.standing(codebook)
    *numbers, finish = Diary(codebook).time_left(standing.answers_needed)
    yield [*Totals._fields, "seconds_each", "hours_left", "answers_per_day", "finish"]
    yield [*standing, *map(_rounded, numbers), finish.isoformat() if finish else None]


def _annotators(codebook: Codebook) -> Rows:
    header = ["coder", "status", "dimension", "units", "answers", "imported", "timed", "median_seconds"]
    kinds, parts = ("others", "reviewers", "checks"), ("units", "identical", "alpha")
    yield [*header, *(f"{kind}_{part}" for kind in kinds for part in parts)]
    diary = Diary(codebook)
    for tree in scheme_of(codebook).trees:
        for user, status, units, work, *figures in people(codebook, tree, diary):
            volume = [units, work.answers, work.imported, len(work.seconds), _rounded(work.pace)]
            compared = [_rounded(value) for figure in figures for value in figure]
            yield [diary.roster.name(user), status.value, tree.dimension.name, *volume, *compared]


def _days(codebook: Codebook) -> Rows:
    yield ["day", "coder", "answers", "imported", "median_seconds"]
    diary = Diary(codebook)
    for (day, person), work in sorted(diary.entries.items()):
        name = diary.roster.name(diary.roster.accounts[person])
        yield [day.isoformat(), name, work.answers, work.imported, _rounded(work.pace)]


def _rounded(value: float | None) -> float | None:
    return value and round(value, 4)


TABLES = {"progress": _summary, "annotators": _annotators, "days": _days}
