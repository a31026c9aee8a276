"""An annotator's work: the same queue, leases and rules as on the labelling page."""

import uuid
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.codebooks.scheme import scheme_of
from annotation.coding import answers, queue, serving
from annotation.coding.api import COMMENT_LENGTH
from annotation.coding.models import Item
from policyhub.core.models import Role
from policyhub.site.api import labels
from policyhub.site.api.frame import Call, InCodebook, Shape, operation

MAX_HAND = 20


class HandSize(Shape):
    count = serializers.IntegerField(default=1, min_value=1, max_value=MAX_HAND)


class Served(Shape):
    id = serializers.IntegerField(help_text="The unit's.")
    number = serializers.CharField()
    title = serializers.CharField(allow_blank=True)
    headings = serializers.ListField(child=serializers.CharField())
    text = serializers.CharField()
    dimensions = serializers.ListField(
        child=serializers.CharField(), help_text="Those that you are to answer."
    )
    suggested = labels.labels_field("Null where the answer is to be blind.", allow_null=True)


class Hand(Shape):
    revision = serializers.IntegerField(help_text="The codebook's. Send it with each answer.")
    units = Served(many=True)
    why_none = serializers.ChoiceField(
        ["preparing", "skipped", "with-others", "done", "no-units"], allow_null=True
    )


class Sent(Shape):
    key = serializers.UUIDField(required=False, help_text="Any new UUID. If it comes twice, one is stored.")


class NewAnswer(Sent):
    labels = labels.labels_field()
    revision = serializers.IntegerField(min_value=1, help_text="Of the codebook that you answered by.")
    seconds = serializers.FloatField(min_value=0, max_value=1e6, required=False)


class NewFlag(Sent):
    comment = serializers.CharField(max_length=COMMENT_LENGTH)


def item_of(call: Call, unit_id: int) -> Item:
    unit = get_object_or_404(call.project.units.only("pk", "project"), pk=unit_id)
    return get_object_or_404(Item, unit=unit, codebook=call.codebook, draw__ready=True)


@operation(Role.ANNOTATOR, query=InCodebook, body=HandSize, reply=Hand)
def next_units(call: Call) -> Any:
    """Take your next units

    They are yours for 15 minutes. Until you answer or skip them, asking again gives the same ones."""
    codebook, scheme = call.codebook, scheme_of(call.codebook)
    leases = queue.take(codebook, call.user, call.body["count"])
    unit_ids = dict(Item.objects.filter(pk__in=[each.item_id for each in leases]).values_list("pk", "unit"))
    units = [
        unit
        | {
            "id": unit_ids[unit["item"]],
            "dimensions": [tree.dimension.name for tree in scheme.trees if tree.key in unit["dimensions"]],
            "suggested": unit["suggested"] and labels.named(scheme, unit["suggested"]),
        }
        for unit in serving.hand(codebook, leases, ())
    ]
    why_none = None if units else serving.why_none(codebook, call.user)
    return {"revision": codebook.revision, "units": units, "why_none": why_none}


@operation(Role.ANNOTATOR, query=InCodebook, body=NewAnswer)
def answer_unit(call: Call, unit_id: int) -> None:
    """Answer a unit

    One that was served to you. A later answer changes your earlier one. It is on disk before the reply."""
    item, given = item_of(call, unit_id), {"key": uuid.uuid4()} | call.body
    given["labels"] = labels.chosen(scheme_of(call.codebook), call.body["labels"], call.body["revision"])
    answers.submit(call.codebook, call.user, item=item.pk, **given)  # type: ignore[arg-type]


@operation(Role.ANNOTATOR, query=InCodebook)
def skip_unit(call: Call, unit_id: int) -> None:
    """Skip a unit"""
    item = item_of(call, unit_id)
    answers.served_to(call.codebook, call.user, item.pk)
    queue.skip(call.codebook, call.user, item.pk)


@operation(Role.ANNOTATOR, query=InCodebook)
def restore_skipped(call: Call) -> None:
    """Put the units that you skipped back into your queue"""
    queue.restore_skipped(call.codebook, call.user)


@operation(Role.ANNOTATOR, query=InCodebook, body=NewFlag)
def flag_unit(call: Call, unit_id: int) -> None:
    """Put a unit before the reviewers"""
    item, key = item_of(call, unit_id), call.body.get("key") or uuid.uuid4()
    answers.flag(call.codebook, call.user, item=item.pk, comment=call.body["comment"], key=key)
