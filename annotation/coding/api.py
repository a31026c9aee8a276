"""The workbench's calls. Those that change the queue reply with the hand, so a save is one round trip."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.db.models import BigIntegerField, QuerySet
from django.http import Http404
from django.template.loader import render_to_string
from rest_framework import serializers, status
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from annotation.coding import answers, own_work, queue, serving, surroundings
from annotation.coding.models import Lease
from policyhub.core.access import Member, project_view
from policyhub.core.database import writing
from policyhub.core.models import Project, Role, User
from policyhub.core.prepared import first, prepared

HAND_SIZE = 3
COMMENT_LENGTH = 2000

Reply = dict[str, Any]
Id = partial(serializers.IntegerField, min_value=1, max_value=BigIntegerField.MAX_BIGINT)


def owner_of(user: User) -> str:
    """Whose a page and its unsent answers are. An id alone would recur in a new site at the same address."""
    return f"{user.pk}-{user.date_joined:%Y%m%d%H%M%S%f}"


class Call(serializers.Serializer):
    owner = serializers.CharField()


class WithUnits(Call):
    have = serializers.ListField(child=Id(), max_length=200, default=list)


class ForHand(WithUnits):
    panel = Id(default=None, help_text="The revision of the page's label panel.")


class Skip(ForHand):
    item = Id()


class Flagging(Skip):
    key = serializers.UUIDField()
    comment = serializers.CharField(max_length=COMMENT_LENGTH)


class Answering(Skip):
    key = serializers.UUIDField()
    labels = serializers.DictField(child=serializers.ListField(child=serializers.IntegerField()))
    revision = serializers.IntegerField()
    seconds = serializers.FloatField(min_value=0, required=False)
    is_change = serializers.BooleanField(default=False)


class Around(Call):
    item = Id()


class InDocument(Around):
    first = Id(min_value=0, max_value=2**31, required=False)


class Since(Call):
    midnight = serializers.DateTimeField()


@prepared
def _codebook(project: Project, codebook_id: int) -> QuerySet[Codebook]:
    return Codebook.objects.visible().filter(project=project, pk=codebook_id)


def page_call(fields: type[Call]) -> Callable[[Callable[..., Reply]], Callable[..., Any]]:
    """Make a view of a function that takes the codebook, the user and the body's checked fields."""
    checker = fields()  # once: a new one copies all its fields

    def decorate(function: Callable[..., Reply]) -> Callable[..., Any]:
        @api_view(["POST"])
        @project_view(Role.ANNOTATOR)
        @wraps(function)
        def view(request: Request, member: Member, codebook_id: int) -> Response:
            if codebook_id > BigIntegerField.MAX_BIGINT or not (
                codebook := first(_codebook(member.project, codebook_id))
            ):
                raise Http404
            codebook.project = member.project
            values = checker.run_validation(request.data)
            if values.pop("owner") != owner_of(member.user):  # someone else has signed in in that browser
                return Response({}, status.HTTP_409_CONFLICT)
            return Response(function(codebook, member.user, **values))

        return view

    return decorate


@page_call(ForHand)
def next_units(codebook: Codebook, user: User, **page: Any) -> Reply:
    return _hand(codebook, user, queue.take(codebook, user, HAND_SIZE), **page)


@page_call(Answering)
def answer(
    codebook: Codebook, user: User, have: list[int], panel: int | None, is_change: bool, **given: Any
) -> Reply:
    with writing():  # one commit for both: one wait for the disk
        answers.submit(codebook, user, **given)
        leases = queue.take(codebook, user, HAND_SIZE)
    decided = is_change and own_work.is_overruled(user, given["item"])
    return _hand(codebook, user, leases, have, panel) | {"decided": decided}


@page_call(Skip)
def skip(codebook: Codebook, user: User, item: int, **page: Any) -> Reply:
    queue.skip(codebook, user, item)
    return _hand(codebook, user, queue.take(codebook, user, HAND_SIZE), **page)


@page_call(Flagging)
def flag(codebook: Codebook, user: User, have: list[int], panel: int | None, **given: Any) -> Reply:
    answers.flag(codebook, user, **given)
    return _hand(codebook, user, queue.take(codebook, user, HAND_SIZE), have, panel)


@page_call(ForHand)
def restore_skipped(codebook: Codebook, user: User, **page: Any) -> Reply:
    queue.restore_skipped(codebook, user)
    return _hand(codebook, user, queue.take(codebook, user, HAND_SIZE), **page)


@page_call(Call)
def put_down(codebook: Codebook, user: User) -> Reply:
    queue.put_down(codebook, user)
    return {}


@page_call(WithUnits)
def earlier(codebook: Codebook, user: User, have: list[int]) -> Reply:
    last = own_work.last_answer(codebook, user, but=have)
    return {"unit": last and serving.answered_unit(codebook, last)}


@page_call(Around)
def neighbours(codebook: Codebook, user: User, item: int) -> Reply:
    return surroundings.neighbours(answers.served_to(codebook, user, item).item.unit)


@page_call(InDocument)
def document(codebook: Codebook, user: User, item: int, first: int | None = None) -> Reply:
    return surroundings.stretch(answers.served_to(codebook, user, item).item.unit, first)


@page_call(Since)
def progress(codebook: Codebook, user: User, **since: Any) -> Reply:
    return own_work.progress(codebook, user, **since)


def _hand(codebook: Codebook, user: User, leases: list[Lease], have: list[int], panel: int | None) -> Reply:
    reply: Reply = {"revision": codebook.revision, "hand": serving.hand(codebook, leases, have)}
    if not leases:
        reply["why"] = serving.why_none(codebook, user)
    if panel and panel < codebook.revision:
        reply["panel"] = render_to_string("coding/labels.html", {"scheme": scheme_of(codebook)})
    return reply
