import dataclasses
from collections import Counter
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRefresh

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from annotation.codebooks.paths import format_path, parse_cell
from annotation.corpus.models import Import
from annotation.corpus.segmenter import split_at_headings
from annotation.exchange import batches, importing
from annotation.exchange.columns import ROLES
from annotation.exchange.forms import OptionsForm
from annotation.exchange.lines import MAX_FILE_MB
from annotation.exchange.options import Options
from annotation.exchange.reading import Reading
from policyhub.core.access import Member, project_view
from policyhub.core.errors import Refusal
from policyhub.core.models import Role
from policyhub.core.views.jobs import jobs_context

UNITS_PREVIEWED = 5


@project_view(Role.MANAGER)
def upload(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    if request.method == "POST":
        try:
            if not (files := request.FILES.getlist("files")):
                raise Refusal(_("Choose at least one file."))
            batch = batches.store(
                member.project, member.user, files, Options(codebook=codebook.name if codebook else "")
            )
            return redirect("import", member.project.name, batch.pk)
        except Refusal as refusal:
            messages.error(request, str(refusal))
    earlier = member.project.imports.select_related("job").prefetch_related("originals").order_by("-pk")[:20]
    return TemplateResponse(request, "exchange/upload.html", {"imports": earlier, "limit": MAX_FILE_MB})


@project_view(Role.MANAGER)
def one_import(request: HttpRequest, member: Member, import_id: int) -> HttpResponse:
    """The preview, until the import is started; then its progress. A failed one is previewed again."""
    batch = get_object_or_404(member.project.imports, pk=import_id)
    if batch.job and not (batch.job.can_retry and batch.state == Import.State.HIDDEN):
        return TemplateResponse(request, "exchange/progress.html", jobs_context([batch.job]))
    if "HX-Request" in request.headers:  # the progress page is asking, and must give way to the preview
        return HttpResponseClientRefresh()

    options = batches.options_of(batch)
    codebooks = list(Codebook.objects.filter(project=member.project).visible())
    form = OptionsForm(codebooks, request.POST or None, initial=batch.options)
    previews = _previews(batch, options)
    readings = [reading for reading, _problem in previews]
    columns = {c.name: (c, reading.examples.get(c.name)) for reading in readings for c in reading.columns}
    names = list(batch.originals.values_list("name", flat=True))
    form.keep_fields_for(
        names, has_tables=bool(columns) or not all(n.lower().endswith(".txt") for n in names)
    )
    if form.is_valid():
        batch.options = dataclasses.asdict(
            form.options([column for column, _examples in columns.values()], options.columns)
        )
        batch.job = None
        batch.save()
        if "start" in request.POST:
            importing.request_import(batch)
        return redirect(request.path)

    problems = [problem for _reading, problem in previews if problem]
    context = {
        "form": form,
        "title": batches.title_of(batch),
        "problems": problems or ([batch.job.message] if batch.job and batch.job.message else []),
        "columns": columns.values(),
        "roles": ROLES,
        "labels": _labels_found(readings),
        "units": _first_units(readings, options),
    }
    return TemplateResponse(request, "exchange/preview.html", context)


def _previews(batch: Import, options: Options) -> list[tuple[Reading, str]]:
    originals = batch.originals.order_by("pk")[: batches.FILES_PREVIEWED]
    return [batches.preview(original.name, batches.content_of(original), options) for original in originals]


def _labels_found(readings: list[Reading]) -> list[tuple[str, int]]:
    """With their counts, in order of name, which puts a misspelling beside its label."""
    cells = Counter(cell for reading in readings for row in reading.rows for cell in row.labels.values())
    found: Counter[str] = Counter()
    for cell, count in cells.items():
        found.update(dict.fromkeys(map(format_path, parse_cell(cell) or []), count))
    return sorted(found.items())


def _first_units(readings: list[Reading], options: Options) -> list[dict[str, Any]]:
    units: list[dict[str, Any]] = []
    for reading in readings:
        for row in reading.rows[:UNITS_PREVIEWED]:
            shared = {"date": row.fields.get("date", ""), "labels": list(row.labels.values())}
            if row.text and (options.split or reading.is_document):
                passages = split_at_headings(row.text)[:UNITS_PREVIEWED]
                units += [
                    {"text": row.text[p.start : p.end], "headings": p.headings, **shared} for p in passages
                ]
            else:
                units.append({"text": row.text or row.key, "headings": row.headings, **shared})
            if len(units) >= UNITS_PREVIEWED:
                return units[:UNITS_PREVIEWED]
    return units
