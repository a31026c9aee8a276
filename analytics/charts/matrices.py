"""A table of figures as shaded cells."""

from collections.abc import Sequence

import altair as alt
import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from analytics.charts.look import LABEL_LIMIT, WIDTH, Drawing, Look, distinct, ordinal_axis

MAX_ROWS, MAX_COLUMNS = 30, 30


def chart_note(values: NDArray) -> str:
    is_cut = values.shape[0] > MAX_ROWS or values.shape[1] > MAX_COLUMNS
    return (
        _("The chart has the largest %d rows and columns. The table has more.") % MAX_ROWS if is_cut else ""
    )


def matrix(
    values: NDArray,
    row_titles: Sequence[str],
    column_titles: Sequence[str],
    what: str,
    form: str,
    look: Look,
    rough: NDArray | None = None,
    row_sizes: NDArray | None = None,
    column_sizes: NDArray | None = None,
) -> Drawing:
    """`form` is a format that Python and Vega share. Too many rows or columns are cut by their sizes."""
    rows, columns = (
        np.sort(np.argsort(-(np.nansum(values, axis) if sizes is None else sizes), kind="stable")[:most])
        for axis, sizes, most in ((1, row_sizes, MAX_ROWS), (0, column_sizes, MAX_COLUMNS))
    )
    down, across = distinct([row_titles[r] for r in rows]), distinct([column_titles[c] for c in columns])
    highest = float(np.nan_to_num(values[np.ix_(rows, columns)]).max()) or 1
    points = [
        {
            "row": row_title,
            "column": column_title,
            "value": (value := float(values[row, column])),
            "text": "≈" * bool(rough is not None and rough[row, column]) + format(value, form),
            "dark": value > 0.55 * highest,
        }
        for row, row_title in zip(rows, down, strict=True)
        for column, column_title in zip(columns, across, strict=True)
        if not np.isnan(values[row, column])
    ]
    needed = 6 + 5.4 * max((len(point["text"]) for point in points), default=1)  # type: ignore[arg-type]
    width = len(across) * min(96, max(needed, WIDTH * 0.75 / len(across)))
    base = alt.Chart(alt.NamedData("points"), width=width, height=alt.Step(21)).encode(
        x=alt.X(
            "column:N", title=None, scale=alt.Scale(domain=across), axis=ordinal_axis(across, width, False)
        ),
        y=alt.Y("row:N", title=None, scale=alt.Scale(domain=down), axis=alt.Axis(labelLimit=LABEL_LIMIT)),
    )
    legend = alt.Legend(
        title=what, format=form, orient="top", direction="horizontal", gradientThickness=8, tickCount=3
    )
    scale = alt.Scale(domain=[0, highest], range=look.ramp, interpolate="lab")
    cells = base.mark_rect(stroke="white").encode(fill=alt.Fill("value:Q", scale=scale, legend=legend))
    ink = alt.condition("datum.dark", alt.value("white"), alt.value("#222222"))
    return Drawing(cells + base.mark_text(fontSize=9.5).encode(text="text:N", color=ink), {"points": points})
