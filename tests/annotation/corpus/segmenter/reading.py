"""Plain text, split for comparison."""

from annotation.corpus.segmenter import Method, Source, describe, split


def passages(text, method=Method.HEADINGS):
    return split(Source.of(text), method).passages


def units(text, method=Method.HEADINGS):
    """Each passage as its headings followed by its text."""
    return [(*passage.headings, text[passage.start : passage.end]) for passage in passages(text, method)]


def paths(text):
    return [passage.headings for passage in passages(text)]


def asides(text):
    return [(aside.kind, text[aside.start : aside.end]) for aside in split(Source.of(text)).asides]


def facts(text):
    return describe(Source.of(text))
