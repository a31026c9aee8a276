"""The import job: write hidden, show it all at once, then bring older units up to date."""

from collections import Counter

from django.utils.translation import gettext as _

from annotation.codebooks.locking import corpus_lock
from annotation.codebooks.models import Codebook
from annotation.coding import finals, items
from annotation.coding.models import Answer, Decision, Item
from annotation.corpus.models import Document, Import
from annotation.exchange import batches, judgements
from annotation.exchange.importer import Importer
from policyhub.core import audit
from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run
from policyhub.core.models import Job, User


def request_import(batch: Import, send: bool = True, starter: User | None = None) -> Job:
    with writing():
        batch.job = lifecycle.enqueue(
            run_import,
            batch.project,
            title=batches.title_of(batch),
            lock=corpus_lock(batch.project),
            send=send,
            batch_id=batch.pk,
        )
        batch.save()
        audit.record(batch.project, starter or batch.author, audit.Action.IMPORT, *batches.outer_names(batch))
    return batch.job


def run_import(run: Run, batch_id: int) -> str:
    batch = Import.objects.select_related("project").filter(pk=batch_id).first()
    if batch is None:
        raise Refusal(_("The files of this import are no longer kept. Import them again."))
    for unfinished in batch.project.imports.filter(state=Import.State.SHOWN):
        _catch_up(run, unfinished)
    if batch.state != Import.State.HIDDEN:
        return _("The import is complete.")

    batches.clear_hidden_rows(batch.project)
    try:
        importer = Importer(run, batch)
        counts = importer.write()
    except BaseException:
        if run.is_current:  # otherwise the rows may be a later attempt's
            batches.clear_hidden_rows(batch.project)
        raise
    run.cancellable = False
    _catch_up(run, batch, counts["changes"], counts["sampled"])
    notes = importer.gathering.notes
    screened = batch.project.documents.filter(state=Document.State.SCREENED)
    if not counts["units"] and (counts["known"] or counts["known_files"]) and screened.exists():
        notes.append(_("What was screened out stays out, until you count it again under Documents."))
    return " ".join([_summary(counts), *notes])


def _catch_up(run: Run, batch: Import, new_finals: int = 0, sampled: int = 0) -> None:
    """Derive the final answers of the older units that a shown import bears on."""
    for codebook in Codebook.objects.filter(project=batch.project).visible():
        older = Item.objects.of(codebook).exclude(unit__batch=batch)
        touched = set(older.filter(unit__retired=True).values_list("pk", flat=True))
        labelled = False
        for model in Answer, Decision:
            given = model.objects.filter(batch=batch, item__codebook=codebook)
            labelled = labelled or given.exists()
            touched.update(given.exclude(item__unit__batch=batch).values_list("item", flat=True))
        if codebook.revisions.filter(details__batch=batch.pk).exists():
            touched.update(older.answered().values_list("pk", flat=True))
        judgements.hand_in(batch, codebook)
        changes = items.settle_in_batches(run, codebook, sorted(touched), (0.9, 1))
        if codebook.draws.filter(
            batch=batch, frontier__gt=0
        ).exists():  # the model's scores rest on the sample
            changes = max(changes, sampled - new_finals)
        finals.announce(codebook, changes + new_finals * labelled, model_outdated=batch.units.exists())
    Import.objects.filter(pk=batch.pk).update(state=Import.State.DONE)


def _summary(counts: Counter[str]) -> str:
    sentences = {
        "units": _("Units added: %d."),
        "documents": _("Documents read: %d."),
        "copies": _("Of these, copies of another, which are not counted: %d."),
        "with_unread": _("Documents with some pages that are pictures, and were not read: %d."),
        "known_files": _("Files already in the project: %d."),
        "left_out": _("Files left out: %d."),
        "described": _("Documents given metadata from a table: %d."),
        "known": _("Rows already in the project: %d."),
        "completed": _("Of these, rows that filled in missing metadata: %d."),
        "differing": _("Of these, rows with other metadata, which was not taken over: %d."),
        "labels": _("Labels added to the codebook: %d."),
        "decisions": _("Units given labels: %d."),
        "answers": _("Coders' answers added: %d."),
        "unanswered": _("Rows left unanswered: %d."),
        "overtaken": _("Answers left out because their coder has answered again since: %d."),
        "uncounted": _("Labels left out because their unit was merged or split, or does not count: %d."),
        "overruled": _("Labels left out because a reviewer has decided otherwise: %d."),
        "document_labels": _("Documents whose labels are kept as the metadata “document_labels”: %d."),
        "sampled": _("Units in the declared random sample: %d."),
    }
    return " ".join(
        text % counts[name] for name, text in sentences.items() if counts[name] or name == "units"
    )
