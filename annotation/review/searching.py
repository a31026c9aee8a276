"""A search as it stands in a page's address, so that the list, its export and the queue agree on it."""

import re
from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.codebooks.lookup import units_of
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.coding.models import COUNTED_STATES, FinalAnswer, Item
from annotation.corpus import dates, metadata, search
from annotation.corpus.description import FIELD_NAMES, stored_level
from annotation.corpus.models import EXCLUDED, Unit, UnitQuerySet
from policyhub.core.errors import Refusal
from policyhub.core.models import Project

FIELD_FILTERS = ("1", "2", "3", "4")
DOCUMENTS_SAMPLED = 100  # from each end of the project, for the names of their fields
EXCERPT_LENGTH = 160


class DateField(forms.CharField):
    def to_python(self, value: str | None) -> str:
        try:
            return dates.read_date(super().to_python(value) or "")
        except ValueError as error:
            raise forms.ValidationError(_("Write a date as 2024-01-31, 2024-01 or 2024.")) from error


def offered_fields(project: Project) -> dict[str, Any]:
    """Field names with their titles. Reading every document's would grow with the project."""
    own = project.documents.visible().values_list("fields", flat=True)
    sampled = [*own.order_by("number")[:DOCUMENTS_SAMPLED], *own.order_by("-number")[:DOCUMENTS_SAMPLED]]
    of_units = Unit.objects.filter(project=project, document__in=project.documents.order_by("number")[:3])
    sampled += of_units.values_list("fields", flat=True)[:DOCUMENTS_SAMPLED]
    return FIELD_NAMES | {
        name: name for fields in sampled for name in fields or () if name not in FIELD_NAMES
    }


class SearchForm(forms.Form):
    """Words, dates and metadata, for units or for documents."""

    q = forms.CharField(label=gettext_lazy("Words"), required=False, max_length=200)
    first = DateField(label=gettext_lazy("From"), required=False)
    last = DateField(label=gettext_lazy("To"), required=False)

    def __init__(self, project: Project, data: QueryDict) -> None:
        super().__init__(data)
        self.project = project
        for place in FIELD_FILTERS:
            self.fields[f"field{place}"] = forms.CharField(required=False, max_length=200)
            self.fields[f"value{place}"] = forms.CharField(required=False, max_length=200)

    def clean(self) -> None:
        for place in FIELD_FILTERS:
            if self.cleaned_data.get(f"value{place}") and not self.cleaned_data.get(f"field{place}"):
                raise forms.ValidationError(_("Choose the field in which to look for the value."))

    @property
    def terms(self) -> list[search.Term]:
        return search.read_terms(self.cleaned_data["q"])

    @property
    def narrows(self) -> bool:
        """Whether anything but the state is asked for."""
        return any(self.data.get(name) for name in self.fields if name != "state")

    def offered_fields(self) -> dict[str, Any]:
        return offered_fields(self.project)

    def field_filters(self) -> Iterator[dict[str, Any]]:
        """Those in use, and an empty one."""
        names = self.offered_fields()
        used = [
            place
            for place in FIELD_FILTERS
            if self.data.get(f"field{place}") or self.data.get(f"value{place}")
        ]
        for place in [*used, *[place for place in FIELD_FILTERS if place not in used][:1]]:
            name = self.data.get(f"field{place}", "")
            choices = names | ({name: name} if name and name not in names else {})
            yield {
                "place": place,
                "name": name,
                "value": self.data.get(f"value{place}", ""),
                "names": choices,
            }

    def by_metadata(self, rows: search.Rows) -> search.Rows:
        asked = self.cleaned_data
        if asked["first"] or asked["last"]:
            rows = search.dated(rows, asked["first"], asked["last"])
        for place in FIELD_FILTERS:
            if name := asked[f"field{place}"]:
                value = asked[f"value{place}"]
                rows = search.with_value(rows, name, stored_level(value) if name == "level" else value)
        return rows


class UnitSearchForm(SearchForm):
    label = forms.ChoiceField(label=gettext_lazy("Final label"), required=False)
    state = forms.ChoiceField(
        required=False,
        choices=[
            *((state.value, state.label) for state in COUNTED_STATES),
            (EXCLUDED, gettext_lazy("Excluded")),
        ],
    )

    def __init__(self, project: Project, codebook: Codebook | None, data: QueryDict) -> None:
        super().__init__(project, data)
        self.codebook = codebook
        self._labels: dict[str, tuple[Tree, int | None]] = {}
        groups = []
        for tree in scheme_of(codebook).trees if codebook else ():
            choices = [(str(node.label.pk), node.full_name) for node in tree.nodes]
            self._labels |= {value: (tree, int(value)) for value, _name in choices}
            self._labels[f"none:{tree.key}"] = tree, None
            groups.append((tree.dimension.name, [*choices, (f"none:{tree.key}", _("No label applies"))]))
        self.fields["label"].choices = [("", _("Any")), *groups]  # type: ignore[attr-defined]

    def refuse_unknown_fields(self) -> None:
        """It reads every unit's fields, so ask only to explain why little was found."""
        known = FIELD_NAMES.keys() | metadata.field_names(units_of(self.project, self.codebook))
        for field in {self.cleaned_data[f"field{place}"] for place in FIELD_FILTERS} - {"", *known}:
            message = _("No unit has a field “%(field)s”. There are: %(known)s")
            raise Refusal(message % {"field": field, "known": ", ".join(sorted(known))})

    def units(self, state: str | None = None) -> UnitQuerySet:
        """In the state that was asked for, unless another is given; "" is every unit that counts."""
        state = self.cleaned_data["state"] if state is None else state
        if state == EXCLUDED:
            units = Unit.objects.standing().filter(batch__project=self.project, aside=EXCLUDED)
        else:
            units = units_of(self.project, self.codebook)
            if state:
                items = Item.objects.of(self.codebook) if self.codebook else Item.objects.none()
                units = units.filter(pk__in=items.filter(state=state).values("unit"))
        if label := self.cleaned_data["label"]:
            units = units.filter(pk__in=_finals_with(*self._labels[label]).values("item__unit"))
        return self.by_metadata(units.filter(search.has_words(self.terms)))


def _finals_with(tree: Tree, label_id: int | None) -> QuerySet[FinalAnswer]:
    """With the label or one under it. SQLite cannot look into a JSON list, but prints it as PostgreSQL."""
    finals = FinalAnswer.objects.filter(dimension=tree.dimension).alias(printed=Cast("labels", TextField()))
    if label_id is None:
        return finals.filter(printed="[]")
    label_ids = "|".join(str(node.label.pk) for node in tree.nodes if label_id in node.lineage)
    return finals.filter(printed__regex=rf"[\[ ]({label_ids})[,\]]")


def excerpt(text: str, terms: list[search.Term]) -> list[str]:
    """The text around the first word found. Every second part is such a word."""
    words = [words for term in terms if term.wanted for words in term.alternatives]
    spaced = (r"\s{0,3}".join(map(re.escape, each.replace(" ", ""))) for each in words)
    pattern = re.compile(f"({'|'.join(spaced) or '(?!)'})", re.IGNORECASE)
    found = pattern.search(text) if words and len(text) > EXCERPT_LENGTH else None
    start = max(0, found.start() - EXCERPT_LENGTH // 4) if found else 0
    shown = (
        "…" * bool(start) + text[start : start + EXCERPT_LENGTH] + "…" * (len(text) > start + EXCERPT_LENGTH)
    )
    return pattern.split(shown)
