"""Two annotators and a reviewer at once, each in a browser of their own, with no mouse."""

import csv
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import krippendorff
import pytest
from playwright.sync_api import expect

from tests.running import PASSWORD, SHARED, chromium, policyhub, save_and_wait
from tests.steps import needs_shared, table

LABELS = ["甲 供给", "乙 需求", "丙 环境"]
UNITS = range(24)
FLAGGED = 5
CHOICES = {
    "小王": [n % 3 for n in UNITS],
    "小李": [(n + (n % 4 == 0)) % 3 for n in UNITS],
}
CONFLICTS = [n for n in UNITS if n % 4 == 0]


@contextmanager
def joining(link):
    problems = []
    with chromium() as browser:
        page = browser.new_page(base_url=link)
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(link)
        page.fill("[name=new_password1]", PASSWORD)
        page.fill("[name=new_password2]", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url("/")
        yield page
    assert problems == []


def number_in(page, selector):
    return int(re.search(r"措施(\d+)", page.inner_text(selector))[1])


def annotate(name, link):
    with joining(link) as page:
        page.goto("/projects/p/label/")
        for _ in UNITS:
            page.wait_for_selector("#bench")
            number = number_in(page, "#text")
            assert page.locator(".labels :checked").count() == 0
            if (name, number) == ("小王", FLAGGED):
                page.keyboard.press("f")
                page.keyboard.insert_text("这条算哪一类？")
                page.keyboard.press("Enter")
            option = page.locator(f".option[data-name='{LABELS[CHOICES[name][number]]}'] input")
            page.keyboard.press(option.get_attribute("aria-keyshortcuts"))
            save_and_wait(page)
        for address in "review/", "agreement/", "units/", "progress/", "export/?download":
            assert page.request.get(f"/projects/p/{address}").status == 403


def review(link):
    """Sides with 小李 in each conflict, and replies to the flag."""
    settled, deadline = [], time.monotonic() + 240
    with joining(link) as page:
        while len(settled) <= len(CONFLICTS):
            assert time.monotonic() < deadline, settled
            page.goto("/projects/p/review/")
            if not page.locator("#unit[data-ready]").count():
                page.wait_for_timeout(200)
                continue
            number = number_in(page, ".passage")
            if number == FLAGGED:
                expect(page.locator(".remark.warning")).to_contain_text("这条算哪一类？")
                page.keyboard.press("c")
                page.keyboard.insert_text("按主要措施判断")
                page.keyboard.press("Escape")
            else:
                page.keyboard.press(
                    page.get_by_role("button", name="小李").get_attribute("aria-keyshortcuts")
                )
            with page.expect_navigation():
                page.keyboard.press("f" if number == FLAGGED else "Enter")
            # The flagged unit may get an answer while it is open, and is then shown again.
            settled += [number] * (not page.locator(".notice.error").count())
    return sorted(settled)


def test_two_annotators_and_a_reviewer_work_at_once(page, home, tmp_path):
    rows = [[f"措施{n}：加强基层医疗服务能力建设。", ""] for n in UNITS] + [[name, name] for name in LABELS]
    (tmp_path / "units.csv").write_text(table([["text", "labels"], *rows]), encoding="utf-8")
    policyhub(home, "import", "p", tmp_path / "units.csv")
    page.goto("/projects/p/rounds/")
    page.fill("[name=per_unit]", "2")
    page.click("[name=plan]")
    page.goto("/projects/p/model/settings/")
    page.fill("[name=retrain_every]", "0")
    page.keyboard.press("Enter")
    page.wait_for_selector(".notice.success")
    links = {}
    for name, role in ("小王", "Annotator"), ("小李", "Annotator"), ("张老师", "Reviewer"):
        page.goto("/projects/p/team/")
        page.fill("#id_username", name)
        page.select_option("#id_role", label=role)
        page.get_by_role("button", name="Add", exact=True).click()
        links[name] = page.locator("li", has_text=name).locator(".copy").inner_text()

    with ThreadPoolExecutor() as pool:
        reviewer = pool.submit(review, links["张老师"])
        for annotator in [pool.submit(annotate, name, links[name]) for name in CHOICES]:
            annotator.result()
        assert reviewer.result() == sorted([*CONFLICTS, FLAGGED])

    def exported(*options):
        policyhub(home, "export", "p", "--out", "out.csv", *options)
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))

    assert [row["labels"] for row in exported()[: len(UNITS)]] == [LABELS[n] for n in CHOICES["小李"]]
    answers = exported("--answers")
    for name, choices in CHOICES.items():
        assert [row["labels"] for row in answers if row["coder"] == name] == [LABELS[n] for n in choices]
    alpha = krippendorff.alpha(list(CHOICES.values()), level_of_measurement="nominal")
    assert json.loads(policyhub(home, "agreement", "p", "--json").stdout)["alpha"] == pytest.approx(alpha)
    page.goto("/projects/p/agreement/")
    expect(page.locator("main")).to_contain_text(f"{alpha:.3f}")


@needs_shared
def test_a_reviewer_settles_opp115s_conflicts_by_keyboard(page, home):
    folder = SHARED / "labelled/opp115-coders"
    policyhub(home, "import", "p", folder / "data.csv", folder / "annotations.csv")
    page.goto("/projects/p/agreement/")
    expect(page.locator("main")).to_contain_text("0.645")
    page.goto("/projects/p/review/")
    for left in 61, 60:  # no label has two votes
        page.wait_for_selector("#unit[data-ready]")
        expect(page.locator(".verdict")).to_contain_text(f"{left} disputed")
        expect(page.locator(".labels")).to_be_hidden()
        page.keyboard.press("Enter")  # nothing is chosen yet
        page.keyboard.type("1a")
        page.keyboard.press("c")
        page.keyboard.type(f"1 note for {left}")
        with page.expect_navigation():
            page.keyboard.press("Enter")
    page.goto("/projects/p/codebook/")
    expect(page.locator("main")).to_contain_text("1 note for 60")
