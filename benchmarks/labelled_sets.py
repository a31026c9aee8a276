"""The public labelled sets as the learners take them: texts, in their documents, with no metadata."""

import csv
import hashlib
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from modeling.learners.encoder import Encoder
from modeling.learners.examples import Examples, Text
from modeling.learners.features import Space, Texts, neighbours, surroundings
from modeling.learners.quick import holdout_groups
from modeling.learners.simulation import Replay
from modeling.learners.task import Question, Task

SETS = [
    "cclw-instruments",
    "cap-sotu",
    "cap-us-bills",
    "coronanet-china",
    "state-council-titles",
    "hebei-documents",
]
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
KEPT = Path(tempfile.gettempdir()) / "policyhub-benchmark-embeddings"


@dataclass
class LabelledSet:
    name: str
    texts: list[str]
    replay: Replay
    folds: np.ndarray
    names: list[str]

    @property
    def task(self) -> Task:
        return self.replay.tasks[0]

    @property
    def examples(self) -> Examples:
        texts, count = [Text("", text) for text in self.texts], len(self.names)
        return Examples(texts, self.task, self.replay.groups, range(count), self.names, [""] * count)

    def split(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """Four fifths in a random order, and the other. No constant was chosen with fold 0 in view."""
        rest = np.flatnonzero(self.folds != fold)
        return np.random.default_rng(fold).permutation(rest), np.flatnonzero(self.folds == fold)


def embeddings(encoder: str, texts: list[str]) -> np.ndarray:
    if encoder == "none":
        return np.zeros((len(texts), 0), dtype=np.float32)
    path = KEPT / f"{hashlib.sha256(repr([encoder, texts]).encode()).hexdigest()}.npy"
    if not path.exists():
        KEPT.mkdir(exist_ok=True)
        np.save(path, Encoder(encoder).embed(texts))
    return np.load(path)


@cache
def load(name: str, encoder: str, levels: int | None = None) -> LabelledSet:
    with (SHARED / "labelled" / name / "data.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if row["labels"]]
    texts = [row["text"] for row in rows]
    answers = [{tuple(label.split(" > ")[:levels]) for label in row["labels"].split("|")} for row in rows]
    paths = sorted({path[: depth + 1] for each in answers for path in each for depth in range(len(path))})
    chosen = np.array([[path in each for path in paths] for each in answers])
    within = np.array([[path[: len(other)] == other for other in paths] for path in paths])
    anything = np.ones(len(paths), dtype=bool)
    task = Task(
        Question(max(map(len, answers)) > 1, within, anything, ~anything), chosen, np.ones_like(chosen)
    )

    documents = np.unique([row.get("document") or row["id"] for row in rows], return_inverse=True)[1]
    vectors, descriptions = embeddings(encoder, texts), [": ".join(path) for path in paths]
    units = Texts(texts, vectors, surroundings(vectors, *neighbours(documents, np.arange(len(rows)))))
    space = Space.of(units, descriptions)
    replay = Replay(
        space.points(units),
        np.unique(texts, return_inverse=True)[1],
        holdout_groups(texts, documents.tolist(), seed=0),
        [task],
        space.points(Texts.alone(descriptions, embeddings(encoder, descriptions))),
    )
    return LabelledSet(name, texts, replay, _folds(rows), [" > ".join(path) for path in paths])


def _folds(rows: list[dict[str, str]]) -> np.ndarray:
    """By a hash of the document, or of the text where there is none. Equal texts stay together."""
    first = {}
    keys = [first.setdefault(row["text"], row.get("document") or row["text"]) for row in rows]
    in_order = sorted(set(keys), key=lambda key: hashlib.sha256(key.encode()).digest())
    places = {key: place for place, key in enumerate(in_order)}
    return np.array([places[key] % 5 for key in keys])
