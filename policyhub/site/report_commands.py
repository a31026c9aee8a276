"""`policyhub report` and `policyhub grouping`."""

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from django.http import QueryDict
from django.utils import translation

from analytics import jobs
from analytics.analyses.base import Analysis
from analytics.analyses.result import as_rows
from analytics.charts.look import Look
from analytics.data.frame import Frame
from analytics.data.groupings import unmatched
from analytics.data.study import Snapshot
from analytics.models import SavedGrouping, SavedReport, ThemeRun
from analytics.pages.groupings import GroupingForm
from annotation.codebooks.lookup import find_codebook, require_codebook
from annotation.corpus.text import fold
from policyhub.core import audit
from policyhub.core.downloads import FORMATS, table_chunks
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing
from policyhub.core.forms import errors_in
from policyhub.core.models import Project
from policyhub.site.commands import finish, run_with_progress
from policyhub.site.report_options import Asking, records_of

CHARTS = ("svg", "png")


def report(
    project: Project,
    analysis: str,
    codebook: str,
    table: str | None,
    out: Path | None,
    language: str,
    grey: bool,
    as_csv: bool,
    as_json: bool,
    **options: Any,
) -> None:
    chosen = (find_codebook if analysis == "corpus" else require_codebook)(project, codebook)
    options = {
        name: value for name, value in options.items() if value not in (None, "", ()) and value is not False
    }
    language, format = "zh-hans" if language == "zh" else language, out.suffix.lower()[1:] if out else ""
    formats = SavedReport.FORMATS if analysis == "full" else (*FORMATS, *CHARTS)
    if (out or analysis == "full") and format not in formats:
        raise Refusal(f"Give --out a name that ends in one of: {', '.join(f'.{each}' for each in formats)}")
    if as_csv and (as_json or out):
        raise Refusal("--csv prints the table, so it goes with neither --json nor --out.")
    asking = Asking(Snapshot(project, chosen), analysis, "--{}".format)
    if analysis == "full" and chosen and out:
        asking.refuse_others(options, ())
        job = jobs.request_report(chosen, None, project.title, language, grey, send=False)
        run_with_progress(job)
        with SavedReport.objects.get(job=job).path(format).open("rb") as saved, replacing(out) as stream:
            shutil.copyfileobj(saved, stream)
        audit.record(project, None, audit.Action.DOWNLOAD, project.title, out.name)
        return finish(as_json, f"The report is saved, and written to {out}.")

    is_read = format in CHARTS or not (as_json or as_csv or out or table)
    view = _analysis(asking, options, is_read)
    with translation.override(language):
        if out:
            _write(view, table, out, format, Look(grey))
            finish(as_json, f"Written to {out}.")
        elif is_read:
            _print(view)
        elif as_json:
            rows = list(records_of(view, table))
            click.echo(json.dumps({**view.about(), "rows": rows}, ensure_ascii=False))
        else:
            sys.stdout.buffer.writelines(table_chunks("csv", as_rows(records_of(view, table))))


def _analysis(asking: Asking, options: dict[str, Any], for_reading: bool) -> Analysis:
    if asking.name != "themes" or (codebook := asking.snapshot.codebook) is None:
        return asking.view(asking.query(options), for_reading)
    count, apart = options.pop("themes", None), options.pop("apart", False)
    job = jobs.request_themes(codebook, asking.query(options).urlencode(), count, apart, send=False)
    run_with_progress(job)
    return asking.view(QueryDict(f"run={ThemeRun.objects.get(job=job).pk}"), for_reading)


def _write(view: Analysis, table: str | None, out: Path, format: str, look: Look) -> None:
    if format not in CHARTS:
        chunks = table_chunks(format, as_rows(records_of(view, table)))
    elif (display := view.display()).charts:
        chunks = iter([display.chart_file(0, look, format)])
    else:
        raise Refusal("This view has no chart.")
    with replacing(out) as stream:
        stream.writelines(chunks)


def _print(view: Analysis) -> None:
    display = view.display()
    for table in display.tables:
        click.echo(table.title)
        for row in table.header, *table.rows:
            click.echo(
                "\t".join(
                    " ".join(f"{cell.text} {cell.detail and f'[{cell.detail}]'}".split()) for cell in row
                )
            )
        click.echo(f"{table.note}\n" if table.note else "")
    click.echo(" ".join(display.notes), err=True)


def save_grouping(
    project: Project, kind: str, name: str, lines: Sequence[str], field: str, codebook: str
) -> None:
    frame = Frame(project, find_codebook(project, codebook))
    saved = project.groupings.filter(name=name).first() or SavedGrouping(project=project)
    saved.kind = kind
    field = next((each for each in frame.field_names if fold(each) == fold(field)), field)
    form = GroupingForm(frame, {"name": name, "field": field, "lines": "\n".join(lines)}, saved)
    if not form.is_valid():
        raise Refusal(errors_in(form))
    if problem := unmatched(frame, form.save()):
        click.echo(problem, err=True)
    audit.record(project, None, audit.Action.GROUPING, name, saved.lines)
    click.echo(f"“{name}” is saved. Give it to --by or --then.")
