"""China's provinces, prefectures and counties, and the ways their names are written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Division(NamedTuple):
    province: str
    city: str
    county: str
    level: str

    @property
    def name(self) -> str:
        return self.county or self.city or self.province

    @property
    def above(self) -> set["Division"]:
        """The province and the prefecture that this lies in."""
        municipality = self.city if self.city == self.province else ""
        parents = {Division(self.province, municipality, "", "provincial")}
        if self.city and not municipality:
            parents.add(Division(self.province, self.city, "", "city"))
        return parents - {self}

    def unlisted(self, level: str) -> "Division":
        """Stands for whatever lies here and is not in the list: a zone, a town, a county since merged."""
        return Division(self.province, self.city, "?", level)


Candidates = frozenset[Division]
NONE: Candidates = frozenset()


class Named(NamedTuple):
    """A run of names, such as 广东省深圳市南山区: what the last may mean, and where it ends."""

    places: Candidates
    end: int
    short: bool  # it lacks its 省 or 市, so it may be an ordinary word or part of another name
    sure: Candidates = NONE  # the last name of the run that is not short


_ENDING = re.compile("(?:特别行政区|自治[区州县旗]|(?<=..)(?:地区|新区|林区|特区)|[省市盟县区旗])$")
# Counties become districts and cities, and 地区 become cities; older documents have the older ending.
_OTHER_ENDINGS = {
    ("provincial", "自治区"): ["区"],
    ("provincial", "特别行政区"): ["特区"],
    ("city", "自治州"): ["州"],
    ("city", "市"): ["地区"],
    ("county", "自治县"): ["县"],
    ("county", "自治旗"): ["旗"],
    ("county", "区"): ["县", "市"],
    ("county", "市"): ["县"],
}
# Here the ending is the first half of another word: 北京市场, 河北区域.
_SPLIT_WORDS = frozenset(["市场", "区域", "区块", "县域"])


class Gazetteer:
    def __init__(self, lines: Iterable[str]) -> None:
        full: dict[str, set[Division]] = defaultdict(set)
        loose: dict[str, set[Division]] = defaultdict(set)
        self.stems: dict[str, set[Division]] = defaultdict(set)
        within: dict[Division, set[Division]] = defaultdict(set)
        for division, spellings in _parse(lines):
            for spelling in spellings:
                stem, ending = _stem_and_ending(spelling)
                full[spelling.replace("·", "")].add(division)
                if len(stem) > 1:
                    self.stems[stem].add(division)
                    for other in [ending, *_OTHER_ENDINGS.get((division.level, ending), [])]:
                        loose[stem + other].add(division)
            for member in (division, division.unlisted("county"), division.unlisted("")):
                for parent in member.above:
                    within[parent].add(member)
            within[division].add(division)
        self._full = {name: frozenset(found) for name, found in (loose | full).items()}
        self._short = {stem: found for stem in self.stems if (found := _largest(self.stems[stem]))}
        self._within = {division: frozenset(members) for division, members in within.items()}
        self._lengths: dict[str, list[int]] = defaultdict(list)
        for name in sorted([*self._full, *self._short], key=len, reverse=True):
            self._lengths[name[:2]].append(len(name))
        self.everywhere = NONE.union(*self._within.values())

    def within(self, places: Iterable[Division]) -> Candidates:
        """The places, and all that lies in them."""
        return NONE.union(*(self._within.get(place, (place,)) for place in places))

    def read(self, text: str, start: int = 0) -> Named:
        """Follow the names at `start` for as long as each lies inside the one before."""
        named = Named(NONE, start, short=False)
        while True:
            for inner in self._names_at(text, named.end):
                places = inner.places
                if named.places:
                    places = frozenset(place for place in places if place.above & named.places)
                if places:
                    named = inner._replace(places=places, sure=named.sure if inner.short else places)
                    break
            else:
                return named

    def _names_at(self, text: str, start: int) -> Iterator[Named]:
        for length in self._lengths.get(text[start : start + 2], ()):
            end = start + length
            name = text[start:end]
            if end > len(text):
                continue
            if name in self._full and text[end - 1 : end + 1] not in _SPLIT_WORDS:
                yield Named(self._full[name], end, short=False)
            elif name in self._short:
                yield Named(self._short[name], end, short=True)


@cache
def gazetteer() -> Gazetteer:
    listing = files(__package__).joinpath("places_divisions.txt").read_text(encoding="utf-8")
    return Gazetteer(listing.splitlines())


def _parse(lines: Iterable[str]) -> Iterator[tuple[Division, list[str]]]:
    province = ""
    for line in lines:
        if not line or line.startswith("#"):
            continue
        head, *counties = (word.split("/") for word in line.split())
        name = head[0].replace("·", "")
        if not line.startswith(" "):
            province, city = name, name if name.endswith("市") else ""
            yield Division(province, city, "", "provincial"), head
        else:
            city = name
            yield Division(province, city, "", "city"), head
        for county in counties:
            yield Division(province, city, county[0].replace("·", ""), "county"), county


def _stem_and_ending(spelling: str) -> tuple[str, str]:
    ending = _ENDING.search(spelling)
    if not ending:
        return "", ""
    return spelling[: ending.start()].partition("·")[0], ending.group()


def _largest(namesakes: set[Division]) -> Candidates:
    """What a name without its ending means: 吉林 is the province, 朝阳 the city, and never a county."""
    for level in ("provincial", "city"):
        if found := frozenset(place for place in namesakes if place.level == level):
            return found
    return NONE
