"""The numbered list of documents, and the coding table."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from analytics.analyses.result import Cell, Table
from analytics.data.labelling import Labelling
from analytics.data.study import Study
from analytics.handover.paper import PRINTED_ROWS, Appendix, Part
from annotation.corpus import metadata
from annotation.corpus.description import FIELD_NAMES, shown_value
from annotation.corpus.models import Document, Unit
from policyhub.core.database import chunks
from policyhub.core.downloads import Rows

LISTED = ("title", "issuer", "number", "date", "region", "source")
EXCERPT = 80  # characters


def documents(study: Study) -> Appendix:
    def rows() -> Rows:
        yield [_("No."), *(str(FIELD_NAMES[name]) for name in LISTED), _("Units")]
        sizes = zip(
            study.frame.document_ids.tolist(), np.bincount(study.frame.documents).tolist(), strict=True
        )
        for chunk in map(dict, chunks(sizes, 500)):
            for document in Document.objects.filter(pk__in=chunk).defer("sketch", "marks").order_by("number"):
                fields = {"title": document.key} | metadata.of_document(document)
                yield [
                    document.number,
                    *(shown_value(name, fields.get(name, "")) for name in LISTED),
                    chunk[document.pk],
                ]

    return Appendix(
        _("Documents"), rows, study.document_count, lambda row: [*map(str, row[:5]), str(row[-1])]
    )


def coding_table(study: Study) -> Appendix:
    labellings = [study.labelling(tree) for tree in study.snapshot.trees]
    names = [each.tree.dimension.name for each in labellings]

    def rows() -> Rows:
        header = [cell for name in names for cell in (name, _("Rests on"))]
        yield [_("Unit"), _("Text"), *header, _("Random sample"), _("Headings"), "id"]
        drawn = study.lottery.design.drawn
        for chunk in chunks(range(len(study)), 500):
            unit_ids = study.unit_ids[chunk].tolist()
            found = Unit.objects.filter(pk__in=unit_ids).values_list(
                "pk", "number", "text", "headings", "key"
            )
            units = {pk: rest for pk, *rest in found}
            coded = zip(*(_coded(each, chunk) for each in labellings), strict=True)
            for row, pk, pairs in zip(chunk, unit_ids, coded, strict=True):
                number, text, headings, key = units[pk]
                cells = [cell for pair in pairs for cell in pair]
                yield [number, text, *cells, int(drawn[row]), " › ".join(headings or ()), key]

    def printed(row: list) -> list[str]:
        return [row[0], Truncator(" ".join(row[1][: 4 * EXCERPT].split())).chars(EXCERPT), *row[2:-3]]

    return Appendix(_("Coding table"), rows, len(study), printed)


def _coded(labelling: Labelling, rows: list[int]) -> Iterator[tuple[str, str]]:
    kinds = {True: _("Final answer"), False: _("Predicted")}
    for row in rows:
        names = [labelling.titles[column] for column in labelling.columns_of(row)]
        is_covered = labelling.covered[row]
        yield (
            ("; ".join(names) or _("No label applies"), kinds[bool(labelling.answered[row])])
            if is_covered
            else ("", "")
        )


def as_printed(appendix: Appendix) -> Part:
    header, *rows = (
        [Cell(text, style="words") for text in appendix.printed(list(row))]
        for row in islice(appendix.rows(), PRINTED_ROWS + 1)
    )
    note = _("These are the first %(shown)s of %(all)s rows. The workbook has them all.")
    notes = [note % {"shown": f"{len(rows):,}", "all": f"{appendix.count:,}"}] * (len(rows) < appendix.count)
    return Part(_("Appendix: %s") % appendix.title, notes, [], [Table(appendix.title, header, rows)])
