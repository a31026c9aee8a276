"""Short figures for other pages: a person against the others, and one set of answers against another."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from annotation.agreement.independent import First, comparable
from annotation.codebooks.scheme import Tree

if TYPE_CHECKING:
    from annotation.agreement.statistics.ratings import Labels, Ratings


class Figure(NamedTuple):
    units: int
    percent: float | None  # identical answers, from 0 to 1; None with no units
    alpha: float | None  # None also where all answers are the same


def ratings_of(answers: Iterable[tuple[int, int, "Labels"]]) -> "Ratings":
    from annotation.agreement.statistics.ratings import Ratings  # with SciPy, which most pages do not need

    return Ratings.of(answers)


def with_others(tree: Tree, firsts: Sequence[First]) -> dict[int, Figure]:
    """By user id, for those who share a unit with somebody."""
    ratings = ratings_of(first[:3] for first in comparable(tree, [each for each in firsts if each.is_blind]))
    return {each[0]: Figure(*each[1:]) for each in ratings.against_others()}


def compare(tree: Tree, pairs: Sequence[tuple[Sequence[int], Sequence[int]]]) -> Figure:
    """Two sets of label ids for each unit."""
    sides = (
        (unit, side, tuple(tree.today(ids)))
        for unit, pair in enumerate(pairs)
        for side, ids in enumerate(pair)
    )
    tally = ratings_of(sides).tally
    return Figure(tally.units, tally.percent, tally.alpha)
