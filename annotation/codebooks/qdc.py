"""REFI-QDA codebooks (.qdc), as NVivo, MAXQDA and ATLAS.ti exchange them."""

import colorsys
import re
import textwrap
import uuid
from collections.abc import Iterator

from django.utils.translation import gettext as _
from lxml import etree

from annotation.codebooks import paths
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Scheme
from annotation.corpus.text import NOT_XML, fold
from policyhub.core.errors import Refusal

NAMESPACE = "urn:QDA-XML:codebook:1.0"
HEADER = ["label", "definition", "colour", "multi_label", "parents_allowed"]
# As the stylesheet has them.
COLOURS = {
    "red": "c9453b",
    "orange": "dd7c27",
    "yellow": "d4b018",
    "green": "3f9558",
    "teal": "219a9c",
    "blue": "3a74c6",
    "purple": "8659bd",
    "pink": "d466a3",
    "brown": "8c6546",
    "grey": "848d96",
}


def rows_of(data: bytes) -> list[tuple[int, list[str]]]:
    """As a sheet's, under `HEADER`, each numbered by its line. In those tools a text takes any codes."""
    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise Refusal(_("This is not well-formed XML: %s") % error.msg) from error
    if root.getroottree().docinfo.doctype:
        raise Refusal(_("A codebook has no DOCTYPE. Remove it."))
    if (name := etree.QName(root).localname) != "CodeBook":
        raise Refusal(_("Its first element is <%s>, and must be <CodeBook>.") % name)
    codes = [each for parent in root.iterfind("{*}Codes") for each in _codes(parent, ())]
    if not codes:
        raise Refusal(_("It has no <Code> within <Codes>."))
    parents = (code for code, _path in codes if code.find("{*}Code") is not None)
    parents_allowed = any(code.get("isCodable", "").casefold() in ("true", "1") for code in parents)
    return [
        (
            code.sourceline or 0,
            [
                paths.format_path(path),
                textwrap.dedent(code.findtext("{*}Description") or ""),
                _nearest_colour(code.get("color", "")),
                "yes",
                "yes" if parents_allowed else "no",
            ],
        )
        for code, path in codes
    ]


def _codes(parent: etree._Element, above: paths.Path) -> Iterator[tuple[etree._Element, paths.Path]]:
    seen = set()
    for code in parent.iterfind("{*}Code"):
        path = (*above, " ".join(code.get("name", "").split()))
        try:
            if not path[-1]:
                raise Refusal(_("It has no name."))
            if fold(path[-1]) in seen:
                raise Refusal(_("Another code beside it has the same name."))
            paths.check_path(path)
        except Refusal as refusal:
            facts = {"name": path[-1][:80], "line": code.sourceline, "cause": refusal}
            raise Refusal(_("The <Code> “%(name)s” in line %(line)d: %(cause)s") % facts) from refusal
        seen.add(fold(path[-1]))
        yield code, path
        yield from _codes(code, path)


def _nearest_colour(written: str) -> str:
    """By hue, as most tools' colours are paler than ours."""
    if not (found := re.fullmatch(r"#([0-9a-f]{6}|[0-9a-f]{3})", written.strip().lower())):
        return ""
    digits = found[1] if len(found[1]) == 6 else "".join(2 * each for each in found[1])
    hue, saturation, value = _hsv(digits)

    def distance(name: str) -> float:
        other_hue, _saturation, other_value = _hsv(COLOURS[name])
        return min(apart := abs(hue - other_hue), 1 - apart) + 0.1 * abs(value - other_value)

    return "grey" if saturation < 0.15 else min((name for name in COLOURS if name != "grey"), key=distance)


def _hsv(digits: str) -> tuple[float, float, float]:
    red, green, blue = bytes.fromhex(digits)
    return colorsys.rgb_to_hsv(red / 255, green / 255, blue / 255)


def written(codebook: Codebook, scheme: Scheme) -> bytes:
    """The format has one tree, so several dimensions become codes that cannot be chosen."""
    root = etree.Element(f"{{{NAMESPACE}}}CodeBook", origin="PolicyHub", nsmap={None: NAMESPACE})
    codes = etree.SubElement(root, f"{{{NAMESPACE}}}Codes")

    def add(parent: etree._Element, key: str, name: str, is_codable: bool) -> etree._Element:
        guid = uuid.uuid5(uuid.NAMESPACE_OID, f"{codebook.project.created_at.isoformat()} {key}")
        facts = {"guid": str(guid), "name": NOT_XML.sub("", name), "isCodable": str(is_codable).lower()}
        return etree.SubElement(parent, f"{{{NAMESPACE}}}Code", facts)

    for tree in scheme.trees:
        top = add(codes, f"dimension {tree.key}", tree.dimension.name, False) if scheme.trees[1:] else codes
        elements: dict[int | None, etree._Element] = {None: top}
        for node in tree.nodes:
            label = node.label
            elements[label.pk] = code = add(
                elements[label.parent_id], str(label.pk), label.name, tree.is_choosable(node)
            )
            if label.colour:
                code.set("color", f"#{COLOURS[label.colour]}")
            if label.definition:
                etree.SubElement(code, f"{{{NAMESPACE}}}Description").text = NOT_XML.sub("", label.definition)
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True)
