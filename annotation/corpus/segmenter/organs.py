"""The names of Chinese organs of government, as titles and signatures give them."""

import re

from .wording import HAN

_ENDING = (
    "(?:政府|银行|[分支总]行|中心|机制|中央|海关|公司|集团|大学|机关|[妇残侨文商企]联|科协|共青团|兵团"
    "|[厅局部委办院会署司处组室所站队社])"
)
_MINISTRY = (
    "(?:外交|国防|教育|科技|科学技术|工业和信息化|工信|信息产业|公安|民政|司法|财政|人力资源|人社|人事|劳动|自然资源"
    f"|国土资源|生态环境|环境保护|住房|建设|交通|铁道|水利|农业|商务|文化|卫生|退役军人|应急|监察)[{HAN}]{{0,6}}?部"
    "|(?:海关|税务|市场监管|广电|体育|质检|工商|金融监管|新闻出版)总[局署]|发展改革委|卫生健康委|国资委"
    "|审计署|人民银行|[银证保]{1,2}监会|供销合作总社"
)
_REGION = f"(?:内蒙古|广西|西藏|宁夏|新疆|[{HAN}]{{2,3}}(?:[省县区州]|市(?!场)))"
SHORT_OPENING = "(?:自治[区州县]|[省县区州]|市(?!场))"
OPENING = f"(?:中共|中央|中国|中华|国家|国务院|全国|最高|共青团|{_MINISTRY}|{_REGION}|{SHORT_OPENING})"

_NAME = re.compile(rf"(?!.*(?:关于|的|[请各由将]|应当|负责))[{HAN}“”\"（）()A-Za-z\d·+、]{{1,50}}{_ENDING}")
_OPENS = re.compile(OPENING)
_SEAL = re.compile(r"[(（](?:[盖代公签印]?章|印|已?[撤变][销更]|含[^()（）]{1,30})[)）]")
_LETTER_SPACED = re.compile(rf"(?<!\S)[{HAN}](?:[^\S\n]+[{HAN}](?!\S))+")
_SEPARATOR = re.compile(r"[\s,，;；/]+|(?<=[厅局部委办院会署室府行央])、")
_OFFICE = re.compile(
    f"办公[厅室]|(?:秘书|综合)[局司处]|常务委员会|(?:管理)?委员会|[{HAN}]{{0,2}}小组(?:办公室)?"
)
# Where one name runs into the next. A local branch is named after its head office, and is one name.
_JOINT = re.compile(
    rf"(?:政府|办公室|[银分支]行|中心|中央|海关|[妇残商]联|科协|[厅局部委办院会署司])(?={OPENING})"
    rf"(?!{_REGION}{{1,3}}(?:分局|[分支]行|分公司))(?!(?<=总局){_REGION}{{1,3}}税务局)(?!(?<=[委办])[员公])"
    rf"(?!(?<=社会)|(?<=委)会|(?<=中共中央)(?!国务院|中央))"
)
_COUNTRY = re.compile("^中华人民共和国(?=..)")
_MAX_LENGTH = 800


def read_organs(text: str) -> tuple[str, ...]:
    """The organs named, if the text names nothing else."""
    if len(text) > _MAX_LENGTH:
        return ()
    text = _LETTER_SPACED.sub(lambda spaced: "".join(spaced.group().split()), _SEAL.sub(" ", text))
    wholes: list[str] = []
    for piece in filter(None, _SEPARATOR.split(text)):
        if wholes and (not _NAME.fullmatch(wholes[-1]) or _OFFICE.fullmatch(piece)):
            wholes[-1] += piece
        else:
            wholes.append(piece)
    names = [name for whole in wholes for name in _JOINT.sub("\\g<0> ", whole).split()]
    return tuple(dict.fromkeys(names)) if all(map(_NAME.fullmatch, names)) else ()


def read_official_organs(text: str) -> tuple[str, ...]:
    """For text with nothing around it to vouch for it: 完善工作机制 also ends as a name does."""
    names = read_organs(text)
    return names if names and opens_like_organ(names[0]) else ()


def opens_like_organ(text: str) -> bool:
    return _OPENS.match(text) is not None


def without_country(name: str) -> str:
    return _COUNTRY.sub("", name)


def complete(name: str, full_names: tuple[str, ...]) -> str:
    """省政府办公厅 is 广东省人民政府办公厅, if the document names that organ."""
    if re.match(SHORT_OPENING, name):
        for full_name in full_names:
            characters = iter(full_name)
            if full_name[-1] in (name[-1], "会") and all(character in characters for character in name):
                return full_name
    return name
