import io

import openpyxl
import pytest

from annotation.codebooks import editing, reshaping
from annotation.codebooks.lookup import units_of
from annotation.coding import queue, rounds, sample
from annotation.coding.models import Answer, Assignment, Item, Lease, Queue, Reason
from annotation.editor.deleting import delete_codebook
from annotation.exchange import offline
from policyhub.core.errors import Refusal
from tests.codebooks import label
from tests.steps import (
    answer_next,
    codebook_of,
    export_bytes,
    exported,
    load,
    run_waiting_jobs,
    table,
    take_next,
    write_codebook,
)


@pytest.fixture
def codebook(project, cast):
    units = ([f"00{n}", f"第{n}条", "一、总则", "secret"] for n in range(4))
    load(project, table([["id", "text", "headings", "earlier_code"], *units]))
    return write_codebook(project, cast.manager, "供给\n  人才\n  资金\n科技、教育\n其他", multi_label=True)


def download(codebook, user, count=10, found=None):
    return openpyxl.load_workbook(io.BytesIO(b"".join(offline.workbook(codebook, user, count, found))))


def column(workbook, name):
    return next(cells[1:] for cells in workbook.worksheets[0].columns if cells[0].value == name)


def ids(workbook):
    return [cell.value for cell in column(workbook, "id")]


def hand_in(project, workbook, *labels, **options):
    for cell, value in zip(column(workbook, "labels") if labels else (), labels, strict=False):
        cell.value = value
    workbook.save(saved := io.BytesIO())
    return load(project, saved.getvalue(), "filled.xlsx", **options)


def assign(codebook, cast, kind, *keys):
    items = (Item.objects.get(unit__key=key) for key in keys)
    tasks = [rounds.Task(item.pk, cast.ann.pk, n, kind != Reason.REPEAT) for n, item in enumerate(items)]
    return rounds.open_round(codebook, cast.manager, kind, tasks)


def test_a_workbook_shows_nothing_of_others_and_offers_the_labels(project, cast, codebook):
    Queue.objects.update(per_unit=2)
    answer_next(codebook, cast.bo, "其他")
    workbook = download(codebook, cast.ann)
    sheet = workbook.worksheets[0]
    assert not {"其他", "secret", "bo"} & {cell.value for row in sheet for cell in row}
    assert [cell.value for cell in column(workbook, "headings")] == ["一、总则"] * 4
    (offer,) = sheet.data_validations.dataValidation
    assert (str(offer.sqref), sheet["E1"].value) == ("E2:E5", "labels")
    offered = [cell.value for (cell,) in workbook["Lists"][offer.formula1.partition("!")[2]]]
    assert offered == ["供给 > 人才", "供给 > 资金", "科技、教育", "其他", "(none)"]


def test_it_comes_back_once_as_the_members_blind_answers(project, cast, codebook):
    workbook = download(codebook, cast.ann)
    keys = ids(workbook)
    for cell, typed in zip(
        column(workbook, "labels"), ["资金；人才", None, "科技、教育\n其他", "（none）"], strict=True
    ):
        cell.value = typed
    workbook.worksheets[0].move_range("A2:J2", rows=9)
    message = hand_in(project, workbook)
    assert "answers added: 3" in message and "unanswered: 1" in message
    finals = {row["id"]: row["labels"] for row in exported(project)}
    assert [finals[key] for key in keys] == ["供给 > 人才|供给 > 资金", "", "科技、教育|其他", "(none)"]
    assert set(Answer.objects.values_list("annotator", "reason", "suggested")) == {
        (cast.ann.pk, "sample", None)
    }
    assert Lease.objects.get().item.unit.key == keys[1]
    assert "answers added" not in hand_in(project, workbook)
    assert "given labels" not in load(project, export_bytes(project))


def test_units_are_kept_from_others_until_they_are_taken_back(client, cast, codebook):
    hers = ids(download(codebook, cast.ann, 3))
    queue.put_down(codebook, cast.ann)
    assert ids(download(codebook, cast.ann, 3)) == hers
    assert len({*hers, *ids(download(codebook, cast.bo))}) == 4
    assert take_next(codebook, cast.reviewer) is None
    client.force_login(cast.manager)
    asked = {"annotator": cast.reviewer.pk, "count": 5}
    assert "None of these units is waiting" in client.post("/projects/health/export/", asked).text
    client.post("/projects/health/export/", {"annotator": cast.ann.pk, "count": 1, "take_back": ""})
    assert client.post("/projects/health/export/", asked)["Content-Disposition"].endswith(
        'health-reviewer.xlsx"'
    )
    assert (
        "valid choice"
        in client.post("/projects/health/export/", asked | {"annotator": cast.outsider.pk}).text
    )


def test_the_planned_part_is_labelled_twice(cast, codebook):
    Queue.objects.update(double_percent=50)
    download(codebook, cast.ann)
    assert len(ids(download(codebook, cast.bo))) == 2


def test_a_search_narrows_it(project, cast, codebook):
    workbook = download(codebook, cast.ann, found=units_of(project, codebook).filter(key="002"))
    hand_in(project, workbook, "其他")
    assert list(Answer.objects.values_list("item__unit__key", "reason")) == [("002", "search")]


