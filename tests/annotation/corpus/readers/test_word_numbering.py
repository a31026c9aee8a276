import pytest

from annotation.corpus.readers.word import read_docx
from annotation.corpus.readers.word_numerals import spell
from tests.annotation.corpus.readers.word_files import (
    definition,
    docx,
    in_list,
    instance,
    item,
    paragraph,
    setting,
    style,
    styled,
)

OFFICIAL = definition(("chineseCounting", "%1、"), ("chineseCounting", "（%2）"), ("decimal", "%3."))


def shown(*body, **parts):
    return "|".join(line.text for line in read_docx(docx(*body, **parts)).lines)


@pytest.mark.parametrize(
    ("number_format", "spellings"),
    [
        ("chineseCountingThousand", {10: "十", 11: "十一", 20: "二十", 101: "一百零一", 110: "一百一十"}),
        ("chineseCounting", {21: "二十一", 101: "一〇一"}),
        ("chineseLegalSimplified", {12: "壹拾贰"}),
        ("ideographTraditional", {3: "丙", 11: "11"}),
        ("decimalEnclosedCircleChinese", {20: "⑳", 21: "21"}),
        ("decimalFullWidth", {12: "１２"}),
        ("upperRoman", {49: "XLIX"}),
        ("lowerLetter", {26: "z", 28: "bb"}),
        ("ordinal", {12: "12th", 22: "22nd"}),
        ("cardinalText", {21: "Twenty-one"}),
        ("unheardOf", {7: "7"}),
    ],
)
def test_counters_are_spelt_as_word_spells_them(number_format, spellings):
    assert {number: spell(number, number_format) for number in spellings} == spellings


def test_inner_levels_restart_under_each_outer_item():
    body = [item("甲", depth=depth) for depth in (0, 1, 2, 1, 0, 1)]
    assert shown(*body, numbering=OFFICIAL + instance()) == "一、甲|（一）甲|1. 甲|（二）甲|二、甲|（一）甲"


def test_articles_may_run_on_across_chapters():
    levels = ("chineseCounting", "第%1章"), ("chineseCounting", "第%2条", setting("lvlRestart", 0))
    body = [item("甲", depth=depth) for depth in (0, 1, 0, 1)]
    assert (
        shown(*body, numbering=definition(*levels) + instance()) == "第一章 甲|第一条 甲|第二章 甲|第二条 甲"
    )


def test_lists_of_one_definition_count_on_unless_one_restarts():
    numbering = OFFICIAL + instance(1) + instance(2) + instance(3, start=1)
    body = [item("甲", number) for number in (1, 2, 3, 3)]
    assert shown(*body, numbering=numbering) == "一、甲|二、甲|一、甲|二、甲"


def test_a_style_numbers_its_paragraphs_unless_one_opts_out():
    levels = ("upperRoman", "Part %1"), ("decimal", "%1.%2", setting("pStyle", "inner"), "<w:isLgl/>")
    styles = (
        style("outer", properties=in_list(1))
        + style("inner", properties=f"<w:numPr>{setting('numId', 1)}</w:numPr>")
        + style("derived", based_on="inner")
    )
    plain = paragraph("d", setting("pStyle", "outer") + in_list(0))
    body = styled("a", "outer"), styled("b", "inner"), styled("c", "derived"), plain
    assert shown(*body, styles=styles, numbering=definition(*levels) + instance()) == "Part I a|1.1 b|1.2 c|d"


def test_a_deleted_item_is_not_counted():
    deleted = paragraph("<w:del/>", in_list(1) + "<w:rPr><w:del/></w:rPr>")
    assert shown(item("甲"), deleted, item("乙"), numbering=OFFICIAL + instance()) == "一、甲|二、乙"


def test_bullets_are_plain_and_an_undefined_list_has_no_numbers():
    numbering = definition(("bullet", "\uf0b7")) + instance()
    assert shown(item("a"), item("b", number=9), numbering=numbering) == "• a|b"
