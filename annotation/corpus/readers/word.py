"""Read a DOCX file as Word shows it, with tracked changes accepted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from annotation.corpus.readers.word_numbering import Numbering
from annotation.corpus.readers.word_package import Element, Package, Styles, W, child, integer, is_on, value
from annotation.corpus.segmenter.source import Aside, Line, Removed, Source
from policyhub.core.errors import Refusal

MAX_HEADING = 200  # a longer paragraph is body text that was given a heading's style
MAX_DATA_CELL = 2000  # a cell of several paragraphs and more characters than this lays out a page
MAX_CAPTIONS = 30  # pictures with no more characters than this around them are a scan

_UNSEEN = {W + name for name in ("del", "moveFrom", "rt", "pPr", "rPr", "sdtPr", "sdtEndPr", "sectPr")}
_SIGNS = {W + "tab": "\t", W + "ptab": "\t", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "-"}
_OTHER_PARTS = {
    "header": Aside.RUNNING,
    "footer": Aside.RUNNING,
    "footnotes": Aside.NOTES,
    "endnotes": Aside.NOTES,
    "comments": Aside.NOTES,
}
_HEADING_STYLE = re.compile(r"(?:heading|标题) ?([1-9])", re.IGNORECASE)
_ITEM_MARK = re.compile(r"\(\w{1,5}\)|[a-z]\)|[—–•·]")


def read_docx(data: bytes) -> Source:
    package = Package(data)
    if next(package.body.iter(W + "altChunk"), None) is not None:
        raise Refusal(
            _("This Word document's text is in an embedded file. Open it in Word or WPS and save it again.")
        )
    styles = Styles(package)
    numbering = Numbering(package, styles)
    story = _Story(styles, numbering)
    lines = story.read(package.body)
    has_pictures = next(package.body.iter("{*}blip", "{*}imagedata"), None) is not None
    if has_pictures and sum(len(line.text) for line in lines) <= MAX_CAPTIONS:
        raise Refusal(
            _(
                "This Word document holds pictures of pages, not text. Run it through text recognition "
                "(OCR), or find a copy whose text can be selected."
            )
        )
    removed = [Removed(Aside.CONTENTS, "\n".join(story.contents))] if story.contents else []
    for name, kind in _OTHER_PARTS.items():
        for part in package.parts(name):
            removed += [Removed(kind, line.text) for line in _Story(styles, numbering).read(part)]
    # The title in a file's properties is left out: it is nearly always that of the file it was copied from.
    return Source(lines, list(dict.fromkeys(removed)), titles=story.titles[:1])


def _children(element: Element) -> Iterator[Element]:
    """What is shown of an element's children. Of content that is stored twice, the first form."""
    for found in element:
        if str(found.tag).endswith("}AlternateContent"):
            if len(found):
                yield found[0]
        elif found.tag not in _UNSEEN:
            yield found


def _nearest(element: Element, name: str) -> Iterator[Element]:
    """A table's rows or a row's cells, which content controls may wrap."""
    for found in _children(element):
        if found.tag == W + name:
            yield found
        else:
            yield from _nearest(found, name)


@dataclass
class _Field:
    code: str = ""
    showing: bool = False  # past its code, in its result


@dataclass
class _Paragraph:
    pieces: list[str] = field(default_factory=list)
    boxes_before: list[Line] = field(default_factory=list)
    boxes_after: list[Line] = field(default_factory=list)
    started: bool = False
    in_contents: bool = False


