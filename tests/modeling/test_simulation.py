import json
import random

import numpy as np

from modeling.learners import simulation
from modeling.learners.features import Space, Texts
from modeling.learners.simulation import Replay, stops
from tests.modeling.made_up import WORDS, sentence, task_of
from tests.running import policyhub
from tests.steps import table

CHANCE = random.Random(0)
ROWS = [(sentence(label, CHANCE), label) for label in [*WORDS] * 40]


def replay():
    texts = Texts.alone([text for text, _label in ROWS])
    space, task = Space.of(texts, []), task_of(np.eye(3)[np.arange(120) % 3], False)
    return Replay(
        space.points(texts), np.arange(120), np.arange(120) // 4, [task], space.points(Texts.alone("甲乙丙"))
    )


def test_five_seeds_hold_out_each_document_once_and_whole():
    splits = [replay().split(seed) for seed in range(5)]
    assert sorted(np.concatenate([tested for _pool, tested in splits])) == list(range(120))
    assert not any(set(pool // 4) & set(tested // 4) for pool, tested in splits)


def test_every_label_is_counted_and_one_in_five_is_drawn_by_chance(monkeypatch):
    examples, ranked, train, rank = [], [], Replay._train, simulation.rank
    monkeypatch.setattr(
        Replay, "_train", lambda self, rows, pool: examples.append(rows) or train(self, rows, pool)
    )
    monkeypatch.setattr(simulation, "rank", lambda *given: ranked.append(rank(*given)) or ranked[-1])
    pool, tested = replay().split(0)
    list(replay().curve("default", pool, tested, stops(50), seed=0))
    assert [len(set(each)) for each in examples] == [0, 20, 40, 50]
    assert [len(each) for each in ranked] == [16, 16, 8]
    assert set(pool[:10]) <= set(examples[-1]) and not set(tested) & set(examples[-1])


def test_the_command_prints_the_contract_and_the_same_again(tmp_path):
    (tmp_path / "t.csv").write_text(table([["text", "labels"], *ROWS]), encoding="utf-8")
    policyhub(tmp_path / "home", "import", "p", "t.csv")
    arguments = "simulate", "p", "--budget", 30, "--seeds", 2, "--json"
    first, second = (json.loads(policyhub(tmp_path / "home", *arguments).stdout)["curves"] for _ in range(2))
    assert first == second and {"default", "random"} < first.keys()
    for points in first.values():
        assert [point["labelled"] for point in points] == [20, 30]
        assert 0.8 < points[-1]["macro_f1"] <= 1 and 0.8 < points[-1]["micro_f1"] <= 1
