"""The rule that turns a unit's answers and decisions into its final answers."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from annotation.codebooks.scheme import Choice, Meaning, Scheme, Tree
from annotation.coding.models import FinalAnswer, Item


class Given(NamedTuple):
    """An answer or a decision. An imported decision has no author."""

    pk: int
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


class Rule(NamedTuple):
    wanted: int = 1  # answers
    awaited: int = 0  # people who are assigned, and have not answered yet
    majority: bool = False


class Verdict(NamedTuple):
    final: Final | None = None
    disputed: bool = False
    vacancies: int = 0
    asked_from: int = 0
    urgent: bool = False  # begun, or recalled by a change of the codebook


class Outcome(NamedTuple):
    state: str
    vacancies: int
    finals: dict[int, Final]  # by dimension id
    asked_from: int = 0
    urgent: bool = False
    waiting: Collection[int] = ()  # ids of the dimensions that need answers


class Vote(NamedTuple):
    given: Given
    meaning: Meaning

    def as_final(self, source: str) -> Final:
        return Final(
            list(self.meaning.labels), source, self.given.revision, self.given.imported, self.given.blind
        )


def derive(scheme: Scheme, rule: Rule, answers: Sequence[Given], decisions: Sequence[Given]) -> Outcome:
    """Answers and decisions come oldest first."""
    verdicts = {tree.dimension.pk: _verdict(tree, rule, answers, decisions) for tree in scheme.trees}
    finals = {dimension_id: verdict.final for dimension_id, verdict in verdicts.items() if verdict.final}
    _finals, disputed, vacancies, asked_from, urgent = zip(*verdicts.values(), strict=True)
    if any(disputed):
        state = Item.State.DISPUTED
    else:
        state = Item.State.FINAL if len(finals) == len(verdicts) else Item.State.OPEN
    waiting = [dimension_id for dimension_id, verdict in verdicts.items() if verdict.vacancies]
    return Outcome(state, max(vacancies), finals, max(asked_from), any(urgent), waiting)


def votes(tree: Tree, given: Sequence[Given]) -> list[Vote]:
    answered = (each for each in given if tree.key in each.labels)
    return [Vote(each, tree.read(each.labels[tree.key], each.revision, each.imported)) for each in answered]


def latest(cast: Sequence[Vote]) -> list[Vote]:
    """Each author's last."""
    return list({vote.given.author_id: vote for vote in cast}.values())


def _verdict(tree: Tree, rule: Rule, answers: Sequence[Given], decisions: Sequence[Given]) -> Verdict:
    decision = _ruling(votes(tree, decisions))
    if decision and decision.meaning.is_current:
        return Verdict(_decided(decision))
    cast = votes(tree, answers)
    if decision and _is_recalled(decision):  # what it overruled does not return
        cast = [vote for vote in cast if vote.given.revision > decision.given.revision]
    last = latest(cast)
    current = [vote for vote in last if vote.meaning.is_current]
    outdated = [vote for vote in last if not vote.meaning.is_current]
    # An answer that a change passed by does not speak for those that it recalled.
    recalled_at = max((_recalled_at(tree, vote) for vote in outdated), default=0)
    is_renewed = any(vote.given.revision >= recalled_at for vote in current)
    vacancies = max(_vacancies(rule, current), 0 if is_renewed else 1)
    decided = _decided(decision) if decision and decision.meaning.stands else None
    if decision and not vacancies:
        return _after_decision(tree, rule, decision, current)
    if not vacancies:
        return _agreed(tree, rule, current, outdated)

    # What was given before the codebook changed stands for the older labels, until it is asked again.
    outdated += [decision] if decision else []
    if decided or not outdated:
        earlier = Verdict(decided)
    else:
        before = latest([*last, *(vote for vote in cast if not vote.meaning.is_current)])
        standing = [vote for vote in before if vote.meaning.stands]
        lost_one = any(vote.meaning.recalled for vote in before if not vote.meaning.stands)
        earlier = Verdict() if lost_one or _vacancies(rule, standing) else _agreed(tree, rule, standing)
    up_to_date = {vote.given.author_id for vote in current if is_renewed}
    behind = [answer.pk for answer in answers if answer.author_id not in up_to_date]
    return earlier._replace(
        vacancies=vacancies,
        asked_from=max(behind, default=0) + bool(answers),
        urgent=bool(current) or any(map(_is_recalled, outdated)),
    )


