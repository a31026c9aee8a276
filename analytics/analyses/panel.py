"""Shares as a balanced panel for a regression: a row for each region and year."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

from analytics.analyses.base import MAX_CELLS, too_many_groups
from analytics.analyses.estimating import shares_of
from analytics.analyses.result import Record, number
from analytics.data.groupings import grouping
from analytics.measures.groups import MISSING

if TYPE_CHECKING:
    from analytics.analyses.shares import ShareAnalysis


def panel(analysis: "ShareAnalysis") -> Iterator[Record]:
    """Its regions and periods are the view's own groupings, where it has such; else provinces and years."""
    study, labelling = analysis.study, analysis.labelling
    places = next((each for each in analysis.groupings if not each.is_time), None) or grouping(
        study.frame, "province"
    )
    times = next((each for each in analysis.groupings if each.is_time), None) or grouping(study.frame, "year")
    regions, periods = ([key for (key,) in study.groups(each).keys] for each in (places, times))
    if times.name == "year" and (years := [int(each) for each in periods if each]):
        periods = [*map(str, range(years[0], years[-1] + 1)), *[MISSING] * (MISSING in periods)]
    if (count := len(regions) * len(periods)) * labelling.width > MAX_CELLS:
        raise too_many_groups([places, times], count)
    groups = study.groups(places, times)
    found = shares_of(study, labelling, groups.members, analysis["measure"], analysis.left_out)
    group_of = {key: group for group, key in enumerate(groups.keys)}
    for key in product(regions, periods):
        group = group_of.get(key)
        record: Record = {
            "region": key[0] or None,
            "year" if times.name == "year" else "period": key[1] or None,
            "units": 0 if group is None else int(groups.sizes[group]),
            "basis": None
            if group is None
            else list(dict.fromkeys(found.basis[group, analysis.columns].tolist())),
        }
        for column in analysis.columns:
            for name, figures in ("share", found.share), ("low", found.low), ("high", found.high):
                figure = None if group is None else number(float(figures[group, column]))
                record[f"{name}:{labelling.tree.nodes[column].full_name}"] = figure
        yield record
