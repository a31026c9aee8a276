import random
from collections import Counter

import pytest

from annotation.codebooks import editing, reshaping
from annotation.coding import queue, rounds, sample
from annotation.coding.models import Answer, Assignment, Item, Queue, Round
from annotation.corpus.models import Document, Unit
from annotation.curation.restructuring import Restructuring
from annotation.teamwork import drawing, results
from annotation.teamwork.forms import ReadingForm, as_ranges
from policyhub.core import accounts
from policyhub.core.access import enter
from policyhub.core.errors import Refusal
from policyhub.core.models import Role
from tests.codebooks import label, settled
from tests.steps import (
    answer_next,
    choice,
    codebook_of,
    exported,
    load,
    run_waiting_jobs,
    submit,
    table,
    take_next,
    write_codebook,
)

ROUNDS = "/projects/health/rounds/"


@pytest.fixture
def codebook(project, cast):
    """Four documents of five units, all ranked with a suggestion."""
    random.seed(1)
    rows = [[f"{doc}.{n}", f"第{doc}份 第{n}条", f"doc{doc}"] for doc in range(1, 5) for n in range(5)]
    load(project, table([["id", "text", "document"], *rows]))
    codebook = write_codebook(project, cast.manager)
    ranked = [queue.Ranked(pk, choice(codebook, "C")) for pk in Item.objects.values_list("pk", flat=True)]
    queue.publish_ranking(codebook, ranked)
    return codebook


def keys(leases):
    return [Item.objects.get(pk=lease.item_id).unit.key for lease in leases]


def work(codebook, person, count, *names):
    return [answer_next(codebook, person, *names or "A") for _ in range(count)]


def read(codebook, cast, people, documents=None, readers=1, also_labelled=False):
    return drawing.assign_reading(codebook, cast.manager, people, documents, readers, also_labelled)


def test_assigned_documents_come_in_order_with_no_suggestion_and_go_to_nobody_else(client, codebook, cast):
    queue.take(codebook, cast.ann, 1)
    client.force_login(cast.manager)
    client.post(
        ROUNDS + "reading/", {"start": "", "people": [cast.ann.pk], "documents": "3，２", "readers": 1}
    )
    others = keys(work(codebook, cast.bo, 9))
    assert not [key for key in others if key[0] in "23"]
    assert keys(queue.take(codebook, cast.ann, 3)) == ["2.0", "2.1", "2.2"]
    assert keys(work(codebook, cast.ann, 10)) == [f"{doc}.{n}" for doc in (2, 3) for n in range(5)]
    assert set(Answer.objects.filter(annotator=cast.ann).values_list("reason", "round", "suggested")) == {
        ("reading", 2, None)
    }
    assert keys(work(codebook, cast.ann, 1)) == ["1.0"]


def test_documents_are_shared_out_whole_and_two_readers_both_count(codebook, cast):
    read(codebook, cast, [cast.ann, cast.bo], {1, 2})
    shares = Assignment.objects.values_list("annotator", "item__unit__document__number")
    assert Counter(shares) == {(cast.ann.pk, 1): 5, (cast.bo.pk, 2): 5}
    read(codebook, cast, [cast.reviewer, cast.manager], readers=2)
    [lease] = work(codebook, cast.reviewer, 1)
    assert (keys([lease]), Item.objects.get(pk=lease.item_id).state) == (["3.0"], "open")
    work(codebook, cast.manager, 1, "B")
    assert Item.objects.get(pk=lease.item_id).state == "disputed"
    with pytest.raises(Refusal, match="no unit left"):
        read(codebook, cast, [cast.ann])


def test_assigned_units_are_not_taken_for_a_random_sample(codebook, cast):
    read(codebook, cast, [cast.ann])
    assert sample.members(codebook).count() == 0


def test_a_tenth_of_what_is_read_in_order_goes_to_a_second_person(codebook, cast):
    Queue.objects.update(double_percent=10)
    read(codebook, cast, [cast.ann])
    work(codebook, cast.ann, 20)
    second = queue.take(codebook, cast.bo, 20)
    assert len(second) in (1, 2, 3)
    assert {lease.suggested for lease in second} == {None}


def test_a_skipped_assigned_unit_can_be_had_again(codebook, cast):
    read(codebook, cast, [cast.ann], {1})
    queue.skip(codebook, cast.ann, take_next(codebook, cast.ann).item_id)
    assert keys(work(codebook, cast.ann, 4)) == ["1.1", "1.2", "1.3", "1.4"]
    queue.restore_skipped(codebook, cast.ann)
    assert keys(work(codebook, cast.ann, 1)) == ["1.0"]


