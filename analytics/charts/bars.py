"""Plain bars and lines."""

from collections.abc import Mapping, Sequence

import altair as alt

from analytics.charts.look import LABEL_LIMIT, WIDTH, Drawing, Look, distinct, ordinal_axis

POINTS = alt.NamedData("points")


def _whole_numbers(largest: int, ticks: int) -> alt.Axis:
    """With more ticks than the largest count, some would fall on halves, and be rounded."""
    return alt.Axis(format=",d", tickCount=max(1, min(ticks, int(largest))))


def columns(values: Mapping[str, int], axis: str, look: Look) -> Drawing:
    names = distinct(list(values))
    along = ordinal_axis(names, WIDTH, may_skip=False)
    if len(names) > 20:  # years, and perhaps the units with none
        along = ordinal_axis(years := [name for name in names if name.isdecimal()], WIDTH, may_skip=True)
        shown = years if along.values is alt.Undefined else along.values
        along.values = (
            shown if len(years) == len(names) else [*(y for y in shown if y not in years[-2:]), names[-1]]
        )
    chart = (
        alt.Chart(POINTS, width=WIDTH, height=200)
        .mark_bar(color=look.colours[look.grey])
        .encode(
            x=alt.X("name:O", title=None, scale=alt.Scale(domain=names), axis=along),
            y=alt.Y("value:Q", title=axis, axis=_whole_numbers(max(values.values(), default=1), 4)),
        )
    )
    return Drawing(
        chart, {"points": [{"name": n, "value": v} for n, v in zip(names, values.values(), strict=True)]}
    )


def counts(titles: Sequence[str], values: Sequence[int], axis: str, look: Look) -> Drawing:
    names = distinct(titles)
    base = _rows(names).encode(x=alt.X("value:Q", title=axis, axis=_whole_numbers(max(values, default=1), 6)))
    figures = base.mark_text(align="left", dx=4, fontSize=10).encode(text=alt.Text("value:Q", format=",d"))
    points = [{"name": name, "value": value} for name, value in zip(names, values, strict=True)]
    return Drawing(base.mark_bar(color=look.colours[look.grey]) + figures, {"points": points})


def stacked(titles: Sequence[str], parts: Mapping[str, Sequence[float]], axis: str, look: Look) -> Drawing:
    names, colours = (
        distinct(titles),
        ["#333333", "#b5b5b5"] if look.grey else [look.colours[0], look.colours[4]],
    )
    chart = (
        _rows(names)
        .mark_bar()
        .encode(
            x=alt.X("value:Q", title=axis, axis=alt.Axis(tickCount=6)),
            color=alt.Color(
                "part:N",
                scale=alt.Scale(domain=list(parts), range=colours),
                legend=alt.Legend(title=None, orient="top"),
            ),
            order="order:Q",
        )
    )
    points = [
        {"name": name, "part": part, "order": order, "value": value}
        for order, (part, values) in enumerate(parts.items())
        for name, value in zip(names, values, strict=True)
    ]
    return Drawing(chart, {"points": points})


def curve(values: Mapping[int, float], marked: int, x_title: str, y_title: str, look: Look) -> Drawing:
    base = alt.Chart(POINTS, width=WIDTH * 0.7, height=200).encode(
        x=alt.X(
            "x:Q",
            title=x_title,
            scale=alt.Scale(zero=False, nice=False, padding=12),
            axis=alt.Axis(values=list(values), format="d", grid=False),
        ),
        y=alt.Y("y:Q", title=y_title, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=5)),
    )
    line = base.mark_line(color=look.colours[0], point=alt.OverlayMarkDef(color=look.colours[0]))
    ring = base.transform_filter("datum.marked").mark_point(size=220, color=look.colours[1], opacity=1)
    return Drawing(
        line + ring, {"points": [{"x": x, "y": y, "marked": x == marked} for x, y in values.items()]}
    )


def _rows(names: list[str]) -> alt.Chart:
    y = alt.Y("name:N", title=None, scale=alt.Scale(domain=names), axis=alt.Axis(labelLimit=LABEL_LIMIT))
    return alt.Chart(POINTS, width=WIDTH * 0.7, height=alt.Step(19)).encode(y=y)
