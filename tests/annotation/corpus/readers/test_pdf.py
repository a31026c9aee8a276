import contextlib
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpus.readers import pdf_pages, read_document
from annotation.corpus.readers.pdf import read_pdf
from annotation.corpus.segmenter import Aside, Line
from policyhub.core.errors import Refusal
from tests.annotation.corpus.readers.pdf_files import (
    LEFT,
    PASSWORD,
    PICTURE,
    centred,
    column,
    pages_of,
    pdf,
    rule,
    table,
    text,
    wrapped,
)

SENTENCE = "各有关部门应当按照职责分工，做好公共数据的归集、共享和开放工作，并定期向社会公布进展情况。"
ARTICLES = [
    f"第{numeral}条　{SENTENCE * (1 + place % 4)}".replace(
        "各有关", "各" + "市县区乡镇"[place % 5] * (place % 3)
    )
    for place, numeral in enumerate(
        [*"一二三四五六七八九十", *(f"十{digit}" for digit in "一二三四五六七八九")]
    )
]
PAGES = pages_of(ARTICLES)
READ = [article.replace("　", " ") for article in ARTICLES]


def texts(source):
    return [line.text for line in source.lines]


def removed(source, kind):
    return [words for found, words in source.removed if found == kind]


def test_rows_are_rejoined_across_pages():
    assert len(PAGES) > 3
    assert texts(read_pdf(pdf(PAGES))) == READ


def test_a_paragraph_that_ends_at_the_margin_still_ends():
    paragraphs = [SENTENCE * 2, "甲" * 20 + "，" + "乙" * 30 + "。", SENTENCE * 3, SENTENCE]
    assert texts(read_pdf(pdf(pages_of(paragraphs)))) == paragraphs


def test_a_wrapped_reference_to_an_article_starts_no_paragraph():
    paragraphs = [*READ[:4], "甲" * 19 + "，依照本办法" + "第三条的规定处理。"]
    assert texts(read_pdf(pdf(pages_of([*ARTICLES[:4], paragraphs[-1]])))) == paragraphs


def test_english_rows_join_with_spaces_and_only_true_hyphens_stay():
    rows = [
        "Each department shall publish a long-term plan for the de-",
        "partment and its agencies, and shall keep to that long-",
        "term plan until the Minister has approved another one for",
        "it.",
    ]
    assert texts(read_pdf(pdf([column((0, row) for row in rows)]))) == [
        "Each department shall publish a long-term plan for the department and its agencies, and shall keep "
        "to that long-term plan until the Minister has approved another one for it."
    ]


def test_a_title_of_two_rows_is_one_heading():
    title = centred("某市人民政府关于印发", 120, 22) + centred("公共数据管理办法的通知", 155, 22)
    source = read_pdf(pdf([title + column(wrapped(ARTICLES[:4]), y=210)], title="另一份文件的旧标题"))
    assert source.lines[0] == Line("某市人民政府关于印发公共数据管理办法的通知", 1)
    assert source.titles == [source.lines[0].text]


def test_a_centred_line_that_wraps_is_rejoined():
    rows = ["2017年12月12日某某市第十七届人民代表大会常务委员会第", "六次会议通过"]
    page = centred(rows[0], 110) + centred(rows[1], 138) + column(wrapped(ARTICLES[:4]), y=166)
    assert texts(read_pdf(pdf([page]))) == ["".join(rows), *READ[:4]]


def test_type_printed_twice_for_boldness_and_radicals_read_as_ordinary_characters():
    page = text("⼈⺠政府") + text("⼈⺠政府", LEFT + 0.4) + column(wrapped([SENTENCE]), y=140)
    assert texts(read_pdf(pdf([page]))) == ["人民政府", SENTENCE]


@pytest.mark.parametrize("pattern", ["— {} —", "-{}-", "{}", "第 {} 页 共 9 页", "Page {} of 9", "{}/9"])
@pytest.mark.parametrize("count", [1, len(PAGES)])
def test_page_numbers_are_set_aside(pattern, count):
    numbers = [pattern.format(number) for number in range(1, count + 1)]
    source = read_pdf(pdf([page + centred(n, 770, 14) for page, n in zip(PAGES, numbers, strict=False)]))
    assert source.lines == read_pdf(pdf(PAGES[:count])).lines
    assert len(removed(source, Aside.RUNNING)) == count


def test_headers_that_alternate_are_set_aside():
    headers = ["某市人民政府公报", "市政府办公室文件"]
    source = read_pdf(pdf([text(headers[n % 2], y=70, size=12) + page for n, page in enumerate(PAGES)]))
    assert texts(source) == READ
    assert removed(source, Aside.RUNNING) == headers


