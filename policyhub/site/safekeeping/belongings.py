"""Which rows and files are a project's."""

from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import models

from policyhub.core.models import Project, User
from policyhub.site.safekeeping.container import Model, ours

# Folders of the data folder, with the table whose ids name what is in them.
STORED = {
    "originals": "core.Project",
    "replies": "core.Project",
    "models": "codebooks.Codebook",
    "reports": "codebooks.Codebook",
    "harvests": "harvest.Harvest",
}
DERIVED = {
    "cache": "core.Project",
    "embeddings": "core.Project",
    "downloads": "core.Project",
    "drafts": "codebooks.Codebook",
}


def links_of(model: Model) -> list[models.ForeignKey]:
    return [field for field in model._meta.concrete_fields if isinstance(field, models.ForeignKey)]


@cache
def _way_to_project(model: Model) -> tuple[str, ...] | None:
    """The shortest, along links that every row has."""
    if model is Project:
        return ()
    links = (each for each in links_of(model) if each.related_model is Project or not each.null)
    ways = ((each.name, _way_to_project(each.related_model)) for each in links)
    return min(((name, *way) for name, way in ways if way is not None), key=len, default=None)


@cache
def tables() -> list[Model]:
    """Those with rows of a project, each after those that it points at."""
    own = [model for model in ours(apps) if _way_to_project(model) is not None]
    after = {model: [each.related_model for each in links_of(model)] for model in own}
    ordered = TopologicalSorter({model: [it for it in after[model] if it is not model] for model in own})
    return [model for model in ordered.static_order() if model is not User]


def rows_of(project: Project, model: Model) -> models.QuerySet:
    return model._default_manager.filter(**{"__".join(_way_to_project(model) or ["pk"]): project.pk})


def paths_of(project: Project, folders: dict[str, str]) -> list[Path]:
    return [
        path
        for folder, table in folders.items()
        for pk in rows_of(project, apps.get_model(table)).values_list("pk", flat=True)
        for pattern in (str(pk), f"{pk}.*")
        for path in (settings.HOME / folder).glob(pattern)
    ]


def people_of(project: Project) -> models.QuerySet[User]:
    """Its members, and whoever else one of its rows names."""
    ids = {
        pk
        for model in tables()
        for link in links_of(model)
        if link.related_model is User
        for pk in rows_of(project, model).order_by().values_list(link.attname, flat=True).distinct()
    }
    return User.objects.filter(pk__in=ids - {None}).order_by("pk")
