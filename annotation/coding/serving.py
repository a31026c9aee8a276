"""What the workbench is told of a unit."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import QuerySet

from annotation.codebooks.locking import corpus_lock
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Scheme, scheme_of
from annotation.coding import queue, sample, surroundings
from annotation.coding.models import Answer, Lease, Reason
from annotation.corpus import metadata
from annotation.corpus.description import FIELD_NAMES, shown_fields
from annotation.corpus.models import DOCUMENT_FIELDS, Summary, Unit
from policyhub.core.models import ACTIVE_STATES, Job, User
from policyhub.core.prepared import prepared

# Check units, second opinions and re-labellings must look like the sample, so none of these is named.
NAMED_REASONS = (Reason.RANKING, Reason.SEARCH, Reason.RECALL, Reason.READING, Reason.CALIBRATION)
# A table's own columns may hold an earlier coder's labels, and so may the name of a file's folder.
FIELDS_OF_TEXTS = FIELD_NAMES.keys() - {"file"}


def hand(codebook: Codebook, leases: Sequence[Lease], have: Collection[int]) -> list[dict[str, Any]]:
    """The texts of the items in `have` are left out."""
    texts = _texts(codebook, [lease.item_id for lease in leases if lease.item_id not in have])
    units = []
    for lease in leases:
        unit = texts.get(lease.item_id, {}) | _asking(lease)
        unit["dimensions"] = [tree.key for tree in queue.asked_dimensions(scheme_of(codebook), lease)]
        if lease.reason == Reason.RANKING and lease.why:
            unit["why"] = _why(scheme_of(codebook), lease.why)
        if lease.reason == Reason.READING and lease.item_id in texts:
            unit["place"] = surroundings.place(Unit.objects.defer("text").get(items=lease.item_id))
        units.append(unit)
    return units


def answered_unit(codebook: Codebook, answer: Answer) -> dict[str, Any]:
    trees = [tree for tree in scheme_of(codebook).trees if tree.key in answer.labels]
    given = [(tree, answer.labels[tree.key]) for tree in trees]
    # If its labels have all been retired, it has not become "no label applies".
    choice = {tree.key: tree.today(ids) for tree, ids in given if tree.today(ids) or not ids}
    unit = _texts(codebook, [answer.item_id])[answer.item_id] | _asking(answer)
    return unit | {"dimensions": [tree.key for tree in trees], "answer": choice}


def _asking(served: Lease | Answer) -> dict[str, Any]:
    return {
        "item": served.item_id,
        "reason": served.reason if served.reason in NAMED_REASONS else None,
        "suggested": served.suggested if served.reason == Reason.RANKING else None,
    }


def _why(scheme: Scheme, why: dict[str, Any]) -> dict[str, str]:
    """The label is left out if it has gone since."""
    names = (tree.format([why["label"]]) for tree in scheme.trees if "label" in why)
    return {"kind": why["kind"], "label": "".join(names)}


@prepared
def _units(item_ids: Sequence[int]) -> QuerySet[Unit, tuple]:
    return Unit.objects.filter(items__in=item_ids).values_list(
        "items", "number", "headings", "text", "is_whole", "document__sketch", *metadata.COLUMNS
    )


def _texts(codebook: Codebook, item_ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    texts = {}
    for item_id, number, headings, text, is_whole, sketch, *columns in _units(item_ids):
        fields = metadata.merge(columns)
        shown = DOCUMENT_FIELDS if sketch is None else FIELDS_OF_TEXTS  # rows of a table have no sketch
        texts[item_id] = {
            "number": number,
            "title": fields.get("title") or fields.get("document", ""),
            "headings": headings or [],
            "text": text,
            "is_whole": is_whole,
            "metadata": shown_fields({name: fields[name] for name in shown if name in fields}, but="title"),
        }
    if texts and codebook.scope == Codebook.Scope.DOCUMENTS:
        summaries = Summary.objects.filter(method=codebook.summary, unit__items__in=item_ids)
        for item_id, summary in summaries.values_list("unit__items", "text"):
            texts[item_id]["summary"] = summary
    return texts


def why_none(codebook: Codebook, user: User) -> str:
    if Job.objects.filter(lock=corpus_lock(codebook.project), state__in=ACTIVE_STATES).exists():
        return "preparing"
    if queue.skipped_by(codebook, user).exists():
        return "skipped"
    if sample.waiting_in_random_order(codebook).exists():
        return "with-others"
    return "done" if codebook.draws.filter(ready=True).exists() else "no-units"
