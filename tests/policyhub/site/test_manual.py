"""The commands that the manual shows run, and its links lead somewhere."""

import json
import re
import shlex
import shutil

import pytest

from tests.running import ROOT, policyhub
from tests.steps import records

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def run_commands(page, folder):
    """`make run`, `pip install` and `serve` are those of `test_installs`."""
    for example in "docs/example", "policyhub/site/sample":
        shutil.copytree(ROOT / example, folder / example, ignore=shutil.ignore_patterns("*.py*"))
    lines = re.findall(r"^policyhub (?!serve)(.*)", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE)
    return [policyhub(folder / "home", *shlex.split(line, comments=True)).stdout for line in lines]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_its_commands_run(page, tmp_path):
    said = "".join(run_commands(page, tmp_path))
    units = records((tmp_path / "units.csv").read_bytes())
    assert len(units) == 326 and all(unit["predicted"] for unit in units) and "2024" in said
    if "tutorial" in page:
        assert "Krippendorff's alpha (masi): 0." in said and (tmp_path / "report.docx").exists()
        shares = json.loads(policyhub(tmp_path / "home", "report", "health", "shares", "--json").stdout)
        assert all(row["low"] < row["high"] for row in shares["rows"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                anchor
            )
