"""What a version's predictions give the team: the queue with its suggestions, and the likely mistakes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Choice, Tree, scheme_of
from annotation.coding import queue
from annotation.review import doubts
from modeling.corpus import batches
from modeling.labelled import Labelled, load_labelled, question_of
from modeling.learners.mistakes import disputes
from modeling.learners.strategies import Known, Pick, Pool, Rows, rank
from modeling.learners.task import Flags, Scores, Task
from modeling.models import ModelVersion, loop_of
from modeling.predictions import Predictions
from modeling.reading import Reader

SUGGEST_FROM = 0.5


@dataclass(frozen=True)
class Ranking:
    codebook: Codebook
    ranked: list[queue.Ranked]
    disputed: list[doubts.Disputed]

    def publish(self) -> None:
        queue.publish_ranking(self.codebook, self.ranked)
        doubts.publish(self.codebook, self.disputed)


def rank_queue(codebook: Codebook, version: ModelVersion, reader: Reader) -> Ranking:
    """It reads the final answers anew, so those that came in during training are not asked for again."""
    corpus, predictions = reader.corpus, Predictions(version)
    trees = [tree for tree in scheme_of(codebook).trees if tree.nodes]
    labelled = [load_labelled(tree) for tree in trees]
    tasks = [
        Task(question_of(tree), each.chosen, each.judged) for tree, each in zip(trees, labelled, strict=True)
    ]
    is_labelled = np.isin(corpus.unit_ids, np.concatenate([each.unit_ids for each in labelled]))
    is_done = np.all([np.isin(corpus.unit_ids, each.unit_ids) for each in labelled], axis=0)
    done, waiting = np.flatnonzero(is_labelled), np.flatnonzero(corpus.is_waiting & ~is_done)

    def probabilities(rows: Rows) -> list[Scores]:
        unit_ids = corpus.unit_ids[waiting[rows]]
        return [np.nan_to_num(predictions.of(tree, unit_ids).probabilities) for tree in trees]

    pool = Pool(corpus.text_ids[waiting], probabilities, lambda rows: reader.points(waiting[rows]))
    known = Known(
        [task.question for task in tasks],
        [task.answers.sum(axis=0) for task in tasks],
        corpus.text_ids[done],
        lambda rows: reader.points(done[rows]),
    )
    chance = np.random.default_rng([version.seed, len(done)])
    picks = rank(loop_of(codebook).strategy, pool, known, queue.RANKS_KEPT, chance)
    rows = waiting[[pick.row for pick in picks]]
    suggestions = _suggestions(predictions, trees, corpus.unit_ids[rows], version.data["unanswered"])
    ranked = map(queue.Ranked, corpus.item_ids[rows].tolist(), suggestions, (_why(trees, p) for p in picks))
    disputed = (_disputed(predictions, *each) for each in zip(trees, labelled, tasks, strict=True))
    return Ranking(codebook, list(ranked), [each for of_tree in disputed for each in of_tree])


def _why(trees: list[Tree], pick: Pick) -> dict[str, Any]:
    if pick.about is None:
        return {"kind": pick.why}
    return {"kind": pick.why, "label": trees[pick.about[0]].nodes[pick.about[1]].label.pk}


def _suggestions(
    predictions: Predictions, trees: list[Tree], unit_ids: NDArray[np.int64], unanswered: list[int]
) -> list[Choice]:
    suggestions: list[Choice] = [{} for _unit in unit_ids]
    for tree in trees:
        leaves = question_of(tree).leaves
        is_guessing = tree.dimension.pk in unanswered and leaves.sum() > 1
        for choice, probabilities, chosen in zip(suggestions, *predictions.of(tree, unit_ids), strict=True):
            # Before any answer, a text that shares nothing with the codebook leaves all labels level.
            is_level = is_guessing and np.ptp(probabilities[leaves]) <= 1e-4 * probabilities.max()
            if not is_level and (offered := _offered(tree, probabilities, chosen)) is not None:
                choice[tree.key] = offered
    return suggestions


def _offered(tree: Tree, probabilities: Scores, chosen: Flags) -> list[int] | None:
    """The likeliest predicted label, and others that are more likely than not: the fewest to correct.

    None if the codebook has changed so that the prediction no longer fits it.
    """
    columns = [column for column in np.flatnonzero(chosen) if tree.is_choosable(tree.nodes[column])]
    least = min(SUGGEST_FROM, probabilities[columns].max(initial=0))
    label_ids = [tree.nodes[column].label.pk for column in columns if probabilities[column] >= least]
    is_lost = not columns and (chosen.any() or np.isnan(probabilities).any())
    return None if is_lost or tree.breach(label_ids) else label_ids


def _disputed(
    predictions: Predictions, tree: Tree, labelled: Labelled, task: Task
) -> Iterator[doubts.Disputed]:
    counts = task.answers.sum(axis=0)
    for _done, rows in batches(np.arange(len(labelled.unit_ids))):
        probabilities, chosen = predictions.of(tree, labelled.unit_ids[rows])
        strengths = disputes(task.rows(rows), probabilities, counts)
        for place in np.flatnonzero(strengths):
            expected = _offered(tree, probabilities[place], chosen[place])
            given = [tree.nodes[column].label.pk for column in np.flatnonzero(task.chosen[rows[place]])]
            if expected not in (None, given):
                yield doubts.Disputed(
                    float(strengths[place]), int(labelled.final_ids[rows[place]]), expected or []
                )
