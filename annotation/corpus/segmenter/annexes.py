"""Find where annexes start, and tell those that hold policy from lists of names and empty forms."""

import re
from collections.abc import Iterator

from .organs import read_organs
from .sheet import Sheet
from .spans import Span, paragraphs
from .wording import GAP, HAN, is_chinese

_NUMERAL = (
    r"(?:\d{1,2}(?:[-－—.]\d{1,2})?(?![\d年])|[一二三四五六七八九十]{1,2}(?=[\s：:、])|[A-Z](?![A-Za-z]))"
)
_CHINESE_LABEL = re.compile(
    rf"附(?:{GAP}[件录表图](?:{GAP}{_NUMERAL})?{GAP}[：:、.．]?|{GAP}{_NUMERAL}?{GAP}[：:]|\d{{0,2}}(?=[^\S\n]*\n))"
)
_CITED = re.compile(
    rf"{GAP}(?:[，。、；）)》”的中所为是和与及至内规由可应]|[^\n。]{{0,30}}(?:另行|同等|一并|组成部分)|列[出明]|下载|包括|材料|要求|略)"
)
_ENGLISH_LABEL = re.compile(
    r"\n[^\S\n]{0,80}(?P<label>(?:SCHEDULES|ANNEXES|APPENDICES)(?=\s{1,80}(?:SCHEDULE|ANNEX|APPENDIX)\b)"
    r"|(?:ANNEX|Annex|APPENDIX|Appendix|SCHEDULE|Schedule|ATTACHMENT|Attachment)"
    r"(?:[^\S\n](?:[IVXL]{1,7}|\d{1,2}|[A-Z])[a-z]?\b)?"
    # A schedule cites the section that brings it in. Section 1 alone may be its own first heading.
    r"(?:(?<=[\dEe])\s{1,80}(?:Section|Regulation)s? (?!1\s*\n)\d[\w(), ]{0,30}(?<=[\d)])(?=\.?\s*\n)\.?)?)"
    r"(?:[^\S\n]*(?=\n)|[^\S\n]?[:.|—–-][^\S\n]?(?=[A-Z][^\n.]{0,200}\n)|[^\S\n]+(?=[A-Z][^\n.]{0,200}\n))"
)

_LIST_TITLE = re.compile(
    r"名单|名录|目录|名册|成员|一览表|(?i:list of|members|participants|signatories|contributors|consultees)"
)
_POLICY_TITLE = re.compile(
    r"标准|指标|目标|分工|措施|举措|负面|限制|禁止|鼓励|事项|职责|要求|办法|规定|税率|价格|方案$"
)
_FORM_TITLE = re.compile(
    r"(?:[表书函单卡证]|回执|样式|式样|格式|模板|样本|样表|范本|声明|承诺)(?:[(（][^()（）]{0,20}[)）])?$|(?i:\bform\b|template)"
)
_BLANK = re.compile(
    r"[_＿]{3}|[(（][^()（）]{0,6}(?:[盖公签]章|签[字名])[)）]|年\s+月\s+日|[□☐]|[×X]{3}|填[报表]\w{1,2}[：:]|\.{8}"
)
_NAMES_COLUMN = re.compile(r"名\s*称|姓\s*名|单\s*位|(?i:\bname\b)")
_PLACE_OR_BODY = re.compile(
    r"[^，]{1,40}(?:[省市县区旗州镇乡村厂园院校]|[大中小]学|街道|公司|集团|中心|基地)"
)
_QUOTED = re.compile(r"《[^《》]{0,200}》|[(（][^()（）]{0,200}[)）]|关于[^\n。，]{0,100}?的\w{2}")
_FRAGMENT = re.compile(r"[^\n\t。；]+。?")
_RULE = re.compile(
    rf"应当|不得|必须|禁止|给予|不超过|不低于|^(?:\W|\d)*(?:加[强快大]|推[进动]|鼓励|支持|完善|建立|开展|落实|取消|实行)[{HAN}]{{4}}"
    r"|\b(?:shall|must|should|may|will|is|are)\b"
)
_MIN_NAMES = 3
_MAX_FORM = 3000
_MAX_LISTING = 800
_MAX_PROSE_IN_LIST = 120


