"""The training loop, on a tiny encoder."""

import json
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from modeling.learners import errors
from modeling.learners.examples import Text
from modeling.learners.material import Workshop, load_classifier
from modeling.learners.recipes import FINE_TUNED, RECIPES
from modeling.learners.scoring import f1_scores
from tests.modeling.recipes.lessons import brisk, examples
from tests.modeling.tiny import KNOWN, torch, transformers, write_encoder
from tests.running import ROOT

from modeling.learners.finetuning.loop import Trainer  # isort: skip
from modeling.learners.finetuning.network import Network  # isort: skip
from modeling.learners.finetuning.windows import Windows  # isort: skip

CASES = [
    (name, several)
    for name in [*FINE_TUNED, "svm"]
    for several in (False, True)
    if not (several and RECIPES[name].needs_one_label)
]


def clueless(count):
    """A quick model that knows nothing, so that `deep` must learn by itself."""
    return np.tile(np.float32([2, 1, 1, 1, 1]) / 3, (count, 1))


def fit(recipe, given, folder, seed=0, **watchers):
    return Workshop().fit(recipe, replace(given, quick=clueless(len(given.texts))), seed, folder, **watchers)


@pytest.mark.parametrize(("name", "multi_label"), CASES)
def test_every_recipe_learns_and_predicts_the_same_from_its_files(tiny, tmp_path, name, multi_label):
    recipe, tested, reports = brisk(name, tiny), examples(60, multi_label, seed=1), []
    model = fit(recipe, examples(150, multi_label), tmp_path, report=reports.append)
    found = model.predict(tested.texts, clueless(60))
    assert f1_scores(found.chosen, tested.task).macro > 0.85  # chance is 0.33 to 0.6
    assert (found.probabilities[:, 0] >= found.probabilities[:, 1:3].max(axis=1) - 1e-6).all()
    again = load_classifier(recipe, tmp_path).predict(tested.texts, clueless(60))
    assert (again.probabilities == found.probabilities).all() and (again.chosen == found.chosen).all()
    assert {path.suffix for path in tmp_path.rglob("*.*")} <= {".json", ".safetensors", ".npz"}
    if recipe.is_fine_tuned:
        top = [each for each in reports[-1] if each["parent"] == -1]
        assert len(top) == 8 and top[-1]["loss"] < top[0]["loss"] / 2 and top[-1]["macro_f1"] > 0.7


def test_a_cascade_has_a_model_for_each_parent_with_a_choice_and_follows_the_likeliest(tiny, tmp_path):
    model = fit(brisk("cascade", tiny, epochs=1), examples(90), tmp_path)
    assert {path.parent.name for path in tmp_path.glob("*/model.safetensors")} == {"top", "under-0"}
    probabilities, chosen = model.predict(examples(40, seed=1).texts)
    assert probabilities[:, [0, 3]].sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (chosen[:, 4] == (probabilities[:, 3] > 0.5)).all() and (chosen.sum(axis=1) == 1).all()
    assert transformers.AutoModel.from_pretrained(tmp_path / "top").config.hidden_size == 32


def test_a_label_with_too_few_examples_is_left_out(tiny, tmp_path):
    given = examples(90)
    rare = given.task.chosen[:, 2]
    given = given.rows(np.flatnonzero(~rare | (rare.cumsum() < 8)))
    found = fit(brisk("flat", tiny, epochs=1), given, tmp_path / "a").predict(given.texts)
    assert not found.probabilities[:, 2].any()
    with pytest.raises(errors.TooFewExamples):
        fit(brisk("flat", tiny, min_examples=80), given, tmp_path / "b")


def test_units_that_were_not_judged_for_a_label_do_not_teach_against_it(tiny, tmp_path):
    given, tested = examples(240, True), examples(60, True, seed=1)
    given.task.chosen[60:, 2] = given.task.judged[60:, 2] = False
    found = fit(brisk("bce", tiny, thresholds="fixed"), given, tmp_path).predict(tested.texts)
    assert found.chosen[tested.task.chosen[:, 2], 2].mean() > 0.8


