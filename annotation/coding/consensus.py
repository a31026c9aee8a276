"""The rule that turns a unit's answers and decisions into its final answers."""

from collections.abc import Sequence
from typing import NamedTuple

from annotation.codebooks.scheme import Choice, Scheme, Tree
from annotation.coding.models import FinalAnswer, Item


class Given(NamedTuple):
    """An answer or a decision. An imported decision has no author."""

    author_id: int | None
    labels: Choice
    revision: int
    imported: bool
    blind: bool


class Final(NamedTuple):
    labels: list[int]
    source: str
    revision: int
    imported: bool
    blind: bool


class Verdict(NamedTuple):
    final: Final | None = None
    disputed: bool = False
    vacancies: int = 0


class Outcome(NamedTuple):
    state: str
    vacancies: int
    finals: dict[int, Final]  # by dimension id


def derive(scheme: Scheme, wanted: int, answers: Sequence[Given], decisions: Sequence[Given]) -> Outcome:
    """Answers and decisions come oldest first."""
    verdicts = {tree.dimension.pk: _verdict(tree, wanted, answers, decisions) for tree in scheme.trees}
    finals = {dimension_id: verdict.final for dimension_id, verdict in verdicts.items() if verdict.final}
    if any(verdict.disputed for verdict in verdicts.values()):
        state = Item.State.DISPUTED
    else:
        state = Item.State.FINAL if len(finals) == len(verdicts) else Item.State.OPEN
    return Outcome(state, max(verdict.vacancies for verdict in verdicts.values()), finals)


def _verdict(tree: Tree, wanted: int, answers: Sequence[Given], decisions: Sequence[Given]) -> Verdict:
    decided = _decided(tree, decisions)
    if decided and tree.judged_all(decided.revision, decided.imported):
        return Verdict(decided)
    current = _agreed(tree, wanted, [a for a in answers if tree.judged_all(a.revision, a.imported)])
    if current.final and decided:
        return Verdict(_extended(tree, decided, current.final))
    if current.final or current.disputed:
        return current._replace(final=current.final or decided)
    # What was given before a label was added stands for the older labels, until it is asked again.
    earlier = Verdict(decided) if decided else _agreed(tree, wanted, answers)
    return earlier._replace(vacancies=current.vacancies)


def _decided(tree: Tree, decisions: Sequence[Given]) -> Final | None:
    relevant = [decision for decision in decisions if tree.key in decision.labels]
    if not relevant:
        return None
    last = ([decision for decision in relevant if not decision.imported] or relevant)[-1]
    source = FinalAnswer.Source.IMPORT if last.imported else FinalAnswer.Source.REVIEWER
    return Final(last.labels[tree.key], source, last.revision, last.imported, last.blind)


def _agreed(tree: Tree, wanted: int, answers: Sequence[Given]) -> Verdict:
    latest = list({answer.author_id: answer for answer in answers if tree.key in answer.labels}.values())
    if len(latest) < wanted:
        return Verdict(vacancies=wanted - len(latest))
    labels = latest[0].labels[tree.key]
    if any(answer.labels[tree.key] != labels for answer in latest):
        return Verdict(disputed=True)
    newest = max(latest, key=lambda answer: (answer.revision, answer.imported))
    blind = all(answer.blind for answer in latest)
    return Verdict(Final(labels, FinalAnswer.Source.ANSWERS, newest.revision, newest.imported, blind))


def _extended(tree: Tree, decided: Final, answered: Final) -> Final:
    """A decision stands for the labels that it judged; later answers add only the newer ones."""
    judged = tree.judged(decided.revision, decided.imported)
    added = [pk for pk in answered.labels if not judged[tree.position[pk]]]
    refined = {ancestor for pk in added for ancestor in tree.node(pk).lineage}
    kept = [pk for pk in decided.labels if pk not in refined]
    labels = sorted(kept + added) if tree.dimension.multi_label else added or kept
    return answered._replace(labels=labels, source=decided.source, blind=answered.blind and decided.blind)
