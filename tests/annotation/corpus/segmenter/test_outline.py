import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.annotation.corpus.segmenter.reading import passages, paths, units

PLAN = """关于发展养老服务的意见
为发展养老服务，提出如下意见。
一、总体要求
到2025年，建成62.25万平方米的服务设施。
二、重点任务
各地要抓好以下任务。
（一）加强领导。各地要成立工作专班。
（二）完善设施
1.建设站点。每个街道至少建一个。
2.改造住房。优先改造困难家庭的住房。
三、保障措施
(一)落实资金。纳入财政预算。
（二）定期通报进展。
"""


def test_units_carry_the_headings_above_them():
    assert units(PLAN) == [
        ("为发展养老服务，提出如下意见。",),
        ("一、总体要求", "到2025年，建成62.25万平方米的服务设施。"),
        ("二、重点任务", "各地要抓好以下任务。"),
        ("二、重点任务", "（一）加强领导。", "各地要成立工作专班。"),
        ("二、重点任务", "（二）完善设施", "1.建设站点。", "每个街道至少建一个。"),
        ("二、重点任务", "（二）完善设施", "2.改造住房。", "优先改造困难家庭的住房。"),
        ("三、保障措施", "(一)落实资金。", "纳入财政预算。"),
        ("三、保障措施", "（二）", "定期通报进展。"),
    ]


def test_places_count_lead_in_text_as_a_position():
    places = [passage.place for passage in passages(PLAN)]
    assert places == [(1,), (2,), (3, 1), (3, 2), (3, 3, 1), (3, 3, 2), (4, 1), (4, 2)]


@pytest.mark.parametrize("line_end", ["", " ", "\u3000\u3000"])
def test_lost_paragraph_marks_change_no_heading(line_end):
    assert units(PLAN.replace("\n", line_end))[1:] == units(PLAN)[1:]


LAW = """第一编 总则
第一章 一般规定
第一条 为了保护湿地，制定本法。
第二条 禁止下列行为：
（一）排干湿地；
（二）倾倒垃圾。
违反前款的，依照第三条处罚。
第二章 罚则
第一节 处罚
第三条 【罚款】违反本法第二条第一款的，处以罚款。
第三条之一 情节严重的，加倍处罚。
第二编 附则
第四条 本法自公布之日起施行。
"""


@pytest.mark.parametrize("line_end", ["\n", ""])
def test_an_article_is_one_unit_with_its_items(line_end):
    text = LAW.replace("\n", line_end)
    assert paths(text) == [
        ("第一编 总则", "第一章 一般规定", "第一条"),
        ("第一编 总则", "第一章 一般规定", "第二条"),
        ("第一编 总则", "第二章 罚则", "第一节 处罚", "第三条 【罚款】"),
        ("第一编 总则", "第二章 罚则", "第一节 处罚", "第三条之一"),
        ("第二编 附则", "第四条"),
    ]
    assert "（二）倾倒垃圾。" in units(text)[1][-1]


@pytest.mark.parametrize(
    "outline",
    [
        pytest.param("一、|>（一）|>（二）|二、|>（三）|>（四）", id="runs on"),
        pytest.param("一、|>（一）|>>1.|>>2.|二、|>3.", id="skips a level"),
        pytest.param("1.|>一、|>二、|2.|>一、|>二、", id="against custom"),
        pytest.param("1.|2.|一、|二、", id="list before the first heading"),
        pytest.param("一、|二、|四、|五、", id="missing number"),
        pytest.param("一、|二、|二、|三、", id="repeated number"),
        pytest.param("一、|二、|一、|二、", id="restarts"),
        pytest.param("１、|>（１）|>(2)|2．|>①|>②", id="mixed widths"),
        pytest.param("第一条|第二条|第二章|>第三条", id="first chapter missing"),
        pytest.param("第九十九条|第一百条|第一百零一条", id="excerpt"),
        pytest.param("1|>1.1|>1.2|>>1.2.1|2|>2.1|3", id="decimal"),
        pytest.param("I.|>A.|>B.|II.|>A.|III.", id="roman"),
        pytest.param("(g)|(h)|(i)|(j)", id="i as a letter"),
        pytest.param("(g)|(h)|>(i)|>(ii)|(i)", id="i as a numeral"),
        pytest.param("PART ONE|>Chapter 1|PART TWO|>Chapter 2", id="parts over chapters"),
        pytest.param("Chapter I|>Part 1|>Part 2|Chapter II", id="chapters over parts"),
        pytest.param("Section 1.|>(a)|>(b)|Sec. 2.", id="sections"),
    ],
)
def test_the_hierarchy_comes_from_the_sequence_of_numbers(outline):
    """An outline lists its numbers, each after one > for every heading above it."""
    expected = [(entry.count(">"), f"{entry.lstrip('>')} Name") for entry in outline.split("|")]
    text = "".join(f"{heading}\nSome text.\n" for _, heading in expected)
    assert [(len(path) - 1, path[-1]) for path in paths(text)] == expected


