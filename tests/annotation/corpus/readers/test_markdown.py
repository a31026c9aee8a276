import pytest

from annotation.corpus.readers import read_document
from annotation.corpus.segmenter import Aside, Line, Removed


def read(text):
    return read_document("a.md", text.encode())


def test_headings_keep_their_levels_and_a_lone_first_one_is_the_title():
    source = read("# 公园管理办法\n\n##第一章 总则\n\n第一条 制定本办法。\n\n附则\n----\n")
    assert source.lines == [
        Line("公园管理办法", 1),
        Line("第一章 总则", 2),
        Line("第一条 制定本办法。"),
        Line("附则", 2),
    ]
    assert source.titles == ["公园管理办法"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("甲段。\n乙段。", ["甲段。", "乙段。"]),
        ("    缩进的一段。", ["缩进的一段。"]),
        ("3. 甲项\n7. 乙项", ["3. 甲项", "7. 乙项"]),
        ("- 甲项\n* 乙项", ["甲项", "乙项"]),
        ("**一、总则。**正文", ["一、总则。正文"]),
        ("见[本办法](http://example.org/a)![图](a.png)。", ["见本办法。"]),
        ("面积为3*4*5米。", ["面积为3*4*5米。"]),
        ("甲段。\n<!-- 注释\n\n仍是注释 -->\n乙段。", ["甲段。", "乙段。"]),
        ("<center>甲段。</center>\n\n> 乙段。", ["甲段。", "乙段。"]),
        (
            "Each agency shall\nreport yearly.\n(b) The rest.",
            ["Each agency shall report yearly.", "(b) The rest."],
        ),
    ],
)
def test_the_marks_go_and_the_words_stay(text, expected):
    assert [line.text for line in read(text).lines] == expected


def test_a_table_gives_a_line_for_each_row():
    assert read("| 任务 | 单位 |\n|---|---|\n| 招聘 | 卫生局 |").lines == [
        Line("任务\t单位", in_table=True),
        Line("招聘\t卫生局", in_table=True),
    ]


def test_front_matter_gives_fields():
    matter = 'title: "公园管理办法"\nauthor:\n  - 园林局\n  - 财政局'
    source = read(f"---\n{matter}\n---\n第一条 制定本办法。")
    assert source.stated == {"title": "公园管理办法", "author": "园林局; 财政局"}
    assert (source.titles, source.text) == (["公园管理办法"], "第一条 制定本办法。")
    assert source.removed == [Removed(Aside.FIELDS, matter)]


def test_text_between_two_rules_is_no_front_matter():
    assert (
        read("---\n第一条 制定本办法。\n---\n第二条 即日施行。").text
        == "第一条 制定本办法。\n第二条 即日施行。"
    )
