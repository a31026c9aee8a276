"""Check units: decided ones that are slipped in among the others, to see how well annotators do."""

from django.db.models import Exists, OuterRef, QuerySet

from annotation.codebooks.models import Codebook
from annotation.coding.models import Answer, Decision, FinalAnswer, Item, Lease
from policyhub.core.models import User
from policyhub.core.prepared import prepared

_OF_ITEM = {"item": OuterRef("pk")}


def candidates(codebook: Codebook) -> QuerySet[Item]:
    """Those whose answer is known in every dimension, and is not an example in the codebook."""
    decided = (FinalAnswer.Source.IMPORT, FinalAnswer.Source.REVIEWER)
    return Item.objects.filter(
        ~Exists(FinalAnswer.objects.filter(**_OF_ITEM).exclude(source__in=decided)),
        ~Exists(Decision.objects.filter(**_OF_ITEM, is_example=True)),
        codebook=codebook,
        draw__ready=True,
        state=Item.State.FINAL,
        vacancies=0,
    )


@prepared
def unseen_by(codebook: Codebook, annotator: User) -> QuerySet[Item, int]:
    return (
        candidates(codebook)
        .filter(
            ~Exists(Answer.objects.filter(**_OF_ITEM, annotator=annotator)),
            ~Exists(Lease.objects.filter(**_OF_ITEM, annotator=annotator)),
            ~Exists(Decision.objects.filter(**_OF_ITEM, reviewer=annotator)),
            is_check=True,
            reserved=0,
        )
        .values_list("pk", flat=True)
    )
