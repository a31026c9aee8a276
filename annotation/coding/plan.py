"""How many answers a unit needs. That is set when it is first served, so a setting rewrites few rows."""

import random
from collections.abc import Collection
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from annotation.codebooks.models import Codebook
from annotation.coding.models import Answer, Item, Queue
from policyhub.core.models import Membership, Role, User

ACTIVE_FOR = timedelta(days=7)


def people(codebook: Codebook) -> QuerySet[User]:
    """Everyone who may label."""
    members = Membership.objects.filter(project=codebook.project_id).values("user")
    return User.objects.filter(Q(pk__in=members) | Q(is_superuser=True), is_active=True).order_by("username")


def labellers(codebook: Codebook) -> QuerySet[User]:
    """The annotators, and those with other roles who have lately labelled too."""
    annotators = Membership.objects.filter(project=codebook.project_id, role=Role.ANNOTATOR).values("user")
    lately = Answer.objects.filter(
        annotator=OuterRef("pk"), item__codebook=codebook, created_at__gt=timezone.now() - ACTIVE_FOR
    )
    return people(codebook).filter(Q(pk__in=annotators) | Exists(lately))


def is_double_due(queue: Queue, annotator: User) -> bool:
    """Whether the next untouched unit is to be labelled twice.

    The chance rises with each unit that is not, so the part is met closely, yet nobody can tell which it is.
    """
    if queue.per_unit > 1 or not queue.double_percent:
        return False
    if random.random() >= queue.double_credit + queue.double_percent / 100:
        return False
    if labellers(queue.codebook).exclude(pk=annotator.pk).exists():
        return True
    queue.double_credit -= 1  # nothing is owed for the time spent alone
    return False


def set_out(queue: Queue, item_id: int, double: bool) -> None:
    """For an untouched unit that is being served. The caller saves the queue."""
    if queue.per_unit == 1:
        queue.double_credit = min(1, queue.double_credit + queue.double_percent / 100 - double)
    _want(Item.objects.filter(pk=item_id), 2 if double else queue.per_unit)


def begin(codebook_id: int, item_ids: Collection[int]) -> None:
    """For units that are about to get imported answers, and so may never be served."""
    per_unit = Queue.objects.get(pk=codebook_id).per_unit
    _want(Item.objects.filter(pk__in=item_ids, state=Item.State.OPEN, asked_from=0), per_unit)


def _want(items: QuerySet[Item], answers: int) -> None:
    if answers > 1:
        items.update(answers_wanted=answers, vacancies=Greatest("vacancies", Value(answers)))
