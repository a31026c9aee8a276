import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(target: Path, private: bool = False) -> Iterator[BinaryIO]:
    """Write beside `target`, then rename over it, so that no reader meets half a file."""
    draft = target.with_name(f"{uuid.uuid4().hex}.part")
    try:
        draft.touch(0o600 if private else 0o666)
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def copy_sqlite(source: Path, target: Path) -> None:
    """As it stands at one moment, while others write."""
    draft = target.with_suffix(".part")
    try:
        with (
            closing(sqlite3.connect(source, timeout=60)) as database,
            closing(sqlite3.connect(draft)) as copy,
        ):
            database.backup(copy)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
