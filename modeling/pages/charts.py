"""F1 against the number of labels."""

from typing import Any

from django.utils.translation import gettext as _

from policyhub.core.charts import COLOURS, to_svg


def learning_curve(points: list[dict[str, Any]]) -> str:
    lines = {
        kind: [(each["labelled"], each[f"{kind}_f1"], *each[f"{kind}_interval"]) for each in points]
        for kind in ("macro", "micro")
    }
    return _curves(lines, COLOURS, _("Units learnt from"), "F1", width=520)


def simulated_curves(curves: dict[str, list[dict[str, Any]]], colours: list[str], banded: list[str]) -> str:
    """A band spans the seeds."""

    def span(name: str, point: dict[str, Any]) -> tuple[float, float]:
        values = point["macro_f1_by_seed"] if name in banded else [point["macro_f1"]]
        return min(values), max(values)

    lines = {
        name: [(each["labelled"], each["macro_f1"], *span(name, each)) for each in points]
        for name, points in curves.items()
    }
    return _curves(lines, colours, _("Labels spent, with the random sample's"), _("Macro F1"), width=860)


def _curves(lines: dict[str, list[tuple]], colours: list[str], x_title: str, y_title: str, width: int) -> str:
    import altair as alt  # slow to load, and most processes draw nothing

    points = [
        dict(zip(("line", "x", "y", "low", "high"), (name, *point), strict=True))
        for name, own in lines.items()
        for point in own
    ]
    base = alt.Chart(alt.NamedData("points"), width=width, height=0.42 * width).encode(
        x=alt.X("x:Q", title=x_title).axis(format=",d", tickCount=8, grid=False),
        color=alt.Color("line:N", scale=alt.Scale(domain=list(lines), range=colours), legend=None),
    )
    y_scale = alt.Scale(zero=False)
    bands = base.mark_area(opacity=0.12, aria=False).encode(
        y=alt.Y("low:Q", title=y_title, scale=y_scale), y2="high:Q"
    )
    curves = base.encode(y=alt.Y("y:Q", title=y_title, scale=y_scale).axis(format=".2f", tickCount=6))
    marks = curves.mark_line(strokeWidth=2, aria=False) + curves.mark_circle(size=24, opacity=1, aria=False)
    return to_svg(bands + marks, points=points)
