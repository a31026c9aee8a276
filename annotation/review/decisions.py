"""What a reviewer does to a unit: decide it, or only reply to its flags."""

from datetime import datetime

from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from annotation.codebooks import editing
from annotation.codebooks.models import Label
from annotation.codebooks.scheme import Choice, scheme_of
from annotation.coding import finals
from annotation.coding.models import Item, Queue
from annotation.review.labels import names_of
from policyhub.core import audit
from policyhub.core.database import lock, writing
from policyhub.core.errors import Refusal
from policyhub.core.models import User

QUOTED_LENGTH = 200


def decide(
    item: Item,
    reviewer: User,
    labels: Choice,
    revision: int,
    *,
    note: str = "",
    example_for: int | None = None,
    seen_at: datetime | None = None,
) -> None:
    """A reviewer's labels become the final answer, and close the unit's flags.

    `revision` is the codebook as they saw it, and `seen_at` when they opened the unit. With `example_for`,
    the text and the note become an example of that label.
    """
    scheme = scheme_of(item.codebook)
    labels = scheme.checked(labels, revision)
    if not all(
        tree.read(labels[tree.key], revision, False).stands for tree in scheme.trees if tree.key in labels
    ):
        raise Refusal(_("The codebook has changed, and these labels no longer fit it. Choose again."))
    with writing():
        lock(Queue, [item.codebook_id])
        if Item.objects.filter(pk=item.pk, state=Item.State.RETIRED).exists():
            raise Refusal(_("This unit no longer counts, so it takes no decision."))
        if (
            seen_at
            and item.decisions.filter(reviewer=reviewer, labels=labels, created_at__gt=seen_at).exists()
        ):
            return  # the form was sent twice
        reply(item, reviewer, note, seen_at)
        item.decisions.create(
            reviewer=reviewer, labels=labels, revision=revision, note=note, is_example=bool(example_for)
        )
        finals.announce(item.codebook, finals.settle(scheme, [item.pk]))
        about = item.unit.number, "; ".join(names_of(scheme, labels))
        audit.record(item.codebook.project, reviewer, audit.Action.DECISION, *about)
        if example_for:
            label = next(
                (tree.labels[example_for] for tree in scheme.trees if example_for in tree.labels), None
            )
            if label is None:
                raise Refusal(_("Choose the label that this is an example for."))
            text = Truncator(item.unit.text).chars(QUOTED_LENGTH, truncate="…")
            editing.add_example(
                Label.objects.get(pk=label.pk), reviewer, f"{text} — {note}" if note else text
            )


def reply(item: Item, reviewer: User, note: str, seen_at: datetime | None = None) -> None:
    """Close the open flags. Their authors see the note."""
    with writing():
        history = item.answers, item.decisions, item.flags
        if seen_at and any(rows.filter(created_at__gt=seen_at).exists() for rows in history):
            raise Refusal(
                _("This unit got an answer, a flag or a decision while you had it open. Look again.")
            )
        item.flags.filter(closed_at=None).update(closed_at=timezone.now(), reviewer=reviewer, reply=note)
