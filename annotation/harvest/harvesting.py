"""A harvest's life: it is made, then run in rounds, each of which ends by handing its files to an import."""

import dataclasses

from django.db.models import Q
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from annotation.harvest import handover
from annotation.harvest.addresses import host_of, identity, readable
from annotation.harvest.models import Address, Harvest, Result
from annotation.harvest.plans import Plan
from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import ACTIVE_STATES, Job, Project, User

LOCK = "harvest"  # one for all projects, so that two harvests never press a host at once
TROUBLES = (Result.FAILED, Result.REFUSED)


def start(project: Project, author: User | None, plan: Plan, send: bool = True) -> Harvest:
    with writing():
        harvest = project.harvests.create(author=author, title=_title(plan), options=dataclasses.asdict(plan))
        _add(harvest, Address.Kind.DOCUMENT, plan.addresses)
        _open_round(harvest)
        request_run(harvest, send=send)
    return harvest


def request_run(harvest: Harvest, fetch: bool = True, send: bool = True) -> Job:
    """Go on with a round that was cut off, or begin a new one. Without `fetch`, only import what is there."""
    with writing():
        harvest.refresh_from_db(fields=["job"])
        if not (harvest.job and harvest.job.state in ACTIVE_STATES):
            harvest.job = lifecycle.enqueue(
                run_harvest,
                harvest.project,
                title=_("Harvest %s") % harvest.title,
                lock=LOCK,
                queue="gpu",
                send=send,
                harvest_id=harvest.pk,
                fetch=fetch,
            )
            harvest.save(update_fields=["job"])
        return harvest.job


def run_harvest(run: Run, harvest_id: int, fetch: bool) -> str:
    from annotation.harvest.crawl import Crawl  # the web process needs no HTTP client or HTML parser

    row = Harvest.objects.filter(pk=harvest_id)
    row.update(job=run.job)  # it may be an older job that is tried again
    harvest = row.select_related("project").get()
    handover.discard_imported(harvest.project)
    handover.refetch_lost(harvest)
    if fetch:
        if not harvest.in_round:
            _open_round(harvest)
        Crawl(run, harvest).fetch_all()
    files = handover.hand_over(run, harvest)
    if fetch:
        row.update(in_round=False)
    return _summary(harvest, files)


def _title(plan: Plan) -> str:
    if not plan.addresses:
        return Truncator(readable(identity(plan.listing_pages()[0]))).chars(80)
    hosts = list(dict.fromkeys(map(host_of, plan.addresses)))
    return f"{', '.join(hosts[:2])}{', …' * (len(hosts) > 2)} ({len(plan.addresses)})"


def _add(harvest: Harvest, kind: Address.Kind, urls: list[str]) -> None:
    rows = [Address(harvest=harvest, kind=kind, url=url) for url in urls]
    Address.objects.bulk_create(rows, batch_size=500, ignore_conflicts=True)


def _open_round(harvest: Harvest) -> None:
    """The listing is read anew, and what brought nothing last time gets another chance."""
    with writing():
        harvest.addresses.filter(kind=Address.Kind.LISTING).delete()
        _add(harvest, Address.Kind.LISTING, harvest.plan.listing_pages())
        # An unreadable web page may have been a passing notice; an unreadable file will be the same file.
        unreadable_page = Q(original__problem__gt="", name__endswith=".html")
        # One that was known without a request costs none now, and its import may have failed since.
        known = Q(state=Result.KNOWN, landed="")
        harvest.addresses.filter(Q(state__in=TROUBLES) | unreadable_page | known).update(
            state=Result.WAITING, cause=""
        )
        harvest.in_round = True
        harvest.save(update_fields=["in_round"])


def _summary(harvest: Harvest, files: int) -> str:
    """Refuses if no address at all could be read, so that the job shows as failed."""
    troubled = harvest.addresses.filter(state__in=TROUBLES).order_by("pk")
    if not files and (first := troubled.first()):
        listed = harvest.addresses.filter(kind=first.kind).exclude(state__in=(*TROUBLES, Result.LEFT_OUT))
        if first.kind != Address.Kind.ATTACHMENT and not listed.exists():
            raise Refusal(first.cause)
    summary = _("Files handed to the import: %d.") % files if files else _("Nothing new was found.")
    if count := troubled.count():
        summary += " " + _("Addresses that failed or were not allowed: %d.") % count
    return summary