class Died(Exception):
    pass


@pytest.mark.parametrize(("name", "epochs_done"), [("label-attention", 2), ("cascade", 4), ("bce", 1)])
def test_a_run_resumes_from_its_last_epoch_to_the_very_same_model(
    tiny, tmp_path, monkeypatch, name, epochs_done
):
    recipe = brisk(name, tiny, epochs=3, patience=3 * (name == "bce"))
    given = replace(examples(60), terms=["资金"])
    whole = fit(recipe, given, tmp_path / "whole").predict(given.texts)

    def die(epochs):
        if len(epochs) == epochs_done:
            raise Died

    with pytest.raises(Died):
        fit(recipe, given, tmp_path / "cut", report=die)
    run, one_epoch = [], Trainer._epoch
    monkeypatch.setattr(Trainer, "_epoch", lambda *given: run.append(given[1]) or one_epoch(*given))
    resumed = fit(recipe, given, tmp_path / "cut").predict(given.texts)
    assert run == list(range(epochs_done % 3, 3))
    assert (resumed.probabilities == whole.probabilities).all()
    assert (
        fit(recipe, given, tmp_path / "other", 1).predict(given.texts).probabilities != whole.probabilities
    ).any()


def test_half_precision_with_scaled_gradients_learns_as_on_an_older_gpu(tiny, tmp_path):
    given = examples(150)
    tuning = Workshop().fine_tuning(brisk("flat", tiny), given, 0)
    tuning.machine.precision = torch.float16
    assert f1_scores(tuning.run(tmp_path).predict(given.texts).chosen, given.task).macro > 0.85


def test_early_stopping_keeps_the_best_epoch(tiny, tmp_path, monkeypatch):
    scores, reports, weights = iter([0.5, 0.9, 0.8, 0.7, 1.0]), [], []
    monkeypatch.setattr("modeling.learners.finetuning.fitting.f1_scores", lambda *given: (0, next(scores)))
    save = Trainer._save
    monkeypatch.setattr(
        Trainer,
        "_save",
        lambda loop, path: weights.append(loop.network.head.bias.detach().clone()) or save(loop, path),
    )
    model = fit(brisk("bce", tiny, patience=2), examples(60), tmp_path, report=reports.append)
    assert [each.get("is_kept", False) for each in reports[-1]] == [False, True, False, False]
    assert torch.equal(model._first.head.bias, weights[1])


def test_out_of_memory_lowers_the_batch_and_learns_the_same(tmp_path, monkeypatch):
    encoder = write_encoder(tmp_path / "tiny")
    config = json.loads((path := tmp_path / "tiny/config.json").read_text())
    path.write_text(json.dumps(config | {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}))
    monkeypatch.setattr("modeling.learners.finetuning.network.DROPOUT", 0)
    monkeypatch.setattr("modeling.learners.finetuning.machine.cpu_has_bfloat", lambda: False)
    recipe, given = brisk("focal", encoder, epochs=1, batch_size=16), examples(60, True)
    whole = fit(recipe, given, tmp_path / "whole").predict(given.texts)
    states, room = Network.states, 3

    def cramped(network, tokens, mask):
        if len(tokens) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return states(network, tokens, mask)

    monkeypatch.setattr(Network, "states", cramped)
    found = fit(recipe, given, tmp_path / "cramped").predict(given.texts)
    assert found.probabilities == pytest.approx(whole.probabilities, abs=0.003)
    room = 0
    with pytest.raises(errors.OutOfMemory):
        fit(recipe, given, tmp_path / "none")


