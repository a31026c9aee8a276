"""Invented pages in the shapes that government sites have. Each takes a title and paragraphs."""

from html import escape

NOTICE = (
    "云溪市人民政府关于加强基层医疗服务的通知",
    [
        "云政发〔2021〕12号",
        "各区人民政府，市政府各部门：",
        "为加强基层医疗服务，经市政府同意，现就有关事项通知如下。",
        "一、总体要求",
        "坚持以基层为重点，到2025年，每个乡镇都有一所达标的卫生院。",
        "二、重点任务",
        "（一）充实人员。各区每年招聘全科医生，优先安排到偏远乡镇工作。",
        "（二）改善条件。市财政安排专项资金，用于更新卫生院的诊疗设备。",
        "（三）加强考核。卫生部门每年组织评估，并向社会公布评估结果。",
        "云溪市人民政府",
        "2021年3月5日",
    ],
)
RULES = (
    "云溪市公园管理办法",
    [
        "（2021年3月5日云溪市人民政府令第3号公布）",
        "第一章 总则",
        "第一条 为了加强公园管理，改善生态环境，根据有关法律法规，制定本办法。",
        "第二条 本办法适用于本市行政区域内公园的规划、建设和管理。",
        "第三条 园林主管部门负责公园的监督管理，其他部门按照职责做好相关工作。",
        "第二章 附则",
        "第四条 违反本办法规定的，由园林主管部门责令改正，并处五百元以下罚款。",
        "第五条 本办法自2021年5月1日起施行。",
    ],
)

MENU = "".join(f'<li><a href="/c{n}/">栏目名称{n}</a></li>' for n in range(40))
NEWS = "".join(
    f'<li><a href="/n{n}.html">市领导赴第{n}区调研，强调要抓紧抓实各项工作</a><span>2021-03-0{n}</span></li>'
    for n in range(1, 8)
)
TEASERS = "".join(
    f'<div><h3><a href="/t{n}.html">我市召开第{n}次会议</a></h3>'
    f"<p>{n}日上午，会议在市会议中心召开。会议听取了汇报，研究部署了下一阶段的重点工作，有关负责同志参加。</p></div>"
    for n in range(1, 6)
)
FOOTER = (
    "<p>主办：云溪市人民政府办公室 承办：云溪市大数据中心</p><p>地址：云溪市中山路1号 邮编：100000</p>"
    '<p><a href="//beian.example">云ICP备00000001号</a> 网站标识码：0000000001</p>'
)
CRUMBS = '<a href="/">首页</a> &gt; <a href="/a">政务公开</a> &gt; <a href="/b">政策文件</a>'
FIELDS = [
    ("索 引 号", "000/2021-1"),
    ("主题分类", "卫生"),
    ("发文机关", "云溪市人民政府"),
    ("成文日期", "2021年03月05日"),
]


def each(paragraphs, form="<p>{}</p>"):
    return "\n".join(form.format(escape(text)) for text in paragraphs)


def page(title, body, head=""):
    return f"<!DOCTYPE html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def portal(title, paragraphs):
    """Nested tables of fields, and a second copy of everything for phones, hidden by a linked stylesheet."""
    cells = "".join(f"<tr><td><b>{label}：</b></td><td>{value}</td></tr>" for label, value in FIELDS)
    phone = "".join(f"<h2>{label}：</h2><p>{value}</p>" for label, value in FIELDS)
    return page(
        f"{title}_卫生_云溪政府网",
        f'<ul>{MENU}</ul><div class="w1100"><div>{CRUMBS}</div>'
        f"<table><tr><td><table>{cells}</table>"
        f"<table><tr><td>标　　题：</td><td>{title}</td></tr></table></td></tr></table>"
        f'<div class="pchide">{phone}</div><table class="mhide"><tr><td class="b12c" id="text">'
        f"<p><b>{title}</b></p>{each(paragraphs)}</td><td><div>相关报道</div><ul>{NEWS}</ul></td></tr></table>"
        f'<div class="pchide"><p>{title}</p>{each(paragraphs)}</div></div><div>{FOOTER}</div>',
    )


