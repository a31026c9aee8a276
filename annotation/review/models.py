from django.db import models

from annotation.coding.models import Item
from policyhub.core.models import User


class Claim(models.Model):
    """The unit that a reviewer has open, so that another is given a different one."""

    reviewer = models.OneToOneField(User, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()
