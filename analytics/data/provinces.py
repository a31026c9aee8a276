"""China's provinces in both languages, and the four economic regions of the National Bureau of Statistics."""

import re
from functools import lru_cache

from django.utils.translation import gettext_lazy as _

from annotation.corpus.description import tidy_issuers
from annotation.corpus.segmenter.places import locate

CENTRAL_GOVERNMENT, ELSEWHERE = "central-government", "elsewhere"
REGION_NAMES = {
    CENTRAL_GOVERNMENT: _("Central government"),
    "east": _("Eastern region"),
    "central": _("Central region"),
    "west": _("Western region"),
    "north-east": _("North-eastern region"),
    ELSEWHERE: _("In no economic region"),
}
_BY_REGION = {
    "east": "北京市 Beijing, 天津市 Tianjin, 河北省 Hebei, 上海市 Shanghai, 江苏省 Jiangsu, 浙江省 Zhejiang, "
    "福建省 Fujian, 山东省 Shandong, 广东省 Guangdong, 海南省 Hainan",
    "central": "山西省 Shanxi, 安徽省 Anhui, 江西省 Jiangxi, 河南省 Henan, 湖北省 Hubei, 湖南省 Hunan",
    "west": "内蒙古自治区 Inner Mongolia, 广西壮族自治区 Guangxi, 重庆市 Chongqing, 四川省 Sichuan, "
    "贵州省 Guizhou, 云南省 Yunnan, 西藏自治区 Tibet, 陕西省 Shaanxi, 甘肃省 Gansu, 青海省 Qinghai, "
    "宁夏回族自治区 Ningxia, 新疆维吾尔自治区 Xinjiang",
    "north-east": "辽宁省 Liaoning, 吉林省 Jilin, 黑龙江省 Heilongjiang",
    ELSEWHERE: "台湾省 Taiwan, 香港特别行政区 Hong Kong, 澳门特别行政区 Macao",
}
_LISTED = [
    (*each.split(" ", 1), region) for region, names in _BY_REGION.items() for each in names.split(", ")
]
ENGLISH = {chinese: english for chinese, english, _region in _LISTED}
_REGIONS = {chinese: region for chinese, _english, region in _LISTED} | {
    CENTRAL_GOVERNMENT: CENTRAL_GOVERNMENT
}
_PLACES = {name: place for place, name in enumerate([CENTRAL_GOVERNMENT, *ENGLISH])}

_FROM_ENGLISH = {english.casefold().replace(" ", ""): chinese for chinese, english in ENGLISH.items()} | {
    "neimenggu": "内蒙古自治区",
    "neimongol": "内蒙古自治区",
    "xizang": "西藏自治区",
    "macau": "澳门特别行政区",
    **dict.fromkeys(["national", "central", "centralgovernment", "nationwide"], CENTRAL_GOVERNMENT),
}
_ENDINGS = re.compile(
    r"\b(province|municipality|city|sheng|shi|(hui |zhuang |uy?ghur |u[iy]gur )?autonomous region"
    r"|sar|special administrative region|china)\b|[\W_]"
)


@lru_cache(maxsize=4096)
def province_named(place: str) -> str:
    """The full Chinese name for any spelling of a province or a place in it; or nothing."""
    if english := _FROM_ENGLISH.get(_ENDINGS.sub("", place.casefold())):
        return english
    return _province_of(locate([], region=place))


def is_province(name: str) -> bool:
    """And not a place within one."""
    province, stem = province_named(name), re.sub("省$|自治区$|特别行政区$", "", name.strip())
    return bool(province) and (name.isascii() or province == CENTRAL_GOVERNMENT or province.startswith(stem))


def province_of(province: str, region: str, level: str, issuer: str) -> str:
    """From a unit's fields. A place that is no Chinese province, such as a country, stays as written."""
    if written := province or region:
        return province_named(written) or written
    if level == "national":
        return CENTRAL_GOVERNMENT
    return _province_of(locate(tidy_issuers(issuer).split("|"))) if issuer else ""


def place_in_list(key: str) -> int:
    """The central government, the provinces region by region, and then any other place."""
    return _PLACES.get(key if key in _PLACES else province_named(key), len(_PLACES))


def economic_region(place: str) -> str:
    return _REGIONS.get(province_named(place) or place, ELSEWHERE)


def _province_of(place: tuple[str, str, str]) -> str:
    province, _city, level = place
    return CENTRAL_GOVERNMENT if level == "national" else province
