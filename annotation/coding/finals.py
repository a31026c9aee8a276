"""Keeping the stored final answers in step with answers and decisions."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.dispatch import Signal

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Scheme
from annotation.coding.consensus import Final, Given, Outcome, Rule, derive
from annotation.coding.models import FIRST, TESTS, Answer, Assignment, Decision, FinalAnswer, Item, Queue
from annotation.corpus.models import VISIBLE, Import
from policyhub.core.database import insert_rows, lock, update_rows
from policyhub.core.prepared import prepared, updating

# Sent after the commit, with `codebook` and `model_outdated`. `Queue.changes` has the running total.
labelling_changed = Signal()

SHOWN = Q(batch=None) | Q(batch__state__in=VISIBLE)


class Standing(NamedTuple):
    """The derived fields of an item."""

    state: str
    vacancies: int
    reserved: int
    asked_from: int
    sending: int | None


class Change(NamedTuple):
    before: Standing
    after: Standing
    finals: dict[int, Final]
    waiting: Collection[int]


def rederive(scheme: Scheme, item_ids: Sequence[int], including: Import | None = None) -> dict[int, Change]:
    """What these items come to under this scheme, by id. It writes nothing, so it serves previews too.

    `including` counts the rows of an import that is still hidden.
    """
    answers, decisions = given_answers(item_ids, including), given_decisions(item_ids, including)
    assigned = defaultdict(list)
    for item_id, awaited in _assignments(item_ids):
        assigned[item_id].append(awaited)
    changes = {}
    for pk, wanted, majority, retired, *values in _standings(item_ids):
        if retired:
            outcome = Outcome(Item.State.RETIRED, 0, {})
        else:
            rule = Rule(wanted, sum(assigned[pk]), bool(majority))
            outcome = derive(scheme, rule, answers[pk], decisions[pk])
        before = Standing(*values)
        sending = FIRST if outcome.urgent else before.sending or None
        after = Standing(outcome.state, outcome.vacancies, len(assigned[pk]), outcome.asked_from, sending)
        changes[pk] = Change(before, after, outcome.finals, outcome.waiting)
    return changes


def settle(scheme: Scheme, item_ids: Sequence[int], including: Import | None = None) -> int:
    """Derive these items again and store it, inside a transaction. Returns how many final answers changed."""
    lock(Queue, [scheme.codebook_id])  # all writers take it first, so none waits for another in a circle
    stored = stored_finals(item_ids)
    moves, changed = {}, {}
    for pk, change in rederive(scheme, item_ids, including).items():
        if change.after != change.before:
            moves[pk] = change.after._asdict()
        if change.finals != stored[pk]:
            changed[pk] = change.finals

    update_rows(Item, moves)
    if replaced := [pk for pk in changed if stored[pk]]:
        FinalAnswer.objects.filter(item__in=replaced).delete()
    insert_rows(
        FinalAnswer,
        [
            {"item_id": pk, "dimension_id": dimension_id, **final._asdict()}
            for pk, finals in changed.items()
            for dimension_id, final in finals.items()
        ],
    )
    return len(changed)


def announce(codebook: Codebook, changes: int, model_outdated: bool = False) -> None:
    if changes:
        _count(codebook, changes)
    if changes or model_outdated:
        # Robust: whatever befalls a listener, the answer is saved and is acknowledged.
        transaction.on_commit(
            lambda: labelling_changed.send(Codebook, codebook=codebook, model_outdated=model_outdated),
            robust=True,
        )


@prepared
def _count(codebook: Codebook, changes: int) -> QuerySet[Queue]:
    return updating(Queue.objects.filter(pk=codebook), changes=F("changes") + changes)


def stored_finals(item_ids: Sequence[int]) -> dict[int, dict[int, Final]]:
    """By item id, then dimension id."""
    finals: dict[int, dict[int, Final]] = defaultdict(dict)
    for item_id, dimension_id, *values in _finals(item_ids):
        finals[item_id][dimension_id] = Final(*values)
    return finals


def given_answers(item_ids: Sequence[int], including: Import | None = None) -> dict[int, list[Given]]:
    """By item id, oldest first: those that bear on final answers."""
    given = defaultdict(list)
    for item_id, pk, annotator_id, labels, revision, batch_id, suggested in _answers(item_ids, including):
        given[item_id].append(
            Given(pk, annotator_id, labels, revision, batch_id is not None, suggested is None)
        )
    return given


def given_decisions(item_ids: Sequence[int], including: Import | None) -> dict[int, list[Given]]:
    given = defaultdict(list)
    for item_id, pk, author_id, labels, revision in _decisions(item_ids, including):
        given[item_id].append(Given(pk, author_id, labels, revision, author_id is None, blind=True))
    return given


def _counted(item_ids: Sequence[int], including: Import | None) -> Q:
    return Q(item__in=item_ids) & (SHOWN if including is None else SHOWN | Q(batch=including))


@prepared
def _answers(item_ids: Sequence[int], including: Import | None) -> QuerySet[Answer, tuple]:
    rows = Answer.objects.filter(_counted(item_ids, including)).exclude(reason__in=TESTS).order_by("pk")
    return rows.values_list("item", "pk", "annotator", "labels", "revision", "batch", "suggested")


@prepared
def _decisions(item_ids: Sequence[int], including: Import | None) -> QuerySet[Decision, tuple]:
    rows = Decision.objects.filter(_counted(item_ids, including)).order_by("pk")
    return rows.values_list("item", "pk", "reviewer", "labels", "revision")


@prepared
def _assignments(item_ids: Sequence[int]) -> QuerySet[Assignment, tuple]:
    return Assignment.objects.filter(item__in=item_ids, done=False).values_list("item", "awaited")


@prepared
def _standings(item_ids: Sequence[int]) -> QuerySet[Item, tuple]:
    more = ("answers_wanted", "codebook__queue__majority", "unit__retired")
    return Item.objects.filter(pk__in=item_ids).values_list("pk", *more, *Standing._fields)


@prepared
def _finals(item_ids: Sequence[int]) -> QuerySet[FinalAnswer, tuple]:
    return FinalAnswer.objects.filter(item__in=item_ids).values_list("item", "dimension", *Final._fields)
