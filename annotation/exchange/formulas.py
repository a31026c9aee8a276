"""Spreadsheets run a cell that starts like a formula. An apostrophe keeps it text, and import removes it."""

import re

_RISKY = re.compile(r"'*[=+\-@]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def guard(cell: str) -> str:
    return f"'{cell}" if _RISKY.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell
