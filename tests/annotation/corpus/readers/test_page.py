import quopri

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpus.readers import markup, read_document
from annotation.corpus.segmenter import Aside, Line
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal
from tests.annotation.corpus.readers import sites
from tests.annotation.corpus.readers.sites import MENU, NOTICE, RULES, SITES, each, page

OPENING = "为加强基层医疗服务，经市政府同意，现就有关事项通知如下。"
CLOSING = "各区每年招聘全科医生，优先安排到偏远乡镇工作。"


def read(html):
    return read_document("a.html", html.encode())


def texts(source):
    return [line.text for line in source.lines]


def between(html, head=""):
    """The lines that `html` gives in the middle of a document."""
    lines = read(page("", f"<div><p>{OPENING}</p>{html}<p>{CLOSING}</p></div>", head)).lines
    assert (lines[0].text, lines[-1].text) == (OPENING, CLOSING)
    return lines[1:-1]


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize(("title", "paragraphs"), [NOTICE, RULES], ids=["notice", "rules"])
def test_a_page_gives_its_document_and_nothing_else(site, title, paragraphs):
    source = read(site(title, paragraphs))
    assert texts(source) == [title, *paragraphs]
    assert source.titles[0] == title


@pytest.mark.parametrize("site", [sites.portal, sites.pasted_from_word, sites.disclosure_list])
def test_a_box_of_fields_is_read_and_set_aside(site):
    source = read(site(*NOTICE))
    assert source.stated["索引号"] == "000/2021-1"
    assert source.stated["成文日期"] == "2021年03月05日"
    assert any(part.kind == Aside.FIELDS and "000/2021-1" in part.text for part in source.removed)


def test_a_form_inside_the_document_is_no_box_of_fields():
    title, paragraphs = NOTICE
    form = "<table><tr><td>发文机关</td><td>区政府</td></tr><tr><td>文号</td><td>另行编号</td></tr></table>"
    source = read(page(title, each(paragraphs[:-3]) + form + each(paragraphs[-3:])))
    assert "发文机关\t区政府" in texts(source)
    assert "发文机关" not in source.stated


def test_a_cover_notice_in_an_element_of_its_own_stays():
    title = "云溪市人民政府关于印发云溪市公园管理办法的通知"
    cover = ["各区人民政府：", "现将有关办法印发给你们，请遵照执行。", "云溪市人民政府", "2021年3月5日"]
    enclosure = [RULES[0], *RULES[1][1:]]
    body = f'<h1>{title}</h1><div class="a">{each(cover)}</div><div class="b">{each(enclosure)}</div>'
    assert texts(read(page(title, body))) == [title, *cover, *enclosure]


@pytest.mark.parametrize(("title", "paragraphs"), [NOTICE, RULES], ids=["notice", "rules"])
@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("<div><p>我局是市政府工作部门，内设八个科室。</p><p>一、办公时间</p></div>", ""),
        ("<marquee>欢迎光临本站，请提出宝贵意见。</marquee>", ""),
        ("", "<table><tr><td>财政局<td>电话 1234567<tr><td>中山路1号<td>a@example.org</table>"),
        ("", "<form><p>1.您对本文件是否满意？</p><p>2.请留下您的意见，谢谢。</p></form>"),
        ("", '<div><a href="/1.pdf">一张图看懂新政策</a></div>'),
    ],
)
def test_nothing_joins_above_the_title_or_below_the_close(title, paragraphs, above, below):
    body = f'{above}<div><h1>{title}</h1><div class="a">{each(paragraphs)}</div></div>{below}'
    assert texts(read(page(title, body))) == [title, *paragraphs]


def test_an_annex_below_the_signature_joins():
    title, paragraphs = NOTICE
    annex = "<p>附件</p><table><tr><td>招聘<td>卫生局<tr><td>拨款<td>财政局</table>"
    source = read(page(title, f'<div class="a">{each(paragraphs)}</div><div class="b">{annex}</div>'))
    assert texts(source) == [*paragraphs, "附件", "招聘\t卫生局", "拨款\t财政局"]


def test_a_headline_in_two_lines_is_one_title():
    title, paragraphs = NOTICE
    headline = [title[:7], title[7:]]
    source = read(page(f"{title}_云溪网", f"<div>{each(headline)}</div><div>{each(paragraphs)}</div>"))
    assert texts(source) == [*headline, *paragraphs]
    assert source.titles[0] == title


