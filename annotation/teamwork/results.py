"""How far a round has come, and what it found."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from annotation.agreement.comparisons import Figure, compare
from annotation.codebooks.scheme import Choice, Tree, scheme_of
from annotation.coding.finals import SHOWN
from annotation.coding.models import Answer, Assignment, Item, Round

DONE = {"total": Count("pk"), "finished": Count("pk", filter=Q(done=True))}


def counted(assignments: QuerySet[Assignment]) -> QuerySet[Assignment]:
    return assignments.filter(Q(done=True) | ~Q(item__state=Item.State.RETIRED))


class Findings(NamedTuple):
    against_earlier: list[tuple[Tree, Figure]]
    differing: list[int]  # ids of the items on which it disagrees, with itself or with the earlier labels


def findings(round_: Round) -> Findings:
    first: dict[tuple[int, int], Choice] = {}
    answers = Answer.objects.filter(SHOWN, item__in=round_.assignments.values("item"), round=round_.number)
    for item_id, person, labels in answers.order_by("pk").values_list("item", "annotator", "labels"):
        first.setdefault((item_id, person), labels)
    earlier = round_.assignments.filter(earlier__isnull=False).values_list("item", "annotator", "earlier")

    figures, differing = [], set()
    for tree in scheme_of(round_.codebook).trees:
        given = {
            pair: tuple(tree.today(labels[tree.key])) for pair, labels in first.items() if tree.key in labels
        }
        pairs = {
            (item_id, person): (tuple(tree.today(labels[tree.key])), given[item_id, person])
            for item_id, person, labels in earlier
            if (item_id, person) in given and labels and tree.key in labels
        }
        if pairs:
            figures.append((tree, compare(tree, list(pairs.values()))))
        differing |= {item_id for (item_id, _person), (old, new) in pairs.items() if old != new}
        variants = defaultdict(set)
        for (item_id, _person), labels in given.items() if not pairs else ():
            variants[item_id].add(labels)
        differing |= {item_id for item_id, each in variants.items() if len(each) > 1}
    return Findings(figures, sorted(differing))
