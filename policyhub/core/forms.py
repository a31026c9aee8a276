from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm
from django.utils.translation import gettext_lazy as _

from policyhub.core import audit
from policyhub.core.errors import Refusal
from policyhub.core.models import Project, Role, User


@contextmanager
def refusals_shown_in(form: forms.BaseForm) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


def errors_in(*checked: forms.BaseForm) -> str:
    return " ".join(str(error) for form in checked for errors in form.errors.values() for error in errors)


def changes_in(form: forms.BaseForm) -> list[str]:
    """For the audit log."""
    fields = (form[name] for name in form.changed_data)
    return [
        f"{each.label}: {'–' if each.initial is None else each.initial} → {each.value()}" for each in fields
    ]


class FirstAdministratorForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}


class ProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["title", "name"]

    def validate_unique(self) -> None:
        """The constraint on names in any case says it in better words."""

    def save_as(self, author: User | None) -> Project:
        project: Project = self.save()
        audit.record(project, author, audit.Action.CREATION)
        return project


class MemberForm(forms.Form):
    username = forms.CharField(label=_("Username"), max_length=150)
    role = forms.TypedChoiceField(label=_("Role"), choices=Role.choices, coerce=lambda role: Role(int(role)))
