"""The one access policy. Every page and API call reaches a project through `enter`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse

from policyhub.core import audit
from policyhub.core.models import Membership, Project, Role, User
from policyhub.core.prepared import first, prepared


@dataclass(frozen=True)
class Member:
    """A user inside a project. An administrator is a manager of every project."""

    user: User
    project: Project
    role: Role

    def log(self, action: audit.Action, *about: object) -> None:
        audit.record(self.project, self.user, action, *about)

    @property
    def is_reviewer(self) -> bool:
        return self.role >= Role.REVIEWER

    @property
    def is_manager(self) -> bool:
        return self.role >= Role.MANAGER


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user


def administrator(request: HttpRequest) -> User:
    user = signed_in(request)
    if not user.is_superuser:
        raise PermissionDenied
    return user


def projects_of(user: User) -> QuerySet[Project]:
    projects = Project.objects.visible()
    return projects if user.is_superuser else projects.filter(memberships__user=user)


@prepared
def _named(name: str) -> QuerySet[Project]:
    return Project.objects.visible().filter(name=name)


@prepared
def _role(project: Project, user: User) -> QuerySet[Membership, int]:
    return Membership.objects.filter(project=project, user=user).values_list("role", flat=True)


def enter(user: User, project_name: str, needs: Role) -> Member:
    """An outsider gets 404, so that names do not leak; a member with too small a role gets 403."""
    project = first(_named(project_name.replace("\0", " ")))  # PostgreSQL takes no NUL
    if project is None or not (role := Role.MANAGER if user.is_superuser else first(_role(project, user))):
        raise Http404
    if role < needs:
        raise PermissionDenied
    return Member(user, project, Role(role))


ProjectView = Callable[Concatenate[Any, Member, ...], HttpResponseBase]


def project_view(needs: Role) -> Callable[[ProjectView], Callable[..., Any]]:
    """Turn the `project` of a view's address into a `Member`, for the view and its template."""

    def decorate(view: ProjectView) -> Callable[..., Any]:
        @wraps(view)
        def guarded(request: HttpRequest, project: str, **kwargs: Any) -> HttpResponseBase:
            member = enter(signed_in(request), project, needs)
            response = view(request, member, **kwargs)
            if isinstance(response, TemplateResponse):
                context = response.context_data or {}
                response.context_data = {**context, "member": member, "project": member.project}
            return response

        return guarded

    return decorate
