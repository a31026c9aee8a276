import csv
import random
from collections import Counter

import pytest

from analytics.measures import variables
from annotation.codebooks import editing
from annotation.codebooks.scheme import scheme_of
from annotation.corpus import metadata
from annotation.curation import counting
from modeling.models import Loop
from policyhub.core.errors import Refusal
from tests.analytics.asking import analysis, label_id, rows, shares, sizes
from tests.modeling.made_up import WORDS, sentence
from tests.running import SHARED
from tests.steps import (
    answer_next,
    codebook_of,
    load,
    needs_shared,
    run_waiting_jobs,
    table,
    train,
    write_codebook,
)

UNITS = """text,labels,date,Kind,document
a,S > fund|S > talent,2020-05-01,plan,one
b,S,2020,plan,one
c,D,2020,news,two
d,(none),2020,news,three
e,D,2021,plan,four
f,,2021,plan,four
g,,,,five
"""
FULL = "share", "low", "high", "basis"


def of_2020(project, **asked):
    return {
        label: share
        for (group, label), share in shares(project, by="year", **asked).items()
        if group == "2020"
    }


def test_shares_by_year_worked_by_hand(project):
    load(project, UNITS)
    assert of_2020(project) == {"D": 0.25, "S": 0.5, "S > fund": 0.25, "S > talent": 0.25}
    found = shares(project, *FULL, by="year")
    assert found["2020", "S"] == (0.5, 0.5, 0.5, "exact")
    assert found["2021", "S"] == (0, None, None, "labelled-only")
    assert found[None, "S"] == (None, None, None, "unknown")


def test_mentions_documents_and_a_label_left_out_worked_by_hand(project):
    load(project, UNITS)
    assert of_2020(project, measure="mentions") == {
        "D": 0.25,
        "S": 0.75,
        "S > fund": 0.25,
        "S > talent": 0.25,
    }
    assert of_2020(project, measure="documents") == dict.fromkeys(["D", "S", "S > fund", "S > talent"], 1 / 3)
    without = {"leave": label_id(project, "D")}
    assert of_2020(project, measure="mentions", **without) == {"S": 1, "S > fund": 1 / 3, "S > talent": 1 / 3}
    assert of_2020(project, **without) == {"S": 2 / 3, "S > fund": 1 / 3, "S > talent": 1 / 3}
    assert of_2020(project, measure="documents", **without)["S"] == 0.5
    with pytest.raises(Refusal, match="Keep at least one"):
        rows(project, leave=[label_id(project, name) for name in "DS"])


def test_with_a_model_but_no_sample_a_share_is_uncorrected_and_says_what_is_needed(project):
    load(project, UNITS)
    train(project)
    found = shares(project, *FULL, "more_needed", by="year")
    assert found["2020", "S"] == (0.5, 0.5, 0.5, "exact", 0)
    assert 0 < found[None, "S"][0] < 1
    assert found[None, "S"][1:] == (None, None, "model", 1)


def load_corpus(project, units, labelled, prefix="s", **options):
    """Half are of the first label in the north, and a fifth in the south."""
    chance, listed = random.Random(prefix), []
    for row in range(units):
        label = list(WORDS)[0 if chance.random() < (0.5, 0.2)[row % 2] else chance.randint(1, 2)]
        text = sentence(label if chance.random() < 0.85 else chance.choice(list(WORDS)), chance)
        listed.append([f"{prefix}{row}", text, label, "北南"[row % 2]])
    header = ["id", "text", "labels", "region"]
    load(
        project,
        table([header, *([*r[:2], r[2] * (n < labelled), r[3]] for n, r in enumerate(listed))]),
        **options,
    )
    return header, listed


def test_the_model_narrows_a_samples_interval_and_chosen_labels_do_not_bend_it(project):
    header, listed = load_corpus(project, 3000, 300, "a", random_sample=True)
    label = next(iter(WORDS))
    truth = sum(row[2] == label for row in listed) / 3000
    plain = shares(project, *FULL)[None, label]
    load(project, table([header, *[row for row in listed[300:] if row[2] == label][:400]]))
    train(project)
    share, low, high, basis = shares(project, *FULL)[None, label]
    assert (plain[3], basis) == ("corrected", "corrected")
    assert low < truth < high and high - low < 0.8 * (plain[2] - plain[1])
    assert share == pytest.approx(truth, abs=0.04)
    [gap] = [
        row
        for row in analysis(project, "shares", by="region", one="北", other="南").differences()
        if row["label"] == label
    ]
    assert 0 < gap["low"] < 0.3 < gap["high"]


