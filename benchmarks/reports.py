"""How long each report page takes over HTTP, on 100,000 units and, with --million, on ten times as many.

Texts are real; metadata and labels are random. An answer is saved before each view, as on a working day.

python -m benchmarks.reports [--million]
"""

import csv
import random
import statistics
import sys
import tempfile
from pathlib import Path

from analytics.data.provinces import ENGLISH
from benchmarks.harness import LABELS, Annotator, Client, real_passages, stop_retraining, timed, wait_for_jobs
from tests.running import policyhub, serving

GOALS = [f"Goal {number}" for number in range(6)]
UNITS_IN_DOCUMENT = 25
LABELLED = 8000
PAGES = {
    "Shares by year": "",
    "Mentions by plan × economic region": "?measure=mentions&by=plan&then=economic-region",
    "Documents by province": "?measure=documents&by=province",
    "Shares by issuer, with a word": "?by=issuer&q=%E6%9C%8D%E5%8A%A1",
    "Cross-table": "crosstab/",
    "Heat": "heat/",
    "Co-occurrence": "network/",
    "PEI by plan": "priorities/?by=plan",
    "Corpus": "corpus/",
    "Units behind a number": "units/?of=year&is=2020&label=2",
}


def write_corpus(path: Path, passages: list[str], rows: int, labelled: int) -> Path:
    chance = random.Random(path.name)
    with path.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["text", "labels", "labels:goal", "document", "date", "region", "issuer", "source"])
        for row in range(rows):
            if row % UNITS_IN_DOCUMENT == 0:
                issuers = "|".join(f"第{chance.randrange(300)}局" for _ in range(chance.choice([1, 1, 1, 3])))
                date = f"{chance.randint(2000, 2024)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
                source = chance.choice(["plan", "directive", "news"])
                fields = [f"{path.stem}-{row}", date, chance.choice(list(ENGLISH)[:31]), issuers, source]
            labels = ["|".join(chance.sample(LABELS, chance.randint(1, 3))), chance.choice(GOALS)]
            is_labelled = chance.random() * rows < labelled
            table.writerow([chance.choice(passages), *(each * is_labelled for each in labels), *fields])
    return path


def prepare(folder: Path, rows: int) -> Path:
    passages, parts = real_passages(), -(-rows // 250_000)
    for part in range(parts):
        table = write_corpus(folder / f"{part}.csv", passages, rows // parts, LABELLED // parts)
        policyhub(folder / "home", "import", "p", table, "--random-sample")
    policyhub(folder / "home", "train", "p")
    return folder / "home"


def measure(home: Path) -> dict[str, tuple[float, float]]:
    """For each page: its first view after the import, in this order; and the median of later ones."""
    with serving(home) as site:
        client = Client(site.url)
        client.become_administrator(site.setup_link())
        stop_retraining(client)
        wait_for_jobs(client)
        annotator, times = Annotator(client, "p"), {name: [] for name in PAGES}
        for _round in range(4):
            for name, address in PAGES.items():
                annotator.answer()
                times[name].append(timed(client.request, f"/projects/p/report/{address}"))
    found = {name: (first, statistics.median(later)) for name, (first, *later) in times.items()}
    command = "report", "p", "shares", "--by", "year", "--dimension", "labels", "--json"
    return found | {
        "Command: shares by year": (timed(policyhub, home, *command), timed(policyhub, home, *command))
    }


def main() -> None:
    results = {}
    for rows in [100_000, *[1_000_000] * ("--million" in sys.argv)]:
        with tempfile.TemporaryDirectory() as folder:
            results[rows] = measure(prepare(Path(folder), rows))
    print(f"| | {' | '.join(f'{rows:,} | its first view' for rows in results)} | Ratio |")
    print("|---" * (2 + 2 * len(results)) + "|")
    for name in results[100_000]:
        own = [each[name] for each in results.values()]
        figures = " | ".join(f"{later:.2f} s | {first:.2f} s" for first, later in own)
        print(f"| {name} | {figures} | {own[-1][1] / own[0][1]:.1f} |")


if __name__ == "__main__":
    main()
