"""The box of labelled fields (索引号, 发文字号, 成文日期) that sites and databases put above a document."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from annotation.corpus.readers.furniture import HEAD_LINES, is_furniture, is_prose, reads_as_title
from annotation.corpus.segmenter.source import Aside, Removed, Source

TITLE_LABELS = [
    "标题", "名称", "信息名称", "信息标题", "文件名称", "文件标题", "公文名称", "公文标题", "法规标题",
    "法规名称", "Title",
]  # fmt: skip
INDEX_LABELS = ["索引号", "信息索引号", "索取号", "信息索取号", "索引码", "法宝引证码"]
_SUMMARY_LABELS = ["内容概述", "内容摘要", "内容描述", "概述", "摘要"]
# A box has one of these. The rest also occur in the documents themselves.
_TELLING_LABELS = [
    *INDEX_LABELS,
    "发文字号", "文号", "发文文号", "发布文号", "文件编号", "文件字号", "发文编号", "统一编号",
    "统一登记号", "规范性文件登记号", "发布机构", "发文机关", "发文机构", "发文单位", "发布部门",
    "发布单位", "发布机关", "制定机关", "制发机关", "颁布单位", "颁布机关", "颁发部门", "批准部门",
    "批准机关", "成文日期", "成文时间", "时效性", "有效性", "效力级别", "效力位阶", "法律效力位阶",
    "效力状态", "主题分类", "公开方式", "Issuing authority", "Document number", "Level of authority",
    "Area of law", "Date issued",
]  # fmt: skip
_LABELS = [
    *TITLE_LABELS, *_SUMMARY_LABELS, *_TELLING_LABELS,
    "发布日期", "发布时间", "公布日期", "公开日期", "公开时间", "发文日期", "发文时间", "印发日期",
    "签发日期", "生成日期", "颁布日期", "颁布时间", "批准日期", "实施日期", "实施时间", "施行日期",
    "生效日期", "生效时间", "失效日期", "失效时间", "废止日期", "废止时间", "有效期", "有效期至",
    "修改日期", "修订日期", "截止日期", "失效依据", "修改依据", "文件状态", "是否有效", "状态", "法规类别",
    "专题分类", "类别", "分类", "信息分类", "信息类别", "组配分类", "体裁分类", "所属主题", "所属机构",
    "体裁", "文种", "公文种类", "公文类型", "文件类型", "主题词", "关键词", "关键字", "公开范围",
    "公开形式", "公开类型", "公开属性", "公开时限", "服务对象", "载体类型", "语种", "信息格式", "相关信息",
    "来源", "信息来源", "唯一标志", "原文链接", "Effective date", "Expiration date", "Status", "Topic",
]  # fmt: skip
_BY_LETTERS = {label.replace(" ", "").lower(): label for label in _LABELS}
_SPREAD = "[ \u3000\xa0\u2002\u2003]{0,8}"  # short labels are spaced out to one width
_ANY = "|".join(_SPREAD.join(key) for key in sorted(_BY_LETTERS, key=len, reverse=True))
_UNMISTAKABLE = "|".join(
    _SPREAD.join(label) for label in _TELLING_LABELS if len(label) > 2 and not label.isascii()
)
_OTHER_LABEL = re.compile(r"【([^】]{2,8})】|([^\W\d]{2,8})[:：\t]")
_LINK_WORDS = re.compile("机构沿革")
_LONGEST_LINE = 600
_WRAPPED = 15  # a shorter value does not go on in the next line


@cache  # a tenth of a second, which only a document's import need wait for
def _label() -> re.Pattern[str]:
    return re.compile(
        rf"[【\[]\s?({_ANY})\s?[】\]][:：]?|({_ANY})\s{{0,3}}[:：]|(?<!\S)({_ANY})(?!\S)"
        # A label and its value in adjacent spans have nothing between them.
        rf"|^({_UNMISTAKABLE})",
        re.I,
    )


@dataclass
class Box:
    start: int
    end: int
    pairs: list[list[str]] = field(default_factory=list)

    @property
    def stated(self) -> dict[str, str]:
        stated: dict[str, str] = {}
        for label, value in self.pairs:
            if value.strip("-—/无 "):
                stated.setdefault(label, value)
        return stated

    @property
    def is_convincing(self) -> bool:
        labels = {label for label, _value in self.pairs}
        return len(labels) > 1 and bool(self.stated) and not labels.isdisjoint(_TELLING_LABELS)


def strip(source: Source, kind: Aside = Aside.FIELDS) -> Source:
    """Take out the boxes that stand before the first sentence."""
    texts = [line.text.strip() for line in source.lines[: 2 * HEAD_LINES]]
    end = 0
    boxes = []
    for box in find_boxes(texts):
        if any(map(is_prose, texts[end : box.start])):
            break
        boxes.append(box)
        end = box.end
    if not boxes:
        return source
    taken = {place for box in boxes for place in range(box.start, box.end)}
    stated = {label: value for box in reversed(boxes) for label, value in box.stated.items()}
    return replace(
        source,
        lines=[line for place, line in enumerate(source.lines) if place not in taken],
        removed=source.removed + [Removed(kind, "\n".join(texts[box.start : box.end])) for box in boxes],
        stated=source.stated | stated,
        titles=list(dict.fromkeys([*titles_in(stated), *source.titles])),
    )


def titles_in(stated: dict[str, str]) -> list[str]:
    return [stated[label] for label in TITLE_LABELS if label in stated]


def find_boxes(texts: Sequence[str]) -> Iterator[Box]:
    place = 0
    while place < len(texts):
        box = Box(place, place)
        if _pairs(texts[place]):
            _fill(box, texts)
            if box.is_convincing:
                yield box
        place = max(box.end, place + 1)


def _fill(box: Box, texts: Sequence[str]) -> None:
    """A line with no known label belongs to the box as a value, or if a known label follows."""
    awaits_value = values_below = False
    while box.end < len(texts):
        text = texts[box.end]
        pairs = _pairs(text)
        if not pairs and is_furniture(text):
            return
        if not pairs and (other := _OTHER_LABEL.match(text)) and _goes_on(texts, box.end + 1, 4):
            pairs = [[other[1] or other[2], text[other.end() :].strip().partition("\t")[0]]]
        if pairs:
            box.pairs += pairs
            awaits_value = len(pairs) == 1 and not pairs[0][1]
        elif not text:
            if not _goes_on(texts, box.end + 1, 3):
                return
        else:
            label, value = last = box.pairs[-1]
            is_long = label in TITLE_LABELS + _SUMMARY_LABELS
            goes_on = _goes_on(texts, box.end + 1, 3)
            if not is_long and (reads_as_title(text) or is_prose(text)):
                return
            if awaits_value and (goes_on or (values_below and _can_end_box(label, text))):
                last[1], awaits_value, values_below = text, False, True
            elif (
                goes_on
                and len(value) >= _WRAPPED
                and text not in value
                and (is_long or len(text) < len(value))
            ):
                last[1] += text
            else:
                return
        box.end += 1


def _goes_on(texts: Sequence[str], start: int, reach: int) -> bool:
    return any(_pairs(text) and not is_furniture(text) for text in texts[start : start + reach])


def _can_end_box(label: str, text: str) -> bool:
    """After a last label with no value comes the title, which must stay."""
    if label.endswith(("日期", "时间", "号")):
        return len(text) < 40 and any(map(str.isdigit, text))
    return label in TITLE_LABELS + _SUMMARY_LABELS or len(text) < 7


def _pairs(text: str) -> list[list[str]]:
    """The labels and values of a line that starts with a label."""
    if len(text) > _LONGEST_LINE or not _label().match(text):
        return []
    matches = list(_label().finditer(text))
    ends = [match.start() for match in matches[1:]] + [len(text)]
    pairs = []
    for match, end in zip(matches, ends, strict=True):
        label = _BY_LETTERS.get("".join(match[match.lastindex or 0].split()).lower(), "")
        cell = text[match.end() : end].strip().lstrip(":：").strip().partition("\t")[0]
        value = _LINK_WORDS.sub("", cell).strip(" |｜\u3000")
        if not label or (value.endswith("。") and label not in _SUMMARY_LABELS):
            return []
        pairs.append([label, value])
    return pairs
