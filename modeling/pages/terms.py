"""The page on which domain terms are approved."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from annotation.codebooks.models import Codebook
from annotation.corpus.text import clean
from modeling.pages.frame import model_page
from modeling.recipes import jobs, vocabulary
from modeling.word_lists import words_in
from policyhub.core.access import Member
from policyhub.core.errors import Refusal
from policyhub.core.views.jobs import current_jobs, jobs_context

PAGE_SIZE = 50


@model_page
def show(request: HttpRequest, member: Member, codebook: Codebook) -> HttpResponse:
    project, typed = member.project, request.POST.get("typed", "")
    if request.method == "POST":
        added = words_in(clean("\n".join([*request.POST.getlist("approve"), typed])))
        try:
            if "mine" in request.POST:
                jobs.request_mining(project)
            vocabulary.change_terms(project, added, request.POST.getlist("remove"), member.user)
            return redirect(request.get_full_path())
        except Refusal as refusal:
            messages.error(request, str(refusal))
    stored, order = (
        vocabulary.vocabulary_of(project),
        "count" if request.GET.get("by") == "count" else "tf_idf",
    )
    candidates = sorted(vocabulary.candidates(stored), key=lambda each: -each[order])
    context = {
        "terms": words_in(stored.terms),
        "typed": typed,
        "mined": stored.mined,
        "order": order,
        "page": Paginator(candidates, PAGE_SIZE).get_page(request.GET.get("page")),
        **jobs_context(current_jobs(codebook.project, jobs.mining_lock(project))),
    }
    return TemplateResponse(request, "modeling/terms.html", context)
