import contextlib
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpus.readers import archives
from annotation.corpus.readers.archives import Member, is_litter, unpack
from policyhub.core.errors import Refusal


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def members(data):
    return list(unpack("all.zip", io.BytesIO(data)))


def first_member(data):
    return next(unpack("all.zip", io.BytesIO(data)))


@pytest.mark.parametrize("name", ["通知.txt", "目录/通知.doc", "政策/关于印发《办法》的函.pdf", "2021年.txt"])
@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_chinese_names_are_read_without_a_flag(name, encoding):
    stand_in = "#" * len(name.encode(encoding))
    data = zipped({stand_in: b"x"}).replace(stand_in.encode(), name.encode(encoding))
    assert members(data) == [Member(name, b"x", "")]


def test_a_name_never_leads_out_of_the_archive():
    data = zipped({"../../a.txt": b"a", "/etc/b.txt": b"b", "c\\..\\d.txt": b"d", "folder/": b""})
    assert [member.name for member in members(data)] == ["a.txt", "etc/b.txt", "c/d.txt"]


def test_inner_archives_are_unpacked_up_to_the_limit():
    three_deep = zipped({"b.ZIP": zipped({"c.zip": zipped({"通知.txt": b"x"})})})
    assert members(three_deep) == [Member("b.ZIP/c.zip/通知.txt", b"x", "")]
    with pytest.raises(Refusal, match="limit of 3 archives"):
        first_member(zipped({"first.txt": b"x", "a.zip": three_deep}))


@pytest.mark.parametrize(
    ("limit", "value", "message"), [("MAX_MEMBERS", 3, "more than 3 files"), ("MAX_UNPACKED_MB", 2, "2 MB")]
)
def test_limits_count_inner_archives_and_refuse_before_the_first_file(monkeypatch, limit, value, message):
    monkeypatch.setattr(archives, limit, value)
    inner = zipped({f"{n}.txt": bytes(2**20) for n in range(3)})
    with pytest.raises(Refusal, match=message):
        first_member(zipped({"first.txt": b"x", "inner.zip": inner}))


def test_a_huge_directory_is_refused_unread(monkeypatch):
    data = zipped({f"__MACOSX/{n}": b"" for n in range(100)})
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    with pytest.raises(Refusal, match="more than 2 files"):
        members(data)


def with_first_entry(offset, value):
    """Two files, with bytes changed in the first one's entry of the directory."""
    data = zipped({"a.txt": b"a" * 99, "b.txt": b"b"})
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (with_first_entry(8, b"\x01"), "needs a password"),
        (with_first_entry(10, b"\x0c"), "unusual method"),
        (with_first_entry(16, b"\x00\x00"), "damaged"),
        (with_first_entry(24, b"\x05"), "damaged"),
        (with_first_entry(27, b"\x7f"), "larger than 500 MB"),
        (zipped({"a.zip": b"no archive", "b.txt": b"b"}), "no ZIP archive"),
    ],
    ids=["password", "method", "checksum", "false size", "size", "inner archive"],
)
def test_a_file_that_cannot_be_read_does_not_stop_the_rest(data, problem):
    first, second = members(data)
    assert problem in first.problem and not first.data
    assert second == Member("b.txt", b"b", "")


def test_what_is_no_archive_is_refused():
    with pytest.raises(Refusal, match="no ZIP archive"):
        members(b"Rar!\x1a\x07\x00")


@pytest.mark.parametrize(
    "path",
    ["__MACOSX/a.txt", "a/.DS_Store", "a\\Thumbs.db", "~$通知.docx", "通知_files/a.css", "通知_files/b.html"],
)
def test_litter_is_left_out(path):
    assert [member.name for member in members(zipped({path: b"x", "通知.html": b"x"}))] == ["通知.html"]


@pytest.mark.parametrize("path", ["./a.txt", "../a.txt", "policy_files/a.html", "v1.2/a.pdf"])
def test_a_persons_own_files_are_no_litter(path):
    assert not is_litter(path)


WHOLE = zipped({"a.txt": b"a" * 50, "通知.zip": zipped({"b.txt": b"b" * 50})})


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, len(WHOLE)), st.binary(max_size=4), st.integers(0, 4))
def test_a_damaged_archive_never_gives_wrong_data(start, inserted, cut):
    with contextlib.suppress(Refusal):
        for member in members(WHOLE[:start] + inserted + WHOLE[start + cut :]):
            assert member.problem or member.data in (b"a" * 50, b"b" * 50) or member.data.startswith(b"PK")