class _Story:
    """One flow of text: the body, a header or the footnotes."""

    def __init__(self, styles: Styles, numbering: Numbering) -> None:
        self._styles, self._numbering = styles, numbering
        self._fields: list[_Field] = []
        self._unshown = 0  # open fields that are still in their code
        self._contents_fields = 0
        self._ending: set[Element] = set()
        self.contents: list[str] = []
        self.titles: list[str] = []

    def read(self, root: Element) -> list[Line]:
        # A field that never ends would swallow the rest of the document, so such a field is ignored.
        begun: list[Element] = []
        for mark in root.iter(W + "fldChar"):
            if mark.get(W + "fldCharType") == "begin":
                begun.append(mark)
            elif mark.get(W + "fldCharType") == "end" and begun:
                self._ending.add(begun.pop())
        return self._blocks(root)

    def _blocks(self, parent: Element) -> list[Line]:
        lines: list[Line] = []
        paragraph = _Paragraph()
        for block in _children(parent):
            if block.tag == W + "p":
                properties = child(block, "pPr")
                self._inline(block, paragraph, value(properties, "pStyle"))
                # Where the paragraph mark is deleted, the text runs on into the next paragraph.
                deleted = any(child(properties, "rPr", name) is not None for name in ("del", "moveFrom"))
                hidden = not paragraph.started and self._is_hidden(properties, value(properties, "pStyle"))
                following = block.getnext()
                if (deleted or hidden) and following is not None and following.tag == W + "p":
                    continue
                lines += self._finish(paragraph, None if deleted or hidden else properties)
                paragraph = _Paragraph()
            elif block.tag == W + "tbl":
                lines += self._table(block)
            elif value(block, "sdtPr", "docPartObj", "docPartGallery") == "Table of Contents":
                lines += self._contents_control(block)
            else:
                lines += self._blocks(block)
        return lines

    def _contents_control(self, control: Element) -> list[Line]:
        """People type on inside the control, so only a caption above its list goes with the list."""
        start = len(self.contents)
        lines = self._blocks(control)
        if len(lines) == 1 and len(self.contents) > start and len(lines[0].text) <= MAX_CAPTIONS:
            self.contents.insert(start, lines.pop().text)
        return lines

    def _is_hidden(self, holder: Element | None, paragraph_style: str | None) -> bool:
        properties = child(holder, "rPr")
        return is_on(
            value(properties, "vanish")
            or self._styles.value(value(properties, "rStyle"), "rPr", "vanish")
            or self._styles.value(paragraph_style, "rPr", "vanish")
        )

    def _inline(self, parent: Element, paragraph: _Paragraph, style: str | None) -> None:
        hidden = parent.tag == W + "r" and self._is_hidden(parent, style)
        for item in _children(parent):
            if item.tag == W + "fldChar":
                self._field_mark(item)
            elif item.tag == W + "instrText":
                if self._fields and len(self._fields[-1].code) < 10:
                    self._fields[-1].code += (item.text or "").strip()
            elif hidden:
                continue
            elif item.tag == W + "txbxContent":
                boxes = paragraph.boxes_after if paragraph.started else paragraph.boxes_before
                boxes += self._blocks(item)
            elif len(item):
                self._inline(item, paragraph, style)
            elif not self._unshown and (text := _text_of(item)):
                paragraph.pieces.append(text)
                if text.strip() and not paragraph.started:
                    paragraph.started, paragraph.in_contents = True, self._contents_fields > 0

    def _field_mark(self, mark: Element) -> None:
        kind = mark.get(W + "fldCharType")
        if kind == "begin":
            if mark in self._ending:
                self._fields.append(_Field())
                self._unshown += 1
        elif self._fields:
            current = self._fields[-1]
            is_contents = current.code.upper().startswith("TOC")
            if not current.showing:
                current.showing = True
                self._unshown -= 1
                self._contents_fields += is_contents
            if kind == "end":
                self._fields.pop()
                self._contents_fields -= is_contents

    def _finish(self, paragraph: _Paragraph, properties: Element | None) -> list[Line]:
        only_ends_section = not paragraph.started and child(properties, "sectPr") is not None
        label = "" if only_ends_section else self._numbering.label(properties)
        text = label + "".join(paragraph.pieces).strip()
        texts = [part.strip() for part in text.split("\n") if part.strip()]
        style_name = self._styles.value(value(properties, "pStyle"), "name") or ""
        level = self._level(properties, style_name) if len(text) <= MAX_HEADING else None
        if paragraph.in_contents:
            self.contents += texts
            texts = []
        elif style_name.lower() == "title" and texts and len(text) <= MAX_HEADING:
            self.titles.append(("" if not text.isascii() else " ").join(texts))
        return [*paragraph.boxes_before, *(Line(part, level) for part in texts), *paragraph.boxes_after]

    def _level(self, properties: Element | None, style_name: str) -> int | None:
        outline = self._styles.of_paragraph(properties, "outlineLvl")
        if outline is None:
            return int(named[1]) if (named := _HEADING_STYLE.fullmatch(style_name)) else None
        return integer(outline, 9) + 1 if integer(outline, 9) < 9 else None

    def _table(self, table: Element) -> list[Line]:
        rows = [
            [[] if _continues_merge(cell) else self._blocks(cell) for cell in _nearest(row, "tc")]
            for row in _nearest(table, "tr")
            if child(row, "trPr", "del") is None
        ]
        is_grid = any(sum(map(bool, row)) > 1 for row in rows)
        lines = []
        for row in rows:
            filled = [cell for cell in row if cell]
            if not is_grid or any(map(_lays_out_text, filled)):
                lines += [line for cell in filled for line in cell]
            elif len(row) == len(filled) == 2 and _ITEM_MARK.fullmatch(_cell_text(row[0])):
                lines += [row[1][0]._replace(text=f"{row[0][0].text} {row[1][0].text}"), *row[1][1:]]
            elif filled:
                lines.append(Line("\t".join(map(_cell_text, row)), in_table=True))
        return lines


def _text_of(item: Element) -> str:
    if str(item.tag).endswith("}t"):  # a formula's text too
        return (item.text or "").replace("\r", "\n")
    if item.tag == W + "sym":
        code = item.get(W + "char", "")
        # Codes from F000 up are pictures in a symbol font.
        return chr(int(code, 16)) if re.fullmatch("[0-9A-Ca-c][0-9A-Fa-f]{3}", code) else ""
    return _SIGNS.get(str(item.tag), "")


def _continues_merge(cell: Element) -> bool:
    return any(value(cell, "tcPr", merge) not in (None, "restart") for merge in ("vMerge", "hMerge"))


def _lays_out_text(cell: list[Line]) -> bool:
    is_long = len(cell) > 1 and sum(len(line.text) for line in cell) > MAX_DATA_CELL
    return is_long or any(line.in_table for line in cell)


def _cell_text(cell: list[Line]) -> str:
    return " ".join(line.text for line in cell).replace("\t", " ")
