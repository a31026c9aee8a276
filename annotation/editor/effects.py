"""What a change of a codebook would do to the work that is done, before it is made."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, TextField
from django.db.models.functions import Cast

from annotation.codebooks import history
from annotation.codebooks.drafts import RULES
from annotation.codebooks.locking import between_jobs
from annotation.codebooks.models import Codebook
from annotation.codebooks.paths import Path
from annotation.codebooks.scheme import Scheme, Tree
from annotation.coding import finals
from annotation.coding.models import TESTS, Answer, Assignment, Decision, FinalAnswer, Item, of_counted_items
from policyhub.core.database import chunks

BATCH_SIZE = 2000


@dataclass(frozen=True)
class Rehearsal:
    """A change that was made and taken back."""

    before: Scheme
    after: Scheme
    differences: list[history.Difference]


class Comparison(NamedTuple):
    """An answer or a decision, before and after."""

    reads_otherwise: bool
    differs: bool  # also in which labels it has judged
    gist: object  # all that matters of it where it is its unit's only one


def attempt(
    codebook: Codebook, change: Callable[[], object], confirmed_at: str | None, always_ask: bool = False
) -> Rehearsal | None:
    """Make a change that was confirmed at the present revision, or can touch no answer. Else only try it."""
    try:
        with between_jobs(codebook.project):
            codebook.refresh_from_db()
            before = Scheme(codebook.pk, codebook.revision)
            change()
            if confirmed_at == str(before.revision) or codebook.revision == before.revision:
                return None
            # Never through the cache: another change will have this revision's number.
            after = Scheme(codebook.pk, codebook.revision)
            differences = codebook.revisions.get(number=after.revision).details["differences"]
            touches = history.alters_meaning(before, after) or any(
                d["kind"] == "renamed" for d in differences
            )
            if not (always_ask or (touches and Item.objects.of(codebook).answered().exists())):
                return None
            transaction.set_rollback(True)
            return Rehearsal(before, after, differences)
    finally:
        codebook.refresh_from_db()


def effects(codebook: Codebook, trial: Rehearsal) -> Counter[str]:
    """Counts `answers` and `decisions` that read differently, and units by what befalls them.

    Units with like answers fare alike, so one of each kind is derived, and only if it can be touched.
    """
    counts: Counter[str] = Counter()
    kinds = _kinds_of_unit(codebook, trial, counts)
    for item_ids in chunks(kinds, BATCH_SIZE):
        old, new = (finals.rederive(scheme, item_ids) for scheme in (trial.before, trial.after))
        for pk in item_ids:
            for effect in _effects_on(trial, old[pk], new[pk]):
                counts[effect] += kinds[pk]
    return counts


def _compare(trial: Rehearsal, written: str, revision: int, imported: bool) -> Comparison:
    choice, reads_otherwise, differs = json.loads(written), False, False
    gist: list[object] = []
    for old, new in zip(trial.before.trees, trial.after.trees, strict=False):
        if (labels := choice.get(old.key)) is not None:
            was, now = old.read(labels, revision, imported), new.read(labels, revision, imported)
            renamed = _paths(old, was.labels) != _paths(new, now.labels)
            reads_otherwise |= renamed or (was.stands, was.recalled) != (now.stands, now.recalled)
            differs |= renamed or was != now
            gist += old.key, renamed, *((it.stands, it.is_current, bool(it.recalled)) for it in (was, now))
    return Comparison(reads_otherwise, differs, tuple(gist))


def _kinds_of_unit(codebook: Codebook, trial: Rehearsal, counts: Counter[str]) -> dict[int, int]:
    """How many units there are of each kind, by the item id of one. It counts the judgements on its way."""
    everything = list(map(_constraints, trial.before.trees)) != list(map(_constraints, trial.after.trees))
    compare = cache(partial(_compare, trial))
    items = Item.objects.of(codebook)
    counted = finals.SHOWN & of_counted_items(codebook)
    given: dict[int, list[tuple[Any, ...]]] = defaultdict(list)
    gists = {}  # of the units that can be touched
    for name, judgements, author in (
        ("answers", Answer.objects.filter(counted).exclude(reason__in=TESTS), "annotator"),
        ("decisions", Decision.objects.filter(counted), "reviewer"),
    ):
        rows = judgements.order_by("pk").values_list(
            "item", author, Cast("labels", TextField()), "revision", "batch"
        )
        for item_id, author_id, written, revision, batch_id in rows.iterator(BATCH_SIZE):
            imported = (batch_id is not None) if name == "answers" else (author_id is None)
            comparison = compare(written, revision, imported)
            counts[name] += comparison.reads_otherwise
            given[item_id].append((name, author_id, written, revision, imported))
            if everything or comparison.differs:
                gists[item_id] = name, comparison.gist

    wanted = dict(items.filter(answers_wanted__gt=1).values_list("pk", "answers_wanted"))
    to_do = Assignment.objects.filter(codebook=codebook, done=False, awaited=True)
    awaited = Counter(to_do.values_list("item", flat=True))
    first: dict[object, int] = {}
    return Counter(
        first.setdefault((wanted.get(pk), awaited[pk], *(given[pk] if given[pk][1:] else gist)), pk)
        for pk, gist in gists.items()
    )


def _constraints(tree: Tree) -> object:
    """They also bear on labels that no one answer holds, such as a majority's."""
    exclusive = {pk for pk, label in tree.labels.items() if label.exclusive}
    return [getattr(tree.dimension, rule) for rule in RULES], exclusive


def _paths(tree: Tree, label_ids: Iterable[int]) -> list[tuple[int, Path]]:
    return [(pk, tree.node(pk).path) for pk in label_ids]


def _effects_on(trial: Rehearsal, old: finals.Change, new: finals.Change) -> list[str]:
    changed = withdrawn = False
    for before, after in zip(trial.before.trees, trial.after.trees, strict=False):
        was, now = old.finals.get(before.dimension.pk), new.finals.get(before.dimension.pk)
        withdrawn |= bool(was and not now)
        changed |= bool(now and (not was or _paths(before, was.labels) != _paths(after, now.labels)))
    was_disputed, is_disputed = (change.after.state == Item.State.DISPUTED for change in (old, new))
    happens = {
        "changed": changed,
        "withdrawn": withdrawn,
        "settled": was_disputed and new.after.state == Item.State.FINAL,
        "disputed": is_disputed and not was_disputed,
        "queued": new.after.vacancies > old.after.vacancies,
        "unqueued": old.after.vacancies and not new.after.vacancies,
    }
    return [effect for effect, does in happens.items() if does]


def final_counts(tree: Tree) -> Counter[int]:
    """How many final answers carry each label, or one under it."""
    counts: Counter[int] = Counter()
    stored = FinalAnswer.objects.filter(dimension=tree.dimension, item__draw__ready=True)
    for *given, count in stored.values_list("labels", "revision", "imported").annotate(count=Count("pk")):
        meaning = tree.read(*given)
        if meaning.stands:
            counts.update({up: count for pk in meaning.labels for up in tree.node(pk).lineage})
    return counts
