"""The units behind a number: those of its groups that carry its labels."""

from functools import cached_property

import numpy as np
from django.http import QueryDict
from django.utils.translation import gettext as _

from analytics.analyses.base import View
from analytics.data.labelling import Labelling
from analytics.data.study import Snapshot
from analytics.measures.variables import Rows
from analytics.models import ThemeRun
from modeling.learners.task import Flags
from policyhub.core.errors import Refusal


class Behind(View):
    def __init__(self, snapshot: Snapshot, query: QueryDict) -> None:
        super().__init__(snapshot, query)
        self._query, self.lists_documents = query, bool(query.get("documents"))

    @cached_property
    def labels(self) -> list[tuple[Labelling, int]]:
        known = {
            str(pk): (tree, column) for tree in self.snapshot.trees for pk, column in tree.position.items()
        }
        wanted = dict.fromkeys(self._query.getlist("label"))
        if not wanted.keys() <= known.keys():
            raise Refusal(_("A label in this address is no longer in the codebook."))
        return [(self.study.labelling(known[pk][0]), known[pk][1]) for pk in wanted]

    @cached_property
    def labellings(self) -> list[Labelling]:
        """Those that the labels belong to; with no label, all."""
        named = [labelling for labelling, _column in self.labels]
        return list(dict.fromkeys(named)) or list(map(self.study.labelling, self.snapshot.trees))

    def described(self) -> list[str]:
        theme = self._query.get("theme", "").partition(".")[2]
        themes = [f"{_('Theme')} {int(theme) + 1}"] if theme.isdecimal() and len(theme) < 4 else []
        return [
            *(labelling.titles[column] for labelling, column in self.labels),
            *themes,
            *self.asked.described(),
        ]

    @cached_property
    def parts(self) -> dict[str, Rows]:
        """All that were found, and those that rest on a final answer, on a prediction, and on the sample."""
        found = self._found()
        parts = {"": found}
        if self.labellings:
            final = np.all(
                [each.answered for each in self.labellings]
                + [each.known(np.array([own])) for each, own in self.labels],
                axis=0,
            )
            parts |= {
                "final": found & final,
                "other": found & ~final,
                "sample": found & final & self.study.lottery.design.drawn,
            }
        return {name: np.flatnonzero(flags) for name, flags in parts.items()}

    def _found(self) -> Flags:
        carrying, documents = (
            [labelling.carrying(column) for labelling, column in self.labels],
            self.study.documents,
        )
        found = np.ones(len(self.study), dtype=bool)
        if self.lists_documents and carrying:  # the labels may lie in different units
            found &= np.any(carrying, axis=0)
            carrying = [(np.bincount(documents, each) > 0)[documents] for each in carrying]
        if "run" in self._query or "unit" in self._query:
            carrying.append(np.isin(self.study.unit_ids, self._listed()))
        return np.asarray(np.all([found, *carrying], axis=0))

    def _listed(self) -> list[int]:
        if (wanted := self._query.get("unit") or self._query.get("run", "")).isdecimal() and len(wanted) < 18:
            if "unit" in self._query:
                return [int(wanted)]
            if run := ThemeRun.objects.filter(codebook=self.snapshot.codebook, pk=wanted).first():
                themes = {
                    f"{m}.{t}": each
                    for m, model in enumerate(run.result["models"])
                    for t, each in enumerate(model["themes"])
                }
                return [
                    pk
                    for name, theme in themes.items()
                    if self._query.get("theme", name) == name
                    for pk in theme["units"]
                ]
        raise Refusal(_("These themes are no longer kept. Find them again."))

    def listed(self, part: str) -> Rows:
        """For documents, the first such unit of each."""
        rows = self.parts[part]
        return (
            np.sort(rows[np.unique(self.study.documents[rows], return_index=True)[1]])
            if self.lists_documents
            else rows
        )
