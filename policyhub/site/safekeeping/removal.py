"""Taking a project's rows and files away, a few at a time, so that other projects' annotators do not wait."""

import shutil
import uuid
from collections.abc import Callable

from django.db import connection, models

from annotation.coding import pacing
from policyhub.core.database import chunks, writing
from policyhub.core.models import Project, User
from policyhub.site.safekeeping import belongings


def remove(project: Project, progress: Callable[[float], None]) -> None:
    """If it is cut off, `clear_leftovers` goes on."""
    Project.objects.filter(pk=project.pk).update(name=f"~{uuid.uuid4().hex}", state=Project.State.PARTIAL)
    for path in belongings.paths_of(project, belongings.STORED | belongings.DERIVED):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    tables = [model for model in reversed(belongings.tables()) if model is not Project]
    for done, model in enumerate(tables):
        rows = belongings.rows_of(project, model)
        for link in (each.name for each in belongings.links_of(model) if each.related_model is model):
            rows.filter(**{f"{link}__isnull": False}).update(**{link: None})
        for ids in chunks(list(rows.values_list("pk", flat=True)), pacing.BATCH_SIZE):
            pacing.make_way()
            _delete(model, ids)
            progress(done / len(tables))
    with writing():
        User.objects.filter(username__startswith=f"{project.pk}:").delete()
        _delete(Project, [project.pk])


def clear_leftovers(progress: Callable[[float], None]) -> None:
    """The caller holds the lock of all jobs that open or delete a project."""
    for project in Project.objects.filter(state=Project.State.PARTIAL):
        remove(project, progress)


def _delete(model: type[models.Model], ids: list[int]) -> None:
    """Django would load each row, and look for those that point at it."""
    quote, marks = connection.ops.quote_name, ", ".join(["%s"] * len(ids))
    table, key = quote(model._meta.db_table), quote(str(model._meta.pk.column))
    with writing(), connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE {key} IN ({marks})", ids)
