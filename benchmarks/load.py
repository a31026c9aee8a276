"""Annotators who never pause, while an import and retraining run, on each stack. All of it is on loopback.

It fails on a server error, a unit with more answers than it was to get, or an answer not stored exactly once.

python -m benchmarks.load [sqlite] [postgresql] [--annotators 32] [--units 100000]
"""

import argparse
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness import (
    Annotator,
    Client,
    disk_sync_time,
    import_by_page,
    invited,
    real_passages,
    wait_for_jobs,
    write_table,
)
from tests.policyhub.site.working import move, stored_keys
from tests.stacks import running

LONGEST = 600  # seconds of labelling


def measure(kind: str, folder: Path, passages: list[str], people: int, rows: int) -> dict[str, object]:
    with running(kind, folder / "home") as stack, ExitStack() as started:
        stack.run("import", "p", write_table(folder / "first.csv", passages, rows, labelled=0.01))
        sites = [started.enter_context(stack.serving())]
        if stack.postgres:
            sites.append(started.enter_context(stack.serving(role="web")))
        (manager := Client(sites[0].url)).become_administrator(sites[0].setup_link())
        clients = [invited(manager, sites[0].url, f"annotator{number}") for number in range(people)]
        for number, client in enumerate(clients):
            move(client, sites[number % len(sites)])
        wait_for_jobs(manager)
        saved, seconds, errors, holders, is_over = [], [], [], defaultdict(set), threading.Event()

        def label(client: Client) -> None:
            annotator = Annotator(client, "p")
            while not is_over.is_set():
                for unit in annotator.reply["hand"]:
                    holders[unit["item"]].add(annotator.owner)
                began = time.perf_counter()
                try:
                    saved.append(annotator.answer())
                    seconds.append(time.perf_counter() - began)
                except RuntimeError as error:
                    errors.append(str(error))

        def finished() -> Counter:
            return Counter(task for (task,) in stack.query("SELECT task FROM core_job WHERE state = 'done'"))

        before, began = finished(), time.monotonic()
        with ThreadPoolExecutor(people) as threads:
            working = [threads.submit(label, client) for client in clients]
            try:
                import_by_page(manager, write_table(folder / "more.csv", passages, rows // 10, 0.01, "more"))
                while time.monotonic() - began < LONGEST:
                    done = finished() - before
                    if done["modeling.triggers.train"] and any("import" in task for task in done):
                        break
                    time.sleep(1)
            finally:
                is_over.set()
        for each in working:
            each.result()
        wanted = dict(stack.query("SELECT id, answers_wanted FROM coding_item"))
        stored = Counter(stored_keys(stack))
        faults = {
            "Server errors": len(errors),
            "Failed jobs": len(stack.query("SELECT id FROM core_job WHERE state = 'failed'")),
            "Units handed to more people than asked": sum(
                len(own) > wanted[item] for item, own in holders.items()
            ),
            "Answers not stored exactly once": (stored - Counter(saved)).total()
            + (Counter(saved) - stored).total(),
            "Import or retraining did not finish": int(time.monotonic() - began > LONGEST),
        }
    print(*set(errors), sep="\n", file=sys.stderr)
    return faults | {
        "Answers saved": f"{len(saved):,} in {time.monotonic() - began:.0f} s",
        "A save, median and longest": f"{statistics.median(seconds):.2f} and {max(seconds):.1f} s",
        "Disk sync": f"{disk_sync_time(folder) * 1000:.1f} ms",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stacks", nargs="*", default=["sqlite", "postgresql"])
    parser.add_argument("--annotators", type=int, default=32)
    parser.add_argument("--units", type=int, default=100_000)
    options, passages, results = parser.parse_args(), real_passages(), []
    for kind in options.stacks:
        with tempfile.TemporaryDirectory() as folder:
            results.append(measure(kind, Path(folder), passages, options.annotators, options.units))
    print(f"| | {' | '.join(options.stacks)} |\n{'|---' * (len(results) + 1)}|")
    for name in results[0]:
        print(f"| {name} | {' | '.join(str(each[name]) for each in results)} |")
    sys.exit(any(value for each in results for value in each.values() if isinstance(value, int)))


if __name__ == "__main__":
    main()
