"""What the model's pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from annotation.codebooks.locking import corpus_lock
from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from modeling import parts, triggers
from modeling.encoder_problems import NOT_INSTALLED, EncoderProblem
from modeling.learners.names import can_embed
from modeling.learners.recipes import QUICK
from modeling.models import Loop
from modeling.recipes import jobs
from policyhub.core.access import Member, project_view
from policyhub.core.models import ACTIVE_STATES, Job, Role
from policyhub.core.views.jobs import jobs_context

View = Callable[[HttpRequest, Member, Codebook], HttpResponse]


def model_page(view: View) -> Callable[..., Any]:
    @wraps(view)
    def with_codebook(request: HttpRequest, member: Member) -> HttpResponse:
        if codebook := codebook_in_view(request, member.project):
            return view(request, member, codebook)
        return TemplateResponse(request, "codebooks/show.html")

    return project_view(Role.MANAGER)(with_codebook)


def back_to(page: str, codebook: Codebook) -> HttpResponse:
    return redirect(reverse(page, args=[codebook.project.name], query={"codebook": codebook.pk}))


def number_in(request: HttpRequest, name: str) -> int | None:
    if (value := request.GET.get(name, "")) and not (value.isdecimal() and len(value) < 10):
        raise Http404
    return int(value) if value else None


def current_jobs(codebook: Codebook, lock: str, failed_too: bool = True) -> list[Job]:
    """Those that wait or run; or else the last, if it failed."""
    jobs = codebook.project.jobs.filter(lock=lock).order_by("pk")
    if active := list(jobs.filter(state__in=ACTIVE_STATES)):
        return active
    last = jobs.order_by("finished_at").last() if failed_too else None
    return [last] if last and last.state == Job.State.FAILED else []


def loop_status(loop: Loop, codebook: Codebook) -> dict[str, Any]:
    """For `modeling/status.html`."""
    embedding = current_jobs(codebook, triggers.embedding_lock(codebook), failed_too=not loop.encoder_problem)
    # These ask for the first training as they end, so they are read before it, or the page could miss both.
    filling = [] if loop.live else current_jobs(codebook, corpus_lock(codebook.project), failed_too=False)
    slow = [
        job
        for lock in (jobs.recipe_lock, jobs.summary_lock)
        for job in current_jobs(codebook, lock(codebook))
    ]
    # A failed run of a recipe is old news once another version has gone live.
    slow = [job for job in slow if job.is_active or not loop.live or job.finished_at > loop.live.created_at]  # type: ignore[operator]
    encoder = loop.wanted_encoder
    problem = loop.failure if can_embed() else {"encoder": encoder, "kind": NOT_INSTALLED}
    return {
        **jobs_context(filling + current_jobs(codebook, triggers.training_lock(codebook)) + embedding + slow),
        "loop": loop,
        "encoder_problem": str(EncoderProblem(**problem)) if encoder and problem and not embedding else "",
        "lacks_embeddings": encoder
        and loop.live
        and loop.live.recipe == QUICK
        and loop.live.encoder != encoder
        and not problem
        and not loop.is_pinned,
        "is_outdated": loop.live and loop.live.revision < codebook.revision,
        "part": parts.in_words(loop.part),
        "new_answers": codebook.queue.changes - loop.changes_seen,
    }
