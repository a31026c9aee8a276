"""The list of a project's documents: their metadata and counts, and changes to many at once."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.codebooks.locking import corpus_lock
from annotation.corpus import metadata
from annotation.corpus.description import shown_value
from annotation.corpus.models import DOCUMENT_FIELDS, Document, Unit
from annotation.curation import bulk, counting
from annotation.curation.forms import BulkForm, DocumentSearchForm
from annotation.exchange.export import PAGE_SIZE as EXPORT_PAGE_SIZE
from annotation.exchange.options import METHODS
from annotation.review.searching import offered_fields
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.downloads import Rows, table_download
from policyhub.core.errors import Refusal
from policyhub.core.forms import errors_in
from policyhub.core.models import ACTIVE_STATES, Role
from policyhub.core.views.jobs import jobs_context

PAGE_SIZE = 50


@project_view(Role.REVIEWER)
def show(request: HttpRequest, member: Member) -> HttpResponse:
    project, form = member.project, DocumentSearchForm(member.project, request.GET)
    jobs = project.jobs.filter(lock=corpus_lock(project)).defer("arguments").order_by("pk")
    watched = request.GET.get("job", "")  # it stays in view when it ends, with its result
    shown = jobs.filter(state__in=ACTIVE_STATES) | jobs.filter(pk__in=[watched[:18]] * watched.isdecimal())
    context: dict[str, Any] = {"form": form, **jobs_context(list(shown[:5]))}
    if form.is_valid():
        tally, state = counting.tally(form.documents("")), form.cleaned_data["state"]
        documents = form.documents().select_related("copy_of").defer("marks", "sketch").order_by("number")
        paginator = Paginator(documents, PAGE_SIZE)
        if not form.cleaned_data["reason"]:  # counting again would repeat the search
            paginator.count = tally.by_state[state] if state else tally.total
        page = paginator.get_page(request.GET.get("page"))
        units = _unit_counts([document.pk for document in page])
        context |= {
            "page": page,
            "rows": [(document, _shown(document), units.get(document.pk, 0)) for document in page],
            "state": state,
            "tally": tally,
            "tabs": [
                ("", _("Imported"), tally.total),
                *((each.value, each.label, tally.by_state[each]) for each in Document.State),
            ],
            "offered_fields": offered_fields(project),
            "methods": METHODS,
        }
    return TemplateResponse(request, "curation/documents.html", context)


def _shown(document: Document) -> dict[str, str]:
    return {name: shown_value(name, value) for name, value in metadata.of_document(document).items()}


def _unit_counts(document_ids: list[int]) -> dict[int, int]:
    passages = Unit.objects.standing().filter(document__in=document_ids, is_passage=True, aside="")
    return dict(passages.values_list("document").annotate(Count("pk")))


@project_view(Role.MANAGER)
@require_POST
def change(request: HttpRequest, member: Member) -> HttpResponse:
    """The search is in the address, and the change in the form."""
    search, form = DocumentSearchForm(member.project, request.GET), BulkForm(request.POST)
    query = request.GET.copy()
    query.pop("job", None)
    try:
        if not (search.is_valid() and form.is_valid()):
            raise Refusal(errors_in(search, form))
        asked = form.cleaned_data
        documents = (
            search.documents()
            if asked["all_found"]
            else member.project.documents.visible().filter(pk__in=asked["documents"])
        )
        result = bulk.request(member.project, documents, member.user, asked["action"], **asked["given"])
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        if isinstance(result, str):
            messages.success(request, result)
        else:
            query["job"] = str(result.pk)
    if "one" in request.POST and len(document_ids := form.cleaned_data.get("documents", [])) == 1:
        return redirect("document", member.project.name, document_ids[0])
    return redirect(reverse("documents", args=[member.project.name], query=query))


@project_view(Role.MANAGER)
def export(request: HttpRequest, member: Member) -> HttpResponseBase:
    search = DocumentSearchForm(member.project, request.GET)
    if not search.is_valid():  # the list says what is wrong
        return redirect(reverse("documents", args=[member.project.name], query=request.GET))
    member.log(Action.DOWNLOAD, _("Documents"))
    return table_download(f"{member.project.name}-documents", "csv", _table(search.documents()))


def _table(documents: QuerySet[Document]) -> Rows:
    """A table that can be corrected in a spreadsheet and imported again."""
    own = documents.filter(fields__isnull=False).values_list("fields", flat=True).iterator()
    names = [*DOCUMENT_FIELDS, *dict.fromkeys(name for fields in own for name in fields or ())]
    derived = ["document_number", "document_state", "document_reason", "document_units"]
    yield ["id", *names, *derived]
    last, ordered = 0, documents.select_related("copy_of").defer("marks", "sketch").order_by("number")
    while page := list(ordered.filter(number__gt=last)[:EXPORT_PAGE_SIZE]):
        document_ids, last = [document.pk for document in page], page[-1].number
        wholes = Unit.objects.standing().filter(document__in=document_ids, is_whole=True)
        keys, units = dict(wholes.values_list("document", "key")), _unit_counts(document_ids)
        for document in page:
            fields = metadata.of_document(document)
            reason = f"copy of {document.copy_of.number}" if document.copy_of else document.reason
            row = [keys[document.pk], *(fields.get(name, "") for name in names)]
            yield [*row, document.number, document.state, reason, units.get(document.pk, 0)]
