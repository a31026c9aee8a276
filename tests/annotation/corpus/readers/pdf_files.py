"""Write small PDF files. Positions are in points from the top left corner of an A4 page."""

import math

WIDTH, HEIGHT = 595, 842
LEFT, TOP, SIZE, PITCH, MEASURE = 80, 110, 16, 28, 27

PICTURE = f"q {WIDTH} 0 0 {HEIGHT} 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n"
PASSWORD = f"/Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}>>> /ID [<01> <01>]"


def ems(words):
    return sum(0.5 if sign.isascii() else 1 for sign in words)


def text(words, x=LEFT, y=TOP, size=SIZE, *, bold=False, angle=0, state=""):
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    matrix = f"{cosine:.3f} {sine:.3f} {-sine:.3f} {cosine:.3f} {x} {HEIGHT - y}"
    font = "Bold" if bold else "Plain"
    codes = f"{words} ".encode("utf-16-be").hex()  # PDFium drops a lone character that no font can draw
    return f"q {state} BT /{font} {size} Tf {matrix} Tm <{codes}> Tj ET Q\n"


def centred(words, y, size=SIZE, **style):
    return text(words, (WIDTH - ems(words) * size) / 2, y, size, **style)


def rule(left, top, right, bottom):
    return f"{left} {HEIGHT - top} m {right} {HEIGHT - bottom} l S\n"


def wrapped(paragraphs, measure=MEASURE):
    """Rows of Chinese text, each with its indent in ems."""
    for paragraph in paragraphs:
        yield 2, paragraph[: measure - 2]
        for start in range(measure - 2, len(paragraph), measure):
            yield 0, paragraph[start : start + measure]


def column(rows, x=LEFT, y=TOP, size=SIZE, pitch=PITCH):
    return "".join(
        text(words, x + indent * size, y + place * pitch, size) for place, (indent, words) in enumerate(rows)
    )


def pages_of(paragraphs, rows_a_page=22):
    rows = list(wrapped(paragraphs))
    return [column(rows[start : start + rows_a_page]) for start in range(0, len(rows), rows_a_page)]


def table(rows, x=LEFT, y=TOP, width=140, height=30):
    right, bottom = x + width * len(rows[0]), y + height * len(rows)
    return "".join(
        [rule(x, top, right, top) for top in range(y, bottom + 1, height)]
        + [rule(left, y, left, bottom) for left in range(x, right + 1, width)]
        + [
            text(cell, x + across * width + 6, y + down * height + 20, 12)
            for down, row in enumerate(rows)
            for across, cell in enumerate(row)
        ]
    )


def _stream(content):
    return f"<</Length {len(content)}>>\nstream\n{content}\nendstream"


def _font(name):
    return (
        f"<</Type /Font /Subtype /Type0 /BaseFont /{name} /Encoding /Identity-H "
        f"/DescendantFonts [<</Type /Font /Subtype /CIDFontType2 /BaseFont /{name} /DW 1000 /W [0 127 500] "
        "/CIDSystemInfo <</Registry (Adobe) /Ordering (Identity) /Supplement 0>> "
        f"/FontDescriptor <</Type /FontDescriptor /FontName /{name} /Flags 4 /Ascent 880 /Descent -120 "
        "/FontBBox [0 -120 1000 880]>>>>] /ToUnicode 5 0 R>>"
    )


def pdf(pages, *, title="", trailer="", page_entries=""):
    """Each character's code is its code point."""
    blocks = [f"<{high:02x}00> <{high:02x}ff> <{high:02x}00>" for high in range(256)]
    kids = " ".join(f"{7 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type /Catalog /Pages 2 0 R>>",
        f"<</Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 {WIDTH} {HEIGHT}] "
        "/Resources <</Font <</Plain 3 0 R /Bold 4 0 R>>>>>>",
        _font("SimSun"),
        _font("SimHei"),
        _stream("\n".join(f"1 beginbfrange {block} endbfrange" for block in blocks)),
        f"<</Title <feff{title.encode('utf-16-be').hex()}>>>",
    ]
    for page in pages:
        objects.append(f"<</Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R {page_entries}>>")
        objects.append(_stream(page))
    parts, offsets, length = ["%PDF-1.7\n"], [], 9
    for number, content in enumerate(objects, 1):
        parts.append(f"{number} 0 obj\n{content}\nendobj\n")
        offsets.append(f"{length:010} 00000 n \n")
        length += len(parts[-1])
    size = len(objects) + 1
    return (
        f"{''.join(parts)}xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}"
        f"trailer\n<</Size {size} /Root 1 0 R /Info 6 0 R {trailer}>>\nstartxref\n{length}\n%%EOF\n"
    ).encode("ascii")