def test_assigned_units_go_first_and_are_done_in_their_round(project, cast, codebook):
    reading = assign(codebook, cast, Reason.READING, "003", "001")
    workbook = download(codebook, cast.ann, 3)
    assert ids(workbook)[:2] == ["003", "001"]
    hand_in(project, workbook, "其他")
    assert list(Answer.objects.values_list("round", "reason")) == [(reading.number, "reading")]
    assert list(Assignment.objects.order_by("place").values_list("done", "item__state")) == [
        (True, "final"),
        (False, "open"),
    ]


def test_only_the_workbook_of_a_repeat_answers_it(project, cast, codebook):
    first = download(codebook, cast.ann, 1)
    hand_in(project, first, "其他")
    again = assign(codebook, cast, Reason.REPEAT, *ids(first))
    second = download(codebook, cast.ann, 1)
    hand_in(project, first)
    assert not Assignment.objects.get().done
    for _time in range(2):
        hand_in(project, second, "其他")
    assert list(Answer.objects.order_by("pk").values_list("round", "reason")) == [
        (1, "sample"),
        (again.number, "repeat"),
    ]
    assert Assignment.objects.get().done


def test_a_label_added_meanwhile_is_not_judged(project, cast, codebook):
    workbook, revision = download(codebook, cast.ann, 1), codebook.revision
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("需求",)])
    run_waiting_jobs()
    hand_in(project, workbook, "其他")
    assert Answer.objects.values_list("revision", "item__vacancies").get() == (revision, 1)
    anew = download(codebook_of(project), cast.ann, 1)
    assert ids(anew) == ids(workbook)
    hand_in(project, anew, "其他")
    assert Answer.objects.values_list("reason", "item__vacancies").last()[1] == 0


def test_whoever_has_seen_the_answers_meanwhile_is_not_blind(project, cast, codebook):
    workbook = download(codebook, cast.reviewer, 1)
    queue.withhold(Item.objects.get(unit__key=ids(workbook)[0]), cast.reviewer)
    hand_in(project, workbook, "其他")
    assert Answer.objects.get().reason == Reason.SEEN


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("labels", "供给", "cannot be chosen alone"),
        ("labels", "其它", "does not name one label"),
        ("text", "别的", "no longer belong together"),
        ("id", "new", "no longer belong together"),
        ("answer_stamp", "s1.1.1.1.1.0.aaaaaaaaaaaaz", "made for another project"),
    ],
)
def test_a_slip_is_refused_with_its_row_and_nothing_is_kept(project, cast, codebook, name, value, cause):
    project.codebooks.update(grows_by_import=True)
    workbook = download(codebook, cast.ann)
    column(workbook, name)[1].value = value
    with pytest.raises(Refusal, match=f"filled.xlsx: Row 3: .*{cause}"):
        hand_in(project, workbook, "其他")
    assert (Answer.objects.count(), Lease.objects.count(), Item.objects.count()) == (0, 4, 4)


def test_it_finds_its_codebook_and_needs_every_dimension(project, cast, codebook):
    editing.add_dimension(codebook, cast.manager, "主体", [("政府",), ("企业",)])
    write_codebook(project, cast.manager, name="Second")
    workbook = download(codebook_of(project, "Topics"), cast.ann, 1)
    column(workbook, "labels:topic")[0].value = "其他"
    with pytest.raises(Refusal, match="Row 2: “主体” is not answered"):
        hand_in(project, workbook)
    column(workbook, "labels:主体")[0].value = "政府"
    editing.set_rules(codebook.dimensions.last(), cast.manager, name="actor")
    hand_in(project, workbook, codebook="Second")
    assert (Answer.objects.get().item.codebook, Answer.objects.get().item.state) == (codebook, "final")


def test_lending_units_does_not_put_them_into_the_random_sample(project, cast, codebook):
    answer_next(codebook, cast.bo, "其他")
    download(codebook, cast.ann)
    assert sample.members(codebook).count() == 1
    offline.take_back(codebook, cast.ann)
    assert sample.members(codebook).count() == 1
    assert len(queue.take(codebook, cast.ann, 9)) == len(queue.take(codebook, cast.ann, 9)) == 3


def test_a_name_that_another_label_has_taken_since_means_the_label_that_had_it(project, cast, codebook):
    workbook = download(codebook, cast.ann, 1)
    editing.describe_label(label(project, "其他"), cast.manager, "背景")
    editing.describe_label(label(project, "科技、教育"), cast.manager, "其他")
    hand_in(project, workbook, "其他")
    assert set(exported(project, "labels")) == {"背景", ""}


def test_a_codebook_with_a_workbook_out_is_not_deleted(project, cast, codebook):
    workbook = download(codebook, cast.ann, 1)
    with pytest.raises(Refusal, match="cannot be deleted"):
        delete_codebook(codebook)
    codebook.delete()
    with pytest.raises(Refusal, match="has been deleted"):
        hand_in(project, workbook, "其他")


def test_a_label_that_was_retired_meanwhile_refuses_nothing(project, cast, codebook):
    workbook = download(codebook, cast.ann, 3)
    hand_in(project, workbook, "其他")
    reshaping.retire(label(project, "其他"), cast.manager)
    run_waiting_jobs()
    workbook.worksheets[0]["J1"] = "ANSWER_STAMP"
    hand_in(project, workbook, "其他", "人才、其他", "无适用标签")
    assert Answer.objects.filter(annotator=cast.ann).count() == 3
    assert sorted(exported(project, "labels")) == ["", "", "(none)", "供给 > 人才"]
