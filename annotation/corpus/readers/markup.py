"""From HTML to its paragraphs, as a browser would lay them out. Nothing is fetched or run."""

import re
from dataclasses import dataclass, field, replace
from itertools import accumulate

from django.utils.translation import gettext as _
from lxml import etree

from annotation.corpus.readers.blocks import CJK, Block, Span, Table
from annotation.corpus.readers.limits import MAX_PAGE_NESTING, MAX_PAGE_TAGS, check_length
from annotation.corpus.readers.word_numerals import spell
from policyhub.core.errors import Refusal

Element = etree._Element

_NO_TEXT = {
    "audio", "canvas", "datalist", "iframe", "noembed", "noframes", "noscript", "rp", "rt", "script",
    "select", "style", "svg", "template", "textarea", "title", "video", "xml",
}  # fmt: skip
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS,
    "address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details", "dialog",
    "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li",
    "main", "marquee", "menu", "nav", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul",
    "xmp",
}  # fmt: skip
_HIDING_CLASSES = {"hidden", "hide", "none", "sr-only", "visually-hidden", "visuallyhidden", "visible-print"}
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_KEEPS_LINES = re.compile(r"white-space\s*:\s*pre", re.I)
_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([\w-]+)")
_NUMBER_FORMATS = {
    **dict.fromkeys(("a", "lower-alpha", "lower-latin"), "lowerLetter"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin"), "upperLetter"),
    **dict.fromkeys(("i", "lower-roman"), "lowerRoman"),
    **dict.fromkeys(("I", "upper-roman"), "upperRoman"),
    **dict.fromkeys(("cjk-ideographic", "simp-chinese-informal", "trad-chinese-informal"), "chineseCounting"),
    **dict.fromkeys(("none", "disc", "circle", "square"), "none"),
}
_TYPED_NUMBER = re.compile(
    r"[(（]\w{1,4}[)）]|(?:\d{1,3}|[a-z]|[一二三四五六七八九十]{1,3})[.、．)]|第\w{1,7}[条章节]"
)
_BARE_NUMBER = re.compile(r"\s*(?:\(\w{1,4}\)|(?:[A-Za-z]{4,9} )?\d{1,4}[A-Z]?\.?)")
_ENGLISH_START = re.compile(r"[A-Z][a-z ]|(?!st|nd|rd|th\b)[a-z]+ [a-z]")
_NOTE_MARK = re.compile(r"[(\[]?(?:\d{1,3}|\*{1,3})[)\]]?")
# libxml2 drops whatever follows </html>, and ignores </br> where browsers break the line.
_PAGE_ENDS = re.compile(r"</(?:html|body)\s*>", re.I)
_PAGE_START = re.compile(r"<(?:!doctype|html)\b", re.I)
_CLOSING_BREAK = re.compile(r"</br\s*>", re.I)
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\u200b\ufeff]")
_SPACES = re.compile("[ \t\r\n]+")
_WRAP_IN_CHINESE = re.compile(f"(?<=[{CJK}])\n(?![A-Za-z]+ )|(?<![a-z,])\n(?=[{CJK}])")


def parse(html: str) -> Element:
    if html.count("<") > MAX_PAGE_TAGS:
        raise Refusal(_("The page has more than %d tags, which is the limit. Divide it.") % MAX_PAGE_TAGS)
    html = _CLOSING_BREAK.sub("<br>", _PAGE_ENDS.sub("", _CONTROL.sub("", html)))
    # What stands before the markup is a crawler's log or a server's warning.
    if (start := _PAGE_START.search(html)) and "<" not in html[: start.start()]:
        html = f"<div hidden>{html[: start.start()]}</div>{html[start.start() :]}"
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(f"<html>{html}".encode(errors="ignore"), parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log.filter_from_fatals()):
        raise Refusal(
            _(
                "The page's tags are nested more than %d deep, which is the limit. "
                "Print it to PDF from a browser."
            )
            % MAX_PAGE_NESTING
        )
    return root


