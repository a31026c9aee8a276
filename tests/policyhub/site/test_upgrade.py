"""A home that release 0.1.0 wrote, with its export of that day, opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps

from annotation.codebooks import editing
from annotation.coding.models import Item
from tests.running import policyhub
from tests.steps import (
    answer_next,
    codebook_of,
    load,
    plain_units,
    run_waiting_jobs,
    take_next,
    write_codebook,
)

RELEASE = Path(__file__).parent / "home-0.1.0"


def unpacked(release, folder):
    home = shutil.copytree(release, folder / "home")
    with closing(sqlite3.connect(home / "policyhub.sqlite3")) as database:
        database.executescript((home / "database.sql").read_text(encoding="utf-8"))
    return home


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = unpacked(RELEASE, tmp_path_factory.mktemp("upgrade"))
    policyhub(home, "export", "p", "--out", "now.csv")
    return home


def query(home, sql):
    with closing(sqlite3.connect(home / "policyhub.sqlite3")) as database:
        return database.execute(sql).fetchall()


def test_the_export_is_the_same_byte_for_byte(home):
    assert (home.parent / "now.csv").read_bytes() == (RELEASE / "export.csv").read_bytes()


def test_the_database_was_copied_before_it_was_migrated(home):
    [copy] = (home / "backups").iterdir()
    with closing(sqlite3.connect(copy)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    assert "corpus_unit" in tables and "corpus_searchtext" not in tables


def test_its_model_still_serves_the_reports(home):
    for analysis in "shares", "heat", "priorities":
        report = json.loads(policyhub(home, "report", "p", analysis, "--json").stdout)
        assert report["model"] == 1 and report["rows"]


def test_old_units_can_be_searched(home):
    found = (
        "SELECT number FROM corpus_unit JOIN corpus_searchtext ON unit_id = corpus_unit.id WHERE words LIKE"
    )
    assert query(home, f"{found} '%养老%' AND is_passage ORDER BY number") == [("3",), ("4-2-1",)]


def test_an_old_document_is_known_again_and_so_is_a_copy_of_it(home):
    [(stored,)] = query(home, "SELECT file FROM corpus_original WHERE name = '意见.txt'")
    text = (home / "originals" / stored).read_text(encoding="utf-8")
    (home.parent / "same.txt").write_text(text, encoding="utf-8", newline="")
    (home.parent / "copy.txt").write_text(text.replace("，", ", "), encoding="utf-8")
    message = policyhub(home, "import", "p", "same.txt", "copy.txt").stdout
    assert message.startswith("Units added: 0.")
    assert "not counted: 1. Files already in the project: 1." in message


def test_a_unit_that_waited_for_a_new_label_still_goes_back_to_its_annotator(project, cast):
    load(project, plain_units(1))
    item_id = answer_next(write_codebook(project, cast.manager), cast.ann, "A").item_id
    editing.add_labels(codebook_of(project).dimensions.get(), cast.manager, [("D",)])
    run_waiting_jobs()
    Item.objects.update(asked_from=0)  # as the column is added
    assert take_next(codebook_of(project), cast.ann) is None
    import_module("annotation.coding.migrations.0004_fill_teamwork").mark_units_asked_again(apps, None)
    assert take_next(codebook_of(project), cast.ann).item_id == item_id
