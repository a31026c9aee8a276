"""A report as a Word file, with the three-line tables that journals ask for."""

import io
import re
from itertools import count
from typing import Any, BinaryIO

import docx
from django.utils.translation import gettext as _
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

from analytics.analyses.result import Cell, Table
from analytics.charts.look import printable, text_width
from analytics.handover.paper import PAGE_WIDTH, Paper, in_blocks

TEXT_WIDTH, TEXT_HEIGHT = Cm(16.6), Cm(21)
SMALL, TABLE = "Table Text", "Three-line Table"
# Rules above and below the table, and a thinner one under its header.
_THREE_LINES = f"""
<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="ThreeLineTable">
  <w:name w:val="{TABLE}"/><w:basedOn w:val="TableNormal"/>
  <w:tblPr>
    <w:tblBorders><w:top w:val="single" w:sz="12"/><w:bottom w:val="single" w:sz="12"/></w:tblBorders>
    <w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>
  </w:tblPr>
</w:style>"""
_HEADER_RULE = f'<w:tcBorders {nsdecls("w")}><w:bottom w:val="single" w:sz="6"/></w:tcBorders>'


def write_word(paper: Paper, stream: BinaryIO) -> None:
    document = _blank(paper)
    document.add_heading(printable(paper.title), 0)
    document.add_paragraph(printable(paper.byline))
    figures, tables = count(1), count(1)
    for part in paper.printed:
        document.add_heading(printable(part.title), 1)
        for note in part.notes:
            document.add_paragraph(printable(note))
        for figure in part.figures:
            picture = document.add_picture(io.BytesIO(figure.drawing.file("png")))
            scale = min(1, TEXT_WIDTH / picture.width, TEXT_HEIGHT / picture.height)
            picture.width, picture.height = round(picture.width * scale), round(picture.height * scale)
            placed = document.paragraphs[-1].paragraph_format
            placed.alignment, placed.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
            document.add_paragraph(printable(f"{_('Figure')} {next(figures)}  {figure.title}"), "Caption")
            document.add_paragraph(printable(figure.note), SMALL)
        for table, number in zip(part.tables, tables, strict=False):
            for block in in_blocks(table):
                caption = document.add_paragraph(
                    printable(f"{_('Table')} {number}  {block.title}"), "Caption"
                )
                caption.paragraph_format.keep_with_next = True
                _add_table(document, block)
                document.add_paragraph(printable(block.note), SMALL)
    document.save(stream)


def _blank(paper: Paper) -> Any:
    document = docx.Document()
    properties, page = document.core_properties, document.sections[0]
    properties.title, properties.author, properties.comments = printable(paper.title), "", ""
    page.page_width, page.page_height, page.left_margin, page.right_margin = (
        Cm(21),
        Cm(29.7),
        Cm(2.2),
        Cm(2.2),
    )
    styles: Any = document.styles
    styles.add_style(SMALL, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    styles.element.append(parse_xml(_THREE_LINES))
    for name, size, chinese in (
        ("Normal", 10.5, "宋体"),
        (SMALL, 8.5, "宋体"),
        ("Caption", 9.5, "黑体"),
        ("Heading 1", 13, "黑体"),
        ("Title", 18, "黑体"),
    ):
        font, fonts = styles[name].font, styles[name].element.get_or_add_rPr().get_or_add_rFonts()
        fonts.attrib.clear()  # a theme's fonts would go before ours
        font.name, font.size, font.color.rgb = "Times New Roman", Pt(size), RGBColor(0, 0, 0)
        fonts.set(qn("w:eastAsia"), chinese)
    small, caption = styles[SMALL].paragraph_format, styles["Caption"].paragraph_format
    small.space_before, small.space_after, small.line_spacing = Pt(1.5), Pt(1.5), 1
    caption.alignment, caption.space_before, caption.space_after = WD_ALIGN_PARAGRAPH.CENTER, Pt(8), Pt(4)
    return document


def _add_table(document: Any, table: Table) -> None:
    made = document.add_table(0, len(table.header), TABLE)
    made.autofit = False
    columns = zip(table.header, *table.rows[:200], strict=True)
    widths = [_width(head, cells) for head, *cells in columns]
    if sum(widths) > PAGE_WIDTH:  # a name can wrap, and a number cannot
        widths[0] = min(widths[0], 150)
    for column, width in zip(made.columns, widths, strict=True):
        column.width = round(TEXT_WIDTH * width / sum(widths))
    style = document.styles[SMALL].style_id
    for cells in table.header, *table.rows:
        row = made.add_row()
        row._tr.get_or_add_trPr().append(parse_xml(f"<w:cantSplit {nsdecls('w')}/>"))
        for place, (cell, target) in enumerate(zip(cells, row.cells, strict=True)):
            _fill(target.paragraphs[0], cell, style, is_number=bool(place) and cell.style != "words")
    header = made.rows[0]
    header._tr.get_or_add_trPr().append(parse_xml(f"<w:tblHeader {nsdecls('w')}/>"))  # repeated on each page
    for target in header.cells:
        target._tc.get_or_add_tcPr().append(parse_xml(_HEADER_RULE))


def _width(head: Cell, cells: list[Cell]) -> float:
    """A heading may wrap between its words."""
    words = f"{head.text} {head.detail}".split()
    needed = [0.6 * text_width(head.text), *(min(80, text_width(word)) for word in words)]
    return 18 + min(
        260, max([*needed, *(text_width(text) for cell in cells for text in (cell.text, cell.detail))])
    )


def _fill(paragraph: Any, cell: Cell, style: str, is_number: bool) -> None:
    paragraph._p.style = style  # by id, as a name is looked up among all styles each time
    run = paragraph.add_run(printable("\n".join(filter(None, [cell.text, cell.detail]))))
    if "parent" in cell.style:
        run.bold = True
    if is_number:
        paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    elif depth := re.match(r"depth-([1-9])", cell.style):
        paragraph.paragraph_format.left_indent = Pt(9 * int(depth[1]))