def find_annex_labels(sheet: Sheet, start: int) -> list[Span]:
    english = [(match.start("label"), match.end()) for match in _ENGLISH_LABEL.finditer(sheet.text, start)]
    return sorted(
        span for span in [*_chinese_labels(sheet.text, start), *english] if not sheet.in_table(span[0])
    )


def _chinese_labels(text: str, start: int) -> Iterator[Span]:
    for label in _CHINESE_LABEL.finditer(text, start):
        before = text[max(0, label.start() - 40) : label.start()]
        last = before.rstrip()[-1:]
        is_set_off = (
            label.group().endswith(("：", ":"))
            or text[label.end() : label.end() + 1].isspace()
            or label.group()[-1].isspace()
        )
        starts_line = "\n" in before[len(before.rstrip()) :] or not last
        if not (starts_line or last in "。日" or (last in "）)" and (is_set_off or "公开" in before[-8:]))):
            continue
        line = text[label.end() : label.end() + 200].partition("\n")[0]
        if not is_set_off and (_CITED.match(line) or (last != "日" and re.match(r"[^。]{0,14}[，。]", line))):
            continue
        if not _CITED.match(line) or label.group().endswith(("：", ":")):
            yield label.span()


def is_listing(label: str, words: str) -> bool:
    """附件：1.… 2.…, which names annexes that are elsewhere."""
    return (
        len(words) <= _MAX_LISTING
        and label.endswith(("：", ":"))
        and not re.search(r"[。；\t]|，.*，", _QUOTED.sub("", words).rstrip("。"))
        and not _RULE.search(words)
        and (words.count("\n") < 2 or re.match(r"\s*1\s?[.、．]", words) is not None)
    )


def holds_no_policy(title: str, body: str) -> bool:
    """When in doubt, an annex holds policy."""
    title = "".join(title.split()) if is_chinese(title) else title
    fragments = [fragment.strip() for fragment in _FRAGMENT.findall(_QUOTED.sub("", body))]
    prose = sum(len(fragment) for fragment in fragments if _is_prose(fragment))
    if _POLICY_TITLE.search(title[-12:]) and not title.endswith(("名单", "名录")):
        return False
    if _FORM_TITLE.search(title) and _BLANK.search(body) and len(body) <= _MAX_FORM:
        return True
    if prose > min(_MAX_PROSE_IN_LIST, len(body) / 5):
        return False
    if _LIST_TITLE.search(title or body[:60]):
        return (
            is_chinese(body)
            or not re.search(r"(?i:list of)", title)
            or (
                all(fragment[:1].isupper() or not fragment[:1].isalpha() for fragment in fragments)
                and len(body) < 60 * len(fragments)
            )
        )
    pieces = [
        piece for fragment in fragments[:200] for piece in re.split("[、：]", fragment) if len(piece) > 1
    ]
    if sum(bool(_PLACE_OR_BODY.fullmatch(piece)) for piece in pieces) >= max(5, len(pieces) * 0.8):
        return True
    sample = [fragment for fragment in fragments if len(fragment) > 3][:200]
    organs = sum(bool(read_organs(fragment.lstrip("0123456789.、． "))) for fragment in sample)
    return (
        organs >= max(3, len(sample) / 2)
        or (bool(_FORM_TITLE.search(title)) and not re.search(r"\d{2}", body))
        or (organs >= max(3, len(sample) / 4) and bool(_NAMES_COLUMN.search(body[:100])))
    )


def names_end(title: str, text: str, start: int, end: int) -> int | None:
    """Where a list of names ends, if text follows it, such as the duties of those named."""
    if not title.endswith("名单"):
        return None
    for count, (first, last) in enumerate(paragraphs(text, start, end)):
        if _is_prose(_QUOTED.sub("", text[first:last])):
            return first if count >= _MIN_NAMES else None
    return None


def _is_prose(fragment: str) -> bool:
    if _RULE.search(fragment):
        return True
    pieces = fragment.count("、") + 1
    is_enumeration = pieces >= 3 and len(fragment) / pieces < 12 and "，" not in fragment
    return len(fragment) >= 12 and not is_enumeration and (fragment.endswith("。") or "，" in fragment)
