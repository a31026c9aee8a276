"""From a folder or a web site to curated units, in Chromium, against a real server and real workers."""

import pytest
from playwright.sync_api import expect

from tests.annotation.harvest.web import download, listing, notice, pdf, running_web
from tests.papers import as_page, opinion


@pytest.fixture
def home(home, monkeypatch):
    monkeypatch.setenv("POLICYHUB_HARVEST_ALLOW", "127.0.0.1")
    monkeypatch.setenv("POLICYHUB_HARVEST_DELAY", "0.05")
    return home


@pytest.fixture(autouse=True)
def _project(page):
    page.click("text=New project")
    page.fill("[name=title]", "健康产业")
    page.fill("[name=name]", "p")
    page.click("text=Create project")
    page.click("text=Import files")


def test_import_a_folder_then_merge_search_and_screen(page, tmp_path):
    (folder := tmp_path / "政策").mkdir()
    (folder / "a.html").write_text(as_page(opinion()), encoding="gb18030")
    (folder / "b.txt").write_text(opinion(), encoding="utf-16")
    (folder / "c.txt").write_text(opinion(2, "无锡市"), encoding="utf-8")
    (folder / "d.pdf").write_bytes(b"%PDF-1.4 cut off")
    page.set_input_files("#folder", folder)
    page.click("text=Upload and preview")
    page.click("button[name=start]")
    expect(page.locator(".left-out")).to_contain_text("政策/d.pdf", timeout=60_000)
    page.click("text=See or withdraw its documents")
    expect(page.locator(".pills")).to_contain_text("Counted 2Copy 1")
    expect(page.locator("table.documents")).not_to_contain_text("None")

    page.click("text=苏州市人民政府关于")
    page.get_by_label("1-2-1").check()
    page.get_by_label("1-2-2").check()
    page.click("button[value=merge]")
    expect(page.locator(".part:has-text('1-2-1a')")).to_contain_text("培养人才")

    page.click("nav a:text-is('Units')")
    page.fill("[name=q]", "人才")
    page.select_option("[name=field1]", "city")
    page.fill("[name=value1]", "苏州")
    page.keyboard.press("Enter")
    expect(page.locator("tr:has-text('1-2-1a') mark").first).to_have_text("人才")

    page.click("nav a:text-is('Documents')")
    page.check("[data-tick-all]")
    page.fill("[name=reason]", "试点")
    page.click("button[value=screen]")
    expect(page.locator(".pills").first).to_contain_text("Counted 0Copy 1Screened out 2")


def test_harvest_a_listing_and_later_only_what_is_new(page):
    titles = {
        "/a.html": "云岭市人民政府关于促进健康产业发展的意见",
        "/b.html": "云岭市城镇供水节水管理办法实施细则",
    }
    with running_web() as web:

        def publish():
            web.pages["//127.0.0.1/list.html"] = listing(titles.items())
            web.pages |= {
                f"//127.0.0.1{at}": notice(title, '<a href="/f.pdf">方案</a>') for at, title in titles.items()
            }

        publish()
        web.pages["//127.0.0.1/f.pdf"] = download(pdf("The city shall fund ten new clinics in the hills."))
        page.click("text=Fetch documents from the web")
        page.fill("[name=listing]", f"http://127.0.0.1:{web.port}/list.html")
        page.fill("[name=words]", "健康")
        page.click("text=Start the harvest")
        expect(page.locator(".pills")).to_contain_text("Imported 2", timeout=60_000)

        titles["/c.html"] = "关于印发云岭市健康养老服务体系建设方案的通知"
        publish()
        web.requests.clear()
        page.click("button:text('Run again')")
        expect(page.locator(".pills")).to_contain_text("Imported 3", timeout=60_000)
        assert web.asked == ["//127.0.0.1/list.html", "//127.0.0.1/c.html"]
