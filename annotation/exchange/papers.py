"""The metadata of documents that are to be split: given in a table, stated in the file, or read from it."""

from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from annotation.corpus.description import PLACE_FIELDS, SIGNING_FIELDS, place_of, read_fields, tidy_issuers
from annotation.corpus.segmenter import Source
from annotation.corpus.text import fold
from annotation.exchange.columns import own_name

MAX_STATED_FIELDS = 30
MAX_STATED_LENGTH = 500
_OTHER_NAMES = {"number": ("发文字号", "文号", "发文号"), "city": ("城市", "地市")}


def of_text(source: Source) -> dict[str, str]:
    """With the fields that it states, less those that only repeat what is read."""
    fields = read_fields(source)
    known = set(map(fold, fields.values()))
    stated = {
        own_name(label): value[:MAX_STATED_LENGTH]
        for label, value in list(source.stated.items())[:MAX_STATED_FIELDS]
        if value and fold(value) not in known
    }
    return stated | fields


def given(fields: Mapping[str, str]) -> dict[str, str]:
    """A table's values, with the number and city under the names that they have when read."""
    tidy = dict(fields)
    for name, others in _OTHER_NAMES.items():
        if value := next((fields[other] for other in (name, *others) if other in fields), ""):
            tidy[name] = value
    return tidy | ({"issuer": tidy_issuers(fields["issuer"])} if "issuer" in fields else {})


def inherit(attachment: dict[str, str], page: Mapping[str, str]) -> None:
    """An enclosure is signed and numbered on the page that carries it."""
    attachment.update(
        {name: page[name] for name in SIGNING_FIELDS if name in page and name not in attachment}
    )


def complete(fields: dict[str, str], columns: Collection[str]) -> None:
    """Add the place, and a title. The gaps in a table's own column stay, as its spelling may differ."""
    place = place_of(fields)
    fields.update(
        {name: place[name] for name in PLACE_FIELDS if place[name] and name not in {*fields, *columns}}
    )
    if "file" in fields:
        fields.setdefault("title", PurePosixPath(fields["file"]).stem)
