"""Keeping the stored final answers in step with answers and decisions."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Q
from django.dispatch import Signal

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Scheme
from annotation.coding.consensus import Final, Given, Outcome, derive
from annotation.coding.models import Answer, Decision, FinalAnswer, Item, Queue
from annotation.corpus.models import VISIBLE, Import
from policyhub.core.database import insert_rows

# Sent after the commit, with `codebook` and `units_added`. `Queue.changes` has the running total.
labelling_changed = Signal()

SHOWN = Q(batch=None) | Q(batch__state__in=VISIBLE)


def settle(scheme: Scheme, item_ids: Sequence[int], including: Import | None = None) -> int:
    """Derive these items' final answers again, inside a transaction. Returns how many changed.

    `including` counts the rows of an import that is still hidden.
    """
    items = Item.objects.select_for_update(of=["self"]).filter(pk__in=item_ids)
    rows = list(items.values_list("pk", "answers_wanted", "state", "vacancies", "unit__retired"))
    counted = Q(item__in=item_ids) & (SHOWN | Q(batch=including) if including else SHOWN)
    answers, decisions = _answers(counted), _decisions(counted)
    stored = stored_finals(item_ids)

    moves, changed = defaultdict(list), {}
    for pk, wanted, state, vacancies, retired in rows:
        if retired:
            outcome = Outcome(Item.State.RETIRED, 0, {})
        else:
            outcome = derive(scheme, wanted, answers[pk], decisions[pk])
        if (outcome.state, outcome.vacancies) != (state, vacancies):
            moves[outcome.state, outcome.vacancies].append(pk)
        if outcome.finals != stored[pk]:
            changed[pk] = outcome.finals

    for (state, vacancies), pks in moves.items():
        Item.objects.filter(pk__in=pks).update(state=state, vacancies=vacancies)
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


def announce(codebook: Codebook, changes: int, units_added: bool = False) -> None:
    if changes:
        Queue.objects.filter(pk=codebook.pk).update(changes=F("changes") + changes)
    if changes or units_added:
        # Robust: whatever befalls a listener, the answer is saved and is acknowledged.
        transaction.on_commit(
            lambda: labelling_changed.send(Codebook, codebook=codebook, units_added=units_added), robust=True
        )


def stored_finals(item_ids: Sequence[int]) -> dict[int, dict[int, Final]]:
    """By item id, then dimension id."""
    finals: dict[int, dict[int, Final]] = defaultdict(dict)
    rows = FinalAnswer.objects.filter(item__in=item_ids).values_list("item", "dimension", *Final._fields)
    for item_id, dimension_id, *values in rows:
        finals[item_id][dimension_id] = Final(*values)
    return finals


def _answers(counted: Q) -> dict[int, list[Given]]:
    given = defaultdict(list)
    rows = Answer.objects.filter(counted).order_by("pk")
    for item_id, annotator_id, labels, revision, batch_id, suggested in rows.values_list(
        "item", "annotator", "labels", "revision", "batch", "suggested"
    ):
        given[item_id].append(Given(annotator_id, labels, revision, batch_id is not None, suggested is None))
    return given


def _decisions(counted: Q) -> dict[int, list[Given]]:
    given = defaultdict(list)
    rows = Decision.objects.filter(counted).order_by("pk")
    for item_id, reviewer_id, labels, revision in rows.values_list("item", "reviewer", "labels", "revision"):
        given[item_id].append(Given(reviewer_id, labels, revision, reviewer_id is None, blind=True))
    return given
