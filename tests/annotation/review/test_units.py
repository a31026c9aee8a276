import json
import re
import uuid

import pytest

from annotation.codebooks import editing
from annotation.codebooks.models import Label
from annotation.coding import answers, checks, queue, rounds
from annotation.coding.models import Answer, Decision, Flag, Item
from annotation.review import conflicts
from tests.steps import (
    answer_next,
    choice,
    codebook_of,
    exported,
    load,
    plain_units,
    run_waiting_jobs,
    submit,
    take_next,
    write_codebook,
)

QUEUE = "/projects/health/review/"


@pytest.fixture
def disputed(client, project, cast):
    load(project, plain_units(2))
    load(project, "id,coder,labels\nu0,甲,A\nu0,乙,B")
    client.force_login(cast.reviewer)
    return address_of(Item.objects.get(state="disputed").pk)


def address_of(item_id):
    return f"/projects/health/units/{item_id}/"


def form_on(client, address):
    """Open the page, and return a function that sends its form."""
    hidden = dict(re.findall(r'name="(revision|seen_at)" value="([^"]+)"', client.get(address).text))
    return lambda labels=None, **more: client.post(address, {**hidden, "labels": json.dumps(labels), **more})


def flag(codebook, user, item_id, comment="看不懂"):
    answers.flag(codebook, user, item=item_id, comment=comment, key=uuid.uuid4())


def test_the_list_filters_by_state(client, disputed):
    page = client.get("/projects/health/units/?state=disputed").text
    assert disputed in page
    assert "text u0" in page and "text u1" not in page


def test_a_conflict_has_no_final_answer_until_it_is_decided_and_its_history_stays(client, project, disputed):
    assert exported(project, "labels") == ["", ""]
    send = form_on(client, client.get(QUEUE).url)
    for _twice in range(2):
        following = send(choice(codebook_of(project), "B"), note="见第三条").url
    assert exported(project, "labels") == ["B", ""]
    assert Decision.objects.count() == 1
    assert "Nothing to settle" in client.get(following).text
    history = [
        (event.who.display_name, event.labels, event.note)
        for event in client.get(disputed).context["history"]
    ]
    assert sorted(history) == [("reviewer", ["B"], "见第三条"), ("乙", ["B"], ""), ("甲", ["A"], "")]


def test_a_decision_against_the_rules_is_shown_its_error(client, project, disputed):
    send = form_on(client, disputed)
    assert "takes one label" in send(choice(codebook_of(project), "A", "B")).text
    for labels in None, {}, [1], {"1": "A"}, {"1": [True]}, {"0": []}, {"1": [10**30]}:
        assert "notice error" in send(labels).text
    assert "notice error" in send(choice(codebook_of(project), "A"), seen_at="0001-01-01T00:00+14:00").text
    assert not Decision.objects.exists()


def test_only_the_disputed_labels_and_dimensions_are_left_to_decide(client, project, cast):
    load(project, plain_units(1))
    load(project, "id,coder,labels,labels:actor\nu0,x,A|B,State\nu0,y,A|C,State")
    client.force_login(cast.reviewer)
    codebook, address = codebook_of(project), client.get(QUEUE).url
    page = client.get(address).context
    topics, actors = page["comparisons"]
    assert [(row.node.full_name, row.is_agreed) for row in topics.rows] == [
        ("A", True),
        ("B", False),
        ("C", False),
    ]
    assert (topics.is_disputed, actors.is_disputed) == (True, False)
    agreed = choice(codebook, "State", dimension=1)
    assert page["ticked"] == choice(codebook, "A") | agreed
    assert "is not answered yet" in form_on(client, address)(agreed).text
    form_on(client, address)(choice(codebook, "A", "C") | agreed)
    assert Decision.objects.get().labels == choice(codebook, "A", "C") | agreed
    assert checks.candidates(codebook).count() == 1
    assert [(row["labels"], row["labels:actor"]) for row in exported(project)] == [("A|C", "State")]


def test_a_reviewer_does_not_overwrite_what_they_have_not_seen(client, project, cast, disputed):
    send = form_on(client, disputed)
    client.force_login(cast.manager)
    form_on(client, disputed)(choice(codebook_of(project), "A"))
    client.force_login(cast.reviewer)
    assert "while you had it open" in send(choice(codebook_of(project), "B"), note="my note").text
    assert exported(project, "labels") == ["A", ""]


