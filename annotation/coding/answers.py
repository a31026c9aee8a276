"""What an annotator sends: answers and flags. Each carries a key, so that a retry is harmless."""

from uuid import UUID

from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Choice, scheme_of
from annotation.coding import finals, queue
from annotation.coding.models import Answer, Assignment, Flag, Lease, Queue
from policyhub.core.database import lock, writing
from policyhub.core.errors import Refusal
from policyhub.core.models import User


def served_to(codebook: Codebook, annotator: User, item_id: int) -> Lease | Answer:
    """Their lease on the unit, or else their last answer to it."""
    mine = {"item": item_id, "item__codebook": codebook, "annotator": annotator}
    served = Lease.objects.filter(**mine).first() or Answer.objects.filter(**mine).last()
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
    with writing():
        lock(Queue, [codebook.pk])
        if Answer.objects.filter(annotator=annotator, key=key).exists():
            return
        labels = scheme.checked(labels, revision)
        served = served_to(codebook, annotator, item)
        if isinstance(served, Lease):
            for tree in queue.needed_dimensions(scheme, served) if revision == scheme.revision else ():
                if tree.key not in labels:
                    raise Refusal(_("“%s” is not answered yet.") % tree.dimension.name)
            served.delete()
            Assignment.objects.filter(item=item, annotator=annotator, done=False).update(done=True)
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
        Flag.objects.get_or_create(author=annotator, key=key, defaults={"item_id": item, "comment": comment})
