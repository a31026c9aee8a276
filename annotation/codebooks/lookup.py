"""Finding the codebook that a command or an address means, and its units."""

from django.http import Http404, HttpRequest
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.corpus.models import Unit, UnitQuerySet
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal
from policyhub.core.models import Project


def find_codebook(project: Project, name: str | None) -> Codebook | None:
    """The codebook of that name; with no name, the only one. None if the project has none."""
    codebooks = list(Codebook.objects.filter(project=project).visible())
    matches = [codebook for codebook in codebooks if not name or fold(codebook.name) == fold(name)]
    if codebooks and len(matches) != 1:
        names = ", ".join(codebook.name for codebook in codebooks)
        raise Refusal(_("Name one of the project's codebooks with --codebook: %s") % names)
    return matches[0] if matches else None


def require_codebook(project: Project, name: str | None) -> Codebook:
    codebook = find_codebook(project, name)
    if codebook is None:
        raise Refusal(_("The project has no codebook yet. Make one, or import a table with labels."))
    return codebook


def units_of(project: Project, codebook: Codebook | None) -> UnitQuerySet:
    """The units that the codebook labels; with no codebook, the passages."""
    scope = codebook.unit_filter if codebook else {"is_passage": True}
    return Unit.objects.current().filter(batch__project=project, **scope)


def codebook_in_view(request: HttpRequest, project: Project) -> Codebook | None:
    """The codebook in `?codebook=`, else the first. The page's frame finds it on the request."""
    codebooks = list(Codebook.objects.filter(project=project).visible())
    wanted = request.GET.get("codebook")
    codebook = next((each for each in codebooks if not wanted or str(each.pk) == wanted), None)
    if wanted and codebook is None:
        raise Http404
    vars(request).update(codebook=codebook, codebooks=codebooks)
    return codebook
