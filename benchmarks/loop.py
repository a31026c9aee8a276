"""The whole loop on real data, once in the browser and once on the command line.

Four rows in five of `cclw-instruments` lose their labels. Further units are then labelled by replaying
the data set's own labels, and the predictions are scored on the rows that were never given theirs.

python -m benchmarks.loop [FOLDER FOR SCREENSHOTS]
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from tests.running import SHARED, chromium, make_administrator, policyhub, save_and_wait, serving

MORE_LABELS = 60  # three retrainings' worth
Rows = list[dict[str, str]]


def read(path: Path) -> Rows:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def write(path: Path, rows: Rows) -> Path:
    with path.open("w", encoding="utf-8", newline="") as stream:
        table = csv.DictWriter(stream, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return path


def in_the_browser(folder: Path, table: Path, truth: Rows, screenshots: Path) -> Rows:
    # The page paints the start of a long text before the rest.
    labels_of = {row["text"][:2000]: row["labels"].split("|") for row in truth}
    with serving(folder / "browser") as site, chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 800})
        page.set_default_timeout(120_000)
        make_administrator(page, site)
        page.click("text=New project")
        page.fill("[name=title]", "Climate laws")
        page.fill("[name=name]", "climate")
        page.click("text=Create project")
        page.click("text=Import files")
        page.set_input_files("#files", table)
        page.click("text=Upload and preview")
        page.click("button[name=start]")
        page.click("text=Continue")
        for version in range(1, MORE_LABELS // 20 + 2):
            page.click("nav >> text=Jobs")
            page.wait_for_selector(f"text=Model {version} is live")
            page.click("nav >> text='Label'")
            page.wait_for_selector("#bench")
            for _ in range(20 if version * 20 <= MORE_LABELS else 0):
                for label in labels_of[page.text_content("#text")[:2000]]:
                    page.click(f".option[data-path={json.dumps(label)}]")
                page.screenshot(path=screenshots / "label.png", caret="initial")
                save_and_wait(page)
        page.click("nav >> text=Report")
        page.wait_for_selector(".chart .mark-line path", state="attached")
        page.screenshot(path=screenshots / "report.png", full_page=True, caret="initial")
        page.click("nav >> text=Export")
        with page.expect_download() as download:
            page.click("text=Download CSV")
        return read(download.value.path())


def on_the_command_line(folder: Path, table: Path, truth: Rows) -> dict[str, Rows]:
    home, out = folder / "command", folder / "out.csv"
    policyhub(home, "import", "climate", table)
    policyhub(home, "train", "climate")
    policyhub(home, "export", "climate", "--out", out)
    first = read(out)
    policyhub(home, "import", "climate", write(folder / "more.csv", truth[1::5][:MORE_LABELS]))
    policyhub(home, "train", "climate")
    policyhub(home, "export", "climate", "--out", out)
    report = json.loads(policyhub(home, "report", "climate", "shares", "--by", "year", "--json").stdout)
    print(f"The report has {len(report['rows'])} shares by year.", file=sys.stderr)
    return {"Command line, as imported": first, "Command line, with more rows' labels": read(out)}


def scores(exported: Rows, truth: Rows) -> str:
    if not all(row["predicted"] for row in exported):
        raise RuntimeError("a unit has no prediction")
    true_labels = {row["id"]: row["labels"].split("|") for row in truth}
    encoder = MultiLabelBinarizer().fit(true_labels.values())
    tested = [row for row in exported if not row["labels"]]
    expected = encoder.transform(true_labels[row["id"]] for row in tested)
    predicted = encoder.transform(row["predicted"].split("|") for row in tested)
    f1 = [f1_score(expected, predicted, average=kind, zero_division=0) for kind in ("micro", "macro")]
    return f"{len(exported) - len(tested)} | {len(tested):,} | {f1[0]:.3f} | {f1[1]:.3f}"


def main(screenshots: str = "") -> None:
    truth = read(SHARED / "labelled/cclw-instruments/data.csv")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = write(
            folder / "data.csv", [row | {"labels": ""} if n % 5 else row for n, row in enumerate(truth)]
        )
        exports = on_the_command_line(folder, table, truth)
        exports["Browser, with more from the queue"] = in_the_browser(
            folder, table, truth, Path(screenshots or name)
        )
    print("| Run | Labelled | Tested | Micro F1 | Macro F1 |\n|---|---|---|---|---|")
    for run, exported in exports.items():
        print(f"| {run} | {scores(exported, truth)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
