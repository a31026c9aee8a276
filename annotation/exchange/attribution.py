"""Whose answer each row of an import is, and what a row that left this project brings back."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from django.utils.translation import gettext as _

from annotation.codebooks import history, paths
from annotation.codebooks.models import Codebook, Revision
from annotation.codebooks.names import Names
from annotation.codebooks.scheme import Scheme, Tree, scheme_of
from annotation.coding.models import Answer, Assignment
from annotation.corpus.text import fold
from annotation.exchange import coders, stamps
from annotation.exchange.lines import refusals_in_row, refusals_naming, refuse_row
from annotation.exchange.options import Options
from annotation.exchange.reading import MAIN, Reading, Row
from annotation.exchange.separators import TYPED_BETWEEN_LABELS
from policyhub.core.database import chunks
from policyhub.core.errors import Refusal
from policyhub.core.models import Project

_NONE_IN_WORDS = {fold("No label applies"), "无适用标签"}  # as the labelling page has it


def stamped_codebook(project: Project, readings: Sequence[Reading]) -> Codebook | None:
    """Give the rows that were stamped here their `stamp`, and return the codebook that they answer."""
    codebook_ids = set()
    for reading in readings:
        for row in reading.rows:
            if not (row.about and stamps.COLUMN in row.about):
                continue
            row.stamp = stamps.read(row.about[stamps.COLUMN], project.pk)
            if row.stamp:
                codebook_ids.add(row.stamp.codebook_id)
            elif reading.is_offline_workbook:
                cause = _(
                    "this workbook was made for another project, or its stamp was changed. Import it where "
                    "it was made, or leave out the column %s to take it as an outside coder's."
                )
                with refusals_naming(reading.name):
                    raise refuse_row(row.number, cause % stamps.COLUMN)
    if len(codebook_ids) > 1:
        raise Refusal(_("These files answer different codebooks. Import each codebook's files apart."))
    codebook = project.codebooks.filter(pk__in=codebook_ids).first()
    if codebook_ids and codebook is None:
        raise Refusal(_("The codebook that this file answers has been deleted."))
    return codebook


class Attribution:
    """Gives a member's rows their `account`, and stamped rows their `choice`. It writes nothing."""

    def __init__(self, project: Project, codebook: Codebook | None, options: Options) -> None:
        self._project, self._codebook, self._options = project, codebook, options
        self._tree, self._names, self._label_ids = cache(self._find_tree), cache(Names), cache(self._look_up)
        self._renamed_since = cache(self._find_renamed)
        self.counts: Counter[str] = Counter()
        self.kept_apart: set[str] = set()  # coders who only share a member's name

    @cached_property
    def _roster(self) -> coders.Roster:
        return coders.Roster(self._project)

    @cached_property
    def _scheme(self) -> Scheme:
        assert self._codebook  # a stamp has named it
        return scheme_of(self._codebook)

    def take(self, reading: Reading) -> None:
        by_coder = defaultdict(list)
        with refusals_naming(reading.name):
            for row in reading.rows:
                if row.stamp:
                    with refusals_in_row(row.number):
                        self._take_stamped(row, row.stamp)
            # What is told beside a row is known already where it was stamped.
            reading.rows = [
                each for row in reading.rows for each in ([row] if row.stamp else row.with_others())
            ]
            for row in reading.rows:
                if row.coder and row.labels:
                    by_coder[row.coder].append(row)
            for name, rows in by_coder.items() if self._options.coders != coders.OTHERS else ():
                self._take_named(name, rows)

    def _take_stamped(self, row: Row, stamp: stamps.Stamp) -> None:
        cells, row.labels, row.account = row.labels, {}, stamp.annotator_id
        person = self._roster.accounts.get(stamp.annotator_id)
        if person and row.coder and not self._roster.is_called(person, row.coder):
            message = _(
                "the row was made for %(name)s, not %(coder)s. If it is %(coder)s's, empty its %(column)s."
            )
            raise Refusal(
                message % {"name": person.display_name, "coder": row.coder, "column": stamps.COLUMN}
            )
        self.counts["unanswered"] += not (cells or stamp.digest)
        if not cells or row.digest == stamp.digest:
            return
        row.choice = {
            self._tree(column).key: self._label_ids(column, cell, stamp.revision)
            for column, cell in cells.items()
        }
        for tree in () if stamp.digest else self._scheme.trees:
            if tree.key not in row.choice and tree.dimension.revision <= stamp.revision:
                message = _("“%s” is not answered. Write (none) if no label applies, or empty the whole row.")
                raise Refusal(message % tree.dimension.name)

    def _find_tree(self, column: str) -> Tree:
        name = self._options.dimension if column == MAIN else column
        if tree := self._scheme.find(name) if name else self._scheme.main:
            return tree
        revisions = Revision.objects.filter(codebook=self._scheme.codebook_id)
        for renaming in reversed(history.recorded(revisions, "dimension-renamed")):
            if fold(renaming["was"]) == fold(name):
                return next(tree for tree in self._scheme.trees if tree.dimension.pk == renaming["id"])
        names = ", ".join(tree.dimension.name for tree in self._scheme.trees)
        message = _("The codebook has no dimension named “%(name)s”. It has: %(names)s")
        raise Refusal(message % {"name": name, "names": names})

    def _look_up(self, column: str, cell: str, revision: int) -> list[int]:
        """As in the workbench, a slip never becomes a new label."""
        tree, label_ids = self._tree(column), list[int]()
        names = self._names(tree)
        if fold(cell) in _NONE_IN_WORDS and not names.find((cell,)):
            return []
        for path in paths.parse_cell(cell) or []:
            renamed = self._renamed_since(revision).get(fold(paths.format_path(path)))
            found = [set(tree.today([renamed] if renamed else [])) or names.candidates(path, revision)]
            if not found[0]:  # names hold such marks too, so they only separate as a last resort
                parts = paths.split_paths(TYPED_BETWEEN_LABELS.sub("|", paths.format_path(path)))
                found = [names.candidates(part, revision) for part in parts]
            if not found or any(len(candidates) != 1 for candidates in found):
                message = _(
                    "“%(label)s” does not name one label of “%(dimension)s”. Write it as in the codebook."
                )
                raise Refusal(message % {"label": paths.format_path(path), "dimension": tree.dimension.name})
            label_ids += [pk for candidates in found for pk in candidates]
        unchanged = revision == self._scheme.revision
        return tree.checked(label_ids) if unchanged else tree.checked_at(label_ids, revision)

    def _find_renamed(self, revision: int) -> dict[str, int]:
        """Labels by the names that they had then, which others may have taken since."""
        since = Revision.objects.filter(codebook=self._scheme.codebook_id, number__gt=revision)
        return {fold(each["was"]): each["id"] for each in reversed(history.recorded(since, "renamed"))}

    def _take_named(self, name: str, rows: list[Row]) -> None:
        """A name alone makes nobody a member, yet one person must not count as two."""
        member, twin = self._roster.member(name), self._roster.outsider(name)
        if self._options.coders == coders.MEMBERS:
            if member is None:
                raise refuse_row(rows[0].number, _("“%s” is not the username of a member.") % name)
            for row in rows:
                row.account = member.pk
        elif member:
            self.kept_apart.add(name)
            twin = member
        else:
            return
        for chunk in chunks(rows, 500) if twin else ():
            same = {"annotator": twin, "item__codebook": self._codebook}
            for given in Answer.objects.filter(**same), Assignment.objects.filter(**same):
                units = given.filter(
                    item__unit__project=self._project, item__unit__key__in=[r.key for r in chunk]
                )
                if keys := set(units.values_list("item__unit__key", flat=True)):
                    raise refuse_row(
                        next(r.number for r in chunk if r.key in keys), coders.counted_twice(name)
                    )
