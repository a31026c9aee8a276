"""A page's glyphs, gathered into runs."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from annotation.corpus.readers.pdf_rows import UNMAPPED, Glyph, Run, Space, Style
from annotation.corpus.readers.pdf_shapes import Bounds, Box, turned

_BOLD = re.compile(
    rb"bold|black|heavy|demi|simhei|heiti|FZHT|\xba\xda\xcc\xe5|\xe9\xbb\x91\xe4\xbd\x93", re.I
)
_TURNS = [(1, 0), (0, 1), (-1, 0), (0, -1)]  # the cosine and sine of each direction of writing


class _Setting(NamedTuple):
    """What the glyphs of one text object share."""

    style: Style
    turn: int
    baseline: float
    is_slanted: bool


class _Settings:
    def __init__(self, text: Any, frames: list[Box]) -> None:
        self._text, self._frames = text, frames
        self._matrix = pdfium.FS_MATRIX()
        self._name = ctypes.create_string_buffer(256)
        self._styles: dict[tuple[bytes, float, int], Style] = {}

    def at(self, index: int, owner: Any, box: Any) -> _Setting:
        matrix = self._matrix
        pdfium.FPDFText_GetMatrix(self._text, index, matrix)
        a, b = matrix.a, matrix.b
        size = pdfium.FPDFText_GetFontSize(self._text, index)
        quarters = math.atan2(b * size, a * size) / (math.pi / 2)
        turn = round(quarters) % 4
        cosine, sine = _TURNS[turn]
        size = round(abs(size * (a * matrix.d - b * matrix.c)) / (math.hypot(a, b) or 1), 1)
        mode = pdfium.FPDFTextObj_GetTextRenderMode(owner)
        key = (bytes(pdfium.FPDFTextObj_GetFont(owner)), size, mode)
        if key not in self._styles:
            self._name.value = b""
            pdfium.FPDFText_GetFontInfo(self._text, index, self._name, len(self._name), None)
            name = self._name.value.rpartition(b"+")[2]
            bold = mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE or bool(_BOLD.search(name))
            # A bitmap font may state any size and scale its glyphs itself.
            size = size if size >= 2 else max(round(box.top - box.bottom, 1), 2)
            self._styles[key] = Style(size, name, bold, mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE)
        baseline = matrix.e * sine - matrix.f * cosine - self._frames[turn].top
        return _Setting(self._styles[key], turn, baseline, abs(quarters - round(quarters)) > 0.08)

    def is_furniture(self, index: int, owner: Any, size: float) -> bool:
        """Whether it is drawn as watermarks are, or tagged as one or as a header or footer."""
        red, green, blue, opacity = channels = [ctypes.c_uint(255) for _channel in range(4)]
        pdfium.FPDFText_GetFillColor(self._text, index, *channels)
        is_pale = 160 < min(red.value, green.value, blue.value) < 245 and abs(red.value - blue.value) < 20
        if 0 < opacity.value < (160 if size >= 30 else 90) or (is_pale and size >= 14):
            return True
        for place in range(pdfium.FPDFPageObj_CountMarks(owner)):
            mark, length = pdfium.FPDFPageObj_GetMark(owner, place), ctypes.c_ulong()
            buffer = (ctypes.c_ushort * 16)()
            if pdfium.FPDFPageObjMark_GetParamStringValue(mark, b"Subtype", buffer, 32, length):
                subtype = bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
                return subtype in ("Header", "Footer", "Watermark")
        return False


def read_runs(text: Any, bounds: Bounds) -> tuple[dict[int, list[Run]], list[Run]]:
    """Glyphs that follow each other closely, by their direction of writing; and the stamps."""
    frames = [turned(bounds, turn) for turn in range(4)]
    settings, box = _Settings(text, frames), pdfium.FS_RECTF()
    found: dict[int, list[list[Glyph]]] = defaultdict(list)
    stamps: list[list[Glyph]] = []
    glyphs: list[Glyph] = []
    last_owner, last_way, space = b"", (-1, False), Space.NONE
    for index, character in _characters(text):
        if character.isspace():
            space = max(space, Space.GUESSED if pdfium.FPDFText_IsGenerated(text, index) else Space.TYPED)
            continue
        pdfium.FPDFText_GetLooseCharBox(text, index, box)
        owner = pdfium.FPDFText_GetTextObject(text, index)
        if bytes(owner) != last_owner:
            last_owner = bytes(owner)
            style, turn, baseline, is_slanted = settings.at(index, owner, box)
            frame = frames[turn]
        if turn:
            left, _top, right, _bottom = turned((box.left, box.bottom, box.right, box.top), turn)
        else:
            left, right = box.left, box.right
        left, right = left - frame.left, right - frame.left
        if not glyphs or last_way != (turn, is_slanted):
            follows = False
        else:
            last = glyphs[-1]
            size = min(style.size, last.style.size)
            follows = is_slanted or (
                left > last.left - 0.2 * size
                and left - last.right < (2.2 if space == Space.TYPED else 0.9) * size
                and abs(baseline - last.baseline) < 0.7 * size
            )
        if not follows:
            glyphs, last_way, space = [], (turn, is_slanted), max(space, Space.GUESSED)
            is_off_page = not (0 < baseline < frame.bottom - frame.top + style.size and right > 0)
            is_stamp = is_slanted or is_off_page or settings.is_furniture(index, owner, style.size)
            (stamps if is_stamp else found[turn]).append(glyphs)
        glyphs.append(Glyph(left, right, baseline, character, style, space))
        space = Space.NONE
    return {turn: _evened(runs) for turn, runs in found.items()}, list(map(Run.of, stamps))


def _characters(text: Any) -> Iterator[tuple[int, str]]:
    high_half = 0
    for index in range(pdfium.FPDFText_CountChars(text)):
        code = pdfium.FPDFText_GetUnicode(text, index)
        if 0xD800 <= code < 0xDC00:
            high_half = code
        elif 0xDC00 <= code < 0xE000:
            yield (
                index,
                chr(0x10000 + ((high_half & 0x3FF) << 10) + (code & 0x3FF)) if high_half else UNMAPPED,
            )
        elif code == 2 and pdfium.FPDFText_IsHyphen(text, index):
            yield index, "-"
        elif code > 0x10FFFF or not code or pdfium.FPDFText_HasUnicodeMapError(text, index):
            yield index, UNMAPPED
        else:
            yield index, chr(code)


def _evened(runs: list[list[Glyph]]) -> list[Run]:
    """Text recognition lays unseen text over a scan, in a size that differs from word to word."""
    if sizes := [glyph.style.size for run in runs if run[0].style.unseen for glyph in run]:
        even = Style(round(median(sizes)), b"", False, True)
        runs = [
            [glyph._replace(style=even) if glyph.style.size < 1.3 * even.size else glyph for glyph in run]
            for run in runs
        ]
    return [Run.of(run) for run in runs]
