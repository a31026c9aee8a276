import pytest

from annotation.corpus.readers import read_document, read_text
from annotation.corpus.segmenter import Aside
from annotation.corpus.text import fold
from tests.annotation.corpus.readers.sites import RULES, each, page

TITLE, PARAGRAPHS = RULES
TEXT = "\n".join([TITLE, *PARAGRAPHS])
CODE = "【法宝引证码】CLI.12.123"
ADDRESS = "https://www.pkulaw.com/lar/abc.html"
FOOTER = (
    "©北大法宝：（www.pkulaw.com）专业提供法律信息。\n正式引用法规条文时请与标准文本核对。\n"
    f"法宝快讯： 如何快速找到检索结果？\n扫描二维码阅读原文\n原文链接：{ADDRESS}"
)
FIELDS = (
    "制定机关： 云溪市人民政府 机构沿革\n公布日期：2021.03.05\n时效性： 现行有效\n效力位阶： 地方政府规章"
)
OLD_FIELDS = (
    f"【法规标题】{TITLE}\n【发布部门】云溪市人民政府 【发文字号】\n"
    "【时效性】现行有效 【效力级别】地方政府规章"
)
DOWNLOADS = {
    "citation lines": f"    {CODE}\n原文链接：{ADDRESS}\n{TITLE}(2021修正)\n{TEXT}",
    "fields and footer": f"{CODE}\n{TITLE}\n{FIELDS}\n{TEXT}\n{FOOTER}",
    "old fields": f"{OLD_FIELDS}\n【全文】{CODE}\n{TEXT}",
    "old fields alone": f"{OLD_FIELDS}\n【全文】\n{TEXT}",
    "cross-references": f"{TEXT}\n本篇引用的法规\n中央法规\n城乡规划法(2019修正)\n{FOOTER}",
    "counts": f"{CODE}\n" + TEXT.replace("。", "。（法宝联想： 司法案例 3 篇）"),
    "page breaks": f"{CODE}\n" + TEXT.replace("\n第二章", f"\n1/2\n{CODE}\n下载日期：2023-01-02\n第二章"),
}


@pytest.mark.parametrize("shape", DOWNLOADS)
@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.doc"])
def test_a_download_comes_out_without_the_databases_additions(shape, name):
    download = DOWNLOADS[shape]
    content = page("", each(download.split("\n"))) if name == "a.doc" else download
    source = read_document(name, content.encode("gb18030"))
    assert source.text == TEXT
    assert sorted(fold(TEXT + "".join(part.text for part in source.removed))) == sorted(fold(download))


def test_its_fields_are_kept():
    source = read_text(DOWNLOADS["fields and footer"])
    assert source.stated == {
        "法宝引证码": "CLI.12.123",
        "原文链接": ADDRESS,
        "制定机关": "云溪市人民政府",
        "公布日期": "2021.03.05",
        "时效性": "现行有效",
        "效力位阶": "地方政府规章",
    }
    assert source.titles == [TITLE]
    assert {part.kind for part in source.removed} == {Aside.DATABASE}


@pytest.mark.parametrize(
    "line", ["创新是发展的重要法宝。", "第六条【效力级别】以本办法为准。", "可在北大法宝查阅。"]
)
def test_other_text_stays_as_it_is(line):
    text = f"{TITLE}\n{TEXT}\n\n{line}\n1/2"
    assert read_text(text).text == text
