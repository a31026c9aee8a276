"""Projects, their teams and their audit logs."""

from typing import Any

from rest_framework import serializers

from annotation.codebooks.lookup import units_of
from policyhub.core import accounts, models
from policyhub.core.access import Member, administrator, projects_of
from policyhub.core.forms import ProjectForm
from policyhub.core.models import Role
from policyhub.site.api.frame import Call, Paged, Shape, check, operation, page_of

ROLES = {role.name.lower(): role for role in Role}


class NewProject(Shape):
    name = serializers.CharField(max_length=50, help_text="The short name, which stands in addresses.")
    title = serializers.CharField(max_length=200)


class Project(NewProject):
    created_at = serializers.DateTimeField()


class ProjectDetail(Project):
    role = serializers.ChoiceField(list(ROLES), help_text="Yours.")
    units = serializers.IntegerField(help_text="Passages that count.")


class Person(Shape):
    username = serializers.CharField(max_length=150)
    role = serializers.ChoiceField(list(ROLES))


class Event(Shape):
    id = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    author = serializers.CharField(
        source="author.display_name", allow_null=True, help_text="Null on the server."
    )
    action = serializers.ChoiceField(models.Event.Action.values)
    about = serializers.CharField(allow_blank=True)


@operation(None, query=Paged, reply=page_of(Project))
def list_projects(call: Call) -> Any:
    """List your projects"""
    return call.page(projects_of(call.user))


@operation(None, body=NewProject, reply=Project, status=201)
def create_project(call: Call) -> Any:
    """Make a project

    For administrators."""
    administrator(call.request)
    check(form := ProjectForm(call.body), lambda name: name.replace("__all__", "name"))
    return form.save_as(call.user)


@operation(Role.ANNOTATOR, reply=ProjectDetail)
def get_project(call: Call) -> Any:
    """Get a project"""
    return vars(call.project) | {
        "role": call.member.role.name.lower(),
        "units": units_of(call.project, None).count(),
    }


def _person(member: Member | models.Membership) -> dict[str, str]:
    return {"username": member.user.username, "role": Role(member.role).name.lower()}


@operation(Role.MANAGER, query=Paged, reply=page_of(Person))
def list_members(call: Call) -> Any:
    """List the team"""
    return call.page(call.project.memberships.select_related("user"), lambda page: list(map(_person, page)))


@operation(Role.MANAGER, body=Person, reply=Person)
def set_role(call: Call) -> Any:
    """Add someone, or change their role

    A new username makes an account. Its invitation link is on the team's page."""
    role = ROLES[call.body["role"]]
    user = accounts.set_role(call.member, call.body["username"], role, may_change=True)
    return _person(Member(user, call.project, role))


@operation(Role.MANAGER, query=Paged, reply=page_of(Event))
def list_events(call: Call) -> Any:
    """Read the audit log

    The newest first."""
    return call.page(call.project.events.select_related("author"), order="-pk")
