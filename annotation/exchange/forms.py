from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.codebooks.models import Codebook
from annotation.exchange.columns import ROLES, Column
from annotation.exchange.options import Options
from annotation.exchange.tables import WORKBOOKS

ENCODINGS = {
    "": _("Detect (UTF-8, UTF-16, GBK)"),
    "utf-8": "UTF-8",
    "gb18030": "GBK / GB18030",
    "big5": "Big5",
    "windows-1252": _("Western European (Windows)"),
}
DATE_ORDERS = {"": _("Detect"), "day-first": _("Day first"), "month-first": _("Month first")}


class OptionsForm(forms.Form):
    split = forms.BooleanField(
        label=_("Each row is a whole document: split it at its headings"), required=False
    )
    random_sample = forms.BooleanField(
        label=_("The labelled rows were drawn by chance from all rows"), required=False
    )
    codebook = forms.ChoiceField(label=_("Codebook"), required=False)
    encoding = forms.ChoiceField(label=_("Encoding"), choices=ENCODINGS, required=False)
    date_order = forms.ChoiceField(label=_("Dates like 01/02/2024"), choices=DATE_ORDERS, required=False)
    sheet = forms.CharField(label=_("Sheet of a workbook"), required=False, max_length=100)

    def __init__(self, codebooks: list[Codebook], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if len(codebooks) > 1:
            self.fields["codebook"].choices = [(each.name, each.name) for each in codebooks]  # type: ignore[attr-defined]
        else:
            del self.fields["codebook"]

    def keep_fields_for(self, file_names: list[str], has_tables: bool) -> None:
        """Leave out the options that mean nothing for these files."""
        if not has_tables:
            for name in "split", "random_sample", "date_order", "codebook":
                self.fields.pop(name, None)
        if not any(name.lower().endswith(WORKBOOKS) for name in file_names):
            del self.fields["sheet"]

    def options(self, columns: list[Column], chosen: dict[str, str]) -> Options:
        """`columns` are as the page showed them. Only the roles that were changed are kept."""
        chosen = {column.name: chosen[column.name] for column in columns if column.name in chosen}
        for column in columns:
            role = self.data.get(f"column:{column.name}")
            if role in ROLES and role != column.role:
                chosen = chosen | {column.name: role}
        values: dict[str, Any] = self.cleaned_data | {
            "date_order": self.cleaned_data.get("date_order") or None
        }
        return Options(**values, columns=chosen)
