"""The shares by year, laid out for the report page."""

from typing import Any

from analytics import charts
from analytics.measures.shares import EXACT, UNKNOWN
from analytics.shares import shares_report
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Node, Tree
from annotation.corpus.metadata import YEAR
from policyhub.core.charts import COLOURS

THIN_YEAR = 10  # units


def report_context(codebook: Codebook, tree: Tree, parent: Node | None) -> dict[str, Any]:
    """The chart shows the labels directly under `parent`; the table, all of them."""
    report = shares_report(codebook, tree, YEAR)
    rows, overall = report.rows(), report.pooled().rows()
    if not rows or all(row["basis"] == UNKNOWN for row in overall):
        return {}
    width = len(tree.nodes)
    above = parent.lineage if parent else ()
    level = [index for index, node in enumerate(tree.nodes) if node.lineage[:-1] == above]
    largest = sorted(level, key=lambda index: -(overall[index]["share"] or 0))[: len(COLOURS)]
    names = {tree.nodes[index].full_name: tree.nodes[index].label.name for index in sorted(largest)}
    sizes = {row["group"]: row["units"] for row in rows if row["group"] and row["basis"] != UNKNOWN}
    # One unit makes a share of 0 or 100%, which would drown the trend. A small corpus has only such years.
    solid = [size for size in sizes.values() if size >= THIN_YEAR]
    thin_below = THIN_YEAR if 1 < len(solid) < len(sizes) and 2 * sum(solid) > sum(sizes.values()) else 0
    newest_first = sorted(
        range(0, len(rows), width), key=lambda start: rows[start]["group"] or "", reverse=True
    )
    return {
        "thin_below": thin_below,
        "version": report.version,
        "bases": {row["basis"] for row in rows},
        "units": overall[0]["units"],
        "labelled": max(row["labelled"] for row in overall),
        "unjudged": max(row["labelled"] for row in overall) - min(row["labelled"] for row in overall),
        "left_out": max(row["units"] - row["labelled"] - row["predicted"] for row in overall),
        "undated": rows[-1]["units"] if report.groups[-1] is None else 0,
        "chart": charts.shares_by_year([row for row in rows if row["units"] >= thin_below], names)
        if sizes
        else "",
        "legend": list(zip(names.values(), COLOURS, strict=False)),
        "not_charted": len(level) - len(names),
        "columns": [rows[start] for start in newest_first],
        "table": [
            (
                node,
                overall[index]["share"] or 0,
                [_cell(row) for row in (overall[index], *(rows[start + index] for start in newest_first))],
            )
            for index, node in enumerate(tree.nodes)
        ],
    }


def _cell(row: dict[str, Any]) -> str:
    if row["basis"] == UNKNOWN:
        return "–"
    return f"{'' if row['basis'] == EXACT else '≈'}{row['share']:.1%}"
