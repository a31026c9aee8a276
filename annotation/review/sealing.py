from annotation.coding import plan
from annotation.coding.models import TESTS, Item, Reason
from policyhub.core.models import User


def is_sealed(item: Item, reviewer: User) -> bool:
    """Whether it has labels, and this reviewer may yet be asked for a blind answer of their own."""
    mine = {"annotator": reviewer}
    if item.state == Item.State.RETIRED or item.leases.filter(**mine, reason=Reason.SEEN).exists():
        return False
    if item.assignments.filter(**mine, done=False).exists():
        return item.answers.exists() or item.decisions.exists()
    answers = item.answers.exclude(reason__in=TESTS)
    may_be_asked = 0 < item.vacancies < item.answers_wanted and not answers.filter(**mine).exists()
    # Someone who only reviews has no blind answer to spoil.
    return may_be_asked and plan.labellers(item.codebook).filter(pk=reviewer.pk).exists()
