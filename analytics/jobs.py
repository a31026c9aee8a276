"""Asking for the reports' jobs. Their libraries load only when they run."""

from typing import Any

from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from policyhub.core import audit
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import Job, User


def find_themes(run: Run, codebook_id: int, query: str, count: int | None, apart: bool) -> str:
    from analytics import theming

    return theming.find_themes(run, Codebook.objects.get(pk=codebook_id), query, count, apart)


def save_report(run: Run, codebook_id: int, **wanted: Any) -> str:
    from analytics.handover import saving

    return saving.save_report(run, Codebook.objects.get(pk=codebook_id), **wanted)


def themes_lock(codebook: Codebook) -> str:
    return f"themes:{codebook.pk}"


def report_lock(codebook: Codebook) -> str:
    return f"report:{codebook.pk}"


def request_themes(codebook: Codebook, query: str, count: int | None, apart: bool, send: bool = True) -> Job:
    return lifecycle.enqueue(
        find_themes,
        codebook.project,
        title=_("Find themes"),
        lock=themes_lock(codebook),
        send=send,
        codebook_id=codebook.pk,
        query=query,
        count=count,
        apart=apart,
    )


def request_report(
    codebook: Codebook, author: User | None, title: str, language: str, grey: bool, send: bool = True
) -> Job:
    """With the sections that are chosen now."""
    audit.record(codebook.project, author, audit.Action.REPORT, title)
    return lifecycle.enqueue(
        save_report,
        codebook.project,
        title=_("Save the report “%s”") % title,
        lock=report_lock(codebook),
        send=send,
        codebook_id=codebook.pk,
        author_id=author and author.pk,
        heading=title,
        language=language,
        grey=grey,
        sections=list(map(list, codebook.sections.order_by("pk").values_list("analysis", "query", "title"))),
    )
