"""Which units a new round takes, and who gets each."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.coding import checks, reading, rounds
from annotation.coding.finals import SHOWN, stored_finals
from annotation.coding.models import (
    TESTS,
    Answer,
    Assignment,
    Decision,
    FinalAnswer,
    Item,
    Lease,
    Reason,
    Round,
)
from annotation.coding.rounds import Earlier, Task
from policyhub.core.errors import Refusal
from policyhub.core.models import User

MAX_SIZE = 2000  # units of a round that is drawn by chance
MAX_READING = 300_000  # units times their readers
AFTER_CALIBRATION = MAX_SIZE

_OF_ITEM = {"item": OuterRef("pk")}
_HAS_NO_FINAL = Q(~Exists(FinalAnswer.objects.filter(**_OF_ITEM)), state=Item.State.OPEN)


def assign_reading(
    codebook: Codebook,
    author: User,
    people: Sequence[User],
    documents: set[int] | None,
    readers: int,
    also_labelled: bool,
) -> Round:
    """Share documents out, by their numbers; with none, all that nobody is assigned to yet."""
    wanted = Item.objects.of(codebook) if also_labelled else Item.objects.of(codebook).filter(vacancies__gt=0)
    if documents is None:
        assigned = Assignment.objects.filter(codebook=codebook, round__kind=Reason.READING, done=False)
        wanted = wanted.exclude(
            unit__document__in=assigned.exclude(item__state=Item.State.RETIRED).values("item__unit__document")
        )
    columns = ("unit__document__number", "unit__start", "pk")
    rows = wanted.annotate(awaited=_HAS_NO_FINAL).order_by(*columns).values_list(*columns, "awaited")
    barred = _barred(codebook, people, Q(pk__gte=F("item__asked_from")))
    load = Counter(dict.fromkeys((person.pk for person in people), 0))
    tasks: list[Task] = []
    for number, group in groupby(rows, key=lambda row: row[0]):
        if documents is not None and number not in documents:
            continue
        units = list(group)
        new_to = {person: [unit for unit in units if person not in barred[unit[2]]] for person in load}
        for person in sorted(filter(new_to.get, load), key=load.__getitem__)[:readers]:
            load[person] += len(new_to[person])
            for index, (_number, start, pk, awaited) in enumerate(new_to[person]):
                opens = 0 if index else len(new_to[person])
                tasks.append(Task(pk, person, reading.place_of(number, start), awaited, opens))
        if len(tasks) > MAX_READING:
            raise Refusal(_("A round can have at most %d answers. Assign fewer documents.") % MAX_READING)
    if not tasks:
        raise Refusal(_("These documents have no unit left for these people to label."))
    return rounds.open_round(codebook, author, Reason.READING, tasks)


def calibrate(codebook: Codebook, author: User, people: Sequence[User], size: int) -> Round:
    """The same units for everyone, by chance among those new to them all. Unlabelled ones go first."""
    if len(people) < 2:
        raise Refusal(_("A calibration round needs at least two people."))
    barred = _barred(codebook, people)
    rows = _usable(codebook).annotate(awaited=_HAS_NO_FINAL).order_by("-awaited", "random_key")
    drawn = [(pk, awaited) for pk, awaited in rows.values_list("pk", "awaited") if pk not in barred][:size]
    if not drawn:
        raise Refusal(_("No unit is new to all of these people."))
    tasks = [
        Task(pk, person.pk, place, awaited) for place, (pk, awaited) in enumerate(drawn) for person in people
    ]
    return rounds.open_round(codebook, author, Reason.CALIBRATION, tasks)


def relabel(codebook: Codebook, author: User, people: Sequence[User], size: int) -> Round:
    """Units with a final answer, each for someone who has not seen it."""
    barred, load = _barred(codebook, people), Counter[int]()
    drawn: dict[int, int] = {}
    for pk in _shuffled(_usable(codebook).filter(state=Item.State.FINAL, vacancies=0)):
        if len(drawn) < size and (free := [person.pk for person in people if person.pk not in barred[pk]]):
            drawn[pk] = min(free, key=load.__getitem__)
            load[drawn[pk]] += 1
    if not drawn:
        raise Refusal(_("No labelled unit is new to any of these people."))
    finals = stored_finals(list(drawn))
    tasks = _again(
        (
            pk,
            person,
            {str(key): (each.labels, each.revision, each.imported) for key, each in finals[pk].items()},
        )
        for pk, person in drawn.items()
    )
    return rounds.open_round(codebook, author, Reason.RELABEL, tasks)


def repeat(codebook: Codebook, author: User, people: Sequence[User], size: int) -> Round:
    """Units that these people have labelled, each for the same person again."""
    theirs = Answer.objects.filter(SHOWN, annotator__in=people, item__in=_usable(codebook).filter(reserved=0))
    given: dict[tuple[int, int], Earlier] = defaultdict(dict)
    rows = (
        theirs.exclude(reason__in=TESTS)
        .order_by("pk")
        .values_list("item", "annotator", "labels", "revision", "batch")
    )
    for pk, person, choice, revision, batch_id in rows:
        given[pk, person] |= {key: (labels, revision, batch_id is not None) for key, labels in choice.items()}
    seen = Lease.objects.filter(annotator__in=people, reason=Reason.SEEN).values_list("item", "annotator")
    decided = Decision.objects.filter(reviewer__in=people).values_list("item", "reviewer")
    pairs = list(given.keys() - {*seen, *decided})
    if not pairs:
        raise Refusal(_("These people have no answers to give again."))
    tasks = _again((*pair, given[pair]) for pair in random.sample(pairs, min(size, len(pairs))))
    return rounds.open_round(codebook, author, Reason.REPEAT, tasks)


def _again(drawn: Iterable[tuple[int, int, Earlier]]) -> list[Task]:
    return [
        Task(pk, person, place, earlier=earlier)
        for place, (pk, person, earlier) in enumerate(drawn, AFTER_CALIBRATION)
    ]


def _usable(codebook: Codebook) -> QuerySet[Item]:
    """Neither check units, nor those whose answer stands in the codebook as an example."""
    examples = Decision.objects.filter(**_OF_ITEM, is_example=True)
    return Item.objects.of(codebook).filter(~Exists(examples), is_check=False)


def _shuffled(items: QuerySet[Item]) -> list[int]:
    item_ids = list(items.values_list("pk", flat=True))
    random.shuffle(item_ids)
    return item_ids


def _barred(codebook: Codebook, people: Sequence[User], answers: Q | None = None) -> dict[int, set[int]]:
    """By item id, those who have answered or decided it, have seen its answers, or have it to do."""
    theirs = {"item__codebook": codebook, "annotator__in": people}
    pairs = [
        Answer.objects.filter(answers or Q(), **theirs).values_list("item", "annotator"),
        Lease.objects.filter(**theirs, reason=Reason.SEEN).values_list("item", "annotator"),
        Assignment.objects.filter(**theirs, done=False).values_list("item", "annotator"),
        Decision.objects.filter(item__codebook=codebook, reviewer__in=people).values_list("item", "reviewer"),
    ]
    barred = defaultdict(set)
    for rows in pairs:
        for pk, person in rows:
            barred[pk].add(person)
    return barred


def draw_checks(codebook: Codebook, size: int) -> int:
    """Make check units of decided ones, by chance. Returns how many."""
    drawn = _shuffled(checks.candidates(codebook).filter(is_check=False))[:size]
    if not drawn:
        raise Refusal(
            _("No further unit has a known answer. Decide some units first, or import a table with labels.")
        )
    return Item.objects.filter(pk__in=drawn).update(is_check=True)
