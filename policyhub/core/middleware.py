import logging
from collections.abc import Callable
from typing import Any

from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from policyhub.core import api, faults

Handler = Callable[[HttpRequest], HttpResponseBase]

CONTENT_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def private_pages(get_response: Handler) -> Handler:
    """Forbid inline scripts, other hosts and framing, and keep pages out of a shared computer's cache."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware


class MachineFaults(MiddlewareMixin):
    """A full disk or a lost database is said in words, on a page that needs neither."""

    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponse | None:
        try:  # the session is read before any view, where Django would not ask `process_exception`
            bool(request.user.is_authenticated)
        except Error as error:
            if (response := self.process_exception(request, error)) is None:
                raise
            return response
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (words := faults.in_words(error)):
            return None
        logging.getLogger(__name__).error("%s: %s", type(error).__name__, error)
        if request.path.startswith("/api/"):
            return api.problem(503, words)
        return HttpResponse(render_to_string("503.html", {"words": words}), status=503)
