"""The answers that agreement rests on: each person's first, given without sight of any other."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, cached_property
from typing import Any, NamedTuple

from django.db.models import Case, Exists, OuterRef, Q, TextField, When
from django.db.models.functions import Cast

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Meaning, Tree
from annotation.coding.finals import SHOWN
from annotation.coding.models import ORDINARY_ROUND, TESTS, Answer, Decision, Reason, Round, of_counted_items

DEPENDENT = {*TESTS, Reason.SEEN}


class First(NamedTuple):
    item: int
    person: int
    labels: tuple[int, ...]  # in today's ids
    unjudged: frozenset[int]
    round: int = ORDINARY_ROUND
    given_at: datetime | None = None  # an import does not say
    suggested: bool = False  # a suggestion was in view
    picked: bool = False  # the model chose the unit, for this person or another

    @property
    def is_blind(self) -> bool:
        return not (self.suggested or self.picked)


def measured_rounds(codebook: Codebook) -> dict[int, Round | None]:
    """By number. In a repeat, people are compared with nobody else."""
    rounds = codebook.rounds.exclude(kind=Reason.REPEAT).order_by("number")
    return {ORDINARY_ROUND: None, **{each.number: each for each in rounds}}


class History:
    """A codebook's answers, read once for all its dimensions."""

    def __init__(self, codebook: Codebook) -> None:
        self.codebook = codebook

    @cached_property
    def _rows(self) -> list[tuple[Any, ...]]:
        known = Decision.objects.filter(
            Q(reviewer=OuterRef("annotator")) | Q(is_example=True),
            item=OuterRef("item"),
            created_at__lt=OuterRef("created_at"),
        )
        answers = Answer.objects.filter(SHOWN, ~Exists(known), of_counted_items(self.codebook)).annotate(
            choice=Cast("labels", TextField()),  # most repeat, and are parsed once
            given_at=Case(When(batch=None, then="created_at")),
            blind=Q(suggested__isnull=True),
        )
        fields = ("item", "annotator", "reason", "choice", "revision", "round", "given_at", "blind")
        return list(answers.order_by("pk").values_list(*fields))

    def firsts(self, tree: Tree, round_number: int | None = None) -> list[First]:
        """Blind or not. A round stands for its units, with all their first answers."""

        @cache
        def read(choice: str, revision: int, imported: bool) -> Meaning | None:
            labels = json.loads(choice).get(tree.key)
            return None if labels is None else tree.read(labels, revision, imported)

        found: dict[tuple[int, int], First] = {}
        closed = set()
        picked = {item for item, _person, reason, *_rest in self._rows if reason == Reason.RANKING}
        for item, person, reason, choice, revision, number, given_at, blind in self._rows:
            key = item, person
            if reason in DEPENDENT:
                closed.add(key)
            meaning = read(choice, revision, given_at is None)
            if key in closed or meaning is None or not meaning.stands:
                continue
            if (first := found.get(key)) is None:
                labels, unjudged = meaning.labels, meaning.unjudged
                found[key] = First(
                    item, person, labels, unjudged, number, given_at, not blind, item in picked
                )
            elif first.unjudged - meaning.unjudged and (blind or first.suggested):
                found[key] = _completed(tree, first, meaning)
        return _of_round(list(found.values()), round_number)


def _of_round(firsts: list[First], number: int | None) -> list[First]:
    if number is None:
        return firsts
    if number == ORDINARY_ROUND:
        assigned = {first.item for first in firsts if first.round != number}
        return [first for first in firsts if first.item not in assigned]
    assigned = {first.item for first in firsts if first.round == number}
    return [first for first in firsts if first.item in assigned]


def _completed(tree: Tree, first: First, later: Meaning) -> First:
    """A later answer speaks only for the labels that are new to it, and for those that they refine."""
    added = first.unjudged.intersection(later.labels)
    refined = {whole for pk in added for whole in _wholes(tree, pk)}.difference(later.labels)
    kept = set(first.labels) - refined if tree.dimension.multi_label or not added else set()
    return first._replace(labels=tuple(sorted(kept | added)), unjudged=first.unjudged & later.unjudged)


def _wholes(tree: Tree, label_id: int) -> Iterator[int]:
    """What the label was split from, and the labels above it, nearest first."""
    label = tree.labels[label_id]
    if whole := label.split_from_id or label.parent_id:
        yield whole
        yield from _wholes(tree, whole)


def comparable(tree: Tree, firsts: Sequence[First]) -> list[First]:
    """Each unit's answers, cut down to the labels that all of them judged."""
    uneven = {first.item for first in firsts if first.unjudged}
    answers: list[First] = []
    by_item: dict[int, list[First]] = defaultdict(list)
    for first in firsts:
        (by_item[first.item] if first.item in uneven else answers).append(first)
    for group in by_item.values():
        chosen = {pk for first in group for pk in first.labels}
        masked = {pk for pk in chosen if any(pk in first.unjudged for first in group)}
        coarser = {pk: next((w for w in _wholes(tree, pk) if w in chosen - masked), None) for pk in masked}
        for first in group:
            labels = {seen for pk in first.labels if (seen := coarser.get(pk, pk))}
            # Whoever could choose one label, and chose a new one, has said nothing about the older ones.
            if labels or not first.labels or tree.dimension.multi_label:
                answers.append(first._replace(labels=tuple(sorted(labels))))
    return answers