@pytest.mark.parametrize(
    "body",
    [
        "处置土地。1.5万亩已完成。2.5万亩在办。",
        "坚持统一、规范，发展第二、三产业。",
        "依照第一条处理，参照第二条执行。",
        "将原规定修改为：“第一条 保护湿地。”",
        "原规定如下：\n第十条 保护湿地。\n第十一条 修复湿地。",
        "按照第（一）项和第（二）项办理。",
        "材料包括：（1）申请书；（2）身份证明。",
        "详见附件1、附件2、附件3。",
    ],
)
def test_figures_citations_and_inline_lists_stay_text(body):
    text = f"一、总体要求\n{body}\n二、附则\n即日施行。"
    assert units(text) == [("一、总体要求", body), ("二、附则", "即日施行。")]


def test_a_citation_of_the_next_article_does_not_open_it():
    assert units("第一条 有关事项适用第二条处理。第二条 即日施行。第三条 旧规废止。") == [
        ("第一条", "有关事项适用第二条处理。"),
        ("第二条", "即日施行。"),
        ("第三条", "旧规废止。"),
    ]


def test_articles_quoted_before_the_first_heading_stay_text():
    text = (
        "有关条文：\n第二十条：甲。\n第二十一条：乙。\n一、怎样认定？\n依法认定。\n二、怎样处理？\n依法处理。"
    )
    assert paths(text) == [(), ("一、怎样认定？",), ("二、怎样处理？",)]


def test_a_long_first_sentence_is_no_heading():
    sentence = "各地要" + "结合实际" * 12 + "抓好落实。"
    assert units(f"一、{sentence}按时报告。\n二、按时完成。（省财政厅负责）") == [
        ("一、", f"{sentence}按时报告。"),
        ("二、", "按时完成。（省财政厅负责）"),
    ]


def test_english_articles_with_names_on_their_own_lines():
    text = (
        "Wetlands Act\n\nCHAPTER I\nGENERAL\n\nArticle 1\nScope\n"
        "1. This Act applies to:\n(a) bogs;\n(b) fens.\n"
        "2. It is subject to\nArticle 2 of the Treaty.\n\nCHAPTER II\nPERMITS\nSECTION 1\nApplications\n"
        "Article 2\nForm\nArticle 1(2) applies."
    )
    assert paths(text) == [
        ("CHAPTER I GENERAL", "Article 1 Scope"),
        ("CHAPTER II PERMITS", "SECTION 1 Applications", "Article 2 Form"),
    ]


def test_english_on_one_line():
    text = "1. Scope. It has 2.5 million. 2. Funding. See section 3. It pays. 3. Review. Yearly."
    assert units(text) == [
        ("1. Scope.", "It has 2.5 million."),
        ("2. Funding.", "See section 3. It pays."),
        ("3. Review.", "Yearly."),
    ]


def test_a_wrapped_line_is_neither_a_heading_nor_a_paragraph():
    wrapped = "\n".join(["各地要结合实际抓好落实并按时报告工作进展情况"] * 4) + "。"
    assert units(f"通知\n{wrapped}\n即日施行。") == [(wrapped,), ("即日施行。",)]
    assert paths(f"一、{wrapped}\n二、{wrapped}") == [("一、",), ("二、",)]


def test_a_text_without_numbering_is_split_at_paragraphs():
    text = "Notice\n\nThe office is\nclosed today.\n  \nIt opens on Monday.\n"
    assert units(text) == [("The office is\nclosed today.",), ("It opens on Monday.",)]


@pytest.mark.parametrize(
    "sentence", ["各地要抓好落实，按时报告。", "Costs rose by 2.5 per cent, they said. "]
)
def test_an_overlong_unit_is_cut_at_sentence_ends(sentence):
    text = f"一、任务\n{sentence * 200}\n二、附则\n即日施行。"
    *pieces, _ = passages(text)
    assert [piece.place for piece in pieces] == [(1, number) for number in range(1, len(pieces) + 1)]
    assert len(pieces) > 1
    assert all(text[piece.start : piece.end].endswith(sentence.strip()) for piece in pieces)


def test_a_title_is_a_unit_only_when_there_is_nothing_else():
    assert units(" 关于放假的通知\n") == [("关于放假的通知",)]
    assert units(" \n\u3000") == units("") == []


CHINESE = "一二三四五六七八九"
LADDER = [
    lambda number: f"第{CHINESE[number - 1]}章 ",
    lambda number: f"第{CHINESE[number - 1]}节 ",
    lambda number: f"{CHINESE[number - 1]}、",
    lambda number: f"（{CHINESE[number - 1]}）",
    lambda number: f"{number}.",
    lambda number: f"（{number}）",
]
TREES = st.recursive(st.just([]), lambda trees: st.lists(trees, min_size=2, max_size=4), max_leaves=14)


