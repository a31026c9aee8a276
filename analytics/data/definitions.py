"""The lines of a saved grouping, each `name: what belongs to it`."""

import re
from collections.abc import Callable
from typing import TypeVar

from django.utils.translation import gettext as _

from analytics.data import provinces
from annotation.corpus import dates, search
from annotation.corpus.text import clean, fold
from policyhub.core.errors import Refusal

T = TypeVar("T")

MAX_LINES = 50
MAX_TERMS = 40  # words of a topic's rule
OTHERS = "(others)"  # the group of the units that no line takes

_NAME = re.compile(r"\s*[:：\t]\s*")
# A dash divides two dates only where a year follows it, or nothing does.
_BETWEEN_DATES = re.compile(
    r"\s*(?:[–—~～]+|至|到|\bto\b|\.\.+|[-－](?=\s*(?:\d{4}(?!\d)|$)))\s*", re.IGNORECASE
)
_BETWEEN_VALUES = re.compile(r"[,，、;；|｜\t]|(?<=[一-鿿])\s+(?=[一-鿿])")


def read_lines(lines: str, read: Callable[[str], T]) -> dict[str, T]:
    """A line with no name is called by its own words."""
    found: dict[str, T] = {}
    written = [
        (number, line.strip()) for number, line in enumerate(clean(lines).split("\n"), 1) if line.strip()
    ]
    if not 0 < len(written) <= MAX_LINES:
        raise Refusal(_("Write between 1 and %d lines, one for each group.") % MAX_LINES)
    for number, line in written:
        name, rule = [*_NAME.split(line, maxsplit=1), line][:2]
        try:
            if not name or not rule:
                raise Refusal(_("Write a name, a colon, and what belongs to the group."))
            if fold(name) in map(fold, [*found, OTHERS]):
                raise Refusal(_("The name “%s” is taken.") % name)
            found[name] = read(rule)
        except Refusal as refusal:
            raise Refusal(_("Line %(line)d: %(problem)s") % {"line": number, "problem": refusal}) from refusal
    return found


def check(kind: str, field: str, lines: str) -> None:
    readers: dict[str, Callable[[str], object]] = {"periods": period, "groups": values, "topics": keywords}
    read_lines(lines, _provinces if (kind, field) == ("groups", "province") else readers[kind])


def _provinces(rule: str) -> None:
    for place in values(rule):
        if provinces.province_named(place) and not provinces.is_province(place):
            raise Refusal(
                _("“%s” is no province. To group cities, choose the field that holds them.") % place
            )


def period(rule: str) -> tuple[str, str]:
    """Its first and last day, as text that sorts. Either end may be open."""
    ends = _BETWEEN_DATES.split(rule)
    try:
        first, last = (dates.read_date(re.sub(r"^(今|now|today)$", "", each)) for each in (ends[0], ends[-1]))
    except ValueError:
        first = last = ""
    if len(ends) > 2 or not (first or last):
        raise Refusal(_("“%s” is no period. Write 2016–2020, 2020-01 – 2020-06, –2008 or 2021–.") % rule)
    start, end = span(first)[0] if first else "", span(last)[1] if last else "9999"
    if start > end:
        raise Refusal(_("“%s” ends before it begins.") % rule)
    return start, end


def span(date: str) -> tuple[str, str]:
    """Of an ISO date that may be a bare year or month."""
    return date + "-01-01"[len(date) - 4 :], date + "-12-31"[len(date) - 4 :]


def values(rule: str) -> list[str]:
    if not (found := [each.strip() for each in _BETWEEN_VALUES.split(rule) if each.strip()]):
        raise Refusal(_("Write a name, a colon, and what belongs to the group."))
    return found


def keywords(rule: str) -> list[search.Term]:
    """As in a search; and a list with commas means any of its words."""
    terms = search.read_terms(re.sub(r"\s*[,，、;；]\s*| +(?:OR|或) +", "|", rule))
    if not 0 < sum(len(term.alternatives) for term in terms) <= MAX_TERMS:
        raise Refusal(_("A topic needs between 1 and %d words.") % MAX_TERMS)
    return terms
