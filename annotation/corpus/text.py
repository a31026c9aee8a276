"""From bytes to clean text."""

import re
import unicodedata

import chardet
from django.utils.translation import gettext as _

from policyhub.core.errors import Refusal

# Western code pages and Big5 must be asked for: among the candidates, they turn GBK beside English
# text into nonsense without an error.
DETECTED_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030"]

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def encoding_of(data: bytes, declared: str = "") -> str:
    """What a file declares is only one more candidate: crawlers save pages as UTF-8 and leave the tag."""
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=[*DETECTED_ENCODINGS, declared or "utf-8"],
        no_match_encoding=declared or "utf-8",
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, encoding: str = "") -> str:
    encoding = encoding or encoding_of(data)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise Refusal(_("“%s” is not an encoding that Python knows.") % encoding) from error
    except UnicodeDecodeError as error:
        raise Refusal(
            _(
                "Line %(line)d (byte %(byte)d) is not valid %(encoding)s. Save the file as UTF-8, or name "
                "its encoding (--encoding), such as gb18030, big5 or, for Western text, windows-1252."
            )
            % {"line": data.count(b"\n", 0, error.start) + 1, "byte": error.start, "encoding": encoding}
        ) from error


def clean(text: str) -> str:
    """Remove differences that nobody can see: outer space, line ends, and how accents are stored."""
    if not text.isprintable():
        text = _UNSTORABLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text).strip()


def fold(name: str) -> str:
    """The form in which names are compared: no letter case, width or white space."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
