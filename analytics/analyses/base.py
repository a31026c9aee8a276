"""What all analyses share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from django.http import QueryDict
from django.utils.translation import gettext as _

from analytics.analyses.asking import Asked
from analytics.analyses.result import Cell, Display, Further, Link, Record
from analytics.analyses.thinness import Thin, exact_note, newness_notes
from analytics.data.groupings import Grouping, grouping
from analytics.data.labelling import Labelling
from analytics.data.study import Snapshot, Study
from analytics.measures.groups import Groups, Key
from analytics.measures.variables import Rows
from policyhub.core.errors import Refusal

MAX_CELLS = 2_000_000  # groups times labels, in a download
SHOWN_CELLS = 4000  # in a table that is read
SHOWN_GROUPS = (40, 200)  # at least and at most


class Empty(Refusal):
    """There is nothing to analyse yet. `page` is where to go on."""

    def __init__(self, message: str, page: str = "") -> None:
        super().__init__(message)
        self.page = page

    @classmethod
    def of_answers(cls) -> "Empty":
        return cls(
            _("There is nothing to count yet. Figures appear with the first final answers."), "workbench"
        )


def too_many_groups(groupings: Sequence[Grouping], count: int) -> Refusal:
    facts = {"field": " × ".join(each.title for each in groupings), "count": count}
    return Refusal(_("“%(field)s” has too many values to group by: %(count)d.") % facts)


class View:
    """The units, labels and groups that an address asks for."""

    settings: ClassVar[tuple[str, ...]] = ()  # fields of `Asked`

    def __init__(self, snapshot: Snapshot, query: QueryDict, for_reading: bool = False) -> None:
        """Tables `for_reading` hold the largest groups alone, where there are very many."""
        self.snapshot, self.for_reading, self.all_groups = snapshot, for_reading, 0
        self.asked = Asked(snapshot, query, self.settings, **self.defaults())

    def defaults(self) -> dict[str, str]:
        """In place of the fields' own."""
        return {}

    def __getitem__(self, setting: str) -> Any:
        return self.asked.checked()[setting]

    @cached_property
    def study(self) -> Study:
        if not len(self.snapshot.frame):
            raise Empty(_("There are no units yet. Import documents or a table first."), "upload")
        if not len(study := self.asked.study()):
            raise Empty(_("No unit matches. Try fewer words or filters."))
        return study

    @cached_property
    def labelling(self) -> Labelling:
        return self.study.labelling(self.asked.tree())

    def level(self, labelling: Labelling) -> Rows:
        """The labels of the level that is asked for."""
        level = (
            labelling.question.leaves
            if self.asked.checked().get("level") != "top"
            else labelling.question.depths == 0
        )
        if not len(
            columns := np.flatnonzero(level & ~self.asked.left_out(labelling.tree) & ~labelling.pending)
        ):
            raise Empty.of_answers()
        return columns

    def require_labels(self, labelling: Labelling) -> None:
        if not labelling.covered.any():
            raise Empty.of_answers()

    @cached_property
    def groupings(self) -> list[Grouping]:
        names = [self[name] for name in ("by", "then") if name in self.settings]
        return [grouping(self.snapshot.frame, name) for name in dict.fromkeys(names) if name]

    def grouped(self, columns: int, most: int = MAX_CELLS) -> Groups:
        groups = self.study.groups(*self.groupings)
        self.all_groups = len(groups.keys)
        if self.for_reading:
            return groups.largest(min(max(SHOWN_CELLS // columns, SHOWN_GROUPS[0]), SHOWN_GROUPS[1]))
        if len(groups.keys) * columns > MAX_CELLS or len(groups.keys) > most:
            raise too_many_groups(self.groupings, len(groups.keys))
        return groups

    def group_notes(self, groups: Groups) -> str:
        notes = [_("A unit counts in each group that it belongs to.")] * groups.overlap
        if len(groups.keys) < self.all_groups:
            facts = {"shown": len(groups.keys), "all": self.all_groups}
            notes.append(
                _("These are the %(shown)d largest of %(all)d groups. The downloads have them all.") % facts
            )
        return " ".join(notes)

    def group_record(self, key: Key) -> Record:
        return {"group": None} | {
            name: part or None for name, part in zip(("group", "subgroup"), key, strict=False)
        }

    def group_titles(self, key: Key) -> list[str]:
        return [each.title_of(part) for each, part in zip(self.groupings, key, strict=False)] or [_("All")]

    def group_link(self, key: Key) -> Link:
        pairs = zip(self.groupings, key, strict=False)
        return [entry for each, part in pairs for entry in (("of", each.name), ("is", part))]

    def group_heading(self, key: Key) -> Cell:
        first, *second = self.group_titles(key)
        return Cell(first, None, "".join(second))


class Analysis(View, ABC):
    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    def full_title(self) -> str:
        """With what sets it apart from other views of its kind."""
        is_one_of_several = (
            len(self.snapshot.trees) > 1 and "dimension" in self.settings and "across" not in self.settings
        )
        about = [self.labelling.tree.dimension.name] if is_one_of_several else []
        about += self.asked.described()
        if left_out := self.asked.checked().get("leave"):
            names = dict(self.asked.fields["leave"].choices)  # type: ignore[attr-defined]
            about.append(f"{_('Leave out')}: {', '.join(names[pk] for pk in left_out)}")
        return f"{self.title} ({'; '.join(about)})" if about else self.title

    @abstractmethod
    def records(self) -> Iterable[Record]: ...

    @abstractmethod
    def display(self) -> Display: ...

    def about(self) -> Record:
        """What the command prints beside the records."""
        version, asked = self.labelling.version, self.asked.checked()
        return {
            "codebook": self.snapshot.codebook and self.snapshot.codebook.name,
            "dimension": self.labelling.tree.dimension.name,
            **({"by": asked["by"] or None} if "by" in asked else {}),
            "model": version and version.number,
        }

    def further_tables(self) -> Further:
        return {}

    def thin(self) -> list[Thin]:
        """The groups whose figures lack an interval."""
        return []

    def is_sampled(self) -> bool:
        """Whether more random units would improve it."""
        return False

    def units_wanted(self, thin: list[Thin]) -> int:
        """That are not queued yet. Groups may share some."""
        return len(np.unique(np.concatenate([each.wanted for each in thin]))) if thin else 0

    def pinned(self, query: QueryDict) -> QueryDict:
        """An address that will show this same view later."""
        return query

    def linked_filters(self, filters: Sequence[str]) -> Sequence[str]:
        return filters


def label_link(labelling: Labelling, column: int) -> Link:
    return [("label", labelling.tree.nodes[column].label.pk)]


def uncorrected_note(labelling: Labelling, columns: Rows) -> tuple[str, bool]:
    """For figures that count final answers, else predicted labels; and whether they are inexact."""
    units, labelled, covered = (
        len(labelling.answered),
        labelling.known(columns).sum(),
        labelling.covering(columns).sum(),
    )
    facts = {"units": f"{units:,}", "labelled": f"{labelled:,}", "left": f"{units - covered:,}"}
    if labelled == units:
        notes = [exact_note(units)]
    elif labelling.version is None:
        note = _(
            "Uncorrected: there is no model, so these figures describe the labelled units alone "
            "(%(labelled)s of %(units)s), which may not be like the rest."
        )
        notes = [note % facts]
    else:
        note = _(
            "Uncorrected: %(labelled)s of %(units)s units count with their final answers, and the others "
            "with the predictions of model %(model)d, whose errors remain in these figures."
        )
        notes = [note % {**facts, "model": labelling.version.number}]
        if covered < units:
            notes.append(_("Units left out for having no answer and no prediction yet: %(left)s.") % facts)
    uncounted = ~labelling.question.leaves & ~labelling.question.within[:, columns].any(axis=1)
    if uncounted.any() and (count := np.count_nonzero(labelling.chosen @ uncounted.astype(np.float32))):
        notes.append(
            _("Units with a parent chosen alone, which counts for no label under it: %s.") % f"{count:,}"
        )
    return " ".join(notes + newness_notes(labelling, columns)), bool(labelled < units)
