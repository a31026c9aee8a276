"""From a file of any format to the lines of its document. The readers are imported when they are needed."""

import re
import unicodedata
from dataclasses import replace
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from annotation.corpus.readers import fields, furniture, pkulaw
from annotation.corpus.readers.errors import OnlyAttachments
from annotation.corpus.readers.limits import MAX_DOCUMENT_MB, MAX_TEXT_LENGTH, MB, check_length
from annotation.corpus.segmenter.source import Line, Removed, Source
from annotation.corpus.text import clean, decode
from policyhub.core.errors import Refusal

__all__ = [
    "MAX_DOCUMENT_MB",
    "MAX_TEXT_LENGTH",
    "OFFICE_SUFFIXES",
    "SUFFIXES",
    "OnlyAttachments",
    "read_document",
    "read_text",
]

_PAGES = (".html", ".htm", ".shtml", ".xhtml", ".mht", ".mhtml")
OFFICE_SUFFIXES = (".pdf", ".docx", ".doc", ".wps")
_MARKDOWN = (".md", ".markdown")
SUFFIXES = (*_PAGES, *OFFICE_SUFFIXES, ".txt", *_MARKDOWN)

_HEAD = 8192  # the start of a file, which tells its format
_WHOLE_PAGE = re.compile(r"<(?:!doctype html|html|head|body)[\s>]", re.I)
_TAG = re.compile(r"<(?:p|div|table|h[1-6]|br|meta|script|span|font|title|pre|section|article)[\s/>]", re.I)
_MIME_HEADERS = re.compile(
    rb"\W{0,9}(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,20}content-type:\s*(?:multipart/|text/html)", re.I
)
_OTHER_WORD_FORMATS = re.compile(rb"^\s*\{\\rtf|<\?mso-application|<w:wordDocument|<pkg:package")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_BREAK = re.compile("\r\n|[\n\r\x0b\x0c\x85\u2028\u2029]")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff"
    "\ufeff\ufffc\ufffe\uffff]"
)


def read_document(name: str, data: bytes, encoding: str = "") -> Source:
    """The content decides the format, and the suffix only where the content cannot."""
    if len(data) > MAX_DOCUMENT_MB * MB:
        raise Refusal(_("The file is larger than %d MB, which is the limit. Divide it.") % MAX_DOCUMENT_MB)
    if not data:
        raise Refusal(_("The file is empty. Download or save it again."))
    suffix = PurePosixPath(name).suffix.lower()
    source = _read_packed(suffix, data, encoding)
    if source is None:
        text = _text_of(suffix, data, encoding)
        source = _read_marked_up(suffix, text)
        if source is None:
            text = clean(text)
            check_length(len(text), text.count("\n"))
            source = read_text("\n".join(line.rstrip() for line in text.split("\n")))
            return _with_text(furniture.strip(fields.strip(source)))  # it may be copied from a page
    return _with_text(furniture.strip(fields.strip(pkulaw.strip(_cleaned(source)))))


def read_text(text: str) -> Source:
    """Plain text is known by its digest, so it stays as it is, unless it comes from 北大法宝."""
    check_length(len(text), text.count("\n"))
    source = pkulaw.strip(Source.of(text))
    return _with_text(replace(source, stated=fields.strip(source).stated))


def _read_packed(suffix: str, data: bytes, encoding: str) -> Source | None:
    """None for a file that is text throughout."""
    # A server may send a few lines of its own before a PDF.
    if b"%PDF-" in data[: 1024 if suffix in OFFICE_SUFFIXES else 5]:
        from annotation.corpus.readers.pdf import read_pdf

        return read_pdf(data)
    if data.startswith(b"PK\x03\x04"):
        from annotation.corpus.readers.word import read_docx

        return read_docx(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # an OLE compound file
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Refusal(_("This file needs a password. Open it, remove the password, and save it as DOCX."))
        raise Refusal(_("This is an old Word or WPS file. Open it in Word or WPS and save it as DOCX."))
    if _MIME_HEADERS.match(data[:_HEAD]):
        from annotation.corpus.readers.page import read_saved_page

        return read_saved_page(data, encoding)
    if _OTHER_WORD_FORMATS.search(data[:500]):
        raise Refusal(_("The file is in Word's RTF or XML format. Open it in Word, and save it as .docx."))
    return None


def _text_of(suffix: str, data: bytes, encoding: str) -> str:
    no_text = Refusal(
        _(
            "The file holds no text: it is of another kind than its name says, damaged or encrypted. "
            "Open it in the program that made it, and save it as .docx, PDF or text."
        )
    )
    try:
        if suffix in _PAGES:
            from annotation.corpus.readers.page import decode_page

            text = decode_page(data, encoding)
        else:
            text = decode(data, encoding)
    except Refusal as error:
        if suffix in OFFICE_SUFFIXES:  # naming an encoding would not help
            raise no_text from error
        raise
    if len(_CONTROL.findall(head := text[:_HEAD])) > max(2, len(head) / 50):
        raise no_text
    return text


def _read_marked_up(suffix: str, text: str) -> Source | None:
    """None for plain text."""
    head = text[:_HEAD].lstrip()
    if suffix in _MARKDOWN and not _WHOLE_PAGE.match(head):
        from annotation.corpus.readers.markdown import read_markdown

        return read_markdown(clean(text))
    if suffix in _PAGES:
        is_page = bool(re.search("<[A-Za-z!]", text))
    else:
        may_be_page = head.startswith("<") or suffix in OFFICE_SUFFIXES
        is_page = may_be_page and bool(_WHOLE_PAGE.search(head) or _TAG.search(head))
    if is_page:
        from annotation.corpus.readers.page import read_page

        return read_page(text, is_download=suffix in (".pdf", ".docx"))
    if suffix == ".pdf":
        raise Refusal(_("This is no PDF file, or its start is damaged. Download or save it again."))
    return None


def _cleaned(source: Source) -> Source:
    check_length(sum(len(line.text) for line in source.lines), len(source.lines))
    lines = [
        Line(text.rstrip(), line.level, line.in_table)
        for line in source.lines
        for text in ([_one_line(line.text)] if line.in_table else _BREAK.split(_visible(line.text)))
        if text.strip()
    ]
    return Source(
        lines,
        [Removed(kind, text) for kind, raw in source.removed if (text := clean(_visible(raw)))],
        {_one_line(label): text for label, raw in source.stated.items() if (text := _one_line(raw).strip())},
        list(dict.fromkeys(text for raw in source.titles if (text := _one_line(raw).strip()))),
    )


def _visible(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def _one_line(text: str) -> str:
    return _BREAK.sub(" ", _visible(text))


def _with_text(source: Source) -> Source:
    if not any(line.text.strip() for line in source.lines):
        raise Refusal(_("The file has no text of a document. Check it, and download or save it again."))
    return source
