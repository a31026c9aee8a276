"""Codebooks, and the changes that touch no answer's meaning or only add to it."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import exceptions, serializers

from annotation.codebooks import drafts, editing, models, paths, sheets
from annotation.codebooks.pages import own_codebook
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.coding.items import count_states
from policyhub.core.errors import Refusal
from policyhub.core.models import Role
from policyhub.site.api.frame import Call, Paged, Shape, operation, page_of


class NewLabel(Shape):
    path = serializers.CharField(
        max_length=3000, help_text="Such as `Supply > Funding`. Parents are made too."
    )
    code = serializers.CharField(required=False, allow_blank=True, max_length=drafts.MAX_LENGTHS["code"])
    second_name = serializers.CharField(required=False, allow_blank=True, max_length=paths.MAX_NAME_LENGTH)
    definition = serializers.CharField(
        required=False, allow_blank=True, max_length=drafts.MAX_LENGTHS["definition"]
    )
    examples = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=drafts.MAX_EXAMPLES
    )
    exclusive = serializers.BooleanField(required=False, help_text="It must stand alone.")
    id = serializers.IntegerField(required=False, help_text="Ignored, so that a reply can be sent back.")
    is_choosable = serializers.BooleanField(required=False, help_text="Likewise.")


class Label(NewLabel):
    id = serializers.IntegerField(help_text="It stays when the label is renamed or moved.")
    is_choosable = serializers.BooleanField()


class NewDimension(Shape):
    name = serializers.CharField(max_length=drafts.MAX_TITLE_LENGTH)
    multi_label = serializers.BooleanField(required=False)
    max_labels = serializers.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=drafts.MAX_CHOSEN
    )
    parents_allowed = serializers.BooleanField(required=False, help_text="A parent may be chosen alone.")
    labels = NewLabel(many=True, min_length=1, max_length=drafts.MAX_LABELS)  # type: ignore[call-arg]


class Dimension(NewDimension):
    labels = Label(many=True)


class CodebookChange(Shape):
    dimensions = NewDimension(many=True, min_length=1, max_length=drafts.MAX_DIMENSIONS)  # type: ignore[call-arg]


class NewCodebook(CodebookChange):
    name = serializers.CharField(max_length=drafts.MAX_TITLE_LENGTH)
    scope = serializers.ChoiceField(
        models.Codebook.Scope.values, default=models.Codebook.Scope.PASSAGES.value
    )


class Counts(Shape):
    open = serializers.IntegerField()
    disputed = serializers.IntegerField()
    final = serializers.IntegerField()
    total = serializers.IntegerField()


class Codebook(NewCodebook):
    id = serializers.IntegerField()
    revision = serializers.IntegerField()
    dimensions = Dimension(many=True)
    units = Counts()


def _shown(codebook: models.Codebook) -> dict[str, Any]:
    def dimension(tree: Tree) -> dict[str, Any]:
        labels = [
            vars(it.label) | {"path": it.full_name, "is_choosable": tree.is_choosable(it)}
            for it in tree.nodes
        ]
        return vars(tree.dimension) | {"labels": labels}

    dimensions = list(map(dimension, scheme_of(codebook).trees))
    return vars(codebook) | {"dimensions": dimensions, "units": count_states(codebook)}


def _sheet(dimensions: list[dict[str, Any]]) -> sheets.Sheet:
    """The codebook as its file would have it, so that the same rules hold. Rows are counted by label."""
    header = ["dimension", "label", *drafts.RULES, *drafts.DESCRIPTION]
    records = (
        dimension | label | {"dimension": dimension["name"], "label": label["path"]}
        for dimension in dimensions
        for label in dimension["labels"]
    )
    rows = ([sheets.cell(record[name]) if name in record else "" for name in header] for record in records)
    try:
        return sheets.read_sheet(header, enumerate(rows, 1))
    except Refusal as refusal:
        said = [_("Each label counts as a row."), *str(refusal).splitlines()]
        raise exceptions.ValidationError({"dimensions": said}) from refusal


@operation(Role.ANNOTATOR, query=Paged, reply=page_of(Codebook))
def list_codebooks(call: Call) -> Any:
    """List codebooks"""
    return call.page(call.project.codebooks.visible(), lambda page: list(map(_shown, page)))


@operation(Role.MANAGER, body=NewCodebook, reply=Codebook, status=201)
def create_codebook(call: Call) -> Any:
    """Make a codebook

    A job then puts the units into its queue."""
    sheet = _sheet(call.body.pop("dimensions"))
    return _shown(editing.create_from_sheet(call.project, call.user, sheet, **call.body))


@operation(Role.ANNOTATOR, reply=Codebook)
def get_codebook(call: Call, codebook_id: int) -> Any:
    """Get a codebook"""
    return _shown(own_codebook(call.member, codebook_id))


@operation(Role.MANAGER, body=CodebookChange, reply=Codebook)
def update_codebook(call: Call, codebook_id: int) -> Any:
    """Add dimensions and labels, or describe them

    Nothing is removed, not even by an empty value. After a new label, answered units are asked again.
    Merging, splitting, moving and retiring are done on its page, which shows their effect first."""
    codebook = own_codebook(call.member, codebook_id)
    editing.update_from_sheet(codebook, call.user, _sheet(call.body["dimensions"]))
    return _shown(codebook)
