"""Labels that a table spells in ways that should not become new labels."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from annotation.codebooks.paths import Path, format_path
from annotation.corpus.text import fold

_NO_VALUE = {"na", "n/a", "nan", "null", "<na>", "\\n"}
_SPREADSHEET_ERRORS = {"#n/a", "#ref!", "#value!", "#name?"}


def folded(path: Path) -> Path:
    return tuple(map(fold, path))


def doubt_about(path: Path, all_names: Collection[str], column_has_gaps: bool) -> str:
    """Why a label that is not in the codebook yet is probably a slip, with %s for it; or nothing.

    `all_names` are the folded full names of all labels. Where a column has empty cells too, NA is meant.
    """
    name = fold(format_path(path))
    if name in _SPREADSHEET_ERRORS or (name in _NO_VALUE and not column_has_gaps):
        return _(
            "“%s” looks like a missing value. Leave the cell empty or, if it is a label, write a codebook."
        )
    # Names often hold the other marks, but seldom a semicolon.
    for separator, enough in (";", any), (",", all), ("、", all), ("/", all):
        if separator in name and enough(part in all_names for part in name.split(separator) if part):
            return _(
                "“%s” looks like several labels. Put | between them, "
                "or choose the separator (--label-separator)."
            )
    return ""
