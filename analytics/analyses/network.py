"""Which labels come together."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from analytics.analyses.base import Analysis, label_link, uncorrected_note
from analytics.analyses.fitting import matrix_chart
from analytics.analyses.result import Cell, Chart, Display, Further, Link, Record, Table
from analytics.charts.network import MAX_NODES, network
from analytics.data.labelling import Labelling
from analytics.measures.priorities import by_document, co_occurrence
from analytics.measures.variables import Rows

SHOWN_LABELS = 60
SHOWN_PAIRS = 20


def meeting_note(labelling: Labelling) -> str:
    if labelling.question.multi_label:
        return _("Two labels meet where one unit carries both.")
    return _("A unit takes one label here, so two labels meet where one document has both.")


class Network(Analysis):
    settings = ("dimension", "level", "edges", "leave")

    @property
    def title(self) -> str:
        return _("Co-occurrence")

    @cached_property
    def columns(self) -> Rows:
        return self.level(self.labelling)

    @cached_property
    def _covered(self) -> np.ndarray:
        return self.labelling.covering(self.columns)

    @cached_property
    def counts(self) -> np.ndarray:
        rows = np.flatnonzero(self._covered)
        carried = self.labelling.carried[rows][:, self.columns]
        return co_occurrence(
            carried
            if self.labelling.question.multi_label
            else by_document(carried, self.study.documents[rows])
        )

    @cached_property
    def places(self) -> int:
        covered = self._covered
        return int(
            np.count_nonzero(
                covered if self.labelling.question.multi_label else np.bincount(self.study.documents, covered)
            )
        )

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The commonest first."""
        pairs = np.argwhere(np.triu(self.counts, 1))
        return list(map(tuple, pairs[np.argsort(-self.counts[tuple(pairs.T)], kind="stable")].tolist()))

    def about(self) -> Record:
        within = "unit" if self.labelling.question.multi_label else "document"
        more = {
            "within": within,
            "total": self.places,
            "uncorrected": uncorrected_note(self.labelling, self.columns)[1],
        }
        return super().about() | more | {"nodes": list(self._nodes())}

    def records(self) -> Iterator[Record]:
        """An edge list, with the column names that Gephi reads."""
        for one, other in self.pairs:
            weight = int(self.counts[one, other])
            yield {
                "source": self._name(one),
                "target": self._name(other),
                "type": "undirected",
                "weight": weight,
                "lift": self._lift(one, other),
            }

    def further_tables(self) -> Further:
        return {"nodes": (_("Nodes"), self._nodes), "matrix": (_("Matrix"), self._matrix)}

    def _nodes(self) -> Iterator[Record]:
        for place, column in enumerate(self.columns):
            yield {
                "id": self._name(place),
                "label": self.labelling.titles[column],
                "count": int(self.counts[place, place]),
            }

    def _matrix(self) -> Iterator[Record]:
        names = [self._name(place) for place in range(len(self.columns))]
        for name, row in zip(names, self.counts.tolist(), strict=True):
            yield {"": name, **dict(zip(names, row, strict=True))}

    def _name(self, place: int) -> str:
        return self.labelling.tree.nodes[int(self.columns[place])].full_name

    def _lift(self, one: int, other: int) -> float:
        return float(
            self.counts[one, other] * self.places / (self.counts[one, one] * self.counts[other, other])
        )

    def _cell(self, one: int, other: int) -> Cell:
        link: Link = [
            entry for place in {one: 0, other: 0} for entry in label_link(self.labelling, self.columns[place])
        ]
        link = link if self.labelling.question.multi_label else [*link, ("documents", 1)]
        return Cell(f"{self.counts[one, other]:,}", link, style="parent" if one == other else "")

    def display(self) -> Display:
        self.require_labels(labelling := self.labelling)
        titles, sizes = [labelling.titles[column] for column in self.columns], np.diag(self.counts)
        note, is_uncorrected = uncorrected_note(labelling, self.columns)
        what = _("Units") if labelling.question.multi_label else _("Documents")
        by_size = np.argsort(-sizes, kind="stable")
        shown = np.sort(by_size[:SHOWN_LABELS]).tolist()
        rows = [
            [Cell(f"{n} {titles[one]}"), *(self._cell(one, other) for other in shown)]
            for n, one in enumerate(shown, 1)
        ]
        matrix_note = _("The diagonal has each label's own count.")
        if len(shown) < len(titles):
            matrix_note += " " + _("Smaller labels that are only in the downloads: %d.") % (
                len(titles) - len(shown)
            )
        header = [Cell(what), *(Cell(str(n + 1)) for n in range(len(shown)))]
        display = Display(
            [note, meeting_note(labelling)],
            is_uncorrected,
            tables=[Table(_("Co-occurrence matrix"), header, rows, matrix_note)],
        )
        if not self.pairs:
            display.notes.append(_("No two labels meet, so there is no network to draw."))
            return display

        nodes = np.sort(by_size[:MAX_NODES][sizes[by_size[:MAX_NODES]] > 0]).tolist()
        edges = [
            (nodes.index(a), nodes.index(b), int(self.counts[a, b]))
            for a, b in self.pairs
            if a in nodes and b in nodes
        ]
        families = [
            labelling.titles[labelling.tree.position[labelling.tree.nodes[self.columns[n]].lineage[0]]]
            for n in nodes
        ]
        drawn = {"nodes": len(nodes), "edges": min(len(edges), self["edges"]), "all": len(self.pairs)}
        draw = partial(
            network, [titles[n] for n in nodes], sizes[nodes].tolist(), families, edges[: self["edges"]], what
        )
        apart = np.where(np.eye(len(titles), dtype=bool), np.nan, self.counts)
        display.charts = [
            Chart(
                _("Co-occurrence network"),
                draw,
                _("The %(nodes)d commonest labels, and the strongest %(edges)d of all %(all)d links.") % drawn
                if drawn["edges"] < drawn["all"]
                else "",
            ),
            matrix_chart(_("Co-occurrence matrix"), apart, [titles, titles], what, ",.0f"),
        ]
        strongest = [
            [
                Cell(titles[a]),
                Cell(titles[b], style="words"),
                self._cell(a, b),
                Cell(f"{self._lift(a, b):.2f}", self._cell(a, b).link),
            ]
            for a, b in self.pairs[:SHOWN_PAIRS]
        ]
        header = [
            Cell(pgettext("noun", "Label")),
            Cell(_("with"), style="words"),
            Cell(what),
            Cell(_("Times as often as by chance")),
        ]
        display.tables.insert(0, Table(_("The commonest pairs"), header, strongest))
        return display
