"""What the report's pages share. The analyses load with the first of them, as they need SciPy and Altair."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from django.http import QueryDict
from django.urls import reverse

from annotation.codebooks.models import Codebook
from policyhub.core.access import Member

if TYPE_CHECKING:
    from analytics.data.study import Snapshot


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
