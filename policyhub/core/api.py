"""The one form in which every JSON call fails."""

import json
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import Http404, JsonResponse
from django.utils.translation import gettext as _
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from policyhub.core.errors import Refusal

CODES = {
    400: "invalid",
    401: "not_authenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    413: "too_large",
    415: "unsupported_media_type",
    500: "server_error",
    503: "unavailable",
}
REFUSED = "refused"  # a 400 for a request that is well formed


def problem(status: int, detail: str) -> JsonResponse:
    return JsonResponse({"code": CODES[status], "detail": detail, "fields": {}}, status=status)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if (response := exception_handler(_as_api_error(error), context)) is None:
        return None
    fields: dict[str, list[str]] = {}
    if isinstance(error, exceptions.ValidationError):
        for name, message in _messages(error.detail):
            fields.setdefault(name, []).append(message)
        detail = " ".join(f"{name}: " * bool(name) + " ".join(said) for name, said in fields.items())
        fields.pop("", None)
    else:
        detail = str(response.data["detail"])
    code = REFUSED if isinstance(error, Refusal) else CODES.get(response.status_code, "invalid")
    # It may quote a request, whose JSON can hold half of a surrogate pair.
    written = json.dumps({"code": code, "detail": detail, "fields": fields}, ensure_ascii=False)
    response.data = json.loads(written.encode(errors="replace"))
    return response


def _as_api_error(error: Exception) -> Exception:
    if isinstance(error, Http404):
        return exceptions.NotFound(_("There is no such thing, or it is in a project that you are not in."))
    if isinstance(error, Refusal | SuspiciousOperation):
        refusal = exceptions.ParseError(str(error))
        if isinstance(error, RequestDataTooBig):
            refusal = exceptions.ParseError(_("A request's JSON can have at most 2.5 MB."))
            refusal.status_code = 413
        return refusal
    return (
        exceptions.ParseError(_("The JSON is nested too deeply."))
        if isinstance(error, RecursionError)
        else error
    )


def _messages(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _messages(
                inner, path if name == api_settings.NON_FIELD_ERRORS_KEY else (*path, str(name))
            )
    elif isinstance(detail, list):
        for place, inner in enumerate(detail):
            yield from _messages(inner, (*path, str(place)) if isinstance(inner, dict) else path)
    else:
        yield ".".join(path), str(detail)
