"""A view's settings and filters, as they stand in its address."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django import forms
from django.http import QueryDict
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from analytics.data import groupings
from analytics.data.study import Snapshot, Study
from analytics.measures.priorities import PUBLISHED, SCALED, Settings
from annotation.codebooks.scheme import Tree
from annotation.corpus import search
from annotation.corpus.description import FIELD_NAMES
from annotation.review.searching import FIELD_FILTERS, SearchForm
from modeling.learners.task import Flags
from policyhub.core.errors import Refusal

UNITS, MENTIONS, DOCUMENTS = "units", "mentions", "documents"
MEASURES = {UNITS: _("Units"), MENTIONS: _("Mentions"), DOCUMENTS: _("Documents")}
SEARCH = ("q", "first", "last", *(f"{name}{place}" for place in FIELD_FILTERS for name in ("field", "value")))
FILTERS = (*SEARCH, "of", "is")  # each `of` names a grouping, and the `is` after it one of its groups
MAX_GROUP_FILTERS = 6


def _choice(label: Any, choices: dict[str, Any]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, initial=next(iter(choices), ""), required=False)


def _weight(label: str, initial: float, most: float) -> forms.FloatField:
    return forms.FloatField(label=label, initial=initial, min_value=0, max_value=most, required=False)


class Asked(SearchForm):
    """Each analysis names the settings that it takes. One that is left out has its default."""

    dimension = _choice(_("Dimension"), {})
    across = _choice(_("Against"), {})
    measure = _choice(_("Share of"), MEASURES)
    by = forms.CharField(label=_("By"), required=False, max_length=220, widget=forms.Select)
    then = forms.CharField(label=_("Then by"), required=False, max_length=220, widget=forms.Select)
    parent = _choice(_("Chart"), {})
    label = _choice(pgettext_lazy("noun", "Label"), {})
    level = _choice(_("Labels"), {"leaves": _("Lowest level"), "top": _("Top level")})
    percent = _choice(_("Percent of"), {"row": _("Each row"), "column": _("Each column"), "all": _("All")})
    value = _choice(
        _("Show"),
        {
            "": _("Automatic"),
            "heat": _("Mean probability"),
            "share": _("Share of units"),
            "count": _("Units"),
        },
    )
    top = forms.IntegerField(label=_("Top"), initial=5, min_value=1, max_value=50, required=False)
    edges = forms.IntegerField(label=_("Links drawn"), initial=60, min_value=1, max_value=500, required=False)
    variant = _choice(_("Variant"), {SCALED: _("Scaled"), PUBLISHED: _("As published")})
    p = _choice(_("P is"), {"share": _("Share of units"), "heat": _("Mean probability")})
    alpha = _weight("α", Settings().alpha, 1)
    beta = _weight("β", Settings().beta, 1)
    tau = _weight("τ", Settings().tau, 1e9)
    leave = forms.MultipleChoiceField(
        label=_("Leave out"), required=False, widget=forms.CheckboxSelectMultiple
    )
    one = forms.CharField(label=_("Compare"), required=False, strip=False, widget=forms.Select)
    other = forms.CharField(label=_("with"), required=False, strip=False, widget=forms.Select)
    run = forms.IntegerField(required=False, min_value=1, max_value=2**62, widget=forms.HiddenInput)

    def __init__(self, snapshot: Snapshot, data: QueryDict, settings: Sequence[str], **defaults: str) -> None:
        data = data.copy()
        super().__init__(snapshot.project, data)
        self.snapshot, self.settings = snapshot, settings
        self.fields = {name: field for name, field in self.fields.items() if name in (*settings, *SEARCH)}
        trees = {tree.key: tree for tree in snapshot.trees}
        first = data.get("dimension") or next(iter(trees), "")
        defaults |= {"dimension": first, "across": next((key for key in trees if key != first), first)}
        for name in settings:
            if not data.get(name) and name != "leave" and (name != "by" or name not in data):
                data[name] = str(defaults.get(name, self.fields[name].initial) or "")
        self._trees = [
            trees[key]
            for name in ("dimension", "across")
            if name in settings and (key := data[name]) in trees
        ]
        for name in "dimension", "across":
            self.offer(name, {key: tree.dimension.name for key, tree in trees.items()})
        if "across" in settings:
            self.offer("measure", {name: MEASURES[name] for name in (UNITS, MENTIONS)})
        nodes = {str(node.label.pk): node for tree in self._trees for node in tree.nodes}
        self.offer("leave", {pk: node.full_name for pk, node in nodes.items()})
        self.offer("label", {"": gettext("All units"), **{pk: node.full_name for pk, node in nodes.items()}})
        parents = {pk: node.full_name for pk, node in nodes.items() if not node.is_leaf}
        self.offer("parent", {"": gettext("Top level"), **parents})
        # Labels of another dimension stay in the address when the dimension is changed.
        elsewhere = {str(pk) for tree in snapshot.trees for pk in tree.labels} - nodes.keys()
        for name in {"leave", "parent", "label"} & set(settings):
            data.setlist(name, [pk for pk in data.getlist(name) if pk not in elsewhere])

    def offer(self, name: str, choices: dict[str, Any]) -> None:
        if field := self.fields.get(name):
            (field if isinstance(field, forms.ChoiceField) else field.widget).choices = list(choices.items())

    def offered_fields(self) -> dict[str, Any]:
        return {name: FIELD_NAMES.get(name, name) for name in self.snapshot.frame.field_names}

    def offered(self) -> list[forms.BoundField]:
        """For the page's first row: the settings that leave a choice."""
        fields = (self[name] for name in self.settings if name not in ("leave", "one", "other"))
        return [
            each
            for each in fields
            if not each.is_hidden and len(getattr(each.field.widget, "choices", "..")) > 1
        ]

    def checked(self) -> dict[str, Any]:
        if not self.is_valid():
            name, (problem, *_others) = next(iter(self.errors.items()))
            raise Refusal(
                f"{self.fields[name].label or name}: {problem}" if name in self.fields else str(problem)
            )
        return self.cleaned_data

    def tree(self, name: str = "dimension") -> Tree:
        key = self.checked()[name]
        if tree := next((tree for tree in self._trees if tree.key == key), None):
            return tree
        raise Refusal(gettext("The codebook has no labels yet. Add some, or import a table with labels."))

    def left_out(self, tree: Tree) -> Flags:
        """With the labels under them, and the parents of which nothing is left."""
        named = set(map(int, self.checked()["leave"]))
        kept = {
            pk
            for node in tree.nodes
            if node.is_leaf and named.isdisjoint(node.lineage)
            for pk in node.lineage
        }
        if not kept:
            raise Refusal(gettext("Every label is left out. Keep at least one."))
        return np.array([node.label.pk not in kept for node in tree.nodes])

    def group_filters(self) -> list[tuple[groupings.Grouping, str]]:
        pairs = list(zip(self.data.getlist("of"), self.data.getlist("is"), strict=False))  # type: ignore[attr-defined]
        if len(pairs) > MAX_GROUP_FILTERS:
            raise Refusal(gettext("A view can be narrowed to at most %d groups.") % MAX_GROUP_FILTERS)
        return [(groupings.grouping(self.snapshot.frame, name), key) for name, key in pairs]

    def study(self) -> Study:
        """No filter looks at answers or predictions, which would bend the random sample."""
        frame, asked = self.snapshot.frame, self.checked()
        wanted = np.ones(len(frame), dtype=bool)
        if any(asked[name] for name in SEARCH):
            found = self.by_metadata(frame.units.filter(search.has_words(self.terms)))
            name = ["search", *map(self.data.get, SEARCH)]
            wanted &= frame.kept(name, lambda: {"found": frame.holds(found)})["found"]
        for grouping, key in self.group_filters():
            wanted &= grouping.groups.holding((key,))
        return Study(self.snapshot, np.flatnonzero(wanted))

    def described(self) -> list[str]:
        """The filters in words."""
        asked = self.checked()
        said = [f"{self.fields[name].label}: {asked[name]}" for name in ("q", "first", "last") if asked[name]]
        for place in FIELD_FILTERS:
            if name := asked[f"field{place}"]:
                said.append(
                    f"{FIELD_NAMES.get(name, name)}: {asked[f'value{place}'] or gettext('Not given')}"
                )
        return said + [
            f"{grouping.title}: {grouping.title_of(key)}" for grouping, key in self.group_filters()
        ]
