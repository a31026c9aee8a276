"""What a document says of itself."""

from dataclasses import dataclass

from .headings import find_title
from .source import Source


@dataclass(frozen=True)
class Facts:
    """Each as the document writes it, or empty. `date` is ISO, and may be a bare year or month."""

    title: str = ""
    date: str = ""
    issuers: tuple[str, ...] = ()
    number: str = ""


def describe(source: Source) -> Facts:
    return Facts(title=find_title(source.text) or next(iter(source.titles), ""))
