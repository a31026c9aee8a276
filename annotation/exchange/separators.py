"""Label cells with other separators than | and >, rewritten with those."""

import ast
import re
from collections.abc import Collection
from contextlib import suppress

from django.utils.translation import gettext_lazy as _

from annotation.codebooks import paths

# Each with the forms in which a Chinese keyboard types it.
BETWEEN_LABELS = {"|": "", "、": "、", ";": ";；", ",": ",，", "/": "/／", "newline": "\n"}
BETWEEN_LEVELS = {">": "", "\\": "\\＼", "/": "/／", "-": "-－—", "_": "_", ":": ":："}
LABEL_CHOICES = {"": _("| alone"), **{mark: mark for mark in "、;,/"}, "newline": _("A line break")}
LEVEL_CHOICES = {"": _("Detect (> or \\)"), **{mark: mark for mark in BETWEEN_LEVELS}}

TYPED_BETWEEN_LABELS = re.compile("[、;；,，/／]")

_LONE_BACKSLASH = re.compile(r"(?<!\\)[\\＼](?![\\|｜>＞]|$)")


def unlisted(cell: str) -> str:
    """pandas saves a list of labels as ['a', 'b']."""
    if cell.startswith("[") and len(cell) < 10_000:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            if isinstance(names := ast.literal_eval(cell), list):
                return "|".join(map(str, names))
    return cell


def level_separator_of(cells: Collection[str]) -> str:
    """Government sites write topics as 国土资源、能源\\电力. A stray backslash in one name is no level."""
    with_backslash = sum(bool(_LONE_BACKSLASH.search(cell)) for cell in cells)
    has_levels = with_backslash and any(len(path) > 1 for cell in cells for path in paths.split_paths(cell))
    return "\\" if with_backslash >= len(cells) / 4 and not has_levels else ">"


def rewritten(cell: str, between_labels: str, between_levels: str) -> str:
    label_marks, level_marks = BETWEEN_LABELS[between_labels or "|"], BETWEEN_LEVELS[between_levels or ">"]
    if not (label_marks or level_marks):
        return cell
    labels = [path for part in _cut(cell, label_marks) for path in paths.split_paths(part)]
    levels = ([level for name in path for level in _cut(name, level_marks) or [""]] for path in labels)
    return "|".join(map(paths.format_path, levels))


def _cut(text: str, marks: str) -> list[str]:
    parts = re.split(f"[{re.escape(marks)}]+", text) if marks else [text]
    return [part.strip() for part in parts if part.strip()]
