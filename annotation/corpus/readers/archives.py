"""The files in a ZIP archive. Nothing is written to disk, so a member's name is only ever a label."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from django.utils.translation import gettext as _

from annotation.corpus.readers.limits import MB
from annotation.corpus.text import clean
from policyhub.core.errors import Refusal

MAX_MEMBERS = 20_000
MAX_UNPACKED_MB = 2_000
MAX_MEMBER_MB = 500
MAX_NESTING = 3  # the outermost archive counts

_DIRECTORY_BYTES_A_MEMBER = 1_000
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    OverflowError,
    ValueError,
    RuntimeError,
)

_CHINESE_OR_ACCENTED = re.compile("[\u2010-\u9fff]|[a-z][\u0300-\u0308]")
_LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "icon\r"}
_PAGE_FOLDER = re.compile(r"[_.]files(?=/)", re.I)
_PAGE_PART = re.compile(
    r"(?:\.(?:css|js|png|jpe?g|gif|svg|webp|ico|woff2?|ttf|xml|thmx|mso|download|下载)|/saved_resource[^/]*|/[^./]+)$",
    re.I,
)


class Member(NamedTuple):
    """A file with its path in the archive. One that cannot be read has a `problem` and no data."""

    name: str
    data: bytes
    problem: str


class _Unreadable(Exception):
    """This file or inner archive cannot be read, though the rest may be."""


def unpack(name: str, stream: BinaryIO) -> Iterator[Member]:
    """`stream` must be seekable. Its limits are checked, inner archives included, before the first member."""
    try:
        for _member in _Walk(name, read_files=False).members(stream):
            pass
        yield from _Walk(name, read_files=True).members(stream)
    except _Unreadable as error:
        raise Refusal(str(error)) from error


def is_litter(path: str, paths: Container[str] = ()) -> bool:
    """Whether a system left the file behind. `paths` are those of all the files that came with it.

    A folder such as policy_files may be a person's own. It is litter as a whole only beside its saved page.
    """
    path = path.replace("\\", "/")
    parts = [part.lower() for part in path.split("/") if part not in (".", "..")]
    if any(part in _LITTER or part.startswith((".", "~$")) for part in parts):
        return True
    folder = _PAGE_FOLDER.search(path)
    return folder is not None and (
        any(path[: folder.start()] + suffix in paths for suffix in (".html", ".htm"))
        or bool(_PAGE_PART.search(path))
    )


@dataclass
class _Walk:
    name: str
    read_files: bool
    count: int = 0
    size: int = 0

    def members(self, stream: BinaryIO, prefix: str = "", depth: int = 1) -> Iterator[Member]:
        if depth > MAX_NESTING:
            raise Refusal(
                _(
                    "“%(path)s” lies past the limit of %(limit)d archives in one another. "
                    "Unpack the outer ones."
                )
                % {"path": f"{self.name}/{prefix[:-1]}", "limit": MAX_NESTING}
            )
        with _open(stream) as archive:
            for path, info in self._files(archive):
                name = prefix + path
                try:
                    if path.lower().endswith(".zip"):
                        yield from self.members(io.BytesIO(_read(archive, info)), f"{name}/", depth + 1)
                    elif self.read_files:
                        yield Member(name, _read(archive, info), "")
                except _Unreadable as error:
                    yield Member(name, b"", str(error))

    def _files(self, archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
        files = [(path, info) for info in archive.infolist() if (path := _path_of(info))]
        paths = {path for path, _info in files}
        files = [(path, info) for path, info in files if not is_litter(path, paths)]
        self.count += len(files)
        self.size += sum(info.file_size for _path, info in files if info.file_size <= MAX_MEMBER_MB * MB)
        if self.count > MAX_MEMBERS:
            raise _too_many()
        if self.size > MAX_UNPACKED_MB * MB:
            raise Refusal(
                _("The archive unpacks to more than %d MB, which is the limit. Divide it.") % MAX_UNPACKED_MB
            )
        return files


def _too_many() -> Refusal:
    return Refusal(_("The archive has more than %d files, which is the limit. Divide it.") % MAX_MEMBERS)


def _open(stream: BinaryIO) -> zipfile.ZipFile:
    try:
        # zipfile loads the whole directory before its entries can be counted.
        if _directory_size(stream) > MAX_MEMBERS * _DIRECTORY_BYTES_A_MEMBER:
            raise _too_many()
        return zipfile.ZipFile(stream)
    except _DAMAGE as error:
        raise _Unreadable(
            _("This is no ZIP archive, or it is damaged or one part of several. Download or pack it again.")
        ) from error


def _directory_size(stream: BinaryIO) -> int:
    stream.seek(max(0, stream.seek(0, io.SEEK_END) - 2**17))
    tail = stream.read()
    end = tail.rfind(b"PK\x05\x06")
    if end < 0:
        return 0
    if end >= 76 and tail.startswith(b"PK\x06\x06", end - 76):  # ZIP64
        return int.from_bytes(tail[end - 36 : end - 28], "little")
    return int.from_bytes(tail[end + 12 : end + 16], "little")


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if info.flag_bits & _ENCRYPTED:
        raise _Unreadable(_("The file needs a password. Unpack the archive yourself, and import its files."))
    if info.file_size > MAX_MEMBER_MB * MB:
        raise _Unreadable(_("The file is larger than %d MB, which is the limit. Divide it.") % MAX_MEMBER_MB)
    # zipfile knows bzip2 and LZMA too, but cannot bound what they unpack to.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _Unreadable(
            _("The file is packed by an unusual method. Unpack the archive yourself, and import its files.")
        )
    try:
        with archive.open(info) as file:
            return file.read(info.file_size + 1)  # a false size ends in a wrong checksum
    except _DAMAGE as error:
        raise _Unreadable(_("The file is damaged in the archive. Download or pack it again.")) from error


def _path_of(info: zipfile.ZipInfo) -> str:
    """Empty for a folder."""
    name = info.orig_filename
    if not info.flag_bits & _UTF8_NAME:
        name = _unflagged_name(name.encode("cp437"))
    parts = clean(name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..")) if parts[-1] else ""


def _unflagged_name(raw: bytes) -> str:
    """macOS writes UTF-8 here, and Chinese Windows GBK. No detector can tell: 通知 in GBK is valid UTF-8."""
    name = raw.decode(errors="replace")
    return (
        name
        if _CHINESE_OR_ACCENTED.search(name) and "\ufffd" not in name
        else raw.decode("gb18030", "replace")
    )
