"""Listings, attachments and file names, in the shapes that sites give them."""

import base64
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.harvest.attachments import attachments
from annotation.harvest.errors import Unwanted
from annotation.harvest.links import Page
from annotation.harvest.listings import entries, next_link, titled_links
from annotation.harvest.replies import Reply
from policyhub.core.errors import Refusal
from tests.annotation.harvest.web import SITE, framed, listing, notice, pdf

TITLES = [
    "云岭市人民政府关于促进健康产业发展的意见",
    "关于印发云岭市养老服务实施方案的通知",
    "云岭市供水条例",
]
PAGER = '<a href="index_1.html">2</a><a href="index_1.html">下一页</a><a href="index_9.html">尾页</a>'


def page_of(text, encoding="utf-8", content_type=""):
    return Page(SITE + "/zc/index.html", text.encode(encoding), content_type)


def short(found):
    return [(entry.url.removeprefix(SITE), entry.title) for entry in found]


@pytest.mark.parametrize(
    ("outer", "row"),
    [
        ("<ul>{}</ul>", '<li class="row{n}"><a href="{n}.html">{title}</a><span>2023-03-05</span></li>'),
        ("<ul>{}</ul>", '<li><a href="{n}.html">{title}</a></li>'),
        (
            "<ul>{}</ul>",
            '<li><a href="/wj/">[文件]</a><a href="{n}.html">{title}</a>03-05<a href="jd">解读</a>',
        ),
        ("<ul>{}</ul>", '<li><a href="{n}.html" title="{title}">{title:.5}...</a>2023/3/5</li>'),
        ("<ul>{}</ul>", '<li><a href="{n}.html" title="在新窗口中打开这个链接">{title}</a>2023.03.05</li>'),
        (
            "<ul>{}</ul>",
            '<li><a href="{n}.html"><img src=a.png></a><h3><a href="{n}.html">{title}</a></h3></li>',
        ),
        ("<ul>{}</ul>", "<li><a href='javascript:;' onclick=\"window.open('{n}.html')\">{title}</a></li>"),
        ("<table>{}</table>", '<tr><td>{n}<td><a href="{n}.html">{title}</a><td>2023年3月5日</tr>'),
        ("{}", '<table><tr><td><a href="{n}.html">{title}</a></td><td>[2023-03-05]</td></tr></table>'),
        ("<div>{}</div>", '<a href="{n}.html">{title}</a> (2023-03-05)<br>'),
        ("<dl>{}</dl>", '<dt><a href="{n}.html">{title}</a></dt><dd>5 March 2023</dd>'),
        ("<main>{}</main>", '<article><header><a href="{n}.html">{title}</a></header>May 5, 2023</article>'),
        ('<div class="right_menu">{}</div>', '<p><a href="{n}.html">{title}</a><i>2023-03-05</i></p>'),
        ('<div class="has-sidebar">{}</div>', '<div><a href="{n}.html">{title}</a>2023-03-05'),
        (
            '<script type="text/xml"><recordset>{}</recordset></script>',
            '<record><![CDATA[<li><a href="{n}.html">{title}</a><b>2023-03-05</b></li>]]></record>',
        ),
        ("<script>{}</script>", 'document.write("<li><a href=\\"{n}.html\\">{title}<\\/a></li>");'),
    ],
)
def test_the_list_is_found_without_menus_side_columns_or_footers(outer, row):
    rows = "".join(row.format(n=n, title=title) for n, title in enumerate(TITLES))
    page = page_of(framed(f"{outer.format(rows)}<div>{PAGER}</div>"))
    assert short(entries(page)) == [(f"/zc/{n}.html", title) for n, title in enumerate(TITLES)]


def test_short_titles_count_by_their_dates_or_their_kind():
    laws = [("/1", "宪法"), ("/2", "Water Act")]
    assert short(entries(page_of(listing(laws)))) == laws
    assert short(entries(page_of(listing(laws).replace("2023-03-05", "")))) == laws


def test_a_row_whose_links_only_say_download_gives_one_file_under_the_rows_words():
    row = '<tr><td>{0}</td><td><a href="/{1}.pdf">下载</a> <a href="/{1}.doc">Word</a></td></tr>'
    page = page_of(framed(f"<table>{row.format(TITLES[0], 0)}{row.format(TITLES[1], 1)}</table>"))
    assert [(url, title.split()[0]) for url, title in short(entries(page))] == [
        ("/0.pdf", TITLES[0]),
        ("/1.pdf", TITLES[1]),
    ]


