"""A dimension as it is to be in the coming revision, and what must hold for it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

from django.utils.translation import gettext as _

from annotation.codebooks import paths
from annotation.codebooks.models import Codebook, Dimension, Label
from annotation.codebooks.scheme import HOTKEYS, Node, Tree
from annotation.corpus.text import fold
from policyhub.core.database import update_rows
from policyhub.core.errors import Refusal

MAX_LABELS = 2000
MAX_DIMENSIONS = 20
MAX_TITLE_LENGTH = 100  # the name of a codebook or a dimension
MAX_CHOSEN = 100  # the highest maximum that a rule can set
MAX_EXAMPLES = 50
MAX_EXAMPLE_LENGTH = 300
MAX_LENGTHS = {"code": 50, "second_name": paths.MAX_NAME_LENGTH, "definition": 5000}
DESCRIPTION = ("code", "second_name", "definition", "examples", "colour", "hotkey", "exclusive")
RULES = ("multi_label", "max_labels", "parents_allowed")


def as_examples(texts: Iterable[str]) -> list[str]:
    """Each once, on one line, and cut to `MAX_EXAMPLE_LENGTH`."""
    examples: dict[str, str] = {}
    for line in filter(None, (" ".join(text.split()) for text in texts)):
        example = line if len(line) <= MAX_EXAMPLE_LENGTH else f"{line[: MAX_EXAMPLE_LENGTH - 1]}…"
        examples.setdefault(fold(example), example)
    return list(examples.values())


def write_dimension(codebook: Codebook, name: str, **rules: Any) -> Dimension:
    """Add a dimension to the coming revision."""
    if codebook.dimensions.count() >= MAX_DIMENSIONS:
        raise Refusal(_("A codebook can have at most %d dimensions.") % MAX_DIMENSIONS)
    dimension = Dimension(codebook=codebook, name=name, revision=codebook.revision + 1, **rules)
    _save_dimension(dimension)
    return dimension


def _save_dimension(dimension: Dimension) -> None:
    if len(dimension.name) > MAX_TITLE_LENGTH:
        raise Refusal(_("A dimension's name can have at most %d characters.") % MAX_TITLE_LENGTH)
    others = dimension.codebook.dimensions.exclude(pk=dimension.pk or 0)
    if any(fold(other.name) == fold(dimension.name) for other in others):
        raise Refusal(_("The codebook already has a dimension named “%s”.") % dimension.name)
    if not dimension.multi_label:
        dimension.max_labels = None
    dimension.save()


def refuse_shared(
    nodes: Iterable[Node], key: Callable[[Label], Hashable], message: str, field: str = "name"
) -> None:
    """No two may have the same key, unless it is empty. `message` takes `value`, `first` and `second`."""
    seen: dict[Hashable, Node] = {}
    for node in nodes:
        if (value := key(node.label)) and (first := seen.setdefault(value, node)) is not node:
            words = {"value": getattr(node.label, field), "first": first.full_name, "second": node.full_name}
            raise Refusal(message % words)


class Draft:
    """It works in the caller's transaction. New labels are written at once, and changes by `save`."""

    def __init__(self, dimension: Dimension) -> None:
        self.dimension = dimension
        self.revision = dimension.codebook.revision + 1
        self.labels = Tree(dimension, dimension.labels.all()).labels
        self._changed: dict[str, set[int]] = defaultdict(set)
        # Retired ones too, in order.
        self._under: dict[int | None, list[Label]] = defaultdict(list)
        self._folded = {pk: fold(label.name) for pk, label in self.labels.items()}
        for label in self.labels.values():
            self._under[label.parent_id].append(label)

    def children(self, parent_id: int | None) -> list[Label]:
        return [label for label in self._under[parent_id] if label.retired_at is None]

    def child(self, parent_id: int | None, name: str, retired: bool = False) -> Label | None:
        wanted = fold(name)
        named = (label for label in self._under[parent_id] if self._folded[label.pk] == wanted)
        return next((label for label in named if bool(label.retired_at) == retired), None)

    def branch(self, label: Label) -> Iterator[Label]:
        """The label and all under it, in use or not."""
        yield label
        for child in self._under[label.pk]:
            yield from self.branch(child)

    def is_choosable(self, label: Label) -> bool:
        return self.dimension.parents_allowed or not self.children(label.pk)

    def in_use(self, label: Label) -> Label:
        """The draft's own copy."""
        if label.pk not in self.labels or self.labels[label.pk].retired_at:
            raise Refusal(_("“%s” is not in use in this dimension. Reload the page.") % label.name)
        return self.labels[label.pk]

    def set(self, label: Label, **fields: Any) -> None:
        for field, value in fields.items():
            if getattr(label, field) != value:
                setattr(label, field, value)
                self._changed[field].add(label.pk)

    def create(self, parent_id: int | None, name: str, **fields: Any) -> Label:
        if len(self.labels) >= MAX_LABELS:
            raise Refusal(
                _("“%(dimension)s” would have more than %(limit)d labels, which is the limit.")
                % {"dimension": self.dimension.name, "limit": MAX_LABELS}
            )
        if self.child(parent_id, name, retired=True):
            raise Refusal(_("“%s” was retired or merged. Restore it, or choose another name.") % name)
        label = self.dimension.labels.create(parent_id=parent_id, name=name, revision=self.revision, **fields)
        self.labels[label.pk], self._folded[label.pk] = label, fold(name)
        self._under[parent_id].append(label)
        return label

    def add(self, wanted: Iterable[paths.Path], under: int | None = None, **fields: Any) -> list[Label]:
        """Make those that are missing, and their parents."""
        known = len(self.labels)
        for path in wanted:
            parent_id = under
            for name in path:
                parent_id = (self.child(parent_id, name) or self.create(parent_id, name, **fields)).pk
        return list(self.labels.values())[known:]

    def rename(self, label: Label, name: str) -> None:
        name = " ".join(name.split())
        if name != label.name:
            self.set(label, name=name, former_names=[*label.former_names, label.name])
            self._folded[label.pk] = fold(name)

    def describe(self, label: Label, **fields: Any) -> None:
        if "examples" in fields:
            fields["examples"] = as_examples(fields["examples"])
        self.set(label, **fields)
        if len(label.examples) > MAX_EXAMPLES:
            raise Refusal(_("A label can have at most %d examples.") % MAX_EXAMPLES)
        if label.hotkey not in {"", *HOTKEYS}:
            message = _("“%(key)s” cannot be a hotkey. These can: %(keys)s")
            raise Refusal(message % {"key": label.hotkey, "keys": " ".join(HOTKEYS)})

    def move(self, label: Label, parent_id: int | None) -> None:
        """To the last place under that parent."""
        if parent_id == label.parent_id:
            return
        if any(each.pk == parent_id for each in self.branch(label)):
            raise Refusal(_("“%s” cannot go under itself, or under one of its own labels.") % label.name)
        if parent_id:
            self.recall_leaf(self.labels[parent_id])
        self._under[label.parent_id].remove(label)
        self.set(label, parent_id=parent_id, former_parents=[*label.former_parents, label.parent_id])
        self._under[parent_id].append(label)
        self.arrange(parent_id, self.children(parent_id))

    def recall_leaf(self, label: Label) -> None:
        """Before it gets children that answers have judged already: nothing else would ask those again."""
        if not self.dimension.parents_allowed and not self.children(label.pk):
            self.set(label, recalled_at=self.revision)

    def arrange(self, parent_id: int | None, in_order: Sequence[Label]) -> None:
        """`in_order` has all of that parent's children that are in use."""
        self._under[parent_id] = [*in_order, *(it for it in self._under[parent_id] if it.retired_at)]
        for position, label in enumerate(self._under[parent_id]):
            self.set(label, position=position)

    def place(self, labels: Sequence[Label], index: int) -> None:
        """Put these siblings before the one that has that index among the others."""
        others = [label for label in self.children(labels[0].parent_id) if label not in labels]
        self.arrange(labels[0].parent_id, [*others[:index], *labels, *others[index:]])

    def set_rules(self, **fields: Any) -> None:
        """Any of `RULES`, and the name."""
        parents_were_allowed = self.dimension.parents_allowed
        for field, value in fields.items():
            setattr(self.dimension, field, value)
        _save_dimension(self.dimension)
        if parents_were_allowed and not self.dimension.parents_allowed:
            for label in self.labels.values():
                if self._under[label.pk] and (label.retired_at or self.children(label.pk)):
                    self.set(label, recalled_at=self.revision)

    def save(self) -> Tree:
        tree = Tree(self.dimension, self.labels.values())
        for node in tree.nodes:
            paths.check_path(node.path)
            paths.check_path(node.path[-1:])
        message = _("There is already a label named “%(first)s”. Choose another name, or merge the two.")
        refuse_shared(tree.nodes, lambda label: (label.parent_id, fold(label.name)), message)
        message = _("The code %(value)s would belong to both “%(first)s” and “%(second)s”.")
        refuse_shared(tree.nodes, lambda label: fold(label.code), message, "code")
        for field, pks in self._changed.items():
            update_rows(Label, {pk: {field: getattr(self.labels[pk], field)} for pk in pks})
        return tree
