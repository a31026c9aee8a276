from typing import Any

from django import forms
from django.utils.translation import gettext as _

from annotation.codebooks.scheme import Choice, Scheme

NONE_APPLIES = 0


class DecisionForm(forms.Form):
    """A field for each dimension, named by its id. A dimension left empty is not decided."""

    def __init__(self, scheme: Scheme, current: Choice, data: Any = None) -> None:
        super().__init__(data)
        self.scheme = scheme
        self.fields["revision"] = forms.IntegerField(
            initial=scheme.revision, min_value=1, max_value=scheme.revision, widget=forms.HiddenInput
        )
        for tree in scheme.trees:
            choices = [(node.label.pk, node.full_name) for node in tree.nodes if tree.is_choosable(node)]
            chosen = current.get(tree.key)
            self.fields[tree.key] = forms.TypedMultipleChoiceField(
                label=tree.dimension.name,
                choices=[*choices, (NONE_APPLIES, _("No label applies"))],
                coerce=int,
                required=False,
                initial=[NONE_APPLIES] if chosen == [] else chosen,
                widget=forms.CheckboxSelectMultiple,
            )
            if not tree.dimension.multi_label:
                self.fields[tree.key].widget.input_type = "radio"

    def clean(self) -> dict[str, Any]:
        picked = {tree.key: self.cleaned_data.get(tree.key) for tree in self.scheme.trees}
        labels = {key: [pk for pk in pks if pk != NONE_APPLIES] for key, pks in picked.items() if pks}
        if not labels:
            raise forms.ValidationError(_("Choose a label, or “No label applies”."))
        if any(pks and len(pks) > 1 and NONE_APPLIES in pks for pks in picked.values()):
            raise forms.ValidationError(_("“No label applies” cannot be chosen together with a label."))
        return {"labels": labels, "revision": self.cleaned_data.get("revision")}
