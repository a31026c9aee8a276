"""What fits into a chart. The tables have the rest."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from analytics.analyses.result import Chart
from analytics.charts.matrices import matrix

THIN_GROUP = 10  # units
MAX_ROWS, MAX_COLUMNS = 30, 25


def without_thin(groups: list[int], sizes: Sequence[int] | NDArray, notes: list[str]) -> list[int]:
    """One unit makes a share of 0 or 100%, which would drown the rest, unless most groups are such."""
    solid = [group for group in groups if sizes[group] >= THIN_GROUP]
    if 1 < len(solid) < len(groups) and 2 * sum(sizes[g] for g in solid) > sum(sizes[g] for g in groups):
        notes.append(_("Groups of fewer than %d units are only in the table.") % THIN_GROUP)
        return solid
    return groups


def matrix_chart(
    title: str,
    values: NDArray,
    titles: Sequence[Sequence[str]],
    what: str,
    form: str,
    units: NDArray | None = None,
    rough: NDArray | None = None,
) -> Chart:
    """`titles` are the rows' and the columns'. Where the columns are groups, `units` are their sizes."""
    notes: list[str] = []
    columns = np.arange(values.shape[1])
    if units is not None:
        columns = np.array(without_thin(columns.tolist(), units, notes))
    weights = np.nansum(values, axis=0) if units is None else units
    most_rows = MAX_COLUMNS if titles[0] is titles[1] else MAX_ROWS
    if len(values) > most_rows or len(columns) > MAX_COLUMNS:
        notes.append(_("Smaller rows and columns are only in the table."))
    columns = np.sort(columns[np.argsort(-weights[columns], kind="stable")[:MAX_COLUMNS]])
    rows = np.sort(np.argsort(-np.nansum(values, axis=1), kind="stable")[:most_rows])
    down, across = [titles[0][r] for r in rows.tolist()], [titles[1][c] for c in columns.tolist()]
    cells = np.ix_(rows, columns)
    is_rough = np.zeros(values.shape, dtype=bool) if rough is None else rough
    return Chart(
        title, partial(matrix, values[cells], is_rough[cells], down, across, what, form), " ".join(notes)
    )
