"""What is given on the labelling page reaches the server, once, whatever happens in between."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.bench import column, in_site, item_on, new_tab, open_bench, sign_in, stored
from tests.running import PASSWORD, save_and_wait, serving

PATIENCE = 30_000
# Plain HTTP on a lab's network has none of these.
INSECURE = (
    "delete Crypto.prototype.randomUUID; delete Navigator.prototype.locks; delete Crypto.prototype.subtle"
)


@pytest.fixture
def bench(page, site, home):
    """In a browser that can open further tabs."""
    browser = page.context.browser.new_context(base_url=site.url, storage_state=page.context.storage_state())
    browser.add_init_script(INSECURE)
    errors = []
    browser.on("weberror", lambda error: errors.append(error.error))
    units = [["text"], *([f"第{n}条"] for n in range(12))]
    yield open_bench(browser.new_page(), home, units, [["label"], ["A"], ["B"], ["C"]])
    assert errors == []


def all_saved(page):
    page.wait_for_selector("#workbench[data-unsent='0'] #bench", timeout=PATIENCE)


def test_an_answer_whose_reply_is_lost_is_sent_again_and_stored_once(bench, home):
    bench.route("**/answers/", lambda route: (route.fetch(), route.abort()), times=1)
    bench.keyboard.type("1\n")
    expect(bench.locator("[data-alert=offline]")).to_be_visible()
    all_saved(bench)
    expect(bench.locator("#trouble")).to_be_hidden()
    assert stored(home) == ["A"]


def test_work_outlasts_a_restart_of_the_server(bench, site, home):
    site.process.terminate()
    site.process.wait()
    bench.keyboard.type("1\n2\nb3\n1\n")
    expect(bench.locator("#unsaved")).to_have_text("Not saved yet: 4")
    expect(bench.locator("[data-why=waiting]")).to_be_visible()
    with serving(home, "--port", site.url.rpartition(":")[2]):
        all_saved(bench)
    assert stored(home) == ["A", "B", "C", "A"]


def test_answers_flags_and_skips_outlast_a_tab_that_is_closed_offline(bench, home):
    bench.context.set_offline(True)
    bench.keyboard.type("1\nfwhy\ns")
    expect(bench.locator("#unsaved")).to_have_text("Not saved yet: 3")
    expect(bench.locator("[data-kept=true]")).to_be_visible()
    third = item_on(bench)
    bench.close()
    bench.context.set_offline(False)
    tab = new_tab(bench)
    all_saved(tab)
    assert (stored(home), item_on(tab)) == (["A"], third)
    assert column(
        home, "SELECT comment FROM coding_flag JOIN coding_lease USING (item_id) WHERE skipped"
    ) == ["why"]
    assert tab.evaluate("localStorage.length") == 0


def test_an_answer_waits_for_its_own_login(bench, home):
    in_site(home, f"User.objects.create_superuser('other', password={PASSWORD!r})")
    column(home, "DELETE FROM django_session")
    bench.keyboard.type("1\n")
    expect(bench.locator("[data-alert=signed-out]")).to_be_visible()

    tab = new_tab(bench)
    sign_in(tab, "other")
    tab.goto("/projects/p/label/")
    all_saved(tab)
    expect(bench.locator("[data-alert=other-user]")).to_be_visible()
    assert stored(home) == []

    tab.click("text=Sign out")
    sign_in(tab, "admin")
    all_saved(bench)
    assert column(home, "SELECT username FROM coding_answer JOIN core_user u ON u.id = annotator_id") == [
        "admin"
    ]


def test_a_second_tab_neither_doubles_an_answer_nor_shows_its_unit_again(bench, home):
    tab = new_tab(bench)
    all_saved(tab)
    bench.context.set_offline(True)
    for page, other in (bench, tab), (tab, bench):
        page.keyboard.type("1\n")
        expect(other.locator("#workbench")).to_have_attribute("data-item", item_on(page))
    bench.context.set_offline(False)
    all_saved(bench)
    all_saved(tab)
    answered = column(home, "SELECT item_id FROM coding_answer")
    assert len({*answered, int(item_on(tab))}) == len(answered) + 1 == 3


def test_with_no_storage_the_page_works_from_memory_and_says_so(bench, home):
    bench.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw new Error() }})")
    bench.reload()
    all_saved(bench)
    bench.context.set_offline(True)
    bench.keyboard.type("1\n2\n")
    expect(bench.locator("[data-kept=false]")).to_be_visible()
    bench.context.set_offline(False)
    all_saved(bench)
    assert stored(home) == ["A", "B"]


NOT_SO = {"code": "refused", "detail": "Not so.", "fields": {}}


@pytest.mark.parametrize(
    ("status", "times", "reason"),
    [(400, 1, re.compile(r"^(?!.*(refused|object)).*Not so", re.S)), (500, 3, "ran into an error")],
)
def test_a_refused_answer_comes_back_with_the_reason_and_holds_up_no_other(
    bench, home, status, times, reason
):
    refused = item_on(bench)
    bench.context.set_offline(True)
    bench.keyboard.type("1\n2\n")
    expect(bench.locator("[data-alert=offline]")).to_be_visible()
    bench.route("**/answers/", lambda route: route.fulfill(status=status, json=NOT_SO), times=times)
    bench.context.set_offline(False)
    all_saved(bench)
    expect(bench.locator("#refusal-ahead")).to_be_visible()
    assert stored(home) == ["B"]

    bench.reload()
    expect(bench.locator("#refusal")).to_contain_text(reason)
    expect(bench.locator("#chosen")).to_have_text("A")
    bench.keyboard.press("3")
    assert save_and_wait(bench) == int(refused)
    expect(bench.locator("#saved")).to_be_visible()
    assert stored(home) == ["B", "C"]


def test_a_changed_codebook_comes_in_between_units(bench, home):
    bench.context.set_offline(True)  # first, or the page might hear of the change before anything is ticked
    in_site(home, "editing.add_labels(Dimension.objects.get(), admin, [('D',)])")
    bench.keyboard.type("1\n2")
    bench.context.set_offline(False)
    all_saved(bench)
    expect(bench.locator("#chosen")).to_have_text("B")
    expect(bench.get_by_role("checkbox")).to_have_count(4)
    save_and_wait(bench)
    expect(bench.locator("#news")).to_contain_text("The codebook has changed")
    bench.keyboard.press("4")
    save_and_wait(bench)
    assert stored(home) == ["A", "B", "D"]
    assert column(home, "SELECT revision FROM coding_answer ORDER BY id") == [1, 1, 2]


def test_leaving_the_page_frees_the_hand(bench, home):
    held = "SELECT count(*) FROM coding_lease WHERE expires_at > datetime('now', '+1 minute')"
    assert column(home, held) == [3]
    bench.click("nav >> text=Overview")
    for _ in range(PATIENCE // 100):
        if column(home, held) == [0]:
            break
        bench.wait_for_timeout(100)
    assert column(home, held) == [0]
