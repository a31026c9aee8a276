"""A report as one table, for a spreadsheet. Its columns are named as in the command's JSON."""

from collections.abc import Iterator

from annotation.agreement.report import Row
from annotation.codebooks.paths import format_cell
from policyhub.core.spreadsheets import Cell

FIGURES = (
    *("units", "alpha", "low", "high", "verdict", "percent_agreement", "cohen_kappa", "fleiss_kappa"),
    *(
        "gwet_ac1",
        "holsti",
        "holsti_composite",
        "answers",
        "units_chosen",
        "prevalence",
        "positive_agreement",
    ),
    "reason",
)


def table_rows(report: Row) -> Iterator[list[Cell]]:
    yield ["dimension", "round", "table", "name", "other", *FIGURES]
    for table, name, other, row in _parts(report):
        yield [report["dimension"], report["round"], table, name, other, *map(row.get, FIGURES)]


def _parts(report: Row) -> Iterator[tuple[str, Cell, Cell, Row]]:
    yield "headline", None, None, report
    if included := report["left_out"]["if_included"]:
        yield "not_blind_included", None, None, included
    yield from (("levels", row["level"], None, row) for row in report["levels"])
    yield from (("labels", name, None, row) for name, row in report["labels"].items())
    yield from (("pairs", row["coders"][0], row["coders"][1], row) for row in report["pairs"])
    yield from (("over_time", row["period"], row["start"], row) for row in report["over_time"])
    for row in report["confusions"]:
        label, other = row["labels"]
        yield "confusions", label, other or format_cell([]), row
