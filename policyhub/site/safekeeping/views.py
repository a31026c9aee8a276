"""A project's settings with its archive, deleting it, and the administrators' page of archives."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django import forms
from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from policyhub.core.access import Member, administrator, project_view
from policyhub.core.audit import Action
from policyhub.core.errors import Refusal
from policyhub.core.forms import changes_in, refusals_shown_in
from policyhub.core.jobs import lifecycle
from policyhub.core.models import Job, Project, Role
from policyhub.core.views.jobs import jobs_context
from policyhub.site.safekeeping import jobs

JOBS_SHOWN = 5


class TitleForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["title"]


class NameForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Short name"), widget=forms.TextInput({"autocomplete": "off"}))


class OpenForm(forms.Form):
    file = forms.FileField(label=gettext_lazy("Archive"), widget=forms.FileInput({"accept": ".zip"}))
    name = forms.CharField(
        label=gettext_lazy("Short name"),
        required=False,
        help_text=gettext_lazy("If empty, the project keeps the one that it had."),
    )
    with_team = forms.BooleanField(
        label=gettext_lazy("Its team goes on working here"),
        required=False,
        help_text=gettext_lazy(
            "An account here with the same username is taken for the same person, and the others are "
            "invited. Otherwise, people from another server become coders who cannot sign in."
        ),
    )


def _about(path: Path) -> dict[str, Any]:
    facts = path.stat()
    return {"name": path.name, "size": facts.st_size, "made_at": datetime.fromtimestamp(facts.st_mtime, UTC)}


def _attachment(path: Path, name: str) -> FileResponse:
    return FileResponse(path.open("rb"), as_attachment=True, filename=name, content_type="application/zip")


@project_view(Role.MANAGER)
def settings_page(request: HttpRequest, member: Member) -> HttpResponseBase:
    project, path = member.project, jobs.latest_archive(member.project)
    archive = _about(path) if path.is_file() else None
    if archive and "download" in request.GET:
        member.log(Action.DOWNLOAD, name := f"{project.name}-{archive['made_at']:%Y%m%d-%H%M%S}.zip")
        return _attachment(path, name)
    if "archive" in request.POST:
        jobs.request_archive(project, member.user)
        return redirect(request.path)
    form = TitleForm(request.POST or None, initial={"title": project.title})
    if form.is_valid():
        Project.objects.filter(pk=project.pk).update(**form.cleaned_data)
        member.log(Action.TITLE, *changes_in(form))
        messages.success(request, _("The settings are saved."))
        return redirect(request.path)
    last = project.jobs.filter(task__endswith=jobs.archive_project.__name__).order_by("pk").last()
    shown = [last] if last and last.state != Job.State.DONE else []
    return TemplateResponse(
        request, "site/settings.html", {"form": form, "archive": archive, **jobs_context(shown)}
    )


@project_view(Role.MANAGER)
def delete(request: HttpRequest, member: Member) -> HttpResponse:
    """For administrators, who alone make projects, and can open the archive again."""
    administrator(request)
    form = NameForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_in(form):
            jobs.request_deletion(member.project, member.user, form.cleaned_data["name"])
            return redirect("archives")
    return TemplateResponse(request, "site/delete_project.html", {"form": form})


def archives(request: HttpRequest) -> HttpResponse:
    user, form = administrator(request), OpenForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data.pop("file")
        path = jobs.keep_upload(file)
        try:
            jobs.request_opening(path, file.name, author=user, **form.cleaned_data)
            return redirect("archives")
        except Refusal as refusal:
            path.unlink()
            form.add_error(None, str(refusal))
    latest = list(Job.objects.filter(project=None).order_by("-pk")[:JOBS_SHOWN])
    context = {"form": form, "archives": list(map(_about, jobs.deleted_projects())), **jobs_context(latest)}
    return TemplateResponse(request, "site/archives.html", context)


def one_archive(request: HttpRequest, name: str) -> HttpResponseBase:
    user = administrator(request)
    if (path := next((each for each in jobs.deleted_projects() if each.name == name), None)) is None:
        raise Http404
    if "download" in request.GET:
        return _attachment(path, name)
    form = OpenForm(request.POST if "open" in request.POST else None)
    del form.fields["file"], form.fields["with_team"]
    if form.is_valid():
        with refusals_shown_in(form):
            jobs.request_opening(path, name, form.cleaned_data["name"], False, user)
            return redirect("archives")
    if "erase" in request.POST:
        if request.POST.get("typed", "").strip() == name:
            path.unlink()
            messages.success(request, _("%s is erased.") % name)
            return redirect("archives")
        messages.error(request, _("That is not the file's name. Nothing was erased."))
    return TemplateResponse(request, "site/archive.html", {"form": form, "archive": _about(path)})


@require_POST
def change_job(request: HttpRequest, job_id: int) -> HttpResponse:
    administrator(request)
    job = get_object_or_404(Job, project=None, pk=job_id)
    (lifecycle.retry if "retry" in request.POST else lifecycle.cancel)(job)
    return redirect("archives")
