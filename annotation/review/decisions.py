from django.utils.translation import gettext as _

from annotation.codebooks.scheme import Choice, scheme_of
from annotation.coding import finals
from annotation.coding.models import Item
from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.models import User


def decide(item: Item, reviewer: User, labels: Choice, revision: int) -> None:
    """A reviewer's labels become the final answer. `revision` is the codebook as they saw it."""
    scheme = scheme_of(item.codebook)
    with writing():
        if Item.objects.filter(pk=item.pk, state=Item.State.RETIRED).exists():
            raise Refusal(_("This unit no longer counts, so it takes no decision."))
        item.decisions.create(reviewer=reviewer, labels=scheme.checked(labels, revision), revision=revision)
        finals.announce(item.codebook, finals.settle(scheme, [item.pk]))
