"""From a sheet into the coming revision. It adds and updates, and removes nothing."""

from collections import defaultdict
from typing import Any

from django.utils.translation import gettext as _

from annotation.codebooks.drafts import Draft, write_dimension
from annotation.codebooks.models import Codebook, Label
from annotation.codebooks.names import Names
from annotation.codebooks.paths import Path, format_path
from annotation.codebooks.scheme import Tree
from annotation.codebooks.sheets import Entry, Part, Sheet, at_row
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal


def load(codebook: Codebook, sheet: Sheet, dimension: str, rules: dict[str, Any]) -> None:
    """`dimension` takes the rows that name none. A new dimension has `rules` where the sheet gives none."""
    known = {fold(each.name): each for each in codebook.dimensions.all()}
    for name, part in sheet.parts.items():
        name = name or dimension or (next(iter(known.values())).name if len(known) == 1 else "")
        if not name:
            raise Refusal(_("The file has no column “dimension”. Choose the dimension that it is for."))
        stated = {"multi_label": part.rules["max_labels"] > 1} if "max_labels" in part.rules else {}
        draft = Draft(known.get(fold(name)) or write_dimension(codebook, name, **rules | stated | part.rules))
        _Loader(draft, part).load()
        draft.set_rules(**stated | part.rules)
        draft.save()


class _Loader:
    """A row means the label with its path, today's or a former one.

    Failing that, it renames or moves the label with its code, if no other row means that one.
    """

    def __init__(self, draft: Draft, part: Part) -> None:
        self.draft, self.part = draft, part
        self.names = Names(Tree(draft.dimension, draft.labels.values()))
        named = {self.names.named(path[:depth]) for path in part.entries for depth in range(1, len(path) + 1)}
        free = (label for label in draft.labels.values() if label.pk not in named and not label.retired_at)
        self.by_code = {fold(label.code): label for label in free if label.code}
        self.found: dict[Path, Label] = {}
        self.described_in: dict[Label, int] = {}

    def load(self) -> None:
        for entry in self.part.entries.values():
            try:
                self._describe(self._label(entry.path), entry)
            except Refusal as refusal:
                raise Refusal(at_row(entry.row, refusal)) from refusal
        listed = defaultdict(list)
        for label in dict.fromkeys(self.found.values()):
            listed[label.parent_id].append(label)
        for parent_id, labels in listed.items():  # a file that lists only some says nothing of their order
            children = self.draft.children(parent_id)
            if labels != children and set(labels) == set(children):
                self.draft.arrange(parent_id, labels)

    def _label(self, path: Path) -> Label:
        key = tuple(map(fold, path))
        if key not in self.found:
            parent_id = self._label(path[:-1]).pk if path[:-1] else None
            self.found[key] = self._find_or_make(path, parent_id, self.part.entries.get(key))
        return self.found[key]

    def _find_or_make(self, path: Path, parent_id: int | None, entry: Entry | None) -> Label:
        draft, name = self.draft, path[-1]
        if label := draft.child(parent_id, name):
            draft.rename(label, name if entry else label.name)
        elif label := draft.labels.get(self.names.named(path) or 0):
            if label.retired_at:
                message = _("“%s” was retired or merged. Restore it, or take it out of the file.")
                raise Refusal(message % format_path(path))
        elif entry and (label := self.by_code.pop(fold(entry.fields.get("code", "")), None)):
            draft.rename(label, name)
            draft.move(label, parent_id)
        return label or draft.create(parent_id, name)

    def _describe(self, label: Label, entry: Entry) -> None:
        if (row := self.described_in.setdefault(label, entry.row)) != entry.row:
            raise Refusal(_("it means the same label as row %d. Keep one of them.") % row)
        self.by_code.pop(fold(label.code), None)
        examples = [*label.examples, *entry.fields.get("examples", [])]
        self.draft.describe(label, **entry.fields | {"examples": examples})
