"""A network on a ring. Unlike a layout by forces, it is the same each time, and no name covers another."""

import math
from collections.abc import Sequence
from typing import Any

import altair as alt
from django.utils.translation import gettext as _

from analytics.charts.look import SERIES, Drawing, Look, distinct

MAX_NODES = 36
ROW = 30  # pixels from one node to the next below it
PULL = 0.35  # of an edge's middle, from the centre


def network(
    titles: Sequence[str],
    sizes: Sequence[int],
    families: Sequence[str],
    edges: Sequence[tuple[int, int, int]],
    what: str,
    look: Look,
) -> Drawing:
    """An edge is two nodes' places and a weight. Nodes of a family have one colour."""
    kinds = list(dict.fromkeys(families))
    names = (
        dict(zip(kinds, distinct(kinds), strict=True))
        if len(kinds) <= SERIES and len(kinds) < len(titles)
        else {}
    )
    places = _ring(len(titles))
    nodes = [
        {"x": x, "y": y, "name": name, "size": size, "family": names.get(family, "")}
        for (x, y), name, size, family in zip(places, distinct(titles), sizes, families, strict=True)
    ]
    lines = []
    for number, (one, other, weight) in enumerate(edges):
        middle = [PULL * (a + b) / 2 for a, b in zip(places[one], places[other], strict=True)]
        for step, (x, y) in enumerate([places[one], middle, places[other]]):
            lines.append({"edge": number, "step": step, "x": x, "y": y, "weight": weight})

    side, scale = max(260, ROW * math.ceil(len(titles) / 2)), alt.Scale(domain=[-1, 1], nice=False)
    at: dict[str, Any] = {
        "x": alt.X("x:Q", axis=None, scale=scale),
        "y": alt.Y("y:Q", axis=None, scale=scale),
    }
    heaviest = max(weight for *_ends, weight in edges)
    weights = alt.Scale(domain=[0, heaviest], range=[0.3, 9])
    below: dict[str, Any] = {
        "orient": "bottom",
        "direction": "horizontal",
        "tickCount": min(3, heaviest),  # more would fall on halves
        "format": ",d",
    }
    drawn_edges = (
        alt.Chart(alt.NamedData("lines"))
        .mark_line(interpolate="basis", color="#707070", opacity=0.4)
        .encode(
            **at,
            detail="edge:N",
            order="step:Q",
            strokeWidth=alt.StrokeWidth(
                "weight:Q", scale=weights, legend=alt.Legend(title=_("Together"), **below)
            ),
        )
    )
    base = alt.Chart(alt.NamedData("nodes")).encode(**at)
    size = alt.Size(
        "size:Q",
        scale=alt.Scale(domain=[0, max(sizes)], range=[12, 620]),
        legend=alt.Legend(title=what, **below),
    )
    dots = base.mark_point(filled=True, opacity=1).encode(
        size=size, **look.series(list(names.values()) or [""], "family")
    )
    sides: list[tuple[str, Any, int]] = [("datum.x > 0", "left", 18), ("datum.x < 0", "right", -18)]
    words = [
        base.transform_filter(test).mark_text(align=align, dx=dx, fontSize=12).encode(text="name:N")
        for test, align, dx in sides
    ]
    chart = alt.layer(drawn_edges, dots, *words).properties(width=min(side, 440), height=side)
    return Drawing(chart, {"nodes": nodes, "lines": lines})


def _ring(count: int) -> list[tuple[float, float]]:
    """Down the right and up the left, at even heights."""
    places = []
    for side, own in (1, math.ceil(count / 2)), (-1, count // 2):
        for row in range(own):
            y = side * (1 - (2 * row + 1) / own)
            places.append((side * math.sqrt(1 - y * y), y))
    return places