def test_a_listing_that_a_script_fills_has_no_entries():
    script = """$.get('/api', d => d.map(e => '<li><a href="' + e.url + '">' + e.title + '</a>2023-01-01'))"""
    template = (
        '<li><a :href="item.url">{{ item.title }}</a></li><li><a href="{{ url }}">{{ item.theTitleOfIt }}</a>'
    )
    assert entries(page_of(framed(f"<ul id=list>{template}</ul><script>{script}</script>"))) == []


def test_title_words_can_reach_a_list_that_is_marked_as_a_menu():
    page = page_of(framed(f'<nav><a href="/1">{TITLES[0]}</a></nav>'))
    assert short(titled_links(page)) == [("/1", TITLES[0])]


def test_base_and_encoding_are_honoured_and_half_a_character_does_no_harm():
    text = listing([("a.html", TITLES[0]), ("get?名=通知", TITLES[1] + "HALF")])
    text = text.replace("<head>", '<head><meta charset="gb2312"><base href="/wj/">')
    page = Page(SITE + "/zc/", text.encode("gbk").replace(b"HALF", b"\xcd"))
    assert short(entries(page)) == [
        ("/wj/a.html", TITLES[0]),
        ("/wj/get?%C3%FB=%CD%A8%D6%AA", TITLES[1] + "\ufffd"),
    ]
    for encoding, header in ("gbk", ""), ("utf-16", ""), ("gb18030", "text/html; charset=GBK"):
        assert entries(page_of(listing([("a", TITLES[0])]), encoding, header))[0].title == TITLES[0]


@pytest.mark.parametrize(
    "pager",
    [
        '<a href="2">下一页</a>',
        '<a href="javascript:;">下一页</a><a href="2">[ 下页 &gt; ]</a>',
        '<a href="2">Next page »</a>',
        '<a href="2" rel="nofollow next">2</a>',
        '<link rel="next" href="2">',
        '<a href="2"><img alt="下一页"></a>',
        '<a href="2" title="下一页">&gt;</a>',
        '<a href="9">&gt;&gt;</a><a href="2">&gt;</a>',
        """<a href="#" onclick="location.href='./2'">后一页</a>""",
    ],
)
def test_the_next_page_is_found(pager):
    assert next_link(page_of(listing([("a", "下一页工程实施方案")], pager))) == SITE + "/zc/2"


def test_there_is_no_next_page_behind_a_script_or_a_next_article():
    pager = '<a href="javascript:go(2)">下一页</a><a href="b">下一篇</a><a href="c">Next steps for health</a>'
    assert next_link(page_of(listing([("a", TITLES[0])], pager))) == ""


def test_a_cut_title_is_completed_from_its_page_without_the_sites_name():
    assert page_of(notice(TITLES[1])).complete(TITLES[1][:8]) == TITLES[1]
    assert page_of(notice(TITLES[1])).complete("别的标题") == ""


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ('<a href="./P0201.PDF">实施方案</a>', [("/zc/P0201.PDF", "实施方案")]),
        (
            '<a href="/f.docx"><img></a><a href="/f.docx#p2">方案</a><a href="/f.docx">下载</a>',
            [("/f.docx", "方案")],
        ),
        ('<a href="/d.jsp?c=0&filename=be5f.doc">方案</a>', [("/d.jsp?c=0&filename=be5f.doc", "方案")]),
        ('<a href="/get/17">方案.pdf（1.2 MB）</a>', [("/get/17", "方案.pdf（1.2 MB）")]),
        ('<a href="/get/17">附件1：任务分工</a>', [("/get/17", "附件1：任务分工")]),
        ('<a href="/api/download?id=17">任务分工</a>', [("/api/download?id=17", "任务分工")]),
        ('<a href="/get/17" download>任务分工</a>', [("/get/17", "任务分工")]),
        ('<a href="/名单.xlsx">名单</a>', [("/%E5%90%8D%E5%8D%95.xlsx", "名单")]),
        ('<iframe src="/pdfjs/viewer.html?file=%2Fa%2Ff.pdf"></iframe>', [("/a/f.pdf", "")]),
        ('<embed src="f.pdf">', [("/zc/f.pdf", "")]),
        ("""<script>var files = '<a href="./P1.pdf">方案</a>';</script>""", [("/zc/P1.pdf", "方案")]),
        (
            '<a href="next.html">下一篇</a><a href="/p.jpg">附件：图</a><a href="file:///C:/a.doc">草稿</a>',
            [],
        ),
    ],
)
def test_attachments_are_found_but_not_the_sites_own_downloads(links, expected):
    assert short(attachments(page_of(notice(TITLES[0], links)))) == expected


