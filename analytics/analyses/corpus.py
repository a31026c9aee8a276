"""The corpus itself: documents by year, region and issuer, who issues together, and the units' lengths."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from django.utils.translation import gettext as _
from scipy import sparse
from scipy.sparse import csgraph

from analytics.analyses.base import Analysis
from analytics.analyses.result import Cell, Chart, Display, Further, Link, Record, Table, percent
from analytics.charts.bars import columns, counts
from analytics.charts.network import MAX_NODES, network
from analytics.data.groupings import Grouping, grouping, titled
from analytics.data.provinces import CENTRAL_GOVERNMENT, province_named
from analytics.measures.groups import Groups, flags
from analytics.measures.priorities import by_document

SHOWN = 40  # of the provinces, issuers or pairs
CHARTED = 20
AS_DOCUMENTS = ("documents", 1)


@dataclass(frozen=True)
class Tally:
    grouping: Grouping
    groups: Groups
    documents: sparse.csr_array  # [document, group]

    @cached_property
    def counts(self) -> list[int]:
        return list(np.bincount(self.documents.indices, minlength=len(self.groups.keys)).tolist())

    def link(self, group: int) -> Link:
        return [("of", self.grouping.name), ("is", self.groups.keys[group][0])]

    def title(self, group: int) -> str:
        return self.grouping.title_of(self.groups.keys[group][0])


class CorpusAnalysis(Analysis):
    @property
    def title(self) -> str:
        return _("The corpus")

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        tallies = {}
        for name in "year", "province", "issuer", "source", "length":
            groups = self.study.groups(own := grouping(self.study.frame, name))
            if name == "province" and not any(
                province_named(key) or key == CENTRAL_GOVERNMENT for (key,) in groups.keys
            ):
                own = replace(own, title=_("Region"))  # countries, say
            tallies[name] = Tally(own, groups, by_document(groups.members, self.study.documents))
        return tallies

    @cached_property
    def pairs(self) -> list[tuple[int, int, int]]:
        """Two issuers, and how many documents they issued together; the most first."""
        documents, named = (
            self.tallies["issuer"].documents,
            [bool(key) for (key,) in self.tallies["issuer"].groups.keys],
        )
        together = sparse.triu(documents.T @ documents, 1).tocoo()
        listed = zip(
            together.row.tolist(), together.col.tolist(), together.data.astype(int).tolist(), strict=True
        )
        return sorted((pair for pair in listed if named[pair[1]]), key=lambda pair: (-pair[2], pair))

    def about(self) -> Record:
        lengths = self.study.frame.lengths[self.study.rows]
        quartiles = np.percentile(lengths, [0, 25, 50, 75, 100]).tolist()
        spread = dict(zip(("min", "q1", "median", "q3", "max"), quartiles, strict=True)) | {
            "mean": float(lengths.mean())
        }
        return {"documents": self.study.document_count, "units": len(self.study), "length": spread}

    def records(self) -> Iterator[Record]:
        for name, tally in self.tallies.items():
            for (key,), documents, units in zip(
                tally.groups.keys, tally.counts, tally.groups.sizes.tolist(), strict=True
            ):
                yield {"by": name, "group": key or None, "with": None, "documents": documents, "units": units}
        for edge in self._edges():
            yield {
                "by": "co-issuers",
                "group": edge["source"],
                "with": edge["target"],
                "documents": edge["weight"],
                "units": None,
            }

    def further_tables(self) -> Further:
        return {"edges": (_("Edges of joint issuing"), self._edges)}

    def _edges(self) -> Iterator[Record]:
        keys = self.tallies["issuer"].groups.keys
        for one, other, count in self.pairs:
            yield {"source": keys[one][0], "target": keys[other][0], "type": "undirected", "weight": count}

    def display(self) -> Display:
        about = self.about()
        facts = {name: f"{value:,.0f}" for name, value in about["length"].items()}
        facts |= {name: f"{about[name]:,}" for name in ("documents", "units")}
        note = _(
            "Documents: %(documents)s. Units: %(units)s. A unit's median length is %(median)s characters "
            "(quartiles %(q1)s and %(q3)s; from %(min)s to %(max)s)."
        )
        display = Display([note % facts])
        for name, tally in self.tallies.items():
            if tally.groups.keys == [("",)]:
                display.notes.append(_("Missing for all documents: %s.") % tally.grouping.title)
                continue
            self._add(display, tally, by_units=name == "length")
            if name == "issuer" and self.pairs:
                self._add_pairs(display, tally)
        return display

    def _add(self, display: Display, tally: Tally, by_units: bool) -> None:
        keys, sizes = tally.groups.keys, tally.groups.sizes.tolist()
        values, what = (sizes, _("Units")) if by_units else (tally.counts, _("Documents"))
        named, missing = ([g for g, key in enumerate(keys) if bool(key[0]) == kind] for kind in (True, False))
        title, note = titled(what, tally.grouping), ""
        if tally.grouping.is_ordered:
            bars = {tally.title(group): values[group] for group in named}
            if tally.grouping.is_time:
                bars = {
                    str(year): bars.get(str(year), 0) for year in range(int(min(bars)), int(max(bars)) + 1)
                }
            chart = Chart(title, partial(columns, bars | {tally.title(g): values[g] for g in missing}, what))
        else:
            named.sort(key=lambda group: -values[group])
            charted = named[:CHARTED] + missing
            draw = partial(counts, [tally.title(g) for g in charted], [values[g] for g in charted], what)
            chart = Chart(
                title, draw, _("Smaller groups are only in the table.") if len(named) > CHARTED else ""
            )
            if len(named) > SHOWN:
                note = _("These are the %(shown)d largest of %(all)d groups. The downloads have them all.")
                note, named = note % {"shown": SHOWN, "all": len(named)}, named[:SHOWN]
        total, rows = len(self.study) if by_units else self.study.document_count, []
        for group in named + missing:
            link = tally.link(group)
            figures = [
                Cell(f"{tally.counts[group]:,}", [*link, AS_DOCUMENTS]),
                Cell(f"{sizes[group]:,}", link),
            ]
            rows.append(
                [
                    Cell(tally.title(group)),
                    *figures,
                    Cell(percent(values[group] / total), figures[by_units].link),
                ]
            )
        header = [
            tally.grouping.title,
            _("Documents"),
            _("Units"),
            _("Share of units") if by_units else _("Share of documents"),
        ]
        display.charts.append(chart)
        display.tables.append(Table(title, list(map(Cell, header)), rows, note))

    def _add_pairs(self, display: Display, tally: Tally) -> None:
        nodes: list[int] = []
        edges = []
        for one, other, count in self.pairs[: 3 * MAX_NODES]:
            if len(joined := list(dict.fromkeys([*nodes, one, other]))) <= MAX_NODES * 2 // 3:
                nodes = joined
                edges.append((nodes.index(one), nodes.index(other), count))
        # Those that work together stand side by side.
        ends = np.array(edges)[:, :2].T
        order = csgraph.reverse_cuthill_mckee(flags(ends[0], ends[1], (len(nodes), len(nodes)))).tolist()
        nodes, edges = [nodes[n] for n in order], [(order.index(a), order.index(b), n) for a, b, n in edges]
        title, sizes = _("Who issues together"), [tally.counts[node] for node in nodes]
        draw = partial(
            network, list(map(tally.title, nodes)), sizes, [""] * len(nodes), edges, _("Documents")
        )

        def note(shown: int) -> str:
            facts = {"edges": shown, "all": len(self.pairs)}
            return (
                _("The strongest %(edges)d of all %(all)d links.") % facts if shown < len(self.pairs) else ""
            )

        display.charts.append(Chart(title, draw, note(len(edges))))
        rows = [
            [
                Cell(tally.title(a)),
                Cell(tally.title(b), style="words"),
                Cell(f"{count:,}", [*tally.link(a), *tally.link(b), AS_DOCUMENTS]),
            ]
            for a, b, count in self.pairs[:SHOWN]
        ]
        header = [Cell(_("Issuer")), Cell(_("with"), style="words"), Cell(_("Documents"))]
        display.tables.append(Table(title, header, rows, note(len(rows))))
