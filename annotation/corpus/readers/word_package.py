"""The XML parts of a DOCX file, and the styles that its paragraphs and runs inherit from."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice

from django.utils.translation import gettext as _
from lxml import etree

from annotation.corpus.readers.limits import MB
from policyhub.core.errors import Refusal

Element = etree._Element

MAX_UNPACKED_MB = 60  # of XML; pictures are never unpacked
MAX_STYLE_DEPTH = 20

_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_STRICT_NAMESPACE = "http://purl.oclc.org/ooxml/wordprocessingml/main"
W = f"{{{_NAMESPACE}}}"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


def damaged() -> Refusal:
    return Refusal(
        _("This is not a Word document, or it is damaged. Open it in Word or WPS and save it as DOCX.")
    )


def child(element: Element | None, *names: str) -> Element | None:
    for name in names:
        element = None if element is None else next(element.iterchildren(W + name), None)
    return element


def value(element: Element | None, *names: str) -> str | None:
    """A property's value. A switch with none is on."""
    found = child(element, *names)
    return None if found is None else found.get(W + "val", "on")


def is_on(switch: str | None) -> bool:
    return switch not in (None, "0", "false", "off")


def integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


class Package:
    def __init__(self, data: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except _ZIP_ERRORS as error:
            raise damaged() from error
        self._members = {info.filename.replace("\\", "/").lower(): info for info in self._archive.infolist()}
        self._unpacked = 0
        self._outer = self._relations("")
        main = self._outer.get("officeDocument", ["word/document.xml"])[0]
        body = child(self._parse(main), "body")
        if body is None:
            raise damaged()
        self.body = body
        self._inner = self._relations(main)

    def parts(self, kind: str) -> Iterator[Element]:
        for name in dict.fromkeys(self._inner.get(kind) or self._outer.get(kind, [])):
            if (root := self._parse(name)) is not None:
                yield root

    def _relations(self, part: str) -> dict[str, list[str]]:
        folder, name = posixpath.split(part)
        root = self._parse(posixpath.join(folder, "_rels", f"{name}.rels"))
        found: dict[str, list[str]] = {}
        for relation in () if root is None else root:
            target = posixpath.normpath(posixpath.join(folder, relation.get("Target", ""))).lstrip("/")
            found.setdefault(relation.get("Type", "").rpartition("/")[2], []).append(target)
        return found

    def _parse(self, name: str) -> Element | None:
        info = self._members.get(name.lower())
        if info is None:
            return None
        self._unpacked += info.file_size
        if self._unpacked > MAX_UNPACKED_MB * MB:
            raise Refusal(
                _("This Word document unpacks to more than %d MB of text. Divide it into smaller files.")
                % MAX_UNPACKED_MB
            )
        # Word writes no other method, and zipfile cannot bound what the others unpack to.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged()
        # The parser also refuses nesting deeper than 256, which bounds every recursion over the tree.
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        try:
            with self._archive.open(info) as member:
                xml = member.read(info.file_size)
            root = etree.fromstring(xml.replace(_STRICT_NAMESPACE.encode(), _NAMESPACE.encode()), parser)
        except (*_ZIP_ERRORS, etree.XMLSyntaxError) as error:
            raise damaged() from error
        if root.getroottree().docinfo.internalDTD is not None:
            raise damaged()
        return root


class Styles:
    def __init__(self, package: Package) -> None:
        self._styles = {
            style.get(W + "styleId"): style
            for part in package.parts("styles")
            for style in part.iterchildren(W + "style")
        }
        self._values: dict[tuple[str | None, ...], str | None] = {}

    def lineage(self, style_id: str | None) -> Iterator[Element]:
        """A style, then those that it is based on."""

        def endless(name: str | None) -> Iterator[Element]:
            while name and (style := self._styles.get(name)) is not None:
                yield style
                name = value(style, "basedOn")

        return islice(endless(style_id), MAX_STYLE_DEPTH)

    def value(self, style_id: str | None, *names: str) -> str | None:
        key = (style_id, *names)
        if key not in self._values:
            found = (value(style, *names) for style in self.lineage(style_id))
            self._values[key] = next((text for text in found if text is not None), None)
        return self._values[key]

    def of_paragraph(self, properties: Element | None, *names: str) -> str | None:
        return value(properties, *names) or self.value(value(properties, "pStyle"), "pPr", *names)
