"""How often the shares' 95% intervals hold the truth, on fully labelled sets with most labels hidden.

Each repeat draws a new sample, and trains, ranks and estimates anew with the product's own code.

python -m benchmarks.coverage [--repeats 200] [--encoder NAME] [--sets NAME ...]
"""

import argparse
import csv
from collections import defaultdict
from functools import cache

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from scipy.stats import gmean

from analytics.measures.correction import Design
from analytics.measures.shares import BOUNDED, CORRECTED, EXACT, difference, estimate, reconciled
from analytics.measures.variables import Labels
from benchmarks.labelled_sets import SETS, load
from modeling.learners.names import DEFAULT, DEFAULT_ENCODER
from modeling.learners.quick import Lesson, Training, cross_folds
from modeling.learners.strategies import Known, Pool, rank
from modeling.learners.task import with_parents
from tests.running import SHARED

CHOSEN = 700
COMMON = 0.05  # the share of units from which a label is common
LATER = 0.25  # of the corpus: its newest units
NEWEST = 0.1
TOPPED_UP = 100
LARGEST_GROUPS = 12  # of each field
HEADLINE = "300 + 700 chosen"
KINDS = ["rare", "common", "subgroups", "subgroups, common labels", "differences", "mentions"]


@cache
def metadata(name):
    """[unit, group], the whole corpus first; pairs of groups to compare; documents; the newest units."""
    with (SHARED / "labelled" / name / "data.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if row["labels"]]
    dates = np.array([row.get("date") or "" for row in rows])
    years = [date[:4] for date in dates]
    periods = [year and str(int(year) // 5) for year in years]
    fields = [periods if len(set(periods)) > 2 else [date[:7] for date in dates], years]
    fields += [[row.get(field) or "" for row in rows] for field in ("region", "issuer")]
    groups, pairs = [np.ones(len(rows), dtype=bool)], []
    for values in map(np.array, fields):
        names, sizes = np.unique(values, return_counts=True)
        if len(names) > 1:
            pairs.append((len(groups), len(groups) + 1))
            groups += [values == each for each in names[np.argsort(-sizes)][:LARGEST_GROUPS]]
    documents = np.unique([row.get("document") or row["id"] for row in rows], return_inverse=True)[1]
    is_later = np.argsort(np.argsort(dates, kind="stable")) >= (1 - LATER) * len(rows)
    return np.column_stack(groups), pairs, documents, is_later


class Study:
    """A project in which these units are labelled, after its training."""

    def __init__(self, data, labelled, seed):
        self.data, self.labelled, replay = data, labelled, data.replay
        folds, rows = cross_folds(replay.text_ids, metadata(data.name)[2], seed), np.flatnonzero(labelled)
        tasks, points = [data.task.rows(rows)], replay.points
        lesson = Lesson(
            points[rows], replay.groups[rows], tasks, replay.descriptions, points[~labelled][:500]
        )
        training = Training(lesson, folds=folds[rows])
        self.probabilities, self.crossed = np.zeros((2, *data.task.chosen.shape), dtype=np.float32)
        self.predicted = np.zeros_like(data.task.chosen)
        for fold in np.unique(folds).tolist():
            own = folds == fold
            [prediction], [self.crossed[own]] = training.model.predict_beside(
                training.without(fold), points[own]
            )
            self.probabilities[own], self.predicted[own] = prediction
        self.probabilities[rows], self.predicted[rows] = training.predict_held_out(np.arange(len(rows)))[0]

    def chosen(self, chance):
        """By the default strategy. In a small set, half of the rest."""
        replay, task = self.data.replay, self.data.task
        rows, rest = np.flatnonzero(self.labelled), np.flatnonzero(~self.labelled)
        pool = Pool(
            replay.text_ids[rest],
            lambda own: [self.probabilities[rest[own]]],
            lambda own: replay.points[rest[own]],
        )
        counts = [task.answers[rows].sum(axis=0)]
        known = Known([task.question], counts, replay.text_ids[rows], lambda own: replay.points[rows[own]])
        picks = rank(DEFAULT, pool, known, min(CHOSEN, len(rest) // 2), chance)
        return np.isin(np.arange(len(self.labelled)), rest[[pick.row for pick in picks]])

    def shares(self, design, known, mentions=False):
        question, members = (
            self.data.task.question,
            sparse.csr_array(metadata(self.data.name)[0].astype(np.float32)),
        )
        arrays = {
            "answers": self.data.task.chosen,
            "probabilities": self.probabilities,
            "crossed": self.crossed,
        }
        everything, nothing = np.arange(len(question.within)), np.zeros(len(question.within), dtype=bool)
        most = self.data.task.chosen[known].sum(axis=1).max() if mentions else 1
        labels = Labels(lambda kind, rows: arrays[kind][rows], question, everything, nothing, mentions, most)
        found = estimate(labels, members, design, known, self.crossed.any(axis=1))
        return reconciled(found, question, mentions or not question.multi_label, mentions)

    def outcome(self, design):
        """For each kind of figure, rows of: covered, width, error, and the error of counting predictions."""
        groups, pairs, _documents, _later = metadata(self.data.name)
        task, sizes = self.data.task, groups.sum(axis=0)[:, None]
        truth = groups.T.astype(float) @ task.carried / sizes
        counted = groups.T.astype(float) @ with_parents(self.predicted, task.question.within) / sizes
        found = self.shares(design, self.labelled)
        rows = np.stack([*_compared(found.share, found.low, found.high, truth), counted - truth], axis=-1)
        is_common, is_estimate = truth[0] >= COMMON, found.labelled[:, 0] < sizes[:, 0]
        rows[(found.basis != CORRECTED) & ~np.isnan(found.low)] = np.nan  # certain, so no test of anything
        sampled = [(a, b) for a, b in pairs if not np.isin(found.basis[[a, b], 0], [EXACT, BOUNDED]).all()]
        gaps = [_compared(*difference(found, a, b), truth[a] - truth[b]) for a, b in sampled]
        mentioned, true_mentions = (
            self.shares(design, k, True) for k in (self.labelled, self.labelled | True)
        )
        of_mentions = _compared(
            mentioned.share[0], mentioned.low[0], mentioned.high[0], true_mentions.share[0]
        )
        present = (truth > 0) & is_estimate[:, None] & ~np.isnan(rows[..., 2])
        return {
            "rare": rows[0, ~is_common],
            "common": rows[0, is_common],
            "subgroups": rows[1:][present[1:]],
            "subgroups, common labels": rows[1:][(present & (truth >= COMMON))[1:]],
            "differences": np.vstack(
                [np.zeros((0, 4)), *(np.column_stack([*each, each[2]])[is_common] for each in gaps)]
            ),
            "mentions": np.column_stack([*of_mentions, of_mentions[2]]),
            "truth": truth[0, is_common],
        }


def _compared(share, low, high, truth):
    covered = np.where(np.isnan(low), np.nan, (low - 1e-9 <= truth) & (truth <= high + 1e-9))
    return [covered, high - low, share - truth]


def repeat(name, encoder, seed):
    data, chance = load(name, encoder), np.random.default_rng(seed)
    groups, _pairs, _documents, is_later = metadata(name)
    keys, outcomes = chance.random(len(groups)), {}

    def design(frontiers):
        return Design(np.broadcast_to(frontiers, keys.shape), keys < frontiers)

    for size in (size for size in (1000, 300) if 2 * size < len(keys)):
        frontier = np.sort(keys)[size]
        study = Study(data, keys < frontier, seed)
        outcomes[f"{size}"] = study.outcome(design(frontier))
        chosen = study.chosen(chance)
        outcomes[f"{size} + 700 chosen"] = Study(data, study.labelled | chosen, seed).outcome(
            design(frontier)
        )

    # The newest units came later, and their sample has caught up by a part drawn by chance.
    frontiers = np.where(is_later, frontier * chance.uniform(0.05, 1), frontier)
    topped = groups[:, chance.integers(1, groups.shape[1])]
    goal = np.append(np.sort(keys[topped]), np.ones(TOPPED_UP + 1))[TOPPED_UP]
    frontiers = np.where(topped, np.maximum(frontiers, goal), frontiers)
    study = Study(data, (keys < frontiers) | (chosen & ~is_later), seed)
    outcomes["300 + chosen, later import, top-up"] = study.outcome(design(frontiers))

    # A smaller import that the sample has hardly reached, first with its predictions, and then before them.
    is_newest = is_later & (np.cumsum(is_later[::-1])[::-1] <= NEWEST * len(keys))
    frontiers = np.where(is_newest, np.sort(keys[is_newest])[chance.integers(3)], frontier)
    study = Study(data, (keys < frontiers) | (chosen & ~is_newest), seed)
    outcomes["300 + chosen, import not yet sampled"] = study.outcome(design(frontiers))
    study.crossed[is_newest] = study.probabilities[is_newest] = 0
    outcomes["300 + chosen, import not yet sampled or predicted"] = study.outcome(design(frontiers))
    return outcomes


def print_coverage(results):
    print("| Labels | Figures | Covered | Worst set | Mean width | No interval | Error | Counting's error |")
    print("|---|---|---|---|---|---|---|---|")
    for scenario in sorted(results):
        for kind in KINDS:
            of_sets = [np.vstack([each[kind] for each in own]) for own in results[scenario].values()]
            rows = np.vstack(of_sets)
            given = rows[~np.isnan(rows[:, 0])]
            worst = min(np.nanmean(each[:, 0]) for each in of_sets if np.isfinite(each[:, 0]).any())
            covered, width = given[:, :2].mean(axis=0)
            error, counting = 100 * np.sqrt((given[:, 2:] ** 2).mean(axis=0))
            counting = f"{counting:.2f}" if kind in KINDS[:4] else ""
            figures = f"{covered:.1%} | {worst:.1%} | {100 * width:.1f} | {1 - len(given) / len(rows):.0%}"
            print(f"| {scenario} | {kind} | {figures} | {error:.2f} | {counting} |")


def print_gains(of_sets):
    """Against the exact variance of a plain sample of 300, drawn without replacement as ours is."""
    print("\n| Set | Variance ratio | Equal plain sample | Error | Counting's error |\n|---|---|---|---|---|")
    gains = []
    for name, outcomes in of_sets.items():
        units, truth = len(metadata(name)[0]), outcomes[0]["truth"]
        errors = (np.array([each["common"][:, 2:] for each in outcomes]) ** 2).mean(axis=0)
        ratio = gmean(truth * (1 - truth) * units / (units - 1) * (1 / 300 - 1 / units) / errors[:, 0])
        gains.append([ratio, 1 / ((1 / 300 - 1 / units) / ratio + 1 / units) / 300])
        figures = [*gains[-1], *100 * np.sqrt(errors.mean(axis=0))]
        print(f"| {name} | {' | '.join(f'{each:.2f}' for each in figures)} |")
    print("| geometric mean | {:.2f} | {:.2f} | | |".format(*gmean(gains)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--jobs", type=int, default=-1)
    asked = parser.parse_args()
    results = defaultdict(lambda: defaultdict(list))
    for name in asked.sets:
        load(name, asked.encoder)  # embeds once, before the workers need it
        work = (delayed(repeat)(name, asked.encoder, seed) for seed in range(asked.repeats))
        for outcomes in Parallel(asked.jobs)(work):
            for scenario, outcome in outcomes.items():
                results[scenario][name].append(outcome)
    print_coverage(results)
    print_gains(results[HEADLINE])


if __name__ == "__main__":
    main()
