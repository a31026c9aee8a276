"""Times each feature through command, page and API, on a small and a large project, in one run.

python -m benchmarks.speed [SMALL LARGE]
"""

import json
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

import psutil

from benchmarks.harness import (
    LABELS,
    Annotator,
    Client,
    disk_sync_time,
    import_by_page,
    median_time,
    print_table,
    real_passages,
    stop_retraining,
    timed,
    wait_for_jobs,
    write_table,
)
from tests.running import chromium, policyhub, serving, until

LABELLED = 0.08
SAVES = 300
PAGES = [
    "",
    "label/",
    "units/",
    "documents/",
    "codebook/",
    "imports/",
    "model/",
    "export/",
    "audit/",
    "jobs/",
]
SEARCHES = {
    "a word": {"q": "补贴"},
    "words, dates and a field": {"q": "企业 -处罚", "first": 2010, "field1": "region", "value1": "R1"},
}

# Until the frame with the next text is painted, for someone who takes a fifth of a second for each unit.
KEY_TO_NEXT_TEXT = """async () => {
  const page = document.getElementById("workbench");
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  press("1");
  await new Promise((done) => setTimeout(done, 200));
  const [item, start] = [page.dataset.item, performance.now()];
  press("Enter");
  do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  while ([item, ""].includes(page.dataset.item));
  return (performance.now() - start) / 1000;
}"""


def saves_during_jobs(client: Client, annotator: Annotator) -> float:
    """The 95th percentile, with an annotator who takes a tenth of a second for each unit."""
    times = []

    def save_and_pause() -> None:
        times.append(timed(annotator.answer))
        time.sleep(0.1)

    save_and_pause()
    wait_for_jobs(client, save_and_pause)
    return sorted(times)[int(0.95 * len(times))]


def key_to_next_text(client: Client, url: str) -> float:
    with chromium() as browser:
        page = browser.new_page()
        page.context.add_cookies([{"name": n, "value": v, "url": url} for n, v in client.cookies.items()])
        page.goto(f"{url}/projects/p/label/")
        page.wait_for_selector("#bench")
        return statistics.median(page.evaluate(KEY_TO_NEXT_TEXT) for _ in range(40))


def through_the_api(client: Client, url: str) -> dict[str, float]:
    page = client.request("/tokens/", b"name=bench", "application/x-www-form-urlencoded").decode()
    program, base = Client(url), "/api/v1/projects/p/"
    program.headers["Authorization"] = "Bearer " + re.search(r"policyhub_\w{48}", page)[0]

    def answer() -> None:
        hand = program.call(f"{base}next/")
        body = {"labels": {"labels": LABELS[:1]}, "revision": hand["revision"]}
        program.request(
            f"{base}units/{hand['units'][0]['id']}/answer/", json.dumps(body).encode(), "application/json"
        )

    def predict() -> None:
        asked = program.call(f"{base}predictions/", texts=["设立专项资金。"] * 100)
        until(lambda: json.loads(program.request(f"{base}predictions/{asked['id']}/"))["results"])

    return {
        "API: next unit, and its answer": median_time(answer, repeats=50),
        "API: a page of 1,000 units": median_time(program.request, f"{base}units/?limit=1000"),
        "API: predict 100 new texts": timed(predict),
    }


def measure(folder: Path, passages: list[str], rows: int) -> dict[str, float]:
    home = folder / "home"
    table = write_table(folder / "table.csv", passages, rows, LABELLED)
    seconds = {
        "Disk sync": disk_sync_time(folder),
        "Command: `--help`": median_time(policyhub, home, "--help"),
        "Command: `import`": timed(policyhub, home, "import", "p", table),
        "Command: the same `import` again": timed(policyhub, home, "import", "p", table),
        "Command: `train`": timed(policyhub, home, "train", "p"),
        "Command: `export`": timed(policyhub, home, "export", "p", "--out", folder / "out.csv"),
    }
    for name, *arguments in ("archive", "p", "--out", "p.zip"), ("open", "p.zip"):
        site_folder = home if name == "archive" else folder / "other"
        seconds[f"Command: `{name}`"] = timed(policyhub, site_folder, name, *arguments)
    start = time.perf_counter()
    with serving(home) as site:
        client = Client(site.url)
        client.become_administrator(site.setup_link())
        seconds["Command: `serve`, to signed in"] = time.perf_counter() - start
        stop_retraining(client)
        wait_for_jobs(client)

        annotator = Annotator(client, "p")
        saves = sorted(timed(annotator.answer) for _ in range(SAVES))
        seconds["**Page: save and get next, median**"] = statistics.median(saves)
        seconds["Page: the same, 95th percentile"] = saves[int(0.95 * SAVES)]
        seconds["Page: key press to next text"] = key_to_next_text(client, site.url)
        for page in PAGES:
            seconds[f"Page: {page.strip('/') or 'overview'}"] = median_time(
                client.request, f"/projects/p/{page}"
            )
        for name, query in SEARCHES.items():
            seconds[f"Page: search by {name}"] = median_time(
                client.request, f"/projects/p/units/?{urlencode(query)}"
            )
        seconds["Page: download the export"] = timed(client.request, "/projects/p/export/?download")
        seconds |= through_the_api(client, site.url)

        more = write_table(folder / "more.csv", passages, 1000, LABELLED, prefix="more")
        seconds["Page: import 1,000 more rows, and predict them"] = timed(
            lambda: (import_by_page(client, more), wait_for_jobs(client))
        )
        annotator = Annotator(client, "p")
        client.form(annotator.api.replace("/api", "") + "train/")
        seconds["Page: save during training, 95th percentile"] = saves_during_jobs(client, annotator)
        import_by_page(client, write_table(folder / "again.csv", passages, rows, LABELLED, prefix="again"))
        seconds["Page: save during an import, 95th percentile"] = saves_during_jobs(client, annotator)

        time.sleep(3)  # the last job's process is still ending
        server = psutil.Process(site.process.pid)
        memory = sum(process.memory_full_info().pss for process in [server, *server.children(recursive=True)])
        print(f"{rows:,} units: {memory / 2**20:.0f} MB in all processes afterwards (PSS)", file=sys.stderr)
    return seconds


def main(small: int = 1000, large: int = 100_000) -> None:
    passages, results = real_passages(), {}
    for rows in small, large:
        with tempfile.TemporaryDirectory() as folder:
            results[f"{rows:,} units"] = measure(Path(folder), passages, rows)
    print_table(results)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
