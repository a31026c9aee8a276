"""A document's metadata: what its text says, and the place that follows from that."""

import re
from collections.abc import Mapping

from django.utils.translation import gettext_lazy as _

from annotation.corpus.segmenter import Source, describe
from annotation.corpus.segmenter.places import locate

FIELD_NAMES = {
    "title": _("Title"),
    "date": _("Date"),
    "issuer": _("Issuer"),
    "number": _("Document number"),
    "level": _("Level of government"),
    "province": _("Province"),
    "city": _("City"),
    "region": _("Region"),
    "source": _("Source"),
    "file": _("File"),
    "url": _("Address"),
}
LEVEL_NAMES = {
    "national": _("National"),
    "provincial": _("Provincial"),
    "city": _("Prefectural"),
    "county": _("County"),
}
SIGNING_FIELDS = ("date", "issuer", "number")  # a bare enclosure lacks them
PLACE_FIELDS = ("province", "city", "level", "region")

# English names hold commas and spaces, so those divide only Chinese ones.
_BETWEEN_ISSUERS = re.compile(r"[|｜;；、\n]|(?<=[一-鿿]{2})[,，\s]+(?=[一-鿿]{2})")


def read_fields(source: Source) -> dict[str, str]:
    facts = describe(source)
    fields = {
        "title": facts.title,
        "date": facts.date,
        "issuer": "|".join(facts.issuers),
        "number": facts.number,
    }
    return {name: value for name, value in fields.items() if value}


def tidy_issuers(written: str) -> str:
    return "|".join(filter(None, map(str.strip, _BETWEEN_ISSUERS.split(written))))


def place_of(fields: Mapping[str, str]) -> dict[str, str]:
    """`PLACE_FIELDS`, empty where unknown. The region is the province."""
    issuers = tidy_issuers(fields.get("issuer", "")).split("|")
    region = fields.get("region") or fields.get("province", "")
    place = locate(list(filter(None, issuers)), fields.get("title", ""), fields.get("number", ""), region)
    return {**place._asdict(), "region": place.province}


def follow_place(before: Mapping[str, str], changes: Mapping[str, str]) -> dict[str, str]:
    """The changes, with those of the place fields that had followed from the old values."""
    old = place_of(before)
    derived = [name for name in PLACE_FIELDS if before.get(name, "") == old[name] and name not in changes]
    new = place_of({name: value for name, value in before.items() if name not in derived} | dict(changes))
    if "province" in changes:
        new["region"] = changes["province"]
    moved = changes.keys() & {"issuer", "title", "number", *PLACE_FIELDS}
    return {name: new[name] for name in derived if moved and (new[name] or "issuer" in changes)} | dict(
        changes
    )


def stored_level(written: str) -> str:
    """A level as it is stored, given that or the name that pages show."""
    return next(
        (level for level, name in LEVEL_NAMES.items() if str(name).lower() == written.lower()), written
    )


def shown_value(name: str, value: str) -> str:
    if name == "issuer":
        return value.replace("|", " · ")
    return str(LEVEL_NAMES.get(value, value)) if name == "level" else value


def shown_fields(fields: Mapping[str, str], but: str = "") -> list[tuple[str, str]]:
    """Names and values for a page, the usual ones first."""
    names = [name for name in {**FIELD_NAMES, **fields} if name in fields and name != but]
    if fields.get("region") == fields.get("province") and "region" in names:
        names.remove("region")
    return [(str(FIELD_NAMES.get(name, name)), shown_value(name, fields[name])) for name in names]
