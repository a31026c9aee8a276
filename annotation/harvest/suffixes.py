"""What a name or an address says of its file's kind."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from django.utils.translation import gettext as _

from annotation.corpus.readers import OFFICE_SUFFIXES

# Left out, but listed, as they may hold policy too.
UNREAD_SUFFIXES = (".xls", ".xlsx", ".et", ".csv", ".ppt", ".pptx", ".ofd", ".ceb", ".zip", ".rar", ".7z")
MEDIA_SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".tif", ".tiff", ".mp3", ".mp4", ".flv", ".exe", ".apk")
OTHER_SUFFIXES = UNREAD_SUFFIXES + MEDIA_SUFFIXES

_SUFFIX = re.compile(r"(\.[a-z0-9]{2,4})\s*(?:[(（\[【][^.]{0,10}(?:\.\d[^.]{0,10})?[)）\]】])?$")


def suffix_of(name: str) -> str:
    """A known suffix at the end of a name, also before a size: 办法.pdf（1.2 MB）."""
    match = _SUFFIX.search(name.strip()[-40:].lower())
    return match[1] if match and match[1] in (*OFFICE_SUFFIXES, *OTHER_SUFFIXES, ".txt") else ""


def suffix_in(url: str) -> str:
    """From the path, or from a name in the query, as in download.jsp?filename=a.pdf."""
    parts = urlsplit(url)
    names = [unquote(parts.path), *(value for _name, value in parse_qsl(parts.query))]
    return next(filter(None, map(suffix_of, names)), "")


def unread_kind(kind: str) -> str:
    return _("A file of this kind (%s) is not harvested: only web pages, PDF, Word and text are.") % kind
