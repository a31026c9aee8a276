from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef, Subquery
from django.db.models.functions import Coalesce


def mark_units_asked_again(apps: Any, schema_editor: Any) -> None:
    """Units that wait for a label or dimension that was added after they were answered."""
    Answer, Item = (apps.get_model("coding", name) for name in ("Answer", "Item"))
    labels = apps.get_model("codebooks", "Label").objects.filter(
        dimension__codebook=OuterRef("codebook"), revision__lte=OuterRef("codebook__revision")
    )
    waiting = Item.objects.filter(Exists(Answer.objects.filter(item=OuterRef("pk"))), vacancies__gt=0)
    newest = waiting.annotate(newest=Subquery(labels.order_by("-revision").values("revision")[:1]))
    for codebook_id, revision in set(newest.values_list("codebook", "newest")):
        outdated = Answer.objects.filter(item=OuterRef("pk"), revision__lt=revision).order_by("-pk")
        waiting.filter(codebook=codebook_id).update(
            asked_from=Coalesce(Subquery(outdated.values("pk")[:1]), 0) + 1
        )


class Migration(migrations.Migration):
    dependencies = [("coding", "0003_teamwork")]

    operations = [migrations.RunPython(mark_units_asked_again, migrations.RunPython.noop)]
