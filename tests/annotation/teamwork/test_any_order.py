"""Whatever a team does, in whatever order: no answer is lost, and the work can be finished."""

import random
from contextlib import suppress

import pytest
from django.utils import timezone

from annotation.codebooks import editing, reshaping
from annotation.codebooks.scheme import scheme_of
from annotation.coding import finals, queue, rounds
from annotation.coding.models import Answer, Item, Lease, Queue
from annotation.review.decisions import decide
from annotation.teamwork import drawing
from policyhub.core.errors import Refusal
from tests.steps import codebook_of, load, plain_units, run_waiting_jobs, submit, take_next, write_codebook

UNITS = 8


class Team:
    def __init__(self, project, cast):
        self.project, self.cast, self.people = project, cast, [cast.ann, cast.bo]
        self.new_names = (f"L{n}" for n in range(999))

    @property
    def codebook(self):
        return codebook_of(self.project)

    def choice(self, trees):
        def labels(tree):
            choosable = [node.label.pk for node in tree.nodes if tree.is_choosable(node)]
            chosen = random.sample(choosable[:3], min(len(choosable), random.choice([0, 1, 1, 1, 2])))
            return chosen[:1] if tree.breach(chosen) else chosen

        return {tree.key: labels(tree) for tree in trees}

    def answer(self, person=None):
        codebook, person = self.codebook, person or random.choice(self.people)
        hand = queue.take(codebook, person, 2)
        assert len({lease.item_id for lease in hand}) == len(hand)
        if hand:
            asked = queue.asked_dimensions(scheme_of(codebook), hand[0])
            submit(codebook, person, hand[0].item_id, self.choice(asked))
        return bool(hand)

    def skip(self):
        person = random.choice(self.people)
        if lease := take_next(self.codebook, person):
            queue.skip(self.codebook, person, lease.item_id)

    def decide(self):
        codebook, item = self.codebook, random.choice(Item.objects.order_by("pk"))
        trees = scheme_of(codebook).trees
        decide(
            item, self.cast.reviewer, self.choice(trees[random.randrange(len(trees)) :]), codebook.revision
        )

    def plan(self):
        per_unit, percent, majority, also = (
            random.choice(each) for each in ([1, 2], [0, 50], [0, 1], [0, 1])
        )
        rounds.change_plan(
            self.codebook, per_unit=per_unit, double_percent=percent, majority=majority, also_labelled=also
        )

    def start_round(self):
        given = self.codebook, self.cast.manager, random.sample(self.people, random.randint(1, 2))
        start = random.choice([drawing.calibrate, drawing.relabel, drawing.repeat, None])
        start(*given, 3) if start else drawing.assign_reading(*given, {1, 2, 3}, 2, random.random() < 0.5)

    def close_round(self):
        if last := self.codebook.rounds.last():
            rounds.close_round(last)

    def draw_checks(self):
        Queue.objects.update(check_every=2)
        drawing.draw_checks(self.codebook, 2)

    def revise(self):
        author, tree = self.cast.manager, random.choice(scheme_of(self.codebook).trees)
        label, other = (random.choice(list(tree.labels.values())) for _ in range(2))
        names = [next(self.new_names), next(self.new_names)]
        rules = {"multi_label": random.random() < 0.5, "parents_allowed": random.random() < 0.5}
        random.choice(
            [
                lambda: editing.add_labels(tree.dimension, author, [(names[0],)]),
                lambda: editing.add_dimension(self.codebook, author, names[0], [("x",), ("y",)]),
                lambda: editing.add_example(label, author, names[0]),
                lambda: editing.set_rules(tree.dimension, author, **rules),
                lambda: reshaping.split(label, author, names, random.choice(reshaping.Fate.values)),
                lambda: reshaping.merge(label, author, other),
                lambda: reshaping.move(label, author, other),
                lambda: reshaping.retire(label, author),
                lambda: reshaping.restore(label, author),
            ]
        )()


@pytest.mark.parametrize("seed", [*range(6), 20, 35, 88, 215, 305])
def test_the_work_can_always_be_finished(project, cast, seed):
    random.seed(seed)
    load(project, plain_units(UNITS))
    write_codebook(project, cast.manager, multi_label=seed % 2)
    team = Team(project, cast)
    others = [team.skip, team.decide, team.plan, team.start_round, team.close_round, team.draw_checks]
    for step in random.choices([team.answer, team.revise, *others], [12, 3, *[1] * len(others)], k=60):
        given = list(Answer.objects.order_by("pk").values())
        with suppress(Refusal if step != team.answer else ()):
            step()
        run_waiting_jobs()
        assert list(Answer.objects.order_by("pk").values())[: len(given)] == given

    Lease.objects.update(expires_at=timezone.now())
    for person in team.people * 2:
        queue.restore_skipped(team.codebook, person)
        assert not all(team.answer(person) for _ in range(8 * UNITS)), "units come back for ever"
    item_ids = list(Item.objects.values_list("pk", flat=True))
    stored = finals.stored_finals(item_ids)
    for pk, change in finals.rederive(scheme_of(team.codebook), item_ids).items():
        assert (change.before, stored[pk]) == (change.after, change.finals)
        assert change.after.state in ("final", "disputed")
        assert (change.after.vacancies, change.after.reserved) == (0, 0)
