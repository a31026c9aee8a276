"""Merging, splitting and excluding on the document page, and what becomes of answers."""

import random

import pytest

from annotation.coding.models import Answer, Item
from annotation.corpus.models import Document, Unit
from annotation.curation.restructuring import Restructuring
from policyhub.core.errors import Refusal
from tests.papers import as_page, opinion
from tests.steps import (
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

NUMBERS = ["1-1", "1-2-1", "1-2-2", "1-2-3", "1-3"]


def ids(*numbers):
    return [Unit.objects.get(number=number, is_passage=True).pk for number in numbers]


def post(client, document, do, *numbers, **more):
    address = f"/projects/health/documents/{document.pk}/change/"
    return client.post(address, {"do": do, "units": ids(*numbers), **more}, follow=True).text


def labels(project):
    return {row["unit_number"]: row["labels"] for row in exported(project)}


def answer_all(project, annotator):
    codebook = codebook_of(project)
    while lease := take_next(codebook, annotator):
        submit(codebook, annotator, lease.item_id, choice(codebook, "A"))


def test_the_page_shows_outline_units_labels_and_what_is_set_aside(client, project, cast, document):
    answer_all(project, cast.ann)
    page = client.get(f"/projects/health/documents/{document.pk}/").text
    assert page.count("二、重点任务") == 2
    assert page.count('<span class="tag done">A</span>') == 5
    assert "Menus and other parts of the web page" in page and "互动交流" in page


def test_a_merge_asks_before_answers_stop_counting_and_undo_brings_them_back(client, project, cast, document):
    answer_all(project, cast.ann)
    assert "These units have answers" in post(client, document, "merge", "1-2-1", "1-2-2")
    assert labels(project) == dict.fromkeys(NUMBERS, "A")

    page = post(client, document, "merge", "1-2-1", "1-2-2", answers=2)
    assert list(labels(project).items()) == [("1-1", "A"), ("1-2-1a", ""), ("1-2-3", "A"), ("1-3", "A")]
    assert "Earlier units with answers" in page and Answer.objects.count() == 5
    assert take_next(codebook_of(project), cast.bo).item.unit.number == "1-2-1a"

    post(client, document, f"undo:{document.edits.get().pk}")
    assert labels(project) == dict.fromkeys(NUMBERS, "A")
    assert take_next(codebook_of(project), cast.bo) is None


def test_an_answer_that_arrives_after_a_merge_does_not_pass_to_the_new_unit(client, project, cast, document):
    codebook = codebook_of(project)
    lease = take_next(codebook, cast.ann)
    post(client, document, "merge", *NUMBERS)
    submit(codebook, cast.ann, lease.item_id, choice(codebook, "A"))
    assert labels(project) == {"1-1a": ""}
    assert Answer.objects.get().item_id == lease.item_id


@pytest.mark.parametrize(
    ("numbers", "cause"), [(["1-1", "1-3"], "follow one another"), (["1-1"], "at least two")]
)
def test_a_merge_that_makes_no_sense_changes_nothing(client, project, document, numbers, cause):
    assert cause in post(client, document, "merge", *numbers)
    assert list(labels(project)) == NUMBERS


def test_a_page_that_is_out_of_date_changes_nothing(client, project, document):
    post(client, document, "merge", "1-1", "1-2-1")
    assert "has changed since" in post(client, document, "merge", "1-2-1", "1-2-2")
    assert len(labels(project)) == 4


def test_a_unit_is_split_at_empty_lines_and_its_words_cannot_be_changed(client, project, document):
    unit = Unit.objects.get(number="1-2-2")
    address = f"/projects/health/documents/{document.pk}/split/{unit.pk}/"
    assert "words have changed" in client.post(address, {"text": f"{unit.text[:9]}\n\n{unit.text[10:]}"}).text
    client.post(address, {"text": f"{unit.text[:9]}\r\n \r\n{unit.text[9:]}"})
    rows = exported(project)[2:4]
    assert [(row["unit_number"], row["text"]) for row in rows] == [
        ("1-2-2-1", unit.text[:9]),
        ("1-2-2-2", unit.text[9:]),
    ]
    assert all("培养人才" in row["headings"] for row in rows)


def test_an_excluded_unit_keeps_its_answer_for_when_it_is_restored(client, project, cast, document):
    answer_all(project, cast.ann)
    post(client, document, "exclude", "1-1")
    assert list(labels(project)) == NUMBERS[1:]
    load(project, as_page(opinion()), "again.html")
    assert list(labels(project)) == NUMBERS[1:]
    post(client, document, f"restore:{ids('1-1')[0]}")
    assert labels(project) == dict.fromkeys(NUMBERS, "A")


@pytest.mark.parametrize(("kind", "words"), [("signature", "2020年3月5日"), ("navigation", "互动交流")])
def test_text_that_was_set_aside_is_restored_to_the_queue(client, project, document, kind, words):
    post(client, document, f"restore:{document.units.get(aside=kind).pk}")
    assert words in exported(project, "text")[-1]
    assert Item.objects.of(codebook_of(project)).filter(vacancies=1).count() == 6


def test_splitting_again_keeps_or_brings_back_the_units_that_come_out_the_same(
    client, project, cast, document
):
    answer_all(project, cast.ann)
    post(client, document, "merge", "1-2-1", "1-2-2", answers=2)
    post(client, document, "split-again", method="headings")
    assert labels(project) == dict.fromkeys(NUMBERS, "A")
    assert "nothing has changed" in post(client, document, "split-again", method="headings")


def test_excluded_text_stays_out_however_the_document_is_split(client, project, document):
    words = Unit.objects.get(number="1-2-2").text
    post(client, document, "exclude", "1-2-2")
    for method in "windows", "sentences", "headings":
        assert "is split again" in post(client, document, "split-again", method=method)
        assert "nothing has changed" in post(client, document, "split-again", method=method)
        assert not any(words[-12:] in text for text in exported(project, "text"))
    assert list(labels(project)) == ["1-1", "1-2-1", "1-2-3", "1-3"]


def test_a_table_is_still_known_after_one_of_its_rows_was_split(project, cast):
    content = table([["id", "text", "labels"], ["r", "第一句。第二句。", "A"], ["s", "第三句。", "B"]])
    load(project, content)
    Restructuring(Document.objects.get(number=1), cast.manager, answers_agreed=1).split_again("sentences")
    assert "merged or split, or does not count: 1." in load(project, content)
    assert exported(project, "labels") == ["", "", "B"]


def test_a_row_of_a_table_can_be_split_and_a_document_codebook_keeps_its_label(client, project, cast):
    write_codebook(project, cast.manager, scope="documents")
    load(project, table([["id", "text", "labels"], ["r", "第一句。第二句。", "A"]]))
    write_codebook(project, cast.manager, name="Passages")
    changes = Restructuring(Document.objects.get(), cast.manager)

    def both():
        return exported(project, "text", codebook="Passages"), exported(project, "labels", codebook="Topics")

    edit = changes.split_again("sentences")
    assert both() == (["第一句。", "第二句。"], ["A"])
    changes.undo(edit)
    assert both() == (["第一句。第二句。"], ["A"])


@pytest.mark.parametrize("seed", range(8))
def test_no_series_of_changes_loses_text_or_moves_an_answer(project, cast, document, seed):
    chance, whole = random.Random(seed), document.units.get(is_whole=True).text
    changes = Restructuring(document, cast.manager, answers_agreed=999)
    answer_all(project, cast.ann)
    answered = dict(Answer.objects.values_list("pk", "item__unit__text"))

    def covered():
        units = document.units.standing().filter(is_passage=True, start__lt=len(whole))
        assert all(whole[unit.start :].startswith(unit.text) for unit in units)
        return {place for unit in units for place in range(unit.start, unit.start + len(unit.text))}

    at_first = {place for place in covered() if not whole[place].isspace()}
    for _step in range(12):
        units = list(document.units.standing().filter(is_passage=True).order_by("start"))
        place = chance.randrange(len(units))
        unit = units[place]
        cut = chance.randrange(len(unit.text))
        try:
            match chance.randrange(5):
                case 0:
                    changes.merge([each.pk for each in units[place : place + 2]])
                case 1:
                    changes.split(unit.pk, f"{unit.text[:cut]}\n\n{unit.text[cut:]}")
                case 2:
                    changes.restore(unit.pk) if unit.aside else changes.exclude([unit.pk])
                case 3:
                    changes.split_again("headings")
                case _ if edits := list(document.edits.all()):
                    changes.undo(chance.choice(edits))
        except Refusal:
            continue
        assert at_first <= covered()
    run_waiting_jobs()
    assert dict(Answer.objects.values_list("pk", "item__unit__text")) == answered
    assert {row["text"] for row in exported(project) if row["labels"]} <= set(answered.values())
    numbers = list(document.units.values_list("number", flat=True))
    assert len(numbers) == len(set(numbers))
    assert Item.objects.of(codebook_of(project)).count() == len(exported(project))
