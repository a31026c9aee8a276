import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.codebooks import editing
from annotation.codebooks.models import Label
from annotation.codebooks.scheme import scheme_of
from annotation.coding import queue, rounds, serving, surroundings
from annotation.coding.hotkeys import hotkeys
from annotation.coding.models import Answer, Flag, Item, Lease, Reason
from annotation.coding.spelling import spellings
from annotation.review.decisions import decide
from tests.annotation.coding.calls import Page
from tests.steps import choice, load, load_files, table, take_next, write_codebook


@pytest.fixture
def codebook(project, cast):
    rows = [[f"第{n}条", "规划", 2020, "A", "A"] for n in range(8)]
    load(project, table([["text", "document", "date", "level", "编码员2"], *rows]))
    return write_codebook(project, cast.manager)


@pytest.fixture
def page(codebook, cast):
    return Page(codebook, cast.ann)


def items(hand):
    return [unit["item"] for unit in hand]


def assign(codebook, cast, kind, item_ids):
    tasks = [rounds.Task(pk, cast.ann.pk, place) for place, pk in enumerate(item_ids)]
    rounds.open_round(codebook, cast.manager, kind, tasks)


def test_a_save_tops_the_hand_up_and_sends_no_text_twice(page, codebook):
    first = items(page.hand())
    hand = page.answer(first[0], choice(codebook, "A"), have=first)["hand"]
    assert items(hand)[:2] == first[1:]
    assert ["text" in unit for unit in hand] == [False, False, True]


def test_nothing_is_taken_under_another_persons_login(page, codebook, cast):
    item = page.hand()[0]["item"]
    Lease.objects.create(item_id=item, annotator=cast.bo, expires_at=timezone.now(), reason=Reason.SAMPLE)
    page.client.force_login(cast.bo)
    body = {"item": item, "labels": choice(codebook, "A"), "revision": 1, "key": str(uuid.uuid4())}
    assert page.post("answers", **body).status_code == 409
    assert not Answer.objects.exists()


def test_a_hand_that_is_put_down_goes_to_a_colleague(page, codebook, cast):
    held = items(page.hand())
    page.call("put-down")
    assert items(Page(codebook, cast.bo).hand()) == held


def test_a_flag_is_stored_once_and_leaves_the_unit_in_hand(page):
    item, key = page.hand()[0]["item"], str(uuid.uuid4())
    for _ in range(2):
        assert page.call("flags", item=item, key=key, comment="两可")["hand"][0]["item"] == item
    assert Flag.objects.get().comment == "两可"
    for comment in " ", "x" * 2001, "\0":
        assert page.post("flags", item=item, key=str(uuid.uuid4()), comment=comment).status_code == 400


@pytest.mark.parametrize("reason", ["check", "second", "relabel", "repeat", "seen"])
def test_a_unit_that_tests_someone_looks_like_one_from_the_sample(codebook, cast, reason):
    lease = take_next(codebook, cast.ann)
    sampled = serving.hand(codebook, [lease], [])
    lease.reason, lease.round, lease.suggested = reason, 2, choice(codebook, "A")
    assert serving.hand(codebook, [lease], []) == sampled


def test_reading_order_tells_the_place_and_holds_the_suggestion_back(page, codebook, cast):
    in_order = list(Item.objects.order_by("unit__start").values_list("pk", flat=True))
    queue.publish_ranking(codebook, [queue.Ranked(pk, choice(codebook, "B")) for pk in in_order])
    assert page.hand()[0]["suggested"] == choice(codebook, "B")
    assign(codebook, cast, Reason.READING, in_order)
    assert [(u["reason"], u["place"], u["suggested"]) for u in page.hand()] == [
        ("reading", [place, 8], None) for place in (1, 2, 3)
    ]


def test_an_annotator_is_not_shown_the_tables_own_columns(page):
    unit = page.hand()[0]
    assert (unit["title"], unit["metadata"]) == ("规划", [["Date", "2020"]])


def test_a_documents_fields_have_names_in_the_readers_language(project, cast):
    text = "深圳市人民政府关于养老的通知\n深府〔2021〕3号\n一、加大财政投入，支持养老机构建设。"
    load_files(project, {"供给型/通知.txt": text})
    page = Page(write_codebook(project, cast.manager), cast.ann)
    page.client.cookies["django_language"] = "zh-hans"
    fields = dict(page.hand()[0]["metadata"])
    assert fields["发文字号"] == "深府〔2021〕3号"
    assert "供给型" not in str(fields)


