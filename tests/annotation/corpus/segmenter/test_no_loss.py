import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpus.segmenter import MAX_PASSAGE_LENGTH, Line, Method, Source, describe, split

FRAGMENTS = [
    *("一、", "二、", "三、", "（一）", "(二)", "1.", "2.", "3、"),
    *("（1）", "（2）", "1.1", "1.2", "2.1", "①", "②", "(a)"),
    *("(b)", "(i)", "(ii)", "I.", "II.", "1", "2"),
    *("第一章", "第二章", "第一节", "第一条", "第二条", "第二条之一", "总体要求", "各地要落实"),
    *(".pdf", "申请表.docx", "点击下载", "\ue004"),
    *("专栏1", "依照", "62.25万亩", "【名】", "Scope", "of"),
    *("Article 1", "Article 2", "Part I", "Section 1", "很长的句子。" * 200),
    *(
        "关于印发《湿地办法》的通知",
        "湿地办法",
        "国发〔2016〕32号",
        "各市人民政府：",
        "现印发给你们，请执行。",
    ),
    *(
        "省财政厅",
        "2020年1月2日",
        "附件：",
        "附件1",
        "企业名单",
        "目录",
        "……3",
        "抄送：省委。",
        "前言",
        "ANNEX I",
    ),
    *"。；：“”（）. \u3000\u200b\n\n\n\n",
]


LINES = st.builds(
    Line,
    st.lists(st.sampled_from(FRAGMENTS), max_size=5).map("".join).map(lambda text: text.replace("\n", "")),
    st.sampled_from([None, None, None, 1, 2]),
    st.sampled_from([False] * 7 + [True]),
)


def squeeze(text):
    """What can be seen of it."""
    return "".join(sign for sign in text if not sign.isspace() and unicodedata.category(sign) != "Cf")


def assert_nothing_is_lost(source, method):
    text, layout = source.text, split(source, method)
    places = [passage.place for passage in layout.passages]
    assert places == sorted(set(places))
    for passage in layout.passages:
        body = text[passage.start : passage.end]
        assert body.strip("\u200b") and body == body.strip() and len(body) <= MAX_PASSAGE_LENGTH
        assert min(passage.place) >= 1
    for first, second in pairwise(layout.passages):
        assert first.start < second.start and (first.end <= second.start or method == Method.WINDOWS)

    # What lies outside passages and asides is each heading, once and in order.
    left = list(text)
    for passage in layout.passages:
        left[passage.start : passage.end] = " " * (passage.end - passage.start)
    for start, end, _ in layout.asides:
        assert text[start:end].strip() and "".join(left[start:end]) == text[start:end]
        left[start:end] = " " * (end - start)
    headings = {
        passage.place[:depth]: heading
        for passage in layout.passages
        for depth, heading in enumerate(passage.headings, start=1)
    }
    assert squeeze("".join(left)) == squeeze("".join(headings.values()))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(FRAGMENTS), st.sampled_from(["", "\n", "。", " "])), max_size=40),
    st.text(max_size=8),
)
def test_no_plain_text_is_lost(pieces, noise):
    source = Source.of("".join(fragment + gap for fragment, gap in pieces) + noise)
    for method in Method:
        assert_nothing_is_lost(source, method)
    assert squeeze(describe(source).title) in squeeze(source.text)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(LINES, max_size=20))
def test_no_text_is_lost_among_marked_headings_and_tables(lines):
    for method in Method:
        assert_nothing_is_lost(Source(lines), method)


@pytest.mark.parametrize("piece", ["1", "（", "(1)", "1.", "一", "第", " ", "\n", "一、（一）1.（1）"])
def test_hostile_input_is_split_like_any_other(piece):
    assert_nothing_is_lost(Source.of(piece * (20_000 // len(piece))), Method.HEADINGS)


def test_ten_thousand_headings():
    text = "".join(f"第{number % 5000 + 1}条 内容。\n" for number in range(10_000))
    assert len(split(Source.of(text)).passages) == 10_000
