"""The sample project. Its texts are invented, and its labels are model-labelled."""

from importlib.resources import files

from django.core.files.base import ContentFile
from django.utils.translation import gettext as _

from annotation.codebooks.editing import create_from_starter
from annotation.exchange import batches
from annotation.exchange.importing import request_import
from annotation.exchange.options import Options
from policyhub.core.database import writing
from policyhub.core.models import Project, User


def make_sample_project(author: User) -> Project:
    """It goes the way of any import, which then sets off training. A second click finds the first."""
    with writing():
        if made := Project.objects.visible().filter(is_sample=True).first():
            return made
        name = "sample"
        while Project.objects.filter(name__iexact=name).exists():
            name += "-1"
        project = Project.objects.create(name=name, title=_("Sample: policy instruments"), is_sample=True)
        create_from_starter(project, author, "instruments")
        units = ContentFile(files(__name__).joinpath("units.csv").read_bytes(), name="invented-units.csv")
        request_import(batches.store(project, author, [units], Options()))
    return project
