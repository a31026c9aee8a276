"""Themes: which units a run is to read, and what a finished one found."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from django.http import QueryDict
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from analytics.analyses.base import Analysis, Empty, View
from analytics.analyses.fitting import matrix_chart
from analytics.analyses.result import Cell, Chart, Display, Further, Link, Record, Table, percent
from analytics.charts.bars import counts, curve
from analytics.data.groupings import Grouping, grouping
from analytics.measures.groups import MISSING_NAME
from analytics.measures.variables import Rows
from analytics.models import ThemeRun
from annotation.corpus.models import Unit
from policyhub.core.errors import Refusal

MIN_UNITS = 20
Stored = dict[str, Any]


class ThemeUnits(View):
    settings = ("dimension", "label", "by")

    def defaults(self) -> dict[str, str]:
        return {"by": "plan"}

    @cached_property
    def _column(self) -> int | None:
        return self.labelling.tree.position[int(self["label"])] if self["label"] else None

    @property
    def title(self) -> str:
        name = _("All units") if self._column is None else self.labelling.titles[self._column]
        return " · ".join([name, *self.asked.described()])

    def check(self) -> None:
        if (count := len(self.study.groups(*self.groupings).among(self.rows).codes)) < MIN_UNITS:
            facts = {"least": MIN_UNITS, "count": count}
            raise Refusal(_("Themes need at least %(least)d units, and there are %(count)d.") % facts)

    @cached_property
    def rows(self) -> Rows:
        return (
            np.arange(len(self.study))
            if self._column is None
            else np.flatnonzero(self.labelling.carrying(self._column))
        )


class Themes(Analysis):
    settings = ("run",)

    @property
    def title(self) -> str:
        return _("Themes: %s") % self.run.title

    @cached_property
    def run(self) -> ThemeRun:
        runs = ThemeRun.objects.filter(codebook=self.snapshot.codebook).order_by("pk")
        if run := (runs.filter(pk=self["run"]) if self["run"] else runs).last():
            return run
        if self["run"]:
            raise Refusal(_("These themes are no longer kept. Find them again."))
        raise Empty(
            _(
                "Themes show what a label's units speak of, and how that changes. Choose a label, and press "
                "“Find themes”."
            )
        )

    @cached_property
    def _grouping(self) -> Grouping | None:
        try:
            return grouping(self.snapshot.frame, self.run.result["by"]) if self.run.result["by"] else None
        except Refusal:  # it was deleted since
            return None

    @property
    def full_title(self) -> str:
        return self.title

    def pinned(self, query: QueryDict) -> QueryDict:
        return QueryDict(f"codebook={self.run.codebook_id}&run={self.run.pk}")

    def linked_filters(self, filters: Sequence[str]) -> Sequence[str]:
        return []  # those in the address are for the next run

    def about(self) -> Record:
        result = self.run.result
        facts = {name: result[name] for name in ("by", "apart", "found", "used", "labelled", "model")}
        return {"run": self.run.pk, "title": self.run.title, **facts, "perplexity": list(self._curves())}

    def _themes(self) -> Iterator[tuple[Stored, int, Stored]]:
        for model in self.run.result["models"]:
            for number, theme in enumerate(model["themes"], 1):
                yield model, number, theme

    def _fitted_on(self, model: Stored) -> str | None:
        return model["periods"][0]["key"][0] if self.run.result["apart"] else None

    def records(self) -> Iterator[Record]:
        """For each theme: all its model's units, with no group, and then each period."""
        units = self._typical
        for model, number, theme in self._themes():
            parts = [(self._fitted_on(model), theme)]
            if self.run.result["by"] and not self.run.result["apart"]:
                parts += [
                    (period["key"][0] or MISSING_NAME, own)
                    for period, own in zip(model["periods"], theme["periods"], strict=True)
                ]
            for group, own in parts:
                yield {
                    "group": MISSING_NAME if group == "" else group,
                    "theme": number,
                    "weight": own["weight"],
                    "words": [word for word, _weight in own["words"]],
                    "word_weights": [round(weight, 5) for _word, weight in own["words"]],
                    "typical": [units[pk].key for pk in own.get("typical", ()) if pk in units],
                }

    def further_tables(self) -> Further:
        return {"perplexity": (_("Perplexity"), self._curves)}

    def _curves(self) -> Iterator[Record]:
        for model in self.run.result["models"]:
            for count, value in model["curve"]:
                yield {
                    "group": self._fitted_on(model),
                    "themes": count,
                    "perplexity": value,
                    "chosen": count == len(model["themes"]),
                }

    @cached_property
    def _typical(self) -> dict[int, Unit]:
        unit_ids = [pk for _model, _number, theme in self._themes() for pk in theme["typical"]]
        return Unit.objects.filter(project=self.snapshot.project).in_bulk(unit_ids)

    def _period(self, period: Stored) -> str:
        key = "".join(period["key"])
        return self._grouping.title_of(key) if self._grouping else key or _("All")

    def display(self) -> Display:
        result = self.run.result
        facts = {name: f"{result[name]:,}" for name in ("found", "used", "labelled")}
        notes = [
            _(
                "LDA by Gibbs sampling on %(used)s of %(found)s units, of which %(labelled)s have a final "
                "answer."
            )
            % facts
        ]
        if result["labelled"] < result["used"] and "label=" in result["asked"]["query"]:
            notes.append(_("The others were given the label by model %d.") % result["model"])
        if result["too_small"]:
            notes.append(_("Periods left out for having too few units: %d.") % result["too_small"])
        display = Display(notes)
        for place, model in enumerate(result["models"]):
            self._add(display, place, model)
        return display

    def _add(self, display: Display, place: int, model: Stored) -> None:
        themes, periods = model["themes"], model["periods"]
        end = f" · {self._period(periods[0])}" if self.run.result["apart"] else ""
        names = [
            f"{n} {' '.join(word for word, _weight in theme['words'][:3])}"
            for n, theme in enumerate(themes, 1)
        ]
        links: list[Link] = [[("run", self.run.pk), ("theme", f"{place}.{n}")] for n in range(len(themes))]
        rows, typical = [], []
        for number, (theme, link) in enumerate(zip(themes, links, strict=True)):
            words = ", ".join(f"{word} {weight:.3f}" for word, weight in theme["words"])
            figures = [Cell(percent(theme["weight"]), link), Cell(f"{len(theme['units']):,}", link)]
            rows.append([Cell(str(number + 1)), *figures, Cell(words, style="words")])
            for unit in (self._typical[pk] for pk in theme["typical"] if pk in self._typical):
                cells = [
                    Cell(unit.number, [("unit", unit.pk)]),
                    Cell(Truncator(unit.text).chars(160), style="words"),
                ]
                typical.append([Cell(names[number]), *cells])
        header = [
            Cell(_("Theme")),
            Cell(_("Weight")),
            Cell(_("Units")),
            Cell(_("Top words, with their weights"), style="words"),
        ]
        note = _(
            "A theme's weight is its mean part of a unit. Its units are those in which it is the largest."
        )
        display.tables.append(Table(_("Themes") + end, header, rows, note))
        if len(periods) > 1:
            self._add_periods(display, model, names, links)
        else:
            sizes = [len(theme["units"]) for theme in themes]
            display.charts.append(Chart(_("Themes") + end, partial(counts, names, sizes, _("Units"))))
        header = [Cell(_("Theme")), Cell(_("Unit")), Cell(_("Text"), style="words")]
        display.tables.append(Table(_("Typical units") + end, header, typical))
        if model["curve"]:
            draw = partial(curve, dict(model["curve"]), len(themes), _("Number of themes"), _("Perplexity"))
            note = _("On held-out units; lower is better. The ring marks the number of themes that was used.")
            display.charts.append(Chart(_("Perplexity") + end, draw, note))

    def _add_periods(self, display: Display, model: Stored, names: list[str], links: list[Link]) -> None:
        periods, by = model["periods"], self.run.result["by"]
        titles, sizes = list(map(self._period, periods)), np.array([each["units"] for each in periods])
        weights = np.array([[each["weight"] for each in theme["periods"]] for theme in model["themes"]])
        title = _("Weights of the themes, by period")
        display.charts.append(matrix_chart(title, weights, [names, titles], _("Weight"), ".0%", sizes))
        within = [[("of", by), ("is", each["key"][0])] if self._grouping else [] for each in periods]
        rows = [
            [
                Cell(_("Units"), style="fact"),
                *(
                    Cell(f"{size:,}", [("run", self.run.pk), *own], style="fact")
                    for size, own in zip(sizes, within, strict=True)
                ),
            ]
        ]
        for name, link, theme in zip(names, links, model["themes"], strict=True):
            cells = [
                Cell(
                    percent(own["weight"]),
                    [*link, *period],
                    " ".join(word for word, _weight in own["words"][:3]),
                )
                for own, period in zip(theme["periods"], within, strict=True)
            ]
            rows.append([Cell(name), *cells])
        note = _(
            "Under each weight are the theme's first words in that period. The download has ten, with their "
            "weights."
        )
        display.tables.append(Table(title, [Cell(_("Theme")), *map(Cell, titles)], rows, note))
