from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.codebooks.drafts import MAX_TITLE_LENGTH
from annotation.codebooks.models import Codebook
from annotation.exchange import coders
from annotation.exchange.columns import DIMENSION, LABELS, ROLES, Column
from annotation.exchange.options import METHODS, Options
from annotation.exchange.reading import Reading
from annotation.exchange.separators import LABEL_CHOICES, LEVEL_CHOICES
from annotation.exchange.tables import WORKBOOKS, is_table_name

ENCODINGS = {
    "": _("Detect (UTF-8, UTF-16, GBK)"),
    "utf-8": "UTF-8",
    "gb18030": "GBK / GB18030",
    "big5": "Big5",
    "windows-1252": _("Western European (Windows)"),
}
CODERS = {
    "": _("People outside the project"),
    coders.MEMBERS: _("The members of these names"),
    coders.OTHERS: _("Other people, even where a member has the same name"),
}
DATE_ORDERS = {"": _("Detect"), "day-first": _("Day first"), "month-first": _("Month first")}


class OptionsForm(forms.Form):
    split = forms.BooleanField(label=_("Each row is a whole document, to be split"), required=False)
    method = forms.ChoiceField(label=_("How documents are split"), choices=METHODS, required=False)
    keep_copies = forms.BooleanField(label=_("Count copies of a document too"), required=False)
    label_separator = forms.ChoiceField(label=_("Between labels"), choices=LABEL_CHOICES, required=False)
    level_separator = forms.ChoiceField(
        label=_("Between a label's levels"), choices=LEVEL_CHOICES, required=False
    )
    random_sample = forms.BooleanField(
        label=_("The labelled rows were drawn by chance from all rows"),
        help_text=_(
            "Only then do they test the model and give the report its intervals. Tick it only if it is true."
        ),
        required=False,
    )
    codebook = forms.ChoiceField(label=_("The labels go to the codebook"), required=False)
    new_codebook = forms.CharField(
        label=_("Or to a new one, named"), required=False, max_length=MAX_TITLE_LENGTH
    )
    coders = forms.ChoiceField(label=_("Who the coders are"), choices=CODERS, required=False)
    encoding = forms.ChoiceField(label=_("Encoding"), choices=ENCODINGS, required=False)
    date_order = forms.ChoiceField(label=_("Dates like 01/02/2024"), choices=DATE_ORDERS, required=False)
    sheet = forms.CharField(label=_("Sheet of a workbook"), required=False, max_length=100)

    def __init__(self, codebooks: list[Codebook], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["codebook"].choices = [(each.name, each.name) for each in codebooks]  # type: ignore[attr-defined]
        if len(codebooks) == 1:  # perhaps made since the files came
            self.initial = {**self.initial, "codebook": codebooks[0].name}
        elif not codebooks:
            del self.fields["codebook"]
            self.fields["new_codebook"].label = _("Name of the new codebook")

    def keep_fields_for(self, file_names: list[str], readings: list[Reading], options: Options) -> None:
        """Leave out the options that mean nothing for these files, of which the first have been read."""
        tables = [reading for reading in readings if not reading.is_document]
        documents = {name for name in file_names if not is_table_name(name)} - {
            table.name for table in tables
        }
        has_labels = any(column.role in (LABELS, DIMENSION) for table in tables for column in table.columns)
        named = [row for table in tables for row in table.rows if row.coder]
        # An offline workbook says itself whose it is, and which codebook it answers.
        are_workbooks = all(table.is_offline_workbook for table in tables)
        meant = {
            ("coders",): named and not are_workbooks,
            ("split",): any(not table.describes for table in tables) and not are_workbooks,
            ("method", "keep_copies"): options.split or documents,
            ("label_separator", "level_separator", "random_sample", "codebook", "new_codebook"): has_labels
            and not are_workbooks,
            ("date_order",): tables,
            ("sheet",): any(name.lower().endswith(WORKBOOKS) for name in file_names),
        }
        for name in (name for names, is_meant in meant.items() if not is_meant for name in names):
            self.fields.pop(name, None)

    def options(self, columns: list[Column], chosen: dict[str, str]) -> Options:
        """`columns` are as the page showed them. Only the roles that were changed are kept."""
        chosen = {column.name: chosen[column.name] for column in columns if column.name in chosen}
        for column in columns:
            role = self.data.get(f"column:{column.name}")
            if role in ROLES and role != column.role:
                chosen = chosen | {column.name: role}
        values: dict[str, Any] = {name: value for name, value in self.cleaned_data.items() if value}
        return replace(Options(codebook=self.initial.get("codebook", "")), **values, columns=chosen)
