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


def unit_rows(units: QuerySet[Unit], suffixes: dict[Tree, str], further: FurtherColumns) -> Rows:
    fields = metadata.field_names(units)
    has_headings = units.filter(headings__isnull=False).exists()
    label_names = [f"labels{suffix}" for suffix in suffixes.values()] or ["labels"]
    header = [
        "id",
        "text",
        *label_names,
        *further.names,
        *fields,
        *["headings"] * has_headings,
        "unit_number",
    ]
    yield header

    for page in _pages(units):
        unit_ids = [row[0] for row in page]
        labels = [_final_labels(tree, unit_ids) for tree in suffixes] or [{}]
        for (pk, key, text, number, headings, *values), more in zip(
            page, further.cells(unit_ids), strict=True
        ):
            own = metadata.merge(values)
            row = [key, text, *[cells.get(pk, "") for cells in labels], *more]
            row += [own.get(name, "") for name in fields]
            row += [format_path(headings or ())] * has_headings
            yield [*row, number]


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


def _final_labels(tree: Tree, unit_ids: list[int]) -> dict[int, str]:
    items = Item.objects.filter(unit__in=unit_ids, codebook=tree.dimension.codebook_id)
    finals = FinalAnswer.objects.filter(item__in=items, dimension=tree.dimension)
    return {pk: tree.format(labels) for pk, labels in finals.values_list("item__unit", "labels")}
