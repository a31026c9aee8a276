"""How a chart is to look, and the drawing that comes of it."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt

from annotation.corpus.text import NOT_XML
from policyhub.core.charts import COLOURS, INK, draw_png, draw_svg, specify

SERIES = len(COLOURS)
WIDTH = 760
LABEL_LIMIT = 340  # pixels
MAX_TITLE = 60  # characters, of which a Chinese one is two
_GREYS = ["#111111", "#808080", "#4a4a4a", "#a8a8a8"] * 2
_SHAPES = [
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "triangle-down",
    "cross",
    "triangle-right",
    "triangle-left",
]
_DASHES = [[1, 0], [6, 3], [2, 2], [8, 2, 2, 2], [4, 4], [1, 0], [10, 3], [1, 3]]


@dataclass(frozen=True)
class Look:
    grey: bool = False

    @property
    def colours(self) -> list[str]:
        return _GREYS if self.grey else COLOURS

    @property
    def ramp(self) -> list[str]:
        """It darkens steadily, so that it can be read without telling hues apart."""
        return ["#f7f7f7", "#1f1f1f"] if self.grey else ["#f3f8fc", "#08467f"]

    def series(self, names: Sequence[str], field: str, dashed: bool = False) -> dict[str, Any]:
        """Encodings that tell these apart by shape as well as by colour; or, for lines, by their dashes."""
        legend = alt.Legend(
            title=None,
            orient="top",
            columns=max(2, int(WIDTH // (min(240, max(map(text_width, names))) + 30))),
            symbolOpacity=1,
            labelLimit=240,
            symbolSize=160 if self.grey else 70,
        )
        shown = legend if len(names) > 1 else None

        def scaled(channel: Any, values: list[Any], legend: Any) -> Any:
            return channel(f"{field}:N", scale=alt.Scale(domain=list(names), range=values), legend=legend)

        if dashed:
            dashes = {"strokeDash": scaled(alt.StrokeDash, _DASHES, None)} if self.grey else {}
            return {"color": scaled(alt.Color, self.colours, shown), **dashes}
        return {"color": scaled(alt.Color, self.colours, shown), "shape": scaled(alt.Shape, _SHAPES, shown)}


@dataclass(frozen=True)
class Drawing:
    chart: Any
    datasets: dict[str, list[dict[str, Any]]]

    def inline(self) -> str:
        return draw_svg(specify(self.chart, "transparent", self.datasets, INK))

    def file(self, format: str, note: str = "") -> bytes:
        """As `svg` or `png`, for print. One that goes without a caption carries its note below."""
        lines = textwrap.wrap(printable(note), 55 if text_width(note) > 8 * len(note) else 110)
        below = alt.Title(
            lines,
            orient="bottom",
            anchor="start",
            frame="bounds",
            fontSize=10,
            fontWeight="normal",
            offset=10,
        )
        specification = specify(
            self.chart.properties(title=below) if lines else self.chart, "white", self.datasets, "#222222"
        )
        return draw_svg(specification).encode() if format == "svg" else draw_png(specification)


def printable(text: str) -> str:
    """XML, and so SVG and Word, cannot hold most control characters."""
    return NOT_XML.sub("\ufffd", text)


def distinct(titles: Sequence[str]) -> list[str]:
    """Short enough for an axis, which would merge equal ones."""
    seen: Counter[str] = Counter()
    found = []
    for title in titles:
        short = " ".join(printable(title).split())
        most = MAX_TITLE if short.isascii() or len(short.encode()) < 2 * len(short) else MAX_TITLE // 2 - 4
        short = short if len(short) <= most else f"{short[: most - 1]}…"
        seen[short] += 1
        found.append(short if seen[short] == 1 else f"{short} ({seen[short]})")
    return found


def text_width(text: str) -> float:
    """Roughly, in pixels."""
    return sum(11 if ord(each) > 0x2E80 else 6 for each in text)


def ordinal_axis(names: Sequence[str], width: float, may_skip: bool) -> alt.Axis:
    """Along the bottom: level where the names fit, else fewer of them or aslant."""
    room = max(map(text_width, names)) + 10
    step = next(
        step
        for step in (1, 2, 5, 10, 20, 50, 100, len(names))
        if room * len(names) / step <= width or step >= len(names)
    )
    if step == 1:
        return alt.Axis(labelAngle=0, labelLimit=LABEL_LIMIT)
    if may_skip and all(name.isdecimal() for name in names):
        return alt.Axis(labelAngle=0, values=[name for name in names if int(name) % step == 0] or names[:1])
    values = list(names[:: -(-14 * len(names) // int(width)) if may_skip else 1])
    return alt.Axis(labelAngle=-40, labelLimit=LABEL_LIMIT, values=values)
