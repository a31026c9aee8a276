from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, cast

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.codebooks import paths
from annotation.codebooks.drafts import MAX_CHOSEN, MAX_EXAMPLE_LENGTH, MAX_LENGTHS, MAX_TITLE_LENGTH
from annotation.codebooks.history import FIELD_NAMES
from annotation.codebooks.models import Codebook, Label
from annotation.codebooks.reshaping import Fate
from annotation.codebooks.scheme import HOTKEYS, Node, Scheme, Tree
from annotation.codebooks.starters import STARTERS
from annotation.corpus.text import clean
from annotation.editor import files
from policyhub.core.errors import Refusal


def _label_field(title: Any, tree: Tree, nodes: Iterable[Node], empty: Any, **options: Any) -> forms.Field:
    choices = [(node.label.pk, f"{node.label.code} {node.full_name}".strip()) for node in nodes]
    return forms.TypedChoiceField(
        label=title,
        choices=[("", empty), *choices],
        coerce=lambda pk: tree.labels[int(pk)],
        empty_value=None,
        **options,
    )


class EditForm(forms.Form):
    """It gives only the fields that were changed, so that it undoes nobody else's change to the others."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for field in self.fields.values():
            field.show_hidden_initial = True

    def clean(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name in self.changed_data}


class Text(forms.CharField):
    """Browsers send line ends as CR LF."""

    def to_python(self, value: Any) -> str:
        return clean(super().to_python(value) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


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


class AddLabelsForm(LabelsForm):
    ruled_out = forms.BooleanField(
        label=_("They apply to no unit that is labelled so far"),
        required=False,
        help_text=_("Then those units count as not having them, and are not asked again."),
    )

    def __init__(self, tree: Tree, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["under"] = _label_field(_("Under"), tree, tree.nodes, _("The top level"), required=False)
        self.order_fields(["under"])


class RulesForm(forms.Form):
    multi_label = forms.BooleanField(label=_("A unit may have several labels"), required=False)
    max_labels = forms.IntegerField(
        label=_("At most this many"),
        min_value=1,
        max_value=MAX_CHOSEN,
        required=False,
        help_text=_("Leave it empty for no limit."),
    )
    parents_allowed = forms.BooleanField(label=_("A parent may be chosen alone"), required=False)

    def clean_max_labels(self) -> int | None:
        limit: int | None = self.cleaned_data["max_labels"]
        if limit and limit > 1 and "max_labels" in self.changed_data and not self.cleaned_data["multi_label"]:
            raise forms.ValidationError(_("Tick “A unit may have several labels”, or leave this empty."))
        return limit


class EditDimensionForm(EditForm, RulesForm):
    field_order = ["name"]

    name = forms.CharField(label=_("Name"), max_length=MAX_TITLE_LENGTH)


class DimensionForm(LabelsForm, RulesForm):
    field_order = ["dimension", "labels"]

    dimension = forms.CharField(
        label=_("Dimension"),
        max_length=MAX_TITLE_LENGTH,
        help_text=_("The question to answer, such as Instrument or Goal."),
    )


class CodebookForm(DimensionForm):
    field_order = ["name", "scope", *DimensionForm.field_order]

    name = forms.CharField(label=_("Name"), max_length=MAX_TITLE_LENGTH)
    scope = forms.ChoiceField(label=_("What is labelled"), choices=Codebook.Scope.choices)


class EditCodebookForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=MAX_TITLE_LENGTH)
    grows_by_import = forms.BooleanField(
        label=_("Imported tables may add labels"),
        required=False,
        help_text=_("Otherwise a table with a label that is not in the codebook is refused."),
    )


class StarterForm(forms.Form):
    starter = forms.ChoiceField(choices=[(key, key) for key in STARTERS])
    scope = forms.ChoiceField(choices=Codebook.Scope.choices)


class FileForm(forms.Form):
    """Its `sheet` comes from the file, or from the preview's hidden field."""

    file = forms.FileField(
        label=_("File"), required=False, widget=forms.FileInput(attrs={"accept": ".csv,.tsv,.txt,.xlsx,.qdc"})
    )
    worksheet = forms.CharField(label=_("Sheet"), required=False, help_text=_("If the workbook has several."))
    encoding = forms.CharField(
        label=_("Encoding"), required=False, help_text=_("Leave it empty to detect it.")
    )

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        upload, worksheet, encoding = (data.pop(name, None) for name in ("file", "worksheet", "encoding"))
        self.stem = PurePath(upload.name).stem if upload else self.data.get("stem", "")
        try:
            self.packed = self.data.get("packed", "")
            if upload:
                content = upload.read(files.MAX_FILE_MB * 2**20 + 1)
                self.packed = files.pack(upload.name, content, worksheet or "", encoding or "")
            return data | {"sheet": files.unpack(self.packed)}
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal).splitlines()) from refusal


