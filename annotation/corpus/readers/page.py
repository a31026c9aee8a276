"""The document in a web page, with what the page says about it."""

import codecs
import email
import re

from django.utils.translation import gettext as _
from w3lib.encoding import html_body_declared_encoding

from annotation.corpus.readers import fields, markup
from annotation.corpus.readers.blocks import Block
from annotation.corpus.readers.errors import OnlyAttachments
from annotation.corpus.readers.roles import Role, Roles
from annotation.corpus.readers.selection import Selection
from annotation.corpus.segmenter.source import Aside, Removed, Source
from annotation.corpus.text import decode, encoding_of, fold
from policyhub.core.errors import Refusal

_GOVERNMENT_META = ("ArticleTitle", "PubDate", "ContentSource", "SiteName", "ColumnName", "Url")
_DUBLIN_CORE = (
    "DC.title",
    "DC.creator",
    "DC.date.issued",
    "DCTERMS.title",
    "DCTERMS.creator",
    "DCTERMS.issued",
)
_META_NAMES = (*_GOVERNMENT_META, *_DUBLIN_CORE, "og:title")
_META_TITLES = ("ArticleTitle", "DC.title", "DCTERMS.title", "og:title")
_BEFORE_SITE_NAME = re.compile(r"_|\s?[|｜]|\s[-–—]\s|--|(?<=[^\x00-\x7f])-(?=[^\x00-\x7f])")
_NO_TITLE = re.compile(
    r"\.\w{3,4}$|^(?:untitled|无标题)|(?:网|网站|政府|内容页|详情页?|详细页?|首页|正文|信息公开)$", re.I
)
_ERROR = re.compile(
    r"^(?:error )?[45]\d\d\b|not found|forbidden|access denied|bad gateway|service unavailable|just a moment|"
    r"(?:页面|网页|文章|信息|内容).{0,6}(?:不存在|未找到|找不到|删除)|找不到.{0,6}(?:页面|网页)|拒绝访问|访问.{0,3}(?:拒绝|拦截|阻断|频繁)|"
    r"^(?:出错|错误提示|安全验证|用户登录)",
    re.I,
)
_BELIEVED = {"gbk": "gb18030", "gb18030": "gb18030", "big5hkscs": "big5hkscs", "cp1252": "cp1252"}
_BYTES_A_STRAY = 500  # outside ASCII
_SHORT = 400  # characters: no error page says more
_NEXT_TO_NOTHING = 20


def read_saved_page(data: bytes, encoding: str = "") -> Source:
    """MHTML, in which a browser or Word packs a page with its pictures."""
    try:
        message = email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip())
        pages = (
            part.get_payload(decode=True) for part in message.walk() if part.get_content_type() == "text/html"
        )
        page = next(pages, None)
    except RecursionError:
        page = None
    if not isinstance(page, bytes):
        raise Refusal(_("The file holds no web page. Save the page again from the browser, as HTML."))
    return read_page(decode_page(page, encoding))


def decode_page(data: bytes, encoding: str = "") -> str:
    """Sites cut the titles in their side columns in mid-character, so a few stray bytes may pass."""
    if encoding:
        return decode(data, encoding)
    declared = html_body_declared_encoding(data[:8192] + b"\n")  # it panics on bytes that end at "<meta"
    encoding = encoding_of(data, _BELIEVED.get(declared or "", ""))
    text = data.decode(encoding, "replace").removeprefix("\ufeff")
    is_sound = text.count("\ufffd") * _BYTES_A_STRAY <= len(data.translate(None, bytes(range(128))))
    return text if is_sound else decode(data, encoding)


def read_page(html: str, is_download: bool = False) -> Source:
    """`is_download` says that the file was meant to be no page at all."""
    root = markup.parse(html)
    blocks, spans = markup.flatten(root)
    stated = _meta_fields(root)
    window_title = " ".join(root.findtext(".//title", "").split())[:500]
    offered = [stated[name] for name in _META_TITLES if name in stated]
    roles = Roles(blocks, spans, [*offered, window_title])
    selection = Selection(roles)
    kept = selection.places
    body = [blocks[at].text for at in kept if at != selection.title and roles[at] != Role.ATTACHMENT]
    stated |= roles.stated
    shown = [blocks[selection.title].text] if selection.title is not None else []
    titles = [*fields.titles_in(stated), *(title.partition(" | ")[0] for title in offered[:1]), *shown]
    bare = _BEFORE_SITE_NAME.split(window_title)[0].strip()
    if len(bare) > 4 and not _NO_TITLE.search(bare):
        is_fuller = bool(shown) and fold(bare).endswith(fold(shown[0]))  # a headline may take several lines
        titles.insert(len(titles) - is_fuller, bare)
    # Sites cut long titles short in their tags.
    titles = [
        title
        for title in titles
        if not title.endswith(("...", "…")) and fold(title) != fold(stated.get("SiteName", ""))
    ]
    source = Source([blocks[at].line for at in kept], _left_out(blocks, roles, set(kept)), stated, titles)
    _check_is_document(source, root, roles, body, window_title, is_download)
    return source


def _meta_fields(root: markup.Element) -> dict[str, str]:
    given = {
        (meta.get("name") or meta.get("property") or "").lower(): " ".join(meta.get("content", "").split())
        for meta in root.iter("meta")
    }
    return {name: given[name.lower()][:1000] for name in _META_NAMES if given.get(name.lower())}


def _check_is_document(
    source: Source, root: markup.Element, roles: Roles, body: list[str], title: str, is_download: bool
) -> None:
    length = sum(map(len, body))
    first_lines = [title, *(block.text for block in roles.blocks[:2] if len(block.text) < 40), *body[:1]]
    if length < _SHORT and any(_ERROR.search(text) for text in first_lines if len(text) < 40):
        raise Refusal(
            _("This is a site's error page, not the document. Open its address in a browser and save it.")
        )
    has_sentence = Role.PROSE in roles.all
    if is_download and length < _SHORT / 2:
        raise Refusal(
            _(
                "This is a web page that the site sent in place of the file. "
                "Download the file again in a browser."
            )
        )
    is_listing = not has_sentence and length < _SHORT and roles.all.count(Role.LINK) > max(10, len(body))
    if length >= _NEXT_TO_NOTHING and not is_listing:
        return
    if Role.ATTACHMENT in roles.all or root.xpath(
        "//embed | //object[@data] | //iframe[contains(@src, '.pdf')]"
    ):
        raise OnlyAttachments(source)
    if is_listing or (not has_sentence and root.xpath("//script | //img | //iframe | //frame | //a[@href]")):
        raise Refusal(
            _(
                "The page has no text of a document. If it lists documents, import their own pages. "
                "If a script loads the text, open the page in a browser and print it to PDF. "
                "If the text is in pictures, run them through text recognition (OCR)."
            )
        )


def _left_out(blocks: list[Block], roles: Roles, kept: set[int]) -> list[Removed]:
    """Neighbouring lines that go for the same reason are one part."""
    kinds = {Role.FIELD: Aside.FIELDS, Role.NOTE: Aside.NOTES}
    parts: list[tuple[Aside, list[str]]] = []
    for place, block in enumerate(blocks):
        if place not in kept:
            kind = kinds.get(roles[place], Aside.NAVIGATION)
            if not parts or place - 1 in kept or parts[-1][0] != kind:
                parts.append((kind, []))
            parts[-1][1].append(block.line.text)
    return [Removed(kind, "\n".join(texts)) for kind, texts in parts]