@pytest.mark.parametrize("how", ["close", "remove"])
def test_what_is_left_of_a_round_returns_to_the_queue(project, codebook, cast, how):
    opened = read(codebook, cast, [cast.ann])
    work(codebook, cast.ann, 2)
    queue.take(codebook, cast.ann, 3)
    if how == "close":
        rounds.close_round(opened)
    else:
        accounts.remove_member(enter(cast.manager, "health", Role.MANAGER), cast.ann.memberships.get())
    work(codebook, cast.ann if how == "close" else cast.bo, 18, "B")
    assert Counter(exported(project, "labels")) == {"A": 2, "B": 18}


def test_units_made_by_a_merge_stay_in_their_readers_order(project, cast):
    text = "某某办法\n" + "\n".join(f"第{n}条 这是第{n}项规定，应当认真执行。" for n in "一二三四")
    load(project, text, "办法.txt")
    codebook = write_codebook(project, cast.manager)
    read(codebook, cast, [cast.ann])
    passages = list(Unit.objects.current().filter(is_passage=True).in_order())
    Restructuring(Document.objects.get(), cast.manager).merge([unit.pk for unit in passages[1:3]])
    texts = [Item.objects.get(pk=lease.item_id).unit.text for lease in queue.take(codebook, cast.ann, 9)]
    assert [[n for n in "一二三四" if f"第{n}项" in each] for each in texts] == [["一"], ["二", "三"], ["四"]]
    assert take_next(codebook, cast.bo) is None


def test_everyone_calibrates_on_the_same_units_and_nothing_is_final_before_the_last(client, codebook, cast):
    team = [cast.ann, cast.bo, cast.reviewer]
    client.force_login(cast.manager)
    page = client.post(ROUNDS + "calibrate/", {"start": "", "people": [p.pk for p in team], "size": 4})
    units = keys(work(codebook, cast.ann, 4))
    assert keys(work(codebook, cast.bo, 4)) == units
    assert not set(units) & set(keys(queue.take(codebook, cast.manager, 20)))
    assert not Item.objects.exclude(state="open").exists()
    assert keys(work(codebook, cast.reviewer, 3) + work(codebook, cast.reviewer, 1, "B")) == units
    assert Counter(Item.objects.values_list("state", flat=True)) == {"open": 16, "final": 3, "disputed": 1}
    assert "Units with differing answers: 1" in client.get(page.url).text


def test_another_person_labels_a_sample_again_and_a_difference_is_a_conflict(project, codebook, cast):
    work(codebook, cast.ann, 20)
    with pytest.raises(Refusal, match="new to any"):
        drawing.relabel(codebook, cast.manager, [cast.ann], 4)
    opened = drawing.relabel(codebook, cast.manager, [cast.ann, cast.bo], 4)
    assert exported(project, "labels") == ["A"] * 20
    assert {lease.suggested for lease in work(codebook, cast.bo, 3) + work(codebook, cast.bo, 1, "B")} == {
        None
    }
    assert Counter(exported(project, "labels")) == {"A": 19, "": 1}
    [(_tree, figure)], differing = results.findings(opened)
    assert (figure.units, figure.percent) == (4, 0.75)
    assert differing == [Item.objects.get(state="disputed").pk]


def test_the_same_person_labels_a_sample_again_and_no_final_answer_changes(client, project, codebook, cast):
    work(codebook, cast.ann, 20)
    opened = drawing.repeat(codebook, cast.manager, [cast.ann, cast.bo], 5)
    work(codebook, cast.ann, 4)
    work(codebook, cast.ann, 1, "B")
    assert take_next(codebook, cast.ann) is None
    assert exported(project, "labels") == ["A"] * 20
    client.force_login(cast.manager)
    assert "80.0%" in client.get(f"{ROUNDS}{opened.pk}/").text


def test_check_units_are_slipped_in_once_each_and_change_nothing(client, project, codebook, cast):
    client.force_login(cast.manager)
    ask = {"checks": "", "size": 5, "check_every": 2}
    assert "No further unit has a known answer" in client.post(ROUNDS, ask).text
    load(project, "id,labels\n1.0,B\n1.1,B\n1.2,B")
    client.post(ROUNDS, ask)
    work(codebook, cast.ann, 20)
    assert take_next(codebook, cast.ann) is None
    assert Counter(exported(project, "labels")) == {"A": 17, "B": 3}
    assert (
        list(Answer.objects.filter(item__is_check=True).values_list("reason", "suggested"))
        == [("check", None)] * 3
    )


def test_someone_who_was_checked_on_a_unit_is_still_asked_about_a_new_label(project, cast):
    codebook = write_codebook(project, cast.manager)
    load(project, "text,labels\nknown,A\nother,")
    editing.add_example(codebook.dimensions.get().labels.first(), cast.manager, "a later revision")
    codebook = codebook_of(project)
    drawing.draw_checks(codebook, 1)
    Queue.objects.update(check_every=1)
    assert [lease.reason for lease in work(codebook, cast.ann, 2)] == ["check", "sample"]
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("D",)])
    run_waiting_jobs()
    work(codebook_of(project), cast.ann, 2, "D")
    assert exported(project, "labels") == ["D", "D"]


