"""The files in a ZIP archive."""

import zipfile
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple


class Member(NamedTuple):
    name: str
    data: bytes
    problem: str


def unpack(name: str, stream: BinaryIO) -> Iterator[Member]:
    with zipfile.ZipFile(stream) as archive:
        for info in archive.infolist():
            if not info.is_dir() and not is_litter(info.filename):
                yield Member(info.filename, archive.read(info), "")


def is_litter(path: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.split("/"))
