"""Every annotator's answers as a table, with a row for each unit and annotator."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from annotation.codebooks.models import Codebook
from annotation.codebooks.paths import format_cell, format_path
from annotation.codebooks.scheme import Tree
from annotation.coding.finals import SHOWN
from annotation.coding.models import TESTS, Answer, FinalAnswer, Item, Reason, of_counted_items
from annotation.corpus.models import Unit
from annotation.exchange import stamps
from annotation.exchange.coders import Roster
from annotation.exchange.export import UnitColumns, column_suffixes, final_labels
from policyhub.core.downloads import Rows
from policyhub.core.spreadsheets import Cell

_ABOUT = ("time", "seconds", "round", "reason", "suggested", "changed")
_OTHER_LABELS = ("first", "given", "repeat", "settled")
_READ = ("annotator", "labels", "revision", "created_at", "seconds", "round", "reason", "suggested")


def last_answer_id() -> int:
    return int(Answer.objects.aggregate(last=Max("pk", default=0))["last"])


def count_rows(codebook: Codebook, units: QuerySet[Unit]) -> int:
    return (
        _answers(codebook)
        .filter(item__unit__in=units.values("pk"))
        .values("item", "annotator")
        .distinct()
        .count()
    )


def _answers(codebook: Codebook) -> QuerySet[Answer]:
    return Answer.objects.filter(SHOWN, of_counted_items(codebook))


class AnswerTable:
    def __init__(self, codebook: Codebook, dimension: str | None) -> None:
        self._codebook = codebook
        self._suffixes = column_suffixes(codebook, dimension)
        self._last_id = last_answer_id()
        self._roster = Roster(codebook.project)
        self._written = cache(_written)

    def rows(self, units: QuerySet[Unit]) -> Rows:
        answers = _answers(self._codebook).filter(pk__lte=self._last_id)
        columns = UnitColumns(units.filter(Exists(answers.filter(item__unit=OuterRef("pk")))))
        suffixes = self._suffixes.values()
        names = ["coder", *(f"labels{suffix}" for suffix in suffixes), *(f"answer_{name}" for name in _ABOUT)]
        names += [f"{kind}_labels{suffix}" for kind in _OTHER_LABELS for suffix in suffixes]
        yield [*columns.header(names), stamps.COLUMN]

        for page in columns.pages():
            by_unit: dict[int, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
            items = Item.objects.filter(unit__in=list(page), codebook=self._codebook)
            given = Answer.objects.filter(SHOWN, item__in=items, pk__lte=self._last_id).order_by("pk")
            for answer in given.values_list("item__unit", *_READ, named=True):
                by_unit[answer.item__unit][answer.annotator].append(answer)
            ruled = ~Q(source=FinalAnswer.Source.ANSWERS)
            settled = [final_labels(tree, list(page), ruled) for tree in self._suffixes]
            for pk, (before, after) in page.items():
                for own in by_unit[pk].values():
                    cells, stamp = self._cells(own)
                    yield [*before, *cells, *(labels.get(pk, "") for labels in settled), *after, stamp]

    def _cells(self, own: Sequence[Any]) -> tuple[list[Cell], str]:
        """For one person's answers to one unit, oldest first. Tests stand in only if there is no other."""
        told = [answer for answer in own if answer.reason not in TESTS] or own
        repeats = [answer for answer in own if answer.reason == Reason.REPEAT and told is not own]
        first, last = told[0], told[-1]
        labels, firsts, as_given, repeated = [], [], [], []
        for tree in self._suffixes:
            said, again = (self._said(tree, answers) or [("", "")] for answers in (told, repeats))
            labels.append(said[-1][0])
            firsts.append(said[0][0] if said[0][0] != said[-1][0] else "")
            as_given.append(said[-1][1])
            repeated.append(again[-1][0])
        helped = [answer.suggested is not None for answer in told]
        about = [
            _time(first.created_at),
            first.seconds and round(first.seconds, 1),
            first.round,
            first.reason if first is own[0] else Reason.SEEN,  # they had it as a check before
            "yes" if helped[0] else "later" if any(helped) else "no",
            _time(last.created_at) if last is not first else "",
        ]
        digest = stamps.digest({s[1:]: cell for s, cell in zip(self._suffixes.values(), labels, strict=True)})
        book = self._codebook
        stamp = stamps.Stamp(book.pk, book.revision, last.annotator, last.round, self._last_id, digest)
        coder = self._roster.name(self._roster.accounts[last.annotator])
        return [coder, *labels, *about, *firsts, *as_given, *repeated], stamp.written(book.project_id)

    def _said(self, tree: Tree, answers: Sequence[Any]) -> list[tuple[str, str]]:
        return [
            self._written(tree, tuple(a.labels[tree.key]), a.revision)
            for a in answers
            if tree.key in a.labels
        ]


def _written(tree: Tree, label_ids: tuple[int, ...], revision: int) -> tuple[str, str]:
    """The labels under today's codebook, if they still stand; and as they were given, if that differs."""
    meaning = tree.read(label_ids, revision, False)
    if meaning.stands and set(meaning.labels) == set(label_ids):
        return tree.format(label_ids), ""
    as_given = format_cell(format_path(tree.path_of(pk)) for pk in label_ids)
    return tree.format(label_ids) if meaning.stands else "", as_given


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
