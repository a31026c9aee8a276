"""Faults of the machine, told apart from the program's own."""

import errno

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

# SQLite's words, and the system's, which PostgreSQL and most libraries repeat.
_DISK_WORDS = ("database or disk is full", "disk I/O error", "No space left on device")


def is_disk_full(error: BaseException) -> bool:
    codes = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
    return getattr(error, "errno", None) in codes or any(words in str(error) for words in _DISK_WORDS)


def is_database_gone(error: BaseException) -> bool:
    """psycopg has no code for a lost connection; classes 08 and 57P are the server's own farewells."""
    if not isinstance(error, OperationalError | InterfaceError) or not hasattr(error.__cause__, "sqlstate"):
        return False
    return (error.__cause__.sqlstate or "08").startswith(("08", "57P"))  # type: ignore[union-attr]


def in_words(error: BaseException) -> str:
    """Or nothing, if it is no such fault."""
    if is_disk_full(error):
        return _("The server's disk is full, or cannot be written to. Free some space, and try again.")
    if is_database_gone(error):
        return _("The database cannot be reached. Nothing that was saved is lost. Try again in a moment.")
    return ""
