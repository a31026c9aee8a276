"""Conflicts, a unit's history, decisions and agreement."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from annotation.agreement.independent import History, measured_rounds
from annotation.agreement.report import Agreement as Measured
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Scheme, scheme_of
from annotation.coding import finals, models, queue
from annotation.coding.models import Item, Reason
from annotation.review import conflicts, decisions, doubts
from annotation.review.sealing import is_sealed
from policyhub.core.errors import Refusal
from policyhub.core.models import Role
from policyhub.site.api import labels
from policyhub.site.api.frame import Call, InCodebook, Paged, Shape, one_of, operation, page_of
from policyhub.site.api.labelling import item_of
from policyhub.site.api.units import Unit, described

QUEUES: dict[str, Callable[[Codebook], QuerySet[Item]]] = {
    "disputed": conflicts.disputed,
    "flagged": conflicts.flagged,
    "doubted": lambda codebook: Item.objects.filter(pk__in=doubts.waiting(codebook).values("final__item")),
}


class ReviewQuery(InCodebook, Paged):
    kind = serializers.ChoiceField(
        list(QUEUES), default="disputed", help_text="Doubted ones are likely mistakes."
    )


class Judgement(Shape):
    author = serializers.CharField(allow_null=True, help_text="Null for labels imported with no coder.")
    created_at = serializers.DateTimeField()
    revision = serializers.IntegerField()
    given = labels.labels_field("As they were chosen, if since merged or retired.")
    labels = labels.labels_field("Under today's codebook.")


class Answer(Judgement):
    round = serializers.IntegerField()
    reason = serializers.ChoiceField(Reason.values, help_text="Why the unit was served.")
    seconds = serializers.FloatField(allow_null=True)
    had_suggestion = serializers.BooleanField()


class Decision(Judgement):
    note = serializers.CharField(allow_blank=True)


class Flag(Shape):
    author = serializers.CharField(source="author.display_name")
    created_at = serializers.DateTimeField()
    comment = serializers.CharField()
    reply = serializers.CharField(allow_blank=True)
    closed_at = serializers.DateTimeField(allow_null=True)


class UnitHistory(Unit):
    revision = serializers.IntegerField(help_text="The codebook's. Send it with a decision.")
    seen_at = serializers.DateTimeField(help_text="Likewise.")
    is_sealed = serializers.BooleanField(
        help_text="You may yet be asked to label it, so no labels are shown."
    )
    answers = Answer(
        many=True, help_text="The oldest first. A person's later answer changes their earlier one."
    )
    decisions = Decision(many=True)
    flags = Flag(many=True)


class Reply(Shape):
    note = serializers.CharField(
        default="", allow_blank=True, max_length=2000, help_text="Flags' authors see it."
    )
    seen_at = serializers.DateTimeField(
        required=False, help_text="It is refused if the unit has changed since."
    )


class NewDecision(Reply):
    revision = serializers.IntegerField(min_value=1)
    labels = labels.labels_field("A dimension that is left out is not decided.")


class AgreementQuery(InCodebook):
    dimension = serializers.CharField(required=False, help_text="Needed only where there are several.")
    round = serializers.IntegerField(required=False, min_value=1, help_text="By default, all rounds.")


class Agreement(Shape):
    alpha = serializers.FloatField(allow_null=True, help_text="Krippendorff's; null where `reason` says why.")
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)
    reason = serializers.CharField(allow_null=True, allow_blank=True)
    distance = serializers.ChoiceField(["nominal", "masi"])
    units = serializers.IntegerField()
    labels = serializers.DictField(
        child=serializers.DictField(), help_text="Each label's figures, by its path."
    )
    pairs = serializers.ListField(child=serializers.DictField())

    def to_representation(self, report: Any) -> Any:
        return report


@operation(Role.REVIEWER, query=ReviewQuery, reply=page_of(Unit))
def list_for_review(call: Call) -> Any:
    """List the units that wait for a reviewer"""
    items = QUEUES[call.query["kind"]](call.codebook).values("pk", "unit")
    return call.page(items, lambda page: described(call.codebook, [row["unit"] for row in page]))


def _judgement(scheme: Scheme, given: models.Judgement, author: Any) -> dict[str, Any]:
    names = {"labels": labels.named(scheme, given.labels), "given": labels.as_given(scheme, given.labels)}
    return vars(given) | names | {"author": author and author.display_name}


def _unsealed(call: Call, unit_id: int) -> Item:
    if is_sealed(item := item_of(call, unit_id), call.user):
        raise Refusal(_("This unit's answers are sealed for you. Label it first, or unseal it."))
    return item


def _history(call: Call, item: Item) -> dict[str, Any]:
    seen_at, scheme = timezone.now(), scheme_of(call.codebook)
    [unit] = described(call.codebook, [item.unit_id])
    unit |= {"revision": scheme.revision, "seen_at": seen_at, "is_sealed": is_sealed(item, call.user)}
    if unit["is_sealed"]:
        return unit | {"labels": {}, "predicted": {}, "answers": [], "decisions": [], "flags": []}
    answers = item.answers.filter(finals.SHOWN).select_related("annotator").order_by("pk")
    decided = item.decisions.filter(finals.SHOWN).select_related("reviewer").order_by("pk")
    return unit | {
        "answers": [
            _judgement(scheme, it, it.annotator) | {"had_suggestion": it.suggested is not None}
            for it in answers
        ],
        "decisions": [_judgement(scheme, each, each.reviewer) for each in decided],
        "flags": item.flags.select_related("author").order_by("pk"),
    }


@operation(Role.REVIEWER, query=InCodebook, reply=UnitHistory)
def get_unit(call: Call, unit_id: int) -> Any:
    """Get a unit with its answers, decisions and flags"""
    return _history(call, item_of(call, unit_id))


@operation(Role.REVIEWER, query=InCodebook, reply=UnitHistory)
def unseal_unit(call: Call, unit_id: int) -> Any:
    """See a sealed unit's answers

    It will then not be served to you."""
    if is_sealed(item := item_of(call, unit_id), call.user):
        queue.withhold(item, call.user)
    return _history(call, item_of(call, unit_id))


@operation(Role.REVIEWER, query=InCodebook, body=NewDecision, reply=UnitHistory)
def decide_unit(call: Call, unit_id: int) -> Any:
    """Decide a unit

    Your labels become the final answer, and its flags are closed."""
    item = _unsealed(call, unit_id)
    choice = labels.chosen(scheme_of(call.codebook), call.body.pop("labels"), call.body["revision"])
    decisions.decide(item, call.user, choice, **call.body)
    return _history(call, item_of(call, unit_id))


@operation(Role.REVIEWER, query=InCodebook, body=Reply, reply=UnitHistory)
def close_flags(call: Call, unit_id: int) -> Any:
    """Reply to a unit's flags, without deciding it"""
    decisions.reply(item := _unsealed(call, unit_id), call.user, **call.body)
    return _history(call, item)


@operation(Role.REVIEWER, query=AgreementQuery, reply=Agreement)
def get_agreement(call: Call) -> Any:
    """Measure agreement

    The reply is all that `policyhub agreement --json` prints; these are its main fields."""
    codebook, number = call.codebook, call.query.get("round")
    numbers = measured_rounds(codebook)
    if number not in (None, *numbers):
        raise one_of("round", list(map(str, numbers)))
    tree = labels.tree_of(scheme_of(codebook), call.query.get("dimension"))
    return Measured(History(codebook), tree, number).report()
