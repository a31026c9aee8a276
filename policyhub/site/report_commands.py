"""`policyhub report` and `policyhub grouping`. Options become the address that the page would have."""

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
from analytics.analyses import analysis_named
from analytics.analyses.asking import FILTERS
from analytics.analyses.base import Analysis
from analytics.analyses.result import as_rows
from analytics.analyses.shares import BETWEEN_KEYS, group_name
from analytics.analyses.themes import ThemeUnits
from analytics.charts.look import Look
from analytics.data.frame import Frame
from analytics.data.groupings import grouping, unmatched
from analytics.data.study import Snapshot
from analytics.models import SavedGrouping, SavedReport, ThemeRun
from analytics.pages.groupings import GroupingForm
from annotation.codebooks.lookup import find_codebook, require_codebook
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.corpus.text import fold
from policyhub.core.downloads import FORMATS, table_chunks
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing
from policyhub.core.models import Project
from policyhub.site.commands import finish, run_with_progress

CHARTS = ("svg", "png")
OPTIONS = {
    "leave": "leave-out",
    "q": "words",
    "first": "from",
    "last": "to",
    "within": "in",
}  # where they differ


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
    if out and not out.parent.is_dir():
        raise Refusal(f"There is no folder {out.parent}.")
    if as_csv and (as_json or out):
        raise Refusal("--csv prints the table, so it goes with neither --json nor --out.")
    if analysis == "full" and chosen and out:
        _refuse_others(analysis, options, ())
        job = jobs.request_report(chosen, None, project.title, language, grey, send=False)
        run_with_progress(job)
        shutil.copyfile(SavedReport.objects.get(job=job).path(format), out)
        return finish(as_json, f"The report is saved, and written to {out}.")

    is_read = format in CHARTS or not (as_json or as_csv or out or table)
    view = _analysis(Snapshot(project, chosen), analysis, options, is_read)
    with translation.override(language):
        if out:
            _write(view, table, out, format, Look(grey))
            finish(as_json, f"Written to {out}.")
        elif is_read:
            _print(view)
        elif as_json:
            rows = list(_records(view, table))
            click.echo(json.dumps({**view.about(), "rows": rows}, ensure_ascii=False))
        else:
            sys.stdout.buffer.writelines(table_chunks("csv", as_rows(_records(view, table))))


def _analysis(snapshot: Snapshot, name: str, options: dict[str, Any], for_reading: bool) -> Analysis:
    kind, codebook = analysis_named(name), snapshot.codebook
    settings = ThemeUnits.settings if name == "themes" else kind.settings
    more = {"shares": ["compare"], "themes": ["themes", "apart"], "corpus": ["dimension"]}.get(name, [])
    _refuse_others(name, options, [*settings, *FILTERS, "within", *more])
    query = QueryDict(mutable=True)
    if name == "shares":
        query["by"] = ""  # where the page begins with years
    if codebook and name != "corpus":
        options |= _ids(codebook, name, options)
    if "compare" in options:
        by = [grouping(snapshot.frame, options[each]) for each in ("by", "then") if each in options]
        for setting, written in zip(("one", "other"), options.pop("compare"), strict=True):
            if len(parts := written.split(BETWEEN_KEYS, len(by) - 1)) != len(by):
                raise Refusal("--compare takes two groups of --by; with --then, each as “A × B”.")
            options[setting] = group_name(
                tuple(each.key_named(part) for each, part in zip(by, parts, strict=True))
            )
    for pair in options.pop("within", ()):
        field, equals, group = pair.partition("=")
        if not equals:
            raise Refusal("Write --in FIELD=GROUP, such as year=2020.")
        query.update({"of": field, "is": grouping(snapshot.frame, field).key_named(group or "(missing)")})
    count, apart = options.pop("themes", None), options.pop("apart", False)
    for option, value in options.items():
        query.setlist(option, list(map(str, value if isinstance(value, list) else [value])))
    if codebook and name == "themes":
        run_with_progress(job := jobs.request_themes(codebook, query.urlencode(), count, apart, send=False))
        query = QueryDict(f"run={ThemeRun.objects.get(job=job).pk}")
    view = kind(snapshot, query, for_reading)
    if "one" in query and "differences" not in view.further_tables():
        raise Refusal("--compare takes two different groups that both have units in this view.")
    return view


def _refuse_others(analysis: str, options: dict[str, Any], taken: Sequence[str]) -> None:
    if others := [f"--{OPTIONS.get(name, name)}" for name in options if name not in taken]:
        raise Refusal(f"“{analysis}” takes no {', '.join(others)}.")


def _ids(codebook: Codebook, analysis: str, options: dict[str, Any]) -> dict[str, Any]:
    scheme = scheme_of(codebook)
    if analysis == "crosstab":  # it takes the first two by default
        trees = {name: scheme.pick(options[name]) for name in ("dimension", "across") if name in options}
    else:
        trees = {"dimension": scheme.pick(options.get("dimension"))}
    ids: dict[str, Any] = {name: tree.key for name, tree in trees.items()}
    among = scheme.trees if analysis == "crosstab" else list(trees.values())
    if "leave" in options:
        ids["leave"] = [pk for name in options["leave"] for pk in _labels_named(among, name)]
    if "label" in options:
        ids["label"] = _labels_named(among, options["label"])[0]
    return ids


def _labels_named(trees: Sequence[Tree], name: str) -> list[int]:
    """By the full path or, where that is clear, by its end: in each of these dimensions, one at most."""
    found = []
    for tree in trees:
        nodes = [node for node in tree.nodes if fold(node.full_name) == fold(name)]
        nodes = nodes or [
            node for node in tree.nodes if fold(name) in (fold(node.label.name), fold(node.label.second_name))
        ]
        if len(nodes) > 1:
            raise Refusal(f"Name one of these labels in full: {'; '.join(node.full_name for node in nodes)}")
        found += [node.label.pk for node in nodes]
    if not found:
        raise Refusal(f"There is no label “{name}”.")
    return found


def _records(view: Analysis, table: str | None) -> Any:
    further = view.further_tables()
    if table and table not in further:
        raise Refusal(f"There is no table “{table}”. Further tables here: {', '.join(further) or 'none'}.")
    return further[table][1]() if table else view.records()


def _write(view: Analysis, table: str | None, out: Path, format: str, look: Look) -> None:
    if format not in CHARTS:
        chunks = table_chunks(format, as_rows(_records(view, table)))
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
        raise Refusal(" ".join(str(problem) for problems in form.errors.values() for problem in problems))
    if problem := unmatched(frame, form.save()):
        click.echo(problem, err=True)
    click.echo(f"“{name}” is saved. Give it to --by or --then.")
