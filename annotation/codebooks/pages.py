"""What the pages of one codebook share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import reverse

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.models import Codebook
from policyhub.core.access import Member, project_view
from policyhub.core.models import Role


def codebook_page(needs: Role) -> Callable[[Callable[..., HttpResponseBase]], Callable[..., Any]]:
    """For a view that takes the codebook after the member."""

    def decorate(view: Callable[..., HttpResponseBase]) -> Callable[..., Any]:
        @wraps(view)
        def with_codebook(request: HttpRequest, member: Member, **kwargs: Any) -> HttpResponseBase:
            if codebook := codebook_in_view(request, member.project):
                return view(request, member, codebook, **kwargs)
            return TemplateResponse(request, "codebooks/show.html")

        return project_view(needs)(with_codebook)

    return decorate


def own_codebook(member: Member, codebook_id: int) -> Codebook:
    return get_object_or_404(Codebook.objects.visible(), project=member.project, pk=codebook_id)


def address_of(codebook: Codebook, page: str = "codebook", *ids: int) -> str:
    return reverse(page, args=[codebook.project.name, *ids], query={"codebook": codebook.pk})
