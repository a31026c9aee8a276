"""Replaying labelled units through the live loop's training and ranking, scored on a held-out part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from modeling.learners.features import Points
from modeling.learners.names import RANDOM
from modeling.learners.quick import FOLDS, REFERENCE_UNITS, Lesson, QuickModel, Training
from modeling.learners.scoring import F1, as_judged, f1_scores
from modeling.learners.strategies import Known, Pool, Rows, rank
from modeling.learners.task import Scores, Task

# Up to so many labels, the model is trained again after so many. Later steps are longer, to save time.
STEPS = ((400, 20), (800, 50), (2000, 100), (4000, 250))
LONGEST_STEP = 500


def stops(budget: int) -> list[int]:
    """The numbers of labels at which the model is trained and scored."""
    found = [0]
    while found[-1] < budget:
        step = next((step for until, step in STEPS if found[-1] < until), LONGEST_STEP)
        found.append(min(budget, found[-1] + step))
    return found[1:]


@dataclass(frozen=True)
class Replay:
    points: Points
    text_ids: NDArray[np.int64]
    groups: NDArray[np.intp]
    tasks: Sequence[Task]
    descriptions: Points
    sample_every: int = 5  # one served unit in so many is drawn by chance

    def split(self, seed: int) -> tuple[Rows, Rows]:
        """The pool in a random order, and the held-out fifth. Five seeds in a row hold out each unit once."""
        shuffled = np.random.default_rng(seed // FOLDS).permutation(self.groups.max() + 1)[self.groups]
        # Cut by rows, not by groups, as documents differ in length.
        first_rows = np.searchsorted(np.sort(shuffled), shuffled)
        is_tested = first_rows * FOLDS // len(shuffled) == seed % FOLDS
        return np.random.default_rng(seed).permutation(np.flatnonzero(~is_tested)), np.flatnonzero(is_tested)

    def curve(
        self, strategy: str, pool: Rows, tested: Rows, at: Sequence[int], seed: int
    ) -> Iterator[list[F1]]:
        """Each task's scores, at each number of labels spent. The random sample's count among them."""
        chance, labelled = np.random.default_rng(seed), pool[:0]
        model = self._train(labelled, pool)
        for total in at:
            rest, wanted = pool[~np.isin(pool, labelled)], total - len(labelled)
            sampled = total // self.sample_every - len(labelled) // self.sample_every
            ranked = self._ranked(strategy, model, labelled, rest, wanted - sampled, chance)
            by_chance = rest[~np.isin(rest, ranked)][: wanted - len(ranked)]
            labelled = np.concatenate([labelled, ranked, by_chance])
            model = self._train(labelled, pool)
            pairs = zip(
                model.predict(self.points[tested]), (task.rows(tested) for task in self.tasks), strict=True
            )
            yield [f1_scores(as_judged(prediction.chosen, task), task) for prediction, task in pairs]

    def _train(self, labelled: Rows, pool: Rows) -> QuickModel:
        tasks = [task.rows(labelled) for task in self.tasks]
        others = self.points[pool[~np.isin(pool, labelled)][-REFERENCE_UNITS:]]
        return Training(
            Lesson(self.points[labelled], self.groups[labelled], tasks, self.descriptions, others)
        ).model

    def _ranked(
        self,
        strategy: str,
        model: QuickModel,
        labelled: Rows,
        rest: Rows,
        count: int,
        chance: np.random.Generator,
    ) -> Rows:
        if strategy == RANDOM or not count:
            return rest[:0]
        predicted = [each.probabilities for each in model.predict(self.points[rest])]

        def probabilities(rows: Rows) -> list[Scores]:
            return [each[rows] for each in predicted]

        pool = Pool(self.text_ids[rest], probabilities, lambda rows: self.points[rest[rows]])
        known = Known(
            [task.question for task in self.tasks],
            [task.answers[labelled].sum(axis=0) for task in self.tasks],
            self.text_ids[labelled],
            lambda rows: self.points[labelled[rows]],
        )
        return rest[[pick.row for pick in rank(strategy, pool, known, count, chance)]]
