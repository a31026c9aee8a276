from collections.abc import Mapping
from typing import Any

from django import template

register = template.Library()

UNDEFINED = "–"


@register.filter
def coefficient(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z.3f}"


@register.filter
def interval(figure: Mapping[str, Any]) -> str:
    return UNDEFINED if figure["low"] is None else "[{low:z.3f}, {high:z.3f}]".format(**figure)