def old_tables(title, paragraphs):
    """One form around nested tables with no names, line breaks for paragraphs, and tags left open."""
    return page(
        "云溪市卫生局",
        f"<form><table><tr><td colspan=2>云溪市卫生局欢迎您</td></tr><tr><td><ul>{MENU}</ul><td><table>"
        f"<tr><td>您现在的位置：{CRUMBS}<tr><td align=center><font size=5><b>{title}</b>"
        "<tr><td>作者：佚名 来源：本站 时间：2021-3-8 点击：55"
        f"<tr><td>{each(paragraphs, '<font face=宋体>　　{}<br>')}"
        '<tr><td>【<a href="javascript:print()">打印本页</a>】【<a href="#">关闭窗口</a>】</table>'
        f"<tr><td colspan=2>{FOOTER}</table></form>",
    )


def flat(title, paragraphs):
    """Everything is a child of the body."""
    return page(
        title,
        f"<ul>{MENU}</ul><p>{CRUMBS}</p><h1>{title}</h1><p>日期：2021-03-08 来源：办公室 字号：[大 中 小]</p>"
        f"{each(paragraphs)}<p>扫一扫在手机打开当前页</p><p>上一篇：<a href=/1>别的文件</a></p>{FOOTER}",
    )


def news_column(title, paragraphs):
    """Summaries of other pages, and a dialogue box, none of them named for what it is."""
    return page(
        f"{title} - 云溪网",
        f'<div class="a"><ul>{MENU}</ul></div><div class="b"><div class="c"><h2>{title}</h2>'
        f'<div>发布时间：2021-03-08 10:00</div><div class="d">{each(paragraphs)}</div>'
        "<div>（责任编辑：小云）</div></div>"
        f'<div class="e"><div>要闻</div>{TEASERS}</div></div><div class="f">{FOOTER}</div>'
        "<div><p>您访问的链接即将离开“云溪市人民政府”门户网站，是否继续？</p><a>继续访问</a><a>放弃</a></div>",
        f'<meta name="ArticleTitle" content="{title}">',
    )


def pasted_from_word(title, paragraphs):
    spans = (
        "<p class=MsoNormal>"
        + "".join(
            f"<span lang=ZH-CN>{escape(text[at : at + 7])}<o:p></o:p></span>" for at in range(0, len(text), 7)
        )
        for text in paragraphs
    )
    fields = "".join(f"<li><span>{label}</span><span>{value}</span></li>" for label, value in FIELDS)
    return page(
        "信息公开",
        f'<div class="header"><ul>{MENU}</ul></div><div class="nav-wrap"><div>{CRUMBS}</div><ul>{fields}</ul>'
        f'<div class="tit">{title}</div><div><span>浏览次数：</span><span>分享到：</span></div>'
        f"<div id=zoom><!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]-->"
        f"{''.join(spans)}</div>"
        f'<div class="xg"><h3>政策解读</h3><ul>{NEWS}</ul></div><div class="footer">{FOOTER}</div>',
    )


def signature_apart(title, paragraphs):
    """The last two lines stand in an element of their own, and readers' comments follow."""
    comments = "<p>这个政策很好，希望早日落实。请问具体到哪里办理，需要带什么材料？</p>" * 9
    return page(
        title,
        f"<header><nav><ul>{MENU}</ul></nav></header><main><article><header><h1>{title}</h1></header>"
        f"<section>{each(paragraphs[:-2])}</section>"
        f'<footer class="article-footer">{each(paragraphs[-2:])}</footer>'
        f'</article><div id="comments">{comments}</div></main><footer>{FOOTER}</footer>',
    )


