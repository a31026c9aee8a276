"""Triggers, and which version is live."""

from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from annotation.codebooks import editing, reshaping
from annotation.codebooks.models import Label
from annotation.coding.models import Rank
from modeling import ranking, triggers, versions
from modeling.models import Loop, live_version
from modeling.weights import load_weights
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.models import Job
from tests.modeling.made_up import WORDS, load_sentences
from tests.steps import (
    answer_next,
    exported,
    load,
    plain_units,
    run_waiting_jobs,
    take_next,
    train,
    write_codebook,
)


@pytest.fixture
def codebook(project):
    codebook = load_sentences(project, 30, 12)
    train(project)
    return codebook


@pytest.fixture
def committed(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


def waiting():
    return [
        task.rpartition(".")[2] for task in Job.objects.filter(state="queued").values_list("task", flat=True)
    ]


def test_so_many_new_final_answers_set_off_one_run(project, cast, committed):
    load(project, plain_units(10))
    codebook = write_codebook(project, cast.manager)
    Loop.objects.create(codebook=codebook, retrain_every=3)
    counts = []
    for _ in range(7):
        with committed():
            answer_next(codebook, cast.ann, "A")
        counts.append(len(waiting()))
    assert counts == [0, 0, 1, 1, 1, 1, 1]


def test_triggers_that_arrive_during_a_run_fold_into_one_that_waits_for_it(codebook):
    assert lifecycle.claim(triggers.request_training(codebook).pk)
    for request in (
        triggers.request_refresh,
        triggers.request_training,
        triggers.request_training,
        triggers.request_refresh,
    ):
        last = request(codebook)
    assert sorted(waiting()) == ["refresh", "train"]
    assert lifecycle.claim(last.pk) is None


@pytest.mark.parametrize(("hours_ago", "answers", "runs"), [(25, 1, ["train"]), (23, 1, []), (25, 0, [])])
def test_the_schedule_trains_when_it_is_due_and_there_is_news(codebook, cast, hours_ago, answers, runs):
    Loop.objects.update(
        retrain_every=0, retrain_hours=24, asked_at=timezone.now() - timedelta(hours=hours_ago)
    )
    for _ in range(answers):
        answer_next(codebook, cast.ann, "环境 > 法规")
    triggers.retrain_on_schedule()
    assert waiting() == runs
    run_waiting_jobs()
    triggers.retrain_on_schedule()
    assert not waiting()


def test_a_new_codebook_gets_a_first_batch_with_suggestions_but_no_shares(project, cast, committed, client):
    load(project, "text\n加大资金支持\n培养更多人才\nqqq")
    with committed():
        codebook = write_codebook(project, cast.manager, "资金\n人才")
    run_waiting_jobs()
    tree_labels = dict(codebook.dimensions.get().labels.values_list("pk", "name"))
    suggested = {
        r.item.unit.text: [tree_labels[pk] for ids in r.suggested.values() for pk in ids]
        for r in Rank.objects.all()
    }
    assert suggested == {"加大资金支持": ["资金"], "培养更多人才": ["人才"], "qqq": []}
    assert take_next(codebook, cast.ann).why == {"kind": "first"}
    client.force_login(cast.manager)
    assert "≈" not in client.get("/projects/health/report/").text


@pytest.mark.parametrize("every", [20, 0])
def test_new_documents_are_predicted_and_ranked_without_a_retrain(project, codebook, committed, every):
    Loop.objects.update(retrain_every=every)
    before = exported(project, probabilities=True)
    with committed():
        load_sentences(project, 0, 3, prefix="new")
    assert waiting() == ["refresh"]
    run_waiting_jobs()
    after = exported(project, probabilities=True)
    assert after[:-3] == before
    assert [row["predicted"] for row in after[-3:]] == list(WORDS)
    assert Rank.objects.filter(item__unit__key__startswith="new").count() == 3
    assert codebook.versions.count() == 1


def test_a_stored_model_predicts_a_later_text_as_it_did_an_earlier_one(project, codebook, committed):
    earlier = exported(project, probabilities=True)[-1]
    with committed():
        load(project, f"id\ttext\nagain\t{earlier['text']}")
    run_waiting_jobs()
    later = exported(project, probabilities=True)[-1]
    assert all(later[name] == value for name, value in earlier.items() if name.startswith("probability"))
    with np.load(live_version(codebook).weights_path, allow_pickle=False) as arrays:
        assert all(each.dtype != object for each in arrays.values())


def test_a_change_of_the_codebook_trains_again(codebook, cast, committed):
    with committed():
        editing.add_labels(codebook.dimensions.get(), cast.manager, [("需求",)])
        run_waiting_jobs()
    assert "train" in waiting()


def test_a_pinned_version_stays_live_keeps_its_files_and_goes_on_ranking(project, codebook):
    before = exported(project, probabilities=True)
    versions.pin(live_version(codebook))
    load_sentences(project, 30, 3, prefix="new")
    for _ in range(versions.KEPT + 1):
        assert "stays live" in train(project)
    assert exported(project, probabilities=True)[: len(before)] == before
    assert Rank.objects.filter(item__unit__key__startswith="new").count() == 3
    versions.unpin(codebook)
    assert live_version(codebook).number == versions.KEPT + 2


def test_rolling_back_brings_back_the_older_predictions_and_extends_them(project, codebook):
    before = exported(project, probabilities=True)
    load_sentences(project, 30, prefix="new")
    train(project)
    assert exported(project, probabilities=True)[: len(before)] != before
    versions.pin(codebook.versions.get(number=1))
    run_waiting_jobs()
    after = exported(project, probabilities=True)
    assert after[: len(before)] == before and all(row["predicted"] for row in after)


def test_old_files_are_pruned_and_damaged_ones_are_named(project, codebook):
    for _ in range(versions.KEPT):
        train(project)
    live = live_version(codebook)
    assert {each.stem for each in live.folder.iterdir()} == set("23456")
    with pytest.raises(Refusal, match="no longer kept"):
        versions.pin(codebook.versions.get(number=1))
    for path, read in (
        (live.predictions_path, lambda: exported(project)),
        (live.weights_path, lambda: load_weights(live)),
    ):
        for damaged in path.read_bytes()[:200], b"rubbish":
            path.write_bytes(damaged)
            with pytest.raises(Refusal, match="Train the model again"):
                read()


def test_a_version_stored_without_weights_still_exports_and_new_units_bring_a_new_one(
    project, codebook, committed
):
    codebook.versions.update(is_restorable=False, data={}, details={})
    live_version(codebook).weights_path.unlink()
    assert all(exported(project, "predicted"))
    with committed():
        load_sentences(project, 0, 1, prefix="new")
    assert waiting() == ["train"]


def test_units_imported_during_the_first_run_are_predicted_after_it(project, committed):
    codebook = load_sentences(project, 30)
    lifecycle.claim(triggers.request_training(codebook).pk)
    Loop.objects.update(retrain_every=0)
    with committed():
        load_sentences(project, 0, 1, prefix="new")
    assert waiting() == ["refresh"]


def test_a_run_that_is_cancelled_while_it_ranks_leaves_no_version(project, codebook, monkeypatch):
    rank_queue = ranking.rank_queue
    monkeypatch.setattr(
        ranking, "rank_queue", lambda *given: Job.objects.update(cancel_requested=True) and rank_queue(*given)
    )
    with pytest.raises(Refusal, match="cancelled"):
        train(project)
    assert codebook.versions.count() == 1


def test_a_pinned_versions_prediction_of_a_retired_label_is_no_prediction(project, codebook, cast, client):
    versions.pin(live_version(codebook))
    reshaping.retire(Label.objects.get(name="人才"), cast.manager)
    run_waiting_jobs()
    triggers.request_refresh(codebook)
    run_waiting_jobs()
    assert exported(project, "predicted")[30:33] == ["供给 > 资金", "", "环境 > 法规"]
    assert Rank.objects.get(item__unit__key="s31").suggested == {}
    client.force_login(cast.manager)
    assert "The codebook has changed since" in client.get("/projects/health/model/").text
