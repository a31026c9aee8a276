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
from modeling.learners.task import Scores, Task
from modeling.models import ModelVersion, live_version, loop_of
from modeling.predictions import Predictions
from modeling.reading import Reader

SUGGEST_FROM = 0.15  # the probability
LIKELY = 0.5
LISTED_DOUBT = (
    0.2  # for a language model's or imported labels, whose certainty would leave nothing to rank by
)


@dataclass(frozen=True)
class Ranking:
    codebook: Codebook
    ranked: list[queue.Ranked]
    disputed: list[doubts.Disputed]

    def publish(self) -> None:
        queue.publish_ranking(self.codebook, self.ranked)
        if live_version(self.codebook) is None:  # it was withdrawn meanwhile
            queue.publish_ranking(self.codebook, [])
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

    doubt = LISTED_DOUBT * version.is_listed

    def probabilities(rows: Rows) -> list[Scores]:
        unit_ids = corpus.unit_ids[waiting[rows]]
        found = (np.nan_to_num(predictions.of(tree, unit_ids).probabilities) for tree in trees)
        return [(1 - doubt) * each + doubt / each.shape[1] for each in found]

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
        offers = _offers(predictions, tree, unit_ids, is_guessing=tree.dimension.pk in unanswered)
        for choice, offered in zip(suggestions, offers, strict=True):
            if offered is not None:
                choice[tree.key] = offered
    return suggestions


def _offers(
    predictions: Predictions, tree: Tree, unit_ids: NDArray[np.int64], is_guessing: bool = False
) -> Iterator[list[int] | None]:
    """The likeliest answer, and further labels that are more likely than not: the fewest to correct.

    None where the model is too unsure, or the codebook has changed so that the prediction no longer fits it.
    """
    question = question_of(tree)
    probabilities, chosen = predictions.of(tree, unit_ids)
    answers = question.answers(np.nan_to_num(probabilities))[:, :-1] * question.choosable
    for own, named, fits in zip(answers, chosen, predictions.fits(tree, unit_ids), strict=True):
        likeliest = (own * named if question.multi_label else own).argmax()
        columns = sorted({likeliest, *np.flatnonzero(named & (own >= LIKELY))})
        label_ids = [tree.nodes[column].label.pk for column in columns]
        # Before any answer, a text that shares nothing with the codebook leaves the labels about level.
        least = max(SUGGEST_FROM, 1.5 * own[question.leaves].min() * is_guessing)
        if fits and not named.any():
            yield []
        else:
            yield label_ids if fits and own[likeliest] >= least and not tree.breach(label_ids) else None


def _disputed(
    predictions: Predictions, tree: Tree, labelled: Labelled, task: Task
) -> Iterator[doubts.Disputed]:
    counts = task.answers.sum(axis=0)
    for _done, rows in batches(np.arange(len(labelled.unit_ids))):
        unit_ids = labelled.unit_ids[rows]
        strengths = disputes(task.rows(rows), predictions.of(tree, unit_ids).probabilities, counts)
        places = np.flatnonzero(strengths)
        for place, expected in zip(places, _offers(predictions, tree, unit_ids[places]), strict=True):
            given = [tree.nodes[column].label.pk for column in np.flatnonzero(task.chosen[rows[place]])]
            if expected is not None and expected != given:
                yield doubts.Disputed(float(strengths[place]), int(labelled.final_ids[rows[place]]), expected)
