import random

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from annotation.codebooks import editing
from annotation.codebooks.scheme import scheme_of
from annotation.coding import sample
from annotation.coding.models import Rank
from modeling import predictions, ranking
from modeling.corpus import Corpus
from modeling.models import live_version
from modeling.triggers import request_training
from policyhub.core.errors import Refusal
from tests.modeling.made_up import CLEAR
from tests.steps import (
    choice,
    codebook_of,
    exported,
    load,
    plain_units,
    run_waiting_jobs,
    table,
    take_next,
    train,
    write_codebook,
)


@pytest.fixture
def corpus(project):
    labelled = [[f"l{name}{n}", f"{text} {n}", name] for name, text in CLEAR.items() for n in range(10)]
    clear = [[f"{name}{n}", f"{text} 第{n}", ""] for name, text in CLEAR.items() for n in range(3)]
    load(project, table([["id", "text", "labels"], *labelled, *clear, ["mixed", "专项资金 专业人才", ""]]))
    return codebook_of(project)


def test_every_unit_is_predicted_and_the_least_clear_is_served_first_with_a_suggestion(project, corpus, cast):
    train(project)
    predicted = {row["id"]: row["predicted"] for row in exported(project)}
    assert all(predicted.values())
    assert (predicted["Funds0"], predicted["Talent0"]) == ("Funds", "Talent")
    lease = take_next(corpus, cast.ann)
    assert (lease.item.unit.key, lease.reason) == ("mixed", "ranking")
    assert lease.suggested
    assert Rank.objects.count() == 7


def test_a_label_that_gets_children_is_predicted_and_suggested_through_them(project, corpus, cast):
    editing.add_labels(corpus.dimensions.get(), cast.manager, [("Funds", "Grants")])
    run_waiting_jobs()
    train(project)
    assert next(row["predicted"] for row in exported(project) if row["id"] == "Funds0") == "Funds > Grants"
    assert Rank.objects.get(item__unit__key="Funds0").suggested == choice(
        codebook_of(project), "Funds > Grants"
    )


def test_scores_are_not_called_the_samples_while_it_leaves_an_import_out(project):
    load(
        project, table([["text", "labels"], *([f"{t} {n}", k] for k, t in CLEAR.items() for n in range(30))])
    )
    from_sample = []
    for _ in range(2):
        train(project)
        from_sample.append(live_version(codebook_of(project)).scores[0]["from_sample"])
        load(project, plain_units(100))
    assert from_sample == [True, False]
    assert sample.uncovered(codebook_of(project)) == 100


def test_the_command_takes_the_place_of_a_waiting_run(project, corpus):
    request_training(corpus)
    train(project, seed=7)
    run_waiting_jobs()
    assert live_version(corpus).seed == 7


def test_the_export_adds_the_main_label_and_every_probability(project, corpus):
    train(project)
    for row in exported(project, main_label=True, probabilities=True):
        probabilities = {name: float(row[f"probability:{name}"]) for name in CLEAR}
        assert sum(probabilities.values()) == pytest.approx(1, abs=1e-3)
        assert row["main_label"] == row["predicted"]
        assert probabilities[row["predicted"]] == max(probabilities.values())


def test_each_dimension_is_predicted_from_the_units_that_answer_it(project):
    rows = [
        [f"{text} {n}", name, f"by {name}" * (n < 4), ""] for name, text in CLEAR.items() for n in range(8)
    ]
    load(project, table([["text", "labels", "labels:actor", "labels:goal"], *rows]))
    train(project)
    assert exported(project, "predicted:actor") == ["by Funds"] * 8 + ["by Talent"] * 8


@pytest.mark.parametrize("several", ["", "|X"])
@pytest.mark.parametrize("units_in_document", [1, 40])
def test_labels_that_the_text_cannot_tell_score_no_better_than_chance(project, units_in_document, several):
    """Not even where a held-out document's label is the one that has just become rarer."""
    chance, rows = random.Random(0), []
    for document in (row // units_in_document for row in range(960)):
        text = "".join(chr(0x4E00 + chance.randrange(3000)) for _ in range(20))
        rows.append([text, "ABCD"[document % 4] + several, document])
    load(project, table([["text", "labels", "document"], *rows]))
    train(project)
    assert np.mean([row["labels"] == row["predicted"] for row in exported(project)]) < 0.31
    [details] = live_version(codebook_of(project)).details.values()
    assert all((label["precision"] or [0])[0] < 0.4 for label in details["labels"][:4])


def test_a_failed_run_shows_its_reason_and_leaves_the_last_model_serving(
    client, project, corpus, cast, monkeypatch
):
    train(project)
    monkeypatch.setattr(ranking, "rank", lambda *arguments: 1 / 0)
    with pytest.raises(Refusal):
        train(project)
    assert live_version(corpus).number == 1
    assert take_next(corpus, cast.ann).reason == "ranking"
    client.force_login(cast.manager)
    page = client.get("/projects/health/jobs/").text
    assert "ZeroDivisionError" in page and "Try again" in page


def test_with_no_units_training_says_what_to_do(project, cast):
    write_codebook(project, cast.manager)
    with pytest.raises(Refusal, match="Import texts"):
        train(project)


def test_the_same_data_and_seed_give_the_same_model(project, corpus):
    exports = [train(project, seed=3) and exported(project, probabilities=True) for _ in range(2)]
    assert exports[0] == exports[1]
    assert len({version.data["fingerprint"] for version in corpus.versions.all()}) == 1


def test_a_passage_is_read_under_its_headings_and_a_whole_document_under_its_title(project):
    load(
        project,
        "关于健康的意见\n一、资金\n（一）设立专项资金，支持健康产业发展。\n二、人才\n培养专业人才，支持产业。",
        "a.txt",
    )
    load(project, table([["text", "title", "labels"], ["正文", "题目", "A"], ["题目和正文", "题目", "A"]]))
    units = Corpus(codebook_of(project))
    texts = units.texts(units.rows)
    assert texts[0].startswith("一、资金\n") and texts[-2:] == ["题目\n正文", "题目和正文"]


def test_predictions_are_read_alike_in_parts(project, corpus, monkeypatch):
    train(project)
    whole = exported(project, probabilities=True)
    monkeypatch.setattr(predictions, "BYTES_AT_ONCE", 100)
    assert exported(project, probabilities=True) == whole


def test_crossed_probabilities_have_not_learnt_from_a_units_document_or_its_copies(project):
    """Labels are random by document, so only a model that has seen the document can tell them."""
    chance, rows = random.Random(0), []
    for document in range(90):
        label, word = chance.choice("AB"), "".join(chance.choices("bcdfghjklmnp", k=9))
        for part in range(4):
            own = (
                [f"{word} {'wxyz'[part] * 2}", f"d{document}"]
                if document % 2
                else [word, f"d{document}-{part}"]
            )
            rows.append([*own, label * (part < 2), label])
    load(project, table([["text", "document", "labels", "truth"], *rows]))
    train(project)
    codebook = codebook_of(project)
    stored, truth = predictions.Predictions(live_version(codebook)), np.array([row[3] == "A" for row in rows])
    unit_ids, unlabelled = Corpus(codebook).unit_ids, np.array([not row[2] for row in rows])
    labelled = ~unlabelled
    for kind, least, most in ("probabilities", 0.95, 1), ("crossed", 0.3, 0.65):
        said = stored.values(scheme_of(codebook).main, unit_ids, kind)[:, 0]
        assert least <= roc_auc_score(truth[unlabelled], said[unlabelled]) <= most
        assert roc_auc_score(truth[labelled], said[labelled]) <= 0.65