def test_a_short_notice_stays_above_its_long_table():
    rows = "".join(f"<tr><td>第{n}类检查项目</td><td>{n}0元</td></tr>" for n in range(1, 60))
    source = read(page("", f"<div><p>{OPENING}</p><p>收费一览</p><div><table>{rows}</table></div></div>"))
    assert texts(source)[:3] == [OPENING, "收费一览", "第1类检查项目\t10元"]
    assert len(source.lines) == 61


def test_a_summary_above_the_text_is_left_out():
    title, paragraphs = RULES
    body = (
        f'<h1>{title}</h1><div class="a">{paragraphs[2][:20]}...</div><div class="b">{each(paragraphs)}</div>'
    )
    assert texts(read(page(title, body))) == [title, *paragraphs]


def test_an_english_page_loses_the_boxes_around_its_text():
    title = "Executive Order on Access to Public Parks"
    paragraphs = [
        "By the authority vested in me as Governor, it is hereby ordered as follows:",
        "Section 1. Policy.",
        "Every resident should live within a short walk of a park that is safe and open.",
        "Sec. 2. Reports.",
        "Each agency shall review its programs and report to the Governor within ninety days.",
        "JANE DOE",
        "March 5, 2021",
    ]
    body = (
        '<div id="cookie-bar"><p>We use some essential cookies to make this website work.</p></div>'
        f"<nav><ul>{MENU}</ul></nav><main><h1>{title}</h1>"
        '<div class="a"><h6>Details</h6><p>Page views are counted once every day.</p></div>'
        f'<div class="b"><h2>{title}</h2>{each(paragraphs)}</div>'
        '<div class="c"><h2>Stay connected</h2><p>We will be in touch with the latest news.</p></div></main>'
    )
    assert texts(read(page(f"{title} | The Governor", body))) == [title, *paragraphs]


@pytest.mark.parametrize(
    ("html", "head"),
    [
        ('<p style="display: none">{}</p>', ""),
        ("<p hidden>{}</p>", ""),
        ('<div class="hide"><p>{}</p></div>', ""),
        ('<p class="phone">{}</p>', "<style>.phone { display: none }</style>"),
        ("<script>'{}'</script>", ""),
        ("<!-- {} -->", ""),
    ],
)
def test_hidden_text_is_in_no_line(html, head):
    assert between(html.format("这句话，读者看不到。"), head) == []


def test_what_is_hidden_only_in_print_is_read():
    head = "<style>@media print { .screen { display: none } }</style>"
    assert between('<p class="screen">这句话，读者看得到。</p>', head) == [Line("这句话，读者看得到。")]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("甲项<br>乙项</br>丙项", ["甲项", "乙项", "丙项"]),
        ("<p>换行的\n  句子</p>", ["换行的句子"]),
        ("<p>wrapped\n  words</p>", ["wrapped words"]),
        ("<p>甲段\n　　乙段</p>", ["甲段", "乙段"]),
        ("<pre>甲行\n乙行</pre>", ["甲行", "乙行"]),
        ("<p><b>一、</b><span>总</span>则&nbsp;&amp;</p>", ["一、总则 &"]),
        ('<p>依照<a href="/law">有关法律</a>的规定，予以处罚。</p>', ["依照有关法律的规定，予以处罚。"]),
        ('<ol start="3"><li>甲项<li>乙项</ol>', ["3. 甲项", "4. 乙项"]),
        ('<ol type="a"><li>First<li>(b) Second</ol>', ["a. First", "(b) Second"]),
        ("<p><span>(a)</span><span>Each agency</span></p>", ["(a) Each agency"]),
        ("<p><span>14</span><span>Short title</span></p>", ["14 Short title"]),
        ("<p>21<sup>st century</sup></p>", ["21st century"]),
        ("<table><tr><td>(a)</td><td><p>the words</p></td></tr></table>", ["(a) the words"]),
    ],
)
def test_paragraphs_are_those_that_a_browser_shows(html, expected):
    assert [line.text for line in between(html)] == expected


def test_a_heading_keeps_its_level_without_the_link_to_itself():
    assert between('<h2>Scope<a href="#scope">¶</a></h2>') == [Line("Scope", 2)]


def test_a_table_gives_a_line_for_each_row():
    table = "<table><tr><th>任务</th><th>单位</th></tr><tr><td><p>招聘</p><p>医生</p><td>卫生局</table>"
    assert between(table) == [Line("任务\t单位", in_table=True), Line("招聘医生\t卫生局", in_table=True)]


