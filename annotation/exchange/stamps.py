"""The stamp on a row that leaves with a person's name. It shows that the row is theirs when it comes back."""

import re
import zlib
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from django.core.signing import Signer

COLUMN = "answer_stamp"
# Letters at both ends: a spreadsheet would take it for a number, or count it up when it is dragged down.
_WRITTEN = re.compile(r"s((?:\d{1,18}\.){6})[\w-]{12}z", re.ASCII)


class Stamp(NamedTuple):
    codebook_id: int
    revision: int
    annotator_id: int
    round: int
    last_answer_id: int  # when the file was made, so that later answers are known as such
    digest: int  # of the row's label cells; 0 in an offline workbook

    def written(self, project_id: int) -> str:
        return f"s{'.'.join(map(str, self))}.{_signature(project_id, self[:-1])}z"


def digest(cells: Mapping[str, str]) -> int:
    return 1 + zlib.crc32(
        "".join(f"{name}\0{cell}\0" for name, cell in sorted(cells.items()) if cell).encode()
    )


def read(cell: str, project_id: int) -> Stamp | None:
    """None unless this project made it."""
    found = _WRITTEN.fullmatch(cell)
    stamp = Stamp(*map(int, found[1].split(".")[:-1])) if found else None
    return stamp if stamp and stamp.written(project_id) == cell else None


@lru_cache(maxsize=1000)
def _signature(project_id: int, facts: tuple[int, ...]) -> str:
    return Signer(salt=COLUMN).signature(str((project_id, *facts)))[:12]
