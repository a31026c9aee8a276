"""A manager's changes to the units of a document.

A unit's text never changes. Merging and splitting replace units by new ones, which start unanswered;
the old ones keep their answers as history, and come back with them if the change is undone.
The caller holds the corpus lock, or is `between_jobs`.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, chain, count, pairwise, product
from string import ascii_lowercase
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.coding.finals import SHOWN
from annotation.coding.models import Answer, Decision, Item
from annotation.corpus import metadata
from annotation.corpus.documents import whole_row
from annotation.corpus.models import EXCLUDED, STANDARD_FIELDS, Document, Edit, Unit
from annotation.corpus.pieces import Piece, insert_units, pieces_of, source_from
from annotation.corpus.segmenter import MAX_PASSAGE_LENGTH, cut_to_length
from annotation.corpus.segmenter.spans import without
from annotation.curation.counting import recount
from policyhub.core import audit
from policyhub.core.database import chunks, writing
from policyhub.core.errors import Refusal
from policyhub.core.models import User

_EMPTY_LINE = re.compile(r"\n\s*\n")


class HasAnswers(Exception):
    """The change would turn more answers into history than its author has agreed to."""

    def __init__(self, answers: int) -> None:
        self.answers = answers


class Restructuring:
    """`answers_agreed` is how many answers and decisions a change may turn into history."""

    def __init__(self, document: Document, author: User | None, answers_agreed: int = 0) -> None:
        self.document = document
        self.author = author
        self.answers_agreed = answers_agreed

    def merge(self, unit_ids: Collection[int]) -> Edit:
        """They keep the first one's headings. Headings and set-aside text between them become text."""
        with writing():
            chosen, whole = self._chosen(unit_ids), self._whole()
            if len(chosen) < 2:
                raise Refusal(_("Tick at least two units to merge."))
            start, end = chosen[0].start, max(unit.start + len(unit.text) for unit in chosen)
            if end > len(whole.text):
                raise Refusal(_("Text that stood outside the document, such as a menu, cannot be merged."))
            spanned = list(self._passages().filter(start__range=(start, chosen[-1].start)))
            if any(not unit.aside and unit not in chosen for unit in spanned):
                raise Refusal(_("Only units that follow one another can be merged."))
            piece = Piece(_place(chosen[0]), start, whole.text[start:end], chosen[0].headings or ())
            return self._replace(Edit.Kind.MERGE, spanned, [piece], _shared_fields(chosen))

    def split(self, unit_id: int, divided_text: str) -> Edit:
        """`divided_text` is the unit's text with an empty line at each cut."""
        with writing():
            (unit,) = self._chosen([unit_id])
            return self._cut(unit, _spans_of(divided_text, unit.text))

    def split_again(self, method: str) -> Edit | None:
        """Units that come out the same stay, with their answers, and so do excluded ones. None if all do."""
        with writing():
            whole = self._whole()
            if self.document.sketch is None and not whole.is_passage:
                raise Refusal(
                    _("This document was put together from the rows of a table, which are its units.")
                )
            source = source_from(whole.text, self.document.marks or [], self.document.title)
            above = tuple(whole.headings or ())
            new = {(p.start, p.text, (*above, *p.headings)): p for p in pieces_of(source, method)}
            old = self._passages().filter(start__lt=len(whole.text))
            others = [unit for unit in old if not new.pop(_identity(unit), None)]
            holes = [(unit.start, unit.start + len(unit.text)) for unit in others if unit.aside == EXCLUDED]
            pieces = [
                piece._replace(start=start, text=whole.text[start:end], headings=headings)
                for (*_span, headings), piece in new.items()
                for start, end in without(whole.text, piece.start, piece.start + len(piece.text), holes)
            ]
            same = set(map(_identity, pieces)).intersection(map(_identity, others))
            gone = [unit for unit in others if unit.aside != EXCLUDED and _identity(unit) not in same]
            pieces = [piece for piece in pieces if _identity(piece) not in same]
            return self._replace(Edit.Kind.SPLIT_AGAIN, gone, pieces) if gone and pieces else None

    def undo(self, edit: Edit) -> Edit:
        with writing():
            if not can_undo(
                edit, set(self.document.units.filter(replaced=False).values_list("pk", flat=True))
            ):
                raise Refusal(_("These units have changed again since. Undo the later change first."))
            return self._swap(Edit.Kind.UNDO, edit.details["made"], edit.details["replaced"])

    def exclude(self, unit_ids: Collection[int]) -> None:
        with writing():
            if not (units := [unit for unit in self._chosen(unit_ids) if not unit.aside]):
                raise Refusal(_("Tick the units to exclude."))
            self._set_aside(Edit.Kind.EXCLUDE, units, EXCLUDED)

    def restore(self, unit_id: int) -> Edit:
        """Make a unit of text that was excluded or set aside; of the latter, several if it is long."""
        with writing():
            (unit,) = self._chosen([unit_id])
            spans = list(cut_to_length(unit.text, 0, len(unit.text), MAX_PASSAGE_LENGTH))
            if unit.aside not in ("", EXCLUDED) and len(spans) > 1:
                return self._cut(unit, spans, Edit.Kind.RESTORE)
            return self._set_aside(Edit.Kind.RESTORE, [unit], "")

    def _passages(self) -> QuerySet[Unit]:
        return self.document.units.standing().filter(is_passage=True).order_by("start", "pk")

    def _whole(self) -> Unit:
        return self.document.units.standing().get(is_whole=True)

    def _chosen(self, unit_ids: Collection[int]) -> list[Unit]:
        units = list(self._passages().filter(pk__in=unit_ids))
        if len(units) != len(set(unit_ids)):
            raise Refusal(_("The document has changed since this page was opened. Look at it again."))
        return units

    def _set_aside(self, kind: Edit.Kind, units: list[Unit], aside: str) -> Edit:
        rows = Unit.objects.filter(pk__in=[unit.pk for unit in units])
        rows.update(aside=aside)
        recount(self.document.project, rows)
        return self._record(kind, {"numbers": _numbers(units)})

    def _record(self, kind: Edit.Kind, details: dict[str, Any]) -> Edit:
        about = kind.label, ", ".join(details["numbers"]) or self.document.number
        audit.record(self.document.project, self.author, audit.Action.DOCUMENTS, *about)
        return self.document.edits.create(author=self.author, kind=kind, details=details)

    def _cut(self, unit: Unit, spans: list[tuple[int, int]], kind: Edit.Kind = Edit.Kind.SPLIT) -> Edit:
        pieces = [
            Piece(
                f"{_place(unit)}-{n}".lstrip("-"),
                unit.start + start,
                unit.text[start:end],
                unit.headings or (),
            )
            for n, (start, end) in enumerate(spans, 1)
        ]
        return self._replace(kind, [unit], pieces, unit.fields)

    def _replace(self, kind: Edit.Kind, old: list[Unit], pieces: list[Piece], fields: Any = None) -> Edit:
        document, first = self.document, old[0]
        key = self._whole().key.removesuffix("#whole")
        taken = set(map(_place, document.units.only("number")))
        # A unit that was there before comes back as itself, with its number and its answers.
        earlier = document.units.filter(replaced=True, is_whole=False).exclude(aside=EXCLUDED)
        known = {_identity(unit): unit.pk for unit in earlier}
        revived = [known[_identity(piece)] for piece in pieces if _identity(piece) in known]
        pieces = [piece for piece in pieces if _identity(piece) not in known]
        rows = [piece._replace(place=_free(piece.place, taken)).row(key, document.number) for piece in pieces]
        rows = [row | {"fields": fields} for row in rows]
        if first.is_whole:  # a document of one passage, which from now on has both kinds of unit
            rows.append(whole_row(first.key, document.number, first.text) | {"headings": first.headings})
        place = {"project_id": document.project_id, "batch_id": first.batch_id, "position": first.position}
        made = insert_units(rows, document_id=document.pk, retired=True, replaced=True, **place)
        return self._swap(kind, [unit.pk for unit in old], revived + made)

    def _pass_on_whole(self, replaced: list[int], made: list[int]) -> None:
        """The whole document is the same text as before, so the labels of it as a whole stay."""
        wholes = set(self.document.units.filter(is_whole=True).values_list("pk", flat=True))
        for old, new in product(wholes.intersection(replaced), wholes.intersection(made)):
            Item.objects.filter(unit=old, codebook__scope=Codebook.Scope.DOCUMENTS).update(unit=new)

    def _swap(self, kind: Edit.Kind, replaced: list[int], made: list[int]) -> Edit:
        self._pass_on_whole(replaced, made)
        answers, numbers = 0, []
        for unit_ids in chunks(replaced, 500):
            units = Unit.objects.filter(pk__in=unit_ids)
            answers += sum(
                given.objects.filter(SHOWN, item__unit__in=units).count() for given in (Answer, Decision)
            )
            numbers += _numbers(units.filter(is_passage=True).order_by("start"))
            units.update(replaced=True)
        if answers > self.answers_agreed:
            raise HasAnswers(answers)
        for unit_ids in chunks(made, 500):
            Unit.objects.filter(pk__in=unit_ids).update(replaced=False)
        recount(self.document.project, self.document.units.all())
        details = {"replaced": replaced, "made": made, "answers": answers, "numbers": numbers}
        return self._record(kind, details)


