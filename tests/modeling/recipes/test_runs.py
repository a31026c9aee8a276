"""Recipes as jobs, and the versions that they make."""

import json
import random
import zipfile
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from django.urls import reverse

from analytics.data.study import Snapshot, Study
from analytics.handover.methods import methods
from annotation.codebooks.scheme import scheme_of
from modeling import triggers, versions
from modeling.download import archive_chunks
from modeling.learners.bundle import Bundle
from modeling.learners.material import Workshop
from modeling.learners.recipes import RECIPES
from modeling.models import Loop, live_version, loop_of
from modeling.predictions import Predictions
from modeling.recipes import jobs
from modeling.recipes.drafts import drafts_of
from modeling.recipes.form import RecipeForm, default_recipe
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import execute, run_here
from policyhub.core.models import Job
from tests.modeling.made_up import WORDS, load_sentences, sentence
from tests.modeling.recipes.lessons import brisk, trained
from tests.modeling.recipes.test_imported import imported
from tests.steps import codebook_of, exported, load, run_waiting_jobs, table, take_next, train

SVM = RECIPES["svm"]


def settle():
    while Job.objects.filter(state="queued").exists():
        run_waiting_jobs()


def accuracy(project, start=0):
    return np.mean(
        [label == list(WORDS)[row % 3] for row, label in enumerate(exported(project, "predicted"))][start:]
    )


def page(name, project, *ids, **query):
    return reverse(name, args=[project.name, *ids], query=query)


@pytest.fixture
def quiet(project):
    """A codebook that trains only when it is asked to."""
    codebook = load_sentences(project, 120, 30)
    Loop.objects.update_or_create(codebook=codebook, defaults={"retrain_every": 0})
    Job.objects.filter(state="queued").delete()
    return codebook


@pytest.mark.parametrize("name", ["deep", "cascade", "flat", "focal", "label-attention", "bce", "svm"])
def test_a_recipes_version_predicts_ranks_reports_and_downloads(
    client, cast, project, quiet, tiny, tmp_path, name
):
    version = trained(quiet, brisk(name, tiny) if name != "svm" else SVM)
    [score] = version.scores
    assert (version.recipe, version.trained_on + score["units"]) == (name, 120)
    assert score["held_out"] and score["macro_f1"] > 0.7 and accuracy(project, 120) > 0.8
    assert Job.objects.latest("pk").queue == "gpu" and not list(drafts_of(quiet).iterdir())
    assert any(take_next(quiet, each).suggested for each in (cast.ann, cast.reviewer, cast.manager))

    client.force_login(cast.manager)
    for each in "model", "model-versions", "train-recipe":
        assert name in client.get(page(each, project)).text
    assert ("Validation loss" in client.get(page("model", project)).text) == (name != "svm")
    assert client.get(page("report", project)).status_code == 200
    client.post(page("try-model", project), {"text": "培训教师，引进专家，推进建设"})
    settle()
    assert (
        quiet.project.jobs.latest("pk").state == "done"
        and "Predicted" in client.get(page("try-model", project)).text
    )

    zipfile.ZipFile(BytesIO(client.get(page("download-model", project, version.pk)).getvalue())).extractall(
        tmp_path
    )
    rows = exported(project)[120:]
    found = Bundle(tmp_path).predict([row["text"] for row in rows])
    assert [each["labels"]["labels"] for each in found] == [[row["predicted"]] for row in rows]
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert f"Macro F1 is {score['macro_f1']:.3f}" in card and "| 供给 > 人才 |" in card


def test_shares_are_corrected_by_the_quick_model_and_no_prediction_echoes_an_answer(project, quiet):
    train(project)
    first = Predictions(live_version(quiet))
    quick = first.records(first.unit_ids)
    version = trained(quiet, SVM)
    own = Predictions(version).records(first.unit_ids)
    assert (own["crossed"] == quick["crossed"]).all()
    assert (own["probabilities"] == quick["probabilities"]).all(axis=1).sum() == version.trained_on