def test_labels_that_are_not_declared_a_sample_are_not_taken_for_one(project):
    random.seed(0)
    load_corpus(project, 1000, 400)
    train(project)
    assert set(shares(project, "low", "basis").values()) == {(None, "model")}


def test_a_later_import_has_no_interval_until_the_sample_reaches_it(project):
    random.seed(0)
    load_corpus(project, 600, 200, random_sample=True)
    load_corpus(project, 600, 0, "later")
    train(project)
    assert set(shares(project, "low", "basis").values()) == {(None, "model")}


def test_any_field_groups_and_an_unknown_one_is_refused(project):
    load(project, UNITS)
    assert shares(project, by="kind")["news", "D"] == 0.5
    assert {group for group, _label in shares(project)} == {None}
    with pytest.raises(Refusal, match="Kind"):
        rows(project, by="batch__project__name")


def test_two_groupings_cross_and_filters_narrow(project):
    load(project, UNITS)
    crossed = {(row["group"], row["subgroup"]): row["units"] for row in rows(project, by="year", then="Kind")}
    assert crossed == {("2020", "news"): 2, ("2020", "plan"): 2, ("2021", "plan"): 2, (None, None): 1}
    assert sizes(project, "year", field1="Kind", value1="pla") == {"2020": 2, "2021": 2}
    assert sizes(project, "year", of="kind", **{"is": ""}) == {None: 1}
    assert sizes(project, "year", q="a|e", first="2021") == {"2021": 1}


def test_a_label_added_by_a_person_is_unjudged_on_older_units_but_one_from_a_later_file_is_not(project, cast):
    load(project, "text,labels\na,A")
    load(project, "text,labels\nb,B")
    editing.add_labels(codebook_of(project).dimensions.get(), cast.manager, [("C",)])
    found = shares(project, *FULL)
    assert (found[None, "B"], found[None, "C"]) == ((0.5, 0.5, 0.5, "exact"), (None, None, None, "unknown"))


def test_every_change_shows_at_once_although_arrays_are_kept(project, cast, settings):
    load(project, "id,text,labels,date\n1,a,A,2020\n2,b,B,2020\n3,c,,2020")
    assert shares(project, by="year")["2020", "A"] == 0.5
    answer_next(codebook_of(project), cast.ann, "A")
    assert shares(project, by="year")["2020", "A"] == 2 / 3
    load(project, "id,text,labels\n2,b,A")
    assert shares(project, by="year")["2020", "A"] == 1
    first, second, _third = project.documents.order_by("number")
    metadata.change({first.pk: {"date": "2019"}}, cast.manager)
    assert sizes(project, "year") == {"2019": 1, "2020": 2}
    counting.screen_out(project, [second.pk], cast.manager, "off topic")
    assert sizes(project, "year") == {"2019": 1, "2020": 1}
    for path in (settings.HOME / "cache").rglob("*.npz"):
        path.write_bytes(path.read_bytes()[:200])
    assert sizes(project, "year") == {"2019": 1, "2020": 1}


def test_the_panel_is_balanced(project):
    load(project, "text,labels,date,region\na,A,2018,河北\nb,B,2020,Hebei\nc,A,2020,北京市\nd,B,2020,北京")
    panel = list(analysis(project, "shares").further_tables()["panel"][1]())
    assert [(row["region"], row["year"], row["units"], row["share:A"]) for row in panel] == [
        ("北京市", "2018", 0, None),
        ("北京市", "2019", 0, None),
        ("北京市", "2020", 2, 0.5),
        ("河北省", "2018", 1, 1),
        ("河北省", "2019", 0, None),
        ("河北省", "2020", 1, 0),
    ]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"percent": "row"}, [2 / 3, 1 / 3, 1 / 2, 1 / 2]),
        ({"percent": "column"}, [1, 1 / 2, 1 / 2, 1 / 2]),
        ({"percent": "all"}, [2 / 4, 1 / 4, 1 / 4, 1 / 4]),
        ({"percent": "column", "measure": "mentions"}, [2 / 3, 1 / 2, 1 / 3, 1 / 2]),
    ],
)
def test_one_dimension_against_another_worked_by_hand(project, asked, expected):
    load(project, "text,labels,labels:goal\na,A|B,x\nb,A,x\nc,A,y\nd,B,y")
    down = scheme_of(codebook_of(project)).main.key
    found = rows(project, "crosstab", dimension=down, **asked)
    assert [(row["label"], row["across"], row["count"]) for row in found] == [
        ("A", "x", 2),
        ("A", "y", 1),
        ("B", "x", 1),
        ("B", "y", 1),
    ]
    assert [row["share"] for row in found] == expected


