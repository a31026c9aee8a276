"""Write small DOCX files from pieces of their XML."""

import io
import zipfile
from xml.sax.saxutils import escape

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)
_ROOTS = {"header": "hdr", "footer": "ftr"}
_TYPES = "application/vnd.openxmlformats-officedocument.wordprocessingml"


def setting(name, value):
    return f'<w:{name} w:val="{value}"/>'


def run(words, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(words)}</w:t></w:r>'


def paragraph(content="", properties=""):
    """The content is plain words, or XML."""
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def in_list(number, depth=0):
    return f"<w:numPr>{setting('ilvl', depth)}{setting('numId', number)}</w:numPr>"


def item(words, number=1, depth=0):
    return paragraph(words, in_list(number, depth))


def styled(words, style_id):
    return paragraph(words, setting("pStyle", style_id))


def style(style_id, name="", properties="", based_on=""):
    return (
        f'<w:style w:type="paragraph" w:styleId="{style_id}">{setting("name", name or style_id)}'
        f"{setting('basedOn', based_on) if based_on else ''}<w:pPr>{properties}</w:pPr></w:style>"
    )


def definition(*levels, number=1):
    """Each level is a format, a pattern and any further XML."""
    described = "".join(
        f'<w:lvl w:ilvl="{depth}">{setting("start", 1)}{setting("numFmt", number_format)}{"".join(more)}'
        f"{setting('lvlText', pattern)}</w:lvl>"
        for depth, (number_format, pattern, *more) in enumerate(levels)
    )
    return f'<w:abstractNum w:abstractNumId="{number}">{described}</w:abstractNum>'


def instance(number=1, of=1, start=None):
    override = f'<w:lvlOverride w:ilvl="0">{setting("startOverride", start)}</w:lvlOverride>' if start else ""
    return f'<w:num w:numId="{number}">{setting("abstractNumId", of)}{override}</w:num>'


def field_mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def field_start(code):
    return f"{field_mark('begin')}<w:r><w:instrText>{code}</w:instrText></w:r>{field_mark('separate')}"


def table(*rows):
    """A cell is plain words, or XML."""

    def cells(row):
        return "".join(f"<w:tc>{cell if cell.startswith('<') else paragraph(cell)}</w:tc>" for cell in row)

    return f"<w:tbl>{''.join(f'<w:tr>{cells(row)}</w:tr>' for row in rows)}</w:tbl>"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def _relations(targets):
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(f'<Relationship Id="{k}" Type="{kinds}/{k}" Target="{t}"/>' for k, t in targets.items())
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{listed}</Relationships>'


def members_of(*body, **parts):
    """The parts are named by their kind: styles, numbering, header, footer, footnotes or comments."""
    types = {"document": "document.main"} | {kind: kind for kind in parts}
    overrides = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="{_TYPES}.{kind}+xml"/>'
        for name, kind in types.items()
    )
    members = {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f"{overrides}</Types>",
        "_rels/.rels": _relations({"officeDocument": "word/document.xml"}),
        "word/_rels/document.xml.rels": _relations({kind: f"{kind}.xml" for kind in parts}),
        "word/document.xml": f"<w:document {NAMESPACES}><w:body>{''.join(body)}</w:body></w:document>",
    }
    for kind, content in parts.items():
        root = _ROOTS.get(kind, kind)
        members[f"word/{kind}.xml"] = f"<w:{root} {NAMESPACES}>{content}</w:{root}>"
    return members


def docx(*body, **parts):
    return zipped(members_of(*body, **parts))
