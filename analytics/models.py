from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotation.codebooks.models import Codebook
from policyhub.core.models import Job, Project, User


class SavedGrouping(models.Model):
    """A project's own way to group units. `data.definitions` reads its lines."""

    class Kind(models.TextChoices):
        PERIODS = "periods", _("Periods")
        GROUPS = "groups", _("Groups of places, or of a field's values")
        TOPICS = "topics", _("Topics, by keywords")

    project = models.ForeignKey(Project, models.CASCADE, related_name="groupings")
    name = models.CharField(_("name"), max_length=60)
    kind = models.CharField(max_length=10, choices=Kind)
    field = models.CharField(max_length=200, blank=True, help_text="For topics, empty is the units' text.")
    lines = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="grouping_name")]


class ThemeRun(models.Model):
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="theme_runs")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    title = models.TextField()
    result = models.JSONField(help_text="See `theming`.")


class Section(models.Model):
    """A view that was chosen for the codebook's next saved report."""

    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="sections")
    analysis = models.CharField(max_length=20)
    query = models.TextField(blank=True, help_text="As in the view's address.")
    title = models.TextField()


class SavedReport(models.Model):
    """Its files are written once, and never again."""

    FORMATS = ("html", "docx", "xlsx")

    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="reports")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    title = models.TextField()
    language = models.CharField(max_length=10, choices=settings.LANGUAGES)
    created_at = models.DateTimeField(auto_now_add=True)

    def path(self, format: str) -> Path:
        return settings.HOME / "reports" / str(self.codebook_id) / f"{self.job_id}.{format}"

    def delete_files(self) -> None:
        for format in self.FORMATS:
            self.path(format).unlink(missing_ok=True)
