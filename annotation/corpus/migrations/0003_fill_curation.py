"""Give the units and documents of 0.1.0 their order, search text and sketch. No text or answer changes."""

from typing import Any

from django.db import migrations
from django.db.models import F

from annotation.corpus.copies import sketch_of
from annotation.corpus.search import searchable

PAGE_SIZE = 1000


def fill(apps: Any, schema_editor: Any) -> None:
    units = apps.get_model("corpus", "Unit").objects
    documents = apps.get_model("corpus", "Document").objects
    search_text = apps.get_model("corpus", "SearchText")
    units.update(position=F("pk"), replaced=F("retired"))

    last = 0
    columns = ("pk", "text", "headings", "key", "document", "is_passage")
    while page := list(units.filter(pk__gt=last).order_by("pk").values_list(*columns)[:PAGE_SIZE]):
        last = page[-1][0]
        search_text.objects.bulk_create(
            search_text(unit_id=pk, words=searchable(text, headings or ())) for pk, text, headings, *_ in page
        )
        for pk, text, _headings, key, document_id, is_passage in page:
            if not is_passage and not key.endswith("#whole"):  # it was split, not put together from rows
                documents.filter(pk=document_id).update(sketch=sketch_of(text))
                units.filter(document=document_id).update(position=pk)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0002_curation")]
    operations = [migrations.RunPython(fill)]