def in_pages(title, paragraphs):
    """A script shows the second half when the reader turns the page."""
    half = (len(paragraphs) + 1) // 2
    return page(
        title,
        f'<ul>{MENU}</ul><div class="box"><h1>{title}</h1><div id="page_1">{each(paragraphs[:half])}</div>'
        f'<div id="page_2" style="display:none">{each(paragraphs[half:])}</div>'
        f'<div><a href="#">1</a> <a href="#">2</a> <a href="#">下一页</a></div></div>'
        f'<div style="display: none"><p>请输入您的意见，我们会尽快答复。</p></div><div>{FOOTER}</div>',
    )


def after_the_end(title, paragraphs):
    """Whole pages included in one another, each with its own closing tags."""
    return (
        page("页头", f"<ul>{MENU}</ul>")
        + f"<div><h1>{title}</h1><div>{page('', each(paragraphs[:1]))}{each(paragraphs[1:])}</div></div>"
        + page("页脚", f"<div>{FOOTER}</div>")
    )


def chat_article(title, paragraphs):
    """The whole text is hidden until a script has run."""
    sections = each(paragraphs, "<section><section><span>{}</span></section></section>")
    return page(
        "",
        f'<div><h1 class="rich_title">{title}</h1>'
        '<div><a href="javascript:;">云溪发布</a> <em>2021-03-08 10:00</em></div>'
        f'<div id="js_content" style="visibility: hidden;">{sections}</div>'
        "<div>微信扫一扫<br>关注该公众号</div></div><script>show()</script>",
        f'<meta property="og:title" content="{title}">',
    )


def disclosure_list(title, paragraphs):
    """Fields as a description list, with one unknown label and the last one empty."""
    pairs = [
        *FIELDS[:2],
        ("承办科室", "医政科"),
        *FIELDS[2:],
        ("内容概述", "为加强管理，制定本文件。"),
        ("主题词", ""),
    ]
    fields = "".join(f"<dt>{label}：</dt><dd>{value}</dd>" for label, value in pairs)
    return page(
        "云溪市政府信息公开平台",
        f"<div><p>今日天气：晴，南风三级。欢迎访问本站。</p><ul>{MENU}</ul></div><div><div>位置：{CRUMBS}</div><dl>{fields}</dl>"
        f"<div>{title}</div><div>{each(paragraphs, '<div>{}</div>')}</div>"
        '<div>附件下载：</div><div><a href="/1.pdf">正式文本.pdf</a></div></div>'
        f"<div><div>友情链接</div><select><option>省政府部门</option></select>{FOOTER}</div>",
    )


def widgets_around(title, paragraphs):
    """Words that no list of a site's phrases could know, in elements beside the text's own."""
    return page(
        title,
        f'<ul>{MENU}</ul><div class="w"><h1>{title}</h1><div class="x">护眼色</div><div class="y">昨天</div>'
        f'<div class="z">{each(paragraphs)}</div><div class="k">本页对您有帮助吗</div>'
        '<div class="m"><div>温馨提示</div><div>本站内容仅供参考，请以纸质文本为准。</div></div></div>',
    )


def closed_early(title, paragraphs):
    """A closing tag in the pasted text ends its element before the last paragraphs."""
    return page(
        title,
        f'<ul>{MENU}</ul><div class="w"><h1>{title}</h1><div class="con">{each(paragraphs[:-3])}</div>'
        f'{each(paragraphs[-3:])}</div><div class="k">本页对您有帮助吗</div></div>{FOOTER}',
    )


def in_sections(title, paragraphs):
    """Each paragraph has elements of its own, and a link to the top follows some of them."""
    sections = "".join(
        f'<div class="part" id="p{n}"><div class="words">{escape(text)}</div></div>'
        + '<div><a href="#top">返回顶部</a></div>' * (n % 3 == 2)
        for n, text in enumerate(paragraphs)
    )
    return page(title, f"<ul>{MENU}</ul><div><h1>{title}</h1><div>{sections}</div></div><div>{FOOTER}</div>")


SITES = [
    portal, old_tables, flat, news_column, pasted_from_word, signature_apart, in_pages, after_the_end,
    chat_article, disclosure_list, widgets_around, closed_early, in_sections,
]  # fmt: skip
