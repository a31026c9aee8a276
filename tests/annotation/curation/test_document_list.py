"""Copies, screening and metadata, for one document and for many."""

import csv
import io

import pytest

from annotation.coding import sample
from annotation.corpus import metadata
from annotation.corpus.models import Document
from annotation.curation import bulk
from annotation.curation.restructuring import Restructuring
from tests.papers import as_page, opinion
from tests.steps import (
    answer_next,
    codebook_of,
    exported,
    load,
    load_files,
    run_waiting_jobs,
    table,
    take_next,
)

LIST = "/projects/health/documents/"


def change(client, action, *documents, query="", **more):
    sent = {"action": action, "documents": [document.pk for document in documents], **more}
    return client.post(f"{LIST}change/?{query}", sent, follow=True).text


def states():
    return list(Document.objects.order_by("number").values_list("state", flat=True))


def reposted(text):
    return (
        text.replace("，", ", ").replace("\n三、", "\n\n三、").replace("保障措施", "保障措施。另附。")
        + "\n责任编辑：网站"
    )


def test_a_copy_from_another_site_counts_once_until_a_person_says_otherwise(client, project, document):
    assert "copies of another, which are not counted: 1." in load(project, reposted(opinion()), "b.txt")
    assert (states(), len(exported(project))) == (["counted", "copy"], 5)
    copy = Document.objects.get(copy_of=document)
    assert "It is no copy" in client.get(f"{LIST}{copy.pk}/").text
    change(client, "count", copy)
    assert (states(), len(exported(project))) == (["counted", "counted"], 10)


@pytest.mark.parametrize(
    "other",
    [opinion(2), opinion(city="无锡市"), opinion(year=2021), opinion().replace("〕1号", "〕7号")],
    ids=["words", "city", "year", "number"],
)
def test_another_document_on_the_same_template_is_no_copy(project, other):
    load_files(project, {"a.txt": opinion(), "b.txt": other})
    assert states() == ["counted", "counted"]


def test_a_later_posting_is_a_copy(project):
    load(project, table([["text", "date"], [opinion(), 2020], [reposted(opinion()), 2023]]), split=True)
    assert states() == ["counted", "copy"]


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("1号\n", "1号\n（根据2023年5月1日的决定修订）\n", "counted"),
        ("的意见\n", "的意见（征求意见稿）\n", "counted"),
        ("苏州市人民政府", "市政府", "copy"),
        ("促进健康产业发展", "健康产业高质量发展", "copy"),
    ],
    ids=["amended", "draft", "short name", "other title"],
)
def test_a_version_counts_but_another_spelling_does_not(project, old, new, state):
    load_files(project, {"a.txt": opinion(), "b.txt": reposted(opinion()).replace(old, new)})
    assert states() == ["counted", state]


def test_a_bare_text_takes_its_date_and_number_from_its_signed_copy(project):
    title, _number, *body, _issuer, _date = opinion().split("\n")
    load_files(project, {"a.txt": "\n".join([title, *body]), "b.txt": opinion()})
    assert states() == ["counted", "copy"]
    assert {(row["date"], row["number"]) for row in exported(project)} == {("2020-03-05", "苏府〔2020〕1号")}


def test_a_person_marks_a_copy_and_undoing_a_screening_leaves_it_one(client, project, document):
    load(project, opinion(2), "b.txt")
    second = Document.objects.get(number=2)
    assert "another document" in change(client, "copy", second, copy_of=2)
    change(client, "copy", second, copy_of=1)
    assert "another document" in change(client, "copy", document, copy_of=2)
    change(client, "screen", all_found="on", reason="x")
    change(client, "count", all_found="on")
    assert (states(), len(exported(project))) == (["counted", "copy"], 5)