@pytest.mark.parametrize(
    ("encoding", "declared"),
    [
        ("gbk", "gb2312"),
        ("gbk", ""),
        ("gbk", "utf-8"),
        ("gbk", "iso-8859-1"),
        ("utf-8", "gb2312"),
        ("utf-8", "big5"),
        ("utf-8", "windows-1252"),
        ("utf-8-sig", "gbk"),
        ("utf-16", "gb2312"),
    ],
)
def test_the_bytes_decide_the_encoding(encoding, declared):
    html = page(NOTICE[0], each(NOTICE[1]), f'<meta charset="{declared}">')
    assert texts(read_document("a.htm", html.encode(encoding))) == NOTICE[1]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("big5", "為了加強公園管理，改善生態環境，根據有關法律，制定本辦法。"),
        ("windows-1252", "The Secretary’s “guidance” under § 4 applies to every café in the State."),
    ],
)
def test_other_encodings_are_read_where_the_page_declares_them(encoding, text):
    head = f'<meta http-equiv="Content-Type" content="text/html; charset={encoding}">'
    assert texts(read_document("a.html", page("", each([text]), head).encode(encoding))) == [text]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_half_a_character_in_a_menu_does_no_harm_but_a_damaged_page_is_refused(encoding):
    def with_strays(count):
        html = page(NOTICE[0], each(NOTICE[1] * 3), f'<meta charset="{encoding}">')
        return html.encode(encoding) + b"<nav><a href=/>\xe4...</a></nav>" * count

    assert texts(read_document("a.html", with_strays(1))) == NOTICE[1] * 3
    with pytest.raises(Refusal, match="is not valid"):
        read_document("a.html", with_strays(50))


def test_a_page_cut_off_inside_a_tag_is_read():
    assert texts(read(f"<p>{OPENING}</p><meta")) == [OPENING]


@pytest.mark.parametrize("name", ["a.mht", "a.doc"])
def test_a_page_is_read_from_mhtml(name):
    data = (
        b'MIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\tboundary="B"\r\n\r\n'
        b"--B\r\nContent-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n%b\r\n"
        b"--B\r\nContent-Type: image/png\r\n\r\n\x89PNG\r\n--B--\r\n"
    ) % quopri.encodestring(sites.flat(*NOTICE).encode("gbk"))
    assert texts(read_document(name, data)) == [NOTICE[0], *NOTICE[1]]


@pytest.mark.parametrize(
    ("html", "advice"),
    [
        (page("404 Not Found", "<h1>Not Found</h1><p>The address is unknown here.</p>"), "error page"),
        (page("政策文件", f"<ul>{MENU}</ul><ul>{sites.NEWS}</ul>"), "lists documents"),
        (page("", '<div id="app"></div><script src="app.js"></script>'), "print it to PDF"),
        (page("", '<h1>关于放假的通知</h1><p><a href="/1.pdf">正文.pdf</a></p>'), "attachment"),
    ],
)
def test_a_page_with_no_document_is_refused_with_advice(html, advice):
    with pytest.raises(Refusal, match=advice):
        read(html)


def test_too_many_tags_and_too_deep_nesting_are_refused(monkeypatch):
    with pytest.raises(Refusal, match="nested more than 2048 deep"):
        read("<div>" * 3000 + OPENING)
    monkeypatch.setattr(markup, "MAX_PAGE_TAGS", 10)
    with pytest.raises(Refusal, match="more than 10 tags"):
        read(each(NOTICE[1]))


WORDS = [*NOTICE[1], "首页", "打印本页", "索引号：", "发文字号", "相关阅读", "附件", "(a)", "Read more"]
TAGS = [
    "div", "p", "span", "table", "tr", "td", "th", "ol", "li", "h1", "nav", "article", "font", "small", "br",
    'a href="/x"', 'a href="#n"', 'a href="a.pdf"', 'div class="footer"', 'div id="content"', "div hidden",
]  # fmt: skip
PIECES = [*WORDS, *(f"<{tag}>" for tag in TAGS), *(f"</{tag.split()[0]}>" for tag in TAGS)]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=10, max_size=60))
def test_no_text_is_lost_however_the_tags_nest(pieces):
    source = read(page(NOTICE[0], f"<p>{OPENING * 9}</p>{''.join(pieces)}"))
    kept = fold(source.text + "".join(part.text for part in source.removed))
    for word in set(pieces).intersection(WORDS):
        assert kept.count(fold(word)) >= pieces.count(word)
