"""The learning curve: the same model on a half, a quarter and an eighth of its examples."""

import numpy as np

from modeling.learners.quick import Training
from modeling.learners.task import Flags

HALVINGS = 3
MIN_EXAMPLES = 10


def smaller_models(training: Training, tested: list[Flags]) -> list[tuple[list[int], list[Flags]]]:
    """From the smallest up. For each task: its number of examples, and its labels for the tested rows.

    Whole groups are left out, in their random order. Every model is tested on the same rows, none of which
    it learnt from, so that differences between them are sharper than the scores themselves.
    """
    lesson, found = training.lesson, []
    groups = np.sort(lesson.groups[np.any([task.answered for task in lesson.tasks], axis=0)])
    limits = sorted({groups[len(groups) >> halving] for halving in range(1, HALVINGS + 1) if len(groups)})
    for limit in limits:
        if np.searchsorted(groups, limit) >= MIN_EXAMPLES:
            tasks = [task.only(lesson.groups < limit) for task in lesson.tasks]
            smaller = Training(lesson._replace(tasks=tasks))
            labels = [smaller.tested(index, rows) for index, rows in enumerate(tested)]
            found.append(([int(task.answered.sum()) for task in tasks], labels))
    return found
