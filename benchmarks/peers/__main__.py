"""PolicyHub beside Label Studio, doccano and Potato: the same texts, in one run, on loopback.

python -m benchmarks.peers [PRODUCT…] [--small 10000] [--large 100000] [--million]
"""

import argparse
import csv
import io
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path

from benchmarks.harness import disk_sync_time, real_passages, shown, timed, write_table
from benchmarks.peers.doccano import Doccano
from benchmarks.peers.label_studio import LabelStudio
from benchmarks.peers.ours import PolicyHub
from benchmarks.peers.potato import Potato
from benchmarks.peers.product import LABELS, Product, Save
from tests.running import chromium

PRODUCTS = {"policyhub": PolicyHub, "label-studio": LabelStudio, "doccano": Doccano, "potato": Potato}
SAVES, SAVING_SECONDS, KEY_PRESSES, PEOPLE, SECONDS = 100, 10, 20, 8, 15
RATE = f"Answers a second, {PEOPLE} annotators"

# It stays in the tab across a page load. The time is from the key to the frame that has another text.
STOPWATCH = """selector => {
  const text = () => document.querySelector(selector)?.innerText.trim();
  const now = () => performance.timeOrigin + performance.now();
  addEventListener("keydown", (event) => {
    if (["Enter", "ArrowRight"].includes(event.key)) sessionStorage.pressed = JSON.stringify([now(), text()]);
  }, true);
  const look = () => requestAnimationFrame(() => setTimeout(() => {
    const [since, before] = JSON.parse(sessionStorage.pressed || "[]");
    if (since && text() && text() !== before) {
      sessionStorage.took = now() - since;
      sessionStorage.pressed = "";
    }
    look();
  }));
  look();
}"""


def key_to_next_text(product: Product) -> dict[str, object]:
    client, scripts, seconds = product.person("reader"), {}, []
    with chromium() as browser:
        page = browser.new_page()
        page.context.add_cookies(
            [{"name": n, "value": v, "url": product.url} for n, v in client.cookies.items()]
        )
        page.add_init_script(f"({STOPWATCH})({product.text_selector!r})")
        page.on(
            "response",
            lambda reply: reply.request.resource_type == "script" and scripts.setdefault(reply.url, reply),
        )
        page.goto(product.url + product.labelling_page())
        page.wait_for_selector(product.text_selector, timeout=120_000)
        size = sum(len(reply.body()) for reply in list(scripts.values()))
        for _ in range(KEY_PRESSES):
            page.wait_for_timeout(700)
            page.keyboard.press(product.choose_key)
            page.wait_for_timeout(700)
            page.evaluate("sessionStorage.took = ''")
            page.keyboard.press(product.next_key)
            seconds.append(float(page.wait_for_function("() => sessionStorage.took").json_value()) / 1000)
    return {"Key press to next text": statistics.median(seconds), "JavaScript on the labelling page": size}


def median_save(save: Save) -> float:
    """Over as long a time for each product: a shared machine's speed changes from second to second."""
    seconds: list[float] = []
    while len(seconds) < SAVES or sum(seconds) < SAVING_SECONDS:
        seconds.append(timed(save))
    return statistics.median(seconds)


def together(product: Product) -> dict[str, object]:
    savers = [product.saver(product.person(f"person{place}"), place + 1) for place in range(PEOPLE)]
    saved, errors, began = [], [], time.monotonic()

    def work(save) -> None:
        while time.monotonic() - began < SECONDS:
            try:
                saved.append(save())
            except (RuntimeError, OSError, HTTPException, TypeError) as error:
                errors.append(error)

    with ThreadPoolExecutor(PEOPLE) as threads:
        list(threads.map(work, savers))
    twice = sum(count > 1 for count in Counter(saved).values())
    faults = f"{len(errors)} errors, {twice if product.assigns else '–'} twice, of {len(saved):,}"
    return {RATE: f"{len(saved) / (time.monotonic() - began):.1f}", "Among them": faults}


