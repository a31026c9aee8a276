"""The job that writes a report's three files from one snapshot of the project."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import BinaryIO

import numpy as np
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from analytics.analyses import analysis_named
from analytics.analyses.base import Empty
from analytics.analyses.result import Record, Table, as_rows
from analytics.charts.look import Look
from analytics.data.study import Snapshot, Study
from analytics.handover import appendices
from analytics.handover.methods import methods
from analytics.handover.paper import Figure, Paper, Part, in_blocks
from analytics.handover.word import write_word
from analytics.markup import table_html
from analytics.models import SavedReport
from annotation.codebooks.models import Codebook
from policyhub.core.downloads import Rows
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing
from policyhub.core.jobs.run import Run
from policyhub.core.spreadsheets import Sheet, workbook_chunks

Progress = Callable[[float], None]


def save_report(
    run: Run,
    codebook: Codebook,
    author_id: int | None,
    heading: str,
    language: str,
    grey: bool,
    sections: list,
) -> str:
    done = _("The report “%s” is saved.") % heading
    if SavedReport.objects.filter(job=run.job).exists():
        return done
    report = SavedReport(
        codebook=codebook, job=run.job, author_id=author_id, title=heading, language=language
    )
    counting, writing = _("Working out the figures"), _("Writing the files")
    report.path("").parent.mkdir(parents=True, exist_ok=True)
    with translation.override(language):
        paper = _paper(report, Look(grey), sections, lambda share: run.progress(0.4 * share, counting))
        workbook = partial(_write_workbook, progress=lambda share: run.progress(0.7 + 0.3 * share, writing))
        writers: dict[str, Callable[[Paper, BinaryIO], None]] = {
            "html": _write_html,
            "docx": write_word,
            "xlsx": workbook,
        }
        try:
            for place, (format, write) in enumerate(writers.items()):
                run.progress(0.4 + 0.15 * place, writing)
                with replacing(report.path(format)) as stream:
                    write(paper, stream)
        except BaseException:
            if run.is_current:
                report.delete_files()
            raise
    report.save()
    return done


def _paper(report: SavedReport, look: Look, sections: list, progress: Progress) -> Paper:
    codebook = report.codebook
    snapshot = Snapshot(codebook.project, codebook)
    study = Study(snapshot, np.arange(len(snapshot.frame)))
    if not len(study) or not snapshot.trees:
        raise Refusal(_("There is nothing to report yet. Import texts, and give the codebook labels."))
    parts, wanted = {}, sections or _usual_sections(snapshot)
    for place, (name, query, called) in enumerate(wanted):
        progress(place / (len(wanted) + 1))
        try:
            parts[name, place] = _part(snapshot, name, QueryDict(query), look)
        except Refusal as refusal:
            if sections or not isinstance(refusal, Empty):
                raise Refusal(f"{called or name}: {refusal}") from refusal
    listed = [appendices.documents(study), appendices.coding_table(study)]
    facts = {"project": codebook.project.title, "time": f"{timezone.now():%Y-%m-%d %H:%M} UTC"}
    byline = _("Project: %(project)s. Figures as of %(time)s, from PolicyHub.") % facts
    how = methods(study, codebook, [name for name, _place in parts])
    return Paper(
        report.title,
        byline,
        report.language,
        how,
        list(parts.values()),
        listed,
        list(map(appendices.as_printed, listed)),
    )


def _usual_sections(snapshot: Snapshot) -> list[tuple[str, str, str]]:
    has_passages = len(snapshot.frame) > len(snapshot.frame.document_ids)
    each = [
        (name, f"dimension={tree.key}", "")
        for name in ("shares", "network", "priorities")
        for tree in snapshot.trees
        if name == "shares" or tree.dimension.multi_label or has_passages  # or no two labels can meet
    ]
    return [("corpus", "", ""), *each, ("crosstab", "", "")]


def _part(snapshot: Snapshot, name: str, query: QueryDict, look: Look) -> Part:
    analysis = analysis_named(name)(snapshot, query, for_reading=True)
    display = analysis.display()
    figures = [Figure(chart.title, chart.draw(look), chart.note) for chart in display.charts]

    def records() -> Iterator[Record]:
        try:
            yield from analysis_named(name)(snapshot, query).records()
        except Refusal as refusal:  # too many groups for more than the largest
            yield {"problem": str(refusal)}

    return Part(analysis.full_title, [" ".join(display.notes)], figures, display.tables, records)


def _write_html(paper: Paper, stream: BinaryIO) -> None:
    figures, tables = count(1), count(1)
    parts = [
        {
            "title": part.title,
            "notes": part.notes,
            "figures": [(next(figures), each, each.drawing.file("svg").decode()) for each in part.figures],
            "tables": [
                (number, block, table_html(block))
                for table, number in zip(part.tables, tables, strict=False)
                for block in in_blocks(table)
            ],
        }
        for part in paper.printed
    ]
    stream.write(render_to_string("analytics/paper.html", {"paper": paper, "parts": parts}).encode())


def _write_workbook(paper: Paper, stream: BinaryIO, progress: Progress) -> None:
    """Each table as it is printed and numbered; and each part's figures as numbers, a row for each."""
    contents: list[list[str]] = [
        [paper.title, ""],
        ["", paper.byline],
        *([_("Methods"), each] for each in paper.methods.notes),
    ]
    sheets, tables = [], count(1)
    for number, part in enumerate([paper.methods, *paper.parts]):
        for table in part.tables:
            sheets.append(Sheet(f"{_('Table')} {next(tables)}", _as_printed(table)))
            contents.append([sheets[-1].title, " ".join([f"{table.title}.", table.note])])
        if part.records:
            sheets.append(Sheet(f"{_('Data')} {number}", as_rows(part.records())))
            contents.append([sheets[-1].title, " ".join([f"{part.title}.", *part.notes])])

    def watched(rows: Rows, total: int) -> Rows:
        for done, row in enumerate(rows):
            progress(done / (total + 1))
            yield row

    sheets += [Sheet(each.title, each.rows()) for each in paper.appendices]
    sheets[-1] = replace(sheets[-1], rows=watched(sheets[-1].rows, paper.appendices[-1].count))
    stream.writelines(workbook_chunks([Sheet(_("Contents"), contents, (18, 110)), *sheets]))


def _as_printed(table: Table) -> Rows:
    return (
        [f"{cell.text} ({cell.detail})" if cell.detail else cell.text for cell in row]
        for row in (table.header, *table.rows)
    )
