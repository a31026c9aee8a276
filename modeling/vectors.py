"""A project's embeddings by one encoder, in a file of their own, so that the database stays small."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from modeling.learners.task import Scores
from policyhub.core.database import chunks

STORED_TYPE = np.dtype("<f2")


class VectorStore:
    """Vectors are found by the ids of their texts."""

    def __init__(self, project_id: int, encoder: str) -> None:
        self.encoder = encoder
        name = hashlib.sha256(encoder.encode()).hexdigest()[:16]
        self._path = settings.HOME / "embeddings" / str(project_id) / f"{name}.sqlite3"
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._opened() as database:
            database.execute("PRAGMA page_size = 16384")
            database.execute("CREATE TABLE IF NOT EXISTS vectors (id INTEGER PRIMARY KEY, vector BLOB)")

    def has(self, text_ids: NDArray[np.int64]) -> NDArray[np.bool_]:
        return np.isin(text_ids, np.fromiter((pk for (pk,) in self._select("id", text_ids)), np.int64))

    def get(self, text_ids: NDArray[np.int64]) -> Scores:
        found = dict(self._select("id, vector", text_ids))
        joined = b"".join(found[pk] for pk in text_ids.tolist())
        return np.frombuffer(joined, STORED_TYPE).reshape(len(text_ids), -1).astype(np.float32)

    def put(self, text_ids: NDArray[np.int64], vectors: Scores) -> None:
        rows = zip(text_ids.tolist(), map(bytes, vectors.astype(STORED_TYPE)), strict=True)
        with self._opened() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def _select(self, columns: str, text_ids: NDArray[np.int64]) -> Iterator[tuple]:
        with self._opened() as database:
            for chunk in chunks(map(int, np.unique(text_ids)), 5000):
                marks = ", ".join("?" * len(chunk))
                yield from database.execute(f"SELECT {columns} FROM vectors WHERE id IN ({marks})", chunk)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            yield database
