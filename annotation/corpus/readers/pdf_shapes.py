"""What is drawn on a page beside its text: ruled lines and pictures."""

import ctypes
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

MAX_SHAPES = 20_000  # a page with more is a map or a drawing
MAX_SEGMENTS = 400
MAX_FORM_DEPTH = 8
THIN = 3.0
OUTLINED_TEXT = 3000  # so many points of filled outlines are letters turned into shapes, or a drawing

Bounds = tuple[float, float, float, float]  # as in the file: left, bottom, right, top, with y upwards


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


def turned(bounds: Bounds, turn: int) -> Box:
    """As seen by a reader of text that runs so many quarter turns anticlockwise, with y downwards."""
    left, bottom, right, top = bounds
    if turn == 0:
        return Box(left, -top, right, -bottom)
    if turn == 1:
        return Box(bottom, left, top, right)
    return Box(-right, bottom, -left, top) if turn == 2 else Box(-top, -right, -bottom, -left)


def read_shapes(page: Any, page_bounds: Bounds) -> tuple[list[Bounds], float]:
    """The ruled lines, and the share of the page that pictures cover."""
    rules: list[Bounds] = []
    covered, outlined = 0.0, 0
    sides = [ctypes.c_float() for _side in range(4)]
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    objects = (pdfium.FPDFPage_GetObject(page, index) for index in range(pdfium.FPDFPage_CountObjects(page)))
    for shape, kind, matrix in islice(_shapes(objects, PdfMatrix(), 0), MAX_SHAPES):
        pdfium.FPDFPageObj_GetBounds(shape, *sides)
        bounds = left, bottom, right, top = matrix.on_rect(*(side.value for side in sides))
        if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            covered += (right - left) * (top - bottom)
        elif min(right - left, top - bottom) <= THIN:
            rules.append(bounds)
        else:
            pdfium.FPDFPath_GetDrawMode(shape, fill, stroke)
            segments = pdfium.FPDFPath_CountSegments(shape)
            if not stroke.value:
                outlined += segments
            elif segments <= MAX_SEGMENTS and len(rules) < MAX_SHAPES:
                rules += _straight_strokes(shape, segments, _matrix_of(shape).multiply(matrix))
    left, bottom, right, top = page_bounds
    share = covered / max((right - left) * (top - bottom), 1)
    return rules, max(share, 0.5 if outlined > OUTLINED_TEXT else 0)


def _shapes(objects: Iterator[Any], matrix: Any, depth: int) -> Iterator[tuple[Any, int, Any]]:
    for found in objects:
        kind = pdfium.FPDFPageObj_GetType(found)
        if kind in (pdfium.FPDF_PAGEOBJ_PATH, pdfium.FPDF_PAGEOBJ_IMAGE):
            yield found, kind, matrix
        elif kind == pdfium.FPDF_PAGEOBJ_FORM and depth < MAX_FORM_DEPTH:
            count = pdfium.FPDFFormObj_CountObjects(found)
            inner = (pdfium.FPDFFormObj_GetObject(found, index) for index in range(count))
            yield from _shapes(inner, _matrix_of(found).multiply(matrix), depth + 1)


def _matrix_of(shape: Any) -> Any:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(shape, matrix)
    return PdfMatrix.from_raw(matrix)


def _straight_strokes(path: Any, segments: int, matrix: Any) -> Iterator[Bounds]:
    x, y = ctypes.c_float(), ctypes.c_float()
    last_x = last_y = 0.0
    for index in range(segments):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        next_x, next_y = matrix.on_point(x.value, y.value)
        is_line = pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_LINETO
        if is_line and min(abs(next_x - last_x), abs(next_y - last_y)) < 1:
            yield min(last_x, next_x), min(last_y, next_y), max(last_x, next_x), max(last_y, next_y)
        last_x, last_y = next_x, next_y
