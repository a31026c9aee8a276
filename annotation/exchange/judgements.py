"""Writing a table's labels as decisions or, where a row names a coder, as answers."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Choice, Scheme, Tree
from annotation.coding import plan
from annotation.coding.finals import stored_finals
from annotation.coding.models import (
    ORDINARY_ROUND,
    TESTS,
    Answer,
    Assignment,
    Decision,
    FinalAnswer,
    Lease,
    Reason,
    Round,
)
from annotation.corpus.models import Import
from annotation.exchange.reading import Row
from policyhub.core.database import chunks, insert_rows, writing

_REASONS = set(Reason.values)


class Answered(NamedTuple):
    item_id: int
    annotator_id: int
    choice: Choice
    row: Row


class Served(NamedTuple):
    round: int = ORDINARY_ROUND
    reason: str = Reason.IMPORT
    suggested: Any = None


class Earlier(NamedTuple):
    pk: float
    labels: Choice
    imported: bool
    served: Served


def _same(tree: Tree, stored: list[int] | None, labels: list[int]) -> bool:
    """Under today's codebook. Labels that are all retired are not "none applies"."""
    return stored is not None and bool(stored) == bool(labels) and tree.today(stored) == tree.today(labels)


def write_decisions(batch: Import, scheme: Scheme, given: Sequence[tuple[int, Choice]]) -> Counter[str]:
    """`given` holds item ids with their labels. Counts `decisions` written and `overruled` ones."""
    finals = stored_finals([item_id for item_id, _choice in given])
    last_imported: dict[int, Choice] = defaultdict(dict)
    earlier = Decision.objects.filter(item__in=[item_id for item_id, _choice in given], reviewer=None)
    for item_id, choice in earlier.order_by("pk").values_list("item", "labels"):
        last_imported[item_id] |= choice
    answers = Answer.objects.filter(
        item__in=[item_id for item_id, _choice in given], annotator__is_active=True
    )
    by_members = set(answers.values_list("item", flat=True))
    rows, overruled = [], 0
    trees = {tree.key: tree for tree in scheme.trees}
    for item_id, choice in given:
        news = {}
        for key, labels in choice.items():
            final = finals[item_id].get(int(key))
            # Neither the same file nor an export of the team's own answers says anything new. As a
            # decision it would undo later work, and turn "not judged for a newer label" into "no".
            is_final = final is not None and _same(trees[key], final.labels, labels)
            echoes_the_team = final and is_final and (not final.imported or item_id in by_members)
            if final and final.source == FinalAnswer.Source.REVIEWER:
                overruled += not is_final
            elif not echoes_the_team and not _same(trees[key], last_imported[item_id].get(key), labels):
                news[key] = labels
        if news:
            last_imported[item_id] |= news  # an export of answers tells of it in each coder's row
            rows.append({"item_id": item_id, "labels": news})
    insert_rows(Decision, rows, batch_id=batch.pk, revision=scheme.revision)
    return Counter(decisions=len(rows), overruled=overruled)


