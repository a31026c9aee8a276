"""Times a manager's and a reviewer's work, on a small and a large project, in one run.

python -m benchmarks.team [SMALL LARGE]
"""

import csv
import json
import random
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import (
    LABELS,
    Annotator,
    Client,
    median_time,
    print_table,
    real_passages,
    stop_retraining,
    timed,
    wait_for_jobs,
    write_table,
)
from tests.running import policyhub, serving

PROJECT = "/projects/p/"
AHEAD = 0.05  # the part that one person has labelled, and that waits for a second


def write_answers(path: Path, units: range, *coders: str) -> Path:
    chance = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as stream:
        rows = ((f"u{unit}", coder, chance.choice(LABELS)) for unit in units for coder in coders)
        csv.writer(stream).writerows([("id", "coder", "labels"), *rows])
    return path


class Reviewer:
    """Decides through the form, and follows it to the next conflict."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._open(f"{PROJECT}review/")

    def _open(self, address: str) -> None:
        self.client.request(address)
        self.address = self.client.location
        self.page = self.client.request(self.address).decode()

    def decide(self) -> None:
        hidden = dict(re.findall(r'name="(revision|seen_at)" value="([^"]+)"', self.page))
        dimension, label = re.search(r'(?s)data-compares="(\d+)".*?value="(\d+)"', self.page).groups()
        self.client.form(self.address, labels=json.dumps({dimension: [int(label)]}), **hidden)
        self._open(self.client.location)


def measure(folder: Path, passages: list[str], rows: int) -> dict[str, float]:
    home, half = folder / "home", rows // 2
    policyhub(home, "import", "p", write_table(folder / "table.csv", passages, rows, labelled=0.02))
    answers = write_answers(folder / "answers.csv", range(half), "x", "y")
    seconds = {"Command: `import` of as many answers": timed(policyhub, home, "import", "p", answers)}
    for name in "out.csv", "out.xlsx", "out.jsonl":
        seconds[f"Command: `export --answers --out {name}`"] = timed(
            policyhub, home, "export", "p", "--answers", "--out", name
        )
    with serving(home) as site:
        client = Client(site.url)
        client.become_administrator(site.setup_link())
        stop_retraining(client)
        client.form(f"{PROJECT}team/", username="colleague", role="1")
        wait_for_jobs(client)
        seconds["**Page: decide and get the next conflict**"] = median_time(
            Reviewer(client).decide, repeats=31
        )
        for page in "", "rounds/", "progress/", "codebook/":
            seconds[f"Page: {page.strip('/') or 'overview'}"] = median_time(
                client.request, PROJECT + page, repeats=3
            )

        client.form(f"{PROJECT}rounds/", plan="", per_unit="2", double_percent="10")
        ahead = write_answers(folder / "ahead.csv", range(half, half + int(rows * AHEAD)), "admin")
        policyhub(home, "import", "p", ahead, "--coders", "members")
        wait_for_jobs(client)
        seconds["Page: save, a twentieth ahead of the second person"] = median_time(
            Annotator(client, "p").answer, repeats=51
        )

        def start(kind: str, **fields: str) -> None:
            page = client.request(f"{PROJECT}rounds/{kind}/").decode()
            admin = re.search(r'value="(\d+)"[^>]*>\s*admin', page)[1]
            client.form(f"{PROJECT}rounds/{kind}/", start="", people=admin, **fields)
            if client.location is None:
                raise RuntimeError(f"the {kind} round was refused")

        seconds["Page: assign all open units"] = timed(lambda: start("reading", readers="1"))
        seconds["Job: the queue follows"] = timed(wait_for_jobs, client)
        seconds["Page: save in reading order"] = median_time(Annotator(client, "p").answer, repeats=51)
        seconds["Page: start a re-labelling"] = timed(lambda: start("relabel", size="50"))
    return seconds


def main(small: int = 2000, large: int = 100_000) -> None:
    passages, results = real_passages(), {}
    for rows in small, large:
        with tempfile.TemporaryDirectory() as folder:
            results[f"{rows:,} units"] = measure(Path(folder), passages, rows)
    print_table(results)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
