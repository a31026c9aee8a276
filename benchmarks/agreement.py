"""Times the agreement command and page on made-up answers, at a small and a large number of them.

python -m benchmarks.agreement [SMALL LARGE]
"""

import csv
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Client, median_time, print_table
from tests.running import policyhub, serving

# Leaf labels, the most in one answer, coders in all, and coders of each unit.
SHAPES = {
    "15 labels, one each, 2 coders": (15, 1, 2, 2),
    "200 labels, up to 5 each, 2 of 10 coders": (200, 5, 10, 2),
    "200 labels, up to 10 each, 2 of 10 coders": (200, 10, 10, 2),
    "15 labels, up to 3 each, all of 85 coders": (15, 3, 85, 85),
}


def write_tables(folder: Path, answers: int, labels: int, most: int, coders: int, each: int) -> list[Path]:
    """A coder keeps each of a unit's labels four times in five, and otherwise takes one by chance."""
    chance, units = random.Random(0), range(answers // each)
    names = [f"Group {number // 10} > Label {number}" for number in range(labels)]
    given = [("id", "coder", "labels")]
    for unit in units:
        true = chance.sample(names, chance.randint(1, most))
        for coder in chance.sample(range(coders), each):
            chosen = {name if chance.random() < 0.8 else chance.choice(names) for name in true}
            given.append((f"u{unit}", f"coder {coder}", "|".join(sorted(chosen))))
    tables = {
        folder / "units.csv": [("id", "text"), *((f"u{unit}", f"Text {unit}") for unit in units)],
        folder / "answers.csv": given,
    }
    for path, rows in tables.items():
        with path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(rows)
    return list(tables)


def measure(folder: Path, answers: int) -> dict[str, float]:
    home, seconds = folder / "home", {}
    for number, (name, shape) in enumerate(SHAPES.items()):
        for table in write_tables(folder, answers, *shape):
            policyhub(home, "import", f"p{number}", table)
        command = (home, "agreement", f"p{number}", "--json")
        seconds[f"Command: {name}"] = median_time(policyhub, *command, repeats=3)
    with serving(home) as site:
        client = Client(site.url)
        client.become_administrator(site.setup_link())
        for number, name in enumerate(SHAPES):
            seconds[f"Page: {name}"] = median_time(
                client.request, f"/projects/p{number}/agreement/", repeats=3
            )
    return seconds


def main(small: int = 10_000, large: int = 100_000) -> None:
    results = {}
    for answers in small, large:
        with tempfile.TemporaryDirectory() as folder:
            results[f"{answers:,} answers"] = measure(Path(folder), answers)
    print_table(results)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
