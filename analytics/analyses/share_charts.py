"""Which chart suits a view of shares, and which of its labels and groups fit into it."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from django.utils.translation import gettext as _

from analytics.analyses.fitting import without_thin
from analytics.analyses.result import Chart, Record, number
from analytics.analyses.thinness import LEVEL, WITH_INTERVAL
from analytics.charts import shares as charts
from analytics.charts.look import distinct
from analytics.data.groupings import without_gaps

if TYPE_CHECKING:
    from analytics.analyses.shares import ShareAnalysis

MAX_BARS = 40
MAX_PANELS = 12
MAX_ROWS = 36
MAX_SERIES = 6
MAX_WHISKERS = 40  # in one panel


def share_chart(view: "ShareAnalysis") -> Chart:
    found, labelling, keys, notes = view.found, view.labelling, view.groups.keys, list[str]()
    parent = labelling.tree.node(int(view["parent"])).lineage if view["parent"] else ()
    level = [c for c in view.columns if labelling.tree.nodes[c].lineage[:-1] == parent] or view.columns
    # Time runs along the axis, whichever grouping it is.
    axis, *second = sorted(
        range(len(view.groupings)), key=lambda place: not view.groupings[place].is_time
    ) or [0]
    is_time = bool(view.groupings) and view.groupings[axis].is_time
    groups = _charted(view, axis, second, notes) if view.groupings else []

    largest = sorted(level, key=lambda column: -np.nan_to_num(found.share[-1, column]))
    columns = sorted(largest[: MAX_PANELS if groups else MAX_BARS])
    if len(columns) < len(level):
        notes.append(_("Smaller labels that are only in the table: %d.") % (len(level) - len(columns)))
    labels = distinct([labelling.titles[column] for column in columns])

    def points(group: int, /, **more: Any) -> list[Record]:
        return [
            {"label": label, "rough": found.basis[group, column] not in WITH_INTERVAL, **more}
            | {name: number(float(getattr(found, name)[group, column])) for name in ("share", "low", "high")}
            for column, label in zip(columns, labels, strict=True)
            if not np.isnan(found.share[group, column])
        ]

    if not groups:
        data, title = points(len(view.keys) - 1), view.measure_title
        draw = partial(charts.bars, data, title)
    else:
        titles = [_titles(view, place, groups) for place in (axis, *second)]
        data, title = [], view.title
        for group in groups:
            own = [names[keys[group][place]] for place, names in zip((axis, *second), titles, strict=True)]
            data += points(group, group=own[0], series=own[-1] if second else "")
        layout = charts.Layout(
            labels, list(titles[0].values()), list(titles[1].values()) if second else [], view.measure_title
        )
        if is_time and (unbroken := without_gaps(view.groupings[axis], list(titles[0]))):
            layout = layout._replace(
                groups=[titles[0].get(key) or view.groupings[axis].title_of(key) for key in unbroken]
            )
        has_whiskers = any(point["low"] != point["high"] for point in data)
        is_plain = not second and (len(labels) * len(layout.groups) <= MAX_WHISKERS or not has_whiskers)
        is_plain &= len(labels) <= MAX_SERIES
        draw = partial(
            charts.by_group if not is_time else charts.trend if is_plain else charts.trends, data, layout
        )
    if any(point["rough"] for point in data):
        notes.insert(0, _("Hollow marks are uncorrected estimates."))
    if any(point["low"] != point["high"] for point in data):
        notes.insert(0, _("Whiskers are %s intervals.") % LEVEL)
    return Chart(title, draw, " ".join(notes))


def _charted(view: "ShareAnalysis", axis: int, second: list[int], notes: list[str]) -> list[int]:
    keys, sizes = view.groups.keys, view.sizes
    groups = [group for group in range(len(keys)) if not np.isnan(view.found.share[group]).all()]
    limits = [(place, MAX_SERIES) for place in second]
    if view.groupings[axis].is_time:
        if undated := sum(sizes[group] for group, key in enumerate(keys) if not key[axis]):
            notes.append(_("Units with no date, which are only in the table: %s.") % f"{undated:,}")
        groups = [group for group in groups if keys[group][axis]]
        groups = without_thin(groups, sizes, notes)
    else:
        limits.append((axis, MAX_ROWS // (2 if second else 1)))
    before = len(groups)
    for place, limit in limits:
        totals: dict[str, int] = {}
        for group in groups:
            totals[keys[group][place]] = totals.get(keys[group][place], 0) + sizes[group]
        kept = sorted(totals, key=lambda key: -totals[key])[:limit]
        groups = [group for group in groups if keys[group][place] in kept]
    if len(groups) < before:
        notes.append(_("Smaller groups are only in the table."))
    return groups


def _titles(view: "ShareAnalysis", place: int, groups: list[int]) -> dict[str, str]:
    """By key, in the grouping's order."""
    grouping, used = view.groupings[place], {view.groups.keys[group][place] for group in groups}
    keys = [key for (key,) in grouping.groups.keys if key in used]
    return dict(zip(keys, distinct([grouping.title_of(key) for key in keys]), strict=True))
