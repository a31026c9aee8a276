from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.codebooks import paths
from annotation.codebooks.models import Codebook
from policyhub.core.errors import Refusal


class LabelsForm(forms.Form):
    labels = forms.CharField(
        label=_("Labels"),
        strip=False,
        widget=forms.Textarea(attrs={"rows": 8, "spellcheck": "false"}),
        help_text=_("One a line. Indent a line to put it under the one above, or write Parent > Child."),
    )

    def clean_labels(self) -> list[paths.Path]:
        try:
            labels = paths.parse_outline(self.cleaned_data["labels"])
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from refusal
        if not labels:
            raise forms.ValidationError(_("Write at least one label."))
        return labels


class DimensionForm(LabelsForm):
    field_order = ["dimension", "labels"]

    dimension = forms.CharField(
        label=_("Dimension"),
        max_length=100,
        help_text=_("The question to answer, such as Instrument or Goal."),
    )
    multi_label = forms.BooleanField(label=_("A unit may have several labels"), required=False)
    parents_allowed = forms.BooleanField(label=_("A parent may be chosen alone"), required=False)


class CodebookForm(DimensionForm):
    field_order = ["name", "scope", *DimensionForm.field_order]

    name = forms.CharField(label=_("Name"), max_length=100)
    scope = forms.ChoiceField(label=_("What is labelled"), choices=Codebook.Scope.choices)


class LabelForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=paths.MAX_NAME_LENGTH)
    second_name = forms.CharField(
        label=_("Name in a second language"), max_length=paths.MAX_NAME_LENGTH, required=False
    )
    definition = forms.CharField(
        label=_("Definition"), widget=forms.Textarea(attrs={"rows": 4}), max_length=5000, required=False
    )
