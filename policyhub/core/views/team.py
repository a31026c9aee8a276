from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from policyhub.core import accounts
from policyhub.core.access import Member, administrator, project_view
from policyhub.core.audit import Action
from policyhub.core.errors import Refusal
from policyhub.core.forms import MemberForm, refusals_shown_in
from policyhub.core.models import Role


def _link(request: HttpRequest, path: str) -> str:
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)


@project_view(Role.MANAGER)
def team(request: HttpRequest, member: Member) -> HttpResponse:
    form = MemberForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_in(form):
            user = accounts.set_role(member, **form.cleaned_data, may_change="change" in request.POST)
            words = {"name": user.username, "role": form.cleaned_data["role"].label}
            messages.success(request, _("%(name)s has the role: %(role)s.") % words)
            return redirect("team", member.project.name)
    rows = []
    for membership in member.project.memberships.select_related("user").order_by("-role", "pk"):
        path = accounts.invitation_path(member.user, membership.user)
        rows.append((membership, path and _link(request, path)))
    on_loopback = urlsplit(_link(request, "/")).hostname in [
        name.strip("[]") for name in settings.LOOPBACK_HOSTS
    ]
    context = {"form": form, "rows": rows, "roles": Role.choices, "on_loopback": on_loopback}
    return TemplateResponse(request, "core/team.html", context)


@project_view(Role.MANAGER)
def remove(request: HttpRequest, member: Member, membership_id: int) -> HttpResponse:
    membership = get_object_or_404(member.project.memberships, pk=membership_id)
    if request.method != "POST":
        return TemplateResponse(request, "core/remove_member.html", {"person": membership.user})
    try:
        accounts.remove_member(member, membership)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("team", member.project.name)


@project_view(Role.MANAGER)
def reset_password(request: HttpRequest, member: Member, membership_id: int) -> HttpResponse:
    """For administrators alone: an account may open other projects than a manager's own."""
    user = get_object_or_404(member.project.memberships, pk=membership_id).user
    administrator(request)
    member.log(Action.PASSWORD, user.username)
    context = {"person": user, "link": _link(request, accounts.password_path(user))}
    return TemplateResponse(request, "core/password_link.html", context)
