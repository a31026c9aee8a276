"""Predictions that were made elsewhere."""

import io
import random

import pytest
from django.core.files import File
from django.urls import reverse

from annotation.coding.models import FinalAnswer
from modeling.models import live_version
from modeling.recipes.drafts import drafts_of, keep_and_import
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import run_here
from tests.analytics.asking import rows
from tests.modeling.made_up import WORDS, load_sentences
from tests.steps import codebook_of, export_bytes, exported, load, run_waiting_jobs, table, train

PROBABILITIES = ",".join(f"probability:{label}" for label in WORDS)


def imported(codebook, content, name="p.csv", unseen=True):
    file = File(io.BytesIO(content if isinstance(content, bytes) else content.encode()), name)
    run_here(keep_and_import(codebook, file, "", unseen, False, send=False))
    return live_version(codebook)


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl"])
def test_an_export_comes_back_as_the_same_predictions(project, format):
    codebook = load_sentences(project, 30, 9)
    train(project)
    before = exported(project, probabilities=True)
    version = imported(codebook, export_bytes(project, format=format, probabilities=True), f"p.{format}")
    assert version.recipe == "imported" and exported(project, probabilities=True) == before
    assert FinalAnswer.objects.count() == 30 and not list(drafts_of(codebook).iterdir())


def test_good_predictions_narrow_the_intervals_only_if_their_model_saw_no_answer(project):
    chance = random.Random(0)
    labels = chance.choices("AB", k=1000)
    units = [[n, f"unit {chance.random()}", label * (n < 200)] for n, label in enumerate(labels)]
    load(project, table([["id", "text", "labels"], *units]), random_sample=True)
    content, widths = table([["id", "predicted"], *enumerate(labels)]), {}
    for unseen in True, False:
        version = imported(codebook_of(project), content, unseen=unseen)
        row = next(each for each in rows(project) if each["label"] == "A")
        assert row["low"] <= labels.count("A") / 1000 <= row["high"] and bool(version.scores) == unseen
        widths[unseen] = row["high"] - row["low"]
    assert widths[True] < widths[False] / 2


@pytest.mark.parametrize("listed", [range(100, 600), range(300)], ids=["not the sample", "mostly the sample"])
def test_a_table_that_lacks_units_changes_no_corrected_share(project, listed):
    codebook = load_sentences(project, 200, 400, random_sample=True)
    train(project)
    before = [[row[name] for name in ("share", "low", "high")] for row in rows(project)]
    imported(codebook, table([["id", "predicted"], *([f"s{n}", "资金"] for n in listed)]))
    assert [[row[name] for name in ("share", "low", "high")] for row in rows(project)] == before


def test_a_table_as_people_save_it(client, cast, project):
    codebook = load_sentences(project, 3, 3)
    client.force_login(cast.manager)
    content = "模型的预测结果\r\n\r\nID;Predicted;Probability: 供给>资金;probability:供给 > 人才;"
    content += "PROBABILITY：环境＞法规\r\n s3 ;资金;80%;.1;0.1\r\n;;\r\ns4;供给＞人才;0,1;0,9;0\r\ns5;;\r\n"
    client.post(
        reverse("import-predictions", args=[project.name]),
        {"file": File(io.BytesIO(content.encode("gbk")), "p.csv")},
    )
    run_waiting_jobs()
    found = exported(project, probabilities=True)
    assert [row["predicted"] for row in found] == ["", "", "", *list(WORDS)[:2], ""]
    assert [row["probability:供给 > 资金"] for row in found[3:5]] == ["0.8000", "0.1000"]
    assert [row["probability:供给"] for row in found[3:5]] == ["0.9000", "1.0000"]
    assert live_version(codebook).data["unpredicted"] == 4
    assert "Units with no prediction: 4" in client.get(reverse("model", args=[project.name])).text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,guess\ns0,资金", "needs the columns"),
        ("id,predicted\ns0,资金\nnobody,资金", "Row 3: .*no unit with the id “nobody”"),
        ("id,predicted\ns0,资金\ns0,人才", "Row 3: .*earlier row"),
        ("id,predicted\ns0,税收", "Row 2: “税收” is not in"),
        ("id,predicted\ns0,资金|人才", "takes one label"),
        ("id,predicted\ns0,资金,人才", "more cells"),
        ("id,text,labels\ns0,a text,资金", "needs the columns"),
        ("id,predicted,probability:供给 > 资金\ns0,资金,1", "no probability for “供给 > 人才”"),
        ("id,predicted,probability:税收\ns0,资金,1", "names no label"),
        *(
            (f"id,predicted,{PROBABILITIES}\ns0,资金,1,{cell},0", "is no probability")
            for cell in ("nan", "", 2)
        ),
        ("id,predicted\ns0,", "No row has a prediction"),
    ],
)
def test_a_bad_table_is_refused_whole(project, content, cause):
    codebook = load_sentences(project, 3)
    with pytest.raises(Refusal, match=cause):
        imported(codebook, content)
    assert live_version(codebook) is None and not list(drafts_of(codebook).iterdir())
