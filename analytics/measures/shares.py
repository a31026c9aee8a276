"""Shares by group, each on the best basis that the answers, the random sample and the model allow."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analytics.measures.correction import Design, Table, correct, quotient
from analytics.measures.variables import Variable
from modeling.learners.task import Flags, Question

EXACT, CORRECTED, BOUNDED = "exact", "corrected", "bounded"  # these have an interval
MODEL, LABELLED_ONLY, UNKNOWN = "model", "labelled-only", "unknown"
MAX_BOUNDS = 0.1  # their width, for them to serve as an interval by themselves


@dataclass(frozen=True)
class Shares:
    """Each is [group, column], and NaN where there is no such figure."""

    share: Table
    low: Table
    high: Table
    whole: Table  # what the share is of
    basis: NDArray[np.str_]
    labelled: NDArray[np.int64]  # units
    predicted: NDArray[np.int64]  # units with no answer, but a prediction
    sampled: NDArray[np.int64]  # labelled units of the random sample
    least: Table  # that the final answers allow

    @staticmethod
    def side_by_side(parts: Sequence["Shares"], order: NDArray[np.intp]) -> "Shares":
        return Shares(
            *(np.hstack([getattr(p, each.name) for p in parts])[:, order] for each in fields(Shares))
        )


def estimate(
    variable: Variable,
    members: sparse.csr_array,
    design: Design,
    known: Flags,
    predicted: Flags,
    crossed: Flags | None = None,
) -> Shares:
    """`members` is [unit, group]. `known` units have a final answer, and `predicted` ones a prediction.

    `crossed` ones, by default the same, have the probabilities that the correction rests on.
    """
    shape = members.shape[1], variable.width
    labelled, unlabelled, guessed, sampled = (
        np.broadcast_to(np.asarray(members.T @ each.astype(float))[:, None].astype(np.int64), shape)
        for each in (known, ~known, predicted & ~known, design.drawn & known)
    )
    counted, fixed = (
        variable.summed("answers", members, known),
        correct(variable, members, design, known, predicted if crossed is None else crossed),
    )
    # However the answered units were chosen, the others can move the share no further than this.
    free = unlabelled * variable.most
    least, most = (quotient(counted.part + more, counted.whole + free, np.nan) for more in (0, free))
    is_corrected = fixed.is_valid & (unlabelled > 0)

    wanting = members @ (~is_corrected).any(axis=1) > 0
    expected = variable.summed("probabilities", members, predicted & ~known & wanting)
    part = np.where(is_corrected, fixed.part, counted.part + expected.part)
    whole = np.where(is_corrected, fixed.whole, counted.whole + expected.whole)
    share = quotient(part, whole, np.nan).clip(least, most)
    basis = np.select(
        [np.isnan(share), unlabelled == 0, is_corrected, most - least <= MAX_BOUNDS + 1e-9, guessed > 0],
        [UNKNOWN, EXACT, CORRECTED, BOUNDED, MODEL],
        LABELLED_ONLY,
    )
    # Where the answers refute the sample's whole interval, only the bounds are left.
    is_narrower = is_corrected & (fixed.low < most) & (fixed.high > least)
    low, high = (
        np.where(np.isin(basis, [EXACT, CORRECTED, BOUNDED]), limit, np.nan)
        for limit in (
            np.where(is_narrower, np.maximum(fixed.low, least), least),
            np.where(is_narrower, np.minimum(fixed.high, most), most),
        )
    )
    return _moved(Shares(share, low, high, whole, basis, labelled, guessed, sampled, least), share)


def reconciled(shares: Shares, question: Question, is_additive: bool, is_complete: bool) -> Shares:
    """For a column for each label. Raising a rare label's negative estimate must not break the sums.

    Where shares are additive, a parent is the sum of its children, and all are at most the whole, or
    just that if they are complete. Otherwise a parent is at least its largest child.
    """
    rows = (shares.basis == CORRECTED).all(axis=1)
    share, own = shares.share.copy(), shares.share[rows]
    if is_additive:
        may_stand = question.leaves | question.choosable
        own, least = (question.answers(each)[:, :-1] * may_stand for each in (own, shares.least[rows]))
        above, room = (own - least).clip(0), (1 - least.sum(axis=1, keepdims=True)).clip(0)
        scale = quotient(room, above.sum(axis=1, keepdims=True))
        share[rows] = (least + above * (scale if is_complete else scale.clip(max=1))) @ question.within
    else:
        for parent in np.flatnonzero(~question.leaves):
            share[rows, parent] = own[:, question.within[:, parent]].max(axis=1)
    return _moved(shares, share.clip(0, 1))


def difference(shares: Shares, one: int, other: int) -> tuple[Table, Table, Table]:
    """One group's shares less another's, with the limits that Newcombe's rule makes of their intervals."""
    share, below, above = shares.share, shares.share - shares.low, shares.high - shares.share
    gap = share[one] - share[other]
    # Bounds are no sampling errors, which would partly cancel.
    are_added = (shares.basis[[one, other]] == BOUNDED).any(axis=0)
    down, up = (
        np.where(are_added, a[one] + b[other], np.hypot(a[one], b[other]))
        for a, b in ((below, above), (above, below))
    )
    return gap, gap - down, gap + up


def _moved(shares: Shares, share: Table) -> Shares:
    return replace(
        shares, share=share, low=np.minimum(shares.low, share), high=np.maximum(shares.high, share)
    )
