"""From fetched files to an import. A harvest keeps its own copy of each until the project shows it."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotation.corpus.models import Import
from annotation.exchange import batches, importing
from annotation.exchange.intake import Incoming
from annotation.exchange.options import Options
from annotation.harvest.addresses import host_of
from annotation.harvest.models import Address, Harvest, Result, folder_of
from annotation.harvest.plans import words_in
from policyhub.core.database import update_rows, writing
from policyhub.core.jobs.run import Cancelled, Run
from policyhub.core.models import ACTIVE_STATES, Project


def imports_of(harvest: Harvest) -> QuerySet[Import]:
    return Import.objects.filter(pk__in=harvest.addresses.values("original__batch"))


def stranded(harvest: Harvest) -> QuerySet[Address]:
    """Fetched, but neither in the project nor on the way there."""
    return harvest.addresses.having(Result.FETCHED).exclude(original__batch__job__state__in=ACTIVE_STATES)


def hand_over(run: Run, harvest: Harvest) -> int:
    """Have everything imported that is stranded, and return how many files that is."""
    count = stranded(harvest).count()
    for unfinished in Import.objects.filter(pk__in=stranded(harvest).values("original__batch")):
        importing.request_import(unfinished)

    addresses = list(stranded(harvest).filter(original=None).select_related("page").order_by("pk"))
    if addresses:
        files = _files(run, harvest, addresses)
        batch = batches.store(harvest.project, harvest.author, files, Options(method=harvest.plan.method))
        with writing():
            if is_current := run.is_current:
                originals = dict(batch.originals.values_list("fields__url", "pk"))
                update_rows(Address, {each.pk: {"original_id": originals[each.url]} for each in addresses})
                importing.request_import(batch)
        if not is_current:
            batches.delete(batch)
            raise Cancelled
    return count


def _files(run: Run, harvest: Harvest, addresses: list[Address]) -> Iterator[Incoming]:
    words = harvest.plan.words
    for address in addresses:
        run.progress(1, _("Handing the files to the import"))
        page = address.page or address
        fields = {
            "url": address.url,
            "source": host_of(page.landed),
            "attachment_of": page.url if address.page else "",
            "search_words": "|".join(words_in(page.title, words)),
        }
        with address.path.open("rb") as stream:
            yield Incoming(stream, address.name, {name: value for name, value in fields.items() if value})


def refetch_lost(harvest: Harvest) -> None:
    """A file that is neither here nor in an import, as after a restore of the database alone."""
    for address in stranded(harvest).filter(original=None):
        if not address.path.exists():
            Address.objects.filter(pk=address.pk).update(state=Result.WAITING)


def discard_imported(project: Project) -> None:
    """The import keeps the original."""
    for harvest in project.harvests.all():
        if kept := {path.name: path for path in folder_of(harvest.pk).glob("*")}:
            for pk in harvest.addresses.having(Result.IMPORTED).values_list("pk", flat=True):
                if path := kept.get(str(pk)):
                    path.unlink(missing_ok=True)