def export(product: Product, rows: int) -> dict[str, object]:
    before, peak, is_over = product.memory(), [0], threading.Event()

    def watch() -> None:
        while not is_over.wait(0.2):
            peak.append(product.memory())

    (watcher := threading.Thread(target=watch)).start()
    try:
        began, table = time.perf_counter(), product.export()
        seconds = time.perf_counter() - began
    finally:
        is_over.set()
        watcher.join()
    added = max(0, max(*peak, product.memory()) - before)
    if table is None:
        return {}
    csv.field_size_limit(2**30)
    found = [any(LABELS[0][:-1] in cell for cell in row) for row in csv.reader(io.StringIO(table.decode()))]
    if len(found) <= rows or sum(found) < SAVES:
        raise RuntimeError(f"{product.name} exported {len(found)} rows, {sum(found)} of them labelled")
    return {
        f"Export of {rows:,}": seconds,
        f"Memory that it adds, {rows:,}": added,
    }


@contextmanager
def loaded(kind: type[Product], table: Path, rows: int, found: dict[str, object]):
    with tempfile.TemporaryDirectory() as folder:
        product = kind(Path(folder))
        try:
            found.setdefault("Disk sync", disk_sync_time(Path(folder)))
            found.setdefault("First start", timed(product.start))
            Product.rest(product)
            found.setdefault("Idle memory, when started", product.memory())
            product.set_up(table)
            found[f"Import of {rows:,}"] = timed(product.load, table)
            product.rest()
            save = product.saver(product.person("first"), 0)
            found[f"Save and get next, {rows:,}"] = median_save(save)
            product.rest()
            yield product
        finally:
            product.stop()
            print(kind.name, found, file=sys.stderr)


def measure(kind: type[Product], tables: dict[int, Path], small: int, large: int) -> dict[str, object]:
    found: dict[str, object] = {}
    kind.install()
    with loaded(kind, tables[small], small, found) as product:
        found |= export(product, small)
    with loaded(kind, tables[large], large, found) as product:
        found |= key_to_next_text(product)
        product.rest()
        found |= together(product)
        product.rest()
        found["Idle memory, after the labelling"] = product.memory()
        found |= export(product, large)
    for rows in tables.keys() - {small, large} if kind is PolicyHub else ():
        with loaded(kind, tables[rows], rows, found) as product:
            found |= export(product, rows)
    return found


def lead(name: str, ours: object, theirs: list[object]) -> str:
    """How many times better than the best peer."""
    if name == RATE and theirs and ours:
        return f"{float(ours) / max(map(float, theirs)):.1f}"
    return (
        f"{min(theirs) / ours:.1f}"
        if theirs and ours and not isinstance(ours, str) and name != "Disk sync"
        else ""
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("products", nargs="*", default=list(PRODUCTS), help=", ".join(PRODUCTS))
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=100_000)
    parser.add_argument("--million", action="store_true", help="PolicyHub with 1,000,000 units too")
    options, passages = parser.parse_args(), real_passages()
    with tempfile.TemporaryDirectory() as folder:
        sizes = [options.small, options.large, *[1_000_000] * options.million]
        tables = {
            rows: write_table(Path(folder, f"{rows}.csv"), passages, rows, labelled=0) for rows in sizes
        }
        results = {
            PRODUCTS[name].name: measure(PRODUCTS[name], tables, *sizes[:2]) for name in options.products
        }
    print(f"| | {' | '.join(results)} | Lead over the best peer |\n{'|---' * (len(results) + 2)}|")
    for name in dict.fromkeys(name for found in results.values() for name in found):
        theirs = [found[name] for each, found in results.items() if name in found and each != PolicyHub.name]
        cells = [shown(found.get(name, "")) for found in results.values()]
        cells.append(lead(name, results.get(PolicyHub.name, {}).get(name, ""), theirs))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
