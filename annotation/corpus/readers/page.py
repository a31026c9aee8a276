"""The document in a web page."""

import lxml.html

from annotation.corpus.segmenter.source import Line, Source


def read_page(text: str) -> Source:
    root = lxml.html.document_fromstring(text.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    for element in list(root.iter("script", "style", "head")):
        element.drop_tree()
    for element in root.iter():
        element.text = (element.text or "").replace("\n", "")
        end = "\n" if element.tag in ("p", "div", "br", "tr", "li", "h1", "h2", "h3") else ""
        element.tail = end + (element.tail or "").replace("\n", "")
    return Source([Line(line.strip()) for line in root.text_content().split("\n") if line.strip()])
