"""Units in groups. A unit may be in several, as under each of its issuers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analytics.measures.variables import Rows

MISSING = ""
MISSING_NAME = "(missing)"  # for that key, in commands and downloads
Key = tuple[str, ...]  # with a part for each grouping that is crossed


def flags(rows: Any, columns: Any, shape: tuple[int, int]) -> sparse.csr_array:
    """Ones in these cells, however often each is named."""
    matrix = sparse.csr_array((np.ones(len(rows), dtype=np.float32), (rows, columns)), shape)
    matrix.data[:] = 1
    return matrix


def one_each(codes: NDArray[np.integer], count: int) -> sparse.csr_array:
    """[unit, code]"""
    ones = np.ones(len(codes), dtype=np.float32)
    return sparse.csr_array((ones, codes, np.arange(len(codes) + 1)), (len(codes), count))


@dataclass(frozen=True)
class Groups:
    keys: list[Key]
    codes: NDArray[np.integer]  # each unit's row of the table
    table: sparse.csr_array  # [code, group]

    @classmethod
    def of(cls, codes: NDArray[np.integer], names: Sequence[Iterable[str]]) -> "Groups":
        """`names` are the groups of each code. They are sorted, with the missing one last."""
        pairs = [(code, name) for code, own in enumerate(names) for name in own]
        ordered = sorted({name for _code, name in pairs}, key=lambda name: (name == MISSING, name))
        places = {name: place for place, name in enumerate(ordered)}
        cells = np.array([(code, places[name]) for code, name in pairs], dtype=np.int32).reshape(-1, 2)
        return cls([(name,) for name in ordered], codes, flags(*cells.T, (len(names), len(ordered))))  # type: ignore[call-arg]

    @classmethod
    def single(cls, units: int) -> "Groups":
        return cls([()], np.zeros(units, dtype=np.int32), flags([0], [0], (1, 1)))

    @cached_property
    def members(self) -> sparse.csr_array:
        """[unit, group]"""
        return self.table[self.codes]

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.asarray(np.bincount(self.codes, minlength=self.table.shape[0]) @ self.table, dtype=np.int64)

    @property
    def overlap(self) -> bool:
        return bool((np.diff(self.table.indptr)[self.codes] > 1).any())

    @cached_property
    def _by_group(self) -> sparse.csc_array:
        return self.members.tocsc()

    def rows(self, group: int) -> Rows:
        start, end = self._by_group.indptr[group : group + 2]
        return np.asarray(self._by_group.indices[start:end], dtype=np.intp)

    def holding(self, key: Key) -> NDArray[np.bool_]:
        """Whether each unit is in this group."""
        wanted = np.array([each == key for each in self.keys], dtype=float)
        return np.asarray((self.table @ wanted > 0)[self.codes])

    def only(self, groups: Sequence[int] | Rows) -> "Groups":
        return Groups([self.keys[each] for each in groups], self.codes, self.table[:, np.array(groups, int)])

    def among(self, rows: Rows) -> "Groups":
        """Groups with none of these units are gone."""
        fewer = Groups(self.keys, self.codes[rows], self.table)
        return fewer.only(np.flatnonzero(fewer.sizes))

    def largest(self, count: int) -> "Groups":
        """In their order. Units with no value are never left out."""
        sizes = np.where([set(key) == {MISSING} for key in self.keys], np.inf, self.sizes)
        return self.only(np.sort(np.argsort(-sizes, kind="stable")[:count]))

    def regrouped(self, names: Callable[[str], Iterable[str]], order: Sequence[str] = ()) -> "Groups":
        """Each group goes into the new ones that it names. Those that `order` has come first."""
        new = Groups.of(self.codes, [names(name) if name else [MISSING] for (name,) in self.keys])
        table = self.table @ new.table
        table.data[:] = 1
        places: dict[Key, int] = {(name,): place for place, name in enumerate(order)}
        in_order = sorted(range(len(new.keys)), key=lambda group: places.get(new.keys[group], len(places)))
        return Groups(new.keys, self.codes, table).only(in_order)

    def crossed(self, other: "Groups") -> "Groups":
        found, codes = np.unique(
            self.codes.astype(np.int64) * other.table.shape[0] + other.codes, return_inverse=True
        )
        mine, theirs = np.divmod(found, other.table.shape[0])
        code, first = self.table[mine].nonzero()
        pair, second = other.table[theirs[code]].nonzero()
        pairs, group = np.unique(first[pair].astype(np.int64) * len(other.keys) + second, return_inverse=True)
        keys = [self.keys[a] + other.keys[b] for a, b in zip(*np.divmod(pairs, len(other.keys)), strict=True)]
        return Groups(keys, codes, flags(code[pair], group, (len(found), len(keys))))
