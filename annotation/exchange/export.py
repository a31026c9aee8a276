"""A codebook's units as a table, streamed in flat memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from annotation.codebooks.models import Codebook
from annotation.codebooks.paths import format_path
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.coding.models import FinalAnswer, Item
from annotation.corpus import metadata
from annotation.corpus.models import Unit
from policyhub.core.downloads import Rows
from policyhub.core.spreadsheets import Cell

PAGE_SIZE = 2000


@dataclass(frozen=True)
class FurtherColumns:
    """Columns that the caller adds. `cells` maps unit ids to a row of cells for each."""

    names: list[str]
    cells: Callable[[Sequence[int]], Sequence[Sequence[Cell]]]


def column_suffixes(codebook: Codebook, dimension: str | None) -> dict[Tree, str]:
    """The dimensions to export, with what follows `labels` in each one's column name."""
    scheme = scheme_of(codebook)
    main = scheme.pick(dimension) if dimension else scheme.main
    others = [] if dimension else [tree for tree in scheme.trees if tree is not main]
    return {tree: "" if tree is main else f":{tree.dimension.name}" for tree in [main, *others] if tree}


class UnitColumns:
    """What every export tells of a unit: its id and text, then the caller's cells, then its metadata."""

    def __init__(self, units: QuerySet[Unit]) -> None:
        self._units = units
        self._fields = metadata.field_names(units)
        self._has_headings = units.filter(headings__isnull=False).exists()

    def header(self, middle: Sequence[str]) -> list[Cell]:
        return ["id", "text", *middle, *self._fields, *["headings"] * self._has_headings, "unit_number"]

    def pages(self) -> Iterator[dict[int, tuple[list[Cell], list[Cell]]]]:
        """By unit id, the cells before and after the caller's."""
        for page in _pages(self._units):
            cells: dict[int, tuple[list[Cell], list[Cell]]] = {}
            for pk, key, text, number, headings, *values in page:
                own = metadata.merge(values)
                path = [format_path(headings or ())] * self._has_headings
                cells[pk] = [key, text], [*(own.get(name, "") for name in self._fields), *path, number]
            yield cells


def unit_rows(units: QuerySet[Unit], suffixes: dict[Tree, str], further: FurtherColumns) -> Rows:
    columns = UnitColumns(units)
    label_names = [f"labels{suffix}" for suffix in suffixes.values()] or ["labels"]
    yield columns.header([*label_names, *further.names])
    for page in columns.pages():
        unit_ids = list(page)
        labels = [final_labels(tree, unit_ids) for tree in suffixes] or [{}]
        for (pk, (before, after)), more in zip(page.items(), further.cells(unit_ids), strict=True):
            yield [*before, *[cells.get(pk, "") for cells in labels], *more, *after]


def _pages(units: QuerySet[Unit]) -> Iterator[list[tuple]]:
    """In import order. Each page is a query of its own, so a slow download holds nothing open."""
    columns = ("position", "start", "pk", "key", "text", "number", "headings", *metadata.COLUMNS)
    for batch_id in list(units.order_by("batch").values_list("batch", flat=True).distinct()):
        of_batch = rest = units.filter(batch=batch_id).order_by(*columns[:3]).values_list(*columns)
        while page := list(rest[:PAGE_SIZE]):
            yield [row[2:] for row in page]
            position, start, pk = page[-1][:3]
            later = Q(position__gt=position) | Q(start__gt=start) | Q(start=start, pk__gt=pk)
            rest = of_batch.filter(later, position__gte=position)


def final_labels(tree: Tree, unit_ids: list[int], *conditions: Q) -> dict[int, str]:
    items = Item.objects.filter(unit__in=unit_ids, codebook=tree.dimension.codebook_id)
    finals = FinalAnswer.objects.filter(*conditions, item__in=items, dimension=tree.dimension)
    return {pk: tree.format(labels) for pk, labels in finals.values_list("item__unit", "labels")}
