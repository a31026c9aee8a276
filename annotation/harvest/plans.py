from dataclasses import dataclass, field

from annotation.corpus.text import fold
from annotation.harvest.addresses import normalize

PAGE_MARK = "{page}"


@dataclass(frozen=True)
class Plan:
    """What a harvest is to fetch: the addresses given, or the entries of a listing. Stored with it."""

    addresses: list[str] = field(default_factory=list)
    listing: str = ""  # its first page
    pattern: str = ""  # the address of its numbered pages, whole or relative to the first
    first: int = 1
    last: int = 1
    follow: bool = False  # the link to the next page
    words: list[str] = field(default_factory=list)
    without: list[str] = field(default_factory=list)
    method: str = "headings"

    def listing_pages(self) -> list[str]:
        numbers = range(self.first, self.last + 1) if self.pattern else []
        numbered = [normalize(self.pattern.replace(PAGE_MARK, str(n)), self.listing) for n in numbers]
        return list(dict.fromkeys(filter(None, [self.listing, *numbered])))


def words_in(title: str, words: list[str]) -> list[str]:
    folded = fold(title)
    return [word for word in words if fold(word) in folded]
