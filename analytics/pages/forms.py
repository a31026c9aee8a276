from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.codebooks.models import Codebook
from annotation.coding import plan
from annotation.exchange import offline
from policyhub.core.models import User


class WorkbookForm(forms.Form):
    annotator = forms.ModelChoiceField(User.objects.none(), label=_("For"), empty_label=_("Choose a member"))
    count = forms.IntegerField(
        label=_("Units, at most"), min_value=1, max_value=offline.MAX_UNITS, initial=200
    )

    def __init__(self, codebook: Codebook, *args: Any) -> None:
        super().__init__(*args)
        self.fields["annotator"].queryset = plan.people(codebook)  # type: ignore[attr-defined]