def test_a_note_becomes_an_example_and_its_unit_is_no_check_unit(client, project, disputed):
    label = Label.objects.get(name="B")
    form_on(client, disputed)(choice(codebook_of(project), "B"), note="有资金即为B", example_for=label.pk)
    label.refresh_from_db()
    assert label.examples == ["第0条 text u0 — 有资金即为B"]
    assert not checks.candidates(codebook_of(project)).exists()


def test_flags_come_first_skipping_moves_on_and_two_reviewers_get_different_units(project, cast):
    codebook = write_codebook(project, cast.manager)
    load(project, plain_units(4))
    load(project, "id,coder,labels\n" + "".join(f"u{n},x,A\nu{n},y,B\n" for n in range(3)))
    flagged = take_next(codebook, cast.ann).item_id
    flag(codebook, cast.ann, flagged)
    seen = [conflicts.take_next(codebook, cast.reviewer)]
    for _ in range(4):
        seen.append(conflicts.take_next(codebook, cast.reviewer, after=seen[-1]))
    assert (seen[0].pk, seen[4].pk, len(set(seen))) == (flagged, flagged, 4)
    assert conflicts.take_next(codebook, cast.manager) == seen[1]


def test_a_reply_closes_a_flag_without_a_decision_and_reaches_its_author_alone(client, project, cast):
    load(project, plain_units(1))
    codebook = write_codebook(project, cast.manager)
    flag(codebook, cast.ann, answer_next(codebook, cast.ann, "A").item_id, "<b>哪一类？</b>")
    client.force_login(cast.reviewer)
    address = client.get(QUEUE).url
    assert "&lt;b&gt;哪一类" in client.get(address).text
    form_on(client, address)(reply="", note="按主要措施")
    assert (Flag.objects.get().reviewer, Decision.objects.count()) == (cast.reviewer, 0)
    assert "Nothing to settle" in client.get(QUEUE).text
    for person in cast.ann, cast.bo:
        client.force_login(person)
        assert ("按主要措施" in client.get("/projects/health/").text) == (person == cast.ann)


def test_a_reviewer_who_also_labels_cannot_see_an_answer_and_then_give_a_blind_one(client, project, cast):
    load(project, plain_units(3))
    codebook = write_codebook(project, cast.manager)
    answer_next(codebook, cast.reviewer, "A")
    rounds.change_plan(codebook, per_unit=2, double_percent=0, majority=False)
    first, second = sorted(answer_next(codebook, cast.ann, "B").item_id for _ in range(2))
    assert take_next(codebook, cast.reviewer).item_id == first
    client.force_login(cast.reviewer)
    for item_id in first, second:
        assert ">ann<" not in client.get(address_of(item_id)).text
        assert ">ann<" in client.post(address_of(item_id) + "answers/", follow=True).text
    queue.restore_skipped(codebook, cast.reviewer)
    assert take_next(codebook, cast.reviewer) is None
    submit(codebook, cast.reviewer, first, choice(codebook, "B"))
    assert Answer.objects.last().reason == "seen"
    assert take_next(codebook, cast.bo).item_id == second


def test_a_manager_makes_a_check_unit_of_a_decided_one_alone(client, project, cast, disputed):
    client.force_login(cast.manager)
    client.post(disputed + "check/", {"is_check": ""})
    assert not Item.objects.filter(is_check=True).exists()
    form_on(client, disputed)(choice(codebook_of(project), "A"))
    client.post(disputed + "check/", {"is_check": ""})
    assert Item.objects.filter(is_check=True).count() == 1


def test_a_decision_made_before_a_new_label_is_not_taken_to_have_judged_it(client, project, cast, disputed):
    send = form_on(client, disputed)
    editing.add_labels(codebook_of(project).dimensions.get(), cast.manager, [("D",)])
    run_waiting_jobs()
    send(choice(codebook_of(project), "A"))
    item = Item.objects.get(unit__key="u0")
    assert (item.state, item.vacancies) == ("final", 1)
