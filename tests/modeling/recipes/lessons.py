"""Made-up examples, and short ways to run a recipe."""

import random
from dataclasses import replace

import numpy as np

from modeling.learners.examples import Examples, Text
from modeling.learners.recipes import RECIPES
from modeling.models import live_version
from modeling.recipes import jobs
from policyhub.core.jobs.run import run_here
from tests.modeling.made_up import WORDS, sentence, task_of

NAMES = ["供给", "供给 > 资金", "供给 > 人才", "环境", "环境 > 法规"]
WITHIN = [[name.startswith(other) for other in NAMES] for name in NAMES]


def examples(count, multi_label=False, seed=0, **rules):
    chance = random.Random(seed)
    answers = [chance.sample(list(WORDS), 1 + (multi_label and row % 3 == 0)) for row in range(count)]
    texts = [Text("", "，".join(sentence(label, chance, 3) for label in own)) for own in answers]
    task = task_of([[name in own for name in NAMES] for own in answers], multi_label, within=WITHIN, **rules)
    return Examples(texts, task, np.arange(count), [10, 11, 12, 13, 14], NAMES, [""] * len(NAMES))


def brisk(name, encoder, **changes):
    from tests.modeling.tiny import BRISK

    return replace(RECIPES[name], **({"encoder": encoder, **BRISK} | changes))


def trained(codebook, recipe, **options):
    run_here(jobs.request_run(codebook, recipe, send=False, **options))
    return live_version(codebook)
