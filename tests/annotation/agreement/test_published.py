"""Published values, from tables imported as users import them, through the command's JSON."""

import csv
import json

import pytest

from policyhub.core.errors import Refusal
from policyhub.site import agreement_command
from tests.annotation.agreement.coders import load_ratings
from tests.running import SHARED, policyhub
from tests.steps import needs_shared

EXAMPLES = SHARED / "labelled/agreement-examples"
OPP_LABELS = {"Data Retention": 0.550033, "Do Not Track": 0.907334, "Other": 0.524081}


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def printed(project, capsys, rows):
    load_ratings(project, [[row["id"], row["coder"], row["labels"]] for row in rows])
    agreement_command.show(project, "", "", None, as_json=True)
    return json.loads(capsys.readouterr().out)


@needs_shared
@pytest.mark.parametrize(
    "published",
    rows_of(EXAMPLES / "expected.csv") if EXAMPLES.is_dir() else [],
    ids=lambda row: f"{row['example']}-{row['statistic']}",
)
def test_a_worked_example_to_its_last_digit(project, capsys, published):
    rows = [row for row in rows_of(EXAMPLES / "ratings.csv") if row["example"] == published["example"]]
    statistic, value = published["statistic"], published["value"]
    found = printed(project, capsys, rows)["alpha" if statistic.endswith("alpha") else statistic]
    assert f"{found:.{len(value.partition('.')[2])}f}" == value


@needs_shared
def test_privacy_policies_coded_by_three_people_each(project, capsys):
    report = printed(project, capsys, rows_of(SHARED / "labelled/opp115-coders/annotations.csv"))
    assert report["alpha"] == pytest.approx(0.644732, abs=1e-6)
    assert {name: report["labels"][name]["alpha"] for name in OPP_LABELS} == pytest.approx(
        OPP_LABELS, abs=1e-6
    )
    assert (report["units"], report["coders"], report["cohen_kappa"]) == (3790, 10, None)
    assert "Other" in report["labels_not_yet_reliable"]
    assert "Do Not Track" not in report["labels_not_yet_reliable"]


@needs_shared
def test_manifestos_coded_by_a_crowd_on_two_levels(project, capsys):
    report = printed(project, capsys, rows_of(SHARED / "labelled/benoit-immigration-coders/annotations.csv"))
    assert [level["alpha"] for level in report["levels"]] == pytest.approx([0.640057, 0.536546], abs=1e-6)
    assert report["labels"]["Immigration"]["alpha"] == pytest.approx(0.640057, abs=1e-6)


def test_the_command_needs_no_server(tmp_path):
    home = tmp_path / "home"
    (tmp_path / "units.csv").write_text("id,text\n1,设立资金\n2,培养人才\n", encoding="utf-8")
    answers = "id,coder,labels\n1,甲,资金\n1,乙,资金\n2,甲,人才\n2,乙,(none)\n"
    (tmp_path / "answers.csv").write_text(answers, encoding="utf-8")
    policyhub(home, "import", "健康", "units.csv")
    refused = policyhub(home, "agreement", "健康", check=False)
    assert (refused.returncode, "no codebook yet" in refused.stderr) == (1, True)
    policyhub(home, "import", "健康", "answers.csv")
    report = json.loads(policyhub(home, "agreement", "健康", "--json").stdout)
    assert (report["alpha"], report["verdict"]) == (pytest.approx(0.4), "too_little")
    assert report["pairs"][0]["coders"] == ["甲", "乙"]
    assert "人才 against nothing" in policyhub(home, "agreement", "健康").stdout


def test_the_command_says_why_there_is_no_figure_and_refuses_an_unknown_round(project, capsys):
    load_ratings(project, [["1", "a", "A"], ["2", "b", "B"]])
    agreement_command.show(project, "", "", None, as_json=False)
    assert "No unit has independent answers from two people." in capsys.readouterr().out
    with pytest.raises(Refusal, match="no round 4"):
        agreement_command.show(project, "", "", 4, as_json=False)
