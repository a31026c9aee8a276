"""Shares with their intervals. A point has a `label`, `share`, `low`, `high`, and whether it is `rough`."""

from typing import Any, NamedTuple

import altair as alt

from analytics.charts.look import LABEL_LIMIT, WIDTH, Drawing, Look, ordinal_axis

Points = list[dict[str, Any]]
POINTS = alt.NamedData("points")
HAS_INTERVAL = "datum.low < datum.high"
PERCENT = ".1~%"


class Layout(NamedTuple):
    labels: list[str]
    groups: list[str]
    series: list[str]  # the groups of a second grouping
    axis: str


def bars(points: Points, axis: str, look: Look) -> Drawing:
    names = [point["label"] for point in points]
    base = alt.Chart(POINTS, width=WIDTH * 0.7, height=alt.Step(22)).encode(
        y=alt.Y("label:N", title=None, scale=alt.Scale(domain=names), axis=alt.Axis(labelLimit=LABEL_LIMIT))
    )
    colour = look.colours[look.grey]
    filled = base.mark_bar(stroke=colour, size=14).encode(
        x=alt.X("share:Q", title=axis, axis=alt.Axis(format=PERCENT, tickCount=6)),
        fill=alt.condition("datum.rough", alt.value("white"), alt.value(colour)),
    )
    whiskers = base.transform_filter(HAS_INTERVAL).mark_rule(color="#222222").encode(x="low:Q", x2="high:Q")
    return Drawing(filled + whiskers, {"points": points})


def trend(points: Points, layout: Layout, look: Look) -> Drawing:
    """A line for each label."""
    chart = _lines(points, layout, layout.labels, "label", WIDTH, look).properties(
        data=POINTS, width=WIDTH, height=320
    )
    return Drawing(chart, {"points": points})


def trends(points: Points, layout: Layout, look: Look) -> Drawing:
    """A panel for each label."""
    across = 1 if len(layout.labels) == 1 else 2 if layout.series or len(layout.labels) <= 4 else 3
    width = WIDTH // across - 15
    panel = _lines(points, layout, layout.series or [""], "series", width, look)
    return _panels(panel.properties(width=width, height=max(120, width * 0.45)), points, layout, across)


def by_group(points: Points, layout: Layout, look: Look) -> Drawing:
    """A panel for each label, with a row for each group."""
    across = min(len(layout.labels), 4 if len(layout.labels) not in (5, 6, 9) else 3)
    series = layout.series or [""]
    y = alt.Y(
        "group:N", title=None, scale=alt.Scale(domain=layout.groups), axis=alt.Axis(labelLimit=200, grid=True)
    )
    base = alt.Chart().encode(y=y, yOffset=alt.YOffset("series:N", scale=alt.Scale(domain=series)))
    whiskers = base.transform_filter(HAS_INTERVAL).mark_rule(strokeWidth=1.3)
    whiskers = whiskers.encode(x="low:Q", x2="high:Q", color=look.series(series, "series")["color"])
    marks = _marks(
        base.encode(x=alt.X("share:Q", title=None, axis=alt.Axis(format=PERCENT, tickCount=3))),
        series,
        "series",
        look,
    )
    height = len(layout.groups) * (9 + 7 * len(series)) + 40
    panel = alt.layer(whiskers, *marks).properties(width=WIDTH * 0.85 // across - 15, height=height)
    return _panels(panel, points, layout, across)


def _lines(points: Points, layout: Layout, names: list[str], field: str, width: int, look: Look) -> Any:
    axis = ordinal_axis(layout.groups, width, may_skip=True)
    base = alt.Chart().encode(
        x=alt.X("group:O", title=None, scale=alt.Scale(domain=layout.groups, type="band"), axis=axis)
    )
    if len(names) > 1 and any(
        point["low"] != point["high"] for point in points
    ):  # or whiskers would hide each other
        reach = min(width / len(layout.groups) * 0.3, 3 * len(names))
        middle = width / len(layout.groups) / 2
        base = base.encode(
            xOffset=alt.XOffset(
                f"{field}:N", scale=alt.Scale(domain=names, range=[middle - reach, middle + reach])
            )
        )
    y = alt.Y(
        "share:Q", title=layout.axis if field == "label" else None, axis=alt.Axis(format=PERCENT, tickCount=4)
    )
    whiskers = base.transform_filter(HAS_INTERVAL).mark_rule(opacity=0.55, strokeWidth=1.2)
    whiskers = whiskers.encode(y="low:Q", y2="high:Q", color=look.series(names, field)["color"])
    lines = base.mark_line(strokeWidth=1.6).encode(
        y=y, order="place:Q", **look.series(names, field, dashed=True)
    )
    places = {name: place for place, name in enumerate(layout.groups)}
    for point in points:
        point["place"] = places[point["group"]]
    return alt.layer(whiskers, lines, *_marks(base.encode(y=y), names, field, look))


def _marks(base: Any, names: list[str], field: str, look: Look) -> list[Any]:
    """Hollow ones for rough figures."""
    series = look.series(names, field)
    solid = base.mark_point(filled=True, size=42, opacity=1).encode(**series)
    return [solid, solid.transform_filter("datum.rough").encode(color=alt.value("white"), size=alt.value(16))]


def _panels(panel: Any, points: Points, layout: Layout, across: int) -> Drawing:
    places = {name: place for place, name in enumerate(layout.labels)}
    header = alt.Header(
        title=layout.axis, labelLimit=panel.width + 10, titleFontWeight="normal", labelPadding=4
    )
    facet = alt.Facet("label:N", sort=alt.EncodingSortField("panel", op="min"), header=header)
    chart = panel.facet(facet, data=POINTS, columns=across, spacing=14).resolve_axis(x="independent")
    return Drawing(chart, {"points": [point | {"panel": places[point["label"]]} for point in points]})
