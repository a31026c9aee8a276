from typing import Self

from django.db import models

from policyhub.core.models import Job, Project, User

STANDARD_FIELDS = ("document", "title", "date", "region", "issuer", "source")


class Import(models.Model):
    """Files that come in together. Their rows are written hidden, and shown by one update."""

    class State(models.TextChoices):
        HIDDEN = "hidden"
        SHOWN = "shown"  # visible, but final answers of units that were there before still lag
        DONE = "done"

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    options = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.HIDDEN)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


VISIBLE = (Import.State.SHOWN, Import.State.DONE)


class Original(models.Model):
    """A file as it was given."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="originals")
    name = models.TextField()
    file = models.FileField()
    digest = models.CharField(max_length=64)


class Document(models.Model):
    """One policy text. Its characters lie in its whole-document unit."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="documents", db_index=False)
    batch = models.ForeignKey(Import, models.CASCADE, related_name="documents")
    original = models.ForeignKey(Original, models.CASCADE, related_name="+", db_index=False)
    number = models.PositiveIntegerField()
    key = models.TextField(blank=True, help_text="The `document` that groups a table's rows, if any.")
    title = models.TextField(blank=True)
    date = models.CharField(max_length=10, blank=True, help_text="ISO, possibly partial: 2021, 2021-03.")
    region = models.TextField(blank=True)
    issuer = models.TextField(blank=True, help_text="Several are separated by |.")
    source = models.TextField(blank=True)
    fields = models.JSONField(null=True, help_text="The user's own fields.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="document_number")]
        indexes = [models.Index(fields=["project", "key"], name="document_key")]


class UnitQuerySet(models.QuerySet["Unit"]):
    def current(self) -> Self:
        return self.filter(retired=False, batch__state__in=VISIBLE)


class Unit(models.Model):
    """An immutable span of a document. A document of one passage has one unit, in both capacities."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="units", db_index=False)
    batch = models.ForeignKey(Import, models.CASCADE, related_name="units")
    document = models.ForeignKey(Document, models.CASCADE, related_name="units")
    key = models.TextField(help_text="The `id` of tables and exports.")
    number = models.TextField(help_text="To cite it by, such as 12-3-2.")
    is_passage = models.BooleanField()
    is_whole = models.BooleanField()
    start = models.PositiveIntegerField(help_text="Where the text starts in the whole document's.")
    text = models.TextField()
    headings = models.JSONField(null=True)
    fields = models.JSONField(null=True, help_text="Metadata in which it differs from its document.")
    retired = models.BooleanField(default=False)

    objects = UnitQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "key"], name="unit_key")]