def written(tree, styles, above=()):
    """The lines of a tree of headings, each with the path to its text, if it is text."""
    if not tree or not styles:
        yield "各地要结合实际，抓好落实。", above
        return
    for number, branch in enumerate(tree, start=1):
        heading = f"{styles[0](number)}完善服务"
        yield heading, None
        yield from written(branch, styles[1:], (*above, heading))


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(TREES, st.sets(st.sampled_from(range(len(LADDER))), min_size=1), st.sampled_from(["\n", " "]))
def test_a_generated_hierarchy_is_recovered(tree, rungs, line_end):
    lines = list(written(tree, [LADDER[rung] for rung in sorted(rungs)]))
    text = line_end.join(line for line, _ in lines)
    assert paths(text) == [path for _, path in lines if path is not None]


def test_articles_may_stand_under_items():
    text = (
        "一、一般规定\n第一条 依法审理。\n二、合同效力\n（一）合同成立\n"
        "第二条 下列合同有效：\n（一）买卖；\n（二）租赁。\n"
        "（二）合同解除\n第三条 依法解除。\n三、附则\n第四条 即日施行。"
    )
    assert paths(text) == [
        ("一、一般规定", "第一条"),
        ("二、合同效力", "（一）合同成立", "第二条"),
        ("二、合同效力", "（二）合同解除", "第三条"),
        ("三、附则", "第四条"),
    ]


def test_a_list_that_begins_inside_a_sentence_stays_in_its_paragraph():
    body = "应具备下列特征：（1）人数较多。（2）成员固定。（3）有预谋。\n其余另行规定。"
    assert units(f"一、认定\n{body}\n二、处理\n依法处理。\n三、附则\n即日施行。")[0] == ("一、认定", body)


def test_a_word_that_ends_in_a_numeral_opens_no_heading():
    text = "一、总体要求坚持知行合一、学以致用。二、重点任务各地要抓好落实。"
    assert paths(text) == [("一、总体要求",), ("二、重点任务",)]


def test_the_last_clause_of_a_list_is_no_heading():
    assert units("（一）申请书；\n（二）其他材料。\n材料应当真实。")[1] == (
        "（二）",
        "其他材料。\n材料应当真实。",
    )


def test_a_long_first_sentence_is_a_heading_among_headings():
    heading = "（三）积极探索和运用各种法定的监督形式，不断提高全省司法监督工作的能力和水平。"
    text = f"（一）加强领导。成立专班。\n（二）落实资金。纳入预算。\n{heading}定期听取汇报。"
    assert units(text)[2] == (heading, "定期听取汇报。")


def test_numbers_without_punctuation_head_prose_but_not_rows():
    prose = "各地要结合实际，认真抓好落实，按时报告进展。"
    assert paths(f"1总则\n{prose}\n2附则\n{prose}") == [("1总则",), ("2附则",)]
    assert paths(f"一、指标\n1 研发强度\n2 专利数量\n二 附则\n{prose}") == [("一、指标",), ("二 附则",)]


def test_an_act_of_congress():
    text = (
        "TITLE I—STANDARDS\nSubtitle A—General\nSEC. 101. SCOPE; DEFINITIONS.\n"
        "(a) In General.—See 44 U.S.C. 3502.\n(b) Review.—It is yearly.\n"
        "Subtitle B—Reports\nSEC. 111. REPORTS.\nThe Director shall report."
    )
    section = ("TITLE I—STANDARDS", "Subtitle A—General", "SEC. 101. SCOPE; DEFINITIONS.")
    assert units(text) == [
        (*section, "(a) In General.—", "See 44 U.S.C. 3502."),
        (*section, "(b) Review.—", "It is yearly."),
        ("TITLE I—STANDARDS", "Subtitle B—Reports", "SEC. 111. REPORTS.", "The Director shall report."),
    ]


@pytest.mark.parametrize(
    ("outer", "inner"), [("Goal 1: Skills", "Objective 1.1: Hire"), ("1. Skills", "1.1 Hire")]
)
def test_a_foreword_stands_beside_the_divisions(outer, inner):
    text = f"Data Plan\nForeword\nData matters.\n{outer}\n{inner}\nWe will hire."
    assert paths(text) == [("Foreword",), (outer, inner)]


def test_headings_that_trail_the_lines_before_them():
    text = "现提出如下措施：一、保护湿地\n1.划定红线。\n2.退耕还湿。二、保护森林\n3.封山育林。"
    assert units(text) == [
        ("现提出如下措施：",),
        ("一、保护湿地", "1.", "划定红线。"),
        ("一、保护湿地", "2.", "退耕还湿。"),
        ("二、保护森林", "3.", "封山育林。"),
    ]


def test_traditional_characters():
    text = "第 一 編 通則\n第 一 節 範圍\n"
    text += "第 1 條\n濕地應保育。\n第 1-1 條\n依第 1 條規定辦理。\n第 2 條\n即日施行。"
    assert paths(text) == [
        ("第 一 編 通則", "第 一 節 範圍", article) for article in ("第 1 條", "第 1-1 條", "第 2 條")
    ]
