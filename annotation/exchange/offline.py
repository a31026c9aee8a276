"""A workbook in which a member answers units away from the site. It holds nobody's answers."""

import random
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import zip_longest

from django.db.models import Count, Exists, F, Max, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.codebooks.history import rules_in_words
from annotation.codebooks.models import Codebook
from annotation.codebooks.paths import NONE_APPLIES, format_path
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.coding import plan, sample
from annotation.coding.models import (
    ORDINARY_ROUND,
    Assignment,
    Item,
    Lease,
    Queue,
    Reason,
)
from annotation.coding.picking import has_not_answered, has_room, is_untouched, reason_for
from annotation.coding.queue import leases_of
from annotation.corpus import metadata
from annotation.corpus.models import Unit
from annotation.exchange import stamps
from annotation.exchange.answer_export import last_answer_id
from policyhub.core.database import chunks, insert_rows, writing
from policyhub.core.downloads import Rows, keeping_apostrophes
from policyhub.core.errors import Refusal
from policyhub.core.models import User
from policyhub.core.spreadsheets import Sheet, workbook_chunks

MAX_UNITS = 5000
KEPT_FOR = timedelta(days=14)

Picked = dict[int, tuple[int, str]]  # by item id, the round and the reason


def workbook(
    codebook: Codebook, annotator: User, count: int, found: QuerySet[Unit] | None = None
) -> Iterator[bytes]:
    """Of up to `count` units, from a search's if it is given. They are kept from others until it is back."""
    trees = scheme_of(codebook).trees
    with writing():
        queue = Queue.objects.select_for_update().get(pk=codebook.pk)
        picked = _pick(codebook, annotator, count, found)
        if not picked:
            raise Refusal(_("None of these units is waiting for an answer from %s.") % annotator.display_name)
        _lend(queue, annotator, picked)
        stamp = stamps.Stamp(codebook.pk, codebook.revision, annotator.pk, 0, last_answer_id(), 0)

    lists = _("Lists")
    choices = [[*(n.full_name for n in tree.nodes if tree.is_choosable(n)), NONE_APPLIES] for tree in trees]
    ranges = {  # a codebook has fewer dimensions than there are letters
        4 + place: f"'{lists}'!${letter}$2:${letter}${len(names) + 1}"
        for place, (letter, names) in enumerate(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", choices, strict=False))
    }
    rows = keeping_apostrophes(_unit_rows(codebook, trees, annotator, picked, stamp))
    return workbook_chunks(
        [
            Sheet(_("Answers"), rows, [13, 22, 22, 64, *[36] * len(trees), 12, 13, 22, 28, 50], ranges),
            Sheet(_("Instructions"), [[line] for line in _instructions(trees, annotator)], [110]),
            Sheet(_("Codebook"), list(_codebook_rows(trees)), [14, 40, 10, 24, 60, 50]),
            Sheet(lists, [[t.dimension.name for t in trees], *zip_longest(*choices)], [40] * len(trees)),
        ]
    )


def lent(codebook: Codebook) -> QuerySet[Lease]:
    """Leases that are put by, so that the workbench leaves them alone, and yet hold their place."""
    return Lease.objects.filter(item__codebook=codebook, lent=True, expires_at__gt=timezone.now())


def borrowers(codebook: Codebook) -> QuerySet:
    names = lent(codebook).values("annotator", name=F("annotator__username")).order_by("name")
    return names.annotate(units=Count("pk"), until=Max("expires_at"))


def take_back(codebook: Codebook, annotator: User) -> None:
    """Others may have the units, and so may they, on the site. The workbook can still be imported."""
    with writing():
        lent(codebook).filter(annotator=annotator).update(expires_at=timezone.now())


def _pick(codebook: Codebook, annotator: User, count: int, found: QuerySet[Unit] | None) -> Picked:
    """Assigned units; those they hold, so that a lost workbook uses up none; then as the queue goes."""
    items = Item.objects.of(codebook) if found is None else Item.objects.of(codebook).filter(unit__in=found)
    to_do = Assignment.objects.filter(Exists(items.filter(pk=OuterRef("item"))), codebook=codebook)
    assigned = to_do.filter(annotator=annotator, done=False).order_by("place")
    picked: Picked = {}
    for item_id, number, kind in assigned.values_list("item", "round__number", "round__kind")[:count]:
        picked.setdefault(item_id, (number, kind))

    apart = Lease.objects.filter(
        item=OuterRef("pk"), annotator=annotator, reason__in=[Reason.SEEN, Reason.CHECK]
    )
    waiting = items.filter(
        has_not_answered(annotator),
        ~Exists(apart),
        has_room(annotator, timezone.now()),
        codebook=codebook,
        vacancies__gt=0,
    )
    held = waiting.filter(pk__in=leases_of(codebook, annotator).values("item")).order_by("random_key")
    sent = waiting.filter(sending__isnull=False).order_by("sending", "unit")
    topping_up = waiting.filter(tops_up=True).order_by("random_key")
    for source in held, sent, topping_up, waiting.order_by("random_key" if found is None else "unit"):
        for item in source[:count]:
            reason = Reason.SEARCH if found is not None and item.sending is None else reason_for(item)
            if len(picked) < count:
                picked.setdefault(item.pk, (ORDINARY_ROUND, reason))
    return picked


def _lend(queue: Queue, annotator: User, picked: Picked) -> None:
    until = timezone.now() + KEPT_FOR
    never_served = Item.objects.filter(
        ~Exists(Lease.objects.filter(item=OuterRef("pk"))),
        pk__in=[pk for pk, (_round, reason) in picked.items() if reason != Reason.CALIBRATION],
    )
    item_ids = [item.pk for item in never_served if is_untouched(item)]
    plan.begin(queue.pk, item_ids)
    if queue.per_unit == 1 and plan.labellers(queue.codebook).exclude(pk=annotator.pk).exists():
        doubled = random.sample(item_ids, int(len(item_ids) * queue.double_percent / 100 + random.random()))
        Item.objects.filter(pk__in=doubled).update(answers_wanted=2, vacancies=2)

    held = Lease.objects.filter(annotator=annotator, item__in=list(picked))
    known = set(held.values_list("item", flat=True))
    sample.hold_frontiers(queue.codebook)  # those that they had skipped wait again
    held.update(skipped=False, lent=True, expires_at=until)
    rows = [{"item_id": pk, "round": n, "reason": why} for pk, (n, why) in picked.items() if pk not in known]
    insert_rows(Lease, rows, annotator_id=annotator.pk, lent=True, expires_at=until)


def _unit_rows(
    codebook: Codebook, trees: Sequence[Tree], annotator: User, picked: Picked, stamp: stamps.Stamp
) -> Rows:
    labels = [f"labels:{tree.dimension.name}" if len(trees) > 1 else "labels" for tree in trees]
    yield [
        "unit_number",
        "title",
        "headings",
        "text",
        *labels,
        "coder",
        "date",
        "issuer",
        "id",
        stamps.COLUMN,
    ]
    columns = [f"unit__{name}" for name in ("number", "key", "text", "headings", *metadata.COLUMNS)]
    for item_ids in chunks(picked, 500):
        units = {row[0]: row[1:] for row in Item.objects.filter(pk__in=item_ids).values_list("pk", *columns)}
        for pk in item_ids:
            number, key, text, headings, *values = units[pk]
            own = metadata.merge(values)
            shown = [number, own.get("title"), format_path(headings or ()), text, *[None] * len(trees)]
            written = stamp._replace(round=picked[pk][0]).written(codebook.project_id)
            yield [*shown, annotator.username, own.get("date"), own.get("issuer"), key, written]


def _instructions(trees: Sequence[Tree], annotator: User) -> Iterator[str]:
    yield _("Units for %s to label") % annotator.display_name
    yield _("Read each text, and fill in its labels cell: choose from the list, or type the label's name.")
    yield _(
        "Put | between several labels, and write (none) if no label applies. Leave a row empty to skip it."
    )
    yield _("Work alone. You may sort whole rows, but change no other column.")
    yield _("Save the file as XLSX and send it to your manager, who imports it.")
    for tree in trees:
        yield f"{tree.dimension.name}: {' · '.join(rules_in_words(tree.dimension))}"
        yield from (
            _("“%s” must stand alone.") % node.full_name for node in tree.nodes if node.label.exclusive
        )


def _codebook_rows(trees: Sequence[Tree]) -> Rows:
    yield [
        _("Dimension"),
        _("Name"),
        _("Code"),
        _("Name in a second language"),
        _("Definition"),
        _("Examples"),
    ]
    for tree in trees:
        for node in tree.nodes:
            label = node.label
            described = [label.code, label.second_name, label.definition, "\n".join(label.examples)]
            yield [tree.dimension.name, node.full_name, *described]
