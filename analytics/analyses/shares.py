"""Each label's share of units, mentions or documents, by group."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from django.utils.translation import gettext as _
from scipy import sparse

from analytics.analyses import thinness
from analytics.analyses.asking import DOCUMENTS, MENTIONS, UNITS
from analytics.analyses.base import Analysis, label_link, uncorrected_note
from analytics.analyses.estimating import counts_documents, shares_of
from analytics.analyses.panel import panel
from analytics.analyses.result import Cell, Display, Further, Link, Record, Table, number
from analytics.analyses.share_charts import share_chart
from analytics.analyses.thinness import BASIS_NAMES, WITH_INTERVAL, Thin
from analytics.data.groupings import titled
from analytics.measures.groups import MISSING_NAME, Groups, Key
from analytics.measures.shares import Shares, difference
from analytics.measures.variables import Rows
from annotation.corpus.text import fold
from modeling.learners.task import Flags

BETWEEN_KEYS = " × "


def group_name(key: Key) -> str:
    """As it stands in an address or a form."""
    return BETWEEN_KEYS.join(part or MISSING_NAME for part in key) or "(all)"


class ShareAnalysis(Analysis):
    settings = ("dimension", "measure", "by", "then", "parent", "leave", "one", "other")

    def defaults(self) -> dict[str, str]:
        has_dates = {"date", "year"} & set(map(fold, self.snapshot.frame.field_names))
        return {"by": "year" if has_dates else ""}

    @property
    def title(self) -> str:
        return titled(self.measure_title, *self.groupings)

    @property
    def measure_title(self) -> str:
        titles = {
            UNITS: _("Share of units"),
            MENTIONS: _("Share of mentions"),
            DOCUMENTS: _("Share of documents"),
        }
        return titles[self["measure"]]

    @cached_property
    def left_out(self) -> Flags:
        """A new label that nobody has used yet would leave a total of all labels unknown."""
        asked, pending = self.asked.left_out(self.labelling.tree), self.labelling.pending
        is_joint = self["measure"] == MENTIONS or asked.any()
        return asked | pending if is_joint and not (asked | pending).all() else asked

    @cached_property
    def counted(self) -> Rows:
        """The labels that figures can be had for."""
        return np.flatnonzero(~self.left_out & ~self.labelling.pending)

    @cached_property
    def known(self) -> Flags:
        return self.labelling.known(self.counted)

    @cached_property
    def columns(self) -> list[int]:
        return list(np.flatnonzero(~self.left_out).tolist())

    @cached_property
    def groups(self) -> Groups:
        return self.grouped(self.labelling.width)

    @cached_property
    def keys(self) -> list[Key]:
        """To be read, all units together come last."""
        return [*self.groups.keys, ()] if self.for_reading and self.groupings else self.groups.keys

    @cached_property
    def sizes(self) -> list[int]:
        return [*self.groups.sizes.tolist(), len(self.study)]

    @cached_property
    def found(self) -> Shares:
        members = self.groups.members
        if len(self.keys) > len(self.groups.keys):
            members = sparse.hstack([members, Groups.single(len(self.study)).members], format="csr")
        return shares_of(self.study, self.labelling, members, self["measure"], self.left_out)

    def about(self) -> Record:
        about = super().about() | {"then": self["then"] or None, "measure": self["measure"]}
        return about | ({"differences": list(self.differences())} if self._compared else {})

    def records(self) -> Iterator[Record]:
        found, nodes = self.found, self.labelling.tree.nodes
        more = {each.name: each.more for each in self.thin()}
        for group, key in enumerate(self.groups.keys):
            share, low, high, whole, basis, labelled, predicted, sampled, _least = (
                each[group].tolist() for each in vars(found).values()
            )
            for column in self.columns:
                has_interval = basis[column] in WITH_INTERVAL
                yield self.group_record(key) | {
                    "label": nodes[column].full_name,
                    "share": number(share[column]),
                    "low": number(low[column]),
                    "high": number(high[column]),
                    "basis": basis[column],
                    "units": self.sizes[group],
                    "labelled": labelled[column],
                    "predicted": predicted[column],
                    "sampled": sampled[column],
                    "total": round(whole[column], 1),
                    "more_needed": 0 if has_interval else more.get(group_name(key)),
                }

    def further_tables(self) -> Further:
        tables: Further = {"panel": (_("Region × year panel"), lambda: panel(self))}
        return tables | ({"differences": (_("Differences"), self.differences)} if self._compared else {})

    def thin(self) -> list[Thin]:
        if not self.is_sampled():
            return []
        lacking, thin = (
            ~np.isin(self.found.basis, WITH_INTERVAL) & ~self.left_out & ~self.labelling.pending,
            [],
        )
        known = self.known
        for group in np.flatnonzero(lacking.any(axis=1)).tolist():
            key, found = self.keys[group], self.found
            rows = self.groups.rows(group) if key else np.arange(len(self.study))
            counted = (found.labelled + found.predicted)[group, lacking[group]].min()
            size, title = (
                thinness.size_wanted(found.whole[group, lacking[group]].min(), counted),
                " · ".join(self.group_titles(key)),
            )
            thin.append(Thin.of(group_name(key), title, self.group_link(key), self.study, rows, known, size))
        return thin

    def is_sampled(self) -> bool:
        return not counts_documents(self.study, self["measure"]) and not self.known.all()

    @cached_property
    def _compared(self) -> list[int]:
        names = [group_name(key) for key in self.groups.keys]
        wanted = [self["one"], self["other"]]
        # They stay in the address when the grouping is changed.
        return [names.index(each) for each in wanted] if len(set(wanted) & set(names)) == 2 else []

    def differences(self) -> Iterator[Record]:
        gaps = np.array(difference(self.found, *self._compared)).T.tolist()
        for column in self.columns:
            figures = dict(zip(("difference", "low", "high"), map(number, gaps[column]), strict=True))
            yield {
                "group": self["one"],
                "minus": self["other"],
                "label": self.labelling.tree.nodes[column].full_name,
            } | figures

    def display(self) -> Display:
        self.require_labels(self.labelling)
        names = {group_name(key): " · ".join(self.group_titles(key)) for key in self.groups.keys}
        for name in "one", "other":
            self.asked.offer(name, {"": "–", **names} if len(names) > 1 else {})
        bases = set(self.found.basis[:, self.counted].ravel().tolist())
        if counts_documents(self.study, self["measure"]):
            notes = [
                uncorrected_note(self.labelling, self.counted)[0],
                _("A document carries a label if any of its units does."),
            ]
        else:
            notes = thinness.basis_notes(self.study, {self.labelling: self.counted}, bases)
        tables = [self._difference_table()] if self._compared else []
        return Display(notes, not bases <= set(WITH_INTERVAL), [share_chart(self)], [*tables, self._table()])

    def _label_cell(self, column: int) -> Cell:
        node = self.labelling.tree.nodes[column]
        return Cell(
            self.labelling.names[column], style=f"depth-{node.depth}{'' if node.is_leaf else ' parent'}"
        )

    def _table(self) -> Table:
        found, order = self.found, list(range(len(self.keys)))
        order = order[-1:] + order[:-1]
        links = [self.group_link(key) for key in self.keys]
        rows = [
            [
                self._label_cell(column),
                *(
                    thinness.share_cell(found, g, column, [*links[g], *label_link(self.labelling, column)])
                    for g in order
                ),
            ]
            for column in self.columns
        ]
        counts: list[tuple[str, list, Link]] = [(_("Units"), self.sizes, [])]
        if self["measure"] != UNITS or self.left_out.any():
            behind = [("documents", 1)] if self["measure"] == DOCUMENTS else []
            counts.append((_("Total that shares are of"), found.whole.max(axis=1).tolist(), behind))
        if not self.labelling.answered.all():
            counts.append(
                (_("With a final answer"), found.labelled.max(axis=1).tolist(), [("show", "final")])
            )
            if found.sampled.any():
                counts.append(
                    (_("Of these, sampled"), found.sampled.max(axis=1).tolist(), [("show", "sample")])
                )
        facts = [
            [Cell(title), *(Cell(f"{own[g]:,.0f}", [*links[g], *more]) for g in order)]
            for title, own, more in counts
        ]
        bases = (dict.fromkeys(found.basis[g, self.columns].tolist()) for g in order)
        facts.append(
            [
                Cell(_("Rests on")),
                *(Cell(" / ".join(str(BASIS_NAMES[each]) for each in own)) for own in bases),
            ]
        )
        facts = [[cell._replace(style="fact") for cell in row] for row in facts]
        header = [
            Cell(self.labelling.tree.dimension.name),
            *(self.group_heading(self.keys[g]) for g in order),
        ]
        return Table(self.title, header, facts + rows, self._table_note())

    def _table_note(self) -> str:
        notes = [self.group_notes(self.groups)]
        if (self.found.low < self.found.high).any():
            notes.insert(0, thinness.interval_note())
        if self["measure"] != MENTIONS and (
            self.labelling.question.multi_label or self["measure"] == DOCUMENTS
        ):
            notes.append(_("Several labels can go together, so shares need not add up to the whole."))
        if self.left_out.any():
            names = np.array(self.labelling.titles)[self.left_out]
            notes.append(_("Left out of the total: %s.") % ", ".join(names))
        return " ".join(filter(None, notes))

    def _difference_table(self) -> Table:
        titles = [" · ".join(self.group_titles(self.keys[group])) for group in self._compared]
        rows = []
        for column, record in zip(self.columns, self.differences(), strict=True):
            gap, low, high = (record[name] for name in ("difference", "low", "high"))
            links = [
                [*self.group_link(self.keys[g]), *label_link(self.labelling, column)] for g in self._compared
            ]
            shares = [
                thinness.share_cell(self.found, g, column, link)
                for g, link in zip(self._compared, links, strict=True)
            ]
            if gap is None or low is None:
                figures = [Cell("–" if gap is None else f"≈{100 * gap:+.1f}", style="rough"), Cell("–")]
            elif low == high:
                figures = [Cell(f"{100 * gap:+.1f}"), Cell(_("Exact"))]
            else:
                is_clear = low > 0 or high < 0
                figures = [
                    Cell(f"{100 * gap:+.1f}{'*' * is_clear}"),
                    Cell(f"[{100 * low:+.1f}, {100 * high:+.1f}]"),
                ]
            rows.append([self._label_cell(column), *shares, *figures])
        header = [
            self.labelling.tree.dimension.name,
            *titles,
            _("Difference, in points"),
            _("%s interval") % thinness.LEVEL,
        ]
        note = _("* The interval leaves out 0. Among many labels, about one in twenty does so by chance.")
        is_exact = all(row[-1].text == _("Exact") for row in rows)
        return Table(
            _("%(one)s less %(other)s") % dict(zip(("one", "other"), titles, strict=True)),
            list(map(Cell, header)),
            rows,
            "" if is_exact else note,
        )