@pytest.mark.parametrize(
    "mark",
    [
        text("内部资料", 200, 500, 40, angle=45),
        text("内部资料", 200, 390, 18, state="0.8 g"),
        text("内部资料", 200, 390, 60),
    ],
    ids=["slanted", "pale", "overprinted"],
)
def test_watermarks_are_set_aside(mark):
    source = read_pdf(pdf([page + mark for page in PAGES]))
    assert texts(source) == READ
    assert removed(source, Aside.RUNNING) == ["内部资料"]


@pytest.mark.parametrize("first", ["", text("市政府文件", y=60)], ids=["second page", "both pages"])
def test_a_header_that_is_printed_only_once_is_set_aside(first):
    source = read_pdf(pdf([first + PAGES[0], text("某市人民政府公报", y=60) + PAGES[1]]))
    assert source.lines == read_pdf(pdf(PAGES[:2])).lines


def test_a_header_with_the_page_number_beside_another_number_is_set_aside():
    headers = [text(f"L 119/{n}", y=80) + text("2021年第7期", 420, 80) for n in range(1, len(PAGES) + 1)]
    assert texts(read_pdf(pdf([a + b for a, b in zip(headers, PAGES, strict=True)]))) == READ


def test_a_heading_that_fills_its_line_ends_there():
    paragraphs = [*[SENTENCE * 2] * 4, "二、建立两个清单，积极支持相关行业的企业复工和复产", SENTENCE * 2]
    assert texts(read_pdf(pdf(pages_of(paragraphs)))) == paragraphs


def test_punctuation_named_as_yi_syllables_is_restored_except_in_yi_text():
    rows = [(0, "统筹规划\ua3ac分步实施\ua3ae"), (0, "\ua188\ua320\ua3ac")]
    assert texts(read_pdf(pdf([column(rows)]))) == ["统筹规划，分步实施。", rows[1][1]]


def test_a_last_page_with_a_few_rows_keeps_the_columns_of_the_page_before():
    rows = list(wrapped(ARTICLES[:8], measure=20))
    half = len(rows) // 2 - 2
    first, second, third, fourth = (
        column(part, x, size=11, pitch=18)
        for x, part in ((65, rows[:half]), (310, rows[half:-3]), (65, rows[-3:-1]), (310, rows[-1:]))
    )
    assert texts(read_pdf(pdf([first + second, third + fourth]))) == READ[:8]


def test_a_footnote_does_not_interrupt_its_paragraph():
    note = rule(LEFT, 725, LEFT + 140, 725) + text("1 指政务部门持有的数据。", y=740, size=9)
    source = read_pdf(pdf([PAGES[0] + note, *PAGES[1:]]))
    assert texts(source) == READ
    assert removed(source, Aside.NOTES) == ["1 指政务部门持有的数据。"]


def test_contents_are_set_aside():
    entries = [
        (0, f"{name}{'.' * 44}{page}") for page, name in enumerate(["总体要求", "主要任务", "保障措施"], 2)
    ]
    source = read_pdf(pdf([centred("目录", 110) + column(entries, y=150), *PAGES]))
    assert texts(source) == READ
    assert removed(source, Aside.CONTENTS) == ["\n".join(["目录", *(entry for _indent, entry in entries)])]


def test_two_columns_are_read_one_after_the_other():
    rows = list(wrapped(ARTICLES[:8], measure=20))
    half = len(rows) // 2
    page = centred("某市公共数据管理办法", 100, 20) + "".join(
        column(part, x, 150, size=11, pitch=18) for x, part in ((65, rows[:half]), (310, rows[half:]))
    )
    assert texts(read_pdf(pdf([page]))) == ["某市公共数据管理办法", *READ[:8]]


def test_contents_above_two_columns_keep_their_page_numbers():
    entries = "".join(
        text(name + "." * 6, 65, y, 11) + text(str(page), 524, y, 11)
        for name, y, page in (("总则", 110, 1), ("管理", 128, 1), ("附则", 146, 1))
    )
    rows = list(wrapped(ARTICLES[:8], measure=20))
    half = len(rows) // 2
    body = "".join(column(part, x, 170, 11, 18) for x, part in ((65, rows[:half]), (310, rows[half:])))
    assert texts(read_pdf(pdf([centred("目录", 90, 11) + entries + body]))) == READ[:8]


