from django.db import models
from django.utils.translation import gettext_lazy as _

from policyhub.core.models import Project, User


class CodebookQuerySet(models.QuerySet["Codebook"]):
    def visible(self) -> "CodebookQuerySet":
        return self.filter(revision__gt=0).order_by("pk")


class Codebook(models.Model):
    """Dimensions and labels of a later revision than this are hidden: an import is still writing them."""

    class Scope(models.TextChoices):
        PASSAGES = "passages", _("Passages")
        DOCUMENTS = "documents", _("Whole documents")

    project = models.ForeignKey(Project, models.CASCADE, related_name="codebooks")
    name = models.CharField(_("name"), max_length=100)
    scope = models.CharField(_("what is labelled"), max_length=10, choices=Scope, default=Scope.PASSAGES)
    revision = models.PositiveIntegerField(default=0)
    grows_by_import = models.BooleanField(default=False)
    summary = models.TextField(default="none", help_text="The method of the summaries that annotators see.")

    objects = CodebookQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="codebook_name")]

    @property
    def unit_filter(self) -> dict[str, bool]:
        return {"is_whole" if self.scope == Codebook.Scope.DOCUMENTS else "is_passage": True}


class Dimension(models.Model):
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="dimensions")
    name = models.CharField(max_length=100)
    multi_label = models.BooleanField(default=False)
    max_labels = models.PositiveSmallIntegerField(null=True, help_text="Where several may be chosen.")
    parents_allowed = models.BooleanField(default=False, help_text="May a parent be chosen alone?")
    revision = models.PositiveIntegerField(help_text="The revision that added it.")


class Label(models.Model):
    """Never deleted, as answers hold its id. `scheme.Tree.read` says what an older answer means today."""

    class Colour(models.TextChoices):
        RED = "red", _("Red")
        ORANGE = "orange", _("Orange")
        YELLOW = "yellow", _("Yellow")
        GREEN = "green", _("Green")
        TEAL = "teal", _("Teal")
        BLUE = "blue", _("Blue")
        PURPLE = "purple", _("Purple")
        PINK = "pink", _("Pink")
        BROWN = "brown", _("Brown")
        GREY = "grey", _("Grey")

    dimension = models.ForeignKey(Dimension, models.CASCADE, related_name="labels")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    position = models.PositiveIntegerField(null=True, help_text="Among its siblings. With none, it is last.")
    code = models.TextField(blank=True, default="")
    name = models.TextField()
    second_name = models.TextField(blank=True, help_text="The name in a second language.")
    former_names = models.JSONField(default=list, help_text="So that older tables still find it.")
    former_parents = models.JSONField(default=list, help_text="Likewise: ids, or null for the top.")
    definition = models.TextField(blank=True)
    examples = models.JSONField(default=list, help_text="Texts, each on one line.")
    colour = models.CharField(max_length=10, choices=Colour, blank=True, default="")
    hotkey = models.CharField(max_length=1, blank=True, default="")
    exclusive = models.BooleanField(default=False, help_text="Must it stand alone?")
    revision = models.PositiveIntegerField(help_text="The revision that added it.")
    imported = models.BooleanField(default=False, help_text="Was it found in an imported table?")
    retired_at = models.PositiveIntegerField(null=True, help_text="The revision that took it out of use.")
    absences = models.JSONField(default=list, help_text="Earlier retirements: [from, until] revisions.")
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    split_from = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    recalled_at = models.PositiveIntegerField(default=0, help_text="Older answers with it are asked again.")
    regrouped_at = models.PositiveIntegerField(default=0, help_text="Older models mean something else by it.")


class Revision(models.Model):
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=30)
    details = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["codebook", "number"], name="revision_number")]
