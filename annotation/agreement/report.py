"""A dimension's agreement as plain data, which the page, its download and the command all show."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from django.utils import timezone

from annotation.agreement import verdicts
from annotation.agreement.comparisons import ratings_of
from annotation.agreement.independent import First, History, comparable
from annotation.agreement.verdicts import Verdict
from annotation.codebooks.scheme import Tree
from policyhub.core.models import User

if TYPE_CHECKING:
    from annotation.agreement.statistics.ratings import Ratings
    from annotation.agreement.statistics.tally import Tally

Row = dict[str, Any]

CONFUSIONS = 15
BY_DAY_UP_TO = timedelta(days=21)


class Agreement:
    def __init__(self, history: History, tree: Tree, round_number: int | None = None) -> None:
        self.codebook, self.tree, self.round_number = history.codebook, tree, round_number
        self._all = history.firsts(tree, round_number)
        self.blind = [first for first in self._all if first.is_blind]
        self._compared = comparable(tree, self.blind)
        self.ratings = _ratings(self._compared)

    @cached_property
    def headline(self) -> Row:
        return _figure(self.ratings.tally)

    def report(self) -> Row:
        ratings, tally, labels = self.ratings, self.ratings.tally, dict(self._labels())
        pairs, holsti = list(self._pairs()), ratings.holsti
        report = {
            "codebook": self.codebook.name,
            "dimension": self.tree.dimension.name,
            "round": self.round_number,
            "distance": "masi" if self.tree.dimension.multi_label else "nominal",
            **self.headline,
            "answers": tally.answers,
            "coders": len(ratings.coders),
            "cohen_kappa": pairs[0]["cohen_kappa"] if len(pairs) == 1 else None,
            "fleiss_kappa": tally.fleiss_kappa,
            "gwet_ac1": tally.gwet_ac1,
            "holsti": holsti,
            "holsti_composite": holsti and _composite(holsti, tally.answers / tally.units),
            "advice": verdicts.advice(self.headline),
            "labels_not_yet_reliable": [
                name
                for name, row in labels.items()
                if row["verdict"] in (Verdict.UNCERTAIN, Verdict.UNRELIABLE)
            ],
            "left_out": self._left_out(),
            "levels": list(self._levels()),
            "labels": labels,
            "pairs": pairs,
            "over_time": list(self._over_time()),
            "confusions": list(self._confusions()),
        }
        return report | {"for_a_paper": verdicts.for_a_paper(report)}

    def units_split_on(self, label: int) -> list[int]:
        """Ids of the items that one person gave the label, and another did not."""
        chosen, unjudged = self._with_ancestors
        return chosen.units_split_on(label, unjudged)

    def _left_out(self) -> Row:
        count, suggested = len(self._all) - len(self.blind), sum(first.suggested for first in self._all)
        included = _figure(_ratings(comparable(self.tree, self._all)).tally) if count else None
        return {"suggested": suggested, "picked_by_model": count - suggested, "if_included": included}

    def _levels(self) -> Iterator[Row]:
        deepest = max((node.depth for node in self.tree.nodes), default=0) + 1
        for level in range(1, deepest):
            cut = {node.label.pk: node.lineage[:level][-1:] for node in self.tree.nodes}
            yield {"level": level, **_figure(self.ratings.relabelled(cut.__getitem__).tally)}
        yield {"level": deepest, **self.headline}

    @cached_property
    def _with_ancestors(self) -> tuple["Ratings", "Ratings"]:
        """A parent is present, and is judged, wherever a label under it is."""

        @cache
        def missing(unjudged: frozenset[int]) -> frozenset[int]:
            judged = (node for node in self.tree.nodes if node.label.pk not in unjudged)
            return unjudged.difference(*(node.lineage for node in judged))

        chosen = _ratings(self.blind).relabelled(lambda pk: self.tree.node(pk).lineage)
        return chosen, ratings_of((first.item, first.person, missing(first.unjudged)) for first in self.blind)

    def _labels(self) -> Iterator[tuple[str, Row]]:
        chosen, unjudged = self._with_ancestors
        for node in self.tree.nodes:
            presence = chosen.presence(node.label.pk, unjudged)
            more = ("units_chosen", "prevalence", "positive_agreement", "fleiss_kappa", "gwet_ac1")
            yield node.full_name, _figure(presence) | {name: getattr(presence, name) for name in more}

    def _pairs(self) -> Iterator[Row]:
        people = User.objects.in_bulk(self.ratings.coders)
        for pair in sorted(self.ratings.by_pair(), key=lambda pair: -pair.units):
            yield {
                "coders": [people[pk].display_name for pk in pair.coders],
                "units": pair.units,
                "cohen_kappa": pair.cohen_kappa,
                "holsti": pair.holsti,
                "percent_agreement": pair.percent,
                "reason": verdicts.why_undefined(pair.units) if pair.cohen_kappa is None else None,
            }

    def _over_time(self) -> Iterator[Row]:
        """A unit belongs to the period of its last first answer. With imported ones alone, to none."""
        shared, zone = set(self.ratings.shared_units), timezone.get_current_timezone()
        days: dict[int, date] = {}
        for first in self._compared:
            if first.given_at and first.item in shared:
                days[first.item] = max(first.given_at.astimezone(zone).date(), days.get(first.item, date.min))
        by_week = bool(days) and max(days.values()) - min(days.values()) > BY_DAY_UP_TO
        periods = defaultdict(list)
        for item, day in days.items():
            periods[day - timedelta(days=day.weekday() * by_week)].append(item)
        if imported := shared - days.keys():
            figure = _figure(self.ratings.on(imported).tally) if days else self.headline
            yield {"period": "imported", "start": None, **figure}
        for start, items in sorted(periods.items()):
            figure = _figure(self.ratings.on(items).tally)
            yield {"period": "week" if by_week else "day", "start": start.isoformat(), **figure}

    def _confusions(self) -> Iterator[Row]:
        for label, other, units in self.ratings.confusions(CONFUSIONS):
            names = [pk and self.tree.node(pk).full_name for pk in (label, other)]
            yield {"labels": names, "units": len(units)}


def _ratings(firsts: list[First]) -> "Ratings":
    return ratings_of(first[:3] for first in firsts)


def _figure(tally: "Tally") -> Row:
    alpha, interval = tally.alpha, tally.interval()
    low, high = interval or (None, None)
    return {
        "alpha": alpha,
        "low": low,
        "high": high,
        "units": tally.units,
        "percent_agreement": tally.percent,
        "verdict": verdicts.verdict_of(tally.units, tally.telling_units, interval),
        "reason": verdicts.why_undefined(tally.units) if alpha is None else None,
    }


def _composite(holsti: float, coders: float) -> float:
    return coders * holsti / (1 + (coders - 1) * holsti)
