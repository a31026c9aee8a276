import csv
from collections import Counter

import numpy as np
import pytest
from analytics.shares import shares_report

from analytics import shares as report_module
from analytics.measures.shares import shares, totals
from annotation.codebooks import editing
from annotation.codebooks.scheme import scheme_of
from policyhub.core.errors import Refusal
from tests.running import SHARED
from tests.steps import codebook_of, load, needs_shared, train

UNITS = """text,labels,date,Kind
a,S > fund|S > talent,2020-05-01,plan
b,S,2020,plan
c,D,2020,news
d,(none),2020,news
e,D,2021,plan
f,,2021,plan
g,,,
"""


def report(project, by=None):
    codebook = codebook_of(project)
    rows = shares_report(codebook, scheme_of(codebook).main, by).rows()
    return {
        (row["group"], row["label"]): (row["share"], row["low"], row["high"], row["basis"]) for row in rows
    }


def test_answers_count_as_given_and_the_rest_with_their_probabilities():
    carried, judged = np.array([[[1], [0], [0], [0]], [[1], [1], [0], [0]]], dtype=bool)
    probabilities = np.array([[0.1], [0.9], [0.5], [np.nan]])
    share, basis = shares(totals(np.zeros(4, dtype=int), 1, carried, judged, probabilities))
    assert (share.item(), basis.item()) == ((1 + 0 + 0.5) / 3, "model")


def test_shares_by_year_worked_by_hand(project):
    load(project, UNITS)
    rows = report(project, "year")
    assert {label: row for (group, label), row in rows.items() if group == "2020"} == {
        "D": (0.25, 0.25, 0.25, "exact"),
        "S": (0.5, 0.5, 0.5, "exact"),
        "S > fund": (0.25, 0.25, 0.25, "exact"),
        "S > talent": (0.25, 0.25, 0.25, "exact"),
    }
    assert rows["2021", "S"] == (0, None, None, "labelled-only")
    assert rows[None, "S"] == (None, None, None, "unknown")


def test_with_a_model_every_group_has_a_share_and_only_exact_ones_an_interval(project):
    load(project, UNITS)
    train(project)
    rows = report(project, "year")
    assert rows["2020", "S"] == (0.5, 0.5, 0.5, "exact")
    assert 0 < rows[None, "S"][0] < 1
    assert rows[None, "S"][1:] == (None, None, "model")


def test_any_field_groups_and_an_unknown_one_is_refused(project):
    load(project, UNITS)
    assert report(project, "kind")["news", "D"][0] == 0.5
    assert {group for group, _label in report(project)} == {None}
    with pytest.raises(Refusal, match="Kind"):
        report(project, "batch__project__name")


def test_a_column_of_years_stands_in_for_missing_dates(project):
    load(project, "text,labels,date,year\na,A,2020-01-02,1999\nb,A,,2021\nc,A,,soon")
    assert {group for group, _label in report(project, "year")} == {"2020", "2021", None}


def test_years_with_few_units_are_in_the_table_but_not_the_chart(client, project, cast):
    load(project, "text,labels,date\nold,A,1950\n" + "".join(f"t{n},A,{2020 + n % 2}\n" for n in range(20)))
    client.force_login(cast.reviewer)
    chart, table = client.get("/projects/health/report/").text.split("</figure>")
    assert (">1950<" in chart, ">2021<" in chart, ">1950<" in table) == (False, True, True)


def test_a_label_added_by_a_person_is_unjudged_on_older_units_but_one_from_a_later_file_is_not(project, cast):
    load(project, "text,labels\na,A")
    load(project, "text,labels\nb,B")
    editing.add_labels(codebook_of(project).dimensions.get(), cast.manager, [("C",)])
    rows = report(project)
    assert (rows[None, "B"], rows[None, "C"]) == ((0.5, 0.5, 0.5, "exact"), (None, None, None, "unknown"))


def test_the_page_draws_the_chart_and_keeps_names_as_text(client, project, cast):
    load(project, UNITS.replace("D,", "<img src=x>,"))
    client.force_login(cast.reviewer)
    page = client.get("/projects/health/report/").text
    assert "mark-line" in page and "No date" in page and "25.0%" in page
    assert "<img src=x" not in page


@needs_shared
def test_real_shares_match_a_plain_count(project, monkeypatch):
    monkeypatch.setattr(report_module, "CELLS_AT_ONCE", 9000)
    path = SHARED / "labelled/cclw-instruments/data.csv"
    load(project, path.read_bytes())
    units, carrying = Counter(), Counter()
    for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines(keepends=True)):
        labels = set(row["labels"].split("|"))
        units[row["date"] or None] += 1
        carrying.update((row["date"] or None, name) for name in labels | {n.split(" > ")[0] for n in labels})
    rows = report(project, "year")
    assert len(rows) == 30 * len(units)
    assert {key: row[0] for key, row in rows.items()} == {key: carrying[key] / units[key[0]] for key in rows}