class AnswerWriter:
    """Writes those of some rows that say something new. Nothing on view changes until `hand_in`."""

    def __init__(self, batch: Import, scheme: Scheme, given: Sequence[Answered]) -> None:
        self._batch, self._scheme, self._given = batch, scheme, given
        self._trees = {tree.key: tree for tree in scheme.trees}
        self.counts: Counter[str] = Counter()
        self._untimed = _timing({})
        theirs = Q(item__in={each.item_id for each in given}, annotator__in={e.annotator_id for e in given})
        # By item, annotator, and whether they are repeats, which never replace an answer.
        self._earlier: dict[tuple[int, int, bool], list[Earlier]] = defaultdict(list)
        answers = Answer.objects.filter(theirs).order_by("pk")
        for item_id, annotator_id, pk, labels, batch_id, *served in answers.values_list(
            "item", "annotator", "pk", "labels", "batch", *Served._fields
        ):
            earlier = Earlier(pk, labels, batch_id is not None, Served(*served))
            self._earlier[item_id, annotator_id, earlier.served.reason == Reason.REPEAT].append(earlier)
        leases = Lease.objects.filter(theirs).values_list("item", "annotator", *Served._fields)
        self._leases = {row[:2]: Served(*row[2:]) for row in leases}
        to_do = Assignment.objects.filter(theirs, done=False).order_by("-place")
        self._assigned = {row[:2]: row[2] for row in to_do.values_list("item", "annotator", "round__number")}
        self._kinds = dict(Round.objects.filter(codebook=scheme.codebook_id).values_list("number", "kind"))

    def write(self) -> Counter[str]:
        """Counts the `answers` written, and those `overtaken` by a later one."""
        rows = [row for each in self._given if (row := self._news(each))]
        insert_rows(Answer, rows, batch_id=self._batch.pk)
        return self.counts + Counter(answers=len(rows))

    def _news(self, given: Answered) -> dict[str, Any] | None:
        stamp = given.row.stamp
        about = {} if stamp else given.row.about or {}
        reason = self._kinds.get(stamp.round) if stamp else about.get("answer_reason")
        earlier = self._earlier[given.item_id, given.annotator_id, reason == Reason.REPEAT]
        since = [each for each in earlier if stamp and each.pk > stamp.last_answer_id]
        if not earlier or (stamp and not stamp.digest and not since):
            served = self._asked(given, reason, is_first=not earlier)
        elif given.row.is_first or self._repeats(given.choice, earlier):
            return None
        elif any(not each.imported or self._repeats(given.choice, [each]) for each in since) or (
            not stamp and self._repeats(given.choice, [each for each in earlier if each.imported])
        ):
            self.counts["overtaken"] += 1
            return None
        else:
            served = earlier[-1].served
        if served.suggested is None and about.get("answer_suggested") == "yes":
            served = served._replace(suggested={})  # a table does not say which
        earlier.append(Earlier(math.inf, given.choice, True, served))
        return {
            "item_id": given.item_id,
            "annotator_id": given.annotator_id,
            "labels": given.choice,
            "revision": stamp.revision if stamp else self._scheme.revision,
            **served._asdict(),
            **(_timing(about) if about else self._untimed),
        }

    def _asked(self, given: Answered, reason: str | None, is_first: bool) -> Served:
        """Why the unit was put to them, for an answer that is no change."""
        stamp, pair = given.row.stamp, given[:2]
        lease = self._leases.get(pair, Served())
        if lease.reason == Reason.SEEN:
            return lease
        if reason in (*TESTS, Reason.SEEN):
            return Served(stamp.round if stamp else ORDINARY_ROUND, reason, lease.suggested)
        number = stamp.round if stamp else ORDINARY_ROUND
        number = self._assigned.get(pair, number) if is_first else number
        if number in self._kinds:
            return Served(number, self._kinds[number], lease.suggested)
        if pair in self._leases and lease.round == ORDINARY_ROUND:
            return lease
        return Served(reason=reason if reason in _REASONS else Reason.IMPORT, suggested=lease.suggested)

    def _repeats(self, choice: Choice, earlier: Sequence[Earlier]) -> bool:
        said = {key: labels for each in earlier for key, labels in each.labels.items()}
        return all(_same(self._trees[key], said.get(key), labels) for key, labels in choice.items())


def _timing(about: Mapping[str, str]) -> dict[str, Any]:
    """As an export gave it. It only describes the answer, so what a spreadsheet has garbled is let go."""
    given_at, seconds = timezone.now(), None
    with suppress(KeyError, ValueError, OverflowError):
        given_at = min(given_at, datetime.fromisoformat(about["answer_time"]).astimezone(UTC))
    with suppress(KeyError, ValueError):
        seconds = taken if 0 <= (taken := float(about["answer_seconds"])) < math.inf else None
    return {"created_at": connection.ops.adapt_datetimefield_value(given_at), "seconds": seconds}


def hand_in(batch: Import, codebook: Codebook) -> None:
    """Once the import is shown, its answers end the leases and assignments of older units."""
    given = Answer.objects.filter(batch=batch, item__codebook=codebook).exclude(item__unit__batch=batch)
    same = Answer.objects.filter(batch=batch, item=OuterRef("item"), annotator=OuterRef("annotator"))
    fulfilled = Q(Exists(same.filter(round=OuterRef("round__number"))))
    fulfilled |= Q(Exists(same.exclude(reason__in=TESTS)), awaited=True)
    for item_ids in chunks(sorted(set(given.values_list("item", flat=True))), 500):
        to_do = Assignment.objects.filter(item__in=item_ids, done=False)
        leases = Lease.objects.filter(item__in=item_ids).exclude(reason=Reason.SEEN)
        with writing():
            to_do.filter(fulfilled).update(done=True)
            leases.filter(Exists(same.filter(round__gte=OuterRef("round")))).delete()
            plan.begin(codebook.pk, item_ids)
