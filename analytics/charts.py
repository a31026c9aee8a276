"""The report's charts."""

from typing import Any

from django.utils.translation import gettext as _

from analytics.measures.shares import EXACT
from policyhub.core.charts import COLOURS, to_svg

WIDTH = 860


def shares_by_year(rows: list[dict[str, Any]], names: dict[str, str]) -> str:
    """A line for each label in `names`, over bars that show how many units each year rests on."""
    import altair as alt  # slow to load, and most processes draw nothing

    points = [
        {
            "year": int(row["group"]),
            "label": names[row["label"]],
            "share": row["share"],
            "exact": row["basis"] == EXACT,
        }
        for row in rows
        if row["group"] and row["label"] in names and row["share"] is not None
    ]
    units = {int(row["group"]): row["units"] for row in rows if row["group"]}
    first, last = min(units), max(units)
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100) if (last - first) / step <= 16)
    year = alt.X("year:Q", title=None).scale(domain=[first - 0.5, last + 0.5], nice=False, padding=0)
    year = year.axis(format="d", values=[y for y in range(first, last + 1) if y % step == 0], grid=False)
    palette = alt.Scale(domain=list(names.values()), range=COLOURS[: len(names)])

    shares = alt.Chart(alt.NamedData("shares"), width=WIDTH, height=320).encode(
        x=year,
        y=alt.Y("share:Q", title=_("Share of units")).axis(format=".0%", tickCount=6),
        color=alt.Color("label:N", scale=palette, legend=None),
    )
    lines = shares.mark_line(strokeWidth=2, aria=False)
    hollow = shares.transform_filter("!datum.exact").mark_point(fill="white", opacity=1, size=34, aria=False)
    solid = shares.transform_filter("datum.exact").mark_circle(opacity=1, size=52, aria=False)
    bars = (
        alt.Chart(alt.NamedData("units"), width=WIDTH, height=56)
        .mark_bar(color="#b9c2cc", size=min(28, 0.7 * WIDTH / (last - first + 1)), aria=False)
        .encode(x=year, y=alt.Y("units:Q", title=_("Units")).axis(tickCount=2))
    )
    counts = [{"year": year, "units": count} for year, count in units.items()]
    return to_svg(alt.vconcat(lines + hollow + solid, bars, spacing=8), shares=points, units=counts)
