from uuid import UUID

from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Choice, cached_scheme, scheme_of
from annotation.coding import finals, queue
from annotation.coding.models import Answer, Item, Lease
from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.models import User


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

    `revision` is the codebook as the annotator saw it. A second submit with the same key does nothing.
    """
    if not 1 <= revision <= codebook.revision:
        raise Refusal(_("The codebook has no such revision. Reload the page."))
    seen = cached_scheme(codebook.pk, revision)
    labels = seen.checked(labels)
    with writing():
        if Answer.objects.filter(annotator=annotator, key=key).exists():
            return
        round_ = Item.objects.filter(pk=item, codebook=codebook).values_list("round", flat=True).first()
        mine = {"item": item, "annotator": annotator}
        served = Lease.objects.filter(**mine).first() or Answer.objects.filter(**mine).last()
        if round_ is None or served is None:
            raise Refusal(_("This unit was not served to you."))
        if isinstance(served, Lease):
            for tree in queue.open_dimensions(seen, item):
                if tree.key not in labels:
                    raise Refusal(_("“%s” is not answered yet.") % tree.dimension.name)
            served.delete()
        Answer.objects.create(
            item_id=item,
            annotator=annotator,
            labels=labels,
            revision=revision,
            key=key,
            round=round_,
            seconds=seconds,
            reason=served.reason,
            suggested=served.suggested,
        )
        finals.announce(codebook, finals.settle(scheme_of(codebook), [item]))
