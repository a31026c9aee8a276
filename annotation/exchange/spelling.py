"""Labels as a table spells them: by other names, or in ways that should not become new labels."""

from collections import defaultdict
from collections.abc import Collection

from django.utils.translation import gettext as _

from annotation.codebooks.paths import Path, format_path
from annotation.codebooks.scheme import Tree
from annotation.corpus.text import fold

_NO_VALUE = {"na", "n/a", "nan", "null", "<na>", "\\n"}
_SPREADSHEET_ERRORS = {"#n/a", "#ref!", "#value!", "#name?"}


def folded(path: Path) -> Path:
    return tuple(map(fold, path))


class Names:
    """Finds a tree's labels by any name that they have or once had."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._children: dict[tuple[int | None, str], int] = {}
        self._anywhere: dict[str, set[int]] = defaultdict(set)
        for label in (node.label for node in tree.nodes):
            for name in filter(None, [label.name, label.second_name, *label.former_names]):
                self._children.setdefault((label.parent_id, fold(name)), label.pk)
                self._anywhere[fold(name)].add(label.pk)
        # A present name goes before another label's former one.
        self._children |= {(n.label.parent_id, fold(n.label.name)): n.label.pk for n in tree.nodes}

    def _descend(self, path: Path) -> list[int]:
        found: list[int] = []
        for name in path:
            if not (pk := self._children.get((found[-1] if found else None, fold(name)))):
                break
            found.append(pk)
        return found

    def find(self, path: Path) -> int | None:
        found = self._descend(path)
        if len(found) < len(path) > 1 and (flat := self._descend(("\\".join(path),))):
            return flat[0]  # a codebook that has the whole path as one name keeps it
        return found[-1] if len(found) == len(path) else None

    def present(self, path: Path) -> Path:
        """The path with today's names, as far as the tree has it."""
        if pk := self.find(path):
            return self._tree.node(pk).path
        found = self._descend(path)
        return (self._tree.node(found[-1]).path if found else ()) + path[len(found) :]

    def candidates(self, path: Path) -> set[int]:
        """By the full path; failing that, with its spaces left out, or by the last name alone."""
        if pk := self.find(path) or self.find(tuple(">".join(path).split(">"))):
            return {pk}
        return self._anywhere[fold(path[0])] if len(path) == 1 else set()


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
