"""What the words of a line tell: a sentence, or something that a site puts around every page."""

import re
from dataclasses import replace

from annotation.corpus.segmenter.source import Aside, Line, Removed, Source

HEAD_LINES = 40
_LONGEST = 250

_SENTENCE = re.compile(r"[。；]|，.{4}.*[，：:]|[a-z\d)”’\"]{2}[.;:](?:$|[”’\"]| [A-Z])")
_DATE = r"\d{4}\s?[-/.年]\s?\d\d?\s?[-/.月]\s?\d\d?日?"
_CONTROLS = (
    "打印本页|打印此页|打印本稿|打印正文|打印页面|打印文章|打印文档|我要打印|打印|关闭本页|关闭窗口|关闭页面|关闭|"
    "返回顶部|回到顶部|返回首页|返回列表|返回上一页|返回|加入收藏|设为首页|收藏本站|收藏|我要纠错|网站纠错|纠错|"
    "我要推荐|我要留言|我要评论|留言|分享到|分享至|分享|字体大小|文字大小|字体|字号|默认|超大|特大|大|中|小|"
    "调整字体|放大|缩小|正常|(?:email)?推荐|"
    "视力保护色|保护视力色|无障碍浏览|无障碍阅读|无障碍|长者模式|长者版|适老版|关怀版|繁体版?|简体版?|手机版|"
    "语音播报|语言播报|朗读|登录|注册|搜索|高级搜索|微信|新浪微博|腾讯微博|微博|qq空间|朋友圈|"
    "下载文字版|下载图片版|下载word|下载pdf|word下载|pdf下载|全文下载|下载|首页|上一页|下一页|尾页|末页|"
    "网站地图|联系我们|关于我们|网站声明|隐私声明|使用帮助|正在加载|加载中|请稍[候后]|"
    "printthispage|print|sharethispage|sharethis|shareon|share|facebook|twitter|linkedin|backtotop|"
    "skipto(?:main)?content|loading|isthispageuseful|wasthispagehelpful"
)
_CONTROL = re.compile(_CONTROLS)
_LEADING_BUTTONS = re.compile(rf"^(?:[【\[](?:{_CONTROLS})[】\]]\s*)+")
_ALSO_HEADINGS = {
    "注册", "登录", "搜索", "无障碍", "字体", "字号", "大小", "中小", "正常", "推荐", "微信", "微博",
    "share", "loading",
}  # fmt: skip
_SIGNS = re.compile(r"[\W_]+")
_POSTING_LABEL = re.compile(
    r"(?:(?:发布|更新|添加|录入)?(?:时间|日期)|(?:信息|文章|稿件)?来源|作者|编辑|审核|供稿|字体|字号|浏览|点击|阅读)\s?[:：]"
)
_SITE_WORDS = re.compile(
    r"^\W{0,3}(?:您?(?:当前|现在|目前)?的?(?:所在)?的?位置是?\s?[:：].{0,6}(?:首页|主页|[>»›])"
    r"|您?(?:当前|现在)的?(?:所在)?的?位置"
    r"|(?:网站)?首页\s?(?:[>»›/→]|->)|Home\s?[>»›]|You are here|[上下前后]一[篇条]\s?[:：]|[上下]一篇"
    r"|(?:责任编辑|责编|编辑|校对|供稿|(?:信息)?来源)\s?[:：]\s?\S|责任编辑\s?[:：]"
    r"|主办(?:单位)?\s?[:：].*(?:承办|技术支持|维护)"
    r"|(?:分享[到至]|今天是|发布时间|信息发布时间|文章来源|稿件来源|访问量)\s?[:：]"
    r"|(?:微信|手机)?扫一扫|扫码.{0,6}(?:手机|分享|浏览)"
    r"|(?:Copyright\s?)?©|Copyright\s?(?:\(c\)|@|\d{4})|ISSN \d{4}-|ELI: http"
    r"|(?:Page )?last (?:updated|reviewed)\b|An official website of)"
    r"|(?:浏览|阅读|点击|访问)(?:次数|量|数|人数)\s?[:：]"
    r"|ICP[备证]\s?\d{5}|ICP备案(?:编|序)?号\s?[:：]|公网安备\s?\d"
    r"|网站标识码\s?[:：]?\s?\w{2}\d|版权所有\s?(?:[:：©]|$)|^版权所有\s|All rights reserved"
    r"|[【\[]\s?字[体号]\s?[:：]|字[体号](?:大小)?\s?[:：]\W{0,3}[大小]\W{0,4}中"
    rf"|^{_DATE}\s{{0,3}}\d\d?:\d\d(?::\d\d)?$|{_DATE}[\s\d:]{{0,20}}来源\s?[:：]",
    re.I,
)
# These are whole sentences, which no other furniture is.
_SITE_NOTICES = re.compile(
    r"即将离开.{0,40}是否继续|建议(?:您)?使用.{0,40}(?:分辨率|浏览器)"
    r"|您的?(?:使用的)?浏览器.{0,12}(?:过低|不支持)|^\W?免责声明\W"
    r"|(?:enable|启用|开启) ?JavaScript|without JavaScript"
    r"|\b(?:we|(?:web)?site) uses? (?:\w+ ){0,2}cookies\b",
    re.I,
)
_SITE_DETAILS = re.compile(
    r"\W?(?:(?:网站)?(?:主办|承办|协办|运行维护|维护)(?:单位)?|技术支持|地址|邮编|(?:信息)?来源|作者|编辑|审核|校对|"
    r"(?:发布|更新)?(?:时间|日期)|标签|关键[词字]|摘要|导读)\s?[:：]|\d{4}[-/]\d\d?[-/]\d\d?(?:$|\s)"
    r"|.{0,20}\d{4}-\d\d-\d\d \d\d:\d\d.{0,10}$|.{0,20}\s\d{4}-\d\d-\d\d$|(?:阅读|点击|浏览)\s?[:：]\s?\d"
)
_TITLE_ENDING = re.compile(
    r"(?:通知|通告|公告|意见|决定|决议|批复|函|通报|办法|规定|条例|细则|规则|方案|规划|计划|纲要|措施|指南|法|令)"
    r"》?\s?(?:[(（][^()（）]{1,60}[)）])?$"
)
_RELATED = re.compile(
    r"\W{0,2}(?:(?:相关|关联|热点|热门|推荐|延伸|最新|友情)(?:阅读|链接|文件|信息|新闻|稿件|文章|文档|政策|解读|推荐|内容|报道)"
    r"|(?:政策|文件|图文|文字)解读|Related(?: \w+){0,2}|See also|Explore the topic)\W{0,2}",
    re.I,
)

