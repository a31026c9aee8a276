"""The province, city and level of government that a Chinese policy document comes from.

Each piece of evidence is read as the set of governments it allows: 朝阳区 allows two, 省教育厅 any
province. The strongest piece sets the candidates, weaker ones can only narrow them, and the answer is
whatever the remaining candidates have in common.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from . import places_bodies as bodies
from .places_divisions import NONE, Candidates, Division, Named, gazetteer


class Place(NamedTuple):
    """Full official names, and "national", "provincial", "city" or "county"; each "" where unknown."""

    province: str = ""
    city: str = ""
    level: str = ""


_NATION: Candidates = frozenset([Division("", "", "", "national")])
_LEVELS = ("national", "provincial", "city", "county", "")
_LONGEST = 400  # characters read of each field; names stand at the start

_SEPARATOR = re.compile(r"[\s、,;/|\u200b\ufeff]+")
_TAGS = re.compile(r"(?:\s|【[^】]{0,12}】|\[[^]]{0,12}]|\([^)]{0,12}\)|附件\d{0,2}:?|\d{4}年度?|“十.五”)*")
_ACT = re.compile("关于|印发|转发|批转|《")
_OWN_ENCLOSURE = re.compile("(?:关于)?(?:联合)?(?:印发|发布|公布|颁布)《?|^《")
_PARTY = re.compile("中共(?!中央)|中国共产党|中国人民政治协商会议|政协|共青团(?!中央)|中国\\((?=.{2,3}\\))")
_CORPS = re.compile("(?:新疆)?(?:生产建设)?兵团(?:(?P<division>[第农].{1,3}师)(?P<regiment>.{1,5}团)?)?")
_UNNAMED = re.compile("省(?![级会际属内外市])|市(?![场级]|民[^政]|政[^府协务法])|自治[区州]|州|盟|地区(?=行)")
_UNNAMED_COUNTY = re.compile(
    "(?:(?!政府|人大|[委厅局院省]).){0,10}?(?:[县旗镇乡]|(?<!自治)(?<![地特军老])区|街道)"
    "(?:人民(?:政府|代表|法院|检察院)|政府|人大|委|办事处)"
    "|(?:(?!政府|[委厅局院省]).){0,8}?县(?![级域城以]).{1,12}?[局办]"
    "|[区县](?![域块级]).{1,12}?[局办委]"
)
# Districts whose names are everyday words: 晋城市城区 is more often the city's built-up area.
_EVERYDAY = frozenset(["城区", "郊区", "矿区", "东区", "西区", "老城区", "新城区", "古城区", "港口区"])
_WHOLE_COUNTRY = re.compile("(?:全国|国家|中央|国务院|部委)(?:级|性|层面)?")


def locate(issuers: Sequence[str], title: str = "", number: str = "", region: str = "") -> Place:
    """Where a document comes from. `region` is what the user's table says, if anything."""
    candidates = NONE
    for evidence in _evidence(issuers, title, number, region):
        candidates = _narrow(candidates, evidence) if candidates else evidence
        if len(candidates) == 1:
            break
    # 市人民政府 in Suzhou is Suzhou's own, though county-level cities lie there too.
    if len({place.city for place in candidates}) == 1 and all(p.name[-1:] == "市" for p in candidates):
        candidates = _highest(candidates)
    shared = [set(field) for field in zip(*((p.province, p.city, p.level) for p in candidates), strict=True)]
    return Place(*(values.pop() if len(values) == 1 else "" for values in shared))


def _evidence(issuers: Sequence[str], title: str, number: str, region: str) -> Iterator[Candidates]:
    """What each field allows, the most trusted first."""
    signers = _clean(" ".join(issuer[:_LONGEST] for issuer in issuers[:_LONGEST]))
    yield _joint(signers)

    title = _TAGS.sub("", _clean(title), count=1)
    act = _ACT.search(title)
    head = title[: act.start()] if act else title
    yield _joint(head) if act and act.group() != "《" else _subject(_squeeze(head))
    yield _numbered(_squeeze(_clean(number)))

    title = _squeeze(title)
    enclosure = _OWN_ENCLOSURE.match(title, len(_squeeze(head)))
    subject = _TAGS.sub("", title[enclosure.end() :], count=1) if enclosure else title
    if enclosure and (places := _subject(subject)) != _NATION:
        yield places
    yield _region(_squeeze(_clean(region)))

    if bodies.BARE_BODY.match(signers) or (act and bodies.BARE_BODY.match(head)):
        yield _NATION
    yield _hinted(subject)


def _clean(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:_LONGEST]).strip()


def _squeeze(text: str) -> str:
    return _SEPARATOR.sub("", text)


def _narrow(candidates: Candidates, evidence: Candidates) -> Candidates:
    """The candidates that are, hold or lie in what the evidence allows; all of them if it contradicts."""
    return (
        candidates & evidence
        or candidates & {parent for place in evidence for parent in place.above}
        or candidates & gazetteer().within(evidence)
        or candidates
    )


def _highest(places: Candidates) -> Candidates:
    top = min((place.level for place in places), key=_LEVELS.index, default="")
    return frozenset(place for place in places if place.level == top)


def _joint(names: str) -> Candidates:
    """The highest of several bodies. A space may part two of them, or fall inside one name."""
    words = _SEPARATOR.split(names)
    text = "".join(words)
    named: set[Division] = set()
    unnamed, end = NONE, 0
    for start in accumulate(map(len, words[:-1]), initial=0):
        if start >= end:
            places, end = _body(text, start)
            named |= places
            if not places and not unnamed:
                unnamed = _unnamed_body(text, start)
    highest = _highest(frozenset(named))
    if unnamed and highest != _NATION and all(place.level == "provincial" for place in unnamed):
        return _narrow(unnamed, highest)  # 省财政厅 outranks 深圳市财政局, which tells its province
    return highest or unnamed


