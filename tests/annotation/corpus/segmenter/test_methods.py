from itertools import pairwise

import pytest

from annotation.corpus.segmenter import Method
from tests.annotation.corpus.segmenter.reading import passages, units


def test_paragraphs_keep_their_headings():
    assert units("一、任务\n建设站点。改造住房。\n按时报告。\n二、附则\n即日施行。", Method.PARAGRAPHS) == [
        ("一、任务", "建设站点。改造住房。"),
        ("一、任务", "按时报告。"),
        ("二、附则", "即日施行。"),
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ["坚持“保护优先。合理利用”的原则。", "建设站点。（省民政厅负责）"],
        ["Costs in the U.S. rose by 2.5 per cent. ", "Dr. Li said so, e.g. in Fig. 2."],
    ],
)
def test_sentences_do_not_end_at_quotations_or_abbreviations(sentences):
    assert units("".join(sentences), Method.SENTENCES) == [(sentence.strip(),) for sentence in sentences]


def test_windows_overlap_by_fifteen_per_cent():
    windows = passages("各地要抓好落实。" * 250, Method.WINDOWS)
    assert [window.end - window.start for window in windows[:3]] == [512] * 3
    assert {first.end - second.start for first, second in pairwise(windows)} == {77}
    assert (windows[0].start, windows[-1].end) == (0, 2000)
