"""What counts. A unit or a document that is taken out keeps its answers, and gets them back with it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from annotation.coding.items import follow_units
from annotation.corpus.models import Document, Edit, Unit
from policyhub.core.database import chunks, insert_rows, writing
from policyhub.core.errors import Refusal
from policyhub.core.models import Project, User

_EDITS = {
    Document.State.COUNTED: Edit.Kind.COUNT,
    Document.State.COPY: Edit.Kind.COPY,
    Document.State.SCREENED: Edit.Kind.SCREEN,
}


def recount(project: Project, units: QuerySet[Unit]) -> None:
    """Retire these units or bring them back, as they and their documents now stand."""
    counts = Q(replaced=False, aside="", document__state=Document.State.COUNTED)
    moved = []
    for retired, wrong in (False, units.filter(counts)), (True, units.exclude(counts)):
        unit_ids = list(wrong.filter(retired=not retired).values_list("pk", flat=True))
        for chunk in chunks(unit_ids, 500):
            Unit.objects.filter(pk__in=chunk).update(retired=retired)
        moved += unit_ids
    follow_units(project, sorted(moved))


def screen_out(project: Project, document_ids: Collection[int], author: User | None, reason: str) -> int:
    # A copy stays one, so that no document is in the counts twice.
    documents = project.documents.filter(pk__in=document_ids).exclude(state=Document.State.COPY)
    return _set_state(project, documents.exclude(reason=reason), author, Document.State.SCREENED, reason)


def count_again(project: Project, document_ids: Collection[int], author: User | None) -> int:
    """Undo screening, or the finding that a document is a copy."""
    documents = project.documents.filter(pk__in=document_ids).exclude(state=Document.State.COUNTED)
    return _set_state(project, documents, author, Document.State.COUNTED, "")


def mark_copies(project: Project, document_ids: Collection[int], author: User | None, number: int) -> int:
    """They, and their own copies, become copies of the document with this number."""
    first = project.documents.visible().exclude(state=Document.State.COPY).filter(number=number).first()
    if first is None or first.pk in document_ids:
        raise Refusal(_("Give the number of another document, which is no copy itself."))
    documents = project.documents.filter(Q(pk__in=document_ids) | Q(copy_of__in=document_ids))
    return _set_state(project, documents, author, Document.State.COPY, "", first)


def _set_state(
    project: Project,
    documents: QuerySet[Document],
    author: User | None,
    state: Document.State,
    reason: str,
    copy_of: Document | None = None,
) -> int:
    with writing():
        document_ids = list(documents.values_list("pk", flat=True))
        Document.objects.filter(pk__in=document_ids).update(state=state, reason=reason, copy_of=copy_of)
        recount(project, Unit.objects.filter(document__in=document_ids))
        kind = _EDITS[state]
        rows = [{"document_id": pk} for pk in document_ids]
        return len(insert_rows(Edit, rows, author=author, kind=kind, details={"reason": reason}))


@dataclass(frozen=True)
class Tally:
    """The figures of a study's flow chart."""

    by_state: Counter[str]
    reasons: list[tuple[str, int]]  # the commonest first

    @property
    def total(self) -> int:
        return self.by_state.total()


def tally(documents: QuerySet[Document]) -> Tally:
    by_state: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for state, reason, count in documents.order_by().values_list("state", "reason").annotate(Count("pk")):
        by_state[state] += count
        if state == Document.State.SCREENED:
            reasons[reason] += count
    return Tally(by_state, reasons.most_common())
