"""Words that are no unit by themselves. The documents are invented."""

import pytest

from annotation.corpus.segmenter import Aside, Method
from tests.annotation.corpus.segmenter.reading import asides, units

TITLE = "江州市养老补贴办法"
RULES = "第一条 补贴按月发放。\n第二条 即日施行。"
ARTICLES = [("第一条", "补贴按月发放。"), ("第二条", "即日施行。")]
FILES = [".pdf", "补贴申请表.docx", "补贴标准.XLSX（36.5KB） 下载", "Grant application form.pdf (2 MB)"]
OTHERS = ["点击下载", "【下载PDF版】", "Click here to download", "https://example.org/a", "* * *", "\ue004"]
SPLITTING = [Method.HEADINGS, Method.PARAGRAPHS, Method.SENTENCES]


@pytest.mark.parametrize("method", SPLITTING)
@pytest.mark.parametrize("scrap", FILES + OTHERS)
def test_a_scrap_after_the_text_is_set_aside(scrap, method):
    text = f"{TITLE}\n{RULES}\n{scrap}"
    assert units(text, method) == ARTICLES
    assert asides(text)[-1] == (Aside.LIST if scrap in FILES else Aside.NAVIGATION, scrap)


@pytest.mark.parametrize("scrap", [".pdf\n", ".pdf", "\ue003", "点击下载\n"])
def test_a_scrap_before_the_first_heading_is_set_aside(scrap):
    assert units(f"{TITLE}\n{scrap}{RULES}") == ARTICLES


def test_the_numbers_of_a_list_of_files_head_nothing():
    files = "附件下载：\n1.申请表.docx\n2.汇总表.xlsx"
    text = f"一、补贴按月发放。\n{files}\n二、即日施行。"
    assert units(text) == [("一、", "补贴按月发放。"), ("二、", "即日施行。")]
    assert asides(text) == [(Aside.LIST, files)]


def test_an_annex_that_is_only_a_file_is_set_aside_with_its_heading():
    text = f"{TITLE}\n{RULES}\n附件1\n江州市助餐服务实施方案\n.pdf"
    assert units(text) == ARTICLES
    assert [words for _, words in asides(text)[1:]] == ["附件1\n江州市助餐服务实施方案", ".pdf"]


def test_a_title_with_only_a_file_under_it_is_the_unit():
    text = "江州市民政局关于发放养老补贴的通知\n.pdf"
    assert units(text) == [(text,)]


def test_an_omission_does_not_cut_an_article_in_two():
    text = "第一条 补贴按月发放。\n……\n不得重复发放。\n第二条 即日施行。"
    assert units(text)[0] == ("第一条", "补贴按月发放。\n……\n不得重复发放。")
    assert [unit[-1] for unit in units(text, Method.PARAGRAPHS)[:2]] == [
        "补贴按月发放。\n……",
        "不得重复发放。",
    ]


def test_a_scrap_on_a_sentences_line_stays_with_it():
    text = "本办法即日施行。更多信息请关注官方微信“江州民政”"
    assert units(text, Method.SENTENCES) == [(text,)]


def test_a_heading_leaves_more_than_punctuation_to_its_unit():
    assert units("规划包括：（一）现状和规律；（二）总体目标；（三）重点区域。")[2] == (
        "（二）",
        "总体目标；",
    )


def test_a_scrap_above_sub_headings_stays_with_its_heading():
    text = "一、补贴\n——\n（一）按月发放。\n（二）不得重复。\n二、即日施行。"
    assert units(text)[0] == ("一、补贴 ——", "（一）", "按月发放。")


def test_a_quoted_number_is_no_sentence():
    assert units("‘3. Grants are paid monthly.’", Method.SENTENCES) == [("‘3. Grants are paid monthly.’",)]


def test_files_that_a_clause_asks_for_stay_in_it():
    clause = "申请人提交下列材料：\n申请表.docx\n身份证.jpg"
    assert units(f"第一条 {clause}\n第二条 即日施行。")[0] == ("第一条", clause)


@pytest.mark.parametrize(
    "clause",
    [
        *("同时废止。", "配偶；", "硼", "≥95", "下载附件。", "表格可在本局网站下载"),
        *("电子版格式为.xlsx", "材料命名为单位名称.zip", "样式详见申请表.doc"),
        *("Repealed.", "Reports must be named report.pdf"),
    ],
)
def test_a_short_clause_stays_a_unit(clause):
    assert units(f"{RULES}\n{clause}", Method.PARAGRAPHS)[-1] == ("第二条", clause)
