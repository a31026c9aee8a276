from pathlib import Path
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.utils.translation import gettext_lazy as _

from annotation.corpus.models import VISIBLE, Original
from annotation.harvest.plans import Plan
from policyhub.core.models import Job, Project, User


class Harvest(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="harvests")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    title = models.TextField()
    options = models.JSONField(help_text="Its `Plan`.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    in_round = models.BooleanField(
        default=False, help_text="A run was cut off: the next one goes on with it."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def plan(self) -> Plan:
        return Plan(**self.options)


class Result(models.TextChoices):
    """An address's state or, once its file has been through an import, what came of that."""

    IMPORTED = "imported", _("Imported")
    FETCHED = "fetched", _("Fetched")
    WAITING = "waiting", _("Waiting")
    KNOWN = "known", _("Already in the project")
    LEFT_OUT = "left-out", _("Left out")
    UNREADABLE = "unreadable", _("Unreadable")
    FAILED = "failed", _("Failed")
    REFUSED = "refused", _("Not allowed")
    LISTED = "listed", _("Listing read")


class AddressQuerySet(models.QuerySet["Address"]):
    def with_results(self) -> Self:
        fetched = Q(state=Result.FETCHED)
        return self.annotate(
            result=Case(
                When(fetched & Q(original__problem__gt=""), Value(Result.UNREADABLE)),
                When(fetched & Q(original__batch__state__in=VISIBLE), Value(Result.IMPORTED)),
                default=F("state"),
                output_field=models.CharField(),
            )
        )

    def having(self, *results: Result) -> Self:
        return self.with_results().filter(Q(result__in=results))


class Address(models.Model):
    """Something to fetch, and what came of it. These rows are all that a run needs to go on."""

    class Kind(models.IntegerChoices):
        """In the order of fetching: a page's attachments follow it at once, as their links may lapse."""

        LISTING = 1, _("Listing page")
        ATTACHMENT = 2, _("Attachment")
        DOCUMENT = 3, _("Document")

    harvest = models.ForeignKey(Harvest, models.CASCADE, related_name="addresses", db_index=False)
    kind = models.PositiveSmallIntegerField(choices=Kind)
    url = models.TextField()
    title = models.TextField(blank=True, help_text="The words of the link to it.")
    page = models.ForeignKey("self", models.CASCADE, null=True, related_name="attachments")
    state = models.CharField(max_length=10, choices=Result, default=Result.WAITING)
    cause = models.TextField(blank=True)
    landed = models.TextField(blank=True, help_text="Where its redirects ended.")
    name = models.TextField(blank=True, help_text="Of its file.")
    digest = models.CharField(max_length=64, blank=True)
    original = models.ForeignKey(Original, models.SET_NULL, null=True, related_name="+")

    objects = AddressQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["harvest", "url"], name="address_once")]
        indexes = [models.Index(fields=["harvest", "state", "kind", "id"], name="address_turn")]

    @property
    def path(self) -> Path:
        """Where its bytes wait until an import has brought them into the project."""
        return folder_of(self.harvest_id) / str(self.pk)


def folder_of(harvest_id: int) -> Path:
    return Path(settings.HOME, "harvests", str(harvest_id))
