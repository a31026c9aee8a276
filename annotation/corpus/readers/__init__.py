"""From a file of any format to the lines of its document."""

from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from annotation.corpus.segmenter.source import Source
from annotation.corpus.text import clean, decode
from policyhub.core.errors import Refusal

MAX_DOCUMENT_MB = 100
MAX_TEXT_LENGTH = 5_000_000
PAGE_SUFFIXES = (".html", ".htm", ".shtml", ".xhtml", ".mht", ".mhtml")
SUFFIXES = (*PAGE_SUFFIXES, ".pdf", ".docx", ".doc", ".wps", ".txt", ".md", ".markdown")


def read_document(name: str, data: bytes, encoding: str = "") -> Source:
    if data.startswith(b"%PDF-"):
        from annotation.corpus.readers.pdf import read_pdf

        return read_pdf(data)
    if data.startswith(b"PK"):
        from annotation.corpus.readers.word import read_docx

        return read_docx(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        from annotation.corpus.readers.doc import read_doc

        return read_doc(data)
    text = decode(data, encoding)
    if PurePosixPath(name).suffix.lower() in PAGE_SUFFIXES:
        from annotation.corpus.readers.page import read_page

        return read_page(text)
    if not (text := clean(text)):
        raise Refusal(_("The file has no text."))
    return read_text("\n".join(line.rstrip() for line in text.split("\n")))


def read_text(text: str) -> Source:
    return Source.of(text)
