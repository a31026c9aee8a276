"""From a chart to its units and to a saved report, in Chromium."""

from playwright.sync_api import expect


def test_a_view_is_changed_opened_downloaded_and_saved(page):
    page.click("text=Try the sample project")
    page.click("text=See the chart", timeout=60_000)
    with page.expect_navigation():
        page.select_option("[name=measure]", "mentions")
    page.goto(page.url)  # the address alone holds the view
    expect(page.locator("h1")).to_have_text("Share of mentions by year")

    page.check("[name=grey]")
    with page.expect_download() as download:
        page.click("text=PNG, 300 dpi")
    assert download.value.path().read_bytes().startswith(b"\x89PNG")

    page.click("text=Add to the report")
    page.locator("table.results tr:has(th.parent) a").first.click()
    expect(page.locator("table.units tbody tr").first).to_be_visible()

    page.click("nav >> text=Saved reports")
    page.click("button:text('Save the report')")
    with page.expect_download(timeout=90_000) as download:
        page.click("a:text('HTML')", timeout=90_000)
    saved = download.value.path().read_text(encoding="utf-8")
    assert "Share of mentions by year" in saved and "its labels are model-labelled" in saved
