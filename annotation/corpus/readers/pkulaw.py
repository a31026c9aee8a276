"""What the 北大法宝 database adds to the documents that it serves, in any format."""

import re
from dataclasses import replace

from annotation.corpus.readers import fields
from annotation.corpus.readers.furniture import HEAD_LINES, is_prose, trimmed
from annotation.corpus.segmenter.source import Aside, Line, Removed, Source
from annotation.corpus.text import fold

_NAMES = ("法宝", "pkulaw", "Pkulaw", "PKULAW", "CLI Code", "lawinfo", "相关资料", "【效力")
_SITE = r"(?:pkulaw|chinalawinfo|lawinfochina)\.c(?:om|n)"
_BRAND = "北[大⼤]法宝"  # its PDFs store 大 as a radical
_COUNT = r"[^\W\d]{2,12}\s?约?\s?\d{1,7}\s?[篇次]"

_CITATION = re.compile(
    r"[【\[]?\s?(?:法宝引证码|CLI Code)\s?(?:[】\]:：]\s{0,4}|(?=CLI))"
    r"(?P<value>CLI\.[A-Z0-9.]{1,30}(?:\(EN\))?)?"
)
_ADDRESS = re.compile(
    rf"(?:原文链接|Original Link)\s?[:：]\s{{0,4}}(?P<value>(?:https?://)?[\w.]{{0,20}}{_SITE}[!-~]*)", re.I
)
_INSERTS = re.compile(
    r"[（(]\s?法宝联想\s?[:：][^()（）]{0,400}[)）]"
    rf"|[（(]\s?相关资料\s?[:：][^()（）]{{0,20}}\d\s?篇[^()（）]{{0,300}}[)）]"
    rf"|法宝联想\s?[:：]\s{{0,3}}(?:{_COUNT}\s{{0,3}}){{1,30}}"
    rf"|【\s?{_BRAND}\s?】\s?(?:www\.)?{_SITE}"
    r"|(?:(?:新旧对照|本条变迁|编辑精选)\s{0,3}){0,3}法宝新\s?AI"
)
_FOOTER = re.compile(
    rf"©\s?(?:{_BRAND}|Pkulaw|Chinalawinfo)|^{_BRAND}\s?[:：]\s?[（(]|^\*?\s?注\s?[:：]\s?本文格式遵循", re.I
)
_OWN_LINE = re.compile(
    rf"(?:法宝快讯|法宝联想|下载日期|Download Date|Message from Chinalawinfo)\s?(?:[:：].*)?"
    rf"|(?:https?://)?[\w.]{{0,20}}{_SITE}\S*"
    rf"|文件提供\s?[:：].*|{_BRAND}|{_BRAND}为您提供.*|欢迎查看所有产品和服务。?|扫描二维码阅读原文"
    rf"|Scan QR Code.*|.{{0,12}}扫一扫.{{0,20}}|法宝\s?V\d.{{0,12}}|附件预览|新旧对照|本条变迁|智能发现"
    rf"|【全文】|原文链接|\d{{1,3}}\s?/\s?\d{{1,3}}|(?:{_COUNT}[\s、，]{{0,3}}){{1,30}}",
    re.I,
)
_OWN_FIELD = re.compile(r"^(?:【.{0,60})?【效力(?:级别|位阶)】", re.M)
_CROSS_REFERENCES = re.compile(r"\W?(?:本篇引用|引用本篇|本法变迁|法宝联想\W?$)[^。]{0,8}")
_EDITORS_SUFFIX = re.compile(
    r"(?:\s?(?:[(（]\d{4}[^()（）]{0,10}[)）]|\[[^\[\]]{2,8}\]|English|现行有效|尚未生效)){1,4}$"
)
_FOOTER_LINES = 15


def strip(source: Source) -> Source:
    whole = source.text + "".join(part.text for part in source.removed)
    if not any(name in whole for name in _NAMES):
        return source
    marks = (_CITATION, _ADDRESS, _INSERTS, _FOOTER, _OWN_FIELD)
    texts = [line.text.strip() for line in source.lines] + [part.text for part in source.removed]
    if not any(mark.search(text) for text in texts for mark in marks):
        return source
    stated = dict(source.stated)
    for label, mark in ("法宝引证码", _CITATION), ("原文链接", _ADDRESS):
        found = (match["value"] for text in texts for match in mark.finditer(text))
        if value := next(filter(None, found), None):
            stated.setdefault(label, value)
    lines, removed = _without_additions(source.lines)
    source = fields.strip(Source(lines, source.removed + removed, stated, source.titles), Aside.DATABASE)
    return _without_second_title(replace(source, lines=trimmed(source.lines)))


def _without_additions(lines: list[Line]) -> tuple[list[Line], list[Removed]]:
    kept, removed = [], []
    end = _end_of_document(lines)
    for line in lines[:end]:
        text = line.text
        if footer := _FOOTER.search(text):
            removed.append(text[footer.start() :])
            text = text[: footer.start()]
        for mark in _CITATION, _ADDRESS, _INSERTS:
            removed += [match[0] for match in mark.finditer(text)]
            text = mark.sub("", text)
        if not line.in_table and (
            _OWN_LINE.fullmatch(text.strip()) or re.fullmatch(r"\s*CLI\.[\w.()]+", text)
        ):
            removed.append(text)
        elif text == line.text:
            kept.append(line)
        elif text.strip():
            kept.append(line._replace(text=text.rstrip()))
    removed.append("\n".join(line.text for line in lines[end:]))
    return kept, [Removed(Aside.DATABASE, text.strip()) for text in removed if text.strip()]


def _end_of_document(lines: list[Line]) -> int:
    """Where the closing advertisement, and the lists of related documents before it, begin."""
    filled = [(place, text) for place, line in enumerate(lines) if (text := line.text.strip())]
    end = len(lines)
    for place, text in reversed(filled[-_FOOTER_LINES:]):
        if _FOOTER.match(text) and not any(
            is_prose(line.text) and not _is_advertisement(line.text) for line in lines[place + 1 :]
        ):
            end = place
    for place, text in reversed([pair for pair in filled if pair[0] < end]):
        if text.endswith(("。", ".")):
            break
        if _CROSS_REFERENCES.fullmatch(text):
            end = place
    return end


def _is_advertisement(text: str) -> bool:
    return bool(
        re.search(
            r"法宝|解决方案|参考资料|标准文本|核对|产品和服务|pkulaw|lawinfo|translation|products", text, re.I
        )
    )


def _without_second_title(source: Source) -> Source:
    """The database heads the text with its own form of the title, such as 某某法(2019修正)."""
    if not source.lines or len(source.lines[0].text) > 300:
        return source
    first, *rest = source.lines
    title = _EDITORS_SUFFIX.sub("", first.text.strip())
    texts = [fold(line.text) for line in rest[:HEAD_LINES] if line.text.strip()]
    if not title or not any("".join(texts[at : at + 4]).startswith(fold(title)) for at in range(4)):
        return source
    removed = [*source.removed, Removed(Aside.DATABASE, first.text)]
    return Source(trimmed(rest), removed, source.stated, list(dict.fromkeys([title, *source.titles])))
