"""How far a codebook's work has come, how much is left, and when it was done."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from statistics import fmean, median
from typing import NamedTuple

from django.db.models import Count, Q, Sum
from django.utils import timezone

from annotation.codebooks.models import Codebook
from annotation.coding import plan
from annotation.coding.finals import SHOWN
from annotation.coding.items import count_states
from annotation.coding.models import Answer, Assignment, Decision, Flag, Item, Queue, of_counted_items
from annotation.exchange.coders import Roster, is_placeholder

ENOUGH_ANSWERS = 20
ENOUGH_DAYS = 2
RECENT_DAYS = 14
BREAK = 5  # a time over this many medians holds a break, and counts only up to there


class Totals(NamedTuple):
    units: int
    final: int
    disputed: int
    begun: int  # they wait for a further person
    untouched: int
    asked_again: int  # among the final ones, after a change of the codebook
    open_flags: int
    answers_needed: int


def standing(codebook: Codebook) -> Totals:
    items, queue = Item.objects.of(codebook), Queue.objects.get(pk=codebook.pk)
    counted, states = of_counted_items(codebook), count_states(codebook)
    is_open = Q(item__state=Item.State.OPEN)
    begun = {
        row
        for given in (Answer, Decision)
        for row in given.objects.filter(SHOWN, counted, is_open).values_list(
            "item", "item__answers_wanted", "item__vacancies"
        )
    }
    counts = items.filter(vacancies__gt=0).aggregate(
        asked_again=Count("pk", filter=Q(state=Item.State.FINAL)),
        unplanned=Count("pk", filter=Q(state=Item.State.OPEN, answers_wanted=1, vacancies=1)),
        vacant=Sum("vacancies", default=0),
    )
    counts["unplanned"] -= sum(wanted == vacancies == 1 for _item, wanted, vacancies in begun)
    counts |= {"units": states["total"], "final": states["final"], "disputed": states["disputed"]}
    counts |= {"begun": len(begun), "untouched": states["open"] - len(begun)}
    # How many answers a unit needs is only stored when it is first served.
    further: float = queue.per_unit - 1
    if not further and plan.labellers(codebook).count() > 1:
        further = queue.double_percent / 100
    again = Assignment.objects.filter(counted, done=False, item__vacancies=0).count()
    needed = counts.pop("vacant") + round(counts.pop("unplanned") * further) + again
    flags = Flag.objects.filter(counted, closed_at=None).count()
    return Totals(**counts, open_flags=flags, answers_needed=needed)


@dataclass
class Work:
    """First answers in each round. A change of one is no further unit."""

    answers: int = 0
    imported: int = 0
    seconds: list[float] = field(default_factory=list)

    def add(self, other: "Work") -> None:
        self.answers += other.answers
        self.imported += other.imported
        self.seconds += other.seconds

    @property
    def pace(self) -> float | None:
        return median(self.seconds) if self.seconds else None


class Day(NamedTuple):
    date: date
    work: Work
    people: int


class TimeLeft(NamedTuple):
    """Each is None where there is too little to tell."""

    seconds_each: float | None
    hours: float | None
    per_day: float | None
    finish: date | None


class Diary:
    def __init__(self, codebook: Codebook) -> None:
        self.roster = Roster(codebook.project)
        self.entries: dict[tuple[date, int], Work] = defaultdict(Work)  # by day and user id
        self.units: dict[int, set[int]] = defaultdict(set)  # item ids, by user id
        answers = Answer.objects.filter(SHOWN, of_counted_items(codebook)).order_by("pk")
        fields = ("annotator", "item", "round", "created_at", "seconds", "batch")
        zone, seen = timezone.get_current_timezone(), set()
        for person, item_id, number, given_at, seconds, batch_id in answers.values_list(*fields).iterator():
            if (person, item_id, number) not in seen:
                seen.add((person, item_id, number))
                self.units[person].add(item_id)
                work = self.entries[given_at.astimezone(zone).date(), person]
                work.answers += 1
                work.imported += batch_id is not None
                work.seconds += [seconds] if seconds else []

    def by_person(self) -> dict[int, Work]:
        totals: dict[int, Work] = defaultdict(Work)
        for (_day, person), work in self.entries.items():
            totals[person].add(work)
        return totals

    def days(self) -> list[Day]:
        """Those with any work, newest first."""
        days: dict[date, Day] = {}
        for (when, _person), work in sorted(self.entries.items(), reverse=True):
            day = days.get(when) or Day(when, Work(), 0)
            day.work.add(work)
            days[when] = day._replace(people=day.people + 1)
        return list(days.values())

    def time_left(self, needed: int) -> TimeLeft:
        """An imported coder's answers say nothing of this team's speed."""
        own = [
            (day, work)
            for (day, person), work in self.entries.items()
            if not is_placeholder(self.roster.accounts[person])
        ]
        seconds_each = hours = per_day = finish = None
        if len(times := [seconds for _day, work in own for seconds in work.seconds]) >= ENOUGH_ANSWERS:
            longest = BREAK * median(times)
            seconds_each = fmean(min(seconds, longest) for seconds in times)
            hours = needed * seconds_each / 3600

        today = timezone.localdate()
        recent = [(day, work.answers) for day, work in own if (today - day).days < RECENT_DAYS]
        answers = sum(count for _day, count in recent)
        if answers >= ENOUGH_ANSWERS and len({day for day, _count in recent}) >= ENOUGH_DAYS:
            per_day = answers / min(RECENT_DAYS, (today - min(day for day, _work in own)).days + 1)
            finish = today + timedelta(min(math.ceil(needed / per_day), (date.max - today).days))
        return TimeLeft(seconds_each, hours, per_day, finish)
