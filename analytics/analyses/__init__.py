"""The analyses by name. Each is a module with a subclass of `Analysis`, loaded when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analytics.analyses.base import Analysis

ANALYSES = {
    "shares": "ShareAnalysis",
    "crosstab": "Crosstab",
    "heat": "Heat",
    "network": "Network",
    "priorities": "Priorities",
    "themes": "Themes",
    "corpus": "CorpusAnalysis",
}


def analysis_named(name: str) -> type["Analysis"]:
    found: type[Analysis] = getattr(import_module(f"{__name__}.{name}"), ANALYSES[name])
    return found
