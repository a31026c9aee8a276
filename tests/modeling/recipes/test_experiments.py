import json
import shutil
import statistics
from dataclasses import replace

import numpy as np
import pytest
from django.urls import reverse

from modeling.learners import comparing
from modeling.learners.features import Space, Texts
from modeling.learners.material import Material, Workshop
from modeling.learners.recipes import RECIPES
from modeling.learners.task import Task
from modeling.models import live_version
from policyhub.core.models import Job
from tests.modeling.made_up import load_sentences
from tests.modeling.recipes.lessons import NAMES, brisk, examples
from tests.running import policyhub
from tests.steps import records, run_waiting_jobs, table


def material_of(given):
    texts = list(map(str, given.texts))
    space = Space.of(Texts.alone(texts), NAMES)
    points = space.points(Texts.alone(texts))
    return Material(
        given, np.arange(len(texts)) % 5 == 0, points, space.points(Texts.alone(NAMES)), points[:0]
    )


@pytest.mark.parametrize("name", ["deep", "bce", "svm"])
def test_the_test_parts_answers_change_no_prediction(tiny, tmp_path, name):
    recipe, given, found = brisk(name, tiny, epochs=3, patience=1), examples(100, True), []
    spoiled = given.task.chosen.copy()
    spoiled[::5] = np.roll(spoiled[::5], 1, axis=0)
    for place, chosen in enumerate([given.task.chosen, spoiled]):
        material = material_of(replace(given, task=Task(given.task.question, chosen, given.task.judged)))
        model = Workshop().fit(recipe, material.to_learn(recipe), 0, tmp_path / str(place))
        found.append(np.vstack([*material.tested(recipe, model), *material.quick]))
    assert (found[0] == found[1]).all()


def test_runs_that_are_done_are_not_repeated_and_leave_no_weights(tiny, tmp_path, monkeypatch):
    material, recipes = material_of(examples(60, True)), [RECIPES["svm"], brisk("bce", tiny, epochs=1)]
    planned = comparing.entries(recipes, [0, 1])
    assert [(entry.place, entry.seed) for entry in planned] == [(0, 0), (1, 0), (1, 1)]
    first = list(comparing.compare(planned, lambda recipe: material, Workshop(), tmp_path))
    monkeypatch.setattr(Workshop, "fit", None)
    assert list(comparing.compare(planned, lambda recipe: material, Workshop(), tmp_path)) == first
    assert {path.suffix for path in tmp_path.iterdir()} == {".json"}


def test_the_page_compares_recipes_encoders_and_summaries(client, cast, project, tiny):
    codebook = load_sentences(project, 60)
    Job.objects.filter(state="queued").delete()
    client.force_login(cast.admin)
    address = reverse("experiments", args=[project.name])
    asked = {"dimension": codebook.dimensions.get().pk, "seeds": 2, "epochs": 1, "units": 50}
    assert "Choose some recipes" in client.post(address, asked).text
    assert "several labels" in client.post(address, asked | {"ablation": "on"}).text
    client.post(
        address,
        asked
        | {"chosen": ["quick", "svm", "flat"], "more_encoders": tiny, "summaries": ["none", "textrank"]},
    )
    run_waiting_jobs()
    assert "tested on 10 others" in client.get(address).text and live_version(codebook) is None
    rows = records(client.get(address, {"download": "csv"}).getvalue())
    assert [(row["row"], row["summary"], row["runs"]) for row in rows] == [
        ("quick", "none", "1"),
        ("svm", "none", "1"),
        ("svm", "textrank", "1"),
        ("flat", "none", "2"),
        ("flat", "textrank", "2"),
    ]
    assert (rows[0]["macro_f1"], rows[0]["macro_f1_sd"], rows[3]["model"]) == ("1.0000", "", tiny)


def test_the_commands_from_terms_to_ablation_and_download(tmp_path, tiny):
    home, given = tmp_path / "home", examples(80, True)
    cells = ["|".join(np.array(NAMES)[row]) for row in given.task.chosen]
    (tmp_path / "u.csv").write_text(
        table([["text", "labels"], *zip(map(str, given.texts), cells, strict=True)]), "utf-8"
    )
    policyhub(home, "import", "p", "u.csv")
    assert json.loads(policyhub(home, "terms", "p", "--add", "资金，人才", "--json").stdout)["terms"] == [
        "资金",
        "人才",
    ]
    brisk = "--encoder", tiny, "--set", "learning_rate=0.01", "--set", "Batch-Size=8", "--json"

    done = policyhub(
        home, "experiment", "p", "--ablation", "--seeds", 2, "--epochs", 2, "--out", "a.csv", *brisk
    )
    rows, saved = json.loads(done.stdout)["rows"], records((tmp_path / "a.csv").read_bytes())
    assert [row["row"][:3] for row in saved] == [f"({n})" for n in range(1, 8)]
    for row, cells in zip(rows, saved, strict=True):
        runs = [run["macro_f1"] for run in row["runs"]]
        assert [float(cells["macro_f1"]), float(cells["macro_f1_sd"])] == pytest.approx(
            [np.mean(runs), statistics.stdev(runs)], abs=1e-4
        )
    assert rows[4]["figures"]["micro_recall"] == [1, 0]  # the top 3 of 3 labels

    done = policyhub(home, "train", "p", "--recipe", "label-attention", "--set", "penalised=法规", *brisk)
    result = json.loads(done.stdout)
    assert done.stderr.index("Expected time") < done.stderr.index("Epoch 1 had the loss")
    assert len(result["epochs"]) == 10 and len(result["settings"]["penalised"]) == 1
    policyhub(home, "download", "p", "--out", "m.zip")
    shutil.unpack_archive(tmp_path / "m.zip", tmp_path / "m")
    assert (
        "供给 > 人才"
        in policyhub(tmp_path / "no-home", "predict", "m", "培训，教师，专家，推进，加强").stdout
    )
    assert not (tmp_path / "no-home").exists()

    for wrong, cause in [
        (["--recipe", "svm", "--set", "gamma=1"], "has no setting “gamma”"),
        (["--recipe", "bce", "--set", "head=last"], "It can be: first, mean, attention"),
        (["--recipe", "cascade"], "gives a unit one label"),
    ]:
        refused = policyhub(home, "train", "p", *wrong, check=False)
        assert refused.returncode and cause in refused.stderr and "Traceback" not in refused.stderr