def test_the_test_part_is_of_the_random_sample_and_no_fitting_sees_it_or_its_documents(project, monkeypatch):
    chance, labels = random.Random(0), list(WORDS)
    rows = [
        [n, f"{sentence(labels[n % 3], chance)} d{n // 3}", labels[n % 3] * (n < 330), n // 3]
        for n in range(400)
    ]
    load(project, table([["id", "text", "labels", "document"], *rows]), random_sample=True)
    seen, fit = [], Workshop.fit
    monkeypatch.setattr(Workshop, "fit", lambda *given: seen.extend(given[2].texts) or fit(*given))
    [score] = trained(codebook_of(project), SVM).scores
    assert (score["from_sample"], score["units"], len(seen)) == (True, 66, 264)
    assert len({text.body.split()[-1] for text in seen}) == 88


@pytest.mark.django_db(transaction=True)
def test_new_units_are_predicted_on_the_gpu_queue(project, quiet, tiny):
    trained(quiet, brisk("bce", tiny))
    load_sentences(project, 0, 30, prefix="later")
    run_waiting_jobs()
    assert exported(project, "predicted")[-1] == ""
    assert Job.objects.get(state="queued").queue == "gpu"
    settle()
    assert accuracy(project, 150) > 0.8 and live_version(quiet).recipe == "bce"


class Killed(BaseException):
    pass


@pytest.mark.parametrize("how", ["killed", "cancelled", "command"])
def test_a_run_goes_on_from_its_last_epoch(project, quiet, tiny, monkeypatch, how):
    from modeling.learners.finetuning.loop import Trainer as Epochs

    recipe, done, epoch = brisk("focal", tiny, epochs=4), [], Epochs._epoch
    job = jobs.request_run(quiet, recipe)

    def watched(loop, number, *more):
        done.append(number)
        if len(done) == 3:
            assert [each["epoch"] for each in next(iter(job.recipe_run.epochs.values()))] == [1, 2]
            assert job.recipe_run.plan["seconds"] > 0
            if how == "killed":
                raise Killed
            lifecycle.cancel(job)
            monkeypatch.setattr("policyhub.core.jobs.run.PROGRESS_SECONDS", 0)
        return epoch(loop, number, *more)

    monkeypatch.setattr(Epochs, "_epoch", watched)
    claimed = lifecycle.claim(job.pk)
    if how == "killed":
        with pytest.raises(Killed):
            execute(claimed)
        lifecycle.interrupted(claimed)
        load_sentences(project, 30, prefix="meanwhile")
    else:
        execute(claimed)
        assert (Job.objects.get(pk=job.pk).state, live_version(quiet)) == ("cancelled", None)
        lifecycle.retry(job) if how == "cancelled" else jobs.request_run(quiet, recipe)
    settle()
    assert done == [0, 1, 2, 2, 3] and live_version(quiet).trained_on == 108
    assert all(exported(project, "predicted")) and not list(drafts_of(quiet).iterdir())


def test_the_quick_loop_goes_on_meanwhile_and_prunes_no_recipes_version(project, quiet, monkeypatch):
    fit = Workshop.fit
    monkeypatch.setattr(Workshop, "fit", lambda *given: train(project) and fit(*given))
    version = trained(quiet, SVM)
    assert (version.number, version.recipe) == (2, "svm")
    for _run in range(versions.KEPT + 1):
        train(project)
        imported(quiet, "id,predicted\ns0,资金")
    versions.pin(version)
    settle()
    assert (
        live_version(quiet) == version and accuracy(project, 120) > 0.8 and version.classifiers_path.is_dir()
    )


def test_a_run_does_not_displace_a_model_of_a_later_codebook(project, quiet, monkeypatch):
    def meanwhile(*given, fit=Workshop.fit):
        load(project, table([["text", "labels"], ["新的文本", "需求 > 采购"]]), "new.csv")
        train(project)
        return fit(*given)

    monkeypatch.setattr(Workshop, "fit", meanwhile)
    assert trained(quiet, SVM).recipe == "quick" and quiet.versions.latest("number").recipe == "svm"


def test_a_young_codebook_retrains_with_the_quick_recipe(project):
    codebook = load_sentences(project, 19)
    Loop.objects.update_or_create(codebook=codebook, defaults={"recipe": SVM.as_stored()})
    assert triggers.request_retraining(codebook).queue == "default"


def test_a_pinned_run_stays_live(project, quiet):
    version = trained(quiet, SVM, pin=True)
    train(project)
    assert live_version(quiet) == version


@pytest.mark.django_db(transaction=True)
def test_a_trigger_trains_the_recipe_that_the_settings_name(client, cast, project, quiet):
    trained(quiet, replace(SVM, max_features=77))
    client.force_login(cast.manager)
    asked = {"retrain_every": 20, "retrain_hours": 0, "strategy": "default", "recipe": "svm"}
    assert client.post(page("model-settings", project), asked).status_code == 302
    load_sentences(project, 21, prefix="more")
    settle()
    live = live_version(quiet)
    assert (live.number, live.recipe, live.full_recipe.max_features) == (2, "svm", 77)
    client.post(page("model-settings", project), asked | {"recipe": "quick"})
    assert triggers.request_retraining(quiet).queue == "default" and loop_of(quiet).recipe is None


def test_a_dimension_that_the_recipe_cannot_learn_is_left_to_the_quick_model(project, tiny):
    chance, labels = random.Random(0), list(WORDS)
    rows = [[sentence(labels[n % 3], chance), "a|b" if n % 3 else "c", labels[n % 3]] for n in range(90)]
    thin = [*"v" * 25, *"wxyz" * 3, *[""] * 53]
    load(
        project,
        table(
            [
                ["text", "labels", "labels:topic", "labels:thin"],
                *([*row, own] for row, own in zip(rows, thin, strict=True)),
            ]
        ),
    )
    version = trained(codebook_of(project), brisk("flat", tiny))
    assert (version.data["covered"], version.data["left"]) == ([1], ["labels", "thin"])
    assert [each.get("held_out") for each in version.scores] == [None, True, None]
    assert np.mean([row["predicted:topic"] == row["labels:topic"] for row in exported(project)]) > 0.8


def test_the_page_estimates_first_and_shows_how_many_units_are_cut_off(client, cast, project, quiet, tiny):
    client.force_login(cast.admin)
    address = page("train-recipe", project, recipe="bce")
    asked = RecipeForm.values_of(brisk("bce", tiny, max_tokens=8, epochs=1)) | {"seed": 3}
    client.post(address, asked | {"estimate": ""})
    settle()
    shown = client.get(address)
    assert "Expected time: under a minute, on " in shown.text and live_version(quiet) is None
    assert shown.context["plan"]["cut_off"] == 96 and shown.context["form"]["max_tokens"].value() == 8
    client.post(address, asked)
    settle()
    assert live_version(quiet).seed == 3 and "were cut off: 150." in client.get(page("model", project)).text


def test_a_manager_names_no_folder_and_wrong_settings_are_refused(client, cast, project, quiet, tiny):
    client.force_login(cast.manager)
    usual = RecipeForm.values_of(default_recipe("focal", quiet)) | {"seed": 0}
    assert usual["encoder"] == "google-bert/bert-base-chinese"
    for wrong in (
        {"encoder": tiny},
        {"summary": tiny},
        {"epochs": 0},
        {"learning_rate": "nan"},
        {"thresholds": "none"},
    ):
        assert (
            client.post(page("train-recipe", project, recipe="focal"), usual | wrong).context["form"].errors
        )
    assert not jobs.asked_for(quiet).exists()


def test_failures_name_their_cause_and_leave_the_live_model(project, quiet, tiny, tmp_path):
    version = trained(quiet, brisk("bce", tiny, epochs=1))
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    for recipe, cause in [
        (brisk("bce", str(tmp_path)), "could not be read as an encoder"),
        (brisk("flat", tiny, min_examples=500), "lower min_examples"),
        (brisk("bce", tiny, learning_rate=1e30), "Lower learning_rate"),
        (RECIPES["llm"], "no text leaves this server"),
    ]:
        with pytest.raises(Refusal, match=cause):
            trained(quiet, recipe)
    assert live_version(quiet) == version
    (version.classifiers_path / "0/top/model.safetensors").write_bytes(b"damaged")
    load_sentences(project, 0, 3, prefix="later")
    with pytest.raises(Refusal, match="missing or damaged"):
        run_here(jobs.request_extension(quiet))


def test_an_estimate_names_what_is_cut_off_and_an_encoder_that_does_not_know_the_script(project, tiny):
    rows = ([f"Правительство утвердило план {'да ' * 70} {n}", "AB"[n % 2]] for n in range(40))
    load(project, table([["text", "labels"], *rows]))
    told = run_here(
        jobs.request_run(codebook_of(project), brisk("bce", tiny), only_estimate=True, send=False)
    )
    assert "cut off: 30." in told and "does not know 9" in told


def test_the_report_says_what_the_recipe_is_and_what_corrects_the_shares(project, tiny):
    codebook = load_sentences(project, 90, 200, random_sample=True)
    trained(codebook, brisk("bce", tiny, max_tokens=8, epochs=1))
    snapshot = Snapshot(project, codebook)
    written = " ".join(methods(Study(snapshot, np.arange(290)), codebook, []).notes)
    for fact in f"encoder {tiny}.", "cut off: 290.", "18 held-out units, too few", "not from that model":
        assert fact in written
    assert "gamma" not in written


def test_a_cancelled_job_leads_back_to_its_page_on_this_site_only(client, cast, project, quiet):
    client.force_login(cast.manager)
    cancel, own = page("cancel-job", project, jobs.request_run(quiet, SVM).pk), page("train-recipe", project)
    assert client.post(cancel, {"next": own}).url == own and "Try again" in client.get(own).text
    assert client.post(cancel, {"next": "//elsewhere.example/"}).url == page("jobs", project)


def test_too_few_answers_are_refused(project):
    with pytest.raises(Refusal, match="needs 20 different units"):
        trained(load_sentences(project, 19, 5), SVM)


def test_a_quick_version_downloads_too(project, quiet, tmp_path):
    train(project)
    zipfile.ZipFile(BytesIO(b"".join(archive_chunks(live_version(quiet))))).extractall(tmp_path)
    [found] = Bundle(tmp_path).predict(["处罚，执法，监管"])
    assert found[scheme_of(quiet).main.dimension.name]["labels"] == ["环境 > 法规"]


@pytest.mark.parametrize("unless_worse", [True, False])
def test_from_the_page_a_far_worse_model_goes_live_only_when_pinned(project, quiet, tiny, unless_worse):
    train(project)
    before, untaught = live_version(quiet), brisk("flat", tiny, epochs=1, learning_rate=1e-8)
    message = run_here(jobs.request_run(quiet, untaught, pin=True, unless_worse=unless_worse, send=False))
    assert "well below the quick model" in message and ("is not live" in message) == unless_worse
    assert (live_version(quiet) == before) == unless_worse
    versions.unpin(quiet)
    assert (live_version(quiet) == before) == unless_worse
    versions.pin(newest := quiet.versions.latest("number"))
    assert live_version(quiet) == newest != before
    assert trained(quiet, SVM, pin=True, unless_worse=True).recipe == "svm"