def flatten(root: Element) -> tuple[list[Block], list[Span]]:
    """The spans come in the order in which they close, so inner ones first."""
    flow = _Flow(_hidden_by_stylesheet(root))
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if event == "end":
            if element.tag not in _NO_TEXT:
                flow.close(element)
            flow.write(element.tail)
        elif element.tag in _NO_TEXT:
            walk.skip_subtree()
        else:
            flow.open(element)
            flow.write(element.text)
    flow.end_line()
    before = [0, *accumulate(bool(block.text) for block in flow.blocks)]
    spans = (span._replace(start=before[span.start], end=before[span.end]) for span in flow.spans)
    return [block for block in flow.blocks if block.text], [span for span in spans if span.end > span.start]


def _hidden_by_stylesheet(root: Element) -> set[str]:
    """Selectors such as .mobile and #print, from the rules that hold on every screen."""
    selectors = set()
    for style in root.iter("style"):
        if "print" in style.get("media", "") or next(style.iterancestors("noscript"), None) is not None:
            continue
        depth, previous, head = 0, "", ""
        for piece in re.split(r"([{}])", style.text or ""):
            if piece == "{":
                depth, head = depth + 1, previous.rpartition("*/")[2] if depth == 0 else ""
            elif piece == "}":
                if depth == 1 and _HIDING_STYLE.search(previous):
                    selectors |= {selector.strip() for selector in head.split(",")}
                depth = max(0, depth - 1)
            previous = piece
    return selectors


@dataclass(slots=True)
class _List:
    number_format: str
    next_number: int
    step: int


@dataclass(slots=True)
class _Context:
    """What an open element's text inherits."""

    start: int = 0
    level: int | None = None
    href: str | None = None
    is_hidden: bool = False
    keeps_lines: bool = False
    numbered: _List | None = None
    table: Table | None = None


