"""An import's life: its files are stored, previewed, then written by a job; or it is cleared away."""

import dataclasses
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from django.core.files import File
from django.db.models import ProtectedError, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.codebooks.locking import discard_hidden
from annotation.coding.models import Answer, Decision, Item
from annotation.corpus.models import Import, Original
from annotation.exchange import intake
from annotation.exchange.options import Options
from annotation.exchange.tables import is_table_name
from policyhub.core.database import chunks, writing
from policyhub.core.errors import Refusal
from policyhub.core.models import ACTIVE_STATES, Project, User

UNFINISHED_KEPT = timedelta(days=7)


def store(project: Project, author: User | None, files: Iterable[File], options: Options) -> Import:
    """Keep the files as they were given. Nothing in the project changes yet."""
    old = project.imports.filter(state=Import.State.HIDDEN, created_at__lt=timezone.now() - UNFINISHED_KEPT)
    for abandoned in old.exclude(job__state__in=ACTIVE_STATES):
        delete(abandoned)

    batch = project.imports.create(author=author, options=dataclasses.asdict(options))
    try:
        intake.keep(batch, files)
        if not batch.originals.exists():
            raise Refusal(_("There is no file in it."))
        if not batch.originals.filter(problem="").exists():
            raise refusal_of(list(left_out(batch)))
    except BaseException:
        delete(batch)
        raise
    return batch


def options_of(batch: Import) -> Options:
    return Options(**batch.options)


def content_of(original: Original) -> bytes:
    with original.file.open("rb") as stream:
        return bytes(stream.read())


def has_documents(names: Iterable[str]) -> bool:
    return not all(map(is_table_name, names))


def outer_names(batch: Import) -> list[str]:
    return outermost(batch.originals.order_by("pk").values_list("name", flat=True))


def outermost(names: Iterable[str]) -> list[str]:
    """An archive or a folder is one."""
    return list(dict.fromkeys(name.partition("/")[0] for name in names))


def left_out(batch: Import) -> QuerySet[Original]:
    return batch.originals.exclude(problem="").order_by("pk")


def refusal_of(unreadable: list[Original]) -> Refusal:
    return Refusal(" ".join(f"{each.name}: {each.problem}" for each in unreadable[:3]))


def title_of(batch: Import) -> str:
    names = outer_names(batch)
    if len(names) > 3:
        return _("Import %(name)s and %(count)d more") % {"name": names[0], "count": len(names) - 1}
    return _("Import %s") % ", ".join(names)


def clear_hidden_rows(project: Project) -> None:
    """Remove what imports that never finished have written. The caller holds the corpus lock."""
    for batch in project.imports.filter(state=Import.State.HIDDEN):
        _clear_rows(batch)
    with writing():
        discard_hidden(project)
        answered = Answer.objects.filter(item__codebook__project=project).values("annotator")
        for coder in User.objects.filter(username__startswith=f"{project.pk}:").exclude(pk__in=answered):
            with suppress(ProtectedError):  # a manager or reviewer of the server that the project came from
                coder.delete()


def delete(batch: Import) -> None:
    """Forget an import that was never shown, with its files."""
    _clear_rows(batch)
    originals = list(batch.originals.all())
    batch.delete()
    for original in originals:
        original.file.delete(save=False)


def _clear_rows(batch: Import) -> None:
    for rows in (
        Answer.objects.filter(batch=batch),
        Decision.objects.filter(batch=batch),
        Item.objects.filter(draw__batch=batch),
        batch.draws.all(),
        batch.units.all(),
        batch.documents.all(),
    ):
        for pks in chunks(list(rows.values_list("pk", flat=True)), 500):
            with writing():
                rows.model._base_manager.filter(pk__in=pks).delete()
