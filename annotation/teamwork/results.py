"""How far a round has come, and what it found."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from annotation.agreement.comparisons import Figure, compare
from annotation.agreement.independent import First, comparable
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.coding.finals import SHOWN
from annotation.coding.models import Answer, Assignment, Item, Round
from annotation.coding.rounds import Earlier

DONE = {"total": Count("pk"), "finished": Count("pk", filter=Q(done=True))}


def counted(assignments: QuerySet[Assignment]) -> QuerySet[Assignment]:
    return assignments.filter(Q(done=True) | ~Q(item__state=Item.State.RETIRED))


class Findings(NamedTuple):
    against_earlier: list[tuple[Tree, Figure]]
    differing: list[int]  # ids of the items on which it disagrees, with itself or with the earlier labels


def findings(round_: Round) -> Findings:
    """A re-labelling is compared with the earlier labels, and other rounds' answers with each other."""
    first: dict[tuple[int, int], Earlier] = {}
    answers = Answer.objects.filter(SHOWN, item__in=round_.assignments.values("item"), round=round_.number)
    for item_id, person, choice, revision in answers.order_by("pk").values_list(
        "item", "annotator", "labels", "revision"
    ):
        first.setdefault(
            (item_id, person), {key: (labels, revision, False) for key, labels in choice.items()}
        )
    asked_again = round_.assignments.filter(earlier__isnull=False, done=True)
    groups = [
        (item_id, [earlier or {}, first.get((item_id, person), {})])
        for item_id, person, earlier in asked_again.values_list("item", "annotator", "earlier")
    ]
    if not (is_again := bool(groups)):
        by_item = defaultdict(list)
        for (item_id, _person), given in first.items():
            by_item[item_id].append(given)
        groups = list(by_item.items())

    figures, differing = [], set()
    for tree in scheme_of(round_.codebook).trees:
        sides = _compared(tree, [group for _item_id, group in groups])
        differing |= {groups[place][0] for place, labels in sides.items() if len(set(labels)) > 1}
        if is_again and (pairs := [(each[0], each[1]) for each in sides.values() if len(each) == 2]):
            figures.append((tree, compare(tree, pairs)))
    return Findings(figures, sorted(differing))


def _compared(tree: Tree, groups: list[list[Earlier]]) -> dict[int, list[tuple[int, ...]]]:
    """By its place, each group's answers, on the labels that all of them judged."""
    firsts = [
        First(place, side, meaning.labels, meaning.unjudged)
        for place, group in enumerate(groups)
        for side, given in enumerate(group)
        if tree.key in given and (meaning := tree.read(*given[tree.key])).stands
    ]
    sides = defaultdict(list)
    for each in comparable(tree, firsts):
        sides[each.item].append(each.labels)
    return sides
