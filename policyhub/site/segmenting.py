"""`policyhub segment`. It needs no home and no database, and starts without them."""

import json
from pathlib import Path
from typing import Any

import click
from django.conf import settings

from annotation.corpus import readers
from annotation.corpus.segmenter import Method, describe, split
from annotation.corpus.segmenter.places import locate
from policyhub.core.errors import Refusal
from policyhub.site.arguments import NAME


def segment(file: Path, method: str, encoding: str, as_json: bool) -> None:
    settings.configure(USE_I18N=False)
    name = NAME.convert(file.name, None, None)
    if file.suffix.lower() == ".zip":
        raise Refusal(f"{name}: segment reads one document. For an archive, use import --preview.")
    with file.open("rb") as stream:
        data = stream.read(readers.MAX_DOCUMENT_MB * 2**20 + 1)
    try:
        found = segmented(name, data, Method(method), encoding)
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}") from refusal
    if as_json:
        click.echo(json.dumps(found, ensure_ascii=False))
        return
    for fact in "title", "date", "issuer", "number":
        click.echo(f"{fact}: {found[fact] or '-'}")
    for unit in found["units"]:
        click.echo(f"\n[{unit['place']}] {' > '.join(unit['path'])}\n{unit['text']}")


def segmented(name: str, data: bytes, method: Method = Method.HEADINGS, encoding: str = "") -> dict[str, Any]:
    source = readers.read_document(name, data, encoding)
    facts, layout, text = describe(source), split(source, method), source.text
    place = locate(facts.issuers, facts.title, facts.number, "")
    values = {
        "title": facts.title,
        "date": facts.date,
        "issuer": " ".join(facts.issuers),
        "number": facts.number,
        **place._asdict(),
    }
    asides = [(each.kind, text[each.start : each.end]) for each in layout.asides]
    return {
        **{name: value or None for name, value in values.items()},
        "issuers": list(facts.issuers),
        "units": [
            {
                "place": "-".join(map(str, unit.place)),
                "path": list(unit.headings),
                "text": text[unit.start : unit.end],
            }
            for unit in layout.passages
        ],
        "set_aside": [{"kind": kind, "characters": len(words)} for kind, words in [*asides, *source.removed]],
    }
