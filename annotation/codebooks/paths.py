"""Labels in a table cell: `|` between labels, ` > ` between levels, `\\` before either inside a name."""

import re
from collections.abc import Iterable

from django.utils.translation import gettext as _

from annotation.corpus.text import fold
from policyhub.core.errors import Refusal

Path = tuple[str, ...]

NONE_APPLIES = "(none)"
MAX_DEPTH = 8
MAX_NAME_LENGTH = 300

# A bare > divides levels only beside Chinese, which is typed without spaces; "age>65" is one name.
_LEVEL = r"(?<!\S)[>＞](?!\S)|[>＞](?=[一-鿿])"
_TOKEN = re.compile(rf"\\(?P<escaped>[\\|｜>＞])|(?P<label>[|｜])|(?P<level>{_LEVEL})|.", re.DOTALL)
_NEEDS_ESCAPE = re.compile(rf"\\(?=[\\|｜>＞]|$)|[|｜]|{_LEVEL}|^[>＞]")


def format_path(path: Iterable[str]) -> str:
    return " > ".join(_NEEDS_ESCAPE.sub(r"\\\g<0>", name) for name in path)


def format_cell(written_paths: Iterable[str]) -> str:
    return "|".join(written_paths) or NONE_APPLIES


def split_paths(cell: str) -> list[Path]:
    paths: list[list[list[str]]] = [[[]]]
    for token in _TOKEN.finditer(cell):
        if token["label"]:
            paths.append([[]])
        elif token["level"]:
            paths[-1].append([])
        else:
            paths[-1][-1].append(token["escaped"] or token[0])
    named = (tuple(" ".join("".join(level).split()) for level in path) for path in paths)
    return [path for path in named if any(path)]


def parse_cell(cell: str) -> list[Path] | None:
    """None for an empty cell, and no paths for "no label applies"."""
    paths = split_paths(cell)
    if not paths:
        return None
    if len(paths) == 1 and fold(format_path(paths[0])) == NONE_APPLIES:
        return []
    if any("\n" in part.strip() for part in re.split("[|｜>＞]", cell)):
        raise Refusal(_("A label has a line break in it. Put | between labels."))
    for path in paths:
        check_path(path)
    return paths


def check_path(path: Path) -> None:
    written = format_path(path)[:80]
    if not all(path):
        raise Refusal(_("The label “%s” has an empty level.") % written)
    if fold(path[0]) == NONE_APPLIES:
        raise Refusal(_("(none) means that no label applies, so it must stand alone."))
    if len(path) > MAX_DEPTH or max(map(len, path)) > MAX_NAME_LENGTH:
        raise Refusal(
            _("The label “%(label)s” is deeper than %(depth)d levels or longer than %(length)d characters.")
            % {"label": written, "depth": MAX_DEPTH, "length": MAX_NAME_LENGTH}
        )


def parse_outline(outline: str) -> list[Path]:
    """One label a line. A line is a child of the last line above it that is indented less."""
    paths: list[Path] = []
    above: list[tuple[int, Path]] = []
    for line in outline.expandtabs(4).splitlines():
        indent = len(line) - len(line.lstrip())
        for path in split_paths(line):
            while above and above[-1][0] >= indent:
                above.pop()
            full_path = (above[-1][1] if above else ()) + path
            check_path(full_path)
            above.append((indent, full_path))
            paths.append(full_path)
    return paths
