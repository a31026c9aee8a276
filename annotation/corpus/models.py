from typing import Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from policyhub.core.models import Job, Project, User

STANDARD_FIELDS = ("document", "title", "date", "region", "issuer", "source")
DOCUMENT_FIELDS = STANDARD_FIELDS[1:]  # each is a column of `Document`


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
    fields = models.JSONField(default=dict, help_text="Metadata from where it was found, such as its url.")
    problem = models.TextField(blank=True, default="", help_text="Why the import left it out.")


READ, EDITED = "read", "edited"


class DocumentQuerySet(models.QuerySet["Document"]):
    def visible(self) -> Self:
        return self.filter(batch__state__in=VISIBLE)

    def read_whole(self) -> Self:
        """Those that were read and split, and did not come as a table's units."""
        return self.filter(sketch__isnull=False)


class Document(models.Model):
    """One policy text. Its characters lie in its whole-document unit."""

    class State(models.TextChoices):
        COUNTED = "counted", _("Counted")
        COPY = "copy", _("Copy")
        SCREENED = "screened", _("Screened out")

    project = models.ForeignKey(Project, models.CASCADE, related_name="documents", db_index=False)
    batch = models.ForeignKey(Import, models.CASCADE, related_name="documents")
    original = models.ForeignKey(Original, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()
    key = models.TextField(blank=True, help_text="The `document` that groups a table's rows, if any.")
    title = models.TextField(blank=True)
    date = models.CharField(max_length=10, blank=True, help_text="ISO, possibly partial: 2021, 2021-03.")
    region = models.TextField(blank=True)
    issuer = models.TextField(blank=True, help_text="Several are separated by |.")
    source = models.TextField(blank=True)
    fields = models.JSONField(null=True, help_text="All other metadata.")
    origins = models.JSONField(null=True, help_text="READ or EDITED, for the fields that no table gave.")
    state = models.CharField(max_length=10, choices=State, default=State.COUNTED)
    reason = models.TextField(blank=True, default="", help_text="Why it was screened out.")
    copy_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="copies")
    sketch = models.JSONField(null=True, help_text="To find its copies by. Rows of a table have none.")
    marks = models.JSONField(null=True, help_text="Its file's heading levels and table rows, by line.")

    objects = DocumentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="document_number")]
        indexes = [models.Index(fields=["project", "key"], name="document_key")]


class UnitQuerySet(models.QuerySet["Unit"]):
    def current(self) -> Self:
        """Those that count."""
        return self.filter(retired=False, batch__state__in=VISIBLE)

    def standing(self) -> Self:
        """Those that make up their documents today, whether they count or not."""
        return self.filter(replaced=False, batch__state__in=VISIBLE)

    def in_order(self) -> Self:
        """The order of import and, within a document, of reading."""
        return self.order_by("batch", "position", "start", "pk")


EXCLUDED = "excluded"  # the `aside` of a unit that a person took out


class Unit(models.Model):
    """An immutable span of a document. A document of one passage has one unit, in both capacities.

    What a reader removed from the file, such as menus, lies past the end of the whole-document unit.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="units", db_index=False)
    batch = models.ForeignKey(Import, models.CASCADE, related_name="units", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="units")
    key = models.TextField(help_text="The `id` of tables and exports.")
    number = models.TextField(help_text="To cite it by, such as 12-3-2.")
    is_passage = models.BooleanField()
    is_whole = models.BooleanField()
    start = models.PositiveIntegerField(help_text="Where the text starts in the whole document's.")
    text = models.TextField()
    headings = models.JSONField(null=True)
    fields = models.JSONField(null=True, help_text="Metadata in which it differs from its document.")
    retired = models.BooleanField(default=False, help_text="Replaced, aside, or in an uncounted document.")
    replaced = models.BooleanField(default=False)
    aside = models.CharField(max_length=12, blank=True, default="", help_text="Why it is set aside.")
    position = models.PositiveBigIntegerField(default=0, help_text="Of its row or file in the import.")

    objects = UnitQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "key"], name="unit_key"),
            models.Index(fields=["batch", "position", "start"], name="unit_order"),
        ]


class SearchText(models.Model):
    """A unit's headings and text in the form that is searched. Apart, so that units stay quick to scan."""

    unit = models.OneToOneField(Unit, models.CASCADE, related_name="search_text")
    words = models.TextField()


class Summary(models.Model):
    """Of a long unit, made by a machine."""

    unit = models.ForeignKey(Unit, models.CASCADE, related_name="summaries", db_index=False)
    method = models.TextField(help_text="“textrank”, or a model's name or folder.")
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["unit", "method"], name="one_summary_each")]


class Edit(models.Model):
    """Something that a person did to a document."""

    class Kind(models.TextChoices):
        MERGE = "merge", _("Merged units")
        SPLIT = "split", _("Split a unit")
        SPLIT_AGAIN = "split-again", _("Split the document again")
        UNDO = "undo", _("Undid a change")
        EXCLUDE = "exclude", _("Excluded units")
        RESTORE = "restore", _("Restored text")
        METADATA = "metadata", _("Changed metadata")
        SCREEN = "screen", _("Screened it out")
        COPY = "copy", _("Marked it as a copy")
        COUNT = "count", _("Counted it again")

    document = models.ForeignKey(Document, models.CASCADE, related_name="edits")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    kind = models.CharField(max_length=12, choices=Kind)
    details = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)