def test_the_corpus_is_counted_by_document_with_joint_issuers(project):
    load(
        project,
        "text,document,date,issuer\naa,1,2020,财政部、教育部\nbbbb,1,2020,财政部、教育部\nc,2,,财政部",
    )
    counted = {
        (row["by"], row["group"], row["with"]): (row["documents"], row["units"])
        for row in rows(project, "corpus")
    }
    assert (counted["year", "2020", None], counted["year", None, None]) == ((1, 2), (1, 1))
    assert (counted["issuer", "财政部", None], counted["co-issuers", "教育部", "财政部"]) == (
        (2, 3),
        (1, None),
    )
    assert counted["province", "central-government", None] == (2, 3)
    assert analysis(project, "corpus").about()["length"]["median"] == 2


@needs_shared
def test_real_shares_match_a_plain_count(project, monkeypatch):
    monkeypatch.setattr(variables, "CELLS_AT_ONCE", 9000)
    path = SHARED / "labelled/cclw-instruments/data.csv"
    load(project, path.read_bytes())
    units, carrying = Counter(), Counter()
    for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines(keepends=True)):
        labels = set(row["labels"].split("|"))
        units[row["date"] or None] += 1
        carrying.update((row["date"] or None, name) for name in labels | {n.split(" > ")[0] for n in labels})
    found = shares(project, by="year")
    assert len(found) == 30 * len(units)
    assert found == {key: carrying[key] / units[key[0]] for key in found}


def test_a_new_label_is_left_out_until_it_is_used_and_then_counts_where_it_was_judged(project, cast):
    load(
        project,
        "text,labels,document\n" + "".join(f"t{n},{'A|B' if n % 2 else 'A'},{n // 2}\n" for n in range(20)),
    )
    editing.add_labels(codebook_of(project).dimensions.get(), cast.manager, [("C",)])
    run_waiting_jobs()
    train(project)
    assert shares(project, "share", "basis")[None, "C"] == (None, "unknown")
    assert shares(project, measure="mentions") == {(None, "A"): 2 / 3, (None, "B"): 1 / 3}
    assert [row["label"] for row in rows(project, "priorities")] == ["A", "B"]
    assert "Too new to count" in " ".join(analysis(project, "shares", True).display().notes)

    Loop.objects.update(live=None)
    answer_next(codebook_of(project), cast.ann, "A", "C")
    assert shares(project)[None, "C"] == shares(project, measure="documents")[None, "C"] == 1
    assert [row["share"] for row in rows(project, "heat") if row["label"] == "C"] == [1]
    assert {row["units"] for row in rows(project, "priorities")} == {1}


def test_no_share_falls_below_what_the_answers_already_show(project):
    header, listed = (
        ["id", "text", "labels"],
        [[f"u{n}", f"t{n}", "AB"[n % 2] if n < 380 else "C"] for n in range(400)],
    )
    load(
        project,
        table([header, *([*row[:2], row[2] * (n < 60)] for n, row in enumerate(listed))]),
        random_sample=True,
    )
    load(project, table([header, *listed[380:]]))
    found = shares(project)
    assert found[None, "C"] >= 20 / 400 - 1e-9 and sum(found.values()) == pytest.approx(1)


def test_a_codebook_of_whole_documents_counts_each_once(project, cast):
    load(project, "text,document,date\na,1,2020\nb,1,2020\nc,1,2020\nd,2,2020")
    codebook = write_codebook(project, cast.manager, "A\nB", scope="documents")
    for label in "AB":
        answer_next(codebook, cast.ann, label)
    for measure in "units", "documents":
        assert shares(project, "share", "units", "basis", by="year", measure=measure)["2020", "A"] == (
            0.5,
            2,
            "exact",
        )
