"""The documents are invented, and the expected values are model-labelled."""

import pytest

from annotation.corpus.segmenter import Facts, Source, describe
from tests.annotation.corpus.segmenter.reading import facts, units

NOTICE = """江州市民政局 江州市财政局
关于检查养老政策落实情况的
通  知
江民发〔2021〕5号
各县民政局：
根据《养老办法》（国发〔2016〕32号），自2021年6月1日起开展检查。
江州市民政局 江州市财政局
二〇二一年三月五日"""


@pytest.mark.parametrize("line_end", ["\n", " "])
def test_a_notice_gives_its_own_number_and_date(line_end):
    assert facts(NOTICE.replace("\n", line_end)) == Facts(
        "江州市民政局 江州市财政局关于检查养老政策落实情况的通知",
        "2021-03-05",
        ("江州市民政局", "江州市财政局"),
        "江民发〔2021〕5号",
    )


def test_the_text_is_believed_before_the_fields():
    stated = {"成文日期": "2022-01-01", "发文字号": "江政发〔2022〕1号"}
    assert describe(Source(Source.of(NOTICE).lines, stated=stated)) == facts(NOTICE)
    unsigned = describe(Source(Source.of("养老办法\n即日施行。").lines, stated=stated))
    assert (unsigned.date, unsigned.number) == ("2022-01-01", "江政发〔2022〕1号")


@pytest.mark.parametrize("enclosed_title", ["江州市公园管理办法\n", ""])
def test_an_order_stands_for_what_it_publishes(enclosed_title):
    text = (
        "江州市人民政府令\n第 12 号\n《江州市公园管理办法》已经2020年5月6日市政府常务会议通过，现予公布。\n"
        f"市长 王五\n2020年5月20日\n{enclosed_title}第一条 公园免费开放。"
    )
    assert facts(text) == Facts(
        "江州市公园管理办法", "2020-05-20", ("江州市人民政府",), "江州市人民政府令第12号"
    )


@pytest.mark.parametrize(
    ("history", "date"),
    [
        ("（1998年8月1日江州市人民代表大会第一次会议通过 根据2010年7月30日《决定》修正）", "1998-08-01"),
        ("（2000年5月23日国务院常务会议通过 2000年5月27日国务院令第9号发布）", "2000-05-27"),
        ("2000年5月27日 国务院令第9号公布", "2000-05-27"),
        ("", ""),
    ],
)
def test_a_law_is_dated_by_its_adoption_and_a_regulation_by_its_issue(history, date):
    assert facts(f"湿地保护条例{history}第一条 本条例自2011年1月1日起施行。").date == date


@pytest.mark.parametrize(
    ("first_line", "is_title"),
    [
        ("关于修改第十二条的决定", True),
        ("关于支持科技创新的若干政策措施", True),
        ("2023年工作要点", True),
        ("U.S. Wetlands Strategy", True),
        ("各市人民政府：", False),
        ("国办发〔2019〕4号", False),
        ("第一章 总则", False),
        ("现予公布。", False),
        ("The office is closed.", False),
        ("长" * 300, False),
        ("-----", False),
    ],
)
def test_a_first_line_may_be_the_title(first_line, is_title):
    assert facts(f"\n {first_line} \n正文。").title == (first_line if is_title else "")


@pytest.mark.parametrize(
    ("opening", "expected"),
    [
        (
            "Executive Order 99001 of October 30, 2023\nProtecting Wetlands",
            Facts("Protecting Wetlands", "2023-10-30", (), "Executive Order 99001"),
        ),
        (
            "Department for Water\nWetlands Strategy\nPublished 17 August 2021",
            Facts("Wetlands Strategy", "2021-08-17", ("Department for Water",)),
        ),
        ("Wetlands Law\n(Adopted at the 2nd Session on June 10, 2021)", Facts("Wetlands Law", "2021-06-10")),
        (
            "Wetlands Act\n(No. 22 of 2023)\n[11th August, 2023.]",
            Facts("Wetlands Act", "2023-08-11", (), "No. 22 of 2023"),
        ),
        ("MEMORANDUM FOR AGENCIES\nMarch 2022\nSUBJECT: Wetlands", Facts("Wetlands", "2022-03")),
    ],
)
def test_english_openings(opening, expected):
    assert facts(f"{opening}\nWetlands shall be kept wet.") == expected


@pytest.mark.parametrize(
    ("closing", "date"),
    [
        ("JANE DOE\nMarch 5, 2021", "2021-03-05"),
        ("JANE DOE / March 5, 2021", "2021-03-05"),
        ("\nJane Doe,\nSecretary of the Interior\n\n5 March 2021\n", "2021-03-05"),
        ("Effective Date\nMarch 5, 2021", ""),
        ("Public Hearing\nMarch 5, 2021\nAll may attend.", ""),
    ],
)
def test_a_name_and_a_date_close_an_english_text(closing, date):
    assert facts(f"Wetlands Order\nWetlands shall be kept wet.\n{closing}").date == date


def test_an_announcement_stands_for_what_it_publishes():
    title = "江州市中级人民法院关于审理湿地案件的规定"
    text = (
        f"江州市中级人民法院\n公 告\n《{title}》已经审判委员会通过，现予公布。\n2020年5月20日\n"
        f"{title}\n第一条 集中管辖。"
    )
    assert facts(text).title == title


def test_a_speech_is_dated_by_its_occasion():
    text = "政府工作报告\n——2021年1月8日在市人民代表大会上\n市长 王五\n各位代表：\n现在报告工作。"
    assert facts(text).date == "2021-01-08"
    assert units(text) == [("现在报告工作。",)]


@pytest.mark.parametrize("breadcrumb", ["当前位置：首页>政策", "首页 > 政务公开 > 政策", "Home > Policies"])
def test_a_breadcrumb_is_no_title(breadcrumb):
    assert facts(f"{breadcrumb}\n湿地要保护。").title == ""
    assert facts(f"{breadcrumb}\n让湿地更美\n湿地要保护。").title == "让湿地更美"


@pytest.mark.parametrize(
    ("first_line", "offered", "is_offer_taken"),
    [
        ("最新惠企政策", "江州市湿地保护办法", True),
        ("政务公开", "让江州的湿地更美", True),
        ("Main menu", "Keeping Wetlands Wet", True),
        ("湿地保护条例", "江州市人民代表大会门户网站", False),
        ("Wetlands Act", "Laws of the Republic Online", False),
        ("Wet Places", "Wet Places - Department for Water", False),
    ],
)
def test_a_stray_first_line_gives_way_to_an_offered_title(first_line, offered, is_offer_taken):
    source = Source(Source.of(f"{first_line}\n湿地要保护。").lines, titles=[offered])
    assert describe(source).title == (offered if is_offer_taken else first_line)