def test_a_long_document_comes_in_stretches_around_the_unit(page, codebook, cast, monkeypatch):
    monkeypatch.setattr(surroundings, "STRETCH", 3)
    item = Item.objects.get(unit__text="第4条").pk
    assign(codebook, cast, Reason.CALIBRATION, [item])
    page.hand()
    near = page.call("neighbours", item=item)
    assert (near["before"]["text"], near["after"]["text"]) == ("第3条", "第5条")
    around = page.call("document", item=item)
    assert [(part["text"], part["is_here"]) for part in around["parts"]] == [
        ("第3条", False),
        ("第4条", True),
        ("第5条", False),
    ]
    last = page.call("document", item=item, first=around["later"])
    assert ([part["text"] for part in last["parts"]], last["later"]) == (["第6条", "第7条"], None)


def test_a_document_is_shown_only_for_a_unit_that_was_served(page, codebook, cast):
    theirs = take_next(codebook, cast.bo).item_id
    assert {page.post(path, item=theirs).status_code for path in ("neighbours", "document")} == {400}


def test_going_back_finds_my_last_answers_but_none_that_i_am_to_give_again(page, codebook, cast):
    first, second, third = items(page.hand())
    for item, name in (first, "A"), (first, "B"), (second, "A"), (third, "A"):
        page.answer(item, choice(codebook, name))
    colleague = Page(codebook, cast.bo)
    colleague.answer(colleague.hand()[0]["item"], choice(codebook, "C"))
    assign(codebook, cast, Reason.REPEAT, [second])

    assert page.call("earlier")["unit"]["item"] == third
    unit = page.call("earlier", have=[third])["unit"]
    assert (unit["item"], unit["answer"]) == (first, choice(codebook, "B"))
    assert page.call("earlier", have=[first, third])["unit"] is None


def test_a_change_hears_of_a_later_decision_but_not_of_a_known_answer(page, codebook, cast):
    known, later, _ = items(page.hand())
    decide(Item.objects.get(pk=known), cast.reviewer, choice(codebook, "C"), 1)
    for item in known, later:
        page.answer(item, choice(codebook, "A"))
    decide(Item.objects.get(pk=later), cast.reviewer, choice(codebook, "C"), 1)
    assert page.answer(later, choice(codebook, "B"), is_change=True)["decided"]
    assert not page.answer(known, choice(codebook, "B"), is_change=True)["decided"]


def test_progress_is_counted_apart_from_saves_and_hides_a_relabelling(page, codebook, cast):
    def progress():
        return page.call("progress", midnight=midnight)

    first, second, third = items(page.hand())
    page.answer(first, choice(codebook, "A"))
    midnight = timezone.now().isoformat()
    with CaptureQueriesContext(connection) as queries:
        page.answer(first, choice(codebook, "B"), is_change=True)
        page.answer(second, choice(codebook, "A"))
    assert not [query for query in queries if query["sql"].startswith("SELECT COUNT")]
    assign(codebook, cast, Reason.REPEAT, [first])
    assert progress() == {"mine": 2, "today": 1, "codebook": {"finished": 2, "total": 8}, "round": None}
    assign(codebook, cast, Reason.CALIBRATION, [third])
    assert progress()["round"] == {"finished": 0, "total": 1}


def test_a_page_that_is_behind_the_codebook_gets_the_new_panel(page, codebook, cast):
    assert "panel" not in page.call("next", panel=1)
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("<新>",)])
    assert "&lt;新&gt;" in page.call("next", panel=1)["panel"]


def test_an_empty_queue_says_why(page, codebook, cast):
    theirs = queue.take(codebook, cast.bo, 7)
    [mine] = items(page.hand())
    assert page.call("skip", item=mine)["why"] == "skipped"
    assert items(page.call("restore-skipped")["hand"]) == [mine]
    assert page.answer(mine, choice(codebook, "A"))["why"] == "with-others"
    for lease in theirs:
        Page(codebook, cast.bo).answer(lease.item_id, choice(codebook, "A"))
    assert page.call("next")["why"] == "done"


def test_a_labels_own_hotkey_goes_first_and_the_rest_to_whole_dimensions(codebook, cast):
    editing.add_dimension(codebook, cast.manager, "large", [(f"L{n}",) for n in range(40)])
    editing.add_dimension(codebook, cast.manager, "small", [("X",)])
    for name, key in ("C", "1"), ("L7", "q"):
        editing.describe_label(Label.objects.get(name=name), cast.manager, hotkey=key)
    codebook.refresh_from_db()
    keys = {Label.objects.get(pk=pk).name: key for pk, key in hotkeys(scheme_of(codebook)).items()}
    assert keys == {"A": "2", "B": "3", "C": "1", "L7": "q", "X": "4"}


def test_a_character_is_spelt_as_it_is_read_in_its_word():
    spelt = spellings(["银行", "行政", "重大", "重组", "Ｒ&D 5G"])
    assert [" ".join(ways[-1] for ways in words) for words in spelt.values()] == [
        "yin hang",
        "xing zheng",
        "zhong da",
        "chong zu",
        "r d 5g",
    ]
