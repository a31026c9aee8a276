"""Document files and the tables that describe them, from the upload to the export."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.corpus import metadata
from annotation.corpus.models import Document, Import, Original
from policyhub.core.errors import Refusal
from tests.papers import as_page, opinion, zipped
from tests.steps import exported, load, load_files, run_waiting_jobs, table

BROKEN = b"%PDF-1.4 cut off"


def fields_of(number=1):
    return metadata.of_document(Document.objects.get(number=number))


def test_metadata_are_read_from_the_text_and_reach_the_export(project):
    load(project, as_page(opinion()), "意见.html")
    rows = exported(project)
    assert [row["unit_number"] for row in rows] == ["1-1", "1-2-1", "1-2-2", "1-2-3", "1-3"]
    assert (
        rows[1].items()
        >= {
            "title": "苏州市人民政府关于促进健康产业发展的意见",
            "date": "2020-03-05",
            "issuer": "苏州市人民政府",
            "number": "苏府〔2020〕1号",
            "province": "江苏省",
            "city": "苏州市",
            "level": "city",
            "file": "意见.html",
        }.items()
    )
    assert rows[1]["headings"].startswith("二、重点任务 > （一）加大投入")


@pytest.mark.parametrize(("method", "count"), [("headings", 5), ("sentences", 20), ("windows", 2)])
def test_the_method_is_chosen_for_each_import(project, method, count):
    load(project, opinion(), "a.txt", method=method)
    texts = exported(project, "text")
    assert count <= len(texts) <= count + 3 * (method == "sentences")
    assert max(map(len, texts)) <= 512


def test_an_unreadable_file_is_named_and_the_rest_go_on(project):
    archive = zipped(
        {"政策/a.txt": opinion(), "政策/b.pdf": BROKEN, "政策/c.jpg": b"x", "__MACOSX/._a": b"x"}
    )
    message = load(project, archive, "all.zip")
    assert "Documents read: 1." in message and "Files left out: 2." in message
    left_out = dict(Original.objects.exclude(problem="").values_list("name", "problem"))
    assert left_out.keys() == {"all.zip/政策/b.pdf", "all.zip/政策/c.jpg"}
    assert "Save a document as" in left_out["all.zip/政策/c.jpg"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("附件.csv", "序号,企业名称\n1,甲公司"),
        ("附件.csv", "序号,内容\n1,建设园区"),
        ("附件.csv", "文件名称,时间\n旧办法,年底前"),
        ("附件.csv", "文件名称,文号\n旧办法,1号"),
        ("附件.xlsx", "damaged"),
        ("附件.zip", "damaged"),
    ],
)
def test_an_annex_among_documents_stops_nothing_and_becomes_no_unit(project, name, content):
    assert "Files left out: 1." in load_files(project, {"a.txt": opinion(), name: content})
    assert (len(exported(project)), Original.objects.exclude(problem="").get().name) == (5, name)


def test_a_table_of_units_beside_documents_still_comes_in_whole_or_not_at_all(project):
    with pytest.raises(Refusal, match="Row 3"):
        load_files(project, {"a.txt": opinion(), "t.csv": "id,正文\n1,甲\n2,"})
    load_files(project, {"a.txt": opinion(), "t.csv": "id,正文\n1,甲"})
    assert len(exported(project)) == 6


def test_a_later_table_names_documents_by_title(project):
    load(project, opinion(), "a.txt")
    load(project, "标题,发文日期\n苏州市人民政府关于促进健康产业发展的意见,2019")
    assert fields_of()["date"] == "2019"


def test_an_import_of_nothing_but_unreadable_files_fails(project):
    with pytest.raises(Refusal, match=r"b\.pdf: "):
        load(project, BROKEN, "b.pdf")
    assert not Document.objects.exists()


@pytest.mark.parametrize("name", ["a.txt", "A", "政策\\a.txt", "苏州市人民政府关于促进健康产业发展的意见"])
def test_a_table_beside_the_files_gives_their_metadata(project, name):
    other = opinion(2, subject="发展养老服务")
    described = table(
        [["文件名", "发文日期", "主题"], [name, "2019年", "健康"], ["missing.pdf", "2018", "无"]]
    )
    message = load_files(project, {"m.csv": described, "政策/a.txt": opinion(), "政策/b.txt": other})
    assert (fields_of()["date"], fields_of()["主题"], fields_of(2)["date"]) == ("2019", "健康", "2020-03-05")
    assert "rows that name no document, or several: 1 (3)" in message


def test_a_table_that_comes_later_corrects_documents(project):
    load(project, opinion(), "a.txt")
    load(project, table([["file", "发文机关"], ["a.txt", "浙江省财政厅、浙江省民政厅"]]))
    fields = fields_of()
    assert (fields["issuer"], fields["province"], fields["level"]) == (
        "浙江省财政厅|浙江省民政厅",
        "浙江省",
        "provincial",
    )
    assert "city" not in fields


def test_a_row_to_be_split_keeps_its_own_values_and_gains_the_rest(project):
    load(project, table([["id", "text", "date"], ["d", opinion(), "2021"]]), split=True)
    assert (fields_of()["date"], fields_of()["number"]) == ("2021", "苏府〔2020〕1号")


def upload(client, files, **more):
    sent = [
        SimpleUploadedFile(name, data if isinstance(data, bytes) else data.encode()) for name, data in files
    ]
    return client.post("/projects/health/imports/", {"files": sent, **more}).url


def test_the_preview_shows_documents_and_takes_the_method(client, project, cast):
    client.force_login(cast.manager)
    address = upload(client, [("a.txt", opinion()), ("b.pdf", BROKEN)])
    page = client.get(address).text
    assert "苏府〔2020〕1号" in page and "It will be left out." in page and "（一）加大投入" in page
    assert "label_separator" not in page
    client.post(address, {"method": "windows", "start": ""})
    run_waiting_jobs()
    assert len(exported(project)) == 2
    assert "b.pdf" in client.get(address).text.partition("Files left out</h2>")[2]


def test_a_folder_keeps_its_paths_and_loses_its_litter(client, project, cast):
    client.force_login(cast.manager)
    paths = json.dumps(["政策/2020/a.txt", "政策/Thumbs.db"])
    upload(client, [("a.txt", opinion()), ("Thumbs.db", b"x")], paths=paths)
    assert list(Import.objects.get().originals.values_list("name", flat=True)) == ["政策/2020/a.txt"]


def test_the_original_comes_back_whole_and_never_as_a_page(client, project, cast):
    page = as_page(opinion()).encode("gb18030")
    load(project, zipped({'政策/意见"\n.html': page}), "all.zip")
    client.force_login(cast.manager)
    reply = client.get(f"/projects/health/originals/{Original.objects.get().pk}/")
    assert b"".join(reply.streaming_content) == page
    assert reply["Content-Type"] == "application/octet-stream"
    assert reply["Content-Disposition"].startswith("attachment;")
