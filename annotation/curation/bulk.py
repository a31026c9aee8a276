"""One change to many documents: at once for a few, and as a job for more."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.codebooks.locking import between_jobs, corpus_lock
from annotation.coding.pacing import in_batches
from annotation.corpus import metadata
from annotation.corpus.models import Document
from annotation.curation import counting
from annotation.curation.restructuring import HasAnswers, Restructuring
from policyhub.core import audit
from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import Job, Project, User

ACTIONS = {
    "set": gettext_lazy("Set a field"),
    "screen": gettext_lazy("Screen out"),
    "count": gettext_lazy("Count again"),
    "copy": gettext_lazy("Mark as a copy"),
    "split": gettext_lazy("Split again"),
}
AT_ONCE = {"set": 500, "screen": 50, "count": 50, "copy": 50, "split": 5}  # documents in one transaction


def request(
    project: Project, documents: QuerySet[Document], author: User, action: str, **given: Any
) -> str | Job:
    """Returns what was done, or the job that will do it."""
    if action == "count" and (others := documents.exclude(state=Document.State.COPY)).exists():
        documents = others  # undoing a screening must not unfold the copies that were ticked with it
    document_ids = list(documents.order_by("number").values_list("pk", flat=True))
    if not document_ids:
        raise Refusal(_("Tick some documents first, or choose all that match."))
    title = _("%(action)s: %(count)d documents") % {"action": ACTIONS[action], "count": len(document_ids)}
    numbers = ", ".join(map(str, documents.order_by("number").values_list("number", flat=True)[:100]))
    about = title, audit.settings_of(given.get("fields", given)), numbers
    if len(document_ids) <= AT_ONCE[action]:
        with between_jobs(project):
            audit.record(project, author, audit.Action.DOCUMENTS, *about)
            return _summary(_apply(project, document_ids, author, action, given))
    audit.record(project, author, audit.Action.DOCUMENTS, *about)
    return lifecycle.enqueue(
        run_change,
        project,
        title=title,
        lock=corpus_lock(project),
        document_ids=document_ids,
        author_id=author.pk,
        action=action,
        given=given,
    )


def run_change(run: Run, document_ids: list[int], author_id: int, action: str, given: dict[str, Any]) -> str:
    project, author, counts = run.project, User.objects.get(pk=author_id), Counter[str]()
    for chunk in in_batches(run, document_ids, _("Changing the documents"), (0, 1), AT_ONCE[action]):
        with writing():
            counts.update(_apply(project, chunk, author, action, given))
    return _summary(counts)


def _apply(
    project: Project, document_ids: Sequence[int], author: User, action: str, given: dict[str, Any]
) -> Counter[str]:
    match action:
        case "set":
            return Counter(changed=metadata.change(dict.fromkeys(document_ids, given["fields"]), author))
        case "screen":
            return Counter(changed=counting.screen_out(project, document_ids, author, given["reason"]))
        case "count":
            return Counter(changed=counting.count_again(project, document_ids, author))
        case "copy":
            return Counter(changed=counting.mark_copies(project, document_ids, author, given["number"]))
    counts: Counter[str] = Counter()
    for document in project.documents.filter(pk__in=document_ids):
        try:
            counts["changed"] += bool(Restructuring(document, author).split_again(given["method"]))
        except HasAnswers:
            counts["answered"] += 1
        except Refusal:
            counts["of_rows"] += 1
    return counts


def _summary(counts: Counter[str]) -> str:
    sentences = {
        "changed": _("Documents changed: %d."),
        "answered": _(
            "Left as they are because they have answers: %d. Split those again on their own pages."
        ),
        "of_rows": _("Left as they are because their units are the rows of a table: %d."),
    }
    return " ".join(
        text % counts[name] for name, text in sentences.items() if counts[name] or name == "changed"
    )
