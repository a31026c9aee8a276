"""Texts as tokens, in windows that fit the encoder, and in batches of like length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from modeling.learners.examples import Text
from modeling.learners.recipes import CHARACTERS_PER_TOKEN

OVERLAP = 0.15
BATCHES_SORTED = 25  # together. With more, the same units would meet in every epoch
TEXTS_AT_ONCE = 1000

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Windows:
    units: list[list[NDArray[np.int32]]]
    is_cut: NDArray[np.bool_]
    padding: int

    @classmethod
    def of(cls, texts: Sequence[Text], tokenizer: Any, size: int, most: int) -> "Windows":
        """Each window starts with the headings; if they would fill over half of it, with their end."""
        marked = tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.equal(marked["special_tokens_mask"], 0))
        opening, closing = marked["input_ids"][: plain[0]], marked["input_ids"][plain[-1] + 1 :]
        room, longest = size - len(opening) - len(closing), size * most * CHARACTERS_PER_TOKEN
        units, is_cut = [], []
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            part = texts[start : start + TEXTS_AT_ONCE]
            pieces = [each for text in part for each in (text.headings[-longest:], text.body[:longest])]
            tokens = tokenizer(pieces, add_special_tokens=False, return_attention_mask=False)["input_ids"]
            for text, headings, body in zip(part, tokens[::2], tokens[1::2], strict=True):
                headings = headings[-max(room // 2, room - len(body)) :]
                width = max(1, room - len(headings))
                overlap = int(OVERLAP * width)
                starts = range(0, max(1, len(body) - overlap), width - overlap)
                windows = ([*opening, *headings, *body[at : at + width], *closing] for at in starts[:most])
                units.append([np.array(each or [0], dtype=np.int32) for each in windows])
                is_cut.append(len(starts) > most or len(text.body) > longest)
        return cls(units, np.array(is_cut, dtype=bool), tokenizer.pad_token_id or 0)

    def __len__(self) -> int:
        return len(self.units)

    def __getitem__(self, rows: Rows) -> "Windows":
        return Windows([self.units[row] for row in rows], self.is_cut[rows], self.padding)

    @cached_property
    def counts(self) -> Rows:
        return np.array([len(each) for each in self.units], dtype=np.intp)

    @cached_property
    def widths(self) -> Rows:
        return np.array([len(each[0]) for each in self.units], dtype=np.intp)

    @cached_property
    def sizes(self) -> Rows:
        return self.counts * self.widths

    @cached_property
    def vocabulary(self) -> NDArray[np.int32]:
        return np.unique(np.concatenate([[self.padding], *(each for unit in self.units for each in unit)]))

    def batches(self, size: int, chance: np.random.Generator) -> list[Rows]:
        """An epoch's, in random order."""
        shuffled, found = chance.permutation(len(self)), []
        for start in range(0, len(self), size * BATCHES_SORTED):
            rows = shuffled[start : start + size * BATCHES_SORTED]
            found += np.split(rows[np.argsort(self.sizes[rows], kind="stable")], range(size, len(rows), size))
        return [found[place] for place in chance.permutation(len(found))]

    def portions(self, rows: Rows, tokens: int) -> Iterator[Rows]:
        """These rows, the longest first, in parts that have at most so many tokens once padded."""
        rows = rows[np.argsort(-self.widths[rows], kind="stable")]
        while len(rows):
            fitting = np.cumsum(self.counts[rows[:tokens]]) * self.widths[rows[0]] <= tokens
            portion, rows = np.split(rows, [max(1, fitting.sum())])
            yield portion

    def padded(self, rows: Rows) -> tuple[Tensor, Tensor, Tensor]:
        """Tokens, their mask, and the place in `rows` of each window's unit."""
        windows = [each for row in rows for each in self.units[row]]
        mask = np.arange(self.widths[rows].max()) < np.array(list(map(len, windows)))[:, None]
        tokens = np.full(mask.shape, self.padding, dtype=np.int64)
        tokens[mask] = np.concatenate(windows)
        owners = np.repeat(np.arange(len(rows)), self.counts[rows])
        return torch.from_numpy(tokens), torch.from_numpy(mask), torch.from_numpy(owners)
