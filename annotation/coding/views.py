from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from annotation.codebooks.lookup import codebook_in_view
from annotation.codebooks.scheme import scheme_of
from annotation.coding.api import COMMENT_LENGTH, owner_of
from policyhub.core.access import Member, project_view
from policyhub.core.models import Role


@project_view(Role.ANNOTATOR)
def workbench(request: HttpRequest, member: Member) -> HttpResponse:
    codebook = codebook_in_view(request, member.project)
    if codebook is None:
        return TemplateResponse(request, "codebooks/show.html")
    context = {
        "scheme": scheme_of(codebook),
        "owner": owner_of(member.user),
        "comment_length": COMMENT_LENGTH,
    }
    return TemplateResponse(request, "coding/workbench.html", context)
