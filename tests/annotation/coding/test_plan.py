"""How many people get each unit, and what their answers come to."""

import csv
import random
from collections import Counter

import pytest

from annotation.codebooks import editing
from annotation.coding import items, queue, rounds
from annotation.coding.consensus import majority_of
from annotation.coding.models import Answer, FinalAnswer, Item, Queue
from policyhub.core import accounts
from policyhub.core.access import enter
from policyhub.core.models import Role
from tests.running import SHARED
from tests.steps import (
    answer_next,
    choice,
    codebook_of,
    exported,
    load,
    needs_shared,
    plain_units,
    run_waiting_jobs,
    sample_counts,
    submit,
    take_next,
    write_codebook,
)


@pytest.fixture
def codebook(project, cast):
    random.seed(4)
    load(project, plain_units(100))
    return write_codebook(project, cast.manager)


def plan(codebook, per_unit=1, double_percent=10, majority=False, **more):
    rounds.change_plan(codebook, per_unit=per_unit, double_percent=double_percent, majority=majority, **more)


def label_all(codebook, *people):
    while leases := [(each, lease) for each in people if (lease := take_next(codebook, each))]:
        for person, lease in leases:
            submit(codebook, person, lease.item_id, choice(codebook, "A"))


def answers_per_unit():
    return Counter(Counter(Answer.objects.values_list("item", flat=True)).values())


def remove(cast, user):
    accounts.remove_member(enter(cast.manager, "health", Role.MANAGER), user.memberships.get())


def test_by_default_two_annotators_label_a_tenth_twice_and_blind(project, cast):
    load(project, "text,labels\nfirst,A")
    load(project, plain_units(100))
    codebook = codebook_of(project)
    Queue.objects.update(double_percent=Queue._meta.get_field("double_percent").default)
    queue.publish_ranking(
        codebook,
        [queue.Ranked(pk, choice(codebook, "A")) for pk in Item.objects.values_list("pk", flat=True)],
    )
    label_all(codebook, cast.ann, cast.bo)
    assert answers_per_unit()[2] in (9, 10, 11)
    assert answers_per_unit().total() == 100
    twice = Answer.objects.filter(item__answers_wanted=2)
    assert set(twice.values_list("suggested", flat=True)) == {None}
    assert len(set(twice.values_list("item", "annotator"))) == twice.count()
    assert Answer.objects.filter(suggested__isnull=False).count() > 50
    assert set(Item.objects.values_list("state", flat=True)) == {"final"}


def test_someone_who_labels_alone_finishes_every_unit(codebook, cast):
    plan(codebook)
    remove(cast, cast.bo)
    label_all(codebook, cast.ann)
    assert set(Item.objects.values_list("state", flat=True)) == {"final"}


def test_units_that_wait_for_a_second_person_come_first_and_do_not_stall_the_sample(codebook, cast):
    plan(codebook)
    for _ in range(40):
        answer_next(codebook, cast.ann, "A")
    waiting = set(Item.objects.filter(answers_wanted=2).values_list("pk", flat=True))
    assert sample_counts(codebook) == (40, len(waiting), 0)
    assert {answer_next(codebook, cast.bo, "B").item_id for _ in waiting} == waiting != set()
    assert set(Item.objects.filter(state="disputed").values_list("pk", flat=True)) == waiting
    assert not FinalAnswer.objects.filter(item__in=waiting).exists()


@pytest.mark.parametrize("how", ["leaves", "plan"])
def test_nothing_waits_for_a_second_person_who_is_no_longer_expected(project, codebook, cast, how):
    plan(codebook)
    label_all(codebook, cast.ann)
    assert "" in exported(project, "labels")
    remove(cast, cast.bo) if how == "leaves" else plan(codebook, double_percent=0)
    assert set(exported(project, "labels")) == {"A"}


def test_three_people_for_each_unit_never_makes_four(codebook, cast):
    plan(codebook, per_unit=3)
    people = cast.ann, cast.bo, cast.reviewer, cast.manager
    held = Counter(lease.item_id for person in people for lease in queue.take(codebook, person, 3))
    assert max(held.values()) == 3
    label_all(codebook, *people)
    assert answers_per_unit() == {3: 100}


def test_asking_for_more_people_leaves_final_answers_unless_told(project, codebook, cast):
    answer_next(codebook, cast.ann, "A")
    held = take_next(codebook, cast.ann)
    plan(codebook, per_unit=2)
    submit(codebook, cast.ann, held.item_id, choice(codebook, "B"))
    assert set(exported(project, "labels")) == {"A", ""}
    plan(codebook, per_unit=2, also_labelled=True)
    assert set(exported(project, "labels")) == {""}
    plan(codebook, per_unit=1)
    assert set(exported(project, "labels")) == {"A", "B", ""}


def test_a_large_change_is_made_by_a_job(project, codebook, cast, monkeypatch):
    label_all(codebook, cast.ann)
    monkeypatch.setattr(items, "AT_ONCE", 10)
    plan(codebook, per_unit=2, also_labelled=True)
    run_waiting_jobs()
    assert set(Item.objects.values_list("state", "vacancies")) == {("open", 1)}


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([[1], [1], [2]], [1]),
        ([[1], [2]], None),
        ([[1], [2], [3]], None),
        ([[1, 2], [1], [2, 3]], [1, 2]),
        ([[1, 2], [1]], None),
        ([[], [], [1]], []),
        ([[], [1], [2]], None),
        ([[1], [1], [], []], None),
    ],
)
def test_majority(answers, expected):
    assert majority_of(answers) == expected


def test_the_majority_rule_can_be_turned_on_and_off_and_keeps_to_the_maximum(project, cast):
    codebook = write_codebook(project, cast.manager, multi_label=True, max_labels=2)
    load(project, plain_units(2))
    load(project, "id,coder,labels\nu0,x,A\nu0,y,A|B\nu0,z,B|C\nu1,x,A|B\nu1,y,B|C\nu1,z,A|C")
    assert exported(project, "labels") == ["", ""]
    plan(codebook, majority=True)
    assert exported(project, "labels") == ["A|B", ""]
    plan(codebook, majority=False)
    assert exported(project, "labels") == ["", ""]


@needs_shared
def test_the_majority_of_three_coders_is_opp115s_own_consolidation(project):
    folder = SHARED / "labelled/opp115-coders"
    load(project, (folder / "data.csv").read_bytes(), columns={"labels": "ignore"})
    load(project, (folder / "annotations.csv").read_bytes())
    plan(codebook_of(project), majority=True)
    run_waiting_jobs()
    with (folder / "data.csv").open(encoding="utf-8", newline="") as stream:
        published = {row["id"]: set(row["labels"].split("|")) for row in csv.DictReader(stream)}
    coders = Counter(Answer.objects.values_list("item__unit__key", flat=True))
    ours = {row["id"]: set(row["labels"].split("|")) for row in exported(project) if coders[row["id"]] == 3}
    assert len(ours) == 3616
    assert ours == {key: published[key] for key in ours}


def test_after_a_new_label_both_people_are_asked_again_once(project, cast):
    load(project, plain_units(1))
    codebook = write_codebook(project, cast.manager)
    plan(codebook, per_unit=2)
    label_all(codebook, cast.ann, cast.bo)
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("D",)])
    run_waiting_jobs()
    codebook = codebook_of(project)
    answer_next(codebook, cast.ann, "D")
    assert take_next(codebook, cast.ann) is None
    assert exported(project, "labels") == ["A"]
    answer_next(codebook, cast.bo, "D")
    assert exported(project, "labels") == ["D"]
    assert Queue.objects.get().changes == 2
