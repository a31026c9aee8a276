import pypdfium2
from playwright.sync_api import expect

from tests.running import policyhub


def test_a_manager_imports_edits_merges_and_prints_a_codebook(page, home, tmp_path):
    (tmp_path / "units.csv").write_text("id,text\n1,安排专项资金\n2,发放购车补贴", encoding="utf-8")
    (tmp_path / "labels.csv").write_text("id,labels\n1,007\n2,补贴", encoding="utf-8")
    (tmp_path / "工具.csv").write_text(
        "代码,一级,二级\n007,供给,资金\n008,,人才\n021,需求,补贴", encoding="gb18030"
    )
    policyhub(home, "import", "health", tmp_path / "units.csv")
    page.goto("/projects/health/codebook/")
    page.click("text=Import a codebook")
    page.set_input_files("[name=file]", tmp_path / "工具.csv")
    page.click("button:text('Continue')")
    expect(page.locator(".tree")).to_contain_text("007")
    page.click("text=Go ahead")
    expect(page.locator("h1")).to_have_text("工具")
    policyhub(home, "import", "health", tmp_path / "labels.csv")

    page.fill("[data-find]", "007")
    expect(page.locator(".tree tbody tr:visible a")).to_have_text(["供给", "资金"])
    page.click("a:text-is('资金')")
    page.fill("[name=definition]", "Money from the budget")
    page.click("text=Save, and edit the next")
    expect(page.locator("h1")).to_have_text("供给 > 人才")

    page.click(".outline >> text=补贴")
    page.click("a:text-is('Merge')")
    page.select_option("[name=target]", label="007 供给 > 资金")
    page.click("button:text('Continue')")
    expect(page.locator(".effects tr", has_text="reads differently")).to_contain_text("1")
    page.click("text=Go ahead")
    expect(page.locator(".tree tr", has_text="资金").locator(".number")).to_have_text("2")

    page.fill("[data-find]", "no such label")
    printed = pypdfium2.PdfDocument(page.pdf())[0].get_textpage().get_text_range()
    assert "Money from the budget" in printed
    assert not any(word in printed for word in ("Sign out", "Add labels", "Final answers"))
