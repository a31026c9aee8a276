from django import forms
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, QueryDict
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from policyhub.core.access import Member, project_view
from policyhub.core.downloads import Rows, table_download
from policyhub.core.models import Event, Project, Role, User

PAGE_SIZE = 50
SERVER = "server"


class EventForm(forms.Form):
    action = forms.ChoiceField(
        label=_("What"), choices=[("", _("Any")), *Event.Action.choices], required=False
    )
    author = forms.ChoiceField(label=_("Who"), required=False)

    def __init__(self, project: Project, data: QueryDict) -> None:
        super().__init__(data)
        self._events = project.events.select_related("author").order_by("-pk")
        authors = User.objects.filter(pk__in=project.events.values("author")).order_by("username")
        names = [(each.pk, each.display_name) for each in authors]
        self.fields["author"].choices = [("", _("Anyone")), (SERVER, _("On the server")), *names]  # type: ignore[attr-defined]

    def events(self) -> QuerySet[Event]:
        if not self.is_valid():
            return self._events.none()
        asked = {
            name: None if value == SERVER else value for name, value in self.cleaned_data.items() if value
        }
        return self._events.filter(**asked)


@project_view(Role.MANAGER)
def show(request: HttpRequest, member: Member) -> HttpResponseBase:
    form = EventForm(member.project, request.GET)
    if "download" in request.GET:
        member.log(Event.Action.DOWNLOAD, _("Audit log"))
        return table_download(f"{member.project.name}-audit", "csv", _rows(form.events()))
    page = Paginator(form.events(), PAGE_SIZE).get_page(request.GET.get("page"))
    return TemplateResponse(request, "core/audit.html", {"form": form, "page": page})


def _rows(events: QuerySet[Event]) -> Rows:
    yield ["time", "author", "action", "about"]
    for event in events.iterator():
        author = event.author.display_name if event.author else None
        yield [event.created_at.isoformat(timespec="seconds"), author, event.action, event.about]
