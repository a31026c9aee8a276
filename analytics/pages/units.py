"""The list that a number of the report opens."""

from typing import TYPE_CHECKING, Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from analytics.pages.analysis import tabs
from analytics.pages.frame import snapshot_of
from annotation.codebooks.lookup import codebook_in_view
from annotation.corpus.models import Unit
from annotation.review.searching import excerpt
from policyhub.core.access import Member, project_view
from policyhub.core.errors import Refusal
from policyhub.core.models import Role

if TYPE_CHECKING:
    from analytics.analyses.behind import Behind

PER_PAGE = 50


@project_view(Role.REVIEWER)
def show(request: HttpRequest, member: Member) -> HttpResponse:
    from analytics.analyses.behind import Behind

    behind = Behind(snapshot_of(member, codebook_in_view(request, member.project)), request.GET)
    context: dict[str, Any] = {"tabs": tabs(request, member)}
    try:
        part = request.GET.get("show", "") if request.GET.get("show") in behind.parts else ""
        listed = {name: behind.listed(name) for name in behind.parts}
        page = Paginator(listed[part], PER_PAGE).get_page(request.GET.get("page"))
        other = _("Predicted") if behind.labels else _("With no final answer")
        titles = {
            "": _("All"),
            "final": _("With a final answer"),
            "other": other,
            "sample": _("In the random sample"),
        }
        context |= {
            "described": behind.described(),
            "lists_documents": behind.lists_documents,
            "parts": [(name, titles[name], len(rows)) for name, rows in listed.items()],
            "part": part,
            "narrowing": "of" in request.GET and context["tabs"][0][2],
            "is_estimate": bool(behind.labels) and not all(each.known().all() for each in behind.labellings),
            "page": page,
            "rows": _rows(behind, list(map(int, page))),
        }
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return TemplateResponse(request, "analytics/units.html", context)


def _rows(behind: "Behind", rows: list[int]) -> list[dict[str, Any]]:
    study, unit_ids = behind.study, behind.study.unit_ids[rows].tolist()
    units = (
        Unit.objects.select_related("document").defer("document__marks", "document__sketch").in_bulk(unit_ids)
    )
    return [
        {
            "unit": units[pk],
            "item_id": behind.labellings and int(study.lottery.item_ids[row]),
            "text": excerpt(units[pk].text, behind.asked.terms),
            "labels": [
                (name, bool(each.answered[row]))
                for each in behind.labellings
                for name in [each.titles[column] for column in each.columns_of(row)]
                or [_("No label applies")] * bool(each.answered[row])
            ],
        }
        for row, pk in zip(rows, unit_ids, strict=True)
    ]
