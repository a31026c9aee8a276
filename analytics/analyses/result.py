"""What an analysis gives. The page, the downloads, the command and the saved report all show this."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from analytics.charts.look import Drawing, Look
from policyhub.core.downloads import Rows

Record = dict[str, Any]
Further = dict[
    str, tuple[str, Callable[[], Iterable[Record]]]
]  # tables to download, by name, with their titles
Link = Sequence[tuple[str, Any]]  # what is added to the view's filters, to list the units behind a number


class Cell(NamedTuple):
    text: str
    link: Link | None = None
    detail: str = ""  # a second, smaller line
    style: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[Cell]
    rows: list[list[Cell]]  # the first cell of each names it
    note: str = ""


@dataclass(frozen=True)
class Chart:
    title: str
    draw: Callable[[Look], Drawing]
    note: str = ""


@dataclass
class Display:
    notes: list[str] = field(default_factory=list)  # what the figures rest on
    is_uncorrected: bool = False
    charts: list[Chart] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)

    def chart_file(self, place: int, look: Look, format: str) -> bytes:
        """It leaves without its page, so it carries the warning."""
        chart = self.charts[place]
        return chart.draw(look).file(
            format, " ".join([chart.note, *self.notes * self.is_uncorrected]).strip()
        )


def as_rows(records: Iterable[Record]) -> Rows:
    """For a table to download. Lists in cells are joined."""

    def rows(listed: Iterator[Record]) -> Rows:
        if (first := next(listed, None)) is None:
            yield [_("There is none here.")]
            return
        yield list(first)
        for record in chain([first], listed):
            yield [
                "|".join(map(str, cell)) if isinstance(cell, list) else _plain(cell)
                for cell in record.values()
            ]

    return rows(iter(records))


def _plain(value: Any) -> Any:
    return (
        round(value, 10)
        if isinstance(value, float)
        else str(value).lower()
        if isinstance(value, bool)
        else value
    )


def number(value: float) -> float | None:
    return None if value != value else value


def percent(share: float) -> str:
    return "–" if share != share else f"{share:.1%}"


def interval(low: float, high: float) -> str:
    return "" if low != low or low == high else f"{100 * low:.1f}–{100 * high:.1f}"
