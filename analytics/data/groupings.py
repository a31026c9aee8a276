"""The ways to group a frame's units: by time, place, any field, or the project's own definitions."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.data import definitions, provinces
from analytics.data.cache import Arrays
from analytics.data.definitions import OTHERS, read_lines
from analytics.data.frame import Frame
from analytics.measures.groups import MISSING, MISSING_NAME, Groups
from analytics.models import SavedGrouping
from annotation.corpus import search
from annotation.corpus.description import FIELD_NAMES, shown_value, tidy_issuers
from annotation.corpus.models import STANDARD_FIELDS
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal
from policyhub.core.languages import speaks_chinese

FIELD, SAVED = "field:", "saved:"  # before a name that something else may have too
BUILT_IN = {
    "year": gettext_lazy("Year"),
    "month": gettext_lazy("Month"),
    "plan": gettext_lazy("Five-year plan"),
    "province": gettext_lazy("Province"),
    "economic-region": gettext_lazy("Economic region"),
    "issuer": gettext_lazy("Issuer"),
    "length": gettext_lazy("Length in characters"),
}
LENGTHS = [0, 20, 50, 100, 200, 500, 1000, 2000, 5000]
_YEAR = re.compile(r"[12][0-9]{3}")
_EARLY_PLANS = {"1953-1957": 1, "1958-1962": 2, "1963-1965": 0}  # the last were years of readjustment


@dataclass(frozen=True)
class Grouping:
    name: str  # as it stands in an address
    title: str
    groups: Groups
    is_time: bool = False
    is_ordered: bool = False
    missing: str = ""
    shown: Callable[[str], str] = str

    def title_of(self, key: str) -> str:
        if key == MISSING:
            return self.missing or _("Not given")
        return _("All others") if key == OTHERS else self.shown(key)

    def key_named(self, name: str) -> str:
        """For a group's key, its title, or another spelling of a province."""
        keys = [key for (key,) in self.groups.keys]
        spellings: list[Callable[[str], str]] = [
            fold,
            lambda key: fold(self.title_of(key)),
            lambda key: key or MISSING_NAME,
        ]
        for spelled in spellings:
            if found := [key for key in keys if spelled(key) == fold(name)]:
                return name if name in found else found[0]
        place = (
            provinces.province_named(name) if provinces.is_province(name) and self.name == "province" else ""
        )
        if found := [key for key in keys if place and provinces.province_named(key) == place]:
            return found[0]
        facts = {
            "name": name,
            "field": self.title,
            "known": ", ".join(key or MISSING_NAME for key in keys[:50]),
        }
        raise Refusal(_("“%(field)s” has no group “%(name)s”. There are: %(known)s") % facts)


def titled(what: str, *groupings: Grouping) -> str:
    """Our own names go into lower case, and users' stay as they are."""
    ours = {**FIELD_NAMES, **BUILT_IN}
    by = " × ".join(
        each.title.lower() if each.name in ours and each.title in map(str, ours.values()) else each.title
        for each in groupings
    )
    return _("%(what)s by %(groups)s") % {"what": what, "groups": by} if by else what


def choices(frame: Frame) -> dict[str, str]:
    """For a list to choose from."""
    saved = {
        f"{SAVED}{name}": name
        for name in frame.project.groupings.order_by("pk").values_list("name", flat=True)
    }
    fields = {
        f"{FIELD}{name}" if fold(name) in BUILT_IN else name: str(FIELD_NAMES.get(name, name))
        for name in frame.field_names
        if name not in ("date", "issuer", "province", "year", *frame.naming_fields)
    }
    return {name: str(title) for name, title in BUILT_IN.items()} | saved | fields


def grouping(frame: Frame, name: str) -> Grouping:
    """In any letter case. A field goes before a grouping of its name, unless that is made from it."""
    wanted = fold(name)
    if wanted in ("year", "province", "issuer"):
        return _built_in(frame, wanted)
    known = list(dict.fromkeys([*STANDARD_FIELDS, *frame.field_names]))
    for field in known:
        if fold(field) in (wanted, wanted.removeprefix(FIELD)):
            return _by_field(frame, field, name)
    saved = list(frame.project.groupings.order_by("pk"))
    for each in saved:
        if fold(each.name) in (wanted, wanted.removeprefix(SAVED)):
            return own_grouping(frame, each)
    if wanted in BUILT_IN:
        return _built_in(frame, wanted)
    names = dict.fromkeys([*BUILT_IN, *known, *(each.name for each in saved)])
    raise Refusal(
        _("No unit has a field “%(field)s”. There are: %(known)s")
        % {"field": name, "known": ", ".join(names)}
    )


