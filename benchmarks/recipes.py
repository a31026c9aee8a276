"""The recipes against each other, the ablation, and the training loop against a plain one. No Django.

The test part is a fifth that no setting was chosen on. Finished runs are kept in --keep, so a benchmark
that is cut off goes on from there.

python -m benchmarks.recipes [english] [chinese] [ablation] [speed] [--encoder NAME] [--seeds N]
"""

import argparse
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.labelled_sets import load
from benchmarks.learning import table
from modeling.learners import comparing
from modeling.learners.finetuning.machine import Machine
from modeling.learners.material import Material, Workshop
from modeling.learners.mining import mine
from modeling.learners.names import DEFAULT_ENCODER
from modeling.learners.pretrained import locate
from modeling.learners.recipes import ABLATION, CHINESE_ENCODER, RECIPES

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH = {
    "cap-sotu": ["cascade", "flat"],
    "cclw-instruments": ["focal", "label-attention", "bce"],
    "cap-us-bills": ["flat"],
    "coronanet-china": ["bce"],
}
ABLATION_SET, ABLATION_UNITS, ABLATION_SEEDS = "coronanet-china", 500, 5
TERMS = 15  # as many as the study approved; here the miner's first, from the texts to learn from
SPEED_UNITS = {"cap-us-bills": 480, "cclw-instruments": 128}
FIGURES = ["macro_f1", "micro_f1", "samples_f1", "accuracy", "top_level_accuracy"]


def material_of(name, encoder, fold=0, levels=None, units=None):
    data = load(name, encoder, levels)
    learnt, tested = data.split(fold)
    if fold:  # settings are tried on another fold, with the first out of sight
        learnt = learnt[data.folds[learnt] != 0]
    rows = np.concatenate([learnt[:units], tested])
    terms = [each.term for each in mine([data.texts[row] for row in learnt[:units]])[:TERMS]]
    points = data.replay.points
    examples = replace(data.examples.rows(rows), terms=terms)
    return Material(examples, np.isin(rows, tested), points[rows], data.replay.descriptions, points[:0])


def show(title, material, recipes, seeds, folder):
    runs, planned = defaultdict(list), comparing.entries(list(recipes.values()), range(seeds))
    for entry, figures in comparing.compare(planned, lambda recipe: material, Workshop(), folder):
        runs[entry.place].append(figures)
    rows = []
    for place, name in enumerate(recipes):
        summed = comparing.summed_up(runs[place])
        cells = [f"{mean:.3f}" + (f" ± {sd:.3f}" if sd else "") for mean, sd in map(summed.get, FIGURES)]
        rows.append([name, *cells, f"{summed['seconds'][0]:.0f}"])
    sizes = f"{(~material.is_test).sum():,} + {material.is_test.sum():,}"
    table([f"`{title}`, {sizes}", *FIGURES, "seconds"], rows)


def english(options):
    for name in options.sets:
        names = ["svm", "quick", *ENGLISH[name], "deep"]
        recipes = {each: replace(RECIPES[each], encoder=options.encoder) for each in names}
        material = material_of(name, options.encoder)
        show(name, material, recipes, options.seeds or 1, options.keep / name)


def chinese(options):
    encoders = {
        "svm": "",
        "quick": "",
        "cascade": CHINESE_ENCODER,
        "flat": CHINESE_ENCODER,
        "deep": DEFAULT_ENCODER,
    }
    recipes = {name: replace(RECIPES[name], encoder=encoder) for name, encoder in encoders.items()}
    name = "state-council-titles"
    show(name, material_of(name, DEFAULT_ENCODER), recipes, options.seeds or 1, options.keep / name)


def ablation(options):
    whole = replace(RECIPES["label-attention"], encoder=options.encoder)
    recipes = {name: replace(whole, **changes) for name, changes in ABLATION.items()}
    recipes |= {name: RECIPES[name] for name in ("svm", "quick")}
    material = material_of(ABLATION_SET, options.encoder, levels=1, units=ABLATION_UNITS)
    show(ABLATION_SET, material, recipes, options.seeds or ABLATION_SEEDS, options.keep / "ablation")


def plain_loop(encoder, texts, truth, length, size):
    """As a notebook would: every text padded to one length, in random order, in single precision."""
    folder, device = locate(encoder), Machine().device
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    started = time.perf_counter()
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=truth.shape[1])
    optimiser = torch.optim.AdamW(model.to(device).train().parameters(), lr=2e-5)

    def batches():
        for start in range(0, len(texts), size):
            part = texts[start : start + size]
            tokens = tokenizer(
                part, padding="max_length", truncation=True, max_length=length, return_tensors="pt"
            )
            yield tokens.to(device), torch.tensor(truth[start : start + size], device=device).float()

    for tokens, labels in batches():
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(model(**tokens).logits, labels).backward()
        optimiser.step()
    trained = time.perf_counter()
    with torch.no_grad():
        for tokens, _labels in batches():
            model.eval()(**tokens).logits.cpu()
    return trained - started, time.perf_counter() - trained


def speed(options):
    """The plain loop pads no further than the longest text, and ours also validates and saves."""
    rows = []
    for name, count in SPEED_UNITS.items():
        data = load(name, "none")
        examples = data.examples.rows(data.split(0)[0][:count])
        recipe = replace(RECIPES["bce"], encoder=options.encoder, epochs=1)
        ours = {}
        for precision in dict.fromkeys([Machine().precision, torch.float32]):
            tuning = Workshop().fine_tuning(recipe, examples, 0)
            tuning.machine.precision, learnt = precision, np.flatnonzero(~tuning.is_validation)
            length = int(tuning.windows.widths.max())
            with tempfile.TemporaryDirectory() as folder:
                started = time.perf_counter()
                model = tuning.run(Path(folder))
                trained = time.perf_counter()
                model.predict(examples.rows(learnt).texts)
                ours[precision] = trained - started, time.perf_counter() - trained
        texts = [examples.texts[row].body for row in learnt]
        plain = plain_loop(options.encoder, texts, examples.task.chosen[learnt], length, recipe.batch_size)
        for precision, own in ours.items():
            ratios = (
                f"{theirs:.1f} / {mine:.1f} s = {theirs / mine:.1f}"
                for theirs, mine in zip(plain, own, strict=True)
            )
            rows.append([f"`{name}`", str(length), str(precision).removeprefix("torch."), *ratios])
    table(["Set", "Padded to", "Ours in", "Training, plain / ours", "Prediction, plain / ours"], rows)


def main():
    parts = {each.__name__: each for each in (english, chinese, ablation, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--encoder", default=SMALL_ENCODER, help="For the English sets.")
    parser.add_argument("--sets", nargs="+", choices=ENGLISH, default=list(ENGLISH))
    parser.add_argument("--seeds", type=int, help=f"By default 1, and {ABLATION_SEEDS} for the ablation.")
    parser.add_argument("--keep", type=Path, help="A folder. Empty it when the code has changed.")
    options = parser.parse_args()
    print(f"{Machine().name}, {Machine().precision}, threads: {torch.get_num_threads()}")
    with tempfile.TemporaryDirectory() as folder:
        options.keep = (options.keep or Path(folder)) / Path(options.encoder).name
        for part in options.parts:
            parts[part](options)


if __name__ == "__main__":
    main()
