"""The workbench's calls. Each replies with the next unit, so that a save costs one round trip."""

from typing import Any

from django.db.models import BigIntegerField
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.codebooks.editing import corpus_lock
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from annotation.coding import answers, queue, sample
from annotation.coding.models import Lease
from annotation.corpus import metadata
from annotation.corpus.models import STANDARD_FIELDS, Unit
from policyhub.core.access import Member, project_view
from policyhub.core.database import writing
from policyhub.core.models import ACTIVE_STATES, Job, Role


class SkipSerializer(serializers.Serializer):
    item = serializers.IntegerField(min_value=1, max_value=BigIntegerField.MAX_BIGINT)


class AnswerSerializer(SkipSerializer):
    labels = serializers.DictField(child=serializers.ListField(child=serializers.IntegerField()))
    revision = serializers.IntegerField()
    key = serializers.UUIDField()
    seconds = serializers.FloatField(min_value=0, required=False)


@api_view(["POST"])
@project_view(Role.ANNOTATOR)
def next_unit(request: Request, member: Member, codebook_id: int) -> Response:
    codebook = _codebook(member, codebook_id)
    return _reply(member, codebook, queue.take_next(codebook, member.user))


@api_view(["POST"])
@project_view(Role.ANNOTATOR)
def answer(request: Request, member: Member, codebook_id: int) -> Response:
    codebook, values = _codebook(member, codebook_id), _valid(AnswerSerializer(data=request.data))
    with writing():  # one commit for both: one wait for the disk
        answers.submit(codebook, member.user, **values)
        lease = queue.take_next(codebook, member.user)
    return _reply(member, codebook, lease)


@api_view(["POST"])
@project_view(Role.ANNOTATOR)
def skip(request: Request, member: Member, codebook_id: int) -> Response:
    codebook = _codebook(member, codebook_id)
    queue.skip(codebook, member.user, _valid(SkipSerializer(data=request.data))["item"])
    return _reply(member, codebook, queue.take_next(codebook, member.user))


@api_view(["POST"])
@project_view(Role.ANNOTATOR)
def restore_skipped(request: Request, member: Member, codebook_id: int) -> Response:
    codebook = _codebook(member, codebook_id)
    queue.restore_skipped(codebook, member.user)
    return _reply(member, codebook, queue.take_next(codebook, member.user))


def _codebook(member: Member, codebook_id: int) -> Codebook:
    codebook = get_object_or_404(Codebook.objects.visible(), project=member.project, pk=codebook_id)
    codebook.project = member.project
    return codebook


def _valid(serializer: serializers.Serializer) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def _reply(member: Member, codebook: Codebook, lease: Lease | None) -> Response:
    if lease is None:
        return Response({"revision": codebook.revision, "unit": None, **_why_none(member, codebook)})
    unit = Unit.objects.filter(items=lease.item_id).values_list(
        "number", "headings", "text", *metadata.COLUMNS
    )
    number, headings, text, *fields = unit[0]
    served = {
        "item": lease.item_id,
        "number": number,
        "headings": headings or [],
        "text": text,
        # The user's own fields stay out: one may hold an earlier coder's labels.
        "metadata": {
            name: value for name, value in metadata.merge(fields).items() if name in STANDARD_FIELDS
        },
        "dimensions": [tree.key for tree in queue.asked_dimensions(scheme_of(codebook), lease)],
        "reason": lease.reason,
        "suggested": lease.suggested,
    }
    return Response({"revision": codebook.revision, "unit": served})


def _why_none(member: Member, codebook: Codebook) -> dict[str, Any]:
    skipped = queue.skipped_by(codebook, member.user).count()
    if Job.objects.filter(lock=corpus_lock(member.project), state__in=ACTIVE_STATES).exists():
        why = "preparing"
    elif skipped:
        why = "skipped"
    elif sample.waiting_in_random_order(codebook).exists():
        why = "with-others"
    else:
        why = "done" if codebook.draws.filter(ready=True).exists() else "no-units"
    return {"why": why, "skipped": skipped}
