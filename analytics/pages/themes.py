"""Asking for themes, and reading them."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from analytics import jobs
from analytics.pages.analysis import respond
from analytics.pages.frame import address, only, snapshot_of
from annotation.codebooks.models import Codebook
from annotation.codebooks.pages import codebook_page
from annotation.corpus.text import clean
from modeling.models import Vocabulary
from modeling.recipes.vocabulary import change_terms
from modeling.word_lists import words_in
from policyhub.core.access import Member
from policyhub.core.forms import refusals_shown_in
from policyhub.core.models import Role
from policyhub.core.views.jobs import current_jobs, jobs_context

MAX_THEMES = 50


def _words(label: Any, help_text: Any) -> forms.CharField:
    widget = forms.Textarea({"rows": 2})
    return forms.CharField(label=label, help_text=help_text, required=False, max_length=50_000, widget=widget)


class ThemesForm(forms.Form):
    terms = _words(
        _("Further terms for the project"), _("Each is kept as one word, such as 医养结合 or feed-in tariff.")
    )
    stop_words = _words(
        _("Further stop words"), _("In both lists, write one on each line, or put commas between.")
    )
    count = forms.IntegerField(
        label=_("Number of themes"),
        min_value=2,
        max_value=MAX_THEMES,
        required=False,
        help_text=_("If empty, the bend of the perplexity curve decides."),
    )
    apart = forms.BooleanField(label=_("A model of its own for each period"), required=False)


@codebook_page(Role.REVIEWER)
def show(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponseBase:
    from analytics.analyses.asking import FILTERS
    from analytics.analyses.themes import ThemeUnits

    vocabulary = Vocabulary.objects.filter(project=member.project).values("stop_words").first()
    form, snapshot = (
        ThemesForm(request.POST or None, initial=dict(vocabulary or {})),
        snapshot_of(member, codebook),
    )
    view = ThemeUnits(snapshot, request.GET)
    if form.is_valid():
        with refusals_shown_in(form):
            view.check()
            change_terms(member.project, words_in(clean(form.cleaned_data.pop("terms"))), author=member.user)
            words = {"stop_words": form.cleaned_data.pop("stop_words")}
            Vocabulary.objects.update_or_create(project=member.project, defaults=words)
            query = only(request.GET, ["codebook", *view.settings, *FILTERS])
            jobs.request_themes(codebook, query.urlencode(), **form.cleaned_data)
            return redirect(address("report-themes", member, query))
    runs = codebook.theme_runs.select_related("job").defer("result").order_by("-pk")
    context = {
        "form": form,
        "runs": runs,
        **jobs_context(current_jobs(codebook.project, jobs.themes_lock(codebook))),
    }
    return respond(
        request, member, codebook, "themes", "analytics/themes.html", snapshot=snapshot, view=view, **context
    )