def test_a_ruled_table_gives_its_rows_and_its_head_only_once():
    head, first, second = ["序号", "任务", "单位"], ["1", "修路", "交通局"], ["2", "治水", "水利局"]
    source = read_pdf(pdf([column(wrapped([SENTENCE])) + table([head, first], y=640), table([head, second])]))
    assert source.lines == [
        Line(SENTENCE),
        *(Line("\t".join(row), in_table=True) for row in (head, first, second)),
    ]


def test_a_table_row_that_a_page_break_cuts_is_joined():
    first, second = [["序号", "任务"], ["1", "修建通往各个乡镇的"]], [["", "公路"], ["2", "治水"]]
    assert texts(read_pdf(pdf([table(first, y=640), table(second)]))) == [
        "序号\t任务",
        "1\t修建通往各个乡镇的公路",
        "2\t治水",
    ]


def test_a_page_printed_sideways_is_read():
    # Stroked, or turned text that no font can draw has no width, and PDFium drops it.
    turned = [f"0 0.7 -0.7 0 595 0 cm 1 Tr {page}" for page in PAGES]
    assert texts(read_pdf(pdf(turned, page_entries="/Rotate 90"))) == READ


def test_a_scan_with_recognised_text_is_read():
    assert texts(read_pdf(pdf([f"{PICTURE} 3 Tr {page}" for page in PAGES]))) == READ


@pytest.mark.parametrize("caption", [[], ["扫描生成"]])
def test_a_scanned_last_page_is_named_among_the_notes(caption):
    source = read_pdf(pdf([*PAGES, PICTURE + "".join(centred(words, 400) for words in caption)]))
    assert texts(source) == READ + caption
    assert removed(source, Aside.UNREAD) == [
        f"Page {len(PAGES) + 1} is a picture. Any text in it was not read."
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pdf([PICTURE] * 2), "is a scan.*OCR"),
        (pdf([PICTURE + centred(f"— {number} —", 770) for number in (1, 2, 3)]), "is a scan.*OCR"),
        (pdf([PAGES[0], PICTURE, PICTURE, PAGES[1]]), r"Part of this PDF is a scan.*pages 2–3.*OCR"),
        (pdf([column([(0, "\ue001\ue002\ue003" * 8)] * 5)]), "fonts.*OCR"),
        (pdf([""]), "has no text"),
        (pdf(PAGES, trailer=PASSWORD), "needs a password"),
        (pdf(PAGES)[:200], "damaged"),
    ],
    ids=["scan", "numbered scan", "part scan", "no characters", "blank", "password", "cut short"],
)
def test_what_cannot_be_read_is_refused_with_advice(data, message):
    with pytest.raises(Refusal, match=message):
        read_pdf(data)


def test_too_many_pages_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.delattr(pdf_pages, "read_runs")
    with pytest.raises(Refusal, match="2001 pages, and the limit is 2000"):
        read_pdf(pdf([""] * 2001))


def test_threads_reach_pdfium_only_under_the_lock(monkeypatch):
    held = []

    def watched(function):
        return lambda *arguments: held.append(pdf_pages._PDFIUM.locked()) or function(*arguments)

    for name in "FPDF_LoadMemDocument64", "FPDF_LoadPage", "FPDFText_GetUnicode", "FPDF_GetMetaText":
        monkeypatch.setattr(pypdfium2.raw, name, watched(getattr(pypdfium2.raw, name)))
    alone = read_pdf(pdf(PAGES))
    assert held and all(held)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read_pdf, [pdf(PAGES)] * 8)) == [alone] * 8


def is_read_or_refused(data):
    with contextlib.suppress(Refusal):
        return bool(read_document("a.pdf", data).text.strip())
    return True


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.randoms(use_true_random=False))
def test_damaged_bytes_are_read_or_refused(random):
    damaged = bytearray(pdf([PAGES[0] + table([["甲", "乙"]] * 2, y=730)]))
    for _change in range(20):
        damaged[random.randrange(5, len(damaged))] = random.choice(b"0123456789-.e <>/\xff")
    assert is_read_or_refused(bytes(damaged))


SCRAPS = st.builds(
    text,
    st.sampled_from(
        ["1", "²", "目录", "一、", "a-", "—", "\ue000", "\u00ad", " ", "甲......3", SENTENCE[:20]]
    ),
    st.integers(-20, 600),
    st.integers(0, 850),
    st.sampled_from([0, 0.01, 9, 16, 16, -16, 900]),
    angle=st.sampled_from([0, 0, 0, 45, 90, 180]),
)
RULES = st.builds(rule, *[st.sampled_from([50, 300, 550])] * 4)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(SCRAPS | RULES, max_size=25).map("".join), min_size=1, max_size=3))
def test_any_arrangement_of_text_is_read_or_refused(pages):
    assert is_read_or_refused(pdf(pages))
