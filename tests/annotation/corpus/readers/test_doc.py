import pytest

from annotation.corpus.readers import read_document
from policyhub.core.errors import Refusal

COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1").ljust(512, b"\0")


@pytest.mark.parametrize("name", ["通知.doc", "通知.wps", "通知.docx"])
def test_an_old_word_file_is_refused_with_advice_whatever_its_name(name):
    with pytest.raises(Refusal, match=r"old Word or WPS file.*save it as DOCX"):
        read_document(name, COMPOUND_FILE + "WordDocument".encode("utf-16-le"))


def test_a_docx_file_with_a_password_is_refused_with_advice():
    with pytest.raises(Refusal, match="needs a password"):
        read_document("通知.docx", COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"))
