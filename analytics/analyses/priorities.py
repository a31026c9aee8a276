"""The Priority Evaluation Index of a dimension's leaf labels."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
from django.utils.translation import gettext as _
from scipy import sparse

from analytics.analyses.base import Analysis, Empty, label_link, uncorrected_note
from analytics.analyses.fitting import matrix_chart
from analytics.analyses.network import meeting_note
from analytics.analyses.result import Cell, Chart, Display, Record, Table
from analytics.analyses.thinness import LEVEL
from analytics.charts.bars import stacked
from analytics.data.groupings import titled
from analytics.measures import priorities
from analytics.measures.groups import Groups, Key
from analytics.measures.variables import Rows
from policyhub.core.errors import Refusal

SEED = 0
MAX_GROUPS = 500
MAX_BARS = 40


class Priorities(Analysis):
    settings = ("dimension", "variant", "p", "alpha", "beta", "tau", "by", "leave")

    @property
    def title(self) -> str:
        return _("Priority Evaluation Index")

    @cached_property
    def weights(self) -> priorities.Settings:
        if not self["alpha"] + self["beta"]:
            raise Refusal(_("α and β cannot both be 0."))
        return priorities.Settings(*map(self.__getitem__, priorities.Settings._fields))

    @cached_property
    def columns(self) -> Rows:
        return self.level(self.labelling)

    @cached_property
    def groups(self) -> Groups:
        return self.grouped(len(self.columns), MAX_GROUPS)

    @cached_property
    def _carried(self) -> sparse.csr_array:
        self.require_labels(self.labelling)
        return self.labelling.chosen[:, self.columns]

    @cached_property
    def _covered(self) -> np.ndarray:
        return self.labelling.covering(self.columns)

    def ranked(self, rows: Rows) -> list[Record]:
        """In codebook order. Nothing, if none of these units has an answer or a prediction."""
        labelling, carried = self.labelling, self._carried
        if not len(rows := rows[self._covered[rows]]):
            return []
        documents = np.unique(self.study.documents[rows], return_inverse=True)[1]
        blocks, heat = priorities.blocks_of(documents, SEED), None
        if self["p"] == "heat":
            members = sparse.csr_array(
                (blocks.data, (rows, blocks.indices)), (len(self.study), blocks.shape[1])
            )
            heat = labelling.heat(members)[0][:, self.columns]
        counts = priorities.count(carried[rows], documents, blocks, not labelling.question.multi_label, heat)
        found = priorities.observed(counts, self.weights)
        # One document is the same in every resample, which would pass for certainty.
        resampled = (
            priorities.resampled_ranks(counts, self.weights, SEED)
            if documents.any()
            else np.full((2, len(self.columns)), None)
        )
        figures = {
            **{name: each[0] for name, each in found._asdict().items()},
            "rank": priorities.ranks(found.pei)[0],
            **dict(zip(("rank_low", "rank_high"), resampled, strict=True)),
            **dict(
                zip(("reweighted_low", "reweighted_high"), priorities.reweighted_ranks(found), strict=True)
            ),
            "count": np.bincount(carried[rows].indices, minlength=len(self.columns)),
        }
        listed = zip(self.columns, *(each.tolist() for each in figures.values()), strict=True)
        return [
            {
                "label": labelling.tree.nodes[column].full_name,
                **dict(zip(figures, own, strict=True)),
                "units": len(rows),
            }
            for column, *own in listed
        ]

    def about(self) -> Record:
        return super().about() | self.weights._asdict() | {"p": self["p"], "uncorrected": self._basis()[1]}

    def records(self) -> Iterator[Record]:
        for group, key in enumerate(self.groups.keys):
            for record in sorted(self.ranked(self.groups.rows(group)), key=lambda each: each["rank"]):
                yield (self.group_record(key) if key else {}) | record

    def _basis(self) -> tuple[list[str], bool]:
        note, is_uncorrected = uncorrected_note(self.labelling, self.columns)
        if self["p"] == "heat" and (version := self.labelling.version):
            return [
                note,
                _("P rests on the mean probability that model %d gives, which is uncorrected.")
                % version.number,
            ], True
        return [note], is_uncorrected

    def display(self) -> Display:
        overall, weights = self.ranked(np.arange(len(self.study))), self.weights
        if not overall:
            raise Empty.of_answers()
        order = sorted(range(len(overall)), key=lambda place: overall[place]["rank"])
        titles = [self.labelling.titles[self.columns[place]] for place in order]
        notes, is_uncorrected = self._basis()
        notes.append(meeting_note(self.labelling))
        if not any(each["links"] for each in overall):
            notes.append(_("No two labels are linked, so S is 0, and the index only repeats P."))
        formula = f"PEI = {weights.alpha:g} P + {weights.beta:g} S, τ = {weights.tau:g}. " + (
            _(
                "P and S are each divided by their largest value. Labels are linked if they meet more than 1 "
                "+ τ times as often as by chance."
            )
            if weights.variant == priorities.SCALED
            else _("Labels are linked if they meet more than τ times.")
        )
        parts = {
            f"{weights.alpha:g} × P": [weights.alpha * overall[place]["p"] for place in order[:MAX_BARS]],
            f"{weights.beta:g} × S": [weights.beta * overall[place]["s"] for place in order[:MAX_BARS]],
        }
        fewer = (
            _("Smaller labels that are only in the table: %d.") % (len(order) - MAX_BARS)
            if len(order) > MAX_BARS
            else ""
        )
        chart = Chart(
            self.title, partial(stacked, titles[:MAX_BARS], parts, "PEI"), f"{formula} {fewer}".strip()
        )
        names = [
            "P",
            "S",
            "PEI",
            _("Rank"),
            _("Rank, resampled"),
            _("Rank, reweighted"),
            _("Units"),
            _("Links"),
        ]
        rows = [
            [Cell(title), *self._cells(overall[place], place)]
            for title, place in zip(titles, order, strict=True)
        ]
        stability = (
            _(
                "Resampled: the middle 95%% of ranks when the documents are drawn again with replacement, %d "
                "times. Reweighted: the best and worst rank for α from 0.2 to 0.8, with β = 1 − α."
            )
            % priorities.RESAMPLES
        )
        table = Table(
            self.title,
            [Cell(self.labelling.tree.dimension.name), *map(Cell, names)],
            rows,
            f"{formula} {stability}",
        )
        display = Display(notes, is_uncorrected, [chart], [table])
        if self.groupings:
            self._add_groups(display, order, titles)
        return display

    def _cells(self, record: Record, place: int) -> list[Cell]:
        texts = [f"{record[name]:.3f}" for name in ("p", "s", "pei")] + [str(record["rank"])]
        texts += [
            _span(record, "rank"),
            _span(record, "reweighted"),
            f"{record['count']:,}",
            str(record["links"]),
        ]
        return [Cell(text, label_link(self.labelling, self.columns[place])) for text in texts]

    def _add_groups(self, display: Display, order: list[int], titles: list[str]) -> None:
        keys = self.groups.keys
        ranked = [self.ranked(self.groups.rows(group)) for group in range(len(keys))]

        def cell(records: list[Record], key: Key, place: int) -> Cell:
            if not records:
                return Cell("–")
            own, link = (
                records[place],
                [*self.group_link(key), *label_link(self.labelling, self.columns[place])],
            )
            return Cell(f"{own['pei']:.3f}", link, f"{own['rank']} ({_span(own, 'rank')})")

        title = titled("PEI", *self.groupings)
        sizes = [
            Cell(f"{size:,}", self.group_link(key), style="fact")
            for key, size in zip(keys, self.groups.sizes, strict=True)
        ]
        rows = [
            [Cell(name), *(cell(*each, place) for each in zip(ranked, keys, strict=True))]
            for name, place in zip(titles, order, strict=True)
        ]
        names = [self.group_titles(key)[0] for key in keys]
        note = (
            _("Under each index is its rank within the group, and the middle %s of its ranks when resampled.")
            % LEVEL
        )
        header = [Cell(self.labelling.tree.dimension.name), *map(Cell, names)]
        display.tables.append(
            Table(
                title,
                header,
                [[Cell(_("Units"), style="fact"), *sizes], *rows],
                f"{note} {self.group_notes(self.groups)}".strip(),
            )
        )
        values = np.array([[each[place]["pei"] if each else np.nan for each in ranked] for place in order])
        display.charts.append(matrix_chart(title, values, [titles, names], "PEI", ".2f", self.groups.sizes))


def _span(record: Record, name: str) -> str:
    low, high = record[f"{name}_low"], record[f"{name}_high"]
    return "–" if low is None else str(low) if low == high else f"{low}–{high}"
