"""What every operation shares: its token, its role, its checked input, and its entry in the schema."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http.response import HttpResponseBase
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _
from rest_framework import exceptions, parsers, serializers
from rest_framework.authentication import TokenAuthentication
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.codebooks.lookup import find_codebook, require_codebook
from annotation.codebooks.models import Codebook
from policyhub.core import tokens
from policyhub.core.access import Member, enter, signed_in
from policyhub.core.api import CODES, REFUSED
from policyhub.core.errors import Refusal
from policyhub.core.models import Project, Role, User

PAGE_SIZE, MAX_PAGE_SIZE = 100, 1000


class Bearer(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if (user := tokens.holder(key)) is None:
            raise exceptions.AuthenticationFailed(_("This token is unknown, or was revoked."))
        return user, None


class AnyAccept(DefaultContentNegotiation):
    """A download has its own type, and everything else is JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class Shape(serializers.Serializer):
    """It refuses a name that it does not know: a mistyped filter must not pass for none."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := data.keys() - self.fields.keys()):
            said = _("Unknown here. There are: %s") % (", ".join(self.fields) or "–")
            raise exceptions.ValidationError({name[:100]: [said] for name in sorted(unknown)[:10]})
        for name, values in data.lists() if isinstance(data, MultiValueDict) else ():
            if len(values) > 1 and not isinstance(self.fields[name], serializers.ListField):
                raise exceptions.ValidationError({name: [_("Give it once.")]})
        return super().to_internal_value(data)


class Problem(Shape):
    code = serializers.ChoiceField([*CODES.values(), REFUSED])
    detail = serializers.CharField()
    vars()["fields"] = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))


class InCodebook(Shape):
    codebook = serializers.CharField(
        required=False, help_text="Its name. Needed only where there are several."
    )


class Paged(Shape):
    cursor = serializers.CharField(required=False, help_text="From `next` or `previous`.")
    limit = serializers.IntegerField(default=PAGE_SIZE, min_value=1, max_value=MAX_PAGE_SIZE)


@cache
def page_of(row: type[Shape]) -> type[Shape]:
    links = {name: serializers.URLField(allow_null=True) for name in ("next", "previous")}
    return type(f"{row.__name__}Page", (Shape,), links | {"results": row(many=True)})


@dataclass
class Call:
    request: Request
    needs: Role | None
    project_name: str

    def __post_init__(self) -> None:
        self.user = signed_in(self.request)
        self.query: dict[str, Any] = {}
        self.body: dict[str, Any] = {}
        if self.needs:
            self.member: Member = enter(self.user, self.project_name, self.needs)
            self.project: Project = self.member.project

    @cached_property
    def codebook_if_any(self) -> Codebook | None:
        try:
            return find_codebook(self.project, self.query.get("codebook"))
        except Refusal as refusal:
            names = self.project.codebooks.visible().values_list("name", flat=True)
            raise one_of("codebook", list(names)) from refusal

    @property
    def codebook(self) -> Codebook:
        return self.codebook_if_any or require_codebook(self.project, None)

    def page(
        self, rows: QuerySet, shown: Callable[[list[Any]], Any] = list, order: str = "pk"
    ) -> dict[str, Any]:
        pager = CursorPagination()
        pager.ordering, pager.page_size = order, self.query["limit"]
        try:
            found = pager.paginate_queryset(rows, self.request) or []
        except (exceptions.NotFound, ValueError) as error:
            raise exceptions.ValidationError({"cursor": [_("Take it from `next` or `previous`.")]}) from error
        if settings.SITE_URL:  # a proxy may not pass the host's name on, and a token must go to no other
            pager.base_url = settings.SITE_URL + self.request.get_full_path()
        return {"next": pager.get_next_link(), "previous": pager.get_previous_link(), "results": shown(found)}


def one_of(field: str, names: list[str]) -> exceptions.ValidationError:
    return exceptions.ValidationError({field: [_("Name one of these: %s") % ", ".join(names)]})


def check(form: BaseForm, rename: Callable[[str], str]) -> None:
    """For a page's form, whose fields the API may call otherwise."""
    if not form.is_valid():
        raise exceptions.ValidationError(
            {rename(name): list(map(str, said)) for name, said in form.errors.items()}
        )


Handler = Callable[..., Any]
FILE = object()


class About(NamedTuple):
    """What the schema says of an operation."""

    function: Handler
    needs: Role | None
    query: type[Shape]
    body: type[Shape] | None
    reply: Any
    status: int


def operation(
    needs: Role | None,
    *,
    query: type[Shape] = Shape,
    body: type[Shape] | None = None,
    reply: Any = None,
    status: int = 200,
) -> Callable[[Handler], Handler]:
    """For a function of a `Call` and the address's ids, whose docstring describes it to users.

    What it returns goes through `reply`. With no reply the status is 204, and a download's is `FILE`.
    """

    def decorate(function: Handler) -> Handler:
        def method(view: APIView, request: Request, project: str = "", **ids: Any) -> HttpResponseBase:
            call = Call(request, needs, project)
            call.query, call.body = (
                _checked(query, request.query_params),
                _checked(body or Shape, request.data),
            )
            result = function(call, **ids)
            if isinstance(result, HttpResponseBase):
                return result
            return Response(reply(result).data, status) if reply else Response(status=204)

        vars(method)["about"] = About(function, needs, query, body, reply, status)
        return method

    return decorate


def _checked(shape: type[Shape], data: Any) -> dict[str, Any]:
    given = shape(data=data)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def view(**methods: Handler) -> Callable[..., Any]:
    shared = {
        "authentication_classes": [Bearer],
        "content_negotiation_class": AnyAccept,
        "parser_classes": [parsers.JSONParser, parsers.MultiPartParser],
        "metadata_class": None,
    }
    made: type[APIView] = type("Endpoint", (APIView,), shared | methods)
    return made.as_view()
