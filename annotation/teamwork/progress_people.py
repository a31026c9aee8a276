"""Each annotator's work, and how it compares with that of others, of reviewers, and with known answers."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from annotation.agreement.comparisons import Figure, compare, with_others
from annotation.agreement.independent import First, History
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree
from annotation.coding import plan
from annotation.coding.finals import SHOWN
from annotation.coding.models import Answer, Decision, FinalAnswer, Reason, of_counted_items
from annotation.exchange.coders import is_placeholder
from annotation.teamwork.progress import Diary, Work
from policyhub.core.models import User

NO_FIGURE = Figure(0, None, None)

Said = tuple[int, int, tuple[int, ...], Collection[int]]  # item, person, labels, and those not judged


class Status(models.TextChoices):
    MEMBER = "member", _("Member")
    REMOVED = "removed", _("Removed")
    IMPORTED = "imported", _("Imported coder")


class Person(NamedTuple):
    user: User
    status: Status
    units: int
    work: Work
    with_others: Figure
    with_reviewers: Figure
    on_checks: Figure


def people(codebook: Codebook, tree: Tree, diary: Diary) -> list[Person]:
    """Everyone who has answered, busiest first, and the annotators who have not begun."""
    work, members = diary.by_person(), set(plan.people(codebook))
    firsts = History(codebook).firsts(tree)
    figures = with_others(tree, firsts), _with_reviewers(codebook, tree, firsts), _on_checks(codebook, tree)
    rows = []
    for user in {*map(diary.roster.accounts.__getitem__, work), *plan.labellers(codebook)}:
        status = (
            Status.IMPORTED if is_placeholder(user) else Status.MEMBER if user in members else Status.REMOVED
        )
        own = (each.get(user.pk, NO_FIGURE) for each in figures)
        rows.append(Person(user, status, len(diary.units.get(user.pk, ())), work[user.pk], *own))
    return sorted(rows, key=lambda person: (-person.units, person.user.username))


def _with_reviewers(codebook: Codebook, tree: Tree, firsts: list[First]) -> dict[int, Figure]:
    """Nobody is compared with their own decision."""
    decisions = Decision.objects.filter(item__codebook=codebook, reviewer__isnull=False)
    if not (own := set(decisions.values_list("item", "reviewer"))):
        return {}
    said = (first[:4] for first in firsts if first[:2] not in own)
    return _against(tree, said, source=FinalAnswer.Source.REVIEWER)


def _on_checks(codebook: Codebook, tree: Tree) -> dict[int, Figure]:
    checks = Answer.objects.filter(SHOWN, of_counted_items(codebook), reason=Reason.CHECK)
    firsts = {}
    for item_id, person, labels, revision in checks.order_by("-pk").values_list(
        "item", "annotator", "labels", "revision"
    ):
        if tree.key in labels:
            firsts[item_id, person] = tree.read(labels[tree.key], revision, False)
    said = ((*pair, meaning.labels, meaning.unjudged) for pair, meaning in firsts.items() if meaning.stands)
    return _against(tree, said, item__in=checks.values("item")) if firsts else {}


def _against(tree: Tree, answers: Iterable[Said], **which: object) -> dict[int, Figure]:
    """By user id. A label that did not exist yet is not held against them."""
    finals = dict(FinalAnswer.objects.filter(dimension=tree.dimension, **which).values_list("item", "labels"))
    pairs = defaultdict(list)
    for item_id, person, labels, unjudged in answers:
        if (final := finals.get(item_id)) is not None:
            judged = [pk for pk in tree.today(final) if pk not in unjudged]
            if judged or not final:
                pairs[person].append((labels, judged))
    return {person: compare(tree, theirs) for person, theirs in pairs.items()}
