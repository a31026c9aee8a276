"""The whole loop in Chromium, against a real server and a real worker."""

import csv
import json

from playwright.sync_api import expect

from tests.browser.bench import column
from tests.running import PASSWORD, ROOT, save_and_wait

RANKED = "SELECT item_id FROM coding_rank ORDER BY place"


def test_sign_in_import_label_retrain_rerank_report_export(page, home, tmp_path):
    page.click("text=Sign out")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    page.click("text=New project")
    page.fill("[name=title]", "健康产业")
    page.fill("[name=name]", "健康")
    page.click("text=Create project")

    with (ROOT / "policyhub/site/sample/units.csv").open(encoding="utf-8") as stream:
        units = {row["text"]: row for row in csv.DictReader(stream) if row["labels"]}
    with (tmp_path / "政策.csv").open("w", encoding="gb18030", newline="") as stream:
        table = csv.DictWriter(stream, ["id", "text", "date", "headings"], extrasaction="ignore")
        table.writeheader()
        table.writerows(units.values())
    page.click("text=Import files")
    page.set_input_files("#files", tmp_path / "政策.csv")
    page.click("text=Upload and preview")
    expect(page.get_by_label("date", exact=True)).to_have_value("date")
    page.click("button[name=start]")
    expect(page.locator(".jobs")).to_contain_text(f"Units added: {len(units)}.", timeout=60_000)
    page.click("text=Continue")
    page.click("a:text('Make a codebook')")
    page.click("text=Use the Instruments codebook")
    page.click("nav >> text=Model")
    expect(page.locator("h1")).to_have_text("Model 1 is live", timeout=120_000)
    expect(page.locator(".jobs")).to_be_hidden()

    page.click("nav >> text='Label'")
    page.wait_for_selector("#bench", timeout=60_000)
    hotkeys = {
        o.get_attribute("data-path"): o.locator("kbd").inner_text() for o in page.locator(".option").all()
    }

    def label_by_keyboard():
        for label in units[page.inner_text("#text")]["labels"].split("|"):
            page.keyboard.press(hotkeys[label].lower())
        return save_and_wait(page)

    random_order = column(home, "SELECT id FROM coding_item ORDER BY random_key")
    expect(page.get_by_text("One of a varied first batch")).to_be_visible()
    assert column(home, RANKED)[:4] == [label_by_keyboard() for _ in range(4)]
    expect(page.get_by_text("Drawn by chance")).to_be_visible()
    expect(page.locator("#suggestion")).to_be_hidden()
    assert label_by_keyboard() in random_order[:5]
    for _ in range(15):
        label_by_keyboard()

    page.click("nav >> text=Model")
    expect(page.locator("h1")).to_have_text("Model 2 is live", timeout=120_000)
    expect(page.locator(".jobs")).to_be_hidden()
    page.click("text=Try a text")
    page.fill("[name=text]", "设立专项资金，加大资金投入。")
    page.click("button:text('Predict')")
    expect(page.locator(".trial mark", has_text="资金").first).to_be_visible(timeout=60_000)
    page.click("nav >> text='Label'")
    page.wait_for_selector("#bench")
    held = [label_by_keyboard() for _ in range(3)]
    [suggested] = column(home, "SELECT suggested FROM coding_lease ORDER BY id LIMIT 1")
    expect(page.locator("#suggested .tag")).to_have_count(sum(map(len, json.loads(suggested).values())))
    assert next(pk for pk in column(home, RANKED) if pk not in held) == label_by_keyboard()

    page.click("nav >> text=Report")
    expect(page.locator(".chart .mark-line path")).to_have_count(4)
    expect(page.locator(".chart")).to_contain_text("2024")

    page.click("nav >> text=Export")
    with page.expect_download() as download:
        page.click("text=Download CSV")
    with download.value.path().open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert len(rows) == len(units) and all(row["predicted"] for row in rows)
    given = [(row["labels"], units[row["text"]]["labels"]) for row in rows if row["labels"]]
    assert len(given) == 24 and all(set(a.split("|")) == set(b.split("|")) for a, b in given)


def test_two_clicks_lead_from_an_empty_site_to_a_chart(page):
    page.click("text=Try the sample project")
    page.click("text=See the chart", timeout=60_000)
    expect(page.locator(".chart .mark-line path")).to_have_count(4)
