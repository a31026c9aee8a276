import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from benchmarks.harness import Annotator
from tests.policyhub.site.test_upgrade import RELEASE
from tests.policyhub.site.working import labelling, move, sign_in, stored_keys, units
from tests.running import PASSWORD, policyhub, until
from tests.stacks import running


def exports(stack, folder):
    found = []
    for option in "--probabilities", "--answers":
        stack.run("export", "p", "--out", folder / "out.csv", option)
        found.append((folder / "out.csv").read_bytes())
    return found


def test_a_backup_is_taken_while_people_work_and_comes_back_on_the_other_database(stack, tmp_path):
    stack.run("import", "p", source := units(tmp_path))
    stack.run("train", "p", "--recipe", "svm")
    with stack.serving(role="web") as site:
        annotator, saved = Annotator(sign_in(site), "p"), []
        with labelling(annotator, saved):
            before = len(until(lambda: saved))
            stack.run("backup", "--out", "busy.zip")
        stack.run("backup", "--out", "quiet.zip")
    assert (tmp_path / "quiet.zip").stat().st_mode & 0o077 == 0

    with running("sqlite", tmp_path / "busy") as copy:
        copy.run("restore", "busy.zip")
        assert len(keys := stored_keys(copy)) >= before and keys == sorted(saved[: len(keys)])
        assert copy.query("SELECT count(*) FROM coding_finalanswer") == [(30 + len(keys),)]

    with running("sqlite" if stack.postgres else "postgresql", tmp_path / "other") as other:
        other.run("agreement", "none", check=False)  # an empty site that has been started is no obstacle
        other.run("restore", "quiet.zip")
        assert exports(other, tmp_path) == exports(stack, tmp_path)
        assert [path.read_bytes() for path in other.home.glob("originals/*/*")] == [source.read_bytes()]
        assert "has data already" in other.run("restore", "quiet.zip", check=False).stderr
        with other.serving(role="web") as site:
            move(annotator.client, site)
            annotator.client.request("/sign-in/")
            annotator.client.form("/sign-in/", username="admin", password=PASSWORD)
            saved.append(annotator.answer())
        assert stored_keys(other) == sorted(saved)


@pytest.fixture(scope="module")
def small_backup(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backup")
    policyhub(folder / "home", "import", "p", units(folder, 40))
    policyhub(folder / "home", "backup", "--out", "small.zip")
    with zipfile.ZipFile(folder / "small.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_damaged_backup_is_refused_and_leaves_the_site_empty(small_backup, tmp_path):
    manifest, units = json.loads(small_backup["policyhub-backup.json"]), "tables/corpus.Unit.jsonl"
    later = manifest | {"migrations": [["corpus", "9999_later"]]}
    for changes, cause in [
        ({"policyhub-backup.json": json.dumps(later)}, "Upgrade first"),
        ({"files/originals/../../outside": b"x"}, "not a whole backup"),
        ({units: small_backup[units].split(b"\n", 1)[1]}, "rows of corpus.Unit are missing"),
        ({}, ""),
    ]:
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            for name, content in (small_backup | changes).items():
                archive.writestr(name, content)
        done = policyhub(tmp_path / "home", "restore", "a.zip", check=False)
        assert (
            bool(done.returncode) == bool(cause) and cause in done.stderr and "Traceback" not in done.stderr
        )
    assert not list(tmp_path.rglob("outside"))


def test_no_empty_site_replaces_a_backup_and_no_other_programs_database_is_touched(tmp_path):
    (tmp_path / "good.zip").write_bytes(b"an earlier backup")
    assert "is empty" in policyhub(tmp_path / "typo", "backup", "--out", "good.zip", check=False).stderr
    assert (tmp_path / "good.zip").read_bytes() == b"an earlier backup"
    policyhub(tmp_path / "home", "import", "p", units(tmp_path, 40))
    policyhub(tmp_path / "home", "backup", "--out", "good.zip")
    with closing(sqlite3.connect(tmp_path / "typo/policyhub.sqlite3")) as database:
        database.executescript("CREATE TABLE auth_group (id)")
    assert "another program's" in policyhub(tmp_path / "typo", "restore", "good.zip", check=False).stderr


def test_an_earlier_releases_home_is_backed_up_unchanged_and_restored_into_linked_folders(tmp_path):
    home = shutil.copytree(RELEASE, tmp_path / "old")
    with closing(sqlite3.connect(home / "policyhub.sqlite3")) as database:
        database.executescript((home / "database.sql").read_text(encoding="utf-8"))
    policyhub(home, "backup", "--out", "old.zip")
    assert not (home / "backups").exists()
    for name in "new", "elsewhere":
        (tmp_path / name).mkdir()
    (tmp_path / "new/originals").symlink_to(tmp_path / "elsewhere")
    policyhub(tmp_path / "new", "restore", "old.zip")
    policyhub(tmp_path / "new", "export", "p", "--out", "now.csv")
    assert (tmp_path / "now.csv").read_bytes() == (RELEASE / "export.csv").read_bytes()
