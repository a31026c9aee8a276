"""Times the import of real documents, and the pages on them, for a tenth of a corpus and for all of it.

python -m benchmarks.splitting
"""

import gzip
import json
import os
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path

from benchmarks.harness import CORPUS, Client, import_by_page, median_time, print_table, timed, wait_for_jobs
from tests.running import COMMAND, environment, serving

PAGES = {
    "documents": "documents/",
    "documents with a word": "documents/?q=%E8%A1%A5%E8%B4%B4",
    "one document": "documents/1/",
}


def command(home: Path, *arguments: object) -> tuple[float, int]:
    """Its seconds, and its peak memory in bytes."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment(home), **quiet)
    _pid, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def measure(folder: Path, lines: list[str]) -> dict[str, float]:
    table, archive = folder / "corpus.jsonl", folder / "corpus.zip"
    table.write_text("".join(lines), encoding="utf-8")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for row in map(json.loads, lines):
            packed.writestr(f"{row['id']}.txt", row["text"].encode("gb18030"))
    home = folder / "home"
    seconds, memory = command(home, "import", "p", table, "--split")
    found = {"**Command: `import --split`**": seconds, "Its peak memory": memory}
    found["Command: the same again"] = command(home, "import", "p", table, "--split")[0]
    with serving(folder / "other") as site:
        client = Client(site.url)
        client.become_administrator(site.setup_link())
        client.form("/new-project/", title="p", name="p")
        found["Page: import them as a ZIP of text files"] = timed(
            lambda: (import_by_page(client, archive), wait_for_jobs(client))
        )
        for name, page in PAGES.items():
            found[f"Page: {name}"] = median_time(client.request, f"/projects/p/{page}")
        change = "/projects/p/documents/change/"
        found["Page: screen out all"] = timed(
            lambda: (client.form(change, action="screen", all_found="on", reason="x"), wait_for_jobs(client))
        )
    return found


def main() -> None:
    with gzip.open(CORPUS, "rt", encoding="utf-8") as stream:
        lines = list(stream)
    results = {}
    for part in lines[::10], lines:
        with tempfile.TemporaryDirectory() as folder:
            results[f"{len(part):,} documents"] = measure(Path(folder), part)
    print_table(results)


if __name__ == "__main__":
    main()
