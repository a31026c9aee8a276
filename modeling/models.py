from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotation.codebooks.models import Codebook


class ModelVersion(models.Model):
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    recipe = models.CharField(max_length=30)
    seed = models.PositiveBigIntegerField()
    revision = models.PositiveIntegerField(help_text="The codebook's, when it was trained.")
    trained_on = models.PositiveIntegerField(help_text="Units with a final answer.")
    label_ids = models.JSONField(help_text="The columns of its prediction matrix.")
    scores = models.JSONField(help_text="For each dimension: micro and macro F1, and what they rest on.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["codebook", "number"], name="version_number")]

    @property
    def predictions_path(self) -> Path:
        return settings.HOME / "models" / str(self.codebook_id) / f"{self.number}.npy"


class Loop(models.Model):
    """A codebook's learning loop: when it retrains, and which version is live."""

    codebook = models.OneToOneField(Codebook, models.CASCADE, primary_key=True, related_name="loop")
    retrain_every = models.PositiveIntegerField(
        _("Retrain after this many new final answers"),
        default=20,
        help_text=_("With 0, a model is trained only when you ask for one."),
    )
    changes_seen = models.PositiveBigIntegerField(default=0, help_text="`Queue.changes` at the last run.")
    live = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")


def live_version(codebook: Codebook) -> ModelVersion | None:
    loop = Loop.objects.select_related("live").filter(codebook=codebook).first()
    return loop.live if loop else None
