"""Making the OpenAPI schema. Its library is large, so this is loaded only when the schema is asked for."""

import json
from typing import Any

from django.urls import include, path
from django.utils import translation
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers

from policyhub.site.api import urls
from policyhub.site.api.frame import FILE, About, Bearer, Problem, Shape


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class, name, priority = Bearer, "token", 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def make_schema(prefix: str) -> dict[str, Any]:
    for pattern in urls.urlpatterns:
        view = vars(pattern.callback)["cls"]
        view.schema = AutoSchema()
        for method in vars(view).values():
            if about := getattr(method, "about", None):
                method.kwargs = {"schema": AutoSchema}
                _description(about)(method)
    with translation.override("en"):
        made = SchemaGenerator(patterns=[path(prefix, include(urls))]).get_schema(public=True)  # type: ignore[no-untyped-call]
        return dict(json.loads(OpenApiJsonRenderer().render(made, renderer_context={})))


def _description(about: About) -> Any:
    function, needs, query, body, reply, status = about
    summary, _gap, details = (function.__doc__ or "").partition("\n\n")
    success: dict[Any, Any] = (
        {(200, "*/*"): OpenApiTypes.BINARY} if reply is FILE else {status if reply else 204: reply}
    )
    return extend_schema(
        operation_id=function.__name__,
        summary=summary,
        description=" ".join(details.split()),
        tags=[function.__module__.rpartition(".")[2]],
        parameters=[query] * (query is not Shape),
        request=body and {"multipart/form-data" if _takes_files(body) else "application/json": body},
        responses=success | {"4XX": Problem, "5XX": Problem},
        extensions={"x-role": needs.name.lower()} if needs else {},
    )


def _takes_files(body: type[Shape]) -> bool:
    return any(
        isinstance(getattr(each, "child", each), serializers.FileField) for each in body().fields.values()
    )
