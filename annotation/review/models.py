from django.db import models

from annotation.codebooks.models import Codebook
from annotation.coding.models import FinalAnswer, Item
from policyhub.core.models import User


class Claim(models.Model):
    """The unit that a reviewer has open, so that another is given a different one."""

    reviewer = models.OneToOneField(User, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class Doubt(models.Model):
    """A final answer that a model disputes. It goes when that answer is changed or confirmed."""

    final = models.OneToOneField(FinalAnswer, models.CASCADE, related_name="doubt")
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="+")
    strength = models.FloatField()
    expected = models.JSONField(help_text="The model's label ids.")
