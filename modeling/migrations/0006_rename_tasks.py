from typing import Any

from django.db import migrations
from django.db.models import Value
from django.db.models.functions import Replace


def rename(apps: Any, editor: Any) -> None:
    """A job that waits, or is tried again, names its function."""
    jobs = apps.get_model("core", "Job").objects
    jobs.update(task=Replace("task", Value("modeling.experiments."), Value("modeling.jobs.")))


class Migration(migrations.Migration):
    dependencies = [("modeling", "0005_inquiry")]
    operations = [migrations.RunPython(rename)]
