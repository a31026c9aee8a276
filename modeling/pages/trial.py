"""The box to try any text."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy

from annotation.codebooks.models import Codebook
from modeling.jobs import request_trial
from modeling.learners.names import MAX_CHARACTERS
from modeling.models import Trial, live_version
from modeling.pages.frame import model_page
from policyhub.core.access import Member
from policyhub.core.views.jobs import jobs_context


class TrialForm(forms.Form):
    text = forms.CharField(
        label=gettext_lazy("Text"),
        max_length=MAX_CHARACTERS,
        widget=forms.Textarea({"rows": 7}),
        help_text=gettext_lazy("Put any headings on lines above it. It is not added to the corpus."),
    )


@model_page
def show(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponse:
    trial = Trial.objects.filter(codebook=codebook, author=member.user).select_related("job").first()
    form = TrialForm(request.POST or None, initial={"text": trial and trial.text})
    if form.is_valid():
        request_trial(codebook, member.user, form.cleaned_data["text"])
        return redirect(request.get_full_path())
    jobs = [trial.job] if trial and trial.job and not trial.result else []
    context = {
        "form": form,
        "live": live_version(codebook),
        "result": trial and trial.result,
        **jobs_context(jobs),
    }
    return TemplateResponse(request, "modeling/trial.html", context)