def can_undo(edit: Edit, standing_ids: set[int]) -> bool:
    made, replaced = edit.details.get("made"), edit.details.get("replaced", [])
    return bool(made) and standing_ids.issuperset(made) and standing_ids.isdisjoint(replaced)


def without_empty_lines(text: str) -> str:
    """A unit's text as it is offered for cutting, where only the cuts are empty lines."""
    return _EMPTY_LINE.sub("\n", text)


def _spans_of(divided_text: str, text: str) -> list[tuple[int, int]]:
    parts = [squeezed for part in _EMPTY_LINE.split(divided_text) if (squeezed := "".join(part.split()))]
    if "".join(parts) != "".join(text.split()):
        raise Refusal(_("The words have changed. Only add empty lines, and leave the text as it is."))
    if len(parts) < 2:
        raise Refusal(_("Put an empty line where the unit is to be cut."))
    offsets = [offset for offset, character in enumerate(text) if not character.isspace()]
    return [
        (offsets[first], offsets[last - 1] + 1) for first, last in pairwise([0, *accumulate(map(len, parts))])
    ]


def _shared_fields(units: Sequence[Unit]) -> dict[str, str] | None:
    """Rows of a table may have metadata of their own. The merged unit has what they agree on."""
    each = [metadata.of_unit(unit) for unit in units]
    differing = {name for fields in each for name in fields if len({own.get(name) for own in each}) > 1}
    if names := sorted(differing.intersection(STANDARD_FIELDS)):
        raise Refusal(_("These units differ in “%s”, so they cannot be merged.") % names[0])
    return (units[0].fields or {}) | dict.fromkeys(differing, "") or None


def _identity(unit: Unit | Piece) -> tuple[int, str, tuple[str, ...]]:
    return unit.start, unit.text, tuple(unit.headings or ())


def _place(unit: Unit) -> str:
    return unit.number.partition("-")[2]


def _numbers(units: Iterable[Unit]) -> list[str]:
    return [unit.number for unit in units]


def _free(place: str, taken: set[str]) -> str:
    """A number may have been cited, so it never passes to another text: after 3-2 come 3-2a and 3-2b."""
    letters = chain.from_iterable(product(ascii_lowercase, repeat=length) for length in count())
    stem = place.rstrip(ascii_lowercase)
    free = next(candidate for each in letters if (candidate := stem + "".join(each)) not in taken)
    taken.add(free)
    return free
