"""A codebook's units as the learners read them. Only their ids are held; texts are read a part at a time."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from django.db.models.functions import Left
from numpy.typing import NDArray

from annotation.codebooks.models import Codebook
from annotation.coding.models import Item
from annotation.corpus.models import Unit
from modeling.learners.examples import Text
from modeling.learners.features import Texts, neighbours, surroundings
from modeling.learners.names import MAX_CHARACTERS
from modeling.learners.strategies import Rows
from modeling.vectors import VectorStore
from policyhub.core.database import chunks

BATCH = 2000


def text_ids(texts: Sequence[str]) -> NDArray[np.int64]:
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<i8")


def batches(rows: Rows, size: int = BATCH) -> Iterator[tuple[float, Rows]]:
    """Each with the share of the rows before it."""
    return ((start / len(rows), rows[start : start + size]) for start in range(0, len(rows), size))


class Corpus:
    """A row for each unit that counts, by rising id."""

    def __init__(self, codebook: Codebook) -> None:
        listed = Item.objects.of(codebook).values_list(
            "unit", "pk", "unit__document", "unit__start", "vacancies"
        )
        table = np.fromiter(listed.iterator(10_000), dtype=np.dtype((np.int64, 5)))
        table = table[np.argsort(table[:, 0])]
        self.unit_ids, self.item_ids, self.documents, starts, vacancies = table.T
        self.is_waiting = vacancies > 0
        self.rows = np.arange(len(table))
        self._in_reading_order = np.lexsort((starts, self.documents))
        self._places = np.argsort(self._in_reading_order)
        self._documents_by_place = self.documents[self._in_reading_order]

    def __len__(self) -> int:
        return len(self.rows)

    def rows_of(self, unit_ids: NDArray[np.int64]) -> Rows:
        return np.searchsorted(self.unit_ids, unit_ids)

    @cached_property
    def text_ids(self) -> NDArray[np.int64]:
        """Equal for equal texts."""
        return np.concatenate([text_ids(self.texts(rows)) for _done, rows in batches(self.rows)])

    def texts(self, rows: Rows) -> list[str]:
        return list(map(str, self.headed(rows, MAX_CHARACTERS)))

    def headed(self, rows: Rows, characters: int) -> list[Text]:
        """As people read them: a passage under its headings, and a whole document under its title."""
        found = {}
        for chunk in chunks(self.unit_ids[rows].tolist(), BATCH):
            columns = "pk", "is_whole", "document__title", "headings", Left("text", characters)
            for pk, is_whole, title, headings, text in Unit.objects.filter(pk__in=chunk).values_list(
                *columns
            ):
                above = [title] if is_whole and title not in text[:MAX_CHARACTERS] else headings or ()
                found[pk] = Text("\n".join(above), text)
        return [found[pk] for pk in self.unit_ids[rows].tolist()]

    def read(self, rows: Rows, store: VectorStore | None) -> Texts:
        if store is None:
            return Texts.alone(self.texts(rows))
        near, weights = neighbours(self._documents_by_place, self._places[rows])
        needed, slots = np.unique(self.text_ids[self._in_reading_order[near]], return_inverse=True)
        vectors = store.get(needed)
        own = vectors[np.searchsorted(needed, self.text_ids[rows])]
        return Texts(self.texts(rows), own, surroundings(vectors, slots, weights))


def standing_alone(texts: Sequence[str], store: VectorStore | None) -> Texts:
    return Texts.alone(texts, store.get(text_ids(texts)) if store else None)
