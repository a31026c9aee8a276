"""The project's own periods, groups and topics."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.data import definitions
from analytics.models import SavedGrouping
from analytics.pages.analysis import tabs
from analytics.pages.frame import address, only, snapshot_of
from annotation.codebooks.lookup import codebook_in_view
from annotation.corpus.description import FIELD_NAMES
from annotation.corpus.text import fold
from policyhub.core.access import Member, project_view
from policyhub.core.audit import Action
from policyhub.core.errors import Refusal
from policyhub.core.models import Role

if TYPE_CHECKING:
    from analytics.data.frame import Frame

Kind = SavedGrouping.Kind
EXAMPLES = {
    Kind.PERIODS: gettext_lazy("Before the reform: –2008\nThe reform: 2009–2015\nSince then: 2016–"),
    Kind.GROUPS: gettext_lazy(
        "Beijing-Tianjin-Hebei: Beijing, Tianjin, Hebei\nYangtze delta: Shanghai, Jiangsu, Zhejiang, Anhui"
    ),
    Kind.TOPICS: gettext_lazy("Elderly care: 养老|老年|康养\nSport: 体育|健身 -彩票"),
}
HELP = {
    Kind.PERIODS: gettext_lazy(
        "On each line a name, a colon, and the first and last year, month or day. An end may be open."
    ),
    Kind.GROUPS: gettext_lazy(
        "On each line a name, a colon, and its members. Provinces may be written in Chinese or English."
    ),
    Kind.TOPICS: gettext_lazy(
        "On each line a name, a colon, and words as in a search: all of these; either|or; -without."
    ),
}


class GroupingForm(forms.ModelForm):
    field = forms.ChoiceField(label=gettext_lazy("Field"), required=False)
    lines = forms.CharField(
        label=gettext_lazy("Groups"), max_length=20_000, widget=forms.Textarea({"rows": 7})
    )

    class Meta:
        model = SavedGrouping
        fields = ["name", "field", "lines"]

    def __init__(self, frame: "Frame", data: Any, instance: SavedGrouping) -> None:
        super().__init__(data, instance=instance)
        kind, self.frame = Kind(instance.kind), frame
        first = (
            {"province": _("Province")}
            if kind == Kind.GROUPS
            else {"title": _("Title"), "": _("The unit's text and headings")}
        )
        names = [name for name in (*frame.field_names, instance.field) if name and name not in first]
        self.fields["field"].choices = [  # type: ignore[attr-defined]
            *first.items(),
            *{name: FIELD_NAMES.get(name, name) for name in names}.items(),
        ]
        self.fields["lines"].help_text, self.fields["lines"].widget.attrs["placeholder"] = (
            HELP[kind],
            EXAMPLES[kind],
        )
        if not instance.pk:
            self.initial["field"] = (
                "" if kind == Kind.TOPICS and "title" not in frame.field_names else next(iter(first))
            )
        if kind == Kind.PERIODS:
            del self.fields["field"]

    def clean_name(self) -> str:
        name, others = self.cleaned_data["name"], self.frame.project.groupings.exclude(pk=self.instance.pk)
        if fold(name) in map(fold, others.values_list("name", flat=True)):
            raise forms.ValidationError(_("The name “%s” is taken.") % name)
        return str(name)

    def clean(self) -> None:
        if self.instance.kind == Kind.GROUPS and not self.cleaned_data.get("field"):
            self.cleaned_data["field"] = "province"
        if lines := self.cleaned_data.get("lines"):
            try:
                definitions.check(self.instance.kind, self.cleaned_data.get("field", ""), lines)
            except Refusal as refusal:
                self.add_error("lines", str(refusal))


@project_view(Role.REVIEWER)
def show(request: HttpRequest, member: Member, grouping_id: int | None = None) -> HttpResponse:
    kind = request.GET.get("kind", "") if request.GET.get("kind") in Kind.values else Kind.PERIODS
    saved, kept = member.project.groupings.order_by("pk"), only(request.GET, ["codebook"])
    instance = (
        get_object_or_404(saved, pk=grouping_id)
        if grouping_id
        else SavedGrouping(project=member.project, kind=kind)
    )
    if "delete" in request.POST and instance.pk:
        instance.delete()
        member.log(Action.GROUPING, instance.name, _("Deleted"))
        return redirect(address("groupings", member, kept))
    frame = snapshot_of(member, codebook_in_view(request, member.project)).frame
    form = GroupingForm(frame, request.POST or None, instance)
    if form.is_valid():
        from analytics.data.groupings import SAVED, unmatched

        if problem := unmatched(frame, form.save()):
            messages.warning(request, problem)
        member.log(Action.GROUPING, instance.name, instance.lines)
        kept["by"] = f"{SAVED}{instance.name}"
        return redirect(address("report", member, kept))
    context = {
        "tabs": tabs(request, member),
        "form": form,
        "saved": saved,
        "kinds": Kind.choices,
        "edited": instance,
    }
    return TemplateResponse(request, "analytics/groupings.html", context)