NAME = "实施 方案.pdf"


@pytest.mark.parametrize(
    "disposition",
    [
        f"attachment; filename=\"plan.pdf\"; filename*=UTF-8''{quote(NAME)}",
        f"attachment; filename*=GBK'zh'{quote(NAME, encoding='gbk')}",
        f"attachment;fileName={quote(NAME).replace('%20', '+')}",
        f'inline; filename="{quote(NAME, encoding="gbk")}"',
        f'attachment; filename="{NAME.encode().decode("latin-1")}"',
        f"attachment; filename={NAME.encode('gbk').decode('latin-1')}",
        f'attachment; filename="=?UTF-8?B?{base64.b64encode(NAME.encode()).decode()}?="',
        f'attachment; filename="../{quote(NAME)}"',
    ],
)
def test_a_file_has_the_name_that_its_site_gives(disposition):
    assert Reply(SITE + "/get?id=1", pdf("Plan"), "text/html", disposition).file_name("点击下载") == NAME


def test_a_name_that_says_something_is_preferred():
    coded = Reply(SITE + "/get", pdf("Plan"), "", "attachment; filename=P020230105123456.pdf")
    assert coded.file_name("附件1：任务/分工.doc（35KB）") == "附件1：任务 分工.pdf"
    assert Reply(SITE + "/" + quote(NAME), pdf("Plan")).file_name("下载") == NAME
    assert Reply(SITE + "/", b"<html>").file_name("") == "www.gov.test.html"


OLE = b"\xd0\xcf\x11\xe0"


@pytest.mark.parametrize(
    ("path", "content", "content_type", "suffix"),
    [
        ("/a.doc", b"PK\x03\x04 word/document.xml", "application/msword", ".docx"),
        ("/a.wps", OLE, "", ".doc"),
        ("/get", OLE + "WordDocument".encode("utf-16-le"), "", ".doc"),
        ("/a.doc", b"<html xmlns:w='word'>", "application/msword", ".html"),
        ("/a.php", b"<!doctype html><p>Files begin with %PDF-1.7", "text/html", ".html"),
        ("/a", "第一条".encode(), "text/plain; charset=utf-8", ".txt"),
        ("/get", b"PK\x03\x04 xl/workbook.xml", "", None),
        ("/get", OLE + "Workbook".encode("utf-16-le"), "", None),
        ("/get", b"\x89PNG", "image/png", None),
        ("/api", b'{"list": ["<p>a</p>"]}', "application/json", None),
    ],
)
def test_the_content_decides_the_kind(path, content, content_type, suffix):
    reply = Reply(SITE + path, content, content_type)
    if suffix:
        assert reply.file_name("方案") == "方案" + suffix
    else:
        with pytest.raises(Unwanted):
            reply.file_name("方案")


def test_a_huge_page_is_refused_and_a_deep_one_is_read():
    with pytest.raises(Refusal, match="20 MB"):
        page_of(" " * 21 * 2**20)
    rows = "".join(f'<div><a href="{n}">{TITLES[0]}</a>2023-03-05' for n in range(1000))
    assert len(entries(page_of(rows))) == 1000


PIECES = [
    "<a",
    'href="',
    '">',
    "</a>",
    "<li>",
    "<script>",
    "</script>",
    "<base",
    'href="',
    "<![CDATA[",
    "<!--",
    "-->",
    "<table>",
    "<tr>",
    "2023-01-02",
    ".pdf\nhttp://",
    "[",
    "\x00",
    "\x01",
    "&#0;",
    "&#xD800;",
    'title="',
    "<meta",
    "charset=",
    "utf-16",
    "gbk",
    "下一页",
    "...",
    "<svg:a",
    "<?x",
    "?>",
    "filename*=",
    "=?x?B?",
    "'",
    "%",
    "<frameset>\n",
]


@settings(derandomize=True, max_examples=400, database=None, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, " ", "<a href=", TITLES[0]]), max_size=40), st.binary(max_size=8))
def test_any_reply_gives_storable_links_and_a_plain_name(pieces, noise):
    content = b"." + "".join(pieces).encode() + noise
    reply = Reply(SITE + "/a", content, "text/html", content.decode("latin-1"))
    for entry in entries(reply.page) + attachments(reply.page):
        assert entry.url.startswith("http") and "\0" not in entry.title
    assert (next_link(reply.page) or reply.refresh() or "http").startswith("http")
    assert not set(reply.file_name("".join(pieces))) & set("/\\\0\n")
