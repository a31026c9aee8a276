"""Sentence embeddings, by a tiny encoder made here; and hubs, on loopback, that fail."""

import json
import os
import shutil
import socket

import numpy as np
import pytest

from annotation.codebooks import editing
from modeling import embedding
from modeling.learners.encoder import Encoder
from modeling.learners.errors import NotFetched
from modeling.models import Loop, live_version
from modeling.triggers import request_embedding, request_refresh, request_training
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import run_here
from policyhub.core.models import Job
from tests.modeling.made_up import WORDS, load_sentences
from tests.modeling.tiny import CHINESE, write_encoder
from tests.running import policyhub
from tests.steps import exported, load, run_waiting_jobs, table, train, write_codebook


@pytest.fixture
def encoder(tmp_path, settings):
    settings.ENCODER = write_encoder(tmp_path / "tiny", known=CHINESE)
    return settings.ENCODER


@pytest.fixture
def embedded(monkeypatch):
    texts, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, own: texts.extend(own) or embed(self, own))
    return texts


def settle():
    while Job.objects.filter(state="queued").exists():
        run_waiting_jobs()


def test_an_embedding_does_not_depend_on_its_batch_and_a_long_text_is_cut(encoder):
    texts, model = ["资金", "人才培养" * 500, "", "法规处罚监管"], Encoder(encoder)
    assert model.embed(texts) == pytest.approx(np.vstack([model.embed([text]) for text in texts]), abs=0.02)


def test_the_loop_starts_on_tf_idf_and_takes_up_the_embeddings_when_they_are_ready(
    project, encoder, embedded
):
    codebook = load_sentences(project, 30, 6)
    train(project)
    assert (live_version(codebook).encoder, embedded) == ("", [])
    assert Job.objects.get(state="queued").queue == "gpu"
    settle()
    assert live_version(codebook).encoder == encoder
    assert exported(project, "predicted")[30:] == [*WORDS] * 2


def test_each_text_is_embedded_once(project, encoder, embedded, cast):
    codebook = load_sentences(project, 30)
    train(project)
    settle()
    load(
        project, table([["id", "text"], ["copy", exported(project, "text")[0]], ["a", "资金"], ["b", "资金"]])
    )
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("需求",)])
    settle()
    train(project)
    assert live_version(codebook).encoder == encoder
    own = [text for text in embedded if text not in [*embedding.PROBE, "政策", "a policy"]]
    assert len(own) == len(set(own)) == 30 + 1 + 6


def test_many_new_units_are_embedded_in_the_background_and_predicted_without_a_retrain(
    project, encoder, monkeypatch, django_capture_on_commit_callbacks
):
    codebook = load_sentences(project, 30)
    train(project)
    settle()
    monkeypatch.setattr(embedding, "FEW", 2)
    with django_capture_on_commit_callbacks(execute=True):
        load_sentences(project, 0, 3, prefix="new")
    run_waiting_jobs()
    assert exported(project, "predicted")[30:] == [""] * 3
    settle()
    assert exported(project, "predicted")[30:] == [*WORDS]
    assert live_version(codebook).number == 2


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (shutil.rmtree, "has no folder"),
        (lambda folder: os.truncate(f"{folder}/model.safetensors", 100), "could not be read"),
        (lambda folder: os.unlink(f"{folder}/tokenizer.json"), "could not be read"),  # noqa: PTH108
        (lambda folder: write_encoder(folder, seed=1, known=CHINESE), "have changed"),
    ],
)
def test_an_encoder_that_breaks_leaves_the_loop_on_tf_idf_and_the_page_says_why(
    project, encoder, cast, client, spoil, words
):
    codebook = load_sentences(project, 30)
    run_here(request_embedding(codebook, encoder, send=False))
    spoil(encoder)
    load_sentences(project, 0, 3, prefix="new")
    train(project)
    assert live_version(codebook).encoder == "" and all(exported(project, "predicted"))
    client.force_login(cast.manager)
    assert words in client.get("/projects/health/model/").text

    write_encoder(encoder, known=CHINESE)
    client.post(f"/projects/health/codebooks/{codebook.pk}/train/")
    settle()
    assert (live_version(codebook).encoder, Loop.objects.get().failure) == (encoder, None)


def test_a_failed_fetch_is_not_tried_again_with_every_run(project, settings, monkeypatch, client, cast):
    def unreachable(name):
        raise NotFetched("ConnectTimeout")

    monkeypatch.setattr(embedding, "Encoder", unreachable)
    settings.ENCODER = "some/encoder"
    load_sentences(project, 30)
    train(project)
    with pytest.raises(Refusal):
        run_waiting_jobs()
    train(project)
    assert not Job.objects.filter(state="queued").exists()
    client.force_login(cast.manager)
    assert "HF_ENDPOINT" in client.get("/projects/health/model/").text


@pytest.mark.parametrize("listens", [False, True], ids=["refused", "silent"])
def test_with_no_hub_the_command_trains_on_tf_idf_and_takes_a_folder(tmp_path, listens):
    home = tmp_path / "home"
    (tmp_path / "t.csv").write_text("text,labels\n资金补贴,A\n人才培养,B\n资金,", encoding="utf-8")
    policyhub(home, "import", "p", "t.csv")
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        if listens:
            hub.listen()
        offline = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
            "HF_HOME": str(tmp_path / "hub"),
            "POLICYHUB_ENCODER": "",
            "NO_PROXY": "127.0.0.1",
        }
        done = policyhub(home, "train", "p", "--json", **offline)
        assert json.loads(done.stdout)["encoder"] is None and "HF_ENDPOINT" in done.stderr
        if not listens:
            refused = policyhub(home, "train", "p", "--encoder", "some/name", check=False, **offline)
            assert (
                refused.returncode and "HF_ENDPOINT" in refused.stderr and "Traceback" not in refused.stderr
            )
            folder = write_encoder(tmp_path / "tiny", known=CHINESE)
            for arguments in ["--encoder", "tiny"], []:
                done = policyhub(home, "train", "p", "--json", *arguments, **offline)
                assert json.loads(done.stdout)["encoder"] == folder


def test_a_real_encoder_suggests_by_meaning_before_any_answer(project, cast, settings):
    settings.ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
    texts = ["Nurses and doctors get more wards.", "Pupils get new teachers.", "The army buys tanks."]
    load(project, table([["text"], *([text] for text in texts)]))
    codebook = write_codebook(project, cast.manager, "Health\nEducation\nDefence")
    try:
        run_here(request_embedding(codebook, settings.ENCODER, send=False))
    except Refusal:
        if "CI" in os.environ:
            raise
        pytest.skip("the hub cannot be reached")
    train(project)
    assert exported(project, "predicted") == ["Health", "Education", "Defence"]


@pytest.mark.parametrize("pinned", [False, True])
def test_new_units_under_a_broken_encoder_bring_its_reason_and_unless_pinned_a_new_model(
    project, encoder, pinned
):
    codebook = load_sentences(project, 30)
    train(project)
    settle()
    Loop.objects.update(is_pinned=pinned)
    shutil.rmtree(encoder)
    load_sentences(project, 0, 3, prefix="new")
    with pytest.raises(Refusal, match="has no folder"):
        run_here(request_refresh(codebook))
    settle()
    assert all(exported(project, "predicted")) != pinned


def test_embeddings_that_arrive_during_a_run_without_them_bring_another(project, encoder):
    codebook = load_sentences(project, 30)
    train(project)
    settle()
    lifecycle.claim(request_training(codebook).pk)
    run_here(request_embedding(codebook, encoder))
    assert Job.objects.get(state="queued").task.endswith(".train")