def test_screening_and_counting_again_leaves_the_random_sample_as_it_was(client, project, cast):
    rows = ([n, f"第{n}条", "A" * (n % 2), n // 20] for n in range(200))
    load(project, table([["id", "text", "labels", "document"], *rows]))
    codebook = codebook_of(project)
    for _turn in range(5):
        answer_next(codebook, cast.ann, "A")
    before = sample.weights(codebook)
    client.force_login(cast.manager)
    change(client, "screen", all_found="on", reason="x")
    change(client, "count", all_found="on")
    assert sample.weights(codebook) == before
    assert 5 <= len(before) < 100


def test_a_merged_unit_joins_a_complete_sample_once_it_is_answered(project, cast, document):
    codebook = codebook_of(project)
    for _turn in range(5):
        answer_next(codebook, cast.ann, "A")
    first_two = document.units.current().filter(is_passage=True).in_order()[:2]
    Restructuring(document, cast.manager, answers_agreed=2).merge([unit.pk for unit in first_two])
    assert list(sample.weights(codebook).values()) == [1] * 3
    answer_next(codebook, cast.ann, "A")
    assert list(sample.weights(codebook).values()) == [1] * 4


def test_equal_files_are_copies_unless_copies_are_kept(project, cast):
    files = {"a.txt": opinion(), "b.txt": opinion(), "c.html": as_page(opinion())}
    load_files(cast.other, files, keep_copies=True)
    load_files(project, files)
    assert (len(exported(cast.other)), len(exported(project))) == (15, 5)


def test_screening_needs_a_reason_shows_the_counts_and_can_be_undone(client, project, cast, document):
    answer_next(codebook_of(project), cast.ann, "A")
    assert "Give the reason" in change(client, "screen", document)
    page = change(client, "screen", document, reason="与主题无关")
    assert "与主题无关 1</a>" in page and "Screened out 1</a>" in page and "Counted 0</a>" in page
    assert (exported(project), take_next(codebook_of(project), cast.bo)) == ([], None)
    change(client, "count", document)
    assert sorted(exported(project, "labels")) == ["", "", "", "", "A"]


def test_a_wrong_import_is_withdrawn_from_its_page(client, project, document):
    load_files(project, {f"{n}.txt": opinion(n, "无锡市") for n in (2, 3)})
    query = f"batch={(wrong := project.imports.latest('pk')).pk}"
    assert f"{LIST}?{query}" in client.get(f"/projects/health/imports/{wrong.pk}/").text
    assert "All 2 in this list" in client.get(f"{LIST}?{query}").text
    change(client, "screen", query=query, all_found="on", reason="wrong file")
    assert states() == ["counted", "screened", "screened"]


def test_a_field_is_set_for_all_that_a_search_finds_by_a_job(client, project, document, monkeypatch):
    monkeypatch.setitem(bulk.AT_ONCE, "set", 1)
    load_files(project, {f"{n}.txt": opinion(n, "无锡市") for n in (2, 3)})
    change(
        client, "set", query="field1=city&value1=无锡", all_found="on", field="发文日期", value="二〇一九年"
    )
    run_waiting_jobs()
    assert list(Document.objects.order_by("number").values_list("date", flat=True)) == [
        "2020-03-05",
        "2019",
        "2019",
    ]


@pytest.mark.parametrize(
    ("field", "value", "cause"), [("date", "soon", "Write a date"), ("labels", "A", "cannot be")]
)
def test_a_bad_value_changes_nothing(client, document, field, value, cause):
    assert cause in change(client, "set", document, field=field, value=value)
    assert not document.edits.exists()


def test_an_edit_saves_what_was_changed_and_keeps_the_old_value(client, document):
    sent = {"field:issuer": "国务院", "initial-field:issuer": "苏州市人民政府"}
    page = client.post(f"{LIST}{document.pk}/metadata/", sent, follow=True).text
    fields = metadata.of_document(Document.objects.get())
    assert (fields["issuer"], fields["level"], fields["date"]) == ("国务院", "national", "2020-03-05")
    assert "“苏州市人民政府”" in page


def test_the_exported_list_is_corrected_in_a_spreadsheet_and_imported(client, project, document):
    change(client, "set", document, field="note", value="=1+1")
    written = b"".join(client.get(f"{LIST}export/").streaming_content).decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(written))
    assert (row["document_state"], row["document_units"], row["note"]) == ("counted", "5", "'=1+1")
    before = metadata.of_document(Document.objects.get())
    load(project, table([row, (row | {"date": "2018/7/1"}).values()]).encode("gbk"))
    assert metadata.of_document(Document.objects.get()) == before | {"date": "2018-07-01"}


def test_documents_with_answers_are_not_split_again_in_bulk(client, project, cast, document):
    answer_next(codebook_of(project), cast.ann, "A")
    load(project, opinion(2, "无锡市"), "b.txt")
    page = change(client, "split", all_found="on", method="windows")
    assert "Documents changed: 1. Left as they are because they have answers: 1." in page
    assert len(exported(project)) == 5 + 2
