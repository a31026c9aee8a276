from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.scheme import scheme_of
from annotation.coding.api import COMMENT_LENGTH, owner_of
from annotation.coding.models import Assignment, Item
from policyhub.core.access import Member, project_view
from policyhub.core.models import Role


@project_view(Role.ANNOTATOR)
def workbench(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    if codebook is None:
        return TemplateResponse(request, "codebooks/show.html")
    if "codebook" not in request.GET:
        to_do = Assignment.objects.filter(annotator=member.user, codebook__project=member.project, done=False)
        assigned = to_do.exclude(item__state=Item.State.RETIRED).order_by("codebook").first()
        if assigned and assigned.codebook_id != codebook.pk:
            return redirect(f"{request.path}?codebook={assigned.codebook_id}")
    context = {
        "scheme": scheme_of(codebook),
        "owner": owner_of(member.user),
        "comment_length": COMMENT_LENGTH,
    }
    return TemplateResponse(request, "coding/workbench.html", context)