def test_windows_keep_the_headings_and_miss_no_token(tiny):
    tokenizer, chance = transformers.AutoTokenizer.from_pretrained(tiny), random.Random(0)
    for _case in range(200):
        headings, body = (
            "".join(chance.choices(KNOWN[5:60], k=chance.randrange(most))) for most in (30, 150)
        )
        size = chance.randrange(8, 50)
        [windows] = Windows.of([Text(headings, body)], tokenizer, size, 200).units
        read = ["".join(KNOWN[token] for token in each[1:-1]) for each in windows]
        kept = headings[-max((size - 2) // 2, size - 2 - len(body)) :]
        assert all(len(each) <= size and (each[0], each[-1]) == (2, 3) for each in windows)
        assert all(each.startswith(kept) for each in read)
        overlap = int(0.15 * (size - 2 - len(kept)))
        assert read[0][len(kept) :] + "".join(each[len(kept) + overlap :] for each in read[1:]) == body
        assert Windows.of([Text(headings, body)], tokenizer, size, 1).is_cut[0] == (len(windows) > 1)


def test_what_lies_past_the_cut_is_read_only_in_windows(tiny, tmp_path):
    def padded(given):
        return replace(given, texts=[Text("", "推进加强完善落实" * 8 + text.body) for text in given.texts])

    given, tested, scores = padded(examples(150, True)), padded(examples(60, True, seed=1)), {}
    for most in 1, 4:
        model = fit(brisk("bce", tiny, max_windows=most, head="mean"), given, tmp_path / str(most))
        assert (model.cut_off, model.windowed) == ((150, 0) if most == 1 else (0, 150))
        scores[most] = f1_scores(model.predict(tested.texts).chosen, tested.task).macro
    assert scores[1] < 0.7 < 0.85 < scores[4]


def test_batches_are_of_like_length_and_hold_each_unit_once():
    lengths = np.random.default_rng(0).integers(5, 500, 1000)
    windows = Windows([[np.zeros(each, np.int32)] for each in lengths], lengths < 0, 0)
    batches = windows.batches(16, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(1000))
    assert sum(len(rows) * lengths[rows].max() for rows in batches) < 1.1 * lengths.sum()


def test_a_term_is_one_token_that_starts_as_the_mean_of_its_pieces(tiny, tmp_path):
    network = Network(tiny, RECIPES["bce"], 2, True)
    before = network.encoder.get_input_embeddings().weight.detach().clone()
    network.add_terms(["财政补贴", "Feed In", "资", "财政补贴"])
    tokenizer, table = network.tokenizer, network.encoder.get_input_embeddings().weight
    [_opening, _before, term, _after, _closing] = tokenizer("加财政补贴的")["input_ids"]
    assert torch.allclose(table[term], before[[KNOWN.index(each) for each in "财政补贴"]].mean(dim=0))
    assert len(table) == len(before) + 2 and torch.equal(table[: len(before)], before)
    assert len(tokenizer.tokenize("a feed in b")) == 3 and len(tokenizer.tokenize("feed into")) == 8
    network.save(tmp_path)
    assert term in Network.load(tmp_path, RECIPES["bce"], 2, True).tokenizer("加财政补贴的")["input_ids"]


def test_frozen_layers_stay_as_they_were(tmp_path):
    encoder = write_encoder(tmp_path / "two", layers=2)
    fit(brisk("bce", encoder, frozen=0.5, epochs=1), examples(40), tmp_path / "model")
    before, after = (
        transformers.AutoModel.from_pretrained(each, dtype=torch.float16).state_dict()
        for each in (encoder, tmp_path / "model/top")
    )
    changed = {".".join(name.split(".")[:3]) for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"encoder.layer.1"}


def test_no_code_of_an_encoder_is_run(tmp_path):
    encoder = write_encoder(folder := tmp_path / "own")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(errors.NotLoaded):
        fit(brisk("bce", encoder), examples(30), tmp_path / "model")
    assert not (tmp_path / "ran").exists()


def test_the_benchmark_needs_no_django():
    code = "import sys; sys.modules['django'] = None; import benchmarks.recipes, modeling.learners.bundle"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0