def test_a_unit_that_was_in_hand_with_a_suggestion_does_not_pass_for_blind(codebook, cast):
    held = take_next(codebook, cast.ann)
    read(codebook, cast, [cast.ann], {1})
    submit(codebook, cast.ann, take_next(codebook, cast.ann).item_id, choice(codebook, "A"))
    assert Answer.objects.get(item=held.item_id).suggested == choice(codebook, "C")


@pytest.mark.parametrize("written", ["5", "0", "3-2", "1-", "a", "1-99999999999", "1.5"])
def test_a_wrong_document_number_is_named(codebook, cast, written):
    form = ReadingForm(codebook, {"people": [cast.ann.pk], "readers": 1, "documents": f"1, {written}"})
    assert f"“{written}”" in form.errors["documents"][0]


def test_ranges_are_read_as_they_are_written(codebook, cast):
    for mask in range(1, 16):
        numbers = [n for n in range(1, 5) if mask >> (n - 1) & 1]
        form = ReadingForm(codebook, {"people": [cast.ann.pk], "readers": 1, "documents": as_ranges(numbers)})
        assert form.is_valid() and form.cleaned_data["documents"] == set(numbers)
    form = ReadingForm(codebook, {"people": [cast.ann.pk], "readers": 1, "documents": "2 至 4、1~3"})
    assert form.is_valid() and form.cleaned_data["documents"] == {1, 2, 3, 4}


def test_documents_are_assigned_from_their_list_and_only_to_members(client, codebook, cast):
    client.force_login(cast.manager)
    ticked = Document.objects.filter(number__in=[1, 2, 4]).values_list("pk", flat=True)
    assert (
        'value="1-2, 4"'
        in client.post(ROUNDS + "reading/", {"from_list": "", "documents": list(ticked)}).text
    )
    client.post(ROUNDS + "reading/", {"start": "", "people": [cast.outsider.pk], "readers": 1})
    assert not Round.objects.exists()


def test_an_answer_on_screen_when_a_repeat_round_closes_is_still_only_a_repeat(project, codebook, cast):
    work(codebook, cast.ann, 20)
    opened = drawing.repeat(codebook, cast.manager, [cast.ann], 3)
    held = queue.take(codebook, cast.ann, 3)
    rounds.close_round(opened)
    submit(codebook, cast.ann, held[0].item_id, choice(codebook, "B"))
    assert exported(project, "labels") == ["A"] * 20
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("D",)])
    work(settled(project), cast.ann, 20, "D")
    assert exported(project, "labels") == ["D"] * 20


def test_a_split_makes_no_difference_in_a_re_labelling(project, codebook, cast):
    work(codebook, cast.ann, 20)
    opened = drawing.repeat(codebook, cast.manager, [cast.ann], 3)
    reshaping.split(label(project, "A"), cast.manager, ["x", "y"], "parent")
    work(settled(project), cast.ann, 3, "A > x")
    [(_tree, figure)], differing = results.findings(Round.objects.get(pk=opened.pk))
    assert (figure.units, figure.percent, differing) == (3, 1, [])


def test_a_skipped_unit_has_no_second_chance_of_being_labelled_twice(codebook, cast):
    Queue.objects.update(double_percent=1, double_credit=-1)
    first = take_next(codebook, cast.ann).item_id
    queue.skip(codebook, cast.ann, first)
    Item.objects.filter(pk=first).update(random_key=0)
    Queue.objects.update(double_percent=100, double_credit=0)
    assert take_next(codebook, cast.bo).item_id == first
    assert Item.objects.get(pk=first).answers_wanted == 1


def test_units_from_before_an_assignment_wait_until_its_last_unit_is_answered(codebook, cast):
    queue.take(codebook, cast.ann, 9)
    read(codebook, cast, [cast.ann], {2})
    seen = []
    for _ in range(5):
        seen += queue.take(codebook, cast.ann, 3)[:1]
        submit(codebook, cast.ann, seen[-1].item_id, choice(codebook, "A"))
    assert keys(seen) == [f"2.{n}" for n in range(5)]


def test_work_that_is_assigned_in_another_codebook_is_found(client, project, codebook, cast):
    other = write_codebook(project, cast.manager, name="Goals")
    read(other, cast, [cast.ann], {1})
    client.force_login(cast.ann)
    assert f"label/?codebook={other.pk}" in client.get("/projects/health/").text
    assert client.get("/projects/health/label/").url.endswith(f"?codebook={other.pk}")
    assert client.get(f"/projects/health/label/?codebook={codebook.pk}").status_code == 200
