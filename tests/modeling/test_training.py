import random

import numpy as np
import pytest

from annotation.codebooks import editing
from annotation.coding import sample
from annotation.coding.models import Rank
from modeling import training
from modeling.models import Loop, live_version
from modeling.triggers import request_training
from policyhub.core.errors import Refusal
from policyhub.core.models import Job
from tests.steps import (
    answer_next,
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

CLEAR = {"Funds": "设立专项资金补贴", "Talent": "培养引进专业人才"}


@pytest.fixture
def corpus(project):
    labelled = [[f"l{name}{n}", f"{text} {n}", name] for name, text in CLEAR.items() for n in range(10)]
    clear = [[f"{name}{n}", f"{text} 第{n}", ""] for name, text in CLEAR.items() for n in range(3)]
    load(project, table([["id", "text", "labels"], *labelled, *clear, ["mixed", "专项资金 专业人才", ""]]))
    return codebook_of(project)


def training_jobs():
    return Job.objects.filter(lock__startswith="train")


def test_every_unit_is_predicted_and_the_least_clear_is_served_first_with_a_suggestion(project, corpus, cast):
    train(project)
    predicted = {row["id"]: row["predicted"] for row in exported(project)}
    assert all(predicted.values())
    assert (predicted["Funds0"], predicted["Talent0"]) == ("Funds", "Talent")
    lease = take_next(corpus, cast.ann)
    assert (lease.item.unit.key, lease.reason) == ("mixed", "ranking")
    assert lease.suggested
    assert Rank.objects.count() == 7


def test_a_label_that_gets_children_is_still_predicted_but_no_longer_suggested(project, corpus, cast):
    editing.add_labels(corpus.dimensions.get(), cast.manager, [("Funds", "Grants")])
    run_waiting_jobs()
    train(project)
    assert next(row["predicted"] for row in exported(project) if row["id"] == "Funds0") == "Funds"
    assert Rank.objects.get(item__unit__key="Funds0").suggested == {}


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
    assert sample.summarise(codebook_of(project)).uncovered == 100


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
        assert row["main_label"] == row["predicted"] == max(probabilities, key=probabilities.get)


def test_each_dimension_is_predicted_from_the_units_that_answer_it(project):
    rows = [
        [f"{text} {n}", name, f"by {name}" * (n < 4), ""] for name, text in CLEAR.items() for n in range(8)
    ]
    load(project, table([["text", "labels", "labels:actor", "labels:goal"], *rows]))
    train(project)
    assert exported(project, "predicted:actor") == ["by Funds"] * 8 + ["by Talent"] * 8


def test_labels_that_the_text_cannot_tell_score_no_better_than_chance(project):
    chance = random.Random(0)
    rows = [
        ["".join(chr(0x4E00 + chance.randrange(3000)) for _ in range(20)), "AB"[n % 2]] for n in range(200)
    ]
    load(project, table([["text", "labels"], *rows]))
    train(project)
    assert np.mean([row["labels"] == row["predicted"] for row in exported(project)]) < 0.62
    assert live_version(codebook_of(project)).scores[0]["micro_f1"] < 0.62


def test_so_many_new_final_answers_set_off_one_run(project, cast, django_capture_on_commit_callbacks):
    load(project, plain_units(10))
    codebook = write_codebook(project, cast.manager)
    Loop.objects.create(codebook=codebook, retrain_every=3)
    counts = []
    for _ in range(7):
        with django_capture_on_commit_callbacks(execute=True):
            answer_next(codebook, cast.ann, "A")
        counts.append(training_jobs().count())
    assert counts == [0, 0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(("every", "runs"), [(20, 2), (0, 1)])
def test_new_units_get_predictions_unless_retraining_is_off(
    project, corpus, django_capture_on_commit_callbacks, every, runs
):
    train(project)
    Loop.objects.update(retrain_every=every)
    with django_capture_on_commit_callbacks(execute=True):
        load(project, plain_units(1))
    assert training_jobs().count() == runs
    assert exported(project, "predicted")[-1] == ""


def test_a_failed_run_shows_its_reason_and_leaves_the_last_model_serving(
    client, project, corpus, cast, monkeypatch
):
    train(project)
    monkeypatch.setattr(training, "most_uncertain", lambda *arguments: 1 / 0)
    with pytest.raises(Refusal):
        train(project)
    assert live_version(corpus).number == 1
    assert take_next(corpus, cast.ann).reason == "ranking"
    client.force_login(cast.manager)
    page = client.get("/projects/health/jobs/").text
    assert "ZeroDivisionError" in page and "Try again" in page


def test_with_no_answers_training_says_what_to_do(project, cast):
    load(project, plain_units(2))
    write_codebook(project, cast.manager)
    with pytest.raises(Refusal, match="Label some units"):
        train(project)


def test_old_prediction_files_are_pruned_and_a_damaged_one_is_named(project, corpus):
    for _ in range(5):
        train(project)
    path = live_version(corpus).predictions_path
    assert sorted(each.name for each in path.parent.iterdir()) == ["3.npy", "4.npy", "5.npy"]
    path.write_bytes(b"rubbish")
    with pytest.raises(Refusal, match="Train the model again"):
        exported(project)
