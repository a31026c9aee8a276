"""The quick recipe against the studies' `svm`, the labels that each strategy saves, and planted mistakes.

One set of defaults serves all the data sets. Figures are means over the folds, held out in turn.

python -m benchmarks.learning [quality] [labels] [mistakes] [--encoder NAME] [--folds 0 1 2 3 4]
"""

import argparse
from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import gmean
from sklearn.calibration import calibration_curve

from benchmarks.labelled_sets import SETS, load
from modeling.learners.mistakes import disputes
from modeling.learners.names import DEFAULT, DEFAULT_ENCODER, RANDOM, STRATEGIES
from modeling.learners.quick import Lesson, Training
from modeling.learners.recipes import RECIPES, SVM
from modeling.learners.savings import labels_needed
from modeling.learners.scoring import f1_scores
from modeling.learners.simulation import stops
from modeling.learners.svm import Svm
from modeling.learners.task import Task

OURS, THEIRS = 300, 1200  # labels
LARGE_SETS = [name for name in SETS if name != "hebei-documents"]  # which has too few rows for 1,200
WRONG = 0.05


def baseline(data, rows, tested):
    model = Svm.fit(RECIPES[SVM], data.examples.rows(rows))
    return f1_scores(model.predict(data.examples.rows(tested).texts).chosen, data.task.rows(tested))


def trained(data, task, rows):
    points = data.replay.points
    return Training(
        Lesson(points[rows], data.replay.groups[rows], [task], data.replay.descriptions, points[:0])
    )


def quality(name, encoder, fold):
    data = load(name, encoder)
    rows, tested = data.split(fold)
    [ours] = trained(data, data.task.rows(rows), rows).model.predict(data.replay.points[tested])
    truth = data.task.rows(tested)
    # Calibration, on the cells that matter: the many near 0 would hide any error.
    likely = ours.probabilities > 0.05
    observed, promised = calibration_curve(
        truth.carried[likely], ours.probabilities[likely], n_bins=10, strategy="quantile"
    )
    return [*f1_scores(ours.chosen, truth), *baseline(data, rows, tested), abs(observed - promised).mean()]


def curves(name, encoder, fold):
    data = load(name, encoder)
    pool, tested = data.split(fold)
    found = {"svm": baseline(data, pool[:THEIRS], tested).macro}
    for strategy in STRATEGIES:
        at = stops({RANDOM: THEIRS, DEFAULT: 2 * OURS}.get(strategy, OURS))
        found[strategy] = [scores[0].macro for scores in data.replay.curve(strategy, pool, tested, at, fold)]
    return found


def planted(name, encoder, seed):
    """One label of each spoiled row becomes another, drawn as often as labels are used."""
    data, chance = load(name, encoder), np.random.default_rng(seed)
    chosen, rows = data.task.chosen.copy(), np.arange(len(data.texts))
    wrong = chance.choice(rows, round(WRONG * len(rows)), replace=False)
    for row in wrong:
        use = data.task.chosen.sum(axis=0) * ~chosen[row]
        chosen[row, chance.choice(np.flatnonzero(chosen[row]))] = False
        chosen[row, chance.choice(len(use), p=use / use.sum())] = True
    task = Task(data.task.question, chosen, data.task.judged)
    [held_out] = trained(data, task, rows).predict_held_out(rows)
    strength = disputes(task, held_out.probabilities, task.answers.sum(axis=0))
    is_wrong = np.isin(np.argsort(-strength)[: np.count_nonzero(strength)], wrong)
    return [len(wrong), is_wrong[:20].sum(), is_wrong[: len(wrong)].sum(), len(is_wrong), is_wrong.sum()]


def needed(curve, level):
    """If it never reaches the level, one more than the end of the curve, which the table shows as such."""
    at = stops(10**5)[: len(curve)]
    return labels_needed(at, curve, level) or at[-1] + 1


def table(heads, rows):
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def show_quality(measure):
    results = np.array(measure(quality, SETS))
    micro, macro, their_micro, their_macro, miscalibration = results.mean(axis=1).T
    columns = {
        "Macro F1": macro,
        "`svm`": their_macro,
        "Macro ratio": macro / their_macro,
        "The same, first fold": results[:, 0, 1] / results[:, 0, 3],
        "Micro F1": micro,
        "`svm`, micro": their_micro,
        "Micro ratio": micro / their_micro,
        "Calibration error": miscalibration,
    }
    show("Set", SETS, columns)


def show_labels(measure):
    results = measure(curves, LARGE_SETS)
    means = [{key: np.mean([fold[key] for fold in folds], axis=0) for key in folds[0]} for folds in results]
    place = stops(OURS).index(OURS)

    def at_ours(sets, strategy):
        return np.array([each[strategy][place] for each in sets])

    def labels(strategy, levels):
        return np.array([needed(each[strategy], level) for each, level in zip(means, levels, strict=True)])

    svm, firsts = np.array([each["svm"] for each in means]), [folds[0] for folds in results]
    columns = {f"`svm`, {THEIRS:,} labels": svm} | {f"`{name}`": at_ours(means, name) for name in STRATEGIES}
    columns["`default` / `svm`"] = at_ours(means, DEFAULT) / svm
    columns["The same, first fold"] = at_ours(firsts, DEFAULT) / [each["svm"] for each in firsts]
    columns["`default` / `random`, first fold"] = at_ours(firsts, DEFAULT) / at_ours(firsts, RANDOM)
    show(f"Macro F1, {OURS} labels", LARGE_SETS, columns)

    columns = {}
    for goal, levels in ("`svm`'s", svm), (f"own at {OURS}", at_ours(means, DEFAULT)):
        ours, random = labels(DEFAULT, levels), labels(RANDOM, levels)
        columns |= {
            f"`default`, to {goal}": ours,
            f"`random`, to {goal}": random,
            f"Ratio, {goal}": ours / random,
        }
    ratios = (each[DEFAULT] / each[RANDOM][: len(each[DEFAULT])] for each in means)
    show("Labels needed", LARGE_SETS, columns | {"Lowest F1 ratio to `random`": [*map(min, ratios)]})


def show(title, names, columns):
    def cells(figures):
        return [f"{each:.0f}" if each >= 10 else f"{each:.3f}" for each in figures]

    rows = [[f"`{name}`", *cells(row)] for name, *row in zip(names, *columns.values(), strict=True)]
    table([title, *columns], [*rows, ["Geometric mean", *cells(map(gmean, columns.values()))]])


def show_mistakes(measure):
    heads = ["Set", "Planted", "Among the first 20", "Among as many as were planted", "Listed", "Among those"]
    means = np.mean(measure(planted, SETS), axis=1)
    table(heads, [[f"`{name}`", *(f"{n:.0f}" for n in row)] for name, row in zip(SETS, means, strict=True)])


def main():
    parts = {"quality": show_quality, "labels": show_labels, "mistakes": show_mistakes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--encoder", default=DEFAULT_ENCODER, help="A name, a folder, or none.")
    parser.add_argument("--folds", nargs="+", type=int, default=range(5))
    options = parser.parse_args()

    def measure(work: Callable, names: list[str]) -> list[list]:
        jobs = (delayed(work)(name, options.encoder, fold) for name in names for fold in options.folds)
        results = iter(Parallel(n_jobs=-1)(jobs))
        return [[next(results) for _fold in options.folds] for _name in names]

    for name in SETS:  # embeds each once, with every core
        load(name, options.encoder)
    for part in options.parts:
        parts[part](measure)


if __name__ == "__main__":
    main()