# The text of a printed gazette keeps its marginal notes and page heads, even in mid-sentence.
_PRINTERS_MARK = re.compile(
    r"(?P<note> ?<<NOTE:[^<>]{0,400}>>)"
    r"|^\n?(?:\[\[Page [^\]\n]{1,40}\]\]|(?:\d{1,6} )?Federal Register ?/ ?Vol\. ?\d[^\n]{0,120})$(?:\n$)?",
    re.M,
)
_CUT = "\0"


def is_prose(text: str) -> bool:
    return (
        len(text) > 7 and bool(_SENTENCE.search(text[:2000])) and (not text.isascii() or text.count(" ") > 4)
    )


def reads_as_title(text: str) -> bool:
    return len(text) > 5 and bool(_TITLE_ENDING.search(text[-80:]))


def is_furniture(text: str) -> bool:
    """A toolbar, breadcrumb, posting line or footer, wherever it stands."""
    if len(text) > _LONGEST:
        return False
    if _SITE_NOTICES.search(text):
        return True
    if text.endswith(("。", "；")):
        return False
    if _SITE_WORDS.search(text) or _SITE_WORDS.match(_LEADING_BUTTONS.sub("", text)):
        return True
    if len(set(_POSTING_LABEL.findall(text))) > 1 and re.search(r"来源|作者|浏览|点击", text):
        return "，" not in text
    letters = _SIGNS.sub("", text).lower()
    return len(letters) > 1 and letters not in _ALSO_HEADINGS and not _CONTROL.sub("", letters)


def is_site_detail(text: str) -> bool:
    """An address, a source or a date: the site's if it stands outside the document."""
    return len(text) <= _LONGEST and bool(_SITE_DETAILS.match(text) or is_related_label(text))


def is_related_label(text: str) -> bool:
    return bool(_RELATED.fullmatch(text))


def strip(source: Source) -> Source:
    """A page that was printed to PDF, or pasted into Word, has furniture before and after its sentences."""
    source = _without_printers_marks(source)
    count = len(source.lines)
    found = set()
    for places in range(min(count, HEAD_LINES)), range(count - 1, max(count - HEAD_LINES, 0), -1):
        for place in places:
            line = source.lines[place]
            if is_prose(line.text) and line.text.endswith(("。", "；", ".")):
                break
            if not line.in_table and is_furniture(line.text.strip()):
                found.add(place)
    return replace(
        source,
        lines=trimmed([line for place, line in enumerate(source.lines) if place not in found]),
        removed=source.removed + [Removed(Aside.NAVIGATION, source.lines[at].text) for at in sorted(found)],
    )


def _without_printers_marks(source: Source) -> Source:
    """Marks may span lines. A line that held nothing else goes with them."""
    removed = [
        Removed(Aside.NOTES if mark["note"] else Aside.RUNNING, mark.group().strip())
        for mark in _PRINTERS_MARK.finditer(source.text)
    ]
    if not removed:
        return source
    text = _PRINTERS_MARK.sub(lambda mark: _CUT + f"\n{_CUT}" * mark.group().count("\n"), source.text)
    lines = [
        line._replace(text=words.replace(_CUT, ""))
        for line, words in zip(source.lines, text.split("\n"), strict=True)
        if _CUT not in words or words.replace(_CUT, "").strip()
    ]
    return replace(source, lines=lines, removed=source.removed + removed)


def trimmed(lines: list[Line]) -> list[Line]:
    filled = [place for place, line in enumerate(lines) if line.text.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []
