"""What a site sent: which kind of file it is, and what to call it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote_to_bytes, urlsplit

from django.utils.translation import gettext as _

from annotation.corpus.readers import OFFICE_SUFFIXES
from annotation.corpus.text import clean, decode
from annotation.harvest.addresses import host_of
from annotation.harvest.errors import Unwanted
from annotation.harvest.links import Page, is_bare
from annotation.harvest.suffixes import OTHER_SUFFIXES, suffix_in, suffix_of, unread_kind
from policyhub.core.errors import Refusal

MAX_NAME_LENGTH = 120
FORWARDING_PAGE_BYTES = 4096

_PDF = re.compile(rb"[^<]{0,1024}%PDF-")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,4096}<[!?a-z]", re.IGNORECASE)
_FILE_NAME = re.compile(r"""filename(\*?)\s*=\s*(?:"([^"]*)|([^;]*))""", re.IGNORECASE)
_WORD_STREAM = "WordDocument".encode("utf-16-le")
_FILE_TYPES = {"application/pdf": ".pdf", "application/msword": ".doc"}


@dataclass
class Reply:
    url: str
    content: bytes = b""
    content_type: str = ""
    disposition: str = ""
    location: str = ""  # of a redirect

    @cached_property
    def page(self) -> Page:
        return Page(self.url, self.content, self.content_type)

    @cached_property
    def suffix(self) -> str:
        """By the content first: servers call any file an octet stream, and any error page a success."""
        content, media_type = self.content, self.content_type.partition(";")[0].strip().lower()
        claimed = self.sent_as or suffix_in(self.url)
        if _PDF.match(content):
            return ".pdf"
        if content.startswith(b"PK\x03\x04"):
            return ".docx" if b"word/document" in content else _other(claimed, ".zip")
        if content.startswith(b"\xd0\xcf\x11\xe0"):  # also a DOCX that needs a password
            is_word = claimed in OFFICE_SUFFIXES or (not claimed and _WORD_STREAM in content)
            return ".doc" if is_word else _other(claimed, ".xls")
        if content.startswith((b"{\\rtf", b"MIME-Version")) and claimed in OFFICE_SUFFIXES:
            return ".doc"
        if self.sent_as in OTHER_SUFFIXES:
            return self.sent_as
        if "html" in media_type or (_MARKUP.match(content) and "xml" not in media_type):
            return ".html"
        if claimed in OFFICE_SUFFIXES:
            return claimed  # damaged; the importer says how
        return ".txt" if media_type == "text/plain" or claimed == ".txt" else _other(claimed, media_type)

    @cached_property
    def sent_as(self) -> str:
        """The suffix that the headers claim. Sites do send web pages as Word files, on purpose."""
        return suffix_of(self._given_name) or _FILE_TYPES.get(self.content_type.partition(";")[0].lower(), "")

    def refresh(self) -> str:
        """Where a page that does nothing but send its readers on sends them."""
        return self.page.refresh() if len(self.content) < FORWARDING_PAGE_BYTES and self.is_page else ""

    @property
    def is_page(self) -> bool:
        return self.suffix == ".html"

    def file_name(self, link_words: str) -> str:
        """Refuses what is no document. Of the names on offer, one that says something beats a code."""
        if not self.content.strip():
            raise Refusal(_("The site sent an empty reply."))
        if self.suffix not in (".html", ".txt", *OFFICE_SUFFIXES):
            raise Unwanted(unread_kind(self.suffix or "?"))
        in_address = _text_of(PurePosixPath(urlsplit(self.url).path).name)
        stems = [stem for name in (self._given_name, link_words, in_address) if (stem := _stem(name))]
        telling = [stem for stem in stems if not is_bare(stem)]
        return [*telling, *stems, host_of(self.url)][0] + self.suffix

    @cached_property
    def _given_name(self) -> str:
        """Content-Disposition in the wild: RFC 5987, percent signs, MIME words, or raw UTF-8 or GBK."""
        names = {star: quoted or bare for star, quoted, bare in _FILE_NAME.findall(self.disposition)}
        if "*" in names:
            encoding, _language, name = ["", "", *names["*"].strip().split("'", 2)][-3:]
            return _text_of(name, encoding)
        name = names.get("", "").strip()
        if name.startswith("=?"):
            with suppress(HeaderParseError, LookupError, UnicodeError):
                return str(make_header(decode_header(name)))
        return _text_of(name.replace("+", " ") if "%" in name else name)


def _other(claimed: str, otherwise: str) -> str:
    return claimed if claimed in OTHER_SUFFIXES else clean(otherwise)[:80]


def _text_of(name: str, encoding: str = "") -> str:
    with suppress(Refusal, ValueError):
        return decode(unquote_to_bytes(name.encode("latin-1")), encoding)
    return ""


def _stem(name: str) -> str:
    name = re.sub(r"\.(?:pdf|docx?|wps|txt|[sx]?html?)\b.{0,20}$", "", clean(name), flags=re.IGNORECASE)
    return " ".join(re.sub(r'[\x00-\x1f\\/:*?"<>|]', " ", name).split())[:MAX_NAME_LENGTH].strip(". ")
