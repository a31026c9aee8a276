import csv

import pytest

from annotation.codebooks import editing
from annotation.coding.models import Decision
from annotation.exchange import export
from tests.running import SHARED
from tests.steps import (
    answer_next,
    codebook_of,
    export_bytes,
    exported,
    load,
    needs_shared,
    plain_units,
    run_waiting_jobs,
    table,
    write_codebook,
)

AWKWARD = table(
    [
        ["id", "text", "labels", "labels:actor", "headings", "=note"],
        ["007", "=SUM(A1)", "B|A \\| a > x", "State", "一、总则 > （一）", "-5"],
        ["-1a", 'bell \x07, "quoted"\nline', "(none)", "", "", "@home"],
        ["NA", "''+1", "", "", "", "1.10"],
    ]
)


def test_an_export_imports_as_the_same_project(project, cast):
    load(project, AWKWARD)
    load(cast.other, export_bytes(project))
    assert export_bytes(cast.other) == export_bytes(project)
    assert exported(project, "labels") == ["A \\| a > x|B", "(none)", ""]


def test_no_cell_starts_a_formula(project):
    load(project, AWKWARD)
    data = export_bytes(project)
    cells = [cell for row in csv.reader(data.decode("utf-8-sig").splitlines(keepends=True)) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == ["-5"]
    assert data.startswith(b"\xef\xbb\xbfid,text,labels,")


def test_rows_keep_the_order_of_import_across_pages_and_files(project, monkeypatch):
    monkeypatch.setattr(export, "PAGE_SIZE", 2)
    load(project, plain_units(5, "z"))
    load(project, plain_units(2, "a"))
    assert exported(project, "id") == ["z0", "z1", "z2", "z3", "z4", "a0", "a1"]


@pytest.mark.parametrize("added", [None, ("D",), ("A", "a")])
def test_an_export_that_comes_back_makes_no_decisions_of_the_teams_answers(project, cast, added):
    load(project, plain_units(1))
    codebook = write_codebook(project, cast.manager)
    answer_next(codebook, cast.ann, "A")
    if added:
        editing.add_labels(codebook.dimensions.get(), cast.manager, [added])
    run_waiting_jobs()
    load(project, export_bytes(project))
    assert not Decision.objects.exists()


def test_the_page_sends_the_same_file_as_an_attachment(client, project, cast):
    load(project, AWKWARD)
    client.force_login(cast.manager)
    reply = client.get("/projects/health/export/", {"download": "", "codebook": codebook_of(project).pk})
    assert reply["Content-Disposition"] == 'attachment; filename="health.csv"'
    assert b"".join(reply.streaming_content) == export_bytes(project)


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "cclw-instruments",
        "cap-sotu",
        "coronanet-china",
        "hebei-documents",
        "state-council-titles",
        "govcn-paragraphs",
    ],
)
def test_real_tables_come_out_as_they_went_in(project, name):
    path = SHARED / "labelled" / name / "data.csv"
    load(project, path.read_bytes())
    with path.open(encoding="utf-8", newline="") as stream:
        for given, back in zip(csv.DictReader(stream), exported(project), strict=True):
            assert set(back.pop("labels").split("|")) == set(given.pop("labels").split("|"))
            assert {column: back[column] for column in given} == given