def _body(text: str, start: int) -> tuple[Candidates, int]:
    """The government that the body named at `start` belongs to, and how far its name was read."""
    if corps := _CORPS.match(text, start):
        xinjiang = gazetteer().read("新疆").places
        level = "county" if corps["regiment"] else "city" if corps["division"] else ""
        return _unlisted(xinjiang, level) if level else xinjiang, corps.end()

    party = _PARTY.match(text, start)
    local = gazetteer().read(text, party.end() if party else start)
    if local.places:
        if local.short and not _is_government(text, local.end):
            return NONE, local.end
        return _seat(text, local), local.end

    national = bodies.NATIONAL_BODY.match(text, start)
    if not national:
        return NONE, start
    branch = gazetteer().read(text, national.end() + text.startswith("驻", national.end()))
    if branch.places and bodies.BRANCH.match(text, branch.end):
        return _seat(text, branch), branch.end
    return _NATION, national.end()


def _is_government(text: str, start: int) -> bool:
    return bool(bodies.GOVERNMENT.match(text, start)) and not bodies.NOT_GOVERNMENT.match(text, start)


def _seat(text: str, named: Named) -> Candidates:
    """The named place itself, unless a zone, town or unlisted county in it follows."""
    if all(place.level == "county" for place in named.places):
        return named.places
    if bodies.ZONE.match(text, named.end):
        return _unlisted(named.places, "")  # zones rank anywhere from township to sub-provincial
    if _UNNAMED_COUNTY.match(text, named.end):
        return _unlisted(named.places, "county")
    return named.places


def _unlisted(places: Candidates, level: str) -> Candidates:
    return frozenset(place.unlisted(level) for place in places)


def _unnamed_body(text: str, start: int) -> Candidates:
    """What 省教育厅, 市人民政府 or an unlisted county's government allows."""
    party = _PARTY.match(text, start)
    start = party.end() if party else start
    if unit := _UNNAMED.match(text, start):
        return _ending_in(unit.group())
    if zone := bodies.ZONE.match(text, start):
        return _at_level("") if text.startswith(("管委", "管理委", "党工委"), zone.end()) else NONE
    return _at_level("county") if _UNNAMED_COUNTY.match(text, start) else NONE


@cache
def _ending_in(unit: str) -> Candidates:
    return frozenset(place for place in gazetteer().everywhere if place.name.endswith(unit))


@cache
def _at_level(level: str) -> Candidates:
    return frozenset(place for place in gazetteer().everywhere if place.level == level)


def _subject(title: str) -> Candidates:
    """The government whose name opens a title such as 广东省土地管理条例."""
    named = gazetteer().read(title)
    if not named.places or _CORPS.match(title):
        places, _ = _body(title, 0)
        only_a_topic = bodies.NATIONWIDE.match(title) and not title.startswith(("中华人民共和国", "全国人"))
        return NONE if places == _NATION and only_a_topic else places
    if named.short:
        return named.places if title.startswith("经济特区", named.end) else named.sure
    if any(place.county in _EVERYDAY for place in named.places) and not title.startswith("人民", named.end):
        return gazetteer().read(title[: named.end - 2]).places
    return named.places


def _hinted(title: str) -> Candidates:
    """What a title suggests by opening with 全国, 广西 or 苏州工业园区, which any government's could."""
    party = _PARTY.match(title)
    named = gazetteer().read(title, party.end() if party else 0)
    if not named.places:
        return _NATION if bodies.NATIONWIDE.match(title) else NONE
    if not named.short or bodies.NOT_GOVERNMENT.match(title, named.end):
        return NONE
    if bodies.ZONE.match(title, named.end):
        return _unlisted(named.places, "")
    # The mainland writes about 香港 and 台湾, and many cities' names are words: 日照, 长治, 白银.
    provinces = (p for p in named.places if p.level == "provincial" and p.name[:2] not in "香港 澳门 台湾")
    return gazetteer().within(provinces)


def _numbered(number: str) -> Candidates:
    if places := _body(number, 0)[0]:  # 广东省人民政府令第1号
        return places
    if bodies.NATIONAL_NUMBER.match(number):
        return _NATION
    named = gazetteer().read(number)  # 黔南府发, 鄂州政发
    if named.places:
        return named.places if bodies.NUMBER_ORGAN.match(number, named.end) else NONE
    names = bodies.ABBREVIATIONS.get(number[:2]) or bodies.ABBREVIATIONS.get(number[:1], "")
    places = NONE.union(*(gazetteer().read(name).places for name in names.split(",")))
    if bodies.NUMBER_ORGAN.match(number, 1):
        return places
    return gazetteer().within(places) if number[:1] in "京津沪渝粤深穗浙皖闽豫冀" else NONE


def _region(region: str) -> Candidates:
    """A table's region says where the issuer is, not its level: 广东 covers Shenzhen's documents too."""
    if _WHOLE_COUNTRY.fullmatch(region):
        return _NATION
    region = re.sub("^中国|[-—>·]", "", region)
    if _CORPS.match(region):
        region = "新疆"
    named = gazetteer().read(region)
    inside = gazetteer().within(named.places)
    counties = frozenset(gazetteer().stems.get(region[named.end :], ()))  # 昆山, 北京朝阳
    if counties and (not inside or counties & inside):
        return gazetteer().within(counties & inside or counties)
    return inside if gazetteer().read(region, named.end).places <= inside else NONE  # else a list of places
