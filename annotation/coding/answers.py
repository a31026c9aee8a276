"""What an annotator sends: answers and flags. Each carries a key, so that a retry is harmless."""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Choice, scheme_of
from annotation.coding import finals, queue
from annotation.coding.models import Answer, Assignment, Flag, Lease, Queue, Rank, Reason
from policyhub.core.database import lock, still_writing, update_rows, writing
from policyhub.core.errors import Refusal
from policyhub.core.models import User
from policyhub.core.prepared import deleting, first, prepared


def _theirs(codebook: Codebook, annotator: User, item_id: int) -> Q:
    return Q(item=item_id, item__codebook=codebook, annotator=annotator)


@prepared
def _lease(codebook: Codebook, annotator: User, item_id: int) -> QuerySet[Lease]:
    return Lease.objects.filter(_theirs(codebook, annotator, item_id))


@prepared
def _sent_before(annotator: User, key: UUID) -> QuerySet[Answer, int]:
    return Answer.objects.filter(annotator=annotator, key=key).values_list("item", flat=True)


@prepared
def _assigned(annotator: User, item_id: int) -> QuerySet[Assignment, int]:
    return Assignment.objects.filter(item=item_id, annotator=annotator, done=False).values_list(
        "pk", flat=True
    )


@prepared
def _end_lease(lease_id: int) -> QuerySet[Lease]:
    return deleting(Lease.objects.filter(pk=lease_id))


@prepared
def _drop_ranks(item_id: int) -> QuerySet[Rank]:
    """Each later pick would have to pass over them. A unit that needs more answers goes first anyway."""
    return deleting(Rank.objects.filter(item=item_id))


def served_to(codebook: Codebook, annotator: User, item_id: int) -> Lease | Answer:
    """Their lease on the unit, or else their last answer to it."""
    served = (
        first(_lease(codebook, annotator, item_id))
        or Answer.objects.filter(_theirs(codebook, annotator, item_id)).last()
    )
    if served is None:
        raise Refusal(_("This unit was not served to you."))
    return served


def submit(
    codebook: Codebook,
    annotator: User,
    *,
    item: int,
    labels: Choice,
    revision: int,
    key: UUID,
    seconds: float | None = None,
) -> None:
    """Store an answer to a unit that was served to this annotator, or a change to their earlier one.

    `revision` is the codebook as the annotator saw it.
    """
    scheme = scheme_of(codebook)
    with still_writing():  # every refusal comes before the first write
        lock(Queue, [codebook.pk])
        if earlier := first(_sent_before(annotator, key)):
            return _check_same(earlier, item)
        labels = scheme.checked(labels, revision)
        served = served_to(codebook, annotator, item)
        if isinstance(served, Lease):
            for tree in queue.needed_dimensions(scheme, served) if revision == scheme.revision else ():
                if tree.key not in labels:
                    raise Refusal(_("“%s” is not answered yet.") % tree.dimension.name)
            _end_lease(served.pk)
            if served.reason == Reason.RANKING:
                _drop_ranks(item)
            update_rows(Assignment, {pk: {"done": True} for pk in _assigned(annotator, item)})
        elif (served.labels, served.revision) == (labels, revision):  # as from a second tab
            return
        Answer.objects.create(
            item_id=item,
            annotator=annotator,
            labels=labels,
            revision=revision,
            key=key,
            round=served.round,
            seconds=seconds,
            reason=served.reason,
            suggested=served.suggested,
        )
        finals.announce(codebook, finals.settle(scheme, [item]))


def flag(codebook: Codebook, annotator: User, *, item: int, comment: str, key: UUID) -> None:
    """Put a unit before the reviewers. It can still be answered or skipped."""
    with writing():
        served_to(codebook, annotator, item)
        fields = {"item_id": item, "comment": comment}
        _check_same(Flag.objects.get_or_create(author=annotator, key=key, defaults=fields)[0].item_id, item)


def _check_same(stored_item: int, item: int) -> None:
    if stored_item != item:
        raise Refusal(_("This key was used for another unit. Make a new one for each."))
