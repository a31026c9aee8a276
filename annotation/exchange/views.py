import dataclasses
import json
from contextlib import suppress
from pathlib import PurePosixPath

from django.conf import settings
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRefresh

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from annotation.corpus import readers
from annotation.corpus.models import Import, Original
from annotation.corpus.readers.archives import is_litter
from annotation.exchange import batches, importing, previews
from annotation.exchange.columns import ROLES
from annotation.exchange.forms import OptionsForm
from annotation.exchange.intake import Incoming
from annotation.exchange.lines import MAX_FILE_MB
from annotation.exchange.options import Options
from annotation.exchange.tables import TEXT_TABLES, WORKBOOKS
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.errors import Refusal
from policyhub.core.forms import refusals_shown_in
from policyhub.core.models import Role
from policyhub.core.views.jobs import jobs_context

LEFT_OUT_SHOWN = 500


@project_view(Role.MANAGER)
def upload(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    if request.method == "POST":
        try:
            if not (files := _uploaded(request)):
                raise Refusal(_("Choose at least one file."))
            batch = batches.store(
                member.project, member.user, files, Options(codebook=codebook.name if codebook else "")
            )
            return redirect("import", member.project.name, batch.pk)
        except Refusal as refusal:
            messages.error(request, str(refusal))
    earlier = member.project.imports.select_related("job").order_by("-pk")[:20]
    context = {
        "imports": [(batch, batch.job.title if batch.job else batches.title_of(batch)) for batch in earlier],
        "accepted": ",".join([*readers.SUFFIXES, *TEXT_TABLES, *WORKBOOKS, ".gz", ".zip"]),
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "table_mb": MAX_FILE_MB,
        "document_mb": readers.MAX_DOCUMENT_MB,
    }
    return TemplateResponse(request, "exchange/upload.html", context)


def _uploaded(request: HttpRequest) -> list[Incoming]:
    """The page's script sends each file's path within its folder."""
    files = request.FILES.getlist("files")
    paths = [file.name or "" for file in files]
    with suppress(ValueError, RecursionError):
        sent = json.loads(request.POST.get("paths", ""))
        if isinstance(sent, list) and len(sent) == len(files):
            paths = [str(path)[:1000] for path in sent]
    every, given = (
        set(paths),
        [Incoming(file.file, path) for file, path in zip(files, paths, strict=True) if file.file],
    )
    in_folders = sorted(
        (file for file in given if "/" in str(file)), key=str
    )  # browsers give them in any order
    return [file for file in given if "/" not in str(file)] + [
        f for f in in_folders if not is_litter(str(f), every)
    ]


@project_view(Role.MANAGER)
def one_import(request: HttpRequest, member: Member, import_id: int) -> HttpResponse:
    """The preview, until the import is started; then its progress. A failed one is previewed again."""
    batch = get_object_or_404(member.project.imports, pk=import_id)
    if batch.job and not (batch.job.can_retry and batch.state == Import.State.HIDDEN):
        context = {**jobs_context([batch.job]), "left_out": batches.left_out(batch)[:LEFT_OUT_SHOWN]}
        return TemplateResponse(request, "exchange/progress.html", context | {"batch": batch})
    if "HX-Request" in request.headers:  # the progress page is asking, and must give way to the preview
        return HttpResponseClientRefresh()

    options = batches.options_of(batch)
    codebooks = list(Codebook.objects.filter(project=member.project).visible())
    form = OptionsForm(codebooks, request.POST or None, initial=batch.options)
    previewed = previews.of_import(batch, options)
    readings = [reading for reading, _problem in previewed]
    columns = {c.name: (c, reading.examples.get(c.name)) for reading in readings for c in reading.columns}
    names = list(batch.originals.values_list("name", flat=True))
    form.keep_fields_for(names, readings, options)
    if form.is_valid():
        with refusals_shown_in(form):
            chosen = form.options([column for column, _examples in columns.values()], options.columns)
            batch.options, batch.job = dataclasses.asdict(chosen), None
            batch.save()
            if "start" in request.POST:
                importing.request_import(batch, starter=member.user)
            return redirect(request.path)

    problems = [problem for _reading, problem in previewed if problem]
    context = {
        "form": form,
        "title": batches.title_of(batch),
        "problems": problems or ([batch.job.message] if batch.job and batch.job.message else []),
        "files": len(names),
        "documents": previews.documents_found(readings),
        "describing": [reading.name for reading in readings if reading.describes],
        "from_tools": [reading for reading in readings if reading.tool],
        "columns": columns.values(),
        "namesakes": [] if options.coders else previews.namesakes(member.project, readings),
        "looks_whole": not options.split and previews.has_whole_documents(readings),
        "roles": ROLES,
        "makes_codebook": not codebooks,
        "labels": previews.labels_found(readings),
        "units": previews.first_units(readings, options),
    }
    return TemplateResponse(request, "exchange/preview.html", context)


@project_view(Role.MANAGER)
def download_original(request: HttpRequest, member: Member, original_id: int) -> FileResponse:
    """As an attachment of one fixed type: a saved page must never run on this site."""
    original = get_object_or_404(
        Original.objects.exclude(file=""), pk=original_id, batch__project=member.project
    )
    name = "".join(filter(str.isprintable, PurePosixPath(original.name).name))
    member.log(Action.DOWNLOAD, original.name)
    return FileResponse(
        original.file.open("rb"), as_attachment=True, filename=name, content_type="application/octet-stream"
    )
