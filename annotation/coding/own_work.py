"""What an annotator may know of their own work."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.codebooks.models import Codebook
from annotation.coding.items import count_states
from annotation.coding.models import Answer, Assignment, Decision, Item, Lease, Reason
from policyhub.core.models import User


def _answers(codebook: Codebook, user: User) -> QuerySet[Answer]:
    return Answer.objects.filter(annotator=user, key__isnull=False, item__codebook=codebook)


def last_answer(codebook: Codebook, user: User, but: Collection[int]) -> Answer | None:
    """Never one for a unit that they are to answer again: that answer is to be blind."""
    again = {"item": OuterRef("item"), "annotator": user}
    answers = _answers(codebook, user).filter(
        ~Exists(Lease.objects.filter(**again)), ~Exists(Assignment.objects.filter(**again, done=False))
    )
    return answers.exclude(Q(item__in=but) | Q(item__state=Item.State.RETIRED)).last()


def is_overruled(user: User, item_id: int) -> bool:
    """Whether a reviewer has decided the unit since they answered it.

    An older decision is not owned up to: it would give a check unit or a re-labelling away.
    """
    given = list(Answer.objects.filter(item=item_id, annotator=user).order_by("pk"))
    first = next((answer for answer in given if answer.round == given[-1].round), None)
    decisions = Decision.objects.filter(item=item_id, reviewer__isnull=False)
    return first is not None and decisions.filter(created_at__gt=first.created_at).exists()


def assigned(user: User) -> QuerySet[Assignment]:
    """Without re-labellings, as nobody is to know of them."""
    named = (Reason.READING, Reason.CALIBRATION)
    theirs = Assignment.objects.filter(annotator=user, round__kind__in=named)
    return theirs.exclude(item__state=Item.State.RETIRED)


def progress(codebook: Codebook, user: User, midnight: datetime) -> dict[str, Any]:
    answered, to_do = (
        _answers(codebook, user).values("item", "round").distinct(),
        assigned(user).filter(codebook=codebook),
    )
    round_id = to_do.filter(done=False).order_by("place").values_list("round", flat=True).first()
    counts = {"finished": Count("pk", filter=Q(done=True)), "total": Count("pk")}
    states, mine = count_states(codebook), answered.count()
    return {
        "mine": mine,
        "today": mine - answered.filter(created_at__lt=midnight).count(),
        "codebook": {"finished": states[Item.State.FINAL], "total": states["total"]},
        "round": round_id and to_do.filter(round=round_id).aggregate(**counts),
    }