@dataclass
class _Flow:
    hidden_selectors: set[str]
    blocks: list[Block] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    _open: list[_Context] = field(default_factory=lambda: [_Context()])
    _pieces: list[tuple[str, _Context]] = field(default_factory=list)
    _number: str = ""
    _length: int = 0
    _note_marks: dict[str, int] = field(default_factory=dict)  # the block of each anchor that a note may cite

    def open(self, element: Element) -> None:
        tag, outer = str(element.tag), self._open[-1]
        is_byline = tag == "small" and outer.level is not None
        if tag in _BLOCKS or is_byline:
            self.end_line()
        level = None if is_byline else _HEADINGS.get(tag, outer.level)
        context = replace(outer, start=len(self.blocks), level=level)
        self._open.append(context)
        style = element.get("style", "")
        context.is_hidden |= self._hides(element)
        context.keeps_lines |= tag in ("pre", "xmp") or bool(_KEEPS_LINES.search(style))
        if tag in ("a", "button"):
            context.href = element.get("href", "" if tag == "button" or element.get("onclick") else None)
        if tag in ("a", "sup") and (name := element.get("id") or element.get("name")):
            self._note_marks.setdefault(name, len(self.blocks))
        if tag in ("ol", "ul"):
            context.numbered = _numbering(element) if tag == "ol" else None
        elif tag == "li" and outer.numbered:
            self._number = _next_number(element, outer.numbered)
        elif tag == "table":
            context.table = Table(element.get("role") == "presentation", len(self.spans))
            if outer.table:
                outer.table.is_layout = True
        elif outer.table and tag == "tr":
            outer.table.start_row(len(self.blocks))
        elif outer.table and tag in ("td", "th"):
            outer.table.start_cell(len(self.blocks))
            outer.table.has_header |= tag == "th"
        elif outer.table and tag == "h1":
            outer.table.is_layout = True

    def close(self, element: Element) -> None:
        tag = str(element.tag)
        if tag in _BLOCKS:
            self.end_line()
        context = self._open.pop()
        if tag == "li":
            self._number = ""
        if table := context.table:
            if tag in ("td", "th"):
                table.end_cell(len(self.blocks))
            elif tag == "table" and table.arrange(self.blocks):
                del self.spans[table.first_span :]
        if len(self.blocks) > context.start:
            names = " ".join(filter(None, map(element.get, ("id", "class", "role"))))
            hides = context.is_hidden and not self._open[-1].is_hidden
            self.spans.append(Span(context.start, len(self.blocks), tag, names[:300], hides))

    def write(self, text: str | None) -> None:
        if not text:
            return
        context = self._open[-1]
        if context.href and text in ("¶", "#"):  # the link to a heading's own address
            return
        # A stylesheet sets the number in an element of its own apart from its words.
        if self._pieces and len(self._pieces) < 4 and _ENGLISH_START.match(text):
            text = (
                " " * bool(_BARE_NUMBER.fullmatch("".join(words for words, _context in self._pieces))) + text
            )
        # An indent after a line break is a paragraph of plain text that was pasted into the markup.
        first, *rest = text.split("\n") if context.keeps_lines else re.split("\n(?=\u3000\u3000)", text)
        self._pieces.append((first, context))
        for line in rest:
            self.end_line()
            self._pieces.append((line, context))

    def end_line(self) -> None:
        pieces, self._pieces = self._pieces, []
        for is_hidden in False, True:
            own = [(text, context) for text, context in pieces if context.is_hidden == is_hidden]
            if text := _collapsed("".join(text for text, _context in own)):
                self._add(text, [(words.strip(), context) for words, context in own if words.strip()])

    def _add(self, text: str, pieces: list[tuple[str, _Context]]) -> None:
        self._length += len(text)
        check_length(self._length // 3, len(self.blocks))  # a page may hold its text more than once
        first = pieces[0][1]
        links = [(words, context.href) for words, context in pieces if context.href is not None]
        is_sentence = len(text) > 60 and text.endswith(("。", "；"))  # in a heading's tag for its looks
        block = Block(text, None if is_sentence else first.level, is_hidden=first.is_hidden)
        block.linked = sum(len("".join(words.split())) for words, _href in links)
        block.href = links[0][1] if links else ""
        if first.href and _NOTE_MARK.match(text):
            mark = self._note_marks.get(first.href.partition("#")[2], len(self.blocks))
            block.is_note = mark < len(self.blocks) and block.linked < len("".join(text.split()))
        block.number, self._number = "" if _TYPED_NUMBER.match(text) else self._number, ""
        self.blocks.append(block)

    def _hides(self, element: Element) -> bool:
        if element.tag in ("html", "body"):  # hidden until a script has run
            return False
        style, classes = element.get("style", ""), element.get("class", "").split()
        if "display" in style and not _HIDING_STYLE.search(style):
            return False
        return (
            element.get("hidden", "until-found") != "until-found"
            or bool(_HIDING_STYLE.search(style))
            or (not _HIDING_CLASSES.isdisjoint(classes) and not any(":" in name for name in classes))
            or f"#{element.get('id')}" in self.hidden_selectors
            or any(f".{name}" in self.hidden_selectors for name in classes)
        )


def _collapsed(text: str) -> str:
    text = _SPACES.sub(lambda space: "\n" if "\n" in space[0] else " ", text)
    text = _WRAP_IN_CHINESE.sub("", text)
    return _SPACES.sub(" ", re.sub("[\xa0\u2002\u2003\u2009\u202f]", " ", text)).strip()


def _numbering(element: Element) -> _List:
    style = _LIST_STYLE.search(element.get("style", ""))
    number_format = _NUMBER_FORMATS.get(style[1] if style else element.get("type", ""), "decimal")
    step = 1 if element.get("reversed") is None else -1
    return _List(number_format, _integer(element.get("start"), 1 if step > 0 else len(element)), step)


def _next_number(item: Element, numbered: _List) -> str:
    number = _integer(item.get("value"), numbered.next_number)
    numbered.next_number = number + numbered.step
    numeral = spell(number, numbered.number_format)
    return numeral and numeral + ("、" if numbered.number_format == "chineseCounting" else ". ")


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\d{1,6}", text) else default
