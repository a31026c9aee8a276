"""A codebook's file: read like any table, and carried from the preview to its confirmation."""

from itertools import islice
from typing import Any

from django.core import signing
from django.utils.translation import gettext as _

from annotation.codebooks import qdc, sheets
from annotation.exchange.columns import IGNORE
from annotation.exchange.options import Options
from annotation.exchange.tables import Table, is_table_name, read_table
from policyhub.core.errors import Refusal

MAX_FILE_MB = 5
MAX_PACKED = 2_000_000  # characters; a form's fields may have 2.5 MB together


def pack(name: str, data: bytes, sheet: str = "", encoding: str = "") -> str:
    """The file's cells, as text for a hidden field."""
    too_large = Refusal(_("This file is too large for a codebook. Divide it, and import one part at a time."))
    if len(data) > MAX_FILE_MB * 2**20:
        raise too_large
    if name.lower().endswith(".qdc"):
        table = Table(qdc.HEADER, iter(qdc.rows_of(data)))
    elif is_table_name(name) or name.lower().endswith(".txt"):
        options = Options(sheet=sheet, encoding=encoding, columns=dict.fromkeys(sheets.COLUMNS, IGNORE))
        table = read_table(name, data, options, sheets.MAX_ROWS + 1)
    else:
        raise Refusal(_("Save the codebook as .xlsx, as CSV, or as a REFI-QDA codebook (.qdc)."))
    lines = list(islice(table.lines, sheets.MAX_ROWS + 1))
    packed = signing.dumps([table.header, lines, table.fixed_width], compress=True, salt=__name__)
    if len(packed) > MAX_PACKED:
        raise too_large
    return packed


def unpack(packed: str) -> sheets.Sheet:
    try:
        table: list[Any] = signing.loads(packed, salt=__name__)
    except signing.BadSignature as error:
        raise Refusal(_("Choose a file.")) from error
    return sheets.read_sheet(*table)
