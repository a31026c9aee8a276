"""From the label cells of a table to the label ids of a codebook, which may grow to take them."""

from collections import defaultdict
from collections.abc import Sequence

from django.utils.translation import gettext as _

from annotation.codebooks import editing, paths
from annotation.codebooks.lookup import find_codebook
from annotation.codebooks.models import Codebook, Dimension
from annotation.codebooks.scheme import MAIN_DIMENSION, Choice, Scheme, Tree, scheme_of
from annotation.corpus.models import Import
from annotation.corpus.text import fold
from annotation.exchange.options import Options
from annotation.exchange.reading import MAIN, Reading, Row, refusals_naming
from annotation.exchange.tables import refuse_row
from policyhub.core.database import writing
from policyhub.core.errors import Refusal


class LabelMatcher:
    """Checks every label of an import. What it adds to the codebook stays hidden until `publish`."""

    def __init__(self, batch: Import, readings: Sequence[Reading], options: Options) -> None:
        self._batch = batch
        self._loosened: list[Dimension] = []
        self._trees: dict[str, Tree] = {}
        self._label_ids: dict[tuple[str, str], list[int]] = {}
        # Each different cell once, with the first place where it stands.
        self._cells: dict[str, dict[str, tuple[str, int]]] = defaultdict(dict)
        for reading in readings:
            for row in reading.rows:
                for column, cell in row.labels.items():
                    self._cells[column].setdefault(cell, (reading.name, row.number))

        with writing():
            self.codebook = find_codebook(batch.project, options.codebook) or batch.project.codebooks.create(
                name=options.codebook or _("Imported labels"), grows_by_import=True
            )
            dimensions = self._dimensions(options)
            grown = [
                self._grow(d, column) for column, d in dimensions.items() if self.codebook.grows_by_import
            ]
            self.changes_codebook = any(grown)
            self.scheme = Scheme(self.codebook.pk, self.codebook.revision + self.changes_codebook)
            for column, dimension in dimensions.items():
                tree = next(tree for tree in self.scheme.trees if tree.dimension == dimension)
                tree.dimension = dimension  # with its loosened rules, which are not saved yet
                self._match(column, tree)

    def choice(self, row: Row) -> Choice:
        return {self._trees[column].key: self._label_ids[column, cell] for column, cell in row.labels.items()}

    def publish(self) -> None:
        Dimension.objects.bulk_update(self._loosened, ["multi_label", "parents_allowed"])
        if self.changes_codebook:
            editing.publish_revision(self.codebook, self._batch.author, "import", batch=self._batch.pk)

    def _dimensions(self, options: Options) -> dict[str, Dimension]:
        """The dimension that each label column answers."""
        scheme = Scheme(self.codebook.pk, 0) if not self.codebook.revision else scheme_of(self.codebook)
        named = {fold(column) for column in self._cells}
        main = scheme.main and scheme.main.dimension.name
        main = options.dimension or (main if main and fold(main) not in named else MAIN_DIMENSION)
        known = {fold(dimension.name): dimension for dimension in self.codebook.dimensions.all()}
        dimensions = {}
        for column in sorted(self._cells, key=bool):
            name = main if column == MAIN else column
            if fold(name) not in known:
                if not self.codebook.grows_by_import:
                    raise Refusal(
                        _("The codebook has no dimension named “%(name)s”. It has: %(names)s")
                        % {"name": name, "names": ", ".join(each.name for each in known.values())}
                    )
                known[fold(name)] = editing.write_dimension(self.codebook, name)
            dimensions[column] = known[fold(name)]
        return dimensions

    def _grow(self, dimension: Dimension, column: str) -> bool:
        """Add the column's new labels, and loosen the rules as far as its cells need."""
        cells = [paths.parse_cell(cell) or [] for cell in self._cells[column]]
        found = dict.fromkeys(path for cell in cells for path in cell)
        added = editing.write_labels(dimension, sorted(found, key=_folded), imported=True)
        tree = Tree(dimension, dimension.labels.order_by("pk"))
        if not tree.nodes:
            raise Refusal(_("“%s” has only (none), so there are no labels to make it from.") % dimension.name)
        self._refuse_other_separators(column, tree)
        parents = {_folded(node.path) for node in tree.nodes if not node.is_leaf}
        rules = (
            dimension.multi_label or any(len(set(map(_folded, cell))) > 1 for cell in cells),
            dimension.parents_allowed or any(_folded(path) in parents for path in found),
        )
        if rules == (dimension.multi_label, dimension.parents_allowed):
            return bool(added)
        dimension.multi_label, dimension.parents_allowed = rules
        self._loosened.append(dimension)
        return True

    def _refuse_other_separators(self, column: str, tree: Tree) -> None:
        """Beside the labels A and B, “A; B” means both, and must not become a third label."""
        names = {fold(node.full_name) for node in tree.nodes}
        older = {fold(node.full_name) for node in tree.nodes if node.label.revision <= self.codebook.revision}
        for cell, (file_name, row_number) in self._cells[column].items():
            for separator in set(fold(cell)) & set(";,、"):
                parts = [part for part in fold(cell).split(separator) if part]
                if len(parts) > 1 and names.issuperset(parts) and fold(cell) not in older:
                    with refusals_naming(file_name):
                        cause = _("“%s” looks like several labels. Put | between labels.")
                        raise refuse_row(row_number, cause % cell[:80])

    def _match(self, column: str, tree: Tree) -> None:
        self._trees[column] = tree
        spellings = _spellings(tree, self.codebook)
        for cell, (file_name, row_number) in self._cells[column].items():
            with refusals_naming(file_name):
                try:
                    label_ids = [_look_up(spellings, path, tree) for path in paths.parse_cell(cell) or []]
                    self._label_ids[column, cell] = tree.checked(label_ids)
                except Refusal as refusal:
                    raise refuse_row(row_number, refusal) from refusal


def _folded(path: paths.Path) -> paths.Path:
    return tuple(map(fold, path))


def _spellings(tree: Tree, codebook: Codebook) -> dict[paths.Path, set[int]]:
    """A person's codebook also knows a label by its second language, or by its last name alone."""
    spellings = defaultdict(set)
    if not codebook.grows_by_import:
        for node in tree.nodes:
            labels = [tree.node(pk).label for pk in node.lineage]
            for path in (
                _folded(node.path),
                _folded(tuple(label.second_name or label.name for label in labels)),
            ):
                for spelling in path, path[-1:], (">".join(path),):
                    spellings[spelling].add(node.label.pk)
    return {**spellings, **{_folded(node.path): {node.label.pk} for node in tree.nodes}}


def _look_up(spellings: dict[paths.Path, set[int]], path: paths.Path, tree: Tree) -> int:
    label_ids = spellings.get(_folded(path), set())
    names = {"label": paths.format_path(path), "dimension": tree.dimension.name}
    if not label_ids:
        raise Refusal(
            _("“%(label)s” is not in “%(dimension)s”. Correct it, or add it to the codebook.") % names
        )
    if len(label_ids) > 1:
        raise Refusal(_("“%(dimension)s” has several labels named “%(label)s”. Write its full path.") % names)
    return next(iter(label_ids))
