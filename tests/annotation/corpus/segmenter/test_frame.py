"""What is set aside. The documents are invented."""

import pytest

from annotation.corpus.segmenter import Aside, Method
from tests.annotation.corpus.segmenter.reading import asides, units

OPENING = "江州市民政局关于印发《养老补贴办法》的通知\n江民规〔2022〕3号\n各县民政局，各人民团体："
COVER = "现将《养老补贴办法》印发给你们，请遵照执行。"
SIGNATURE = "（此件公开发布）\n江州市民政局\n2022年3月1日"
RULES = "养老补贴办法\n第一条 补贴按月发放。\n第二条 即日施行。"
ARTICLES = [("第一条", "补贴按月发放。"), ("第二条", "即日施行。")]


@pytest.mark.parametrize("line_end", ["\n", "", " "])
def test_a_cover_notice_is_set_aside_for_its_enclosure(line_end):
    text = "\n".join([OPENING, COVER, SIGNATURE, RULES]).replace("\n", line_end)
    assert units(text) == ARTICLES
    assert [kind for kind, _ in asides(text)] == [Aside.TITLE, Aside.COVER, Aside.SIGNATURE, Aside.TITLE]


def test_a_notice_with_instructions_of_its_own_is_kept():
    notice = f"{COVER}各县要在年底前完成资格复核，不得重复发放。"
    assert units("\n".join([OPENING, notice, SIGNATURE, RULES])) == [
        (notice,),
        *(("养老补贴办法", *article) for article in ARTICLES),
    ]


def test_a_notice_without_its_enclosure_is_kept():
    assert units("\n".join([OPENING, COVER, SIGNATURE])) == [(COVER,)]


@pytest.mark.parametrize(
    "closing",
    [
        "\n江州市民政局\n2022年3月1日\n抄送：市委各部门，\n市法院。\n江州市民政局办公室 2022年3月2日印发",
        "\n附件：1.申请表\n2.汇总表\n江州市民政局\n二〇二二年三月一日",
        "江州市民政局2022年3月1日扫码阅读",
    ],
)
def test_a_signature_takes_its_notes_with_it(closing):
    assert units(RULES + closing) == ARTICLES


@pytest.mark.parametrize("issue", ["江州市民政局2012年3月1日", "2012年3月1日江州市民政局"])
def test_a_date_in_a_sentence_is_no_signature(issue):
    sentence = f"即日施行。{issue}发布的《高龄老年人生活补贴暂行办法》同时废止。"
    assert units(RULES.replace("即日施行。", sentence))[-1] == ("第二条", sentence)


@pytest.mark.parametrize(
    "annex",
    [
        "附件1\n企业名单\n1.江州科技有限公司\n2.江州贸易有限公司",
        "附件\n示范学校\n江州市\n江州市第一中学\n江州职业学院\n海州市\n海州实验小学",
        "附件2\n补贴申请表\n姓名：____\n单位（盖章）\n年 月 日",
    ],
)
def test_an_annex_of_names_or_blanks_is_set_aside(annex):
    assert asides(f"{RULES}\n{annex}")[-1] == (Aside.LIST, annex)


def test_an_annex_of_policy_is_kept():
    assert units(f"{RULES}\n附件1\n补贴标准\n一、高龄补贴\n每月一百元。\n二、护理补贴\n每月二百元。")[2:] == [
        ("附件1 补贴标准", "一、高龄补贴", "每月一百元。"),
        ("附件1 补贴标准", "二、护理补贴", "每月二百元。"),
    ]


def test_the_duties_that_follow_a_list_of_members_are_kept():
    names = "附件\n领导小组成员名单\n组长：张三 副市长\n成员：李四 局长\n王五 副局长"
    duties = "领导小组下设办公室，负责日常工作，每季度通报进展。"
    text = f"{RULES}\n{names}\n{duties}"
    assert (asides(text)[-1], units(text)[-1]) == ((Aside.LIST, names), (duties,))


@pytest.mark.parametrize(
    "contents",
    [
        "目 录\n第一章 总则\n第二章 补贴\n第三章 附则",
        "第一章 总则\n第二章 补贴\n第三章 附则",
        "第一章 总则……1\n第二章 补贴……2\n第三章 附则……3",
    ],
)
def test_contents_are_set_aside(contents):
    text = (
        f"养老补贴办法\n{contents}\n第一章 总则\n依法补贴。\n第二章 补贴\n按月发放。\n第三章 附则\n即日施行。"
    )
    assert asides(text) == [(Aside.TITLE, "养老补贴办法"), (Aside.CONTENTS, contents)]


def test_contents_that_a_section_announces_are_set_aside():
    contents = "Sec. 1. Contents.\nSec. 2. Scope.\nSec. 3. Reports."
    text = (
        f"SECTION 1. CONTENTS.\nThe table of contents is as follows:\n{contents}\n"
        "SEC. 2. SCOPE.\nIt applies to bogs.\nSEC. 3. REPORTS.\nThey are yearly."
    )
    assert asides(text) == [(Aside.CONTENTS, contents)]


def test_a_line_that_cannot_be_seen_is_no_unit():
    assert units(RULES.replace("\n", "\n\u200b\n", 1)) == ARTICLES


@pytest.mark.parametrize("method", Method)
def test_what_cannot_be_seen_under_a_heading_is_no_unit(method):
    text = "第一章 总则\n\u200b\n第一条 补贴按月发放。\n\ufeff\u2060"
    assert [unit[-1][-7:] for unit in units(text, method)] == ["补贴按月发放。"]


@pytest.mark.parametrize("gap", ["\n", "\u3000\u3000", ""])
@pytest.mark.parametrize(
    "note", ["（此件公开发布）", "（新华社江州3月1日电）\n《 江州日报 》（ 2022年03月02日 01 版）"]
)
def test_a_closing_note_needs_no_signature(gap, note):
    assert units(RULES + gap + note) == ARTICLES


def test_a_note_inside_the_text_stays():
    assert units(RULES.replace("发放。", "发放。（此件另发）")) == [
        ("第一条", "补贴按月发放。（此件另发）"),
        ARTICLES[1],
    ]


@pytest.mark.parametrize(
    "preliminaries",
    [
        "2001年2月1日 江州市人民政府令第3号公布\n2011年1月8日 《修改决定》第一次修订  根据",
        "2001年2月1日 江州市民政局\n江州市财政局发布\n发布之日施行",
        "全文有效 成文日期：2022-03-01",
    ],
)
def test_history_and_validity_are_no_unit(preliminaries):
    assert units(RULES.replace("\n", f"\n{preliminaries}\n", 1)) == ARTICLES