def _is_recalled(vote: Vote) -> bool:
    return bool(vote.meaning.recalled) or not vote.meaning.stands


def _recalled_at(tree: Tree, vote: Vote) -> int:
    return max((tree.labels[pk].recalled_at for pk in vote.meaning.recalled), default=0)


def _ruling(decisions: Sequence[Vote]) -> Vote | None:
    by_reviewers = [vote for vote in decisions if not vote.given.imported]
    return (by_reviewers or decisions)[-1] if decisions else None


def _decided(decision: Vote) -> Final:
    imported = decision.given.imported
    return decision.as_final(FinalAnswer.Source.IMPORT if imported else FinalAnswer.Source.REVIEWER)


def _vacancies(rule: Rule, last: Sequence[Vote]) -> int:
    return max(rule.wanted - len(last), rule.awaited)


def _agreed(tree: Tree, rule: Rule, last: Sequence[Vote], outdated: Sequence[Vote] = ()) -> Verdict:
    """Outdated answers keep their say on the labels that they judged."""
    newest = max(last, key=lambda vote: (vote.given.revision, vote.given.imported, vote.given.pk))
    final = newest.as_final(FinalAnswer.Source.ANSWERS)._replace(blind=all(v.given.blind for v in last))
    answers = [list(vote.meaning.labels) for vote in last]
    for meaning in (vote.meaning for vote in outdated if vote.meaning.stands or vote.meaning.recalled):
        answers.append(_completed(tree, meaning, final.labels) or sorted(meaning.recalled))
    if all(labels == final.labels for labels in answers):
        return Verdict(final)
    labels = majority_of(answers) if rule.majority else None
    chosen_by_them = {pk for vote in last for pk in vote.meaning.labels}
    if labels is None or not chosen_by_them.issuperset(labels) or tree.breach(labels):
        return Verdict(disputed=True)
    return Verdict(final._replace(labels=labels, source=FinalAnswer.Source.MAJORITY))


def majority_of(answers: Sequence[Collection[int]]) -> list[int] | None:
    """The labels that more than half chose. None on a tie, or if neither a label nor "none" has that many."""
    counts = Counter(pk for labels in answers for pk in labels)
    if any(2 * count == len(answers) for count in counts.values()):
        return None
    won = sorted(pk for pk, count in counts.items() if 2 * count > len(answers))
    return won if won or 2 * sum(not labels for labels in answers) > len(answers) else None


def _completed(tree: Tree, meaning: Meaning, later: Sequence[int]) -> list[int]:
    """An outdated answer's labels, with a later one's in place of those unjudged or recalled."""
    reopened = meaning.unjudged | meaning.recalled
    added = [pk for pk in later if pk in reopened or meaning.recalled & set(tree.node(pk).lineage)]
    refined = reopened | {ancestor for pk in added for ancestor in tree.node(pk).lineage}
    kept = [pk for pk in meaning.labels if pk not in refined]
    if not tree.dimension.multi_label or any(tree.labels[pk].exclusive for pk in added):
        return added or kept
    return sorted([*(pk for pk in kept if not (added and tree.labels[pk].exclusive)), *added])


def _after_decision(tree: Tree, rule: Rule, decision: Vote, later: Sequence[Vote]) -> Verdict:
    """A decision stands for the labels that it judged; later answers settle, or dispute, only the others."""

    def completed(vote: Vote) -> Vote:
        labels = _completed(tree, decision.meaning, vote.meaning.labels)
        if tree.breach(labels) or (not labels and _is_recalled(decision)):
            return vote
        return vote._replace(meaning=vote.meaning._replace(labels=tuple(labels)))

    verdict = _agreed(tree, rule, list(map(completed, later)))
    if verdict.final is None:
        return verdict
    is_unchanged = tuple(verdict.final.labels) == decision.meaning.labels
    source = _decided(decision).source if is_unchanged else FinalAnswer.Source.MIXED
    return Verdict(verdict.final._replace(source=source))
