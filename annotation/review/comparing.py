"""A unit's answers side by side, and its history."""

from datetime import datetime
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotation.codebooks.paths import format_path
from annotation.codebooks.scheme import Choice, Node, Scheme, Tree
from annotation.coding import consensus, finals
from annotation.coding.models import Item, Reason
from annotation.review.labels import names_of
from annotation.review.models import Doubt
from policyhub.core.models import User


class Row(NamedTuple):
    node: Node | None  # None for "no label applies"
    chosen_by: list[bool | None]  # None where the person did not judge it
    is_choosable: bool = True

    @property
    def is_agreed(self) -> bool:
        return all(self.chosen_by)


class Comparison(NamedTuple):
    tree: Tree
    people: list[str]
    rows: list[Row]
    has_final: bool

    @property
    def differs(self) -> bool:
        return not all(row.is_agreed for row in self.rows)

    @property
    def is_disputed(self) -> bool:
        return self.differs and not self.has_final

    @property
    def agreed(self) -> list[int]:
        return [row.node.label.pk for row in self.rows if row.node and row.is_agreed]


def comparisons(item: Item, scheme: Scheme, final: Choice) -> list[Comparison]:
    """For each dimension with answers: each person's latest, by the labels that any of them chose."""
    answers = finals.given_answers([item.pk])[item.pk]
    people = User.objects.in_bulk([answer.author_id for answer in answers])
    found = []
    for tree in scheme.trees:
        last = consensus.latest(consensus.votes(tree, answers))
        votes = [vote for vote in last if vote.meaning.stands or vote.meaning.recalled]
        meanings = [vote.meaning for vote in votes]
        rows = [
            Row(
                tree.node(pk),
                [None if pk in each.unjudged else pk in each.labels for each in meanings],
                tree.is_choosable(tree.node(pk)),
            )
            for pk in tree.today(pk for each in meanings for pk in each.labels)
        ]
        if any(nones := [each.stands and not each.labels for each in meanings]):
            rows.append(Row(None, [*nones]))
        if votes:
            names = [people[vote.given.author_id].display_name for vote in votes]
            found.append(Comparison(tree, names, rows, tree.key in final))
    return found


def with_model(scheme: Scheme, doubted: list[Doubt]) -> list[Comparison]:
    """Each disputed final answer beside the model's."""
    found = []
    for doubt in doubted:
        tree = next(tree for tree in scheme.trees if tree.dimension.pk == doubt.final.dimension_id)
        sides = [tree.today(doubt.final.labels), tree.today(doubt.expected)]
        rows = [
            Row(tree.node(pk), [pk in side for side in sides], tree.is_choosable(tree.node(pk)))
            for pk in tree.today(sides[0] + sides[1])
        ]
        if not all(sides):
            rows.append(Row(None, [not side for side in sides]))
        found.append(Comparison(tree, [_("Final answer"), _("The model")], rows, has_final=False))
    return found


class Event(NamedTuple):
    when: datetime
    who: User | None
    what: str
    labels: list[str]
    note: str = ""


def history(item: Item, scheme: Scheme) -> list[Event]:
    """Newest first, with the labels as they were given."""
    events, answered = [], set()
    for answer in item.answers.filter(finals.SHOWN).select_related("annotator").order_by("pk"):
        own = answer.annotator_id, answer.round
        facts = [
            _("Changed answer")
            if own in answered and answer.reason != Reason.RECALL
            else answer.get_reason_display(),
            *[_("with a suggestion in view")] * (answer.suggested is not None),
            *[_("%d s") % round(answer.seconds or 0)] * (answer.seconds is not None),
        ]
        events.append(
            Event(answer.created_at, answer.annotator, " · ".join(facts), _as_given(scheme, answer.labels))
        )
        answered.add(own)
    for each in item.decisions.filter(finals.SHOWN).select_related("reviewer"):
        what = _("Decision, made an example") if each.is_example else _("Decision")
        events.append(Event(each.created_at, each.reviewer, what, _as_given(scheme, each.labels), each.note))
    for flag in item.flags.select_related("author", "reviewer"):
        events.append(Event(flag.created_at, flag.author, _("Flag"), [], flag.comment))
        if flag.closed_at:
            events.append(Event(flag.closed_at, flag.reviewer, _("Flag closed"), [], flag.reply))
    return sorted(events, key=lambda event: event.when, reverse=True)


def _as_given(scheme: Scheme, choice: Choice) -> list[str]:
    def name(tree: Tree, pk: int) -> str:
        given, today = format_path(tree.path_of(pk)), tree.today([pk])
        if today == [pk]:
            return given
        return f"{given} → {tree.format(today)}" if today else _("%s (retired)") % given

    return names_of(scheme, choice, lambda tree, label_ids: [name(tree, pk) for pk in label_ids])
