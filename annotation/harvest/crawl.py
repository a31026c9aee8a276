"""Working through a harvest's waiting addresses. Each is settled in one transaction, with what it led to."""

import hashlib
import logging
from collections.abc import Callable
from urllib.parse import urlsplit

from django.db import DatabaseError
from django.utils.translation import gettext as _

from annotation.corpus.models import Document
from annotation.harvest import listings
from annotation.harvest.addresses import identity
from annotation.harvest.attachments import attachments, promised_suffix
from annotation.harvest.errors import Barred, Missing, Unwanted
from annotation.harvest.fetcher import Fetcher
from annotation.harvest.limits import MAX_ATTACHMENTS, MAX_FOUND, MAX_LISTING_PAGES
from annotation.harvest.links import Page, before_ellipsis
from annotation.harvest.listings import Entry
from annotation.harvest.models import Address, Harvest, Result, folder_of
from annotation.harvest.plans import words_in
from annotation.harvest.replies import Reply
from annotation.harvest.suffixes import OTHER_SUFFIXES, suffix_in, suffix_of, unread_kind
from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing
from policyhub.core.jobs.run import Cancelled, Run
from policyhub.core.models import ACTIVE_STATES

BLANK_PAGES_AT_END = 3  # so many in a row that are missing or repeat another, and the listing has ended

Kind = Address.Kind

logger = logging.getLogger(__name__)


class Crawl:
    def __init__(self, run: Run, harvest: Harvest) -> None:
        self.run, self.harvest, self.plan = run, harvest, harvest.plan
        self.fetcher = Fetcher(self._report)
        self.waiting = harvest.addresses.filter(state=Result.WAITING)
        self.listed = {identity(url) for url in harvest.addresses.values_list("url", flat=True)}
        self.elsewhere = _known_elsewhere(harvest)
        fetched = harvest.addresses.filter(state=Result.FETCHED).values_list("landed", "digest")
        self.here = {key for landed, digest in fetched for key in (identity(landed), digest)}
        self.lists_seen: set[int] = set()
        self.blank_pages = 0
        self.done, self.left = 0, self.waiting.count()
        self.step = (0.0, "")

    def fetch_all(self) -> None:
        folder_of(self.harvest.pk).mkdir(parents=True, exist_ok=True)
        try:
            while address := self.waiting.order_by("kind", "pk").first():
                self._visit(address)
        finally:
            self.fetcher.close()

    def _report(self) -> None:
        self.run.progress(*self.step)

    def _visit(self, address: Address) -> None:
        is_listing = address.kind == Kind.LISTING
        if is_listing:
            self.step = 0, _("Reading the listing: page %d") % (self.done + 1)
        else:
            self.step = self.done / max(self.done + self.left, 1), _("Addresses left: %d") % self.left
        self._report()
        found = self._attempt(self._read_listing if is_listing else self._fetch_document, address)
        with writing():
            if not self.run.is_current:
                raise Cancelled
            address.save()
            Address.objects.bulk_create(found, batch_size=500)
            if is_listing and self.blank_pages >= BLANK_PAGES_AT_END:
                self.left -= self.waiting.filter(kind=Kind.LISTING).update(
                    state=Result.LEFT_OUT, cause=_("The listing ended before this page.")
                )
        self.done += 1
        self.left += sum(each.state == Result.WAITING for each in found) - 1

    def _attempt(self, step: Callable[[Address], list[Address]], address: Address) -> list[Address]:
        """Whatever is wrong with one address, the rest go on; but not if our disk or database fails."""
        address.cause = ""
        try:
            return step(address)
        except Refusal as refusal:
            states = {Barred: Result.REFUSED, Unwanted: Result.LEFT_OUT}
            address.state, address.cause = states.get(type(refusal), Result.FAILED), str(refusal)
        except (Cancelled, DatabaseError, OSError):
            raise
        except Exception as error:
            logger.exception("Harvesting %s failed", address.url)
            address.state, address.cause = Result.FAILED, _("Unexpected error: %s") % repr(error)[:200]
        return []

    def _new(self, kind: Address.Kind, entries: list[Entry], page: Address | None = None) -> list[Address]:
        fresh = {identity(entry.url): entry for entry in entries if identity(entry.url) not in self.listed}
        if kind == Kind.DOCUMENT and len(self.listed) + len(fresh) > MAX_FOUND:
            self.blank_pages = BLANK_PAGES_AT_END
            raise Refusal(
                _("A harvest holds %d addresses at most. Start another for the pages from here on.")
                % MAX_FOUND
            )
        self.listed.update(fresh)
        return [
            Address(harvest=self.harvest, kind=kind, url=entry.url, title=entry.title, page=page)
            for entry in fresh.values()
        ]

    def _read_listing(self, address: Address) -> list[Address]:
        try:
            reply = self.fetcher.get(address.url)
        except Missing as missing:
            self.blank_pages += 1
            if self.lists_seen and self.plan.pattern:  # the last page's number is often a generous guess
                raise Unwanted(str(missing)) from missing
            raise
        entries = self._entries(reply.page) if reply.is_page else []
        if not entries:
            self.blank_pages += 1
            raise Refusal(
                _(
                    "No list of documents was found on this page. If a browser shows one, a script fills it "
                    "in, and PolicyHub runs no scripts. Copy the documents' addresses from the browser, and "
                    "harvest them as a list of addresses."
                )
            )
        if (content := hash(tuple(entries))) in self.lists_seen:
            self.blank_pages += 1
            raise Unwanted(_("It shows the same list as an earlier page."))
        self.lists_seen.add(content)
        self.blank_pages = 0

        found = self._new(Kind.DOCUMENT, entries)
        for each in found:
            # The words may be in the part of a title that the listing cut off; its own page will tell.
            if cause := self._objection(each.title, is_whole=not before_ellipsis(each.title)):
                each.state, each.cause = Result.LEFT_OUT, cause
        address.state = Result.LISTED
        address.cause = _("Entries: %(all)d. New: %(new)d.") % {"all": len(entries), "new": len(found)}
        return found + self._next_page(address, reply.page) if self.plan.follow else found

    def _entries(self, page: Page) -> list[Entry]:
        entries = listings.entries(page)
        if self.plan.words:
            entries += [each for each in listings.titled_links(page) if words_in(each.title, self.plan.words)]
        return list({each.url: each for each in entries}.values())

    def _next_page(self, address: Address, page: Page) -> list[Address]:
        if not (url := listings.next_link(page)):
            return []
        if self.harvest.addresses.filter(kind=Kind.LISTING).count() >= MAX_LISTING_PAGES:
            address.cause += " " + _("No more than %d pages of a listing are read.") % MAX_LISTING_PAGES
            return []
        return self._new(Kind.LISTING, [Entry(url, "")])

    def _objection(self, title: str, is_whole: bool = True) -> str:
        if excluded := words_in(title, self.plan.without):
            return _("Its title has “%s”.") % excluded[0]
        if is_whole and self.plan.words and not words_in(title, self.plan.words):
            return _("Its title has none of the words.")
        return ""

    def _fetch_document(self, address: Address) -> list[Address]:
        if identity(address.url) in self.elsewhere:
            address.state = Result.KNOWN
            return []
        if (suffix := suffix_in(address.url)) in OTHER_SUFFIXES:
            raise Unwanted(unread_kind(suffix))
        reply = self.fetcher.get(address.url, address.page.landed if address.page else "")
        _check_arrival(address, reply)
        if start := before_ellipsis(address.title):
            address.title = (reply.is_page and reply.page.complete(start)) or address.title
        name = reply.file_name(address.title)
        if address.kind == Kind.DOCUMENT and (cause := self._objection(address.title)):
            raise Unwanted(cause)

        digest, landed = hashlib.sha256(reply.content).hexdigest(), identity(reply.url)
        if landed in self.elsewhere or landed in self.here or (digest in self.here and not reply.is_page):
            address.state, address.landed = Result.KNOWN, reply.url
            address.cause = _("Another address brought the same document.")
            return []
        files = attachments(reply.page) if reply.is_page and address.kind == Kind.DOCUMENT else []
        if len(files) > MAX_ATTACHMENTS:
            numbers = {"all": len(files), "most": MAX_ATTACHMENTS}
            address.cause = _("It has %(all)d attachments. The first %(most)d are fetched.") % numbers
        if digest != address.digest:  # otherwise it is as unreadable as last time
            address.original = None
        with replacing(address.path) as stream:
            stream.write(reply.content)
        address.state, address.landed, address.name, address.digest = Result.FETCHED, reply.url, name, digest
        self.here |= {landed, digest}
        return self._new(Kind.ATTACHMENT, files[:MAX_ATTACHMENTS], address)


