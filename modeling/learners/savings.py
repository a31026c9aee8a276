"""Reading off a learning curve how many labels a score takes."""

from collections.abc import Sequence


def labels_needed(labelled: Sequence[int], scores: Sequence[float], goal: float) -> float | None:
    """Where the curve reaches the goal and stays there; None if it does not. A lucky peak does not count."""
    if scores[-1] < goal:
        return None
    below = max((place for place, score in enumerate(scores) if score < goal), default=None)
    if below is None:
        return labelled[0]
    share = (goal - scores[below]) / (scores[below + 1] - scores[below])
    return labelled[below] + share * (labelled[below + 1] - labelled[below])
