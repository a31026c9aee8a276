import csv

import pytest
from playwright.sync_api import expect

from tests.browser.bench import column, in_site, item_on, open_bench, stored
from tests.running import SHARED, save_and_wait
from tests.steps import needs_shared

MARKUP = "<img src=x onerror=alert(1)>"
UNITS = [["text", "document", "date"], *([f"{MARKUP} 第{n}条", "规划", 2020] for n in range(14))]
SHEET = [
    ["dimension", "label", "definition", "examples", "exclusive", "multi_label", "max_labels"],
    ["工具", "供给 > 资金", "直接投入", "设立专项资金", "", "yes", "2"],
    ["工具", "供给 > 人才", "", "", "", "", ""],
    ["工具", "采购", "", "", "", "", ""],
    ["工具", "其他", "", "", "yes", "", ""],
    ["主体", "政府", "", "", "", "no", ""],
    ["主体", "企业", "", "", "", "", ""],
]


@pytest.fixture
def bench(page, home):
    return open_bench(page, home, UNITS, SHEET)


def chosen(page):
    return page.locator("#chosen .tag")


def test_ten_units_are_labelled_skipped_flagged_and_changed_with_no_mouse(bench, home):
    expect(bench.locator("#text")).to_contain_text(MARKUP)
    bench.keyboard.type("1\n")
    expect(bench.locator("#incomplete")).to_contain_text("主体")
    bench.keyboard.type("1s")
    bench.keyboard.type("f1 s 两可\n")
    expect(bench.locator("#flagged")).to_be_visible()
    for keys in ["15", "nn", "236"] * 3 + ["4n"]:
        expect(bench.locator(":checked")).to_have_count(0)
        bench.keyboard.type(keys)
        save_and_wait(bench)
    assert stored(home) == ["资金 政府", "", "人才 采购 企业"] * 3 + ["其他"]
    assert column(home, "SELECT comment FROM coding_flag") == ["1 s 两可"]
    expect(bench.locator("#mine")).to_have_text("You: 10 today, 10 in all")

    begun = item_on(bench)
    bench.keyboard.type("3bb")
    expect(chosen(bench)).to_have_text(["人才", "采购", "企业"])
    bench.keyboard.type("5")
    save_and_wait(bench)
    assert (stored(home)[-1], item_on(bench)) == ("人才 采购 政府", begun)
    expect(chosen(bench)).to_have_text(["采购"])

    bench.keyboard.press("?")
    expect(bench.get_by_role("dialog", name="Keys")).to_be_visible()


def test_after_a_reload_one_goes_back_and_hears_that_a_decision_stands(bench, home):
    bench.keyboard.type("15")
    item = save_and_wait(bench)
    in_site(
        home,
        "from annotation.review.decisions import decide; codebook = codebook_of(project)\n"
        f"decide(Item.objects.get(pk={item}), admin, choice(codebook, '采购'), codebook.revision)",
    )
    bench.reload()
    bench.wait_for_selector("#bench")
    bench.keyboard.press("b")
    expect(chosen(bench)).to_have_text(["供给 > 资金", "政府"])
    bench.keyboard.type("6\n")
    expect(bench.locator("#news")).to_contain_text("the decision stands")
    assert stored(home) == ["资金 政府", "资金 企业"]


def test_rules_are_kept_while_ticking_and_definitions_are_at_hand(bench):
    bench.keyboard.type("123")
    expect(chosen(bench)).to_have_text(["供给 > 资金", "供给 > 人才"])
    expect(bench.locator(".rule")).to_contain_text("No more labels")
    bench.keyboard.type("456")
    expect(chosen(bench)).to_have_text(["其他", "企业"])
    bench.keyboard.press("ArrowDown")
    expect(bench.locator(".definition")).to_contain_text("直接投入设立专项资金")
    bench.keyboard.press(" ")
    expect(chosen(bench)).to_have_text(["供给 > 资金", "企业"])
    expect(bench.locator(".rule")).to_contain_text("“其他” stands alone")
    bench.click(".parent")
    expect(bench.locator(".rule")).to_contain_text("“供给” cannot be chosen alone")
    bench.keyboard.press("=")
    expect(bench.locator(".about")).to_be_visible()


def test_in_reading_order_the_neighbours_and_the_document_are_a_key_away(bench, home):
    in_site(
        home,
        "from annotation.teamwork.drawing import assign_reading\n"
        "assign_reading(codebook_of(project), admin, [admin], None, 1, False)",
    )
    bench.reload()
    expect(bench.locator("#place")).to_have_text("1 of 14 in this document")
    expect(bench.locator("#metadata")).to_have_text("Date2020")
    bench.keyboard.press("c")
    expect(bench.locator("#before")).to_have_text("The document starts here.")
    bench.keyboard.type("nn\n")
    expect(bench.locator(".neighbour")).to_have_text([f"{MARKUP} 第0条", f"{MARKUP} 第2条"])
    expect(bench.locator("#round-progress")).to_have_text("Assigned to you: 1 of 14")
    bench.keyboard.press("d")
    expect(bench.locator("#parts p")).to_have_count(14)
    expect(bench.locator("#parts [aria-current]")).to_have_text(f"{MARKUP} 第1条")
    bench.keyboard.type("1d")
    expect(bench.locator("#document")).to_be_hidden()
    expect(chosen(bench)).to_have_count(0)