def _built_in(frame: Frame, name: str) -> Grouping:
    def made(groups: Groups, **more: Any) -> Grouping:
        return Grouping(name, str(BUILT_IN[name]), groups, **more)

    def in_time(period_of: Callable[[str], str], **more: Any) -> Grouping:
        groups = _dates(frame).regrouped(lambda date: [period_of(date)])
        return made(groups, is_time=True, is_ordered=True, **{"missing": _("No date"), **more})

    match name:
        case "year":
            return in_time(lambda date: date[:4])
        case "month":
            return in_time(lambda date: date[:7] if len(date) > 4 else MISSING, missing=_("No month"))
        case "plan":
            return in_time(lambda date: _plan_of(int(date[:4])), shown=_plan_title)
        case "province":
            found = _provinces(frame)
            in_order = sorted((key for (key,) in found.keys if key), key=provinces.place_in_list)
            return made(
                found.regrouped(lambda key: [key], in_order), missing=_("No region"), shown=_place_title
            )
        case "economic-region":
            regions = _provinces(frame).regrouped(
                lambda p: [provinces.economic_region(p)], [*provinces.REGION_NAMES]
            )
            return made(regions, is_ordered=True, missing=_("No region"), shown=_place_title)
        case "issuer":
            issuers = frame.grouped("issuers", ["issuer"], lambda issuer: tidy_issuers(issuer).split("|"))
            return made(issuers, missing=_("No issuer"))
    spans = [
        *(f"{start}–{end - 1}" for start, end in pairwise(LENGTHS)),
        f"{LENGTHS[-1]}+",
    ]
    codes = np.searchsorted(LENGTHS, frame.lengths, side="right") - 1
    return made(
        Groups.of(codes, [[each] for each in spans]).regrouped(lambda span: [span], spans), is_ordered=True
    )


def _by_field(frame: Frame, field: str, name: str) -> Grouping:
    groups, title = (
        frame.grouped([FIELD, field], [field], lambda value: [value]),
        FIELD_NAMES.get(field, field),
    )
    missing = {"region": _("No region"), "date": _("No date")}.get(field, "")
    is_time = field == "date"
    return Grouping(
        name, str(title), groups, is_time, is_time, missing, lambda value: shown_value(field, value)
    )


def own_grouping(frame: Frame, saved: SavedGrouping) -> Grouping:
    name = f"{SAVED}{saved.name}"
    if saved.kind == SavedGrouping.Kind.PERIODS:
        periods = read_lines(saved.lines, definitions.period)

        def periods_of(date: str) -> list[str]:
            first, last = definitions.span(date)
            return [each for each, (start, end) in periods.items() if start <= first and last <= end] or [
                OTHERS
            ]

        groups = _dates(frame).regrouped(periods_of, [*periods, OTHERS])
        return Grouping(name, saved.name, groups, True, True, _("No date"))
    if saved.kind == SavedGrouping.Kind.TOPICS:
        return Grouping(name, saved.name, _topics(frame, saved), is_ordered=True)

    base, plain = _base(frame, saved)
    listed = {each: set(map(plain, own)) for each, own in read_lines(saved.lines, definitions.values).items()}

    def groups_of(value: str) -> list[str]:
        return [each for each, own in listed.items() if plain(value) in own] or [OTHERS]

    groups = base.groups.regrouped(groups_of, [*listed, OTHERS])
    return Grouping(name, saved.name, groups, is_ordered=True, missing=base.missing)


def unmatched(frame: Frame, saved: SavedGrouping) -> str:
    """Words for the members of groups that no unit has, which may be slips; or nothing."""
    if saved.kind == SavedGrouping.Kind.GROUPS:
        base, plain = _base(frame, saved)
        known = {plain(key) for (key,) in base.groups.keys}
        names = [
            each
            for own in read_lines(saved.lines, definitions.values).values()
            for each in own
            if plain(each) not in known
        ]
    else:
        found = {key for (key,) in own_grouping(frame, saved).groups.among(np.arange(len(frame))).keys}
        names = [name for name in read_lines(saved.lines, str) if name not in found]
    said = [_("No unit falls under: %s.") % ", ".join(names)] if names else []
    if said and saved.kind == SavedGrouping.Kind.TOPICS:
        said.append(_("Words with a space between them must all occur. For any of them, write 养老|康养."))
    return " ".join(said)


