"""One dimension against another, such as instrument × goal."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from django.utils.translation import gettext as _

from analytics.analyses import thinness
from analytics.analyses.asking import MEASURES, MENTIONS
from analytics.analyses.base import SHOWN_CELLS, Analysis, Empty, label_link
from analytics.analyses.fitting import matrix_chart
from analytics.analyses.result import Cell, Display, Record, Table, number
from analytics.analyses.thinness import WITH_INTERVAL, Thin
from analytics.data.labelling import Labelling
from analytics.measures.groups import Groups
from analytics.measures.shares import EXACT, Shares, estimate
from analytics.measures.variables import Labels, Pairs, Rows
from policyhub.core.errors import Refusal


class Crosstab(Analysis):
    settings = ("dimension", "across", "measure", "percent", "level", "leave")

    @property
    def title(self) -> str:
        return " × ".join(each.tree.dimension.name for each in self.labellings)

    @cached_property
    def labellings(self) -> list[Labelling]:
        if len(self.snapshot.trees) < 2:
            raise Empty(
                _("This table sets one dimension against another, and the codebook has only one."), "codebook"
            )
        if self["dimension"] == self["across"]:
            raise Refusal(_("Choose two different dimensions."))
        return [self.labelling, self.study.labelling(self.asked.tree("across"))]

    @cached_property
    def sides(self) -> list[Labels]:
        mentions = self["measure"] == MENTIONS
        sides = [
            each.variable(self.level(each), self.asked.left_out(each.tree), mentions)
            for each in self.labellings
        ]
        if sides[0].width * sides[1].width > SHOWN_CELLS:
            raise Empty(
                _("The table would have over %d cells. Choose the top level, or leave labels out.")
                % SHOWN_CELLS
            )
        return sides

    @cached_property
    def kept(self) -> dict[Labelling, Rows]:
        """The labels that make up each dimension's total."""
        return {
            each: np.flatnonzero(~self.asked.left_out(each.tree) & ~each.pending) for each in self.labellings
        }

    @cached_property
    def known(self) -> np.ndarray:
        return np.asarray(np.all([each.known(own) for each, own in self.kept.items()], axis=0))

    @cached_property
    def found(self) -> Shares:
        """With the first dimension's labels in the place of groups."""
        (down, across), (first, second) = self.sides, self.labellings
        members, predicted = (
            Groups.single(len(self.study)).members,
            first.predicted(self.kept[first]) & second.predicted(self.kept[second]),
        )
        crossed = first.crossed(self.kept[first]) & second.crossed(self.kept[second])
        found = estimate(
            Pairs(down, across, self["percent"]),
            members,
            self.study.lottery.design,
            self.known,
            predicted,
            crossed,
        )
        return Shares(*(each.reshape(down.width, across.width) for each in vars(found).values()))

    def about(self) -> Record:
        more = {
            "across": self.labellings[1].tree.dimension.name,
            "measure": self["measure"],
            "percent": self["percent"],
        }
        return super().about() | more

    def records(self) -> Iterator[Record]:
        found = self.found
        names = [
            [each.tree.nodes[c].full_name for c in side.columns]
            for each, side in zip(self.labellings, self.sides, strict=True)
        ]
        for cell in np.ndindex(found.share.shape):
            figures = {name: number(float(getattr(found, name)[cell])) for name in ("share", "low", "high")}
            yield {
                "label": names[0][cell[0]],
                "across": names[1][cell[1]],
                "count": round((figures["share"] or 0) * float(found.whole[cell]), 1),
                **figures,
                "basis": str(found.basis[cell]),
                "total": round(float(found.whole[cell]), 1),
            }

    def thin(self) -> list[Thin]:
        """Each row's units are found only by labelling, so it takes a larger sample of all."""
        found, rows = self.found, np.arange(len(self.study))
        side, counted = int(self["percent"] == "column"), int((found.labelled + found.predicted).min())
        lacking, wholes = (
            ~np.isin(found.basis, WITH_INTERVAL) & ~self.known.all(),
            found.whole.max(axis=1 - side),
        )
        thin = []
        for place in np.flatnonzero(lacking.any(axis=1 - side))[
            : 1 if self["percent"] == "all" else None
        ].tolist():
            column, labelling = self.sides[side].columns[place], self.labellings[side]
            title, link = (
                (_("All"), [])
                if self["percent"] == "all"
                else (labelling.titles[column], label_link(labelling, column))
            )
            size = thinness.size_wanted(wholes[place], counted)
            thin.append(Thin.of(str(place), title, link, self.study, rows, self.known, size))
        return thin

    def is_sampled(self) -> bool:
        return not self.known.all()

    def display(self) -> Display:
        for each in self.labellings:
            self.require_labels(each)
        found, (first, second), (down, across) = self.found, self.labellings, self.sides
        rows = []
        for row, own in enumerate(down.columns):
            cells = [Cell(first.titles[own])]
            for place, column in enumerate(across.columns):
                cell = thinness.share_cell(
                    found, row, place, [*label_link(first, own), *label_link(second, column)]
                )
                count = f"{found.share[row, place] * found.whole[row, place]:,.0f}"
                cells.append(
                    cell
                    if cell.text == "–"
                    else cell._replace(text=f"{'≈' * bool(cell.style)}{count} ({cell.text.lstrip('≈')})")
                )
            rows.append(cells)
        titles = [
            [each.titles[c] for c in side.columns]
            for each, side in zip(self.labellings, self.sides, strict=True)
        ]
        bases = set(found.basis[found.whole > 0].tolist())
        of = {"row": _("its row"), "column": _("its column"), "all": _("all")}[self["percent"]]
        note = _("%(counted)s, and their percent of %(total)s.") % {
            "counted": MEASURES[self["measure"]],
            "total": of,
        }
        table_note = (
            note
            if bases <= {EXACT}
            else " ".join([note, _("Counts are estimates."), thinness.interval_note()])
        )
        rough = ~np.isin(found.basis, WITH_INTERVAL)
        table = Table(self.title, [Cell(first.tree.dimension.name), *map(Cell, titles[1])], rows, table_note)
        self._add_totals(table)
        return Display(
            thinness.basis_notes(self.study, self.kept, bases),
            not bases <= set(WITH_INTERVAL),
            [matrix_chart(self.title, found.share, titles, _("Percent of %s") % of, ".0%", rough=rough)],
            [table],
        )

    def _add_totals(self, table: Table) -> None:
        """What the percentages are of."""
        whole, (first, second), (down, across) = self.found.whole, self.labellings, self.sides
        if self["percent"] == "row":
            table.header.append(Cell(_("Total")))
            for row, own, total in zip(table.rows, down.columns, whole[:, 0], strict=True):
                row.append(Cell(f"{total:,.0f}", label_link(first, own), style="fact"))
            return
        links = [
            label_link(second, column) if self["percent"] == "column" else [] for column in across.columns
        ]
        totals = [
            Cell(f"{total:,.0f}", link, style="fact") for total, link in zip(whole[0], links, strict=True)
        ]
        table.rows.append([Cell(_("Total that shares are of"), style="fact"), *totals])
