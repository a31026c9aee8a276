"""The shares by year, laid out for the report page."""

from typing import Any

from analytics import charts
from analytics.measures.shares import EXACT, UNKNOWN
from analytics.shares import shares_report
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Node, Tree
from annotation.corpus.metadata import YEAR


def report_context(codebook: Codebook, tree: Tree, parent: Node | None) -> dict[str, Any]:
    """The chart shows the labels directly under `parent`; the table, all of them."""
    report = shares_report(codebook, tree, YEAR)
    rows, overall = report.rows(), report.pooled().rows()
    if not rows or all(row["basis"] == UNKNOWN for row in overall):
        return {}
    width = len(tree.nodes)
    above = parent.lineage if parent else ()
    level = [index for index, node in enumerate(tree.nodes) if node.lineage[:-1] == above]
    largest = sorted(level, key=lambda index: -(overall[index]["share"] or 0))[: len(charts.COLOURS)]
    names = {tree.nodes[index].full_name: tree.nodes[index].label.name for index in sorted(largest)}
    has_points = any(row["group"] and row["basis"] != UNKNOWN for row in rows)
    return {
        "version": report.version,
        "bases": {row["basis"] for row in rows},
        "units": overall[0]["units"],
        "labelled": max(row["labelled"] for row in overall),
        "left_out": min(row["units"] - row["labelled"] - row["predicted"] for row in overall),
        "undated": rows[-1]["units"] if report.groups[-1] is None else 0,
        "chart": has_points and charts.shares_by_year(rows, names),
        "legend": list(zip(names.values(), charts.COLOURS, strict=False)),
        "not_charted": len(level) - len(names),
        "columns": rows[::width],
        "table": [
            (
                node,
                overall[index]["share"] or 0,
                [_cell(row) for row in (overall[index], *rows[index::width])],
            )
            for index, node in enumerate(tree.nodes)
        ],
    }


def _cell(row: dict[str, Any]) -> str:
    if row["basis"] == UNKNOWN:
        return "–"
    return f"{'' if row['basis'] == EXACT else '≈'}{row['share']:.1%}"
