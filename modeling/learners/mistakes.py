"""Final answers that a model, which did not learn from them, confidently disputes."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from modeling.learners.task import Scores, Task

MIN_EXAMPLES = 5  # of a label, before the model is trusted to dispute it
MIN_DISPUTE = 4.4  # as when the answer has the probability 0.1, and another 0.9
MIN_RIVAL = 0.5


def disputes(task: Task, probabilities: Scores, counts: NDArray) -> NDArray[np.float64]:
    """The log odds of the likeliest label left out, less those of the least likely one given.

    It is 0 where that is no confident dispute. `counts` are the examples of each answer.
    """
    answers = task.question.answers(probabilities)
    if task.question.multi_label:
        answers[:, -1] = (1 - answers[:, :-1]).prod(axis=1)
    # A parent that was chosen alone is not disputed by the labels under it.
    is_covered = np.pad(task.chosen.astype(np.float32) @ task.question.within.T > 0, [(0, 0), (0, 1)])
    given = np.where(
        task.answers & (counts >= MIN_EXAMPLES), np.column_stack([probabilities, answers[:, -1]]), 1
    )
    rival = np.where(task.known & ~task.answers & ~is_covered, answers, 0).max(axis=1)
    odds = special.logit(np.clip([rival, given.min(axis=1)], 1e-6, 0.99))
    dispute = odds[0] - odds[1]
    return np.where((dispute >= MIN_DISPUTE) & (rival >= MIN_RIVAL), dispute, 0.0)
