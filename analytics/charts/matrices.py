"""A table of figures as shaded cells."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
from numpy.typing import NDArray

from analytics.charts.look import LABEL_LIMIT, WIDTH, Drawing, Look, distinct, ordinal_axis


def matrix(
    values: NDArray,
    rough: NDArray,
    rows: Sequence[str],
    columns: Sequence[str],
    what: str,
    form: str,
    look: Look,
) -> Drawing:
    """`form` is a format that Python and Vega share."""
    down, across, highest = distinct(rows), distinct(columns), float(np.nan_to_num(values).max()) or 1
    points: list[dict[str, Any]] = [
        {
            "row": down[row],
            "column": across[column],
            "value": (value := float(values[row, column])),
            "text": "≈" * bool(rough[row, column]) + format(value, form),
            "dark": value > 0.55 * highest,
        }
        for row, column in np.argwhere(~np.isnan(values))
    ]
    needed = 6 + 5.4 * max((len(point["text"]) for point in points), default=1)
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
