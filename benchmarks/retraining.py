"""Time and memory of the loop on large Chinese corpora, and what annotators feel of it.

The embeddings are made up and put in place beforehand: their values change neither time nor memory.

python -m benchmarks.retraining [--million]
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.harness import LABELS, Annotator, Client, real_passages, stop_retraining, timed, wait_for_jobs
from benchmarks.speed import saves_during_jobs
from tests.running import COMMAND, ROOT, environment, policyhub, serving

ENCODER = {"POLICYHUB_ENCODER": "/made-up"}
UNITS_IN_DOCUMENT = 25
MANY_LABELS = [f"Topic {topic} > Subtopic {topic}-{leaf}" for topic in range(22) for leaf in range(5)]

PUT_EMBEDDINGS = """
from policyhub.site.startup import migrate, start_django; start_django(); migrate()
import numpy as np
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import scheme_of
from modeling.corpus import Corpus, batches, text_ids
from modeling.labelled import descriptions_of
from modeling.vectors import VectorStore
codebook = Codebook.objects.get()
ids = np.concatenate([Corpus(codebook).text_ids, text_ids(descriptions_of(scheme_of(codebook).trees))])
store, chance = VectorStore(codebook.project_id, "/made-up"), np.random.default_rng(0)
for _done, batch in batches(np.sort(ids), 20_000):
    store.put(batch, chance.standard_normal((len(batch), 384)) / 384**0.5)
"""


def write_corpus(path: Path, passages: list[str], rows: int, labelled: int, labels: list[str]) -> Path:
    """Each text joins halves of two real passages, so that hardly any is a copy. Labels are random."""
    chance = random.Random(rows)
    with path.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["text", "labels", "document"])
        for row in range(rows):
            first, second = chance.choices(passages, k=2)
            chosen = chance.sample(labels, chance.randint(1, 3) if labels is LABELS else 1)
            cell = "|".join(chosen) * (chance.random() * rows < labelled)
            text = first[: len(first) // 2] + second[len(second) // 2 :]
            table.writerow([text, cell, f"{path.stem}-{row // UNITS_IN_DOCUMENT}"])
    return path


def train(home: Path) -> str:
    start, peak = time.perf_counter(), 0
    command = [*COMMAND, "train", "p", "--json"]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, env=environment(home, **ENCODER), **quiet) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if not json.load(process.stdout)["encoder"]:
            raise RuntimeError("the embeddings were not used")
    return f"{time.perf_counter() - start:.1f} s | {peak / 2**20:,.0f} MB"


def prepare(folder: Path, passages: list[str], rows: int, labelled: int, labels: list[str]) -> Path:
    home = folder / "home"
    for part in range(parts := -(-rows // 250_000)):
        table = write_corpus(
            folder / f"{part}.csv", passages[part::parts], rows // parts, labelled // parts, labels
        )
        policyhub(home, "import", "p", table)
    subprocess.run([sys.executable, "-c", PUT_EMBEDDINGS], env=environment(home), cwd=ROOT, check=True)
    return home


def on_the_server(home: Path) -> str:
    with serving(home, **ENCODER) as site:
        client = Client(site.url)
        client.become_administrator(site.setup_link())
        stop_retraining(client)
        wait_for_jobs(client)
        annotator = Annotator(client, "p")
        client.form(annotator.api.replace("/api", "") + "train/")
        start, busy = time.perf_counter(), saves_during_jobs(client, annotator)
        seconds = time.perf_counter() - start
        idle = sorted(timed(annotator.answer) for _ in range(100))[95]
        client.request("/projects/p/model/")
        page = timed(client.request, "/projects/p/model/")
    return f"{seconds:.1f} s | {idle * 1000:.0f} ms | {busy * 1000:.0f} ms | {page * 1000:.0f} ms"


def main() -> None:
    passages = real_passages()
    sizes = [(8000, 800, LABELS), (80_000, 8000, LABELS), (80_000, 8000, MANY_LABELS)]
    heads = [
        "Units",
        "Labelled",
        "Labels",
        "`train`",
        "Peak memory",
        "By button",
        "Save, idle",
        "Save meanwhile",
        "Scores page",
    ]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for rows, labelled, labels in [(1_000_000, 8000, LABELS)] if "--million" in sys.argv else sizes:
        with tempfile.TemporaryDirectory() as folder:
            home = prepare(Path(folder), passages, rows, labelled, labels)
            figures = train(home), on_the_server(home) if rows < 1_000_000 else " | ".join("––––")
        print(f"| {rows:,} | {labelled:,} | {len(labels)} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
