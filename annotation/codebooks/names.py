"""Finding a label by what a table calls it."""

from collections import defaultdict

from django.utils.translation import gettext as _

from annotation.codebooks.paths import Path, format_path
from annotation.codebooks.scheme import Tree
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal


class Names:
    """Knows every name and place that a label has or once had. A merged label stands for its target."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._children: dict[tuple[int | None, str], int] = {}
        self._anywhere: dict[str, set[int]] = defaultdict(set)
        self._codes: dict[str, int] = {}
        # Of two claims to a name, a label in use has the better, and a retired one the worse.
        labels = sorted(tree.labels.values(), key=lambda it: (bool(it.retired_at), not self._today(it.pk)))
        for label in labels:
            for name in filter(None, [label.name, label.second_name, *label.former_names]):
                for parent_id in label.parent_id, *label.former_parents:
                    self._children.setdefault((parent_id, fold(name)), label.pk)
                self._anywhere[fold(name)].add(label.pk)
            if label.code:
                self._codes.setdefault(fold(label.code), label.pk)
        # A present name goes before another label's former one.
        self._children |= {(n.label.parent_id, fold(n.label.name)): n.label.pk for n in tree.nodes}

    def _today(self, label_id: int | None) -> int | None:
        return next(iter(self._tree.today([label_id])), None) if label_id else None

    def _descend(self, path: Path) -> list[int]:
        found: list[int] = []
        for name in map(fold, path):
            above = found[-1] if found else None
            pk = self._children.get((above, name))
            if not pk and (target := self._today(above)):
                pk = self._children.get((target, name))
            if not pk:
                break
            found.append(pk)
        return found

    def named(self, path: Path) -> int | None:
        """The label with that path, in use or not."""
        found = self._descend(path)
        if len(found) < len(path) > 1 and (flat := self._descend(("\\".join(path),))):
            return flat[0]  # a codebook that has the whole path as one name keeps it
        return found[-1] if len(found) == len(path) else None

    def _coded(self, path: Path) -> int | None:
        return self._codes.get(fold(path[0])) if len(path) == 1 else None

    def find(self, path: Path) -> int | None:
        """By its path or its code."""
        return self._today(self.named(path) or self._coded(path))

    def present(self, path: Path) -> Path:
        """The path with today's names, as far as the tree has it."""
        if pk := self.find(path):
            return self._tree.node(pk).path
        found = self._descend(path)
        above = self._today(found[-1] if found else None)
        return self._tree.node(above).path + path[len(found) :] if above else path

    def candidates(self, path: Path, revision: int | None = None) -> set[int]:
        """By path or code; failing that, with its spaces left out, or by the last name alone.

        It refuses a label that is retired, or that would lie under one, unless that came after `revision`.
        """
        divided = tuple(">".join(path).split(">"))
        pk = self.named(path) or self._coded(path) or self.named(divided)
        meant = {pk} if pk else self._anywhere[fold(path[0])] if len(path) == 1 else set()
        in_use = set(self._tree.today(meant))
        if revision and not in_use:
            in_use = {pk for pk in meant if (self._tree.labels[pk].retired_at or 0) > revision}
        for pk in [] if in_use else sorted(meant) or self._descend(path)[-1:]:
            if not self._today(pk):
                message = _("“%s” is retired. Restore it in the codebook, or write a label that is in use.")
                raise Refusal(message % format_path(self._tree.path_of(pk)))
        return in_use
