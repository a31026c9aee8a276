import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.codebooks.models import Codebook
from annotation.coding import plan
from annotation.teamwork.drawing import MAX_SIZE
from policyhub.core.models import User

MAX_PEOPLE_PER_UNIT = 20


class PlanForm(forms.Form):
    per_unit = forms.IntegerField(
        label=_("People who label each unit"), min_value=1, max_value=MAX_PEOPLE_PER_UNIT
    )
    also_labelled = forms.BooleanField(
        label=_("Also for units that are already labelled"),
        help_text=_(
            "They have no final answer until the further answers are in. Decided units stay decided."
        ),
        required=False,
    )
    double_percent = forms.IntegerField(
        label=_("Percent labelled twice"),
        help_text=_(
            "Where one person labels each unit, and once two people label. Chosen by chance, and blind."
        ),
        min_value=0,
        max_value=100,
    )
    majority = forms.BooleanField(
        label=_("A majority settles a conflict"),
        help_text=_("Each label that more than half chose becomes final. A tie still goes to a reviewer."),
        required=False,
    )


class ChecksForm(forms.Form):
    check_every = forms.IntegerField(label=_("Units served for each check unit"), min_value=2, max_value=1000)
    size = forms.IntegerField(label=_("Check units to add"), min_value=0, max_value=MAX_SIZE, required=False)


class PeopleForm(forms.Form):
    people = forms.ModelMultipleChoiceField(
        User.objects.none(), label=_("People"), widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, codebook: Codebook, data: Any = None, **initial: Any) -> None:
        super().__init__(data, initial={"people": plan.labellers(codebook), **initial})
        self.codebook = codebook
        self.fields["people"].queryset = plan.people(codebook)  # type: ignore[attr-defined]
        self.fields["people"].error_messages["required"] = _("Choose who is to label.")


class SampleForm(PeopleForm):
    size = forms.IntegerField(label=_("Units"), min_value=1, max_value=MAX_SIZE, initial=50)


class CalibrationForm(SampleForm):
    def __init__(self, codebook: Codebook, data: Any = None, **initial: Any) -> None:
        super().__init__(codebook, data, **initial)
        if len(self.initial["people"]) < 2:  # as at the start, with a manager and one colleague
            self.initial["people"] = plan.people(codebook)


class ReadingForm(PeopleForm):
    documents = forms.CharField(
        label=_("Documents"),
        help_text=_("Their numbers, such as 1-20, 35. Leave it empty for all that are not assigned yet."),
        required=False,
    )
    readers = forms.IntegerField(
        label=_("People for each document"),
        help_text=_("Whole documents are shared out, so that everyone gets about as many units."),
        min_value=1,
    )
    also_labelled = forms.BooleanField(label=_("Also units that are already labelled"), required=False)

    def clean_documents(self) -> set[int] | None:
        written = unicodedata.normalize("NFKC", self.cleaned_data["documents"])
        written = re.sub(r"\s*[-–—~至到]+\s*", "-", written)
        last = self.codebook.project.documents.visible().order_by("number").values_list("number").last()
        spans = set()
        for part in filter(None, re.split(r"[\s,;、]+", written)):
            span = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part)
            if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= (last or [0])[0]:
                raise forms.ValidationError(
                    _("“%s” is neither the number of a document nor a range of them.") % part[:40]
                )
            spans.add((int(span[1]), int(span[2] or span[1])))
        numbers: list[int] = []
        for first, end in sorted(spans):  # each number once, however the ranges overlap
            numbers += range(max(first, numbers[-1] + 1 if numbers else 0), end + 1)
        return set(numbers) or None

    def clean(self) -> None:
        if self.cleaned_data.get("readers", 0) > len(self.cleaned_data.get("people", [])) > 0:
            self.add_error("readers", _("That is more people than you have chosen."))


def as_ranges(numbers: Iterable[int]) -> str:
    """Rising numbers, as `ReadingForm` reads them."""
    runs = ([n for _place, n in run] for _gap, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
