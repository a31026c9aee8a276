"""Boxes within an outline. The documents are invented."""

import pytest

from tests.annotation.corpus.segmenter.reading import paths, units

BOX = "专栏1 湿地修复工程"


def lines(*texts):
    return "\n".join(texts)


@pytest.mark.parametrize("line_end", ["\n", "\u3000\u3000", ""])
def test_a_box_heads_its_items_and_the_outline_goes_on(line_end):
    text = lines(
        "（一）保护湿地。划定红线。",
        BOX,
        "（一）退耕。还湿万亩。",
        "（二）补水。每年两次。",
        "（二）保护森林。封山育林。",
    )
    assert units(text.replace("\n", line_end)) == [
        ("（一）保护湿地。", "划定红线。"),
        ("（一）保护湿地。", BOX, "（一）退耕。", "还湿万亩。"),
        ("（一）保护湿地。", BOX, "（二）补水。", "每年两次。"),
        ("（二）保护森林。", "封山育林。"),
    ]


def test_a_number_that_both_lists_await_goes_to_the_one_that_it_resembles():
    text = lines("一、湿地", "划定红线。", BOX, "一、退耕。还湿万亩。", "二、森林", "封山育林。")
    assert paths(text) == [("一、湿地",), ("一、湿地", BOX, "一、退耕。"), ("二、森林",)]


def test_a_box_of_prose_leaves_the_next_list_to_its_section():
    text = lines("一、湿地", BOX, "还湿万亩。", "（一）退耕。逐年退出。", "（二）补水。每年两次。")
    assert paths(text) == [("一、湿地", BOX), ("一、湿地", "（一）退耕。"), ("一、湿地", "（二）补水。")]


def test_a_box_needs_no_number():
    text = lines("一、湿地", "划定红线。", "专栏 湿地保护工程", "还湿万亩。", "二、森林", "封山育林。")
    assert paths(text) == [("一、湿地",), ("一、湿地", "专栏 湿地保护工程"), ("二、森林",)]


def test_an_english_box():
    text = lines("1. Aims", "Bogs matter.", "Box 1: Peat", "It stores carbon.", "2. Means", "We pay.")
    assert paths(text) == [("1. Aims",), ("1. Aims", "Box 1: Peat"), ("2. Means",)]


@pytest.mark.parametrize("words", ["项目见专栏1。", "专栏1所列项目优先。", "开设专栏 宣传湿地保护。"])
def test_a_mention_of_a_box_is_text(words):
    assert units(f"一、湿地\n划定红线。{words}") == [("一、湿地", f"划定红线。{words}")]


def test_a_box_does_not_split_an_article():
    text = lines("第一条 划定红线。", BOX, "1.退耕。还湿万亩。", "2.补水。每年两次。", "第二条 即日施行。")
    assert paths(text) == [("第一条",), ("第二条",)]
