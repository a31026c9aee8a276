"""What the report's pages share. The analyses load with the first of them, as they need SciPy and Altair."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest, QueryDict
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import reverse

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from policyhub.core.access import Member, project_view
from policyhub.core.models import Role

if TYPE_CHECKING:
    from analytics.data.study import Snapshot


def report_page(needs: Role) -> Callable[[Callable[..., HttpResponseBase]], Callable[..., Any]]:
    """For a view that takes the codebook after the member."""

    def decorate(view: Callable[..., HttpResponseBase]) -> Callable[..., Any]:
        @wraps(view)
        def with_codebook(request: HttpRequest, member: Member, **kwargs: Any) -> HttpResponseBase:
            if codebook := codebook_in_view(request, member.project):
                return view(request, member, codebook, **kwargs)
            return TemplateResponse(request, "codebooks/show.html")

        return project_view(needs)(with_codebook)

    return decorate


def snapshot_of(member: Member, codebook: Codebook | None) -> "Snapshot":
    from analytics.data.study import Snapshot

    return Snapshot(member.project, codebook)


def only(query: QueryDict, names: Iterable[str]) -> QueryDict:
    """Without empty values, but for those that mean something."""
    kept = QueryDict(mutable=True)
    for name in names:
        if values := [value for value in query.getlist(name) if value or name in ("is", "by")]:
            kept.setlist(name, values)
    return kept


def route_of(analysis: str) -> str:
    return "report" if analysis == "shares" else f"report-{analysis}"


def address(route: str, member: Member, query: QueryDict) -> str:
    return reverse(route, args=[member.project.name], query=query)
