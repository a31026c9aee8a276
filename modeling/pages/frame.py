"""What the model's pages share."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.codebooks.locking import corpus_lock
from annotation.codebooks.models import Codebook
from annotation.codebooks.pages import address_of, codebook_page
from modeling import parts, triggers
from modeling.encoder_problems import NOT_INSTALLED, EncoderProblem
from modeling.learners.names import can_embed
from modeling.learners.recipes import QUICK
from modeling.models import Loop
from modeling.recipes import jobs
from policyhub.core.models import Role
from policyhub.core.views.jobs import current_jobs, jobs_context

model_page = codebook_page(Role.MANAGER)


def back_to(page: str, codebook: Codebook) -> HttpResponse:
    return redirect(address_of(codebook, page))


def number_in(request: HttpRequest, name: str) -> int | None:
    if (value := request.GET.get(name, "")) and not (value.isdecimal() and len(value) < 10):
        raise Http404
    return int(value) if value else None


def loop_status(loop: Loop, codebook: Codebook) -> dict[str, Any]:
    """For `modeling/status.html`."""
    embedding = current_jobs(
        codebook.project, triggers.embedding_lock(codebook), failed_too=not loop.encoder_problem
    )
    # These ask for the first training as they end, so they are read before it, or the page could miss both.
    filling = (
        [] if loop.live else current_jobs(codebook.project, corpus_lock(codebook.project), failed_too=False)
    )
    slow = [
        job
        for lock in (jobs.recipe_lock, jobs.summary_lock)
        for job in current_jobs(codebook.project, lock(codebook))
    ]
    # A failed run of a recipe is old news once another version has gone live.
    slow = [job for job in slow if job.is_active or not loop.live or job.finished_at > loop.live.created_at]  # type: ignore[operator]
    encoder = loop.wanted_encoder
    problem = loop.failure if can_embed() else {"encoder": encoder, "kind": NOT_INSTALLED}
    return {
        **jobs_context(
            filling + current_jobs(codebook.project, triggers.training_lock(codebook)) + embedding + slow
        ),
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