def _check_arrival(address: Address, reply: Reply) -> None:
    """Sites answer for what they have lost, or will not hand out, with some other page."""
    if not reply.is_page or reply.sent_as:
        return
    if urlsplit(reply.url)[2:4] == ("/", "") != urlsplit(address.url)[2:4]:
        raise Refusal(_("The address now leads to the site's home page. The document may have been removed."))
    is_attachment = address.kind == Kind.ATTACHMENT
    if suffix_of(urlsplit(address.url).path) or (
        is_attachment and promised_suffix(address.url, address.title)
    ):
        raise Refusal(_("The site sent a web page instead of the file. Try the link in a browser."))
    if is_attachment:
        raise Unwanted(_("The link leads to a web page, not to a file."))


def _known_elsewhere(harvest: Harvest) -> set[str]:
    """What the project's other harvests and imports have brought, or are just importing."""
    others = Address.objects.filter(harvest__project=harvest.project).exclude(harvest=harvest)
    arriving = others.having(Result.FETCHED).filter(original__batch__job__state__in=ACTIVE_STATES)
    documents = Document.objects.filter(project=harvest.project).visible().filter(fields__has_key="url")
    urls = [str(url) for url in documents.values_list("fields__url", flat=True)]
    for rows in others.having(Result.IMPORTED), arriving:
        urls += [url for pair in rows.values_list("url", "landed") for url in pair]
    return set(map(identity, urls))