def test_a_long_text_is_shown_whole_and_scrolls_by_key(page, home):
    text = "𠮷祥。" * 3000
    open_bench(page, home, [["text"], [text]], SHEET)
    expect(page.locator("#text")).to_have_text(text)
    page.keyboard.press("PageDown")
    assert page.evaluate("document.getElementById('unit').scrollTop") > 0


def test_keys_of_an_input_method_choose_and_send_nothing(bench, home):
    device, item = bench.context.new_cdp_session(bench), item_on(bench)

    def compose(letters, word):
        device.send("Input.imeSetComposition", {"text": letters, "selectionStart": 0, "selectionEnd": 0})
        for key, code in ("1", 49), ("s", 83), ("Enter", 13), ("Enter", 229):
            device.send(
                "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": code}
            )
        device.send("Input.insertText", {"text": word})

    bench.keyboard.type("nnf")
    compose("liangke", "两可")
    expect(bench.locator("#comment")).to_have_value("两可")
    bench.keyboard.press("Escape")
    bench.keyboard.press("/")
    compose("zijin", "资金")
    expect(bench.locator("#matches li")).to_have_count(1)
    expect(chosen(bench)).to_have_text(["No label applies"] * 2)
    assert (item_on(bench), bench.get_attribute("#workbench", "data-unsent")) == (item, "0")
    assert stored(home) == column(home, "SELECT id FROM coding_flag") == []


def test_the_next_unit_needs_no_server_and_a_doubled_enter_does_not_answer_it(bench, home):
    bench.keyboard.type("15")
    save_and_wait(bench)
    begun = item_on(bench)
    bench.keyboard.type("25b6")  # the unit that comes next is fully ticked
    bench.route("**/answers/", lambda route: None)
    bench.clock.install(time=0)
    bench.clock.pause_at(1)
    bench.keyboard.press("Enter")
    assert item_on(bench) == begun
    bench.keyboard.down("Enter")
    bench.clock.run_for(1000)
    bench.keyboard.down("Enter")  # held
    assert item_on(bench) == begun
    expect(bench.locator("#unsaved")).to_have_text("Not saved yet: 1")
    bench.keyboard.up("Enter")
    bench.keyboard.press("Enter")
    assert item_on(bench) not in (begun, "")


def test_time_in_a_hidden_tab_is_not_counted(bench, home):
    def hide(hidden):
        bench.evaluate(
            """(value) => {
              Object.defineProperty(document, "hidden", {value, configurable: true});
              document.dispatchEvent(new Event("visibilitychange", {bubbles: true}));
            }""",
            hidden,
        )

    bench.clock.install()
    bench.reload()
    bench.wait_for_selector("#bench")
    bench.clock.fast_forward(100_000)
    hide(True)
    bench.clock.fast_forward(1_000_000)
    hide(False)
    bench.keyboard.type("nn")
    save_and_wait(bench)
    assert column(home, "SELECT seconds BETWEEN 100 AND 1000 FROM coding_answer") == [1]


@needs_shared
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        (
            "state-council-topics",
            {"yh": "403", "yinhang": "403", "银行": "403", "yjgl": "203", "zhzwqt": "209"},
        ),
        ("comparative-agendas", {"tax c": "107", "ir": "101", "general health": "300", "1523": "1523"}),
    ],
)
def test_a_large_codebook_is_typed_into(page, home, name, wanted):
    with (SHARED / f"codebooks/{name}.csv").open(encoding="utf-8-sig", newline="") as stream:
        open_bench(page, home, UNITS, list(csv.reader(stream)))
    page.keyboard.press("/")
    for typed, code in wanted.items():
        page.keyboard.type(typed + "\n")
        expect(page.locator(".option:has(:checked)")).to_have_attribute("data-code", code)
        save_and_wait(page)
    assert len(stored(home)) == len(wanted)


@pytest.mark.parametrize("size", [(768, 1024), (1024, 768)])
def test_a_tablet_has_it_all_in_view_and_large_enough_to_tap(bench, site, home, size):
    tablet = bench.context.browser.new_page(
        storage_state=bench.context.storage_state(),
        viewport={"width": size[0], "height": size[1]},
        has_touch=True,
        is_mobile=True,
    )
    scripts = []
    tablet.on("response", lambda reply: reply.url.endswith(".js") and scripts.append(reply))
    tablet.goto(bench.url)
    for target in (
        tablet.locator("label", has=tablet.get_by_role("checkbox", name="资金")),
        tablet.locator("label", has=tablet.get_by_role("checkbox", name="企业")),
        tablet.get_by_role("button", name="Definitions"),
        tablet.get_by_role("button", name="Save and next"),
    ):
        expect(target).to_be_in_viewport()
        assert target.bounding_box()["height"] >= 44
        target.tap()
    expect(tablet.locator("#mine")).to_contain_text("1 today")
    expect(tablet.locator("#text")).to_be_in_viewport()
    expect(tablet.get_by_role("region", name="Unit")).to_be_focused()
    assert stored(home) == ["资金 企业"]
    assert 0 < sum(len(script.body()) for script in scripts) < 200_000
