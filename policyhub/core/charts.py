"""What all charts share: Vega-Lite through Altair, drawn to SVG on the server."""

import json
from functools import lru_cache
from typing import Any

# Okabe and Ito's colours, safe for colour-blind readers; grey stands in for their pale yellow.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c8c8c"]
# The Latin face comes first: measuring figures in a Chinese one would take ten times as long.
FONT = "Arial, Helvetica, 'Liberation Sans', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
INK = "#59636e"
PRINT_PPI = 300


def to_svg(chart: Any, **datasets: list[dict[str, Any]]) -> str:
    """For a page."""
    return draw_svg(specify(chart, "transparent", datasets))


def specify(chart: Any, background: str, datasets: dict[str, list[dict[str, Any]]], ink: str = INK) -> str:
    """Named data keeps users' text out of the expressions and the schema check."""
    lettering = {"labelFontSize": 11, "titleFontSize": 11, "labelColor": ink, "titleColor": ink}
    lines = {"gridColor": "#ebebeb", "domainColor": "#bfbfbf", "tickColor": "#bfbfbf"}
    style = {
        "font": FONT,
        "background": background,
        "view": {"stroke": None},
        "axis": {**lettering, **lines, "titleFontWeight": "normal"},
        "legend": {**lettering, "titleFontWeight": "normal"},
        "header": {**lettering, "labelFontSize": 12},
        "aria": False,
    }
    return json.dumps(chart.to_dict(validate=False) | {"config": style, "datasets": datasets})


@lru_cache(maxsize=16)  # a page that shows progress asks for the same chart every second
def draw_svg(specification: str) -> str:
    import vl_convert  # slow to load, and most processes draw nothing

    return vl_convert.vegalite_to_svg(specification, allowed_base_urls=[])


def draw_png(specification: str) -> bytes:
    import vl_convert

    return vl_convert.vegalite_to_png(specification, ppi=PRINT_PPI, allowed_base_urls=[])
