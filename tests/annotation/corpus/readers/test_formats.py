import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpus import readers
from annotation.corpus.readers import SUFFIXES, limits, read_document, read_text
from annotation.corpus.text import clean
from policyhub.core.errors import Refusal
from tests.annotation.corpus.readers import sites
from tests.annotation.corpus.readers.sites import NOTICE

TEXT = "\n".join([NOTICE[0], *NOTICE[1]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r", "  \r\n"])
def test_plain_text_is_the_same_however_it_was_saved(encoding, line_end):
    assert read_document("a.txt", TEXT.replace("\n", line_end).encode(encoding)).text == TEXT


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
def test_a_named_encoding_is_used(name):
    text = "為了加強公園管理，改善生態環境，根據有關法律，制定本辦法。"
    content = f"<p>{text}</p>" if name == "a.html" else text
    assert read_document(name, content.encode("big5"), "big5").text == text


def test_a_text_file_copied_from_a_page_loses_the_sites_lines():
    above = "当前位置：首页 > 政策\n索引号：000/2021-1\n发布机构：云溪市人民政府"
    source = read_document("a.txt", f"{above}\n\n{TEXT}\n\n【打印本页】【关闭窗口】".encode())
    assert source.text == TEXT
    assert source.stated["发布机构"] == "云溪市人民政府"


def test_text_from_a_table_keeps_its_box_of_fields_and_states_them():
    text = f"索引号：000/2021-1\n发文字号：云政发〔2021〕12号\n{TEXT}"
    source = read_text(text)
    assert source.text == text
    assert source.stated == {"索引号": "000/2021-1", "发文字号": "云政发〔2021〕12号"}


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.doc", "a.DOCX", "a.pdf"])
def test_a_page_is_read_as_one_whatever_its_name(name):
    assert read_document(name, sites.flat(*NOTICE).encode()).text == TEXT


def test_text_is_read_as_text_under_a_pages_name():
    assert read_document("a.html", TEXT.encode()).text == TEXT


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.txt", b"", "is empty"),
        ("a.txt", b" \r\n ", "no text of a document"),
        ("a.txt", bytes(100), "holds no text"),
        ("a.docx", bytes(range(255, -1, -1)), "holds no text"),
        ("a.pdf", b"Access denied", "no PDF file"),
        ("a.pdf", b"<html><p>Please sign in to download the file.</p>", "in place of the file"),
        ("a.doc", b"{\\rtf1 text}", "RTF"),
        ("a.mht", b"Content-Type: multipart/related; boundary=B\n\n--B--", "holds no web page"),
    ],
)
def test_a_file_with_no_document_is_refused_with_its_cause(name, data, message):
    with pytest.raises(Refusal, match=message):
        read_document(name, data)


def test_a_file_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(readers, "MAX_DOCUMENT_MB", 1)
    with pytest.raises(Refusal, match="larger than 1 MB"):
        read_document("a.txt", b"a" * (2**20 + 1))


@pytest.mark.parametrize(("limit", "value"), [("MAX_TEXT_LENGTH", 100), ("MAX_LINES", 5)])
@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
def test_text_past_the_limits_is_refused(monkeypatch, limit, value, name):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(Refusal, match="past the limit"):
        read_document(name, (sites.each(NOTICE[1]) if name == "a.html" else TEXT).encode())


PIECES = [
    "<html>", "<p>", "</p>", "<table><tr><td>", "<a href=#>", "<ol start=0 type=i><li>",
    "<meta charset=big5>", "<title>", "&#0;", "&#xD800;", "\n", "\r", "\t", "\x00", "\u2028", "# ", "---\n",
    "|", "【法宝引证码】", "©北大法宝", "索引号：", "文号：", "Content-Type: text/html\n\n", "e\u0301",
    *NOTICE[1],
]  # fmt: skip


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.sampled_from(SUFFIXES),
    st.binary()
    | st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map(lambda parts: "".join(parts).encode()),
)
def test_any_bytes_give_clean_lines_or_a_refusal(suffix, data):
    with contextlib.suppress(Refusal):
        source = read_document(f"a{suffix}", data)
        assert clean(source.text) == source.text.strip() != ""
        assert not any("\n" in line.text for line in source.lines)
