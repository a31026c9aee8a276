import contextlib
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpus.readers import read_document, word_package
from annotation.corpus.readers.word import read_docx
from annotation.corpus.segmenter import Aside, Line, Removed
from policyhub.core.errors import Refusal
from tests.annotation.corpus.readers.word_files import (
    definition,
    docx,
    field_mark,
    field_start,
    instance,
    item,
    members_of,
    paragraph,
    run,
    setting,
    style,
    styled,
    table,
    zipped,
)


def texts(*body, **parts):
    return [line.text for line in read_docx(docx(*body, **parts)).lines]


def test_runs_join_and_a_line_break_divides():
    assert texts(paragraph(run("第一") + run("条") + "<w:r><w:br/></w:r>" + run("正文")), paragraph()) == [
        "第一条",
        "正文",
    ]


def test_heading_levels_and_the_title_come_from_styles():
    styles = (
        style("a", "Title")
        + style("1", "heading 1")
        + style("b", properties=setting("outlineLvl", 1))
        + style("c", based_on="b")
    )
    body = styled("管理办法", "a"), styled("总则", "1"), styled("目的", "c"), styled("长" * 201, "1")
    source = read_docx(docx(*body, styles=styles))
    assert [line.level for line in source.lines] == [None, 1, 2, None]
    assert source.titles == ["管理办法"]


def test_styles_based_on_each_other_end():
    assert texts(styled("正文", "a"), styles=style("a", based_on="b") + style("b", based_on="a")) == ["正文"]


def test_tracked_changes_are_accepted_and_hidden_text_is_left_out():
    changed = run("补助") + f"<w:del>{run('五')}</w:del><w:ins>{run('十')}</w:ins>"
    assert texts(
        paragraph(changed, "<w:rPr><w:del/></w:rPr>"),
        paragraph(run("万元") + run("待核", "<w:vanish/>") + f"<w:moveFrom>{run('另行通知')}</w:moveFrom>"),
        paragraph(f"<w:moveTo>{run('另行通知')}</w:moveTo>"),
    ) == ["补助十万元", "另行通知"]


def test_a_text_box_that_is_stored_twice_is_read_once():
    box = f"<w:txbxContent>{paragraph('专栏')}</w:txbxContent>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    anchor = f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>"
    assert texts(paragraph(run("前半") + anchor + run("后半"))) == ["前半后半", "专栏"]


def test_a_field_shows_its_result_and_not_its_code():
    link = field_start("HYPERLINK x") + run("网站") + field_mark("end")
    assert texts(paragraph(run("见") + link)) == ["见网站"]


def test_a_field_that_never_ends_swallows_nothing():
    assert texts(paragraph(field_start("TOC") + run("甲")), paragraph("乙")) == ["甲", "乙"]


def test_contents_headers_and_notes_are_set_aside():
    source = read_docx(
        docx(
            paragraph(field_start("TOC \\o") + run("总则 1")),
            paragraph(run("附则 2") + field_mark("end")),
            paragraph("总则"),
            header=paragraph("市政府公报"),
            footnotes=f"<w:footnote>{paragraph('注释')}</w:footnote>",
        )
    )
    assert source.lines == [Line("总则")]
    assert source.removed == [
        Removed(Aside.CONTENTS, "总则 1\n附则 2"),
        Removed(Aside.RUNNING, "市政府公报"),
        Removed(Aside.NOTES, "注释"),
    ]


def test_a_table_of_data_gives_a_line_for_each_row():
    merged = "<w:tcPr><w:vMerge/></w:tcPr>" + paragraph("旧字")
    rows = ["任务", "单位"], ["修路", paragraph("交通局") + paragraph("财政局")], [merged, "水利局"]
    assert read_docx(docx(table(*rows))).lines == [
        Line(text, in_table=True) for text in ("任务\t单位", "修路\t交通局 财政局", "\t水利局")
    ]


def test_a_table_that_only_lays_out_text_gives_its_paragraphs():
    framed = table([paragraph("一、目标") + paragraph("正文")])
    assert read_docx(docx(framed, table(["(a)", "an item"]))).lines == [
        Line("一、目标"),
        Line("正文"),
        Line("(a) an item"),
    ]


def test_strict_open_xml_is_read():
    members = members_of(paragraph("正文"))
    members["word/document.xml"] = members["word/document.xml"].replace(
        "schemas.openxmlformats.org/wordprocessingml/2006", "purl.oclc.org/ooxml/wordprocessingml"
    )
    assert read_docx(zipped(members)).text == "正文"


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (docx(paragraph("<w:r><w:pict><v:imagedata/></w:pict></w:r>")), "OCR"),
        (docx("<w:altChunk/>"), "save it again"),
        (docx(paragraph("正文"))[:-30], "damaged"),
        (zipped({"xl/workbook.xml": "<workbook/>"}), "not a Word document"),
        (zipped(members_of(paragraph("正文")), zipfile.ZIP_BZIP2), "damaged"),
        (docx("<w:sdt>" * 300 + paragraph("正文") + "</w:sdt>" * 300), "damaged"),
    ],
    ids=["scan", "embedded", "cut short", "workbook", "unbounded compression", "deep nesting"],
)
def test_what_cannot_be_read_is_refused_with_advice(data, advice):
    with pytest.raises(Refusal, match=advice):
        read_docx(data)


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(word_package, "MAX_UNPACKED_MB", 1)
    with pytest.raises(Refusal, match="more than 1 MB"):
        read_docx(docx(paragraph("a" * 600_000), header=paragraph("a" * 600_000)))


@pytest.mark.parametrize("entity", ['"inner"', 'SYSTEM "{file}"'])
def test_xml_entities_are_refused(entity, tmp_path):
    (file := tmp_path / "other.txt").write_text("outer")
    members = members_of(paragraph("<w:r><w:t>&e;</w:t></w:r>"))
    declaration = f"<!DOCTYPE d [<!ENTITY e {entity.format(file=file.as_uri())}>]>"
    members["word/document.xml"] = declaration + members["word/document.xml"]
    with pytest.raises(Refusal, match="damaged"):
        read_docx(zipped(members))


MEMBERS = members_of(
    styled("办法", "a"),
    item("为了规范管理，制定本办法。"),
    paragraph(field_start("PAGE") + run("1") + field_mark("end")),
    table(["甲", "乙"]),
    styles=style("a", "heading 1"),
    numbering=definition(("chineseCounting", "第%1条")) + instance(start=2),
)


def is_read_or_refused(data):
    with contextlib.suppress(Refusal):
        return bool(read_document("a.docx", data).text.strip())
    return True


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.data())
def test_damaged_bytes_are_read_or_refused(data):
    damaged = bytearray(zipped(MEMBERS))
    for _change in range(3):
        damaged[data.draw(st.integers(4, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    assert is_read_or_refused(bytes(damaged))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(list(MEMBERS)), st.sampled_from(["", "-1", "9", "9" * 30, "²", "%9", "end"]), st.data()
)
def test_odd_attribute_values_are_read_or_refused(name, odd, data):
    pieces = MEMBERS[name].split('"')
    pieces[data.draw(st.sampled_from(range(1, len(pieces), 2)))] = odd
    assert is_read_or_refused(zipped(MEMBERS | {name: '"'.join(pieces)}))
