"""OLE compound files: old Word and WPS documents, and Office files with a password."""

from django.utils.translation import gettext as _

from annotation.corpus.segmenter.source import Source
from policyhub.core.errors import Refusal


def read_doc(data: bytes) -> Source:
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise Refusal(_("This file needs a password. Open it, remove the password, and save it as DOCX."))
    raise Refusal(_("This is an old Word or WPS file. Open it in Word or WPS and save it as DOCX."))