class NewFromFileForm(FileForm):
    field_order = ["file", "name", "scope", "multi_label"]

    name = forms.CharField(
        label=_("Name"),
        max_length=MAX_TITLE_LENGTH,
        required=False,
        help_text=_("If empty, the file's name."),
    )
    scope = forms.ChoiceField(
        label=_("What is labelled"),
        choices=[("", _("As the file says, or else passages")), *Codebook.Scope.choices],
        required=False,
    )
    multi_label = forms.BooleanField(
        label=_("A unit may have several labels"), required=False, help_text=_("Unless the file says.")
    )

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        return data | {"name": data.get("name") or self.stem}


class UpdateFromFileForm(FileForm):
    def __init__(self, scheme: Scheme, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if len(names := [tree.dimension.name for tree in scheme.trees]) > 1:
            choices = [("", _("As the file says")), *zip(names, names, strict=True)]
            self.fields["dimension"] = forms.ChoiceField(
                label=_("Dimension"), choices=choices, required=False
            )
            self.order_fields(["file", "dimension"])


class LabelForm(EditForm):
    name = forms.CharField(label=_("Name"), max_length=paths.MAX_NAME_LENGTH)
    second_name = forms.CharField(
        label=FIELD_NAMES["second_name"], max_length=MAX_LENGTHS["second_name"], required=False
    )
    code = forms.CharField(label=FIELD_NAMES["code"], max_length=MAX_LENGTHS["code"], required=False)
    place = forms.TypedChoiceField(label=_("Position"), coerce=int, empty_value=None, required=False)
    colour = forms.ChoiceField(
        label=FIELD_NAMES["colour"], choices=[("", "—"), *Label.Colour.choices], required=False
    )
    hotkey = forms.ChoiceField(label=FIELD_NAMES["hotkey"], required=False)
    definition = Text(
        label=FIELD_NAMES["definition"],
        widget=forms.Textarea(attrs={"rows": 3}),
        max_length=MAX_LENGTHS["definition"],
        required=False,
    )
    examples = Text(
        label=FIELD_NAMES["examples"],
        widget=forms.Textarea(attrs={"rows": 3}),
        required=False,
        help_text=_("One a line."),
    )
    exclusive = forms.BooleanField(label=_("It must stand alone, like “Other”"), required=False)

    def __init__(self, scheme: Scheme, tree: Tree, label: Label, data: Any) -> None:
        siblings = [node.label for node in tree.nodes if node.label.parent_id == label.parent_id]
        shown = {"examples": "\n".join(label.examples), "place": siblings.index(label)}
        super().__init__(data, initial=forms.model_to_dict(label) | shown)
        places = [_("First"), *(_("After %s") % other.name for other in siblings if other != label)]
        taken = {node.label.hotkey for each in scheme.trees for node in each.nodes} - {label.hotkey}
        keys = [("", _("Automatic")), *((key, key.upper()) for key in HOTKEYS if key not in taken)]
        for name, choices in ("place", list(enumerate(places))), ("hotkey", keys):
            cast(forms.ChoiceField, self.fields[name]).choices = choices

    def clean_examples(self) -> list[str]:
        examples: list[str] = self.cleaned_data["examples"].split("\n")
        if max(map(len, examples)) > MAX_EXAMPLE_LENGTH:
            raise forms.ValidationError(_("An example can have at most %d characters.") % MAX_EXAMPLE_LENGTH)
        return examples


class MoveForm(forms.Form):
    def __init__(self, tree: Tree, label: Label, data: Any) -> None:
        super().__init__(data, initial={"parent": label.parent_id})
        others = (node for node in tree.nodes if label.pk not in node.lineage)
        self.fields["parent"] = _label_field(_("Under"), tree, others, _("The top level"), required=False)


class MergeForm(forms.Form):
    def __init__(self, tree: Tree, label: Label, data: Any) -> None:
        super().__init__(data)
        is_leaf = tree.node(label.pk).is_leaf
        others = (n for n in tree.nodes if label.pk not in (n.lineage if is_leaf else n.lineage[:-1]))
        self.fields["target"] = _label_field(_("Into"), tree, others, "—")
        if not is_leaf:
            self.fields["whole_branch"] = forms.BooleanField(
                label=_("Merge the labels under it too"),
                required=False,
                help_text=_("Otherwise they move there. To fold them into this label, choose it itself."),
            )


class SplitForm(forms.Form):
    parts = forms.CharField(
        label=_("New labels"), widget=forms.Textarea(attrs={"rows": 5}), help_text=_("One a line.")
    )
    fate = forms.ChoiceField(
        label=_("The old label"), choices=Fate.choices, initial=Fate.PARENT, widget=forms.RadioSelect
    )

    def clean_parts(self) -> list[str]:
        return [" ".join(line.split()) for line in self.cleaned_data["parts"].splitlines() if line.strip()]
