from typing import Any

from django import forms
from django.db.models import BigIntegerField, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.corpus import search
from annotation.corpus.description import FIELD_NAMES, stored_level, tidy_issuers
from annotation.corpus.models import DOCUMENT_FIELDS, Document
from annotation.corpus.text import clean, fold
from annotation.curation.bulk import ACTIONS
from annotation.exchange.columns import METADATA, own_name, read_header
from annotation.exchange.options import METHODS
from annotation.review.searching import DateField, SearchForm

MAX_VALUE_LENGTH = 2000


class IdsField(forms.TypedMultipleChoiceField):
    def __init__(self) -> None:
        super().__init__(
            coerce=forms.IntegerField(min_value=1, max_value=BigIntegerField.MAX_BIGINT).clean, required=False
        )

    def valid_value(self, value: Any) -> bool:
        return True  # the caller looks them up in its own project


class DocumentSearchForm(SearchForm):
    state = forms.ChoiceField(required=False, choices=Document.State.choices)
    reason = forms.CharField(required=False, max_length=200)
    batch = forms.IntegerField(required=False, min_value=1, max_value=BigIntegerField.MAX_BIGINT)

    def documents(self, state: str | None = None) -> QuerySet[Document]:
        """In the state that was asked for, unless another is given; "" is every state."""
        asked = self.cleaned_data | ({} if state is None else {"state": state, "reason": ""})
        documents = self.project.documents.visible().filter(search.documents_with_words(self.terms))
        exact = {name: asked[name] for name in ("state", "reason", "batch") if asked[name]}
        return self.by_metadata(documents.filter(**exact))


def stored_value(name: str, written: str) -> str:
    value = clean(written)
    if name == "date":
        return str(DateField(required=False).clean(value))
    return tidy_issuers(value) if name == "issuer" else stored_level(value) if name == "level" else value


def stored_name(written: str) -> str:
    """A field is named as a page or a table names it: Date, 发文日期 and date are one."""
    for name, title in FIELD_NAMES.items():
        if fold(written) in (name, fold(str(title))):
            return name
    (column,) = read_header([written], {})
    if column.role in DOCUMENT_FIELDS:
        return column.role
    if column.role != METADATA or own_name(column.name) != column.name:
        raise forms.ValidationError(_("“%s” cannot be the name of a metadata field.") % written)
    return column.name


class BulkForm(forms.Form):
    action = forms.ChoiceField(choices=ACTIONS)
    documents = IdsField()
    all_found = forms.BooleanField(required=False)
    field = forms.CharField(required=False, max_length=100)
    value = forms.CharField(required=False, max_length=MAX_VALUE_LENGTH)
    reason = forms.CharField(required=False, max_length=200)
    copy_of = forms.IntegerField(required=False, min_value=1, max_value=BigIntegerField.MAX_BIGINT)
    method = forms.ChoiceField(required=False, choices=METHODS)

    def clean(self) -> None:
        asked, given = self.cleaned_data, dict[str, Any]()
        match asked.get("action") if not self.errors else None:
            case "set" if asked["field"]:
                name = stored_name(asked["field"])
                given = {"fields": {name: stored_value(name, asked["value"])}}
            case "set":
                raise forms.ValidationError(_("Name the field to set."))
            case "screen" if asked["reason"]:
                given = {"reason": " ".join(asked["reason"].split())}
            case "screen":
                raise forms.ValidationError(
                    _("Give the reason for screening out. The counts are kept by reason.")
                )
            case "copy":
                given = {"number": asked["copy_of"] or 0}
            case "split":
                given = {"method": asked["method"] or next(iter(METHODS))}
        asked["given"] = given


class ChangeForm(forms.Form):
    """What the document page sends. The button that was pressed is `do`, with an id after a colon."""

    do = forms.RegexField(r"^(merge|exclude|split-again|(restore|undo):[0-9]{1,18})$")
    units = IdsField()
    method = forms.ChoiceField(required=False, choices=METHODS)
    answers = forms.IntegerField(required=False, min_value=0)


class SplitForm(forms.Form):
    text = forms.CharField(
        label=gettext_lazy("Put an empty line at each cut"), widget=forms.Textarea({"rows": 16}), strip=False
    )
    answers = forms.IntegerField(required=False, min_value=0, widget=forms.HiddenInput)


class MetadataForm(forms.Form):
    """The usual fields and the document's own. Only those that were changed on the page are saved."""

    def __init__(self, current: dict[str, str], data: Any = None) -> None:
        super().__init__(data)
        for name in [name for name in {**FIELD_NAMES, **current} if name != "document"]:
            self.fields[f"field:{name}"] = forms.CharField(
                label=FIELD_NAMES.get(name, name),
                required=False,
                initial=current.get(name, ""),
                show_hidden_initial=True,
                widget=forms.Textarea({"rows": 3}) if "\n" in current.get(name, "") else None,
                help_text=_("Put | between several.") if name == "issuer" else "",
            )

    def clean(self) -> dict[str, str]:
        changes = {}
        for key in self.changed_data:
            name = key.removeprefix("field:")
            try:
                changes[name] = stored_value(name, self.cleaned_data.get(key, ""))
            except forms.ValidationError as error:
                self.add_error(key, error)
        return changes
