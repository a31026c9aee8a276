from datetime import UTC, datetime
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation.codebooks.scheme import Choice


class ReplyForm(forms.Form):
    note = forms.CharField(required=False, max_length=2000)
    seen_at = forms.DateTimeField(
        validators=[MinValueValidator(datetime(2000, 1, 1, tzinfo=UTC)), MaxValueValidator(timezone.now)]
    )


class DecisionForm(ReplyForm):
    """The page's script writes the choice into `labels`. A dimension that is left out is not decided."""

    labels = forms.JSONField(error_messages={"required": _("Choose a label, or “No label applies”.")})
    revision = forms.IntegerField()
    example_for = forms.IntegerField(required=False)

    def clean_labels(self) -> Choice:
        def is_ids(value: Any) -> bool:
            return isinstance(value, list) and all(type(pk) is int for pk in value)

        labels = self.cleaned_data["labels"]
        if not (isinstance(labels, dict) and all(map(is_ids, labels.values()))):
            raise forms.ValidationError(self.fields["labels"].error_messages["required"])
        return labels
