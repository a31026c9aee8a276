"""Bringing files in."""

from collections import defaultdict
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.corpus import models
from annotation.exchange import batches, coders
from annotation.exchange.columns import ROLES
from annotation.exchange.importing import request_import
from annotation.exchange.intake import Incoming
from annotation.exchange.options import METHODS, Options
from annotation.exchange.separators import BETWEEN_LABELS, BETWEEN_LEVELS
from policyhub.core.models import Role
from policyhub.site.api.frame import Call, Paged, Shape, operation, page_of
from policyhub.site.api.jobs import Job

LEFT_OUT_LISTED = 500


class Column(serializers.RegexField):
    def __init__(self) -> None:
        super().__init__(rf"^.+=({'|'.join(ROLES)})$", max_length=300)


class NewImport(Shape):
    files = serializers.ListField(
        child=serializers.FileField(max_length=1000),
        min_length=1,
        help_text="Tables, documents or ZIP archives.",
    )
    split = serializers.BooleanField(required=False, help_text="Each row is a whole document, to be split.")
    method = serializers.ChoiceField(list(METHODS), required=False, help_text="How documents are split.")
    keep_copies = serializers.BooleanField(required=False, help_text="Count copies of a document too.")
    random_sample = serializers.BooleanField(
        required=False, help_text="The labelled rows were drawn by chance."
    )
    codebook = serializers.CharField(
        required=False, max_length=100, help_text="The one that the labels are of."
    )
    dimension = serializers.CharField(
        required=False, max_length=100, help_text="That of the `labels` column."
    )
    coders = serializers.ChoiceField([coders.MEMBERS, coders.OTHERS], required=False)
    encoding = serializers.CharField(required=False, max_length=40)
    label_separator = serializers.ChoiceField(list(BETWEEN_LABELS), required=False)
    level_separator = serializers.ChoiceField(list(BETWEEN_LEVELS), required=False)
    sheet = serializers.CharField(required=False, max_length=100)
    date_order = serializers.ChoiceField(["day-first", "month-first"], required=False)
    columns = serializers.ListField(child=Column(), required=False, help_text="Each as NAME=ROLE.")


class LeftOut(Shape):
    name = serializers.CharField()
    problem = serializers.CharField()


class Import(Shape):
    id = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    files = serializers.ListField(child=serializers.CharField(), help_text="An archive or a folder is one.")
    job = Job(allow_null=True, help_text="Null while it is only previewed on its page.")
    left_out = LeftOut(many=True, help_text=f"The first {LEFT_OUT_LISTED} files that could not be read.")


def _shown(imports: list[models.Import]) -> list[dict[str, Any]]:
    files = defaultdict(list)
    originals = models.Original.objects.filter(batch__in=imports).order_by("pk")
    for file in originals.values("batch", "name", "problem"):
        files[file["batch"]].append(file)
    return [
        vars(batch)
        | {
            "job": batch.job,
            "files": batches.outermost(file["name"] for file in files[batch.pk]),
            "left_out": [file for file in files[batch.pk] if file["problem"]][:LEFT_OUT_LISTED],
        }
        for batch in imports
    ]


@operation(Role.MANAGER, query=Paged, reply=page_of(Import))
def list_imports(call: Call) -> Any:
    """List imports

    The newest first."""
    return call.page(call.project.imports.select_related("job"), _shown, "-pk")


@operation(Role.MANAGER, body=NewImport, reply=Import, status=202)
def start_import(call: Call) -> Any:
    """Import files

    The options are those of `policyhub import`. If a table is refused, the job fails with the cause, and
    nothing is added."""
    files = [Incoming(file.file, file.name) for file in call.body.pop("files")]
    columns = dict(pair.rsplit("=", 1) for pair in call.body.pop("columns", []))
    batch = batches.store(call.project, call.user, files, Options(columns=columns, **call.body))
    request_import(batch)
    return _shown([batch])[0]


@operation(Role.MANAGER, reply=Import)
def get_import(call: Call, import_id: int) -> Any:
    """Get an import"""
    return _shown([get_object_or_404(call.project.imports, pk=import_id)])[0]
