"""A home and an archive that release 0.2.0 wrote of `whole_project` give the exports of that day."""

import json
import zipfile
from pathlib import Path

from django.utils.module_loading import import_string

from tests.policyhub.site.test_upgrade import query, unpacked
from tests.running import policyhub
from tests.steps import records

RELEASE = Path(__file__).parent / "home-0.2.0"


def check(run, folder):
    run("export", "health", "--probabilities", "--out", "now.csv")
    assert (folder / "now.csv").read_bytes() == (RELEASE / "export.csv").read_bytes()
    run("export", "health", "--answers", "--out", "now.csv")
    now, then = (records(path.read_bytes()) for path in (folder / "now.csv", RELEASE / "answers.csv"))
    assert [row | {"answer_stamp": ""} for row in now] == [row | {"answer_stamp": ""} for row in then]
    assert json.loads(
        run("report", "health", "shares", "--dimension", "labels", "--by", "时期", "--json").stdout
    )["rows"]
    run("download", "health", "--out", "model.zip")
    zipfile.ZipFile(folder / "model.zip").extractall(folder / "model")
    assert run("predict", "model", "财政补贴和经费").stdout.startswith("供给 > 资金")


def test_its_home(tmp_path):
    home = unpacked(RELEASE, tmp_path)
    check(lambda *arguments: policyhub(home, *arguments), tmp_path)
    policyhub(home, "export", "empty", "--out", "empty.csv")
    assert all(callable(import_string(task)) for (task,) in query(home, "SELECT DISTINCT task FROM core_job"))


def test_its_archive(stack, tmp_path):
    stack.run("open", RELEASE / "archive.zip")
    check(stack.run, tmp_path)