def _base(frame: Frame, saved: SavedGrouping) -> tuple[Grouping, Callable[[str], str]]:
    """The grouping whose groups are gathered, and the form in which their names are compared."""
    if saved.field == "province":
        return _built_in(frame, "province"), lambda value: fold(provinces.province_named(value) or value)
    return _built_in(frame, "issuer") if saved.field == "issuer" else _by_field(frame, saved.field, ""), fold


def _topics(frame: Frame, saved: SavedGrouping) -> Groups:
    topics = read_lines(saved.lines, definitions.keywords)
    if saved.field:

        def topics_of(value: str) -> list[str]:
            words = search.searchable(value)
            return [name for name, terms in topics.items() if search.holds(terms, words)] or [OTHERS]

        groups = frame.grouped(
            [saved.field, saved.lines], [saved.field], lambda v: topics_of(v) if v else [MISSING]
        )
    else:

        def read() -> Arrays:
            bits = np.zeros(len(frame), dtype=np.int64)
            for place, terms in enumerate(topics.values()):
                bits += frame.holds(frame.units.filter(search.has_words(terms))) * (1 << place)
            return dict(zip(("found", "codes"), np.unique(bits, return_inverse=True), strict=True))

        stored = frame.kept(["topics", saved.lines], read)
        found, codes = stored["found"], stored["codes"]
        names = [[name for place, name in enumerate(topics) if each >> place & 1] for each in found.tolist()]
        groups = Groups.of(codes, [own or [OTHERS] for own in names])
    return groups.regrouped(lambda name: [name], [*topics, OTHERS])


def _dates(frame: Frame) -> Groups:
    """A table may have a column of years beside a patchy one of dates."""
    fields = ["date", *(name for name in frame.field_names if fold(name) == "year")]
    return frame.grouped(
        "dates", fields, lambda date, *years: [date or next(filter(_YEAR.fullmatch, years), "")]
    )


def _provinces(frame: Frame) -> Groups:
    """A province keeps the first spelling that a column of provinces has for it."""
    field = next((name for name in frame.field_names if fold(name) == "province"), "province")
    spellings: dict[str, str] = {}

    def of_fields(written: str, *others: str) -> list[str]:
        province = provinces.province_of(written, *others)
        return [spellings.setdefault(province, written if provinces.is_province(written) else province)]

    return frame.grouped("provinces", [field, "region", "level", "issuer"], of_fields)


def _place_title(key: str) -> str:
    place = key if key in provinces.REGION_NAMES else provinces.province_named(key) or key
    return str(
        provinces.REGION_NAMES.get(place)
        or (place if speaks_chinese() else provinces.ENGLISH.get(place, place))
    )


def _plan_of(year: int) -> str:
    if year >= 1966:
        return f"{year - (year - 1966) % 5}-{year - (year - 1966) % 5 + 4}"
    return next((each for each in _EARLY_PLANS if int(each[:4]) <= year <= int(each[5:])), "-1952")


def without_gaps(periods: Grouping, keys: list[str]) -> list[str]:
    """Every year or plan from the first of these to the last, for an axis. Nothing for other groupings."""
    if periods.name not in ("year", "plan") or not (years := [int(key.lstrip("-")[:4]) for key in keys]):
        return []
    return list(
        dict.fromkeys(
            map(_plan_of if periods.name == "plan" else "{:04}".format, range(min(years), max(years) + 1))
        )
    )


def _plan_title(key: str) -> str:
    years = key.replace("-", "–")
    if key == "-1952" or not (number := _EARLY_PLANS.get(key, (int(key[:4]) - 1951) // 5)):
        return years
    if speaks_chinese():
        tens, ones = (
            ("", "十", "二十", "三十")[min(3, number // 10)],
            " 一二三四五六七八九"[number % 10].strip(),
        )
        return f"{tens}{ones}五（{years}）" if number < 40 else years
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10 if number // 10 != 1 else 0, "th")
    return f"{number}{ending} ({years})"
