"""The OpenAPI schema, and the page that shows it. The page needs no script, so the content policy holds."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from policyhub.core.api import problem

PREFIX = "api/v1/"
Schema = dict[str, Any]


@cache
def schema() -> Schema:
    from policyhub.site.api.describing import make_schema

    return make_schema(PREFIX)


@login_not_required
@require_safe
def download(request: HttpRequest) -> HttpResponse:
    return HttpResponse(json.dumps(schema(), ensure_ascii=False), "application/json")


@login_not_required
@csrf_exempt
def unknown(request: HttpRequest, rest: str = "") -> HttpResponse:
    return problem(404, _("The API has no such address. Each ends in /, and all are listed at /api/docs/."))


def page(request: HttpRequest) -> HttpResponse:
    groups: dict[str, list[Schema]] = {}
    for address, methods in schema()["paths"].items():
        for method, operation in methods.items():
            groups.setdefault(operation["tags"][0], []).append(_described(address, method, operation))
    return render(request, "site/api.html", {"groups": groups.items(), "prefix": f"/{PREFIX}"})


def _described(address: str, method: str, operation: Schema) -> Schema:
    asked = [each for each in operation.get("parameters", []) if each["in"] == "query"]
    query = {"properties": {each["name"]: each["schema"] | each for each in asked}}
    sent_as, body = next(iter(operation.get("requestBody", {}).get("content", {"": {}}).items()))
    status, reply = next(iter(operation["responses"].items()))
    content = reply.get("content", {})
    return operation | {
        "method": method.upper(),
        "address": address.removeprefix(f"/{PREFIX}"),
        "role": operation.get("x-role"),
        "parts": [
            ("Query", list(_fields(query, True))),
            (f"Body ({sent_as})", list(_fields(body.get("schema", {}), True))),
            ("Reply", list(_fields(content.get("application/json", {}).get("schema", {}), False))),
        ],
        "status": f"{status}, a file" if "*/*" in content else status,
    }


def _resolved(part: Schema) -> Schema:
    for each in part.get("allOf", []):
        part = _resolved(each) | part
    return schema()["components"]["schemas"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part


def _fields(shape: Schema, is_input: bool, depth: int = 0) -> Iterator[Schema]:
    shape = _resolved(shape)
    for name, field in shape.get("properties", {}).items():
        field = _resolved(field)
        said = [
            field.get("description", ""),
            f"By default {json.dumps(field.get('default'))}." * ("default" in field and is_input),
        ]
        yield {
            "name": name,
            "depth": depth,
            "type": _type(field),
            "is_required": is_input and name in shape.get("required", []),
            "description": " ".join(said).split("`"),
        }
        yield from _fields(field.get("items", field), is_input, depth + 1)


def _type(field: Schema) -> str:
    field = _resolved(field)
    if "enum" in field:
        return " | ".join("null" if each is None else each for each in field["enum"])
    kind = (
        f"list of {_type(field['items'])}"
        if "items" in field
        else field.get("format", field.get("type", "any"))
    )
    return str(kind) + " or null" * bool(field.get("nullable"))
