"""Documents and units, a page at a time or as one table."""

from typing import Any

from django.db.models import QuerySet
from django.http import QueryDict
from django.utils.translation import gettext as _
from rest_framework import exceptions, serializers

from analytics.pages.export import answers_download, units_download
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Scheme, scheme_of
from annotation.coding.models import COUNTED_STATES, Item
from annotation.corpus import metadata, models
from annotation.review.labels import final_choices
from annotation.review.searching import FIELD_FILTERS, UnitSearchForm
from modeling.models import live_version
from policyhub.core.downloads import FORMATS
from policyhub.core.models import Role
from policyhub.site.api import labels
from policyhub.site.api.frame import FILE, Call, InCodebook, Paged, Shape, check, operation, page_of

STATES = [state.value for state in COUNTED_STATES]
IN_FORM = {"words": "q", "from": "first", "to": "last", "state": "state"}


class Filters(InCodebook):
    words = serializers.CharField(required=False, max_length=200, help_text="As in the search box.")
    vars()["from"] = serializers.CharField(required=False, help_text="A date: 2024, 2024-01 or 2024-01-31.")
    to = serializers.CharField(required=False, help_text="Likewise.")


class Search(Filters):
    key = serializers.CharField(required=False, trim_whitespace=False, help_text="The `id` of your table.")
    where = serializers.ListField(
        child=serializers.RegexField(r"^[^=]+=", max_length=400),
        required=False,
        max_length=len(FIELD_FILTERS),
        help_text='Each as FIELD=PART, or FIELD="WHOLE VALUE". For a year, use `from` and `to`.',
    )
    vars()["label"] = serializers.CharField(required=False, help_text="A final label, or a parent of one.")
    dimension = serializers.CharField(required=False, help_text="That label's, where there are several.")
    state = serializers.ChoiceField(STATES, required=False)


class UnitQuery(Search, Paged):
    pass


class ExportQuery(Search):
    format = serializers.ChoiceField(list(FORMATS), default="csv")


class UnitExportQuery(ExportQuery):
    main_label = serializers.BooleanField(default=False, help_text="Add the most probable predicted label.")
    probabilities = serializers.BooleanField(default=False, help_text="Add a column for each label.")


class Unit(Shape):
    id = serializers.IntegerField()
    key = serializers.CharField(help_text="The `id` of imported and exported tables.")
    number = serializers.CharField(help_text="To cite it by.")
    document_id = serializers.IntegerField()
    headings = serializers.ListField(child=serializers.CharField())
    text = serializers.CharField()
    metadata = serializers.DictField(child=serializers.CharField())
    state = serializers.ChoiceField(STATES, allow_null=True, help_text="Null outside a codebook's queue.")
    labels = labels.labels_field("The final answer.")
    predicted = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()),
        help_text="By the live model, in the same form.",
    )


class Document(Shape):
    id = serializers.IntegerField()
    number = serializers.IntegerField()
    state = serializers.ChoiceField(models.Document.State.values)
    reason = serializers.CharField(allow_blank=True, help_text="Why it was screened out.")
    copy_of_id = serializers.IntegerField(allow_null=True)
    metadata = serializers.DictField(child=serializers.CharField())


def searched(call: Call) -> QuerySet[models.Unit]:
    asked, query = call.query, QueryDict(mutable=True)
    query.update({IN_FORM[name]: asked[name] for name in IN_FORM if name in asked})
    where = [pair.split("=", 1) for pair in asked.get("where", [])]
    for place, (field, value) in zip(FIELD_FILTERS, where, strict=False):
        query[f"field{place}"], query[f"value{place}"] = field, value
    if "label" in asked:
        scheme = scheme_of(call.codebook)
        dimension = labels.tree_of(scheme, asked.get("dimension")).dimension.name
        [[label_id]] = labels.chosen(scheme, {dimension: [asked["label"]]}, scheme.revision, "label").values()
        query["label"] = str(label_id)
    elif "dimension" in asked:
        raise exceptions.ValidationError({"dimension": [_("It goes with `label`.")]})
    names = {theirs: ours for ours, theirs in IN_FORM.items()}
    check(
        form := UnitSearchForm(call.project, call.codebook_if_any, query), lambda it: names.get(it, "where")
    )
    units = form.units().filter(project=call.project, key=asked["key"]) if "key" in asked else form.units()
    if where and not units.exists():
        form.refuse_unknown_fields()
    return units


def described(codebook: Codebook | None, unit_ids: list[int]) -> list[dict[str, Any]]:
    """In the order given."""
    columns = ("id", "key", "number", "document_id", "headings", "text")
    units: dict[int, dict[str, Any]] = {}
    for row in models.Unit.objects.filter(pk__in=unit_ids).values_list(*columns, *metadata.COLUMNS):
        unit = units[row[0]] = dict(zip(columns, row, strict=False))
        unit |= {"headings": unit["headings"] or [], "metadata": metadata.merge(row[len(columns) :])}
        unit |= {"state": None, "labels": {}, "predicted": {}}
    if codebook and unit_ids:
        scheme = scheme_of(codebook)
        found = Item.objects.filter(unit__in=unit_ids, codebook=codebook, draw__ready=True)
        items = [each for each in found.values_list("pk", "unit", "state") if each[2] in STATES]
        finals = final_choices([pk for pk, _unit, _state in items])
        for pk, unit_id, state in items:
            units[unit_id] |= {"state": state, "labels": labels.named(scheme, finals[pk])}
        _add_predictions(codebook, scheme, units)
    return [units[pk] for pk in unit_ids]


def _add_predictions(codebook: Codebook, scheme: Scheme, units: dict[int, dict[str, Any]]) -> None:
    if version := live_version(codebook):
        from modeling.predictions import Predictions

        predictions, unit_ids = Predictions(version), list(units)
        for tree in scheme.trees:
            chosen, fits = predictions.values(tree, unit_ids, "chosen"), predictions.fits(tree, unit_ids)
            for row in fits.nonzero()[0]:
                names = [tree.nodes[column].full_name for column in chosen[row].nonzero()[0]]
                units[unit_ids[row]]["predicted"][tree.dimension.name] = names


@operation(Role.REVIEWER, query=UnitQuery, reply=page_of(Unit))
def list_units(call: Call) -> Any:
    """Search the units

    Those that count, in the order in which they were made."""
    codebook = call.codebook_if_any
    return call.page(
        searched(call).values("pk"), lambda page: described(codebook, [row["pk"] for row in page])
    )


@operation(Role.REVIEWER, query=Paged, reply=page_of(Document))
def list_documents(call: Call) -> Any:
    """List the documents

    Copies and those screened out are among them."""

    def shown(page: list[models.Document]) -> list[dict[str, Any]]:
        return [vars(each) | {"metadata": metadata.of_document(each)} for each in page]

    return call.page(call.project.documents.visible().defer("marks", "sketch"), shown, "number")


@operation(Role.MANAGER, query=UnitExportQuery, reply=FILE)
def export_units(call: Call) -> Any:
    """Download the units as one table

    The same table as `policyhub export` writes."""
    columns = {name: call.query[name] for name in ("main_label", "probabilities")}
    return units_download(call.member, call.codebook_if_any, searched(call), call.query["format"], **columns)


@operation(Role.MANAGER, query=ExportQuery, reply=FILE)
def export_answers(call: Call) -> Any:
    """Download every annotator's answers as one table"""
    return answers_download(call.member, call.codebook, searched(call), call.query["format"])
