import csv
import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import sparse, stats

from analytics.measures import priorities
from policyhub.core.errors import Refusal
from tests.analytics.asking import analysis, label_id, rows
from tests.running import SHARED
from tests.steps import load, needs_shared, table, train

# Of 10 units, A has 6, B 4, C 3 and D 1. A meets B 3 times and C once; C meets D once.
SETS = ["A|B", "A|B", "A|B", "A|C", "A", "A", "B", "C", "C|D", "(none)"]


@pytest.fixture
def worked(project):
    listed = ([f"t{n}", labels, 2020 + n // 5, "plan" if n < 4 else "news"] for n, labels in enumerate(SETS))
    load(project, table([["text", "labels", "date", "source"], *listed]))
    return project


def figures(project, **asked):
    return {
        row["label"]: pytest.approx((row["p"], row["s"], row["pei"]))
        for row in rows(project, "priorities", **asked)
    }


def test_the_published_variant_worked_by_hand(worked):
    assert figures(worked, variant="published") == {
        "A": (0.6, 2 / 3, 0.6 * 0.6 + 0.4 * 2 / 3),
        "B": (0.4, 1 / 3, 0.6 * 0.4 + 0.4 / 3),
        "C": (0.3, 2 / 3, 0.6 * 0.3 + 0.4 * 2 / 3),
        "D": (0.1, 1 / 3, 0.6 * 0.1 + 0.4 / 3),
    }
    assert figures(worked, variant="published", tau=1, alpha=0, beta=1)["A"] == (0.6, 1 / 3, 1 / 3)


def test_the_scaled_variant_worked_by_hand(worked):
    # A and B meet 3 times, not over 1.25 × 6 × 4 / 10. Only C and D are linked: 1 > 1.25 × 3 × 1 / 10.
    assert figures(worked) == {
        "A": (1, 0, 0.6),
        "B": (4 / 6, 0, 0.4),
        "C": (0.5, 1, 0.7),
        "D": (1 / 6, 1, 0.5),
    }
    assert [row["label"] for row in rows(worked, "priorities")] == list("CADB")
    assert figures(worked, tau=0.2)["A"] == (1, 1, 1)
    assert figures(worked, tau=0)["B"] == (4 / 6, 1, 0.8)


def test_a_label_that_is_left_out_does_not_count_in_m(worked):
    assert figures(worked, variant="published", leave=label_id(worked, "D"))["A"] == (0.6, 1, 0.76)


def test_each_period_has_its_own_index(worked):
    found = {
        (row["group"], row["label"]): row["p"]
        for row in rows(worked, "priorities", variant="published", by="year")
    }
    assert (found["2020", "A"], found["2021", "A"]) == (1, 0.2)


@pytest.mark.parametrize("asked", [{"alpha": 0, "beta": 0}, {"alpha": "nan"}, {"tau": -1}, {"variant": "x"}])
def test_senseless_settings_are_refused(worked, asked):
    with pytest.raises(Refusal):
        rows(worked, "priorities", **asked)


def test_the_edges_and_the_matrix(worked):
    edges = [(row["source"], row["target"], row["weight"], row["lift"]) for row in rows(worked, "network")]
    assert edges == [("A", "B", 3, 1.25), ("A", "C", 1, 10 / 18), ("C", "D", 1, 10 / 3)]
    matrix = analysis(worked, "network").further_tables()["matrix"][1]()
    assert next(matrix) == {"": "A", "A": 6, "B": 3, "C": 1, "D": 0}


def test_single_labels_meet_within_a_document(project):
    load(project, "text,labels,document\na,A,1\nb,A,1\nc,B,1\nd,A,2\ne,C,3\nf,C,3")
    assert [(row["source"], row["target"], row["weight"]) for row in rows(project, "network")] == [
        ("A", "B", 1)
    ]
    # P is still of units, and chance is among the 3 documents: 1 > 1.25 × 2 × 1 / 3.
    assert figures(project) == {"A": (1, 1, 1), "B": (1 / 3, 1, 0.6), "C": (2 / 3, 0, 0.4)}


def test_heat_is_the_mean_probability_and_counts_are_of_answers(worked):
    def heat(**asked):
        return {(row["group"], row["label"]): row for row in rows(worked, "heat", by="source", **asked)}

    assert [heat()["plan", "B"][name] for name in ("heat", "count", "share", "rank")] == [0.75, 3, 0.75, 2]
    train(worked)
    probabilities = analysis(worked, "heat").labelling.source("probabilities", np.arange(10))
    assert heat()["plan", "B"]["heat"] == pytest.approx(probabilities[:4, 1].mean())
    assert heat()["plan", "B"]["count"] == 3
    assert figures(worked, variant="published", p="heat", beta=0, alpha=1)["B"].expected[0] == pytest.approx(
        probabilities[:, 1].mean()
    )


def resampled(carried, documents):
    counts = priorities.count(
        sparse.csr_array(carried.astype(float)), documents, priorities.blocks_of(documents, 0), False
    )
    return priorities.resampled_ranks(counts, priorities.Settings(beta=0), 0).T.tolist()


def test_ranks_are_as_unsure_as_their_documents_are_few():
    label = np.repeat([0, 1, 2], [3000, 2000, 1000])
    carried = np.eye(3, dtype=bool)[label]
    assert resampled(carried, np.arange(6000)) == [[1, 1], [2, 2], [3, 3]]
    assert resampled(carried, np.arange(6000) // 1000) == [[1, 3]] * 3


def test_ranks_agree_with_scipy_and_move_with_the_weights():
    values = np.random.default_rng(0).integers(0, 5, (20, 9)) / 10
    assert (priorities.ranks(values) == stats.rankdata(-values, "min", axis=1)).all()
    p, s = np.array([[[1, 0.5, 0.1]], [[0.2, 1, 0.1]]])
    assert priorities.reweighted_ranks(priorities.Index(p, s, 0.6 * p + 0.4 * s, s)).T.tolist() == [
        [1, 2],
        [1, 2],
        [3, 3],
    ]


@needs_shared
def test_real_figures_match_a_plain_count(project):
    path = SHARED / "labelled/cclw-instruments/data.csv"
    load(project, path.read_bytes())
    sets = [
        sorted(row["labels"].split("|")) for row in csv.DictReader(path.read_text("utf-8").splitlines(True))
    ]
    alone = Counter(itertools.chain(*sets))
    pairs = Counter(pair for each in sets for pair in itertools.combinations(each, 2))
    links = Counter(
        name for (a, b), n in pairs.items() if n > 1.25 * alone[a] * alone[b] / len(sets) for name in (a, b)
    )
    expected = {
        name: 0.6 * alone[name] / max(alone.values()) + 0.4 * links[name] / max(links.values())
        for name in alone
    }
    assert {row["label"]: row["pei"] for row in rows(project, "priorities")} == pytest.approx(expected)


def test_parents_chosen_alone_are_said_to_be_left_out(project):
    load(project, "text,labels\na,S > fund\nb,S\nc,D")
    assert "counts for no label under it: 1." in analysis(project, "priorities", True).display().notes[0]
