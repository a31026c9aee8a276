import csv

import pytest
from playwright.sync_api import expect

from tests.running import policyhub, save_and_wait
from tests.steps import table

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def bench(page, home, tmp_path):
    """One open unit for each of three texts; a dimension of 120 labels, and a small multi-label one."""
    teaching = [[f"t{n}", f"Topic {n // 10} > 标签{n}", "Firms|State"] for n in range(120)]
    rows = [["text", "labels", "labels:actor"], *teaching, *([f"{MARKUP} {n}", "", ""] for n in range(3))]
    (tmp_path / "units.csv").write_text(table(rows), encoding="utf-8")
    policyhub(home, "import", "p", tmp_path / "units.csv")
    page.goto("/projects/p/label/")
    page.wait_for_selector("#bench")
    return page


@pytest.fixture
def saved(home, tmp_path):
    def read():
        policyhub(home, "export", "p", "--out", "out.csv")
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
            rows = list(csv.DictReader(stream))[120:]
        return [(row["labels"], row["labels:actor"]) for row in rows if row["labels"]]

    return read


def find(page, words):
    page.keyboard.press("/")
    page.keyboard.type(words)
    page.keyboard.press("Enter")


def test_the_keyboard_reaches_any_label_and_goes_back_to_change_it(bench, saved):
    expect(bench.locator("#text")).to_contain_text(MARKUP)
    find(bench, "标签5")
    find(bench, "标签117")
    bench.keyboard.press("Enter")
    expect(bench.locator("#incomplete")).to_be_visible()
    bench.keyboard.type("12")
    save_and_wait(bench)
    expect(bench.locator(":checked")).to_have_count(0)
    assert saved() == [("Topic 11 > 标签117", "Firms|State")]

    bench.keyboard.type("bn")
    for key in "ArrowDown", "ArrowDown", " ":
        bench.keyboard.press(key)
    save_and_wait(bench)
    assert saved() == [("Topic 0 > 标签1", "(none)")]


def test_keys_of_an_input_method_choose_and_save_nothing(bench):
    bench.keyboard.type("nn")
    for target in bench.locator("body"), bench.locator("#filter"):
        for key in "1", "Enter":
            target.dispatch_event("keydown", {"key": key, "isComposing": True})
    bench.wait_for_timeout(300)
    expect(bench.locator("#chosen .tag")).to_have_text(["No label applies"] * 2)
    expect(bench.locator("#saved")).to_have_text("0")


def test_an_answer_whose_reply_is_lost_is_sent_again_and_stored_once(bench, saved):
    bench.route("**/answers/", lambda route: (route.fetch(), route.abort()), times=1)
    bench.keyboard.type("nn")
    bench.keyboard.press("Enter")
    expect(bench.locator("[data-alert=offline]")).to_be_visible()
    expect(bench.locator("#saved")).to_have_text("1")
    expect(bench.locator("[data-alert=offline]")).to_be_hidden()
    assert saved() == [("(none)", "(none)")]
