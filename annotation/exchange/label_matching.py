"""From the label cells of a table to the label ids of a codebook, which may grow to take them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from django.utils.translation import gettext as _

from annotation.codebooks import editing, history, paths
from annotation.codebooks.drafts import Draft, write_dimension
from annotation.codebooks.lookup import find_codebook
from annotation.codebooks.models import Codebook, Dimension
from annotation.codebooks.names import Names
from annotation.codebooks.scheme import MAIN_DIMENSION, Choice, Scheme, Tree
from annotation.coding.models import Answer, Decision
from annotation.corpus.models import Import
from annotation.corpus.text import fold
from annotation.exchange.lines import refusals_in_row, refusals_naming
from annotation.exchange.options import Options
from annotation.exchange.reading import MAIN, Reading, Row
from annotation.exchange.spelling import doubt_about, folded
from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.models import Project


def codebook_for(project: Project, options: Options) -> Codebook | None:
    """None if the import is to make one."""
    if not options.new_codebook:
        return find_codebook(project, options.codebook)
    if any(
        fold(each.name) == fold(options.new_codebook)
        for each in Codebook.objects.filter(project=project).visible()
    ):
        raise Refusal(_("The project already has a codebook named “%s”.") % options.new_codebook)
    return None


class LabelMatcher:
    """Checks every label of an import. What it adds to the codebook stays hidden until `publish`."""

    def __init__(self, batch: Import, readings: Sequence[Reading], options: Options) -> None:
        self._batch = batch
        self._options = options
        self.labels_added = 0
        self._loosened: list[Dimension] = []
        self._trees: dict[str, Tree] = {}
        self._label_ids: dict[tuple[str, str], list[int]] = {}
        # Each different cell once, with the first place where it stands.
        self._cells: dict[str, dict[str, tuple[str, int]]] = defaultdict(dict)
        for reading in readings:
            for row in reading.rows:
                for column, cell in row.labels.items():
                    self._cells[column].setdefault(cell, (reading.name, row.number))
        self._gappy = {
            c for c in self._cells if any(c not in row.labels for each in readings for row in each.rows)
        }

        with writing():
            self.codebook = codebook_for(batch.project, options) or batch.project.codebooks.create(
                name=options.new_codebook or options.codebook or _("Imported labels"), grows_by_import=True
            )
            self._before = Scheme(self.codebook.pk, self.codebook.revision)
            dimensions = self._dimensions()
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
            details = {
                "batch": self._batch.pk,
                "differences": [*history.differences(self._before, self.scheme)],
            }
            editing.publish_revision(self.codebook, self._batch.author, "import", self._before, **details)

    def _dimensions(self) -> dict[str, Dimension]:
        """The dimension that each label column answers."""
        named = {fold(column) for column in self._cells}
        main = self._before.main and self._before.main.dimension.name
        main = self._options.dimension or (main if main and fold(main) not in named else MAIN_DIMENSION)
        known = {fold(dimension.name): dimension for dimension in self.codebook.dimensions.all()}
        by_id = {dimension.pk: dimension for dimension in known.values()}
        for renaming in reversed(history.recorded(self.codebook.revisions.all(), "dimension-renamed")):
            known.setdefault(fold(renaming["was"]), by_id[renaming["id"]])
        dimensions = {}
        for column in sorted(self._cells, key=bool):
            name = main if column == MAIN else column
            if fold(name) not in known:
                if not self.codebook.grows_by_import:
                    raise Refusal(
                        _("The codebook has no dimension named “%(name)s”. It has: %(names)s")
                        % {"name": name, "names": ", ".join(each.name for each in by_id.values())}
                    )
                known[fold(name)] = write_dimension(self.codebook, name)
            dimensions[column] = known[fold(name)]
        return dimensions

    def _grow(self, dimension: Dimension, column: str) -> bool:
        """Add the column's new labels. Rules that no person has set are loosened as far as its cells need."""
        draft = Draft(dimension)
        before = Names(Tree(dimension, draft.labels.values()))
        for cell in self._cells[column]:
            with self._at(column, cell):
                for path in paths.parse_cell(cell) or []:
                    before.candidates(path)  # refuses a retired label
        cells = [
            [before.present(path) for path in paths.parse_cell(cell) or []] for cell in self._cells[column]
        ]
        found = list(dict.fromkeys(path for cell in cells for path in cell))
        if column == MAIN and not self._options.dimension:
            self._refuse_another_dimensions_labels(found, before)
        added = draft.add(sorted(found, key=folded), imported=True)
        self.labels_added += len(added)
        tree = draft.save()
        if not tree.nodes:
            raise Refusal(_("“%s” has only (none), so there are no labels to make it from.") % dimension.name)
        self._refuse_slips(column, before, tree)
        parents = {
            folded(node.path) for node in tree.nodes if not node.is_leaf and not node.label.recalled_at
        }
        rules = (
            dimension.multi_label or any(len(set(map(folded, cell))) > 1 for cell in cells),
            dimension.parents_allowed or any(folded(path) in parents for path in found),
        )
        if rules == (dimension.multi_label, dimension.parents_allowed) or editing.has_own_rules(dimension):
            return bool(added)
        dimension.multi_label, dimension.parents_allowed = rules
        self._loosened.append(dimension)
        return True

    def _refuse_slips(self, column: str, before: Names, tree: Tree) -> None:
        all_names = {fold(node.full_name) for node in tree.nodes}
        for cell in self._cells[column]:
            with self._at(column, cell):
                for path in paths.parse_cell(cell) or []:
                    if not before.find(path) and (
                        doubt := doubt_about(path, all_names, column in self._gappy)
                    ):
                        raise Refusal(doubt % paths.format_path(path)[:80])

    def _refuse_another_dimensions_labels(self, found: list[paths.Path], own: Names) -> None:
        """An export of one dimension names its column `labels`, like the main dimension's."""
        for tree in [] if all(map(own.find, found)) else self._before.trees:
            if all(map(Names(tree).find, found)):
                message = _("These labels belong to “%(name)s”. Name the column labels:%(name)s.")
                raise Refusal(message % {"name": tree.dimension.name})

    def _match(self, column: str, tree: Tree) -> None:
        self._trees[column] = tree
        names = Names(tree)
        for cell in self._cells[column]:
            with self._at(column, cell):
                label_ids = [look_up(names, path, tree) for path in paths.parse_cell(cell) or []]
                parents = {pk for pk in label_ids if not tree.is_choosable(tree.node(pk))}
                were_chosen = bool(parents) and parents <= set(tree.today(self._ever_chosen))
                self._label_ids[column, cell] = tree.checked(label_ids, former_leaves=were_chosen)

    @cached_property
    def _ever_chosen(self) -> set[int]:
        """An export has these, even where they have since got children."""
        stored = (kind.objects.filter(item__codebook=self.codebook) for kind in (Answer, Decision))
        choices = (choice for rows in stored for choice in rows.values_list("labels", flat=True).distinct())
        return {pk for choice in choices for label_ids in choice.values() for pk in label_ids}

    @contextmanager
    def _at(self, column: str, cell: str) -> Iterator[None]:
        """A refusal names the first file and row that have this cell."""
        file_name, row_number = self._cells[column][cell]
        with refusals_naming(file_name), refusals_in_row(row_number):
            yield


def look_up(names: Names, path: paths.Path, tree: Tree) -> int:
    label_ids = names.candidates(path)
    words = {"label": paths.format_path(path), "dimension": tree.dimension.name}
    if not label_ids:
        raise Refusal(
            _("“%(label)s” is not in “%(dimension)s”. Correct it, or add it to the codebook.") % words
        )
    if len(label_ids) > 1:
        raise Refusal(_("“%(dimension)s” has several labels named “%(label)s”. Write its full path.") % words)
    return next(iter(label_ids))
