"""What all charts share: Vega-Lite through Altair, drawn to SVG on the server."""

import json
from functools import lru_cache
from typing import Any

# Okabe and Ito's colours, safe for colour-blind readers; grey stands in for their pale yellow.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c8c8c"]
FONT = (
    "-apple-system, 'Segoe UI', 'Noto Sans', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
)
AXES: dict[str, Any] = {
    "labelFontSize": 11,
    "titleFontSize": 11,
    "titleFontWeight": "normal",
    "labelColor": "#59636e",
    "titleColor": "#59636e",
    "gridColor": "#e8ebef",
    "domainColor": "#b9c2cc",
    "tickColor": "#b9c2cc",
}


def to_svg(chart: Any, **datasets: list[dict[str, Any]]) -> str:
    """Named data keeps users' text out of the expressions and the schema check."""
    styled = chart.configure(font=FONT, background="transparent").configure_view(stroke=None)
    return _drawn(json.dumps(styled.configure_axis(**AXES).to_dict(validate=False) | {"datasets": datasets}))


@lru_cache(maxsize=16)  # a page that shows progress asks for the same chart every second
def _drawn(specification: str) -> str:
    import vl_convert  # slow to load, and most processes draw nothing

    return vl_convert.vegalite_to_svg(specification, allowed_base_urls=[])
