"""How strongly each source speaks of each label, and its top labels."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from django.utils.translation import gettext as _

from analytics.analyses.base import Analysis, label_link, uncorrected_note
from analytics.analyses.fitting import matrix_chart
from analytics.analyses.result import Cell, Display, Record, Table, number, percent
from analytics.data.groupings import titled
from analytics.measures.correction import quotient
from analytics.measures.groups import Groups
from analytics.measures.priorities import ranks
from analytics.measures.variables import Rows


class Heat(Analysis):
    settings = ("dimension", "by", "value", "level", "top", "leave")

    def defaults(self) -> dict[str, str]:
        return {
            "by": next(
                (name for name in ("source", "issuer") if name in self.snapshot.frame.field_names), "year"
            )
        }

    @property
    def title(self) -> str:
        return titled(_("Heat"), *self.groupings)

    @cached_property
    def kind(self) -> str:
        """By default the model's probabilities; but not where there are none, or all answers are in."""
        if not self["value"]:
            has_use = self.labelling.version and not self.labelling.known(self.columns).all()
            return "heat" if has_use else "share"
        return str(self["value"])

    @cached_property
    def columns(self) -> Rows:
        return self.level(self.labelling)

    @cached_property
    def groups(self) -> Groups:
        return self.grouped(len(self.columns))

    @cached_property
    def figures(self) -> dict[str, np.ndarray]:
        """Each is [group, label]."""
        labelling, members = self.labelling, self.groups.members
        counts = (members.T @ labelling.carried).toarray().astype(float)
        covered = np.zeros(counts.shape)
        for columns in labelling.alike():
            covered[:, columns] = (members.T @ labelling.covering(columns).astype(float))[:, None]
        figures = {
            "heat": quotient(*labelling.heat(members), np.nan),
            "count": counts,
            "share": quotient(counts, covered, np.nan),
        }
        return {name: each[:, self.columns] for name, each in figures.items()}

    @cached_property
    def ranks(self) -> np.ndarray:
        return ranks(np.nan_to_num(self.figures[self.kind]))

    def about(self) -> Record:
        return super().about() | {
            "ranked_by": self.kind,
            "uncorrected": uncorrected_note(self.labelling, self.columns)[1],
        }

    def records(self) -> Iterator[Record]:
        for group, key in enumerate(self.groups.keys):
            heat, count, share, rank = (each[group].tolist() for each in (*self.figures.values(), self.ranks))
            for place, column in enumerate(self.columns):
                yield self.group_record(key) | {
                    "label": self.labelling.tree.nodes[column].full_name,
                    "heat": number(heat[place]),
                    "count": int(count[place]),
                    "share": number(share[place]),
                    "rank": rank[place],
                    "units": int(self.groups.sizes[group]),
                }

    def display(self) -> Display:
        self.require_labels(labelling := self.labelling)
        kind, keys = self.kind, self.groups.keys
        values, titles = self.figures[kind], [labelling.titles[column] for column in self.columns]
        what = {"heat": _("Mean probability"), "share": _("Share of units"), "count": _("Units")}[kind]

        def cell(group: int, place: int) -> Cell:
            value = values[group, place]
            text = (
                percent(value)
                if kind == "share" or np.isnan(value)
                else format(value, ".3f" if kind == "heat" else ",.0f")
            )
            return Cell(text, [*self.group_link(keys[group]), *label_link(labelling, self.columns[place])])

        groups = range(len(keys))
        sizes = [Cell(f"{self.groups.sizes[g]:,}", self.group_link(keys[g]), style="fact") for g in groups]
        rows = [
            [Cell(title), *(cell(group, place) for group in groups)] for place, title in enumerate(titles)
        ]
        top, tops = min(self["top"], len(titles)), []
        for group in groups:
            best = [
                place
                for place in np.argsort(self.ranks[group], kind="stable")[:top]
                if values[group, place] > 0
            ]
            cells = [
                Cell(titles[place], cell(group, place).link, cell(group, place).text, "words")
                for place in best
            ]
            tops.append([self.group_heading(keys[group]), *cells, *[Cell("")] * (top - len(best))])
        note, is_uncorrected = uncorrected_note(labelling, self.columns)
        if kind == "heat" and labelling.version:
            note = _(
                "Uncorrected: the mean probability that model %d gives, also where a unit has a final answer."
            )
            note, is_uncorrected = note % labelling.version.number, True
        elif kind == "heat":
            note += " " + _("With no model, a final answer counts as the probability 1 or 0.")
        names = [self.group_titles(key)[0] for key in keys]
        form = {"heat": ".2f", "share": ".0%", "count": ",.0f"}[kind]
        header = [Cell(labelling.tree.dimension.name), *map(Cell, names)]
        return Display(
            [note],
            is_uncorrected,
            [matrix_chart(self.title, values.T, [titles, names], what, form, self.groups.sizes)],
            [
                Table(
                    _("The top %d labels") % top,
                    [Cell(""), *(Cell(str(n + 1), style="words") for n in range(top))],
                    tops,
                    what,
                ),
                Table(
                    self.title,
                    header,
                    [[Cell(_("Units"), style="fact"), *sizes], *rows],
                    f"{what}. {self.group_notes(self.groups)}".strip(),
                ),
            ],
        )
