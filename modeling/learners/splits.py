"""Parting labelled units into those to learn from, to validate on and to test on."""

import numpy as np
from numpy.typing import NDArray

from modeling.learners.task import Flags, Task

DRAWS, LEEWAY = 30, 0.25  # the first draw this near the share is taken, or else the nearest


def hold_out(
    task: Task, groups: NDArray[np.intp], share: float, seed: int, among: Flags | None = None
) -> Flags:
    """Whole groups, stratified by their rarest answer, until `share` of the rows is expected.

    Only groups with a row of `among` are taken, each with the same chance. At least one group stays.
    """
    _numbers, group = np.unique(groups, return_inverse=True)
    count, chance = group.max() + 1, np.random.default_rng(seed)
    candidates = np.unique(group if among is None else group[among])
    rarity = np.argsort(np.argsort(task.answers.sum(axis=0), kind="stable"))
    strata = np.full(count, len(rarity))
    np.minimum.at(strata, group, np.where(task.answers, rarity, len(rarity)).min(axis=1))
    wanted = len(candidates) * share * len(group) / np.isin(group, candidates).sum()
    taken = min(max(1, round(wanted)), len(candidates), count - 1)

    def draw() -> Flags:
        ordered = candidates[np.lexsort((chance.random(len(candidates)), strata[candidates]))]
        places = (np.arange(taken) + chance.random()) * len(candidates) / max(1, taken)
        return np.isin(group, ordered[places.astype(int)])

    # Among a few documents of very unequal size, one draw can hold out nearly nothing, or most.
    return min((draw() for _each in range(DRAWS)), key=lambda rows: max(abs(rows.mean() / share - 1), LEEWAY))
